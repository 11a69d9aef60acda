"""Each world's water: written into its record, and read back at a point."""

from collections.abc import Sequence
from typing import NamedTuple

import mujoco
import numpy as np

from uwsim.kernels import kernel
from uwsim.physics.current import flow_at
from uwsim.physics.swell import swell_records, water_at
from uwsim.physics.vectors import store, vector_at
from uwsim.water import GRAVITY, Water

_FIELDS = ("density", "surface_height", "current", "gust_speed", "gust_time")


class WaterSample(NamedTuple):
    """The water at one point in each world.

    Attributes:
        velocity: (worlds, 3) of current, gusts and swell together, in world axes, m/s.
        surface_height: (worlds,) world z of the moving surface over the point, m.
        pressure_depth: (worlds,) what a pressure sensor there would give as its depth, m.
    """

    velocity: np.ndarray
    surface_height: np.ndarray
    pressure_depth: np.ndarray


def floor_of(model: mujoco.MjModel) -> float:
    """The height of the highest fixed plane that faces up and collides, or minus infinity."""
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    is_floor = (model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE.value) & (
        data.geom_xmat[:, 8] > 1 - 1e-9
    )
    is_floor &= (model.geom_contype | model.geom_conaffinity) != 0
    return float(data.geom_xpos[is_floor, 2].max(initial=-np.inf))


def write_waters(
    worlds: np.ndarray, ids: np.ndarray, waters: Sequence[Water], model: mujoco.MjModel
) -> None:
    """Fill these `WORLD` records from one water for all, or one for each."""
    seas = [
        (0 if one.is_air else one.swell_height, one.swell_period, one.swell_heading)
        for one in waters
    ]
    values = {field: np.array([getattr(one, field) for one in waters]) for field in _FIELDS}
    depth = values["surface_height"] - worlds["floor_height"][0]
    gravity = -model.opt.gravity[2] if model.opt.gravity[2] < 0 else GRAVITY
    height, period, heading = np.array(seas).T
    values["swell"] = swell_records(height, period, heading, depth, gravity)
    for field, value in values.items():
        worlds[field][ids] = value


def sample_waters(worlds: np.ndarray, times: np.ndarray, points: np.ndarray) -> WaterSample:
    sample = WaterSample(np.empty((len(worlds), 3)), np.empty(len(worlds)), np.empty(len(worlds)))
    everywhere = np.empty_like(sample.velocity)  # One layout, and so one compilation.
    everywhere[:] = points
    _sample(worlds, times.copy(), everywhere, *sample)
    return sample


@kernel
def _sample(
    worlds: np.ndarray,
    times: np.ndarray,
    points: np.ndarray,
    velocity: np.ndarray,
    surface_height: np.ndarray,
    pressure_depth: np.ndarray,
) -> None:
    for i, world in enumerate(worlds):
        point = vector_at(points[i], 0)
        flow, surface, _, head = water_at(world, flow_at(world, times[i]), point, times[i])
        store(velocity[i], 0, flow[0])
        surface_height[i] = surface
        is_wet = world.density > 0 and point[2] < surface
        pressure_depth[i] = max(head - point[2], 0.0) if is_wet else 0.0
