"""Force and torque sensors that feel the water.

MuJoCo finds what passes between two bodies from the forces that it knows of, and ours reach it only
as joint forces. So the worlds have these as user sensors, which a callback fills in.
"""

import contextlib
import warnings
from collections.abc import Iterator
from typing import Any

import mujoco
import numpy as np

from uwsim.kernels import inline
from uwsim.physics.inertia import body_frame, chain_sum, hydro_frame, motion_at
from uwsim.physics.native import find_body_forces, floats, ints
from uwsim.physics.records import LOAD_SENSOR
from uwsim.physics.vectors import (
    Spatial,
    add6,
    cross,
    motion_in,
    multiply6,
    rotation_at,
    spatial_at,
    store,
    sub,
    times6,
    unrotate,
    vector_at,
    wrench_from,
)

_FORCE, _TORQUE = mujoco.mjtSensor.mjSENS_FORCE.value, mujoco.mjtSensor.mjSENS_TORQUE.value


def find_load_sensors(model: mujoco.MjModel, bodies: np.ndarray) -> np.ndarray:
    """`LOAD_SENSOR` records. The `BODY` records of the bodies beyond them are marked as sensed."""
    is_load = np.isin(model.sensor_type, (_FORCE, _TORQUE))
    has_history = model.sensor_history[:, 0] > 0
    if (is_load & has_history).any():
        warnings.warn("force and torque sensors with nsample do not feel the water", stacklevel=3)
    ids = np.flatnonzero(is_load & ~has_history)
    sensors = np.zeros(len(ids), LOAD_SENSOR)
    sensors["id"], sensors["address"] = ids, model.sensor_adr[ids]
    sensors["site"], sensors["is_torque"] = (
        model.sensor_objid[ids],
        model.sensor_type[ids] == _TORQUE,
    )
    sensors["body"] = model.site_bodyid[sensors["site"]]
    for sensor in sensors:
        is_beyond = np.arange(model.nbody) == sensor["body"]
        for body in range(sensor["body"] + 1, model.nbody):
            is_beyond[body] = is_beyond[model.body_parentid[body]]
        is_beyond &= model.body_rootid == model.body_rootid[sensor["body"]]
        slots = np.flatnonzero(is_beyond[bodies["id"][0]])  # A subtree's bodies are consecutive.
        if slots.size:
            sensor["start"], sensor["stop"] = slots[0], slots[-1] + 1
        bodies["is_sensed"][:, slots] = True
    return sensors


@contextlib.contextmanager
def as_user_sensors(model: mujoco.MjModel, sensors: np.ndarray) -> Iterator[None]:
    """For as long as it takes a batch to copy the model."""
    kinds = model.sensor_type.copy()
    model.sensor_type[sensors["id"]] = mujoco.mjtSensor.mjSENS_USER.value
    yield
    model.sensor_type[:] = kinds


@inline
def sense_loads(model: Any, data: Any, sensors: Any, bodies: Any) -> None:
    """Write the readings, once the accelerations are known."""
    if not data.flg_rnepost:
        find_body_forces(model, data)
    for sensor in sensors:
        wrench = motion_at(data.cfrc_int, sensor.body)
        for slot in range(sensor.start, sensor.stop):
            wrench = add6(wrench, -1.0, _outside_wrench(model, data, bodies[slot]))
        reading = wrench[0]
        if sensor.is_torque:
            center = vector_at(floats(data.subtree_com), 3 * ints(model.body_rootid)[sensor.body])
            arm = sub(vector_at(floats(data.site_xpos), 3 * sensor.site), center)
            reading = sub(wrench[1], cross(arm, wrench[0]))
        axes = rotation_at(floats(data.site_xmat), 9 * sensor.site)
        store(floats(data.sensordata), sensor.address, unrotate(axes, reading))


@inline
def _outside_wrench(model: Any, data: Any, body: Any) -> Spatial:
    """All that we put on a body, in the tree frame, with the part that is in the mass matrix."""
    rotation, body_origin = body_frame(model, data, body)
    axes, origin = hydro_frame(body.hydro, rotation, body_origin)
    change = motion_in(axes, origin, chain_sum(model, body.last_dof, data.cdof, data.qacc))
    steadying = multiply6(spatial_at(body.load.steadying, 0), change)
    inertial = add6(steadying, body.load.mass, times6(body.hydro.added_mass, change))
    return add6(spatial_at(body.load.wrench, 0), -1.0, wrench_from(axes, origin, inertial))
