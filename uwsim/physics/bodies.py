"""The table of moving bodies, with each one's hydrodynamics in each world."""

import functools
import warnings
from collections.abc import Mapping
from typing import Any

import mujoco
import numpy as np

from uwsim.errors import InputError, check_choice
from uwsim.physics.geoms import ball_shape, body_shape, solid_geoms
from uwsim.physics.hydro import Hydro, as_matrix, twist_transform
from uwsim.physics.model import last_dofs
from uwsim.physics.records import BODY, HYDRO, TREE
from uwsim.physics.shape import Shape


class Bodies:
    """`table` has a row for each world, and a column, or slot, for each body that can move.

    Attributes:
        can_be_wet: For each body of the model, whether it needs room for added mass.
        trees: `TREE` records over the slots.
    """

    def __init__(
        self, model: mujoco.MjModel, hydro: Mapping[str, Hydro | None], num_worlds: int
    ) -> None:
        self._model = model
        self._ids = {model.body(i).name: i for i in range(1, model.nbody) if model.body(i).name}
        listed = {self.id_of(name): _checked(name, value) for name, value in hydro.items()}
        last_dof = last_dofs(model)
        moving = np.flatnonzero(last_dof >= 0).tolist()
        self._slots = {body: slot for slot, body in enumerate(moving)}
        self._shapes: dict[int, Shape | None] = {}
        self._shapes_in_use = np.empty((num_worlds, len(moving)), object)  # Records point at them.
        self.table = np.zeros((num_worlds, len(moving)), BODY)
        self.table["id"], self.table["last_dof"] = moving, last_dof[moving]
        for name in ("volume_scale", "added_mass_scale", "damping_scale"):
            self.table[name] = 1
        self.can_be_wet = np.zeros(model.nbody, bool)
        for body in moving:
            if body in listed or len(solid_geoms(model, body)):
                self.can_be_wet[body] = True
                self._write(body, listed.get(body, Hydro()), slice(None))
        self.trees = self._find_trees(moving)

    def id_of(self, name: str) -> int:
        if name not in self._ids:
            check_choice("body", name, self._ids)
        return self._ids[name]

    def slot_of(self, name: str) -> int:
        slot = self._slots.get(self.id_of(name))
        if slot is None:
            raise InputError(f"body {name!r} cannot move: neither it nor a parent has a joint")
        return slot

    def set_hydro(self, name: str, hydro: Hydro | None, worlds: Any) -> None:
        self.slot_of(name)
        if not self.can_be_wet[self.id_of(name)]:
            raise InputError(f"body {name!r} has no geoms, so list it in Simulation(hydro=...)")
        self._write(self.id_of(name), _checked(name, hydro), worlds)

    def _write(self, body: int, hydro: Hydro | None, worlds: Any) -> None:
        record, shape = np.zeros((), HYDRO), None
        if hydro is not None:
            shape = hydro.shape or self._shape_of(body) or self._stand_in(body, hydro)
            record = _hydro_record(hydro, shape)
        self.table["hydro"][worlds, self._slots[body]] = record
        self._shapes_in_use[worlds, self._slots[body]] = shape

    def _shape_of(self, body: int) -> Shape | None:
        if body not in self._shapes:
            self._shapes[body] = body_shape(self._model, body)
        return self._shapes[body]

    def _stand_in(self, body: int, hydro: Hydro) -> Shape:
        if hydro.volume is None:
            name = self._model.body(body).name
            message = f"body {name!r} has no geoms and no Hydro.volume, so it has no buoyancy"
            warnings.warn(message, stacklevel=1)
        return ball_shape(hydro.volume or 0.0, np.array(hydro.center_of_buoyancy or (0.0,) * 3))

    def _find_trees(self, moving: list[int]) -> np.ndarray:
        model, integrator = self._model, mujoco.mjtIntegrator
        starts = np.flatnonzero(np.diff(model.body_treeid[moving], prepend=-1))
        trees = np.zeros(len(starts), TREE)
        trees["start"], trees["stop"] = starts, np.r_[starts, len(moving)][1:]
        for tree in trees:
            bodies = moving[tree["start"] : tree["stop"]]
            is_free = (
                model.jnt_type[model.body_jntadr[bodies[0]]] == mujoco.mjtJoint.mjJNT_FREE.value
            )
            is_wet = self.can_be_wet[bodies].any()
            tree["free_dof"] = model.body_dofadr[bodies[0]] if is_free and is_wet else -1
            tree["is_rigid"] = is_rigid = model.body_dofnum[bodies].sum() == 6
            # When MuJoCo integrates the dry tree's own gyroscopic forces implicitly.
            tree["is_implicit"] = model.opt.integrator == integrator.mjINT_IMPLICIT or (
                is_rigid and model.opt.integrator != integrator.mjINT_EULER
            )
        return trees


def _checked(name: str, hydro: object) -> Hydro | None:
    if not isinstance(hydro, Hydro | None):
        raise InputError(f"hydro for {name!r} must be a Hydro or None, not {type(hydro).__name__}")
    return hydro


@functools.lru_cache(maxsize=256)  # Envs swap among a few objects at every reset.
def _hydro_record(hydro: Hydro, shape: Shape) -> np.ndarray:
    record, estimate = np.zeros((), HYDRO), shape.coefficients
    record["is_wet"] = True
    record["volume"] = shape.volume if hydro.volume is None else hydro.volume
    record["center_of_buoyancy"] = hydro.center_of_buoyancy or shape.centroid
    record["radius"] = shape.radius
    record["triangles"], record["triangle_count"] = (
        shape.triangles.ctypes.data,
        len(shape.triangles),
    )

    # Quadratic drag cannot change frames, so the matrices are moved to the frame that it is in.
    if hydro.quadratic_damping is None:
        record["axes"], record["origin"] = estimate.axes.ravel(), estimate.center
        record["quadratic_damping"] = estimate.quadratic_damping
        record["quadratic_damping_estimated"] = True
        from_given = twist_transform(estimate.axes.T, -estimate.center @ estimate.axes)
        from_estimated = np.eye(6)
    else:
        record["axes"], record["quadratic_damping"] = np.eye(3).ravel(), hydro.quadratic_damping
        from_given, from_estimated = np.eye(6), twist_transform(estimate.axes, estimate.center)
    for name in ("added_mass", "linear_damping"):
        given = getattr(hydro, name)
        transform = from_estimated if given is None else from_given
        record[name] = (
            transform.T @ as_matrix(given or getattr(estimate, name)) @ transform
        ).ravel()
        record[f"{name}_estimated"] = given is None
    return record
