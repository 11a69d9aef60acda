"""Random water, light and sensors."""

import dataclasses
import math
from typing import Any

import numpy as np

from uwsim.cameras.sensor import Sensor
from uwsim.datasets.scenes.paint import random_tint
from uwsim.render.lights import LAMP, Daylight
from uwsim.scene import shapes
from uwsim.water import Water

_DIMMEST = 2.0  # Optical depths of daylight's loss, which the exposure can still make up.


def draw_water(rng: np.random.Generator, base: Water, turbidity: tuple[float, float]) -> Water:
    """Near `base`, and more often clear than murky."""
    absorbing, scattering, height, length, snow = np.exp(rng.uniform(-0.35, 0.35, 5)).tolist()
    silt = turbidity[0] + (turbidity[1] - turbidity[0]) * rng.random() ** 2
    return dataclasses.replace(
        base,
        absorption=_triple(absorbing * np.array(base.absorption)),
        scattering=_triple(scattering * np.array(base.scattering)),
        turbidity=base.turbidity + silt,
        wave_height=base.wave_height * height * rng.uniform(0.1, 1.2),
        wavelength=base.wavelength * length,
        marine_snow=min((base.marine_snow + 60 * silt) * snow**3, 1000.0),
    )


def draw_depth(rng: np.random.Generator, water: Water, least: float) -> float:
    """Of open water, m: no more than daylight reaches."""
    deepest = _DIMMEST / (min(water.diffuse_attenuation) + 0.15 * water.turbidity + 0.2)
    return rng.uniform(least, max(least, deepest))


def draw_daylight(rng: np.random.Generator, is_night: bool, cast: Any = 1.0) -> Daylight:
    """From clear to overcast. `cast` colours all of it."""
    if is_night:
        return Daylight(sun=0.0, sky=rng.uniform(0, 0.03))
    sun, balance = rng.uniform(0.03, 0.85), random_tint(rng, 0.16) * cast
    return Daylight(
        sun=sun,
        sky=(1 - sun) * rng.uniform(0.7, 1.3),
        sun_elevation=rng.uniform(0.25, math.pi / 2),
        sun_azimuth=rng.uniform(0, 2 * math.pi),
        sun_color=_triple(balance * Daylight.sun_color),
        sky_color=_triple(balance * Daylight.sky_color),
    )


def draw_lamps(rng: np.random.Generator, half_view: float, brightness: float) -> np.ndarray:
    """One or two beside the camera, whose beams reach the corners, `half_view` rad off its axis."""
    lamps = np.zeros(rng.integers(1, 3), LAMP)
    offset = rng.uniform((0.08, -0.25, -0.05), (0.3, 0.1, 0.05))
    lamps["position"] = offset
    lamps["position"][:, 0] *= rng.permutation([-1, 1])[: len(lamps)]
    lamps["direction"] = shapes.unit(rng.normal((0, 0, 1), 0.06, (len(lamps), 3)))
    lamps["color"] = brightness * random_tint(rng, 0.15) / len(lamps)
    lamps["cos_edge"] = math.cos(min(half_view + rng.uniform(0.25, 0.7), 2.5))
    return lamps


def draw_sensor(rng: np.random.Generator) -> Sensor:
    return Sensor(
        exposure=math.exp(rng.uniform(-0.9, 0.3)),
        auto_exposure=True,
        vignetting=rng.uniform(0, 0.45),
        noise=0.002 + 0.012 * rng.random() ** 2,
    )


def _triple(values: np.ndarray) -> Any:
    return tuple(values.tolist())
