"""One thing that may be the ball, and the evidence for it."""

import numpy as np

from uwsim.hardware.tracking.filter import HEIGHT_BIAS, Filter, Reading
from uwsim.hardware.tracking.sights import Sights

PATIENCE = 0.5  # s without a sight, after which a camera has lost it.
_MAX_HEIGHT_BIAS = 0.1  # m. What is further from the pressure's depth is something else.
_JUMP = 0.15  # Of the depth between two readings, m.
_MOVED = 0.15  # Across a line of sight, m: more than ripples can feign.
_SLID, _STILL = 0.15, 0.05  # m along a line of sight, and across it.


class Track:
    """Attributes:
    seen: By camera, when it last saw this.
    has_moved: Whether it is known not to be a still look-alike.
    is_refuted: Whether the readings have shown that it is not on the vehicle.
    """

    def __init__(self, motion: Filter, cameras: list[str], time: float) -> None:
        self.motion, self.seen = motion, dict.fromkeys(cameras, time)
        self.has_moved = self.is_refuted = False
        self._counts = dict.fromkeys(cameras, 1)
        self._anchor: np.ndarray | None = None

    @property
    def support(self) -> int:
        """How often the second best of its cameras has seen it."""
        return sorted(self._counts.values())[-2]

    def cameras(self, time: float) -> int:
        return sum(time - each < PATIENCE for each in self.seen.values())

    def feel(self, reading: Reading) -> None:
        is_jump = abs(self.motion.feel(reading)) > _JUMP
        self.is_refuted |= is_jump or abs(self.motion.mean[HEIGHT_BIAS]) > _MAX_HEIGHT_BIAS

    def note(self, camera: str, sight: Sights, time: float) -> None:
        """Count a sight that the filter has taken."""
        self.seen[camera], self._counts[camera] = time, self._counts.get(camera, 0) + 1
        ball = self.motion.ball()[0]
        if self._anchor is None or self.support < 3:  # Its first places are rough.
            self._anchor = ball
        shift = ball - self._anchor
        across = np.linalg.norm(sight.across[0] @ shift)
        if across > _MOVED:
            self.has_moved, self._anchor = True, ball
        # As the depth changes, a still thing that one camera sees seems to slide along its ray.
        elif across < _STILL and np.linalg.norm(shift) > _SLID and self.cameras(time) == 1:
            self.is_refuted = True
