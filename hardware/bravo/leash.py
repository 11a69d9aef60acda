"""Keeping every target so near that the arm stops within 2 cm, whenever its orders cease.

Each axis runs to its last target alone, and any frame may be lost or late. All that is known, then,
is that an axis lies between its last reading and the targets that may have acted since. Those spans
make a box in joint space, and no point of the arm may move further than `REACH` across it.
Rows of seven are the joints, then the opening.
"""

import collections
import itertools

import numpy as np

from uwsim.control.clearance import arm_balls
from uwsim.control.kinematics import link_poses

REACH = 0.018  # m. The rest of the 2 cm is for a servo's overshoot.
_DIAGONALS = np.array([(1, *signs) for signs in itertools.product((1, -1), repeat=6)], float)


class Levers:
    """How the arm's points move with each axis, near one pose."""

    def __init__(self, positions: np.ndarray) -> None:
        (origins, rotations), balls = link_poses(positions[:6]), arm_balls()
        own = balls.centers + np.outer(positions[6] * balls.sides, (0, 1, 0))
        centers = origins[balls.links] + np.einsum("bij,bj->bi", rotations[balls.links], own)
        is_carried = balls.links > np.arange(6)[:, None]
        turns = rotations[1:7, None, :, 2] * is_carried[..., None]
        moves = np.cross(turns, centers - origins[1:7, None])
        slides = np.outer(balls.sides, rotations[-1, :, 1])
        # By axis and ball: how its centre moves, and how its surface moves about that.
        self._rates = np.zeros((7, 2, len(centers), 3))
        self._rates[:6, 0], self._rates[6, 0] = moves, slides
        self._rates[:6, 1] = turns * balls.radii[:, None]
        self._tool = np.cross(rotations[1:7, :, 2], origins[-1] - origins[1:7])

    def tool_speed(self, velocities: np.ndarray) -> float:
        return float(np.linalg.norm(velocities[:6] @ self._tool))

    def travel(self, changes: np.ndarray) -> np.ndarray:
        """(n,) the most that any point moves for each of these small changes (n, 7), m."""
        moves = (changes @ self._rates.reshape(7, -1)).reshape(len(changes), 2, -1, 3)
        return np.sqrt(np.einsum("...i,...i", moves, moves)).sum(axis=1).max(axis=1)

    def across(self, spans: np.ndarray) -> float:
        """The most between any two poses in a box with these sides, m."""
        return float(self.travel(_DIAGONALS * spans).max())


class Leash:
    """The newest `targets`, and those before them that may still be acting."""

    def __init__(self, targets: np.ndarray) -> None:
        self.targets = targets
        # When each was replaced, and the axes that were falling and rising to it.
        self._past: collections.deque[tuple[float, np.ndarray, np.ndarray]] = collections.deque()
        self._directions = np.zeros(7)

    def share(self, step: np.ndarray, positions: np.ndarray, since: float, levers: Levers) -> float:
        """How much of a step the targets may take, given positions measured after `since`."""
        while self._past and self._past[0][0] < since:
            self._past.popleft()
        low = np.min([positions, self.targets, *(low for _, low, _ in self._past)], axis=0)
        high = np.max([positions, self.targets, *(high for _, _, high in self._past)], axis=0)
        stepped = self.targets + step
        after = levers.across(np.maximum(high, stepped) - np.minimum(low, stepped))
        if after <= REACH:
            return 1.0
        before = levers.across(high - low)
        # The size is convex in the share, so a straight line errs on the safe side.
        return 1.0 if after <= before else max((REACH - before) / (after - before), 0.0)

    def advance(self, step: np.ndarray, now: float) -> None:
        """A target that an axis rose to cannot have drawn it down, so it bounds only one side."""
        low = np.where(self._directions <= 0, self.targets, np.inf)
        high = np.where(self._directions >= 0, self.targets, -np.inf)
        self._past.append((now, low, high))
        self._directions = np.where(step == 0, self._directions, np.sign(step))
        self.targets = self.targets + step
