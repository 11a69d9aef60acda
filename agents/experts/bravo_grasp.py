"""The expert of BravoGrasp: plan a grasp, get ready above it, close in, grip and lift."""

from typing import Any

import numpy as np

from uwsim.agents.experts import arm_paths
from uwsim.agents.experts.antipodal import Grasps
from uwsim.agents.experts.grasp_plans import hull_boxes, plan_grasp
from uwsim.agents.experts.jaws import JawsExpert, Stage
from uwsim.control.joint_paths import velocities_towards
from uwsim.envs.bravo_grasp import LIFT
from uwsim.frames import rotation_matrices
from uwsim.scene.shapes import unit

_WAYPOINTS = np.array([0, 1, 2, 2, 3, 2, 1])  # Of the plan, in each stage.
_NEAR = np.array([0.15, 0.02, 0.008, 0, 0, 0, 0.05])  # To it, to move on, rad.
_RISE = np.array([0, 0, LIFT + 0.04])  # With some to spare, as the object may tilt.
_DRAW_IN = 0.04  # Towards the base while lifting, as the arm reaches less far higher up, m.
_TOOL_SPEED = 0.12  # m/s.


class BenchGraspExpert(JawsExpert):
    PATIENCE = np.array([100, 100, 40, 30, 60, 20, 30])

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self._plans = np.zeros((self.num_worlds, 4, 6))

    def act(self, is_new: np.ndarray) -> np.ndarray:
        angles, speed = self.referee.arm.angles, self.settings.joint_speed
        self.advance(is_new, np.abs(self._goals() - angles).max(axis=1) < _NEAR[self.stage])
        velocities = np.where(
            (self.stage <= Stage.GET_READY)[:, None],
            velocities_towards(angles, self._goals(), speed),
            arm_paths.tool_towards(angles, self._goals(), speed, _TOOL_SPEED),
        )
        return self.arm_action(velocities)

    def plan(self, world: int, grasps: Grasps) -> None:
        objects, bench, home = (
            self.referee.objects,
            self.referee.bench,
            np.array(self.settings.home),
        )
        positions, turns = objects.pose[world, :, :3] - bench.origin, objects.pose[world, :, 3:]
        target, *others = (
            hull_boxes(objects.mesh(world, slot), position, rotation_matrices(turns[slot]))
            for slot, position in enumerate(positions)
        )
        grasps = grasps._replace(positions=grasps.positions - bench.origin)
        start, obstacles = self.referee.arm.angles[world], np.vstack([bench.boxes, *others])
        lift = _RISE - _DRAW_IN * unit(positions[0] * (1, 1, 0))
        plan = plan_grasp(grasps, start, home, lift, target, obstacles)
        self._plans[world] = home if plan is None else plan

    def _goals(self) -> np.ndarray:
        return self._plans[np.arange(self.num_worlds), _WAYPOINTS[self.stage]]
