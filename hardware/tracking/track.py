"""One thing that may be the ball, and the evidence for it."""

import numpy as np

from uwsim.hardware.tracking.filter import HEIGHT_BIAS, Filter, Reading
from uwsim.hardware.tracking.sights import Sights

PATIENCE = 0.5  # s without a sight, after which a camera has lost it.
# From the depth that the pressure gives, m: for a thing that may be still, and for any.
_NEAR, _FAR = 0.06, 0.15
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
        self._counts = dict.fromkeys(cameras, 1)
        self._anchor, self._departure = motion.ball()[0], 0.0

    @property
    def support(self) -> int:
        """How often the second best of its cameras has seen it."""
        return sorted(self._counts.values())[-2]

    def cameras(self, time: float) -> set[str]:
        return {name for name, then in self.seen.items() if time - then < PATIENCE}

    def is_plausible(self, time: float, cameras: int) -> bool:
        """Given how many cameras see anything. Two on one side may agree on any depth."""
        is_level = abs(self.motion.mean[HEIGHT_BIAS] - self._first_bias) < _NEAR
        return self.has_moved or (is_level and 2 * len(self.cameras(time)) > cameras)

    def feel(self, reading: Reading) -> None:
        is_jump = abs(self.motion.feel(reading)) > _JUMP
        self.is_refuted |= is_jump or abs(self.motion.mean[HEIGHT_BIAS]) > _FAR

    def note(self, camera: str, sights: Sights, time: float) -> None:
        """Count a sight that the filter has taken."""
        self.seen[camera], self._counts[camera] = time, self._counts.get(camera, 0) + 1
        ball = self.motion.ball()[0]
        if self.support < 3:  # Its first places are rough.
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
