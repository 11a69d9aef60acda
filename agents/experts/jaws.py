"""What the experts that pick things up with the Bravo share: their stages, and trying again."""

import abc
import enum
from typing import Any, ClassVar

import numpy as np

from uwsim.agents.experts.antipodal import Grasps, check_fits_jaws, rank_grasps
from uwsim.agents.experts.expert import Expert
from uwsim.envs.arm_controls import ARM_CONTROLS
from uwsim.frames import rotation_matrices
from uwsim.scene.objects import OBJECT_NAMES
from uwsim.vehicles.bravo_data import MAX_OPENING


class Stage(enum.IntEnum):
    SET_OFF = 0
    GET_READY = 1
    CLOSE_IN = 2
    GRIP = 3
    LIFT = 4
    LET_GO = 5
    BACK_OFF = 6


class JawsExpert(Expert):
    """`PATIENCE` is how many steps each stage may take, before it moves on regardless."""

    PATIENCE: ClassVar[np.ndarray]

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        for mesh in self.referee.catalog.meshes:
            if mesh.name not in OBJECT_NAMES:  # Each takes about a second, and ours all fit.
                check_fits_jaws(mesh)
        self.settings = self.task.site.arm
        self._motion = ARM_CONTROLS[self.task.settings.control](self.settings)
        self.stage, self._age, self._tries = np.zeros((3, self.num_worlds), int)

    @abc.abstractmethod
    def plan(self, world: int, grasps: Grasps) -> None:
        """Choose among these grasps, which are in the world's frame and best first."""

    def advance(self, is_new: np.ndarray, has_arrived: np.ndarray) -> None:
        """Move on where a stage is over, and plan wherever that begins a try."""
        truth, stage = self.referee, self.stage
        self._age += 1
        is_done = has_arrived | (self._age > self.PATIENCE[stage])
        is_done |= (stage == Stage.GRIP) & truth.is_gripped[:, 0]
        is_done |= (stage == Stage.LIFT) & ~truth.contacts.counts[:, 0].any(axis=1)
        is_done |= (stage == Stage.LET_GO) & (truth.arm.opening > MAX_OPENING - 0.01)
        self.stage = np.where(is_new, 0, (stage + is_done) % len(Stage))
        self._age[is_done | is_new], self._tries[is_new] = 0, 0
        for world in np.flatnonzero((is_done | is_new) & (self.stage == 0)).tolist():
            mesh, pose = truth.objects.mesh(world), truth.objects.pose[world, 0]
            grasps = rank_grasps(mesh, pose[:3], rotation_matrices(pose[3:]), truth.floor)
            # A retry passes over some of the best grasps, in case they were the trouble.
            self.plan(world, grasps.take(slice(self._tries[world] * len(grasps.costs) // 20, None)))
            self._tries[world] += 1

    def arm_action(self, velocities: np.ndarray) -> np.ndarray:
        """For these joint velocities, with the buttons as the stage wants them."""
        is_closing = np.isin(self.stage, (Stage.GRIP, Stage.LIFT))
        motion = self._motion.action_for(self.referee.arm.angles, velocities)
        return np.column_stack([motion, ~is_closing, is_closing])
