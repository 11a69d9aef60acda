"""Thrusters: from a command in [-1, 1] to a force on the hull."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import mujoco
import numpy as np

from uwsim.errors import InputError, check_choice, check_field, check_numbers
from uwsim.kernels import inline
from uwsim.physics.records import THRUSTER
from uwsim.physics.vectors import ZERO, Spatial, Vector, add6, clip, dot, spatial_at, vector_at

# Least-squares fits to Blue Robotics' static T200 measurements of September 2019, with commands
# -1 to 1 standing for 1100 to 1900 µs. Columns: volts, then the fields of `ThrustCurve`.
_T200_FITS = np.array(
    [
        [10, 29.67, 23.45, 0.100, 0.558],
        [12, 37.56, 29.55, 0.090, 0.542],
        [14, 45.81, 35.93, 0.080, 0.520],
        [16, 53.24, 41.71, 0.070, 0.500],
        [18, 60.04, 47.25, 0.070, 0.418],
        [20, 66.52, 51.37, 0.065, 0.301],
    ]
)


@dataclasses.dataclass(frozen=True)
class ThrustCurve:
    """Steady thrust: the peak times `linearity * x + (1 - linearity) * x**2`.

    x runs from 0 at the edge of the dead band to 1 at full command.

    Attributes:
        forward: Peak thrust at command 1, N.
        reverse: Peak thrust at command -1, as a magnitude, N.
        dead_band: Commands smaller than this give nothing.
        linearity: 1 is a straight line, and 0 a parabola.
    """

    forward: float
    reverse: float
    dead_band: float = 0.0
    linearity: float = 0.5

    def __post_init__(self) -> None:
        check_field(self, "forward", low=1e-6)
        check_field(self, "reverse", low=0)
        check_field(self, "dead_band", low=0, high=0.9)
        check_field(self, "linearity", low=0, high=1)

    @classmethod
    def t200(cls, voltage: float = 16.0) -> ThrustCurve:
        """A Blue Robotics T200 on 10 to 20 V."""
        volts, *columns = _T200_FITS.T
        check_numbers("T200 voltage", voltage, low=volts[0], high=volts[-1])
        return cls(*(float(np.interp(voltage, volts, column)) for column in columns))


@dataclasses.dataclass(frozen=True)
class Thruster:
    """A thruster fixed to a body.

    Attributes:
        position: In the body frame, m.
        direction: Of its force on the body under a positive command, in body axes.
        curve: By default, a T200's on 16 V.
        time_constant: Of the first-order lag of its thrust, s.
        diameter: Thrust fades from full, this far under the surface, to nothing at it, m.
    """

    position: Any
    direction: Any
    curve: ThrustCurve = dataclasses.field(default_factory=ThrustCurve.t200)
    time_constant: float = 0.08
    diameter: float = 0.05

    def __post_init__(self) -> None:
        check_field(self, "position", (3,))
        check_field(self, "direction", (3,))
        check_field(self, "time_constant", low=0)
        check_field(self, "diameter", low=1e-6)
        if not any(self.direction):
            raise InputError("Thruster.direction must not be zero")
        if not isinstance(self.curve, ThrustCurve):
            raise InputError(f"Thruster.curve must be a ThrustCurve, not {self.curve!r}")

    @classmethod
    def at_site(cls, model: mujoco.MjModel, site: str, **settings: Any) -> Thruster:
        """One that pushes the site's body along the site's z axis."""
        check_choice("site", site, filter(None, (model.site(i).name for i in range(model.nsite))))
        direction = np.empty(3)
        mujoco.mju_rotVecQuat(direction, np.array([0.0, 0.0, 1.0]), model.site(site).quat)
        return cls(model.site(site).pos, direction, **settings)


def thruster_table(thrusters: Sequence[Thruster]) -> np.ndarray:
    """`THRUSTER` records, with `mix` left at zero."""
    is_list = isinstance(thrusters, Sequence) and len(thrusters) > 0
    if not is_list or not all(isinstance(thruster, Thruster) for thruster in thrusters):
        raise InputError(f"thrusters must be a list of one or more Thruster, not {thrusters!r}")
    table = np.zeros(len(thrusters), THRUSTER)
    for row, thruster in zip(table, thrusters, strict=True):
        direction = np.array(thruster.direction) / np.linalg.norm(thruster.direction)
        row["position"] = thruster.position
        row["wrench"] = np.r_[direction, np.cross(thruster.position, direction)]
        row["curve"] = dataclasses.astuple(thruster.curve)
        row["time_constant"], row["diameter"] = thruster.time_constant, thruster.diameter
    return table


@inline
def thrust_of(curve: Any, command: float) -> float:
    x = clip((abs(command) - curve.dead_band) / (1 - curve.dead_band), 0.0, 1.0)
    peak = curve.forward if command > 0 else -curve.reverse
    return peak * x * (curve.linearity + (1 - curve.linearity) * x)


@inline
def command_for(curve: Any, thrust: float) -> float:
    """The inverse of `thrust_of`."""
    peak = curve.forward if thrust > 0 else curve.reverse
    if abs(thrust) < 1e-9 or peak == 0:
        return 0.0
    share, line = min(abs(thrust) / peak, 1.0), curve.linearity
    x = 2 * share / (line + math.sqrt(line * line + 4 * (1 - line) * share))
    return math.copysign(curve.dead_band + (1 - curve.dead_band) * x, thrust)


@inline
def lag_share(time_constant: float, step: float) -> float:
    """How far a first-order lag closes its gap in a step: 1 - exp(-step / time_constant)."""
    return min(step / (time_constant + step / 2), 1.0)


@inline
def spin_up(thrusters: Any, commands: Any, gains: Any, step: float, thrusts: Any) -> None:
    """Move `thrusts` one step towards what the commands ask."""
    for i in range(len(thrusters)):
        steady = gains[i] * thrust_of(thrusters[i].curve, commands[i])
        thrusts[i] += lag_share(thrusters[i].time_constant, step) * (steady - thrusts[i])


@inline
def thrust_wrench(thrusters: Any, thrusts: Any, up: Vector, depth: float) -> Spatial:
    """Their wrench on a body whose origin lies at `depth`. `up` is in body axes."""
    wrench = ZERO, ZERO
    for i in range(len(thrusters)):
        thruster = thrusters[i]
        wet = clip((depth - dot(up, vector_at(thruster.position, 0))) / thruster.diameter, 0.0, 1.0)
        wrench = add6(wrench, wet * thrusts[i], spatial_at(thruster.wrench, 0))
    return wrench
