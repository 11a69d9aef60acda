"""A cable from a body to an anchor: its settings, and its live arrays in a simulation."""

import dataclasses
import math
from typing import Any

import numpy as np

from uwsim.errors import InputError, check_field, check_whole
from uwsim.physics.bodies import Bodies
from uwsim.physics.records import CABLE, CABLE_FLOATS
from uwsim.water import GRAVITY

_DENSITY = 1000.0  # kg/m³, of the water in which a tether's weight is given.
_LIGHTEST = 0.1  # Of the water that it displaces.


@dataclasses.dataclass(frozen=True)
class Tether:
    """A cable that pulls, but neither pushes nor resists bending.

    The defaults are estimates for a small ROV's thin, nearly neutral tether.

    Attributes:
        length: Paid out, unstretched, m.
        diameter: m.
        weight: In water, N/m. A negative one floats.
        normal_drag: Coefficient for flow across it, on diameter times length.
        tangential_drag: Coefficient for flow along it, on its surface area.
        stiffness: Tension over strain (EA), N.
        damping_time: Its internal damping over its stiffness, s.
        friction: Coefficient on the floor.
        segments: How many straight pieces stand for it.
        point: Where it is tied, in the body frame, m.
    """

    length: float = 10.0
    diameter: float = 0.0076
    weight: float = 0.0
    normal_drag: float = 1.2
    tangential_drag: float = 0.01
    stiffness: float = 5e4
    damping_time: float = 0.02
    friction: float = 0.5
    segments: int = 12
    point: Any = (0.0, 0.0, 0.0)

    def __post_init__(self) -> None:
        check_field(self, "length", low=0.05, high=1e4)
        check_field(self, "diameter", low=1e-4, high=1)
        check_field(self, "weight", low=(_LIGHTEST - 1) * _DENSITY * self.area * GRAVITY)
        for name in ("normal_drag", "tangential_drag", "damping_time", "friction"):
            check_field(self, name, low=0, high=10)
        check_field(self, "stiffness", low=1, high=1e8)
        check_whole("Tether.segments", self.segments, low=2, high=200)
        check_field(self, "point", (3,))

    @property
    def area(self) -> float:
        """Of its cross-section, m²."""
        return math.pi / 4 * self.diameter**2


class Cable:
    """A tether in every world, as live arrays. All but `anchor` are part of the world's state.

    Attributes:
        anchor: (worlds, 3), where its far end is held, m. Write to it; a reset keeps it.
        points: (worlds, segments + 1, 3), from the anchor to the body, m.
        tension: (worlds,) at the body, N.
        force: (worlds, 3) on the body, in world axes, N.
    """

    points: np.ndarray
    tension: np.ndarray
    force: np.ndarray

    def __init__(self, bodies: Bodies, name: str, tether: Tether) -> None:
        if not isinstance(tether, Tether):
            raise InputError(f"tether for {name!r} must be a Tether, not {tether!r}")
        self.tether = tether
        self.state_size = CABLE_FLOATS + 6 * (tether.segments + 1)
        self._anchor = np.zeros((len(bodies.table), 3))
        values = dataclasses.asdict(tether) | {
            "slot": bodies.slot_of(name),
            "state": 0,
            "anchors": self._anchor.ctypes.data,
            "area": tether.area,
            "mass": _DENSITY * tether.area + tether.weight / GRAVITY,
            "displaced_mass": _DENSITY * tether.area,
        }
        self._record = np.array(tuple(values[field] for field in CABLE.names or ()), CABLE)

    @property
    def anchor(self) -> np.ndarray:
        return self._anchor

    @anchor.setter
    def anchor(self, value: Any) -> None:
        self._anchor[...] = value

    def attach(self, userdata: np.ndarray, start: int) -> np.ndarray:
        """Take `state_size` columns of the worlds' `userdata`, and return the `CABLE` record."""
        first, count = start + CABLE_FLOATS, self.tether.segments + 1
        self.force, self.tension = userdata[:, start : start + 3], userdata[:, start + 3]
        self.points = userdata[:, first : first + 3 * count].reshape(-1, count, 3)
        self._record["state"] = start
        return self._record

    def anchor_overhead(self, surface_height: np.ndarray) -> None:
        """Put the anchor on the surface over the body's end, or as near to it as it reaches."""
        self.anchor = self.points[:, -1]
        reach = self.tether.length
        self.anchor[:, 2] += np.clip(surface_height - self.anchor[:, 2], -reach, reach)
