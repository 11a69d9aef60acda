"""Bodies that become a different object in each world and episode.

All worlds share one compiled model, so it holds every object's hulls, and each slot has as many
geoms as the most intricate object needs. Filling a slot repoints those and rewrites its inertia.
"""

import functools
from collections.abc import Sequence
from typing import Any

import mujoco
import numpy as np

from uwsim.physics.hydro import Hydro, estimate_hydro
from uwsim.physics.simulation import Simulation
from uwsim.scene.mesh import Mesh


def slot_names(count: int) -> list[str]:
    return [f"object{slot}" for slot in range(count)]


class ObjectSlots:
    """Make it on a spec, compile that, and `attach` the simulation.

    Attributes:
        meshes: The objects that a slot can take.
        names: Of the slots' bodies, each with a free joint.
        held: (N, slots) indices into `meshes`.
    """

    def __init__(self, spec: mujoco.MjSpec, meshes: Sequence[Mesh], count: int) -> None:
        self.meshes, self.names = tuple(meshes), slot_names(count)
        self._hull_count = max(len(mesh.hulls) for mesh in meshes)
        for index, mesh in enumerate(meshes):
            for piece, hull in enumerate(mesh.hulls):
                spec.add_mesh(name=f"hull{index}.{piece}", uservert=hull.ravel()).needhull = True
        for slot, name in enumerate(self.names):
            body = spec.worldbody.add_body(name=name, pos=[0.3 * slot, 0, 0.3])
            body.simple = False  # Room for added mass, and for any centre of mass.
            body.add_freejoint(name=name)
            for _ in range(self._hull_count):
                body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname="hull0.0")
        # A body's tree of bounding boxes would go stale, and a few geoms gain nothing from one.
        spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_MIDPHASE

    def attach(self, sim: Simulation) -> None:
        self._sim, model = sim, sim.model
        self.bodies = np.array([model.body(name).id for name in self.names])
        self.held = np.zeros((sim.num_worlds, len(self.names)), int)
        self._geoms = model.body_geomadr[self.bodies, None] + np.arange(self._hull_count)
        rows = [self._fields_of(index) for index in range(len(self.meshes))]
        self._tables = [
            (
                sim.batch.expand(field),
                self._geoms if field.startswith("geom") else self.bodies,
                np.array([row[field] for row in rows]),
            )
            for field in rows[0]
        ]

    def fill(self, worlds: np.ndarray, chosen: np.ndarray) -> None:
        """Put the meshes with these indices, (worlds, slots), into the slots."""
        self.held[worlds] = chosen
        for per_world, columns, table in self._tables:
            per_world[worlds.reshape(-1, *[1] * columns.ndim), columns] = table[chosen]
        self._sim.batch.set_const(worlds)
        for name, indices in zip(self.names, chosen.T, strict=True):
            self._sim.set_hydro(name, [_hydro_of(self.meshes[i]) for i in indices], worlds)

    def _fields_of(self, index: int) -> dict[str, Any]:
        """What MuJoCo's compiler would have written for this object."""
        model, mesh = self._sim.model, self.meshes[index]
        pieces = np.minimum(np.arange(self._hull_count), len(mesh.hulls) - 1)
        assets = [model.mesh(f"hull{index}.{piece}").id for piece in pieces]
        points = [model.mesh_vert[model.mesh_vertadr[a] :][: model.mesh_vertnum[a]] for a in assets]
        low, high = (
            np.array([bound(p, axis=0) for p in points], float) for bound in (np.min, np.max)
        )
        reach = np.maximum(-low, high)
        is_used = np.arange(self._hull_count) < len(mesh.hulls)
        moments, axes, quat = np.empty(3), np.empty(9), np.empty(4)
        scale = np.trace(mesh.inertia)  # MuJoCo's solver has an absolute tolerance.
        mujoco.mju_eig3(moments, axes, quat, mesh.inertia.ravel() / scale)
        return {
            "geom_dataid": assets,
            "geom_pos": model.mesh_pos[assets],
            "geom_quat": model.mesh_quat[assets],
            "geom_size": reach,
            "geom_aabb": np.c_[high + low, high - low] / 2,
            "geom_rbound": np.linalg.norm(reach, axis=1),
            "geom_contype": is_used,
            "geom_conaffinity": is_used,
            "body_mass": mesh.mass,
            "body_ipos": mesh.center_of_mass,
            "body_iquat": quat,
            "body_inertia": moments * scale,
        }


@functools.lru_cache(maxsize=1024)
def _hydro_of(mesh: Mesh) -> Hydro:
    return estimate_hydro(mesh)
