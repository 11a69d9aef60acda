"""Something that stays where it is put, whatever pushes it."""

from typing import Any

import mujoco
import numpy as np

from uwsim.envs.sim.parts.part import Look, Part, body_pose
from uwsim.errors import InputError
from uwsim.physics.simulation import Simulation
from uwsim.scene.mesh import Mesh


class FixedBody(Part):
    """One body that physics never moves, and that each episode may place anew.

    Attributes:
        name: Of the body.
        pose: In the world, (N, 3) and (N, 3, 3).
    """

    def __init__(self, name: str) -> None:
        self.name = name

    def build(self, spec: mujoco.MjSpec) -> None:
        # Until it is placed, it waits out of the robot's way.
        spec.worldbody.add_body(name=self.name, mocap=True, pos=[0, 0, -10])

    def attach(self, sim: Simulation) -> None:
        super().attach(sim)
        body = sim.model.body(self.name)
        self.pose = body_pose(sim, body.id)
        self._positions = sim.batch.bind("mocap_pos")[:, body.mocapid[0]]
        self._quaternions = sim.batch.bind("mocap_quat")[:, body.mocapid[0]]

    def place(self, worlds: np.ndarray, positions: Any, quaternions: Any = (1, 0, 0, 0)) -> None:
        self._positions[worlds], self._quaternions[worlds] = positions, quaternions


class Fixture(FixedBody):
    """A mesh, about the centre of its bounding box."""

    def __init__(self, name: str, mesh: Mesh, label: int = 1) -> None:
        if not isinstance(mesh, Mesh):
            raise InputError(f"a Fixture needs a mesh from uwsim.load_mesh, not {mesh!r}")
        super().__init__(name)
        self._mesh, self._label = mesh, label

    def build(self, spec: mujoco.MjSpec) -> None:
        super().build(spec)
        for piece, hull in enumerate(self._mesh.hulls):
            asset = spec.add_mesh(name=f"{self.name}.{piece}", uservert=hull.ravel())
            spec.body(self.name).add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=asset.name)

    def looks(self, world: int) -> list[Look]:
        return [Look(self.name, self._mesh.surface, self._label)]
