"""Trimming a vehicle for the arm that it carries."""

import dataclasses

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from uwsim.vehicles import bravo
from uwsim.vehicles.bravo_data import JOINTS
from uwsim.vehicles.model import Mount, VehicleModel


def trimmed_for_arm(
    vehicle: VehicleModel, mount: Mount, angles: ArrayLike, density: float
) -> VehicleModel:
    """With the foam that bears the arm's weight in water at these angles, as its owner would add.

    The foam is taken to have no mass or drag, and to lie at the height of the centre of buoyancy.
    """
    spec = mujoco.MjSpec()
    bravo.add_bravo(spec, mount.add_to(spec.worldbody))
    model = spec.compile()
    data = mujoco.MjData(model)
    data.qpos[: len(JOINTS)] = angles
    mujoco.mj_kinematics(model, data)
    volume, center = vehicle.hydro.volume or 0.0, np.array(vehicle.hydro.center_of_buoyancy)
    moment = volume * center + model.body_mass @ data.xipos / density
    volume += model.body_mass.sum() / density
    for name, link in bravo.HYDRO.items():
        body, displaced = data.body(name), link.volume or 0.0
        own = link.center_of_buoyancy or model.body(name).ipos
        moment -= displaced * (body.xpos + body.xmat.reshape(3, 3) @ own)
        volume -= displaced
    center = np.r_[moment[:2] / volume, center[2]]
    hydro = dataclasses.replace(vehicle.hydro, volume=volume, center_of_buoyancy=center)
    return dataclasses.replace(vehicle, hydro=hydro)
