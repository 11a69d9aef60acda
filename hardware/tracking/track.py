"""One thing that may be the ball, and the evidence for it."""

import numpy as np

from uwsim.hardware.tracking.filter import HEIGHT_BIAS, Filter, Reading
from uwsim.hardware.tracking.sights import Sights

PATIENCE = 0.5  # s without a sight, after which a camera has lost it.
_MAX_OFFSET = 0.14  # From the depth that the pressure gives, m.
_RIVAL, _CONFIRMED = 2, 4  # Sights by the second best of its cameras.
_JUMP = 0.15  # Of the depth between two readings, m.
_MOVED, _STILL = 0.1, 0.025  # Across the lines of sight, m. Ripples cannot feign the former.
_SLID = 0.15  # m.
_SMOOTHING = 0.25  # The newest sight's share.


class Track:
    """It starts from two cameras.

    Attributes:
        seen: By camera, when it last saw this.
        has_moved: Whether it is known not to be a still look-alike.
        is_refuted: Whether the readings have shown that it is not on the vehicle.
    """

    def __init__(self, motion: Filter, cameras: list[str], time: float) -> None:
        self.motion, self.seen = motion, dict.fromkeys(cameras, time)
        self.has_moved = self.is_refuted = False
        self._first_bias = motion.mean[HEIGHT_BIAS]
        self._information, self._pull = 1e-6 * np.eye(3), np.zeros(3)
        self._counts = dict.fromkeys(cameras, 1)
        self._anchor, self._departure = motion.ball()[0], 0.0

    def cameras(self, time: float) -> set[str]:
        return {name for name, then in self.seen.items() if time - then < PATIENCE}

    def is_possible(self) -> bool:
        return self._support() >= _RIVAL and self._offset()[0] < _MAX_OFFSET

    def is_confirmed(self) -> bool:
        offset, error = self._offset()
        return self._support() >= _CONFIRMED and offset + 2 * error < _MAX_OFFSET

    def feel(self, reading: Reading) -> None:
        is_jump = abs(self.motion.feel(reading)) > _JUMP
        self.is_refuted |= is_jump or abs(self.motion.mean[HEIGHT_BIAS]) > _MAX_OFFSET

    def note(self, camera: str, sights: Sights, slope: float, time: float) -> None:
        """Count a sight that the filter has taken."""
        self.seen[camera], self._counts[camera] = time, self._counts.get(camera, 0) + 1
        ball = self.motion.ball()[0]
        # The filter draws its height from the pressure, so the rays' own is fitted apart.
        pressed = ball + np.array([0, 0, self.motion.mean[HEIGHT_BIAS] - self._first_bias])
        weights = 1 / sights.variances(ball, slope) / len(sights.lead)
        self._information += np.einsum("nij,ni,nik->jk", sights.across, weights, sights.across)
        self._pull += np.einsum("nij,ni->j", sights.across, weights * sights.misses(pressed))
        if self._support() < 3:  # Its first places are rough.
            self._anchor = ball
        # How much worse the rays fit a thing that has stayed at the anchor, in square metres.
        stayed, came = (
            np.sum(sights.misses(each) ** 2, axis=1).min() for each in (self._anchor, ball)
        )
        self._departure += _SMOOTHING * (stayed - came - self._departure)
        if self._departure > _MOVED**2:
            self.has_moved, self._anchor, self._departure = True, ball, 0.0
        # As the depth changes, a still thing seems to slide along its rays.
        elif self._departure < _STILL**2 and np.linalg.norm(ball - self._anchor) > _SLID:
            self.is_refuted = True

    def _support(self) -> int:
        return sorted(self._counts.values())[-2]

    def _offset(self) -> tuple[float, float]:
        """Of the height by the rays from that by the pressure, and its standard error, m."""
        row = np.linalg.inv(self._information)[2]
        return abs(row @ self._pull), row[2] ** 0.5
