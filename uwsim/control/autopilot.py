"""The onboard autopilot of a small ROV: four sticks, with attitude, heading and depth held.

Each held axis is a cascade: error to wanted rate, then rate error to acceleration, with integral
action. The nominal mass matrix turns accelerations into a wrench, so the gains suit any vehicle.
"""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from uwsim.control.allocation import AXES, Allocator, add_within_limits, to_commands
from uwsim.errors import check_choice, check_field
from uwsim.kernels import inline
from uwsim.physics.records import AUTOPILOT
from uwsim.physics.thrusters import lag_share
from uwsim.physics.vectors import (
    ZERO,
    Rotation,
    Vector,
    add,
    add6,
    clip,
    cross,
    dot,
    scale,
    store,
    sub,
    times6,
    unrotate,
    vector_at,
)

_CENTERED = 1e-3  # A stick within this of zero engages its hold.
_OUTER = 0.25  # The outer loop's and the integral's bandwidth, over the rate loop's.
_LAG_ALLOWED = 0.3  # Thruster lag is shortened to this, over the rate loop's bandwidth.


@dataclasses.dataclass(frozen=True)
class Autopilot:
    """Settings. Sticks are yaw (+ left), forward, vertical (+ up) and lateral (+ left), in [-1, 1].

    Attributes:
        pitch: Held, positive nose down, rad. Roll is held at zero.
        yaw_rate: At full stick, rad/s.
        climb_rate: At full stick, m/s.
        forward_thrust: At full stick, level and along the heading, N. By default, half of what
            there is: near top speed, Munk moments can overpower the attitude hold.
        lateral_thrust: Likewise, across the heading.
        attitude_bandwidth: Of the roll, pitch and yaw rate loops, rad/s.
        depth_bandwidth: Of the climb rate loop, rad/s.
        density: Of the water that it is trimmed for, kg/m³.
        axes: Those it controls. Leave out any that the thrusters cannot.
    """

    pitch: float = math.radians(10)
    yaw_rate: float = 1.0
    climb_rate: float = 0.4
    forward_thrust: float | None = None
    lateral_thrust: float | None = None
    attitude_bandwidth: float = 20.0
    depth_bandwidth: float = 10.0
    density: float = 998.0
    axes: Sequence[str] = AXES

    def __post_init__(self) -> None:
        check_field(self, "pitch", low=-1.4, high=1.4)
        for name in ("yaw_rate", "climb_rate", "density"):
            check_field(self, name, low=0)
        for name in ("attitude_bandwidth", "depth_bandwidth"):
            check_field(self, name, low=0.1)
        for name in ("forward_thrust", "lateral_thrust"):
            if getattr(self, name) is not None:
                check_field(self, name, low=0)
        object.__setattr__(self, "axes", tuple(self.axes))
        for axis in self.axes:
            check_choice("axis", axis, AXES)


@dataclasses.dataclass(frozen=True)
class Nominal:
    """A vehicle as its autopilot knows it, under water, in body axes and about the body origin.

    Attributes:
        mass: 6 x 6, with the added mass.
        center_of_mass: m.
        net_weight: Weight less buoyancy, N.
        weight_moment: Weight times its position, less buoyancy times its, N·m.
        linear_damping, quadratic_damping: Against motion along each axis alone.
    """

    mass: np.ndarray
    center_of_mass: np.ndarray
    net_weight: float
    weight_moment: np.ndarray
    linear_damping: np.ndarray
    quadratic_damping: np.ndarray


def tune(settings: Autopilot, nominal: Nominal, allocator: Allocator, step: float) -> np.ndarray:
    """The `AUTOPILOT` record for a vehicle that is simulated at this timestep."""
    surge, sway = allocator.limits()[:2] / 2
    fastest = 0.3 / step  # A sampled loop rings beyond this.
    values = dataclasses.asdict(settings) | dataclasses.asdict(nominal)
    values |= {
        # A turn that it cannot make must not wind up, and leak into others through the coupling.
        "mass": (nominal.mass * np.r_[1, 1, 1, np.isin(AXES[3:], settings.axes)]).ravel(),
        "level_up": (-math.sin(settings.pitch), 0, math.cos(settings.pitch)),
        "attitude_bandwidth": min(settings.attitude_bandwidth, fastest),
        "depth_bandwidth": min(settings.depth_bandwidth, fastest),
        "lag": allocator.table["time_constant"].mean(),
        "forward_thrust": surge if settings.forward_thrust is None else settings.forward_thrust,
        "lateral_thrust": sway if settings.lateral_thrust is None else settings.lateral_thrust,
    }
    if "pitch" not in settings.axes:
        values["level_up"] = (0, 0, 1)
    return np.array(tuple(values[name] for name in AUTOPILOT.names or ()), AUTOPILOT)


@inline
def fly(
    pilot: Any,
    state: Any,
    senses: tuple[Rotation, Vector, float, float],
    step: float,
    thrusters: Any,
    commands: Any,
) -> None:
    """Write one step's commands. `senses` is attitude, body rates, height and climb rate."""
    rotation, turn, height, climb = senses
    up, heading = rotation[2], math.atan2(rotation[1][0], rotation[0][0])
    turn_error = sub(_wanted_turn(pilot, state, up, heading, dot(turn, up)), turn)
    climb_error = _wanted_climb(pilot, state, height, climb) - climb
    state.is_engaged = 1.0

    fast, slow = pilot.attitude_bandwidth, pilot.depth_bandwidth
    turn_integral, expected_turn = (
        vector_at(state.turn_integral, 0),
        vector_at(state.expected_turn, 0),
    )
    turn_gap = sub(add(scale(fast, turn_error), turn_integral), expected_turn)
    climb_gap = slow * climb_error + state.climb_integral - state.expected_climb
    # Ask for more than the gap, so that the lagging thrusters close it sooner.
    turning = add(expected_turn, scale(max(pilot.lag * fast / _LAG_ALLOWED, 1.0), turn_gap))
    climbing = state.expected_climb + max(pilot.lag * slow / _LAG_ALLOWED, 1.0) * climb_gap

    # When thrust runs out, attitude comes first, then depth, then the level sticks.
    for i in range(len(commands)):
        commands[i] = 0.0
    trim = scale(pilot.net_weight, up), cross(vector_at(pilot.weight_moment, 0), up)
    wrench = add6(trim, 1.0, times6(pilot.mass, (ZERO, turning)))
    turn_share = add_within_limits(thrusters, wrench, commands)
    wrench = times6(pilot.mass, (scale(climbing, up), ZERO))
    climb_share = add_within_limits(thrusters, wrench, commands)
    force = _level_thrust(pilot, state, rotation)
    add_within_limits(
        thrusters, (force, cross(vector_at(pilot.center_of_mass, 0), force)), commands
    )
    to_commands(thrusters, commands)

    lag = lag_share(pilot.lag, step)
    delivered = sub(scale(turn_share, turning), expected_turn)
    store(state.expected_turn, 0, add(expected_turn, scale(lag, delivered)))
    state.expected_climb += lag * (climb_share * climbing - state.expected_climb)
    # While saturated, an integral may only unwind.
    if turn_share == 1 or dot(turn_error, turn_integral) < 0:
        store(
            state.turn_integral, 0, add(turn_integral, scale(_OUTER * fast**2 * step, turn_error))
        )
    if climb_share == 1 or climb_error * state.climb_integral < 0:
        state.climb_integral += _OUTER * slow**2 * step * climb_error


@inline
def _wanted_turn(pilot: Any, state: Any, up: Vector, heading: float, yaw_rate: float) -> Vector:
    """The body rates that would level the vehicle and follow the yaw stick or the held heading."""
    gain, stick = _OUTER * pilot.attitude_bandwidth, clip(state.sticks[0], -1.0, 1.0)
    if abs(stick) > _CENTERED or not state.is_engaged:
        state.heading = heading + yaw_rate / gain  # Where it would come to rest.
    error = state.heading - heading
    error -= 2 * math.pi * np.rint(error / (2 * math.pi))
    yawing = _wanted_rate(stick, gain * error, pilot.yaw_rate)
    return add(scale(gain, cross(vector_at(pilot.level_up, 0), up)), scale(yawing, up))


@inline
def _wanted_climb(pilot: Any, state: Any, height: float, climb: float) -> float:
    gain, stick = _OUTER * pilot.depth_bandwidth, clip(state.sticks[2], -1.0, 1.0)
    if abs(stick) > _CENTERED or not state.is_engaged:
        state.height = height + climb / gain
    return _wanted_rate(stick, gain * (state.height - height), pilot.climb_rate)


@inline
def _wanted_rate(stick: float, hold: float, limit: float) -> float:
    return stick * limit if abs(stick) > _CENTERED else clip(hold, -limit, limit)


@inline
def _level_thrust(pilot: Any, state: Any, rotation: Rotation) -> Vector:
    """The forward and lateral sticks' force, in body axes."""
    ahead = pilot.forward_thrust * clip(state.sticks[1], -1.0, 1.0)
    left = pilot.lateral_thrust * clip(state.sticks[3], -1.0, 1.0)
    x, y = rotation[0][0], rotation[1][0]
    force = scale(
        1 / math.sqrt(x * x + y * y + 1e-12), (ahead * x - left * y, ahead * y + left * x, 0.0)
    )
    return unrotate(rotation, force)
