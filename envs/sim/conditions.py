"""The water, light and vehicle of one episode."""

import dataclasses
import math
import operator
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from uwsim.errors import check_numbers
from uwsim.render.lights import Daylight
from uwsim.scene.wallpapers import Wallpaper
from uwsim.settings import updated
from uwsim.site.lab import ROV_LIMITS, Rov, Site, as_wallpaper, check_water_level
from uwsim.water import Water

_replace: Any = dataclasses.replace  # mypy cannot count the items of a tuple that is built.
WORLD_OPTIONS = ("water", "daylight", "background")
ROV_OPTIONS = ("thruster_gains", *ROV_LIMITS)


class Variation(NamedTuple):
    """What an episode drew for both vehicle and arm: an addition, and two factors."""

    friction: float
    command_latency: float
    sensor_latency: float


@dataclasses.dataclass(frozen=True, eq=False)
class Conditions:
    water: Water
    daylight: Daylight
    background: Wallpaper
    rov: Rov
    thruster_gains: np.ndarray  # One for each thruster, on top of `rov.thrust`.
    variation: Variation
    seed: int  # For gusts, marine snow and the noise of cameras and sensors.


def read_options(site: Site, options: Mapping[str, Any]) -> dict[str, Any]:
    """Check and load the reset options that fix conditions, once for all worlds."""
    fixed = {key: options[key] for key in WORLD_OPTIONS + ROV_OPTIONS if key in options}
    check_water_level(site, fixed.get("water"))
    if "background" in fixed:
        fixed["background"] = as_wallpaper(fixed["background"])
        dataclasses.replace(site, background=fixed["background"])  # The site checks it.
    if "thruster_gains" in fixed:
        shape = (len(site.vehicle.thrusters),)
        fixed["thruster_gains"] = check_numbers("thruster_gains", fixed["thruster_gains"], shape, 0)
    return fixed


def draw_conditions(
    site: Site, random: np.random.Generator, fixed: Mapping[str, Any]
) -> Conditions:
    """Everything is drawn even if it is fixed, so fixing one thing leaves the rest as it was."""
    ranges, water, daylight, rov = site.randomize, site.water, site.daylight, site.rov
    shares = iter(random.random(26 + len(site.vehicle.thrusters)).tolist())

    def draw(bounds: tuple[float, float]) -> float:
        return bounds[0] + next(shares) * (bounds[1] - bounds[0])

    speed, direction = draw(ranges.current), draw((0, 2 * math.pi))
    flow = speed * math.cos(direction), speed * math.sin(direction), 0.0
    absorption = _scaled(water.absorption, draw(ranges.optics))
    # Daylight fades mostly by absorption, so the two move together.
    fading = zip(water.diffuse_attenuation, absorption, water.absorption, strict=True)
    drawn = {
        "water": _replace(
            water,
            absorption=absorption,
            diffuse_attenuation=tuple(max(own + new - old, 0.0) for own, new, old in fading),
            scattering=_scaled(water.scattering, draw(ranges.optics)),
            turbidity=water.turbidity + draw(ranges.turbidity),
            wave_height=water.wave_height * draw(ranges.ripples),
            wavelength=max(water.wavelength * draw(ranges.ripples), 0.01),
            current=tuple(map(operator.add, water.current, flow, strict=True)),
            gust_speed=water.gust_speed + draw(ranges.gusts),
        ),
        "daylight": dataclasses.replace(
            daylight,
            sun=daylight.sun * draw(ranges.light),
            sky=daylight.sky * draw(ranges.light),
            sun_elevation=_clip(
                daylight.sun_elevation + draw(ranges.sun_elevation), 0.01, math.pi / 2
            ),
            sun_azimuth=daylight.sun_azimuth + draw(ranges.sun_azimuth),
        ),
        "background": site.background[int(draw((0, len(site.background))))],
        "thruster_gains": np.array([draw(ranges.thrust) for _ in site.vehicle.thrusters]),
    }
    vehicle = {
        "drag": rov.drag * draw(ranges.dynamics),
        "added_mass": rov.added_mass * draw(ranges.dynamics),
        "buoyancy": rov.buoyancy + draw(ranges.buoyancy),
    }
    variation = Variation(draw(ranges.friction), draw(ranges.latency), draw(ranges.latency))
    vehicle |= {
        "claw_friction": rov.claw_friction + variation.friction,
        "command_latency": rov.command_latency * variation.command_latency,
        "sensor_latency": rov.sensor_latency * variation.sensor_latency,
    }
    drawn |= {name: _clip(value, *ROV_LIMITS[name]) for name, value in vehicle.items()}
    water = site.filled_with(drawn["water"].updated(fixed.get("water", drawn["water"])))
    daylight = updated(drawn["daylight"], fixed.get("daylight", drawn["daylight"]), "daylight")
    drawn |= {**fixed, "water": water, "daylight": daylight}
    rov = dataclasses.replace(rov, **{key: drawn.pop(key) for key in ROV_LIMITS if key in drawn})
    return Conditions(**drawn, rov=rov, variation=variation, seed=int(draw((0, 2**31))))


def _scaled(values: tuple[float, ...], factor: float) -> tuple[float, ...]:
    """Plain tuples, which settings check many times as fast as arrays."""
    return tuple(value * factor for value in values)


def _clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
