"""A Kalman filter of the hull's motion, which also learns the errors of its instruments."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from uwsim.hardware.tracking.sights import Sights
from uwsim.scene.shapes import rotation
from uwsim.water import GRAVITY

POSITION, VELOCITY = slice(0, 3), slice(3, 6)
# The accelerometer's bias, or without one, what the sticks do not explain; in body axes.
_PUSH = slice(6, 9)
# What outlasts a track: the errors of the height and of the compass, how late the readings
# come, and for want of an accelerometer, the acceleration at full stick each way and the drag.
HEIGHT_BIAS, _COMPASS, _DELAY, _GAINS, _DRAG = 9, 10, 11, slice(12, 14), 14
LASTING = slice(9, 15)
_START = np.array([0.0] * 9 + [0, 0, 0.03, 0.5, 0.4, 0.7])
_SPREAD = np.repeat([0.1, 0.3, 0.1, 0.03, 0.15, 0.05, 0.25, 0.3], [3, 3, 3, 1, 1, 1, 2, 1])
# From the delay on. Unbounded, they could explain any motion away.
_LEAST, _MOST = np.array([-0.15, 0, 0, 0]), np.array([0.3, 3, 3, 4])
# Of each random walk after a second, with an accelerometer and without.
_WALK = {
    True: np.repeat([0.002, 0.02, 0.005, 5e-4, 0.003, 1e-3, 0], [3, 3, 3, 1, 1, 1, 3]),
    False: np.repeat([0.002, 0.03, 0.2, 0.15, 5e-4, 0.003, 1e-3, 0.005], [3, 2, 1, 3, 1, 1, 1, 3]),
}
_PUSH_TIME = 1.0  # s, for which an unexplained acceleration lasts.
_JOLT = 0.3  # The share of an acceleration that may be wrong, as a knock falls between samples.
_HEIGHT_ERROR = 0.005  # m.
_GATE, _SLACK = 14.0, 0.02  # Chi-squared, and m that a ray may always miss by.
_EYE = np.eye(len(_START))


class Reading(NamedTuple):
    time: float
    heading: float
    body_to_world: np.ndarray  # By the compass.
    height: float  # Of the hull's origin, by the pressure.
    force: np.ndarray | None  # What the accelerometer feels, in world axes by the compass.
    sticks: np.ndarray  # Forward and left.

    @classmethod
    def of(
        cls,
        time: float,
        readings: Mapping[str, Sequence[float]],
        sticks: Sequence[float],
        level: float,
    ) -> Reading:
        (heading,), (roll, pitch) = readings["compass"], readings["attitude"]
        axes = rotation("z", heading) @ rotation("y", pitch) @ rotation("x", roll)
        force = axes @ readings["accelerometer"] if "accelerometer" in readings else None
        return cls(
            time, heading, axes, level - readings["pressure"][0], force, np.array(sticks[1::2])
        )


class Filter:
    """It runs at the time of the pictures, which is behind that of the readings.

    Args:
        ball: Where it is, in the world, and `lever` where it is on the hull.
        lasting: The mean and the covariance of what an earlier filter has learnt.
    """

    def __init__(
        self,
        ball: np.ndarray,
        lever: np.ndarray,
        reading: Reading,
        lasting: tuple[np.ndarray, np.ndarray] | None,
    ) -> None:
        self.mean, self.covariance = _START.copy(), np.diag(_SPREAD**2)
        if lasting:
            self.mean[LASTING], self.covariance[LASTING, LASTING] = lasting
        self._lever, self._reading = lever, reading
        self.mean[POSITION] = ball - self._to_world() @ reading.body_to_world @ lever

    def advance(self, duration: float) -> None:
        """Under the last reading."""
        has_imu = self._reading.force is not None
        acceleration, slopes = self._acceleration(self._reading, self._to_world())
        step = _EYE.copy()
        step[POSITION] += duration * _EYE[VELOCITY] + duration**2 / 2 * slopes
        step[VELOCITY] += duration * slopes
        step[_PUSH] *= (fading := 1.0 if has_imu else math.exp(-duration / _PUSH_TIME))
        self.mean[POSITION] += duration * (self.mean[VELOCITY] + duration / 2 * acceleration)
        self.mean[VELOCITY] += duration * acceleration
        self.mean[_PUSH] *= fading
        walk = _WALK[has_imu] ** 2 * duration
        walk[VELOCITY] += (_JOLT * duration) ** 2 * (acceleration @ acceleration)
        self.covariance = step @ self.covariance @ step.T + np.diag(walk)

    def feel(self, reading: Reading) -> float:
        """Returns by how much its height was unexpected, m."""
        self._reading = reading
        slopes = _EYE[2:3] + _EYE[HEIGHT_BIAS]
        surprise = reading.height - slopes @ self.mean
        self._correct(surprise, slopes, np.array([_HEIGHT_ERROR**2]))
        return float(surprise[0])

    def ball(self) -> tuple[np.ndarray, np.ndarray]:
        """Where the cameras should see it, and the slopes of that by the state."""
        lever = self._to_world() @ self._reading.body_to_world @ self._lever
        late, velocity = self._late(), self.mean[VELOCITY]
        slopes = _EYE[POSITION] + self.mean[_DELAY] * late[:, None] * _EYE[VELOCITY]
        slopes[:2, _COMPASS], slopes[:, _DELAY] = (-lever[1], lever[0]), late * velocity
        return self.mean[POSITION] + lever + self.mean[_DELAY] * late * velocity, slopes

    def see(self, sights: Sights, weights: np.ndarray, slope: float) -> tuple[np.ndarray, float]:
        """Take the mean of one camera's rays that fit, as ripples split the ball's image.

        Returns which they are, and the chi-squared of their mean.
        """
        ball, by_state = self.ball()
        misses, variances = sights.misses(ball), sights.variances(ball, slope)
        slopes = sights.across @ by_state
        spreads = np.einsum("nij,nij->ni", slopes @ self.covariance, slopes) + variances
        fits = (misses**2 / (spreads + _SLACK**2)).sum(axis=1) < _GATE
        fits &= sights.lead + sights.paths(ball) > 0
        if not fits.any():
            return fits, 0.0
        shares = fits * weights / (fits @ weights)
        miss = shares @ misses
        self._correct(miss, np.tensordot(shares, slopes, 1), shares @ variances)
        return fits, float(np.sum(miss**2 / (shares @ spreads)))

    def ahead(
        self, start: float, readings: Sequence[Reading], now: float
    ) -> tuple[np.ndarray, np.ndarray, float, float]:
        """Position, velocity, heading and the position's error, given the readings since."""
        to_world, readings = self._to_world(), [self._reading, *readings]
        left = now - np.array([start, *(each.time for each in readings[1:]), now])
        accelerations = np.array([self._acceleration(each, to_world)[0] for each in readings])
        position = self.mean[POSITION] + left[0] * self.mean[VELOCITY]
        position -= np.diff(left**2 / 2) @ accelerations
        velocity = self.mean[VELOCITY] - np.diff(left) @ accelerations
        position[2] = readings[-1].height - self.mean[HEIGHT_BIAS]
        position += self.mean[_DELAY] * self._late() * velocity
        slopes = _EYE[POSITION] + left[0] * _EYE[VELOCITY] + left[0] ** 2 / 2 * _EYE[_PUSH]
        error = math.sqrt(np.sum(slopes @ self.covariance * slopes))
        heading = math.remainder(readings[-1].heading + self.mean[_COMPASS], math.tau)
        return position, velocity, heading, error

    def _to_world(self) -> np.ndarray:
        cos, sin = math.cos(self.mean[_COMPASS]), math.sin(self.mean[_COMPASS])
        return np.array([(cos, -sin, 0), (sin, cos, 0), (0, 0, 1)])

    def _late(self) -> np.ndarray:
        """The axes along which the state keeps the readings' time, and so is late with them."""
        return np.array([self._reading.force is not None] * 2 + [True], float)

    def _acceleration(
        self, reading: Reading, to_world: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        mean, slopes = self.mean, np.zeros((3, len(self.mean)))
        slopes[:, _PUSH] = axes = to_world @ reading.body_to_world
        if reading.force is None:
            slopes[:2, _GAINS], slopes[:2, _DRAG] = axes[:2, :2] * reading.sticks, -mean[3:5]
            driven = slopes[:, _GAINS] @ mean[_GAINS] + axes @ mean[_PUSH]
            acceleration = driven + slopes[:, _DRAG] * mean[_DRAG]
            slopes[0, 3] = slopes[1, 4] = -mean[_DRAG]
        else:
            driven = to_world @ reading.force + axes @ mean[_PUSH]
            acceleration = driven - (0, 0, GRAVITY)
        slopes[:2, _COMPASS] = -driven[1], driven[0]
        return acceleration, slopes

    def _correct(self, surprise: np.ndarray, slopes: np.ndarray, variances: np.ndarray) -> None:
        shared = slopes @ self.covariance
        gain = np.linalg.solve(shared @ slopes.T + np.diag(variances), shared).T
        self.mean += gain @ surprise
        self.mean[_DELAY:] = self.mean[_DELAY:].clip(_LEAST, _MOST)
        covariance = self.covariance - gain @ shared
        self.covariance = (covariance + covariance.T) / 2
