"""Dropping pieces onto a floor, and onto each other, in MuJoCo."""

from collections.abc import Sequence

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from uwsim.datasets.scenes.pieces import Piece, random_rotations
from uwsim.frames import rotation_matrices
from uwsim.scene import shapes

_RADIUS = 0.1  # m. Every heap is simulated at about this size, so one timestep suits all.
_TIMESTEP, _STEPS, _MOST_ROUNDS = 0.005, 50, 16
_STILL = 0.01  # m/s, at a body's rim.
_DRAG = 3.0  # 1/s. The water's, which also stops what would roll for ever.
_UPRIGHT_SHARE = 0.3


def settle(rng: np.random.Generator, pieces: Sequence[Piece]) -> tuple[np.ndarray, np.ndarray]:
    """Their positions about the origin and their rotations, at rest on z = 0.

    Each touches by its convex hull, which decides how it lies on a floor and is quick to find.
    """
    count, radii = len(pieces), np.array([piece.radius for piece in pieces])
    zoom = _RADIUS / radii.mean()
    hulls = [piece.body.hull * (piece.scale * zoom) for piece in pieces]
    rotations = random_rotations(rng, count)
    for index in np.flatnonzero(rng.random(count) < _UPRIGHT_SHARE):
        rotations[index] = shapes.rotation("z", rng.uniform(0, 2 * np.pi))
    spread = _RADIUS * np.sqrt(count) * rng.uniform(0.7, 2.2)
    positions = np.c_[rng.uniform(-spread, spread, (count, 2)), np.zeros(count)]
    _stack(positions, rotations, hulls, radii * zoom)

    model = _model(pieces, hulls, zoom)
    data = mujoco.MjData(model)
    poses, speeds = data.qpos.reshape(count, 7), data.qvel.reshape(count, 6)
    poses[:] = np.c_[positions, Rotation.from_matrix(rotations).as_quat(scalar_first=True)]
    for _ in range(_MOST_ROUNDS):
        mujoco.mj_step(model, data, _STEPS)
        if np.abs(speeds * np.repeat((1, _RADIUS), 3)).max() < _STILL:
            break

    positions, rotations = poses[:, :3].copy(), rotation_matrices(poses[:, 3:])
    for position, rotation, hull in zip(positions, rotations, hulls, strict=True):
        position[2] = max(position[2], -(hull @ rotation[2]).min())  # Contacts are soft.
    return positions / zoom, rotations


def _stack(
    positions: np.ndarray, rotations: np.ndarray, hulls: list[np.ndarray], radii: np.ndarray
) -> None:
    """Raise each to just above the floor, or the earlier ones that may be beneath it."""
    tops = np.zeros(len(hulls))
    for index, hull in enumerate(hulls):
        gaps = np.linalg.norm(positions[:, :2] - positions[index, :2], axis=1)
        heights = hull @ rotations[index, 2]
        positions[index, 2] = tops[gaps < radii + radii[index]].max() - heights.min() + 0.002
        tops[index] = positions[index, 2] + heights.max()


def _model(pieces: Sequence[Piece], hulls: list[np.ndarray], zoom: float) -> mujoco.MjModel:
    spec = mujoco.MjSpec()
    spec.option.timestep, spec.memory = _TIMESTEP, 2**20 * (1 + len(pieces))
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.default.geom.friction[0] = 0.7
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1])
    for index, (piece, hull) in enumerate(zip(pieces, hulls, strict=True)):
        model = piece.body.model
        center = model.center_of_mass * zoom if model else hull.mean(axis=0)
        spec.add_mesh(name=str(index), uservert=hull.ravel())
        inertia = [0.3 * (piece.radius * zoom) ** 2] * 3
        body = spec.worldbody.add_body(mass=1, ipos=center, inertia=inertia, explicitinertial=True)
        body.add_freejoint()
        body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=str(index))
    compiled = spec.compile()
    inertias = np.c_[np.ones((len(pieces), 3)), compiled.body_inertia[1:]]
    compiled.dof_damping[:] = _DRAG * inertias.ravel()
    return compiled
