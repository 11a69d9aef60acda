"""An autopilot that suits a vehicle, and whether its thrusters can fly it."""

import math
from collections.abc import Container, Sequence

import numpy as np

from uwsim.control.allocation import AXES, Allocator
from uwsim.control.autopilot import Autopilot
from uwsim.errors import InputError, check_choice
from uwsim.physics.hydro import as_matrix
from uwsim.physics.thrusters import Thruster
from uwsim.scene.units import format_number
from uwsim.settings import field_names, updated
from uwsim.vehicles.custom.figures import righting_moment
from uwsim.vehicles.custom.section import Section, blaming
from uwsim.vehicles.model import VehicleModel
from uwsim.water import GRAVITY

_STICK_AXES = ("surge", "sway", "heave", "yaw")
# An axis is controlled if it gets this share of a thruster's force; a turn, at the hull's length.
_LEAST_AUTHORITY = 0.03
_MOST_FOR_TRIM = 0.8  # Of an axis's authority.
_LEAST_RIGHTING = 0.001  # m.
_CRUISE = 0.7  # m/s in still water at full stick, which leaves some to spare in a current.
_MOST_LEAN = math.radians(15)  # From one stick, or from trim that the autopilot cannot correct.


def read_autopilot(file: Section, thrusters: Sequence[Thruster], length: float) -> Autopilot:
    """The file's settings, with axes that the thrusters can control."""
    angles = "pitch_deg", "yaw_rate_deg"
    entry = file.section("autopilot", (*field_names(Autopilot), *angles))
    axes = entry.fields.get("axes", list(_STICK_AXES))
    if not isinstance(axes, list) or not axes:
        raise InputError(f"autopilot.axes must be a list from [{', '.join(AXES)}], not {axes!r}")
    for index, axis in enumerate(axes):
        with blaming(f"autopilot.axes[{index}]"):
            check_choice("axis", axis, AXES)
    wanted = axes if "axes" in entry else [*axes, "roll", "pitch"]
    able: list[str] = []
    for axis in (*_STICK_AXES, "roll", "pitch"):
        if axis in wanted and _can_control(thrusters, [*able, axis], length):
            able.append(axis)
    if missing := [axis for axis in axes if axis not in able]:
        rest = f", or set autopilot.axes to [{', '.join(able)}]" if able else ""
        raise InputError(
            f"thrusters cannot control {' or '.join(missing)} independently of the other axes; "
            f"check each position and direction{rest}"
        )
    with blaming("autopilot"):
        autopilot = updated(Autopilot(pitch=0), entry.fields | {"axes": able}, "autopilot")
    if autopilot.pitch and "pitch" not in able:
        raise InputError("autopilot.pitch cannot be held without control of pitch; leave it out")
    entry.number("density", low=900, high=1300, default=autopilot.density)
    return autopilot


def _can_control(thrusters: Sequence[Thruster], axes: list[str], length: float) -> bool:
    try:
        limits = Allocator(thrusters, axes).limits() / np.repeat([1, length], 3)
    except InputError:
        return False
    weakest = min(min(each.curve.forward, each.curve.reverse) for each in thrusters)
    return bool((limits[np.isin(AXES, axes)] > _LEAST_AUTHORITY * weakest).all())


def check_trim(vehicle: VehicleModel) -> None:
    """Refuse a vehicle whose thrusters cannot keep it level and at its depth."""
    autopilot, hydro = vehicle.autopilot, vehicle.hydro
    limits = Allocator(vehicle.thrusters, autopilot.axes).limits()
    buoyancy = GRAVITY * autopilot.density * (hydro.volume or 0)
    lift = buoyancy - GRAVITY * vehicle.mass
    if "heave" in autopilot.axes and abs(lift) > _MOST_FOR_TRIM * limits[2]:
        raise InputError(
            f"mass and volume leave it {format_number(abs(lift))} N "
            f"{'light' if lift > 0 else 'heavy'}, too much for thrusters with "
            f"{format_number(limits[2])} N of heave; a volume of "
            f"{vehicle.mass / autopilot.density:.4g} m³ is neutral, and is the default"
        )
    x, y, z = hydro.center_of_buoyancy
    if z < _LEAST_RIGHTING and not {"roll", "pitch"} <= set(autopilot.axes):
        raise InputError(
            "center_of_buoyancy must be at least 1 mm over center_of_mass, as nothing else "
            "rights a vehicle whose autopilot does not control both roll and pitch"
        )
    for axis, lever in (("roll", y), ("pitch", x)):
        held = _MOST_FOR_TRIM * limits[AXES.index(axis)] / max(buoyancy, 1e-9)
        if abs(lever) > held + z * math.tan(_MOST_LEAN) * (axis not in autopilot.axes) + 1e-9:
            raise InputError(
                f"center_of_buoyancy is {format_number(1000 * abs(lever))} mm off the vertical "
                f"through center_of_mass, and the thrusters cannot hold that {axis}; "
                "put one over the other"
            )


def tuned(vehicle: VehicleModel, given: Container[str]) -> Autopilot:
    """Its autopilot, with bandwidths and full-stick values to suit it, but for those `given`."""
    autopilot, hydro = vehicle.autopilot, vehicle.hydro
    allocator = Allocator(vehicle.thrusters, autopilot.axes)
    limits, lag = allocator.limits(), max(float(allocator.table["time_constant"].mean()), 1e-3)
    added, linear, quadratic = (
        np.diag(as_matrix(term))
        for term in (hydro.added_mass, hydro.linear_damping, hydro.quadratic_damping)
    )
    inertia = np.r_[[vehicle.mass] * 3, np.diag(vehicle.inertia)] + added
    agility = np.sqrt(np.where(limits > 0, limits / inertia, np.inf))
    # The speeds at which drag takes half of what each axis has.
    speeds = limits / (linear + np.sqrt(linear**2 + 2 * quadratic * limits) + 1e-9)
    # The factors are by trial. Faster loops saturate the thrusters, or outrun their lag.
    values = {
        "yaw_rate": min(Autopilot.yaw_rate, speeds[5], agility[5] / 2),
        "climb_rate": min(Autopilot.climb_rate, speeds[2], agility[2] / 2),
        "attitude_bandwidth": min(Autopilot.attitude_bandwidth, 3 * agility[3:].min(), 1.6 / lag),
        "depth_bandwidth": min(Autopilot.depth_bandwidth, 5 * agility[2], 1.6 / lag),
    }
    held = np.minimum(limits, inertia * values["attitude_bandwidth"] ** 2 / 8)
    # Pairs from here on are for surge, which tips it in pitch, and sway, which tips it in roll.
    stiffness = righting_moment(vehicle) + held[[4, 3]] + 1e-9
    # That must beat the Munk moment, which turns a flat hull broadside on. A turn swaps the pair.
    critical = float(np.min(stiffness / np.maximum(added[2] - added[:2], 1e-9)))  # m²/s².
    speed = min(_CRUISE, math.sqrt(0.7 * critical))
    values["climb_rate"] = min(values["climb_rate"], _MOST_LEAN * critical / speed)
    levers = np.abs(allocator.table["wrench"].T @ allocator.table["mix"])[[4, 3], [0, 1]] + 1e-9
    drag = (linear[:2] + quadratic[:2] * speed) * speed
    thrusts = np.min([drag, limits[:2] / 2, _MOST_LEAN * stiffness / levers], axis=0)
    values["forward_thrust"], values["lateral_thrust"] = thrusts
    unset = [name for name in values if name not in given and f"{name}_deg" not in given]
    return updated(autopilot, {name: values[name] for name in unset}, "autopilot")
