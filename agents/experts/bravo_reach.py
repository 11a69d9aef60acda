"""The expert of BravoReach: solve for the goal's angles, and go straight there."""

from typing import Any

import numpy as np

from uwsim.agents.experts import arm_paths
from uwsim.agents.experts.expert import Expert
from uwsim.control.joint_paths import velocities_towards
from uwsim.control.kinematics import solve_pose
from uwsim.envs.arm_controls import ARM_CONTROLS

# From shoulder to wrist, of the poses that the search starts from, beside the present one.
_BENDS = np.radians(
    [
        *[(150, 120, 0, 100), (120, 110, 0, 120), (160, 100, 0, 140), (150, 150, 0, 140)],
        *[(150, 80, 180, 100), (160, 110, 90, 70), (160, 110, -90, 70)],  # For near, high goals.
    ]
)
_SAFE = 0.03  # A path that is clearer than this is no better, m.


class ReachExpert(Expert):
    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self._motion = ARM_CONTROLS[self.task.settings.control](self.task.site.arm)
        self._goals = np.zeros((self.num_worlds, 6))

    def act(self, is_new: np.ndarray) -> np.ndarray:
        angles, points = self.referee.arm.angles, self.referee.goal()["goal_position"]
        if is_new.any():
            boxes = self.referee.bench.boxes
            self._goals[is_new] = plan_reach(angles[is_new], points[is_new], boxes)
        speed = self.task.site.arm.joint_speed
        return self._motion.action_for(angles, velocities_towards(angles, self._goals, speed))


def plan_reach(starts: np.ndarray, points: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """The angles for each point whose path is clear and shortest."""
    seeds = np.repeat(arm_paths.facing(starts, points)[:, None], 1 + len(_BENDS), axis=1)
    seeds[:, 1:, 1:5] = _BENDS
    ends, found = solve_pose(points[:, None], None, seeds)
    ends = arm_paths.nearest_turns(ends, starts[:, None])
    room = arm_paths.path_clearance(starts[:, None], ends, 0, boxes)
    costs = np.abs(ends - starts[:, None]).max(axis=2) - 200 * np.minimum(room, _SAFE)
    costs += 100 * ~found + 3 * ~arm_paths.is_inside_limits(ends)
    return ends[np.arange(len(ends)), costs.argmin(axis=1)]
