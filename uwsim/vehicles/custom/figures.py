"""A vehicle file's mass, buoyancy and hydrodynamics, and whether they can be right."""

import dataclasses
from typing import Any

import mujoco
import numpy as np

from uwsim.errors import InputError
from uwsim.physics.geoms import body_shape
from uwsim.physics.hydro import Hydro, as_matrix, twist_transform
from uwsim.scene.units import format_extents, format_number
from uwsim.vehicles.custom.coordinates import Coordinates
from uwsim.vehicles.custom.hull import Hull
from uwsim.vehicles.custom.section import Section
from uwsim.vehicles.model import VehicleModel
from uwsim.water import GRAVITY

HYDRO_KEYS = ("volume", "center_of_buoyancy", "added_mass", "linear_damping", "quadratic_damping")
_SIZES = 0.05, 4.0  # Of the longest side, m.
# Of the water in its bounding box, the share that a vehicle may weigh. An open frame has about 0.2.
_FULLNESS = 0.02, 1.5
_BUOYANCY_HEIGHT = 0.2  # Over the centre of mass, as a share of the hull's height.
# A bare shape would rock for minutes. Published BlueROV2 models have 0.04 to 0.6 in pitch.
_ROCKING_DAMPING_RATIO = 0.3


def check_size(file: Section, frame: Coordinates) -> None:
    key, extents = "mesh" if "mesh" in file else "mjcf", frame.extents
    if not _SIZES[0] <= extents.max() <= _SIZES[1]:
        raise InputError(
            f"{key} is {format_extents(extents)}, but a vehicle's longest side must be "
            f"{_SIZES[0]:g} to {_SIZES[1]:g} m; check its units"
        )


def read_mass(file: Section, hull: Hull, frame: Coordinates, density: float) -> float:
    extents = frame.extents
    if hull.mass is None:
        file.require("mass", "the vehicle's, in kg and in air")
    mass = file.number("mass", hull.mass)
    low, high = np.multiply(_FULLNESS, density * extents.prod())
    if not low <= mass <= high:
        raise InputError(
            f"mass is {format_number(mass)} kg, but a vehicle of {format_extents(extents)} that "
            f"can hover has {format_number(low)} to {format_number(high)} kg; "
            "give kg in air, and check the hull's units"
        )
    return mass


def read_inertia(file: Section, hull: Hull, frame: Coordinates, mass: float) -> np.ndarray:
    if "inertia" not in file:
        return mass * frame.hull_to_body @ hull.gyration @ frame.hull_to_body.T
    inertia = file.matrix("inertia", 3)
    low, middle, high = np.linalg.eigvalsh(inertia)
    if not np.allclose(inertia, inertia.T) or low <= 0 or low + middle < high:
        raise InputError(
            "inertia is no rigid body's; it must be symmetric, with positive principal moments "
            "of which none exceeds the sum of the other two"
        )
    most = mass * np.square(frame.extents).sum() / 2
    if not most / 1000 <= high <= most:
        raise InputError(
            f"inertia has a moment of {format_number(high)}, but this mass and size allow "
            f"{format_number(most / 1000)} to {format_number(most)}; give kg·m², "
            "about the centre of mass"
        )
    return frame.given_to_body @ inertia @ frame.given_to_body.T


def read_hydro(file: Section, frame: Coordinates, mass: float, density: float) -> Hydro:
    """Neutral and level, unless the file says otherwise."""
    above = np.array([0, 0, _BUOYANCY_HEIGHT * frame.extents[2]])
    center = frame.position(file, "center_of_buoyancy", above, margin=0)
    if center[2] < -1e-9:
        raise InputError(
            f"center_of_buoyancy is {format_number(-1000 * center[2])} mm under the centre of "
            "mass, so the vehicle would capsize; check it, center_of_mass and frame"
        )
    given: dict[str, Any] = {
        name: file.matrix(name, 6) * np.outer(frame.signs, frame.signs)
        for name in ("added_mass", "linear_damping")
        if name in file
    }
    if "quadratic_damping" in file:
        given["quadratic_damping"] = file.numbers("quadratic_damping", (6,))
    for name, value in given.items():
        if (np.diag(value) < 0).any():
            raise InputError(
                f"{name} holds a negative number; give magnitudes, not Fossen's derivatives"
            )
    return Hydro(file.number("volume", mass / density), center, **given)


def with_estimates(vehicle: VehicleModel) -> Hydro:
    """Its hydrodynamics, with what is missing estimated for each axis from its contact shapes."""
    spec = mujoco.MjSpec()
    body = vehicle.add_to(spec)
    shape = body_shape(spec.compile(), body.id)
    assert shape is not None
    per_density, density = shape.coefficients, vehicle.autopilot.density
    shares = density * twist_transform(per_density.axes, per_density.center).T ** 2
    turned = density * np.kron(np.eye(2), per_density.axes**2)
    estimates = {
        "added_mass": shares @ per_density.added_mass,
        "linear_damping": shares @ per_density.linear_damping,
        "quadratic_damping": turned @ per_density.quadratic_damping,
    }
    added = np.diag(as_matrix(vehicle.hydro.added_mass or estimates["added_mass"]))
    rocking = (np.diag(vehicle.inertia)[:2] + added[3:5]) * righting_moment(vehicle)
    estimates["linear_damping"][3:5] += 2 * _ROCKING_DAMPING_RATIO * np.sqrt(rocking)
    missing = {k: value for k, value in estimates.items() if getattr(vehicle.hydro, k) is None}
    return dataclasses.replace(vehicle.hydro, shape=shape, **missing)


def righting_moment(vehicle: VehicleModel) -> float:
    """Of its buoyancy, N·m per radian of roll or pitch."""
    return float(GRAVITY * vehicle.mass * max(vehicle.hydro.center_of_buoyancy[2], 0))
