"""The site file's `randomize` key."""

import dataclasses
from typing import Any

from uwsim.errors import InputError, check_field
from uwsim.settings import updated

Range = tuple[float, float]


@dataclasses.dataclass(frozen=True)
class Randomization:
    """What each episode draws anew, uniformly from a range. True and False switch all on or off.

    Attributes:
        optics: Factors on the water's absorption and on its scattering.
        turbidity: Added to the water's, 1/m.
        ripples: Factors on their height and on their length.
        current: Speed of a flow from any side, added to the water's, m/s.
        gusts: Added to the water's gust speed, m/s.
        light: Factors on the sun and on the sky.
        sun_elevation, sun_azimuth: Added to the daylight's, rad.
        thrust: A factor for each thruster.
        dynamics: Factors on drag and on added mass.
        buoyancy: Added, N.
        friction: Added to the jaws', and to the claw's up to its limit of 0.8.
        latency: Factors on the two latencies.
    """

    optics: Range = (0.7, 1.4)
    turbidity: Range = (0.0, 0.2)
    ripples: Range = (0.7, 1.3)
    current: Range = (0.0, 0.03)
    gusts: Range = (0.0, 0.01)
    light: Range = (0.5, 1.4)
    sun_elevation: Range = (-0.4, 0.4)
    sun_azimuth: Range = (-3.14, 3.14)
    thrust: Range = (0.85, 1.15)
    dynamics: Range = (0.7, 1.3)
    buoyancy: Range = (-0.3, 0.3)
    friction: Range = (-0.1, 0.1)
    latency: Range = (0.3, 1.7)

    def __post_init__(self) -> None:
        for name in dataclasses.asdict(self):
            may_be_negative = name in ("sun_elevation", "sun_azimuth", "buoyancy", "friction")
            check_field(self, name, (2,), low=-10 if may_be_negative else 0, high=10)
            low, high = getattr(self, name)
            if low > high:
                raise InputError(
                    f"randomize.{name} must run from low to high, not {low:g} to {high:g}"
                )

    def updated(self, changes: Any) -> Randomization:
        if changes is False:
            factors = ("optics", "ripples", "light", "thrust", "dynamics", "latency")
            return Randomization(**{n: (n in factors,) * 2 for n in dataclasses.asdict(self)})
        return Randomization() if changes is True else updated(self, changes, "randomize")
