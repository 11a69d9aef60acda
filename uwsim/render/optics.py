"""`Water` and `Daylight`, reduced to the coefficients that the kernels read."""

import math

import numpy as np

from uwsim.render.lights import Daylight
from uwsim.render.waves import FRAMES_PER_PERIOD, TEXELS_PER_WAVELENGTH
from uwsim.water import GRAVITY, SILT_ABSORPTION, Water

OPTICS = np.dtype(
    [
        ("wet", "?"),
        ("surface_height", "f4"),
        ("beam_loss", "f4", 3),  # c = a + b: what a sharp image loses, 1/m.
        ("wide_loss", "f4", 3),  # G = a + g b: what is lost even to a blurred one, 1/m.
        ("depth_loss", "f4", 3),  # Kd, 1/m.
        ("veil", "f4", 3),  # Radiance of endless level water, just under the surface.
        ("lamp_scatter", "f4", 3),  # 1/m.
        ("sun", "f4", 3),
        ("sky", "f4", 3),
        ("toward_sun", "f4", 3),
        ("toward_sun_in_air", "f4", 3),
        ("sun_spread", "f4"),  # How fast the sun's beam turns diffuse with depth, 1/m.
        ("refractive_index", "f4"),
        ("wave_slope", "f4"),  # Wave height times wavenumber.
        ("wave_focus", "f4"),  # Focus, as in `waves`, per metre of depth.
        ("wave_texels", "f4"),  # Per metre.
        ("wave_frames", "f8"),  # Per second.
        ("snow", "f4"),  # Particles per m³.
        ("current", "f4", 3),
    ],
    align=True,
)

# Share of scattered light that leaves the line of sight for good (Ismiroglou et al. 2025).
WIDE_ANGLE_SHARE = 0.3
# Pure water's own backscatter, 1/m, which makes the clearest sea blue and not black.
_MOLECULAR_BACKSCATTER = np.array([0.0007, 0.0013, 0.0024])
# The next two are set by eye against photographs.
_VEIL_BRIGHTNESS = 3.0
_BEAM_SPREAD = 0.45


def optics_of(water: Water, daylight: Daylight) -> np.ndarray:
    """One `OPTICS` record."""
    silt_absorption = water.turbidity * np.array(SILT_ABSORPTION)
    absorption = water.absorption + silt_absorption
    scattering = np.add(water.scattering, water.turbidity)
    backscatter = _MOLECULAR_BACKSCATTER + water.backscatter_ratio * scattering
    index = 1.0 if water.is_air else water.refractive_index
    toward_sun = daylight.toward_sun(index)
    # Refraction narrows the beam's slant, so a low sun spreads less light over the level.
    slant = math.sin(daylight.sun_elevation) / toward_sun[2]
    sun = daylight.sun * slant * np.array(daylight.sun_color)
    sky = daylight.sky * np.array(daylight.sky_color)
    silt_loss = silt_absorption + water.backscatter_ratio * water.turbidity
    wavenumber = 2 * math.pi / water.wavelength
    # Semi-infinite water reflects in proportion to bb / (a + bb).
    reflectance = _VEIL_BRIGHTNESS * backscatter / (absorption + _VEIL_BRIGHTNESS * backscatter)
    fields = {
        "wet": not water.is_air,
        "surface_height": -1e9 if water.is_air else water.surface_height,
        "beam_loss": water.attenuation,
        "wide_loss": absorption + WIDE_ANGLE_SHARE * scattering,
        "depth_loss": water.diffuse_attenuation + silt_loss / toward_sun[2],
        "veil": reflectance * (sun * toward_sun[2] + sky),
        "lamp_scatter": backscatter / 0.02,
        "sun": sun,
        "sky": sky,
        "toward_sun": toward_sun,
        "toward_sun_in_air": daylight.toward_sun(),
        "sun_spread": _BEAM_SPREAD * scattering[1] / toward_sun[2],
        "refractive_index": index,
        "wave_slope": water.wave_height * wavenumber,
        "wave_focus": (1 - 1 / index) * water.wave_height * wavenumber**2 / toward_sun[2],
        "wave_texels": TEXELS_PER_WAVELENGTH / water.wavelength,
        "wave_frames": FRAMES_PER_PERIOD * math.sqrt(GRAVITY * wavenumber) / (2 * math.pi),
        "snow": 0 if water.is_air else water.marine_snow,
        "current": water.current,
    }
    return np.array(tuple(fields[name] for name in OPTICS.names or ()), OPTICS)
