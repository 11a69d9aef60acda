"""Where the arm may go: clear of itself and of obstacles, with its tool in the workspace."""

import numpy as np
from numpy.typing import ArrayLike

from uwsim.control.clearance import gaps
from uwsim.control.kinematics import tool_pose
from uwsim.site.real_arm import RealArm

_SHARES = np.array([0, 1, 0.5, 0.25, 0.125])  # Of a step: none, and those that are tried.
_ROUNDING = 1e-9  # m.


class Fence:
    """Each obstacle is judged apart, so being too near one gives no licence to near another.

    Attributes:
        names: Of the limit that each column of `room` stands for.
    """

    def __init__(self, settings: RealArm, boxes: ArrayLike) -> None:
        self._boxes, self._margin = np.reshape(boxes, (-1, 2, 3)), settings.margin
        self._workspace = np.reshape(settings.workspace or (), (-1, 3))
        self.names = ["self-collision", *["obstacle"] * len(self._boxes)]
        self.names += ["workspace"] * self._workspace.size

    def room(self, angles: np.ndarray, opening: float) -> np.ndarray:
        """(..., limits) how far each limit is, m. It is negative beyond one."""
        room = gaps(angles, opening, self._boxes) - self._margin
        if not self._workspace.size:
            return room
        tool, (low, high) = tool_pose(angles).position, self._workspace
        return np.concatenate([room, tool - low, high - tool], axis=-1)

    def cut_move(
        self, angles: np.ndarray, step: np.ndarray, opening: float
    ) -> tuple[float, list[str]]:
        """The share of a small step that may be taken, and the limits that cut it."""
        before, *tried = self.room(angles + _SHARES[:, None] * step, opening)
        shares = [
            s for s, room in zip(_SHARES[1:], tried, strict=True) if not self._hit(before, room)
        ]
        return max(shares, default=0.0), self._hit(before, tried[0])

    def against_jaws(self, angles: np.ndarray, opening: float, step: float) -> list[str]:
        """The limits that forbid this change of the opening."""
        return self._hit(self.room(angles, opening), self.room(angles, opening + step))

    def _hit(self, before: np.ndarray, after: np.ndarray) -> list[str]:
        is_hit = after < np.minimum(before, 0) - _ROUNDING
        return sorted({self.names[limit] for limit in np.flatnonzero(is_hit)})
