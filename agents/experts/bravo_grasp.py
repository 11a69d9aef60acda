"""The expert of BravoGrasp: plan a grasp, get ready above it, close in, grip and lift."""

import enum
from typing import Any

import numpy as np

from uwsim.agents.experts import arm_paths
from uwsim.agents.experts.antipodal import check_fits_jaws, rank_grasps
from uwsim.agents.experts.expert import Expert
from uwsim.agents.experts.grasp_plans import hull_boxes, plan_grasp
from uwsim.envs.arm_controls import ARM_CONTROLS
from uwsim.envs.bravo_grasp import LIFT
from uwsim.frames import rotation_matrices
from uwsim.scene.objects import OBJECT_NAMES
from uwsim.scene.shapes import unit
from uwsim.vehicles.bravo_data import MAX_OPENING


class Stage(enum.IntEnum):
    DETOUR = 0
    GET_READY = 1
    CLOSE_IN = 2
    GRIP = 3
    LIFT = 4
    LET_GO = 5
    BACK_OFF = 6


_WAYPOINTS = np.array([0, 1, 2, 2, 3, 2, 1])  # Of the plan, in each stage.
_NEAR = np.array([0.15, 0.02, 0.008, 0, 0, 0, 0.05])  # To it, to move on, rad.
_PATIENCE = np.array([100, 100, 40, 30, 60, 20, 30])  # Steps, before moving on regardless.
_RISE = np.array([0, 0, LIFT + 0.04])  # With some to spare, as the object may tilt.
_DRAW_IN = 0.04  # Towards the base while lifting, as the arm reaches less far higher up, m.
_TOOL_SPEED = 0.12  # m/s.


class BenchGraspExpert(Expert):
    def __init__(self, env: Any) -> None:
        super().__init__(env)
        for mesh in self.referee.catalog.meshes:
            if mesh.name not in OBJECT_NAMES:  # Each takes about a second, and ours all fit.
                check_fits_jaws(mesh)
        self._arm = self.task.site.arm
        self._motion = ARM_CONTROLS[self.task.settings.control](self._arm)
        self._stage, self._age, self._tries = np.zeros((3, self.num_worlds), int)
        self._plans = np.zeros((self.num_worlds, 4, 6))

    def act(self, is_new: np.ndarray) -> np.ndarray:
        arm, worlds = self.referee.arm, np.arange(self.num_worlds)
        self._tries[is_new] = 0
        self._advance(is_new)
        stage, speed = self._stage, self._arm.joint_speed
        goals = self._plans[worlds, _WAYPOINTS[stage]]
        velocities = np.where(
            (stage <= Stage.GET_READY)[:, None],
            arm_paths.velocities_towards(arm.angles, goals, speed),
            arm_paths.tool_towards(arm.angles, goals, speed, _TOOL_SPEED),
        )
        is_closing = (stage == Stage.GRIP) | (stage == Stage.LIFT)
        motion = self._motion.action_for(arm.angles, velocities)
        return np.column_stack([motion, ~is_closing, is_closing])

    def _advance(self, is_new: np.ndarray) -> None:
        arm, stage = self.referee.arm, self._stage
        goals = self._plans[np.arange(self.num_worlds), _WAYPOINTS[stage]]
        self._age += 1
        is_done = np.abs(goals - arm.angles).max(axis=1) < _NEAR[stage]
        is_done |= (stage == Stage.GRIP) & self.referee.is_gripped[:, 0]
        is_done |= (stage == Stage.LIFT) & ~self.referee.contacts.counts[:, 0].any(axis=1)
        is_done |= (stage == Stage.LET_GO) & (arm.opening > MAX_OPENING - 0.01)
        is_done |= self._age > _PATIENCE[stage]
        self._stage = np.where(is_new, 0, (stage + is_done) % len(Stage))
        self._age[is_done | is_new] = 0
        for world in np.flatnonzero((is_done | is_new) & (self._stage == 0)).tolist():
            self._plan(world)

    def _plan(self, world: int) -> None:
        objects, bench, home = self.referee.objects, self.referee.bench, np.array(self._arm.home)
        poses = objects.pose[world]
        placed = [
            (objects.mesh(world, slot), pose[:3] - bench.origin, rotation_matrices(pose[3:]))
            for slot, pose in enumerate(poses)
        ]
        target, *others = (hull_boxes(*each) for each in placed)
        grasps = rank_grasps(*placed[0], floor=bench.boxes[0, 1, 2])
        # A retry passes over some of the best grasps, in case they were the trouble.
        grasps = grasps.take(slice(self._tries[world] * len(grasps.costs) // 20, None))
        start, obstacles = self.referee.arm.angles[world], np.vstack([bench.boxes, *others])
        lift = _RISE - _DRAW_IN * unit(placed[0][1] * (1, 1, 0))
        plan = plan_grasp(grasps, start, home, lift, target, obstacles)
        self._plans[world] = home if plan is None else plan
        self._tries[world] += 1
