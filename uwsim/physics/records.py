"""The tables through which Python tells the callback about a simulation.

Fields of type `_ADDRESS` point into arrays that the simulation keeps alive. What changes as time
passes is not here but in MuJoCo's `userdata`, so that it is saved and reset with the world.
"""

from typing import Any

import numpy as np

_ADDRESS = np.intp
# The world body's last two user numbers are this mark and the address of the world's record.
MARK = 0x757773696D + 0.5


def _record(**fields: Any) -> np.dtype:
    return np.dtype(list(fields.items()), align=True)


# A body's hydrodynamics. The matrices are flat, and in the frame of `axes` and `origin`.
HYDRO = _record(
    is_wet=int,
    volume=float,
    center_of_buoyancy=(float, 3),
    radius=float,
    triangles=_ADDRESS,
    triangle_count=int,
    axes=(float, 9),
    origin=(float, 3),
    added_mass=(float, 36),
    linear_damping=(float, 36),
    quadratic_damping=(float, 6),
    # Estimates are stored per unit of density.
    added_mass_estimated=int,
    linear_damping_estimated=int,
    quadratic_damping_estimated=int,
)

# What a force sensor must know of the last substep: the wrench that we put on a body, in the tree
# frame, the factor on its added mass, and its steadying inertia.
LOAD = _record(wrench=(float, 6), mass=float, steadying=(float, 6))

# One moving body in one world. Wrenches are in body axes, about the body origin.
BODY = _record(
    id=int,
    last_dof=int,
    wrench=(float, 6),
    thrust=(float, 6),
    pull=(float, 6),  # Of its tether.
    is_sensed=int,
    volume_scale=float,
    added_mass_scale=float,
    damping_scale=float,
    hydro=HYDRO,
    load=LOAD,
)

# A force or torque sensor. The bodies beyond it are in the slots from `start` to `stop`.
LOAD_SENSOR = _record(id=int, address=int, is_torque=int, site=int, body=int, start=int, stop=int)

# A run of bodies with one root. `free_dof` is where its free joint starts, or -1.
TREE = _record(start=int, stop=int, free_dof=int, is_rigid=int, is_implicit=int)

CURVE = _record(forward=float, reverse=float, dead_band=float, linearity=float)
THRUSTER = _record(
    position=(float, 3),
    wrench=(float, 6),  # Of one newton.
    mix=(float, 6),  # Newtons asked of it, per unit of each wrench axis.
    curve=CURVE,
    time_constant=float,
    diameter=float,
)

AUTOPILOT = _record(
    mass=(float, 36),
    center_of_mass=(float, 3),
    net_weight=float,
    weight_moment=(float, 3),
    level_up=(float, 3),  # Where up should be, in body axes.
    attitude_bandwidth=float,
    depth_bandwidth=float,
    lag=float,
    yaw_rate=float,
    climb_rate=float,
    forward_thrust=float,
    lateral_thrust=float,
)
AUTOPILOT_STATE = _record(
    sticks=(float, 4),
    is_engaged=float,
    heading=float,
    height=float,
    climb_integral=float,
    turn_integral=(float, 3),
    expected_climb=float,
    expected_turn=(float, 3),
)

# In `userdata` from `state`: its commands, then its thrusts, then its autopilot's state.
VEHICLE = _record(
    slot=int,
    thrusters=_ADDRESS,
    thruster_count=int,
    gains=_ADDRESS,  # (worlds, thrusters)
    state=int,
    has_autopilot=int,
    autopilot=AUTOPILOT,
)

# A `Tether`. In `userdata` from `state`: its `CABLE_STATE`, its points, then their velocities.
CABLE = _record(
    slot=int,
    state=int,
    anchors=_ADDRESS,  # (worlds, 3)
    segments=int,
    point=(float, 3),
    length=float,
    diameter=float,
    area=float,
    weight=float,
    mass=float,  # Per metre, as is the next.
    displaced_mass=float,
    normal_drag=float,
    tangential_drag=float,
    stiffness=float,
    damping_time=float,
    friction=float,
)
CABLE_STATE = _record(force=(float, 3), tension=float, is_laid=float)
CABLE_FLOATS = CABLE_STATE.itemsize // 8

# What all worlds share.
SCENE = _record(
    is_stepping=int,
    has_dual_solver=int,
    longest_chain=int,  # Of degrees of freedom, from the world to a body.
    body_count=int,
    trees=_ADDRESS,
    tree_count=int,
    vehicles=_ADDRESS,
    vehicle_count=int,
    cables=_ADDRESS,
    cable_count=int,
    load_sensors=_ADDRESS,
    load_sensor_count=int,
)

SWELL_WAVES = 5
SWELL = _record(
    amplitude=float,  # Of each wave.
    direction=(float, 2),
    frequencies=(float, SWELL_WAVES),  # rad/s.
    wavenumbers=(float, SWELL_WAVES),
    echoes=(float, SWELL_WAVES),  # exp(-2 k h), for the depth h.
)

WORLD = _record(
    index=int,
    scene=_ADDRESS,
    bodies=_ADDRESS,
    runge_kutta_stage=int,
    seed=np.uint64,
    density=float,
    surface_height=float,
    current=(float, 3),
    gust_speed=float,
    gust_time=float,
    floor_height=float,
    swell=SWELL,
)
