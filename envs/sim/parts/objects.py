"""The loose objects of a site."""

from typing import Any

import mujoco
import numpy as np

from uwsim.envs.sim.catalog import Catalog
from uwsim.envs.sim.parts.part import Labelled, Look, Part, joint_columns
from uwsim.envs.sim.parts.slots import ObjectSlots, slot_names
from uwsim.frames import quaternion_of, rotation_matrices
from uwsim.physics.simulation import Simulation
from uwsim.scene.mesh import Mesh

_SETTLED = 0.001  # How far a resting object sinks into the soft floor, m.


class Objects(Part):
    """Slots that each episode fills from a catalog. A task's target lies in slot 0.

    Attributes:
        names: Of the slots' bodies.
        held: (N, slots) indices into the catalog.
        pose, velocity: (N, slots, 7 and 6) of their free joints.
    """

    def __init__(self, catalog: Catalog) -> None:
        self.catalog, self.names = catalog, slot_names(catalog.in_scene)

    def build(self, spec: mujoco.MjSpec) -> None:
        self._slots = ObjectSlots(spec, self.catalog.meshes, len(self.names))

    def attach(self, sim: Simulation) -> None:
        super().attach(sim)
        self._slots.attach(sim)
        self.held = self._slots.held
        self.pose, self.velocity = (
            columns.reshape(sim.num_worlds, len(self.names), -1)
            for columns in joint_columns(sim, self.names[0], self.names[-1])
        )

    def place(
        self, worlds: np.ndarray, chosen: Any, spots: Any, headings: Any, floor: float = 0.0
    ) -> None:
        """Stand the catalog's `chosen` (worlds, slots) at these x and y, on a floor at this z."""
        chosen = np.asarray(chosen)
        self._slots.fill(worlds, chosen)
        heights = floor + self.catalog.half_heights[chosen] - _SETTLED
        self.pose[worlds] = np.dstack([spots, heights, quaternion_of(np.asarray(headings))])

    def bottoms(self) -> np.ndarray:
        """(N, slots) the z of each one's lowest point."""
        up = rotation_matrices(self.pose[..., 3:])[..., 2, :]
        heights = np.einsum("nsij,nsj->nsi", self.catalog.corners[self.held], up)
        return self.pose[..., 2] + heights.min(axis=2)

    def mesh(self, world: int, slot: int = 0) -> Mesh:
        return self.catalog.meshes[self.held[world, slot]]

    def labelled(self) -> list[Labelled]:
        return [Labelled(m.name, m.surface, m.transform_cad_to_mesh) for m in self.catalog.meshes]

    def looks(self, world: int) -> list[Look]:
        return [
            Look(name, self.mesh(world, slot).surface, label=slot + 1)
            for slot, name in enumerate(self.names)
        ]
