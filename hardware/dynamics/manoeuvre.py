"""Strokes of several strengths on each stick, which turn back before the water runs out."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from uwsim.envs.interface import CONTROL_RATE, Robot
from uwsim.envs.sim.parts.hull import Hull
from uwsim.errors import InputError, check_whole
from uwsim.frames import turned
from uwsim.hardware.errors import DeviceError
from uwsim.hardware.rigs import fence_of
from uwsim.site import Site

# The axes that it strokes or holds. The level ones are the pool's, and not the vehicle's.
_ALONG, _ACROSS, _UP, _TURN = range(4)
_STICKS = [_TURN, _ALONG, _UP, _ACROSS]
# Weak strokes show the dead band and the linear drag, and strong ones the quadratic drag.
_STRENGTHS = (0.3, 0.45, 0.7, 1.0, 1.0)
_MARGIN = 0.1  # From walls, floor and surface, m.
_FURTHEST = (1.6, 1.6, 0.25)  # That it goes from the middle of its room, m.
_SWING, _SPUN = 1.2, 2.6  # Of the heading: a stroke's, and one that shows a fault, rad.
_FULL_RUN = 0.9  # With less room either way, level strokes are weaker, m.
_RATE_LEAD, _THRUST_LEAD = 0.85, 1.3  # How long it may go on at its speed after a stroke, s.
# For the axes that are held: stick per m or rad, the error that is let be, and the most stick.
_GAINS, _TOLERANCES = np.array([1.5, 1.5, 3.0, 1.5]), np.array([0.05, 0.05, 0.04, 0.08])
_MOST_HELD = np.array([0.5, 0.5, 0.6, 0.7])

# The tracker's "position" and "velocity", or None while it has lost the vehicle.
Locate = Callable[[], Mapping[str, Any] | None]


class _Phase(NamedTuple):
    seconds: int
    stroked: tuple[int, ...] = ()
    facing: float | None = None  # From the pool's length, either way, rad. None keeps the last.


_ON_THE_SPOT = _Phase(5), _Phase(34, (_TURN, _UP)), _Phase(4)
_SHUTTLING = (
    _Phase(5),
    _Phase(24, (_TURN, _UP)),
    _Phase(27, (_ALONG,), 0.0),
    _Phase(27, (_ALONG,), math.pi / 2),
    _Phase(32, (_ALONG, _TURN), math.pi / 4),  # Turning under way shows the added mass.
    _Phase(4),
)


class Manoeuvre:
    """Iterate to fly it, one control period at a time. Each item is the sticks that were asked.

    It turns and climbs on the spot. Given `locate`, it then shuttles along the pool: nose first,
    sideways, and while turning. Without, nothing level could be measured or kept off the walls.
    """

    def __init__(
        self, robot: Robot, site: Site, seed: int = 0, locate: Locate | None = None
    ) -> None:
        self._robot, self._site, self._locate = robot, site, locate
        self._random = np.random.default_rng(check_whole("seed", seed, low=0))
        self._phases = _SHUTTLING if locate else _ON_THE_SPOT
        self._room = room(site, is_tracked=locate is not None)
        half, self._middle = np.diff(self._room, axis=0)[0] / 2, self._room.mean(axis=0)
        self._long_way = math.pi / 2 * (half[1] > half[0])
        half[:2] = half[:2].max(), half[:2].min()
        self._reach = np.minimum(half, _FURTHEST)
        self._bounds, self._nearest = np.minimum(half, 2 * self._reach), np.full(3, np.inf)
        # By axis: how far it is from where it would be held, and how fast it goes level.
        self._offsets, self._speeds = np.zeros((2, 4))

    def __len__(self) -> int:
        return sum(phase.seconds for phase in self._phases) * CONTROL_RATE

    def __iter__(self) -> Iterator[np.ndarray]:
        facing, height = self._heading_and_height()
        # In deep water it stays near the depth where it was put.
        low, high = self._room[:, 2]
        self._middle[2] = np.clip(height, low + self._reach[_UP], high - self._reach[_UP])
        for phase in self._phases:
            if phase.facing is not None:
                heading = self._heading_and_height()[0]
                facing = heading + math.remainder(self._long_way + phase.facing - heading, math.pi)
            strokes = {axis: self._strokes(axis) for axis in phase.stroked}
            for _ in range(phase.seconds * CONTROL_RATE):
                heading, has_fix = self._sense(facing)
                errors = self._offsets + self._speeds  # Where it will be in a second.
                pushes = np.clip(-_GAINS * errors, -_MOST_HELD, _MOST_HELD)
                pushes *= np.abs(errors) > _TOLERANCES
                for axis, stroke in strokes.items():
                    pushes[axis] = next(stroke)
                pushes[:2] = turned(pushes[:2], np.array(self._long_way - heading)) * has_fix
                sticks = pushes[_STICKS].clip(-1, 1)
                self._robot.execute({"sticks": sticks[None], "gripper": np.zeros((1, 1))})
                yield sticks

    def _strokes(self, axis: int) -> Iterator[float]:
        """Each heads for the far side, and ends when its time is up or it would coast too far."""
        pilot = self._site.rov.autopilot
        if axis == _ALONG:
            reach, rate, longest = 0.75 * self._reach[axis], 0.0, 4.0
            most = min(reach / _FULL_RUN, 1)
        else:
            reach = _SWING if axis == _TURN else self._reach[axis]
            rate, longest = pilot.yaw_rate if axis == _TURN else pilot.climb_rate, 2.2
            most = reach / max(reach, _RATE_LEAD * rate)
        while True:
            for strength in most * self._random.permutation(_STRENGTHS):
                way = -math.copysign(1, self._offsets[axis])
                for _ in range(round(self._random.uniform(0.5, 1) * longest * CONTROL_RATE)):
                    lead = _RATE_LEAD * rate * strength + _THRUST_LEAD * way * self._speeds[axis]
                    if way * self._offsets[axis] + lead > reach:
                        break
                    yield way * strength
                yield from itertools.repeat(0.0, int(self._random.choice((1, 6, 12))))

    def _heading_and_height(self) -> tuple[float, float]:
        readings = self._robot.read()
        height = self._site.surface_height - readings["pressure"][0, 0]
        return float(readings["compass"][0, 0]), float(height)

    def _sense(self, facing: float) -> tuple[float, bool]:
        """Returns the heading, and whether the position is known."""
        heading, height = self._heading_and_height()
        self._offsets[_UP:] = height - self._middle[2], math.remainder(heading - facing, math.tau)
        if fix := self._locate and self._locate():
            level = np.array([fix["position"][:2] - self._middle[:2], fix["velocity"][:2]])
            self._offsets[:2], self._speeds[:2] = turned(level, np.array(-self._long_way))
        # It may have been put in near a wall, or at the surface.
        away = np.where([bool(fix), bool(fix), True], np.abs(self._offsets[:3]), np.nan)
        self._nearest = np.fmin(self._nearest, away)
        allowed = np.maximum(self._bounds, self._nearest + _MARGIN) + _MARGIN
        if (away > allowed).any() or abs(self._offsets[_TURN]) > _SPUN:
            raise DeviceError(
                "the ROV strayed from the manoeuvre; `uwsim check` tests its signs and its compass"
            )
        return heading, bool(fix)


def room(site: Site, is_tracked: bool) -> np.ndarray:
    """(2, 3) the corners of where the hull's origin may go."""
    limits, hull = site.hardware.rov, Hull(site)
    corners = hull.room(_MARGIN, 0.5 * is_tracked)
    if is_tracked:
        fence = fence_of(site) + hull.radius * np.array([[1], [-1]])
        corners[:, :2] = np.maximum(corners[0, :2], fence[0]), np.minimum(corners[1, :2], fence[1])
    deepest = site.surface_height if limits.max_depth is None else limits.max_depth
    heights = site.surface_height - np.array([deepest - _MARGIN, limits.min_depth + _MARGIN])
    corners[:, 2] = max(corners[0, 2], heights[0]), min(corners[1, 2], heights[1])
    if (lacking := 0.1 - np.diff(corners, axis=0)[0]).max() > 0:
        keys = "min_depth and max_depth" if lacking.argmax() == 2 else "workspace and wall_margin"
        raise InputError(f"hardware.rov's {keys} leave the manoeuvre {lacking.max():.2f} m short")
    return corners
