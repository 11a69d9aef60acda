"""How far the real arm's driver lets the arm travel once its orders cease."""

import functools
import itertools

import mujoco
import numpy as np

from uwsim.vehicles import bravo

_CORNERS = np.array(list(itertools.product((-1, 1), repeat=3)))
_DIRECTIONS = np.r_[np.eye(3), -np.eye(3), _CORNERS / np.sqrt(3)]


def surface_points(angles: np.ndarray, opening: float) -> np.ndarray:
    """(n, 3) on the extremes of every link, by MuJoCo's model and not the driver's own."""
    model, data, geoms, points = _model()
    data.qpos[:] = [*angles, opening / 2, opening / 2]
    mujoco.mj_kinematics(model, data)
    rotations = data.geom_xmat[geoms].reshape(-1, 3, 3)
    return data.geom_xpos[geoms] + np.einsum("nij,nj->ni", rotations, points)


@functools.cache
def _model() -> tuple[mujoco.MjModel, mujoco.MjData, np.ndarray, np.ndarray]:
    spec = mujoco.MjSpec()
    bravo.add_bravo(spec, spec.worldbody.add_frame())
    model = spec.compile()
    points = [
        _CORNERS * size
        if kind == mujoco.mjtGeom.mjGEOM_BOX
        else np.vstack([_DIRECTIONS * size[0] + (0, 0, end * size[1]) for end in (-1, 1)])
        for kind, size in zip(model.geom_type, model.geom_size, strict=True)
    ]
    geoms = np.repeat(np.arange(model.ngeom), list(map(len, points)))
    return model, mujoco.MjData(model), geoms, np.vstack(points)
