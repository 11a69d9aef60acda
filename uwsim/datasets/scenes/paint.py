"""Random colours, in linear light."""

import colorsys

import numpy as np

from uwsim.scene.surface import Surface
from uwsim.srgb import to_linear


def random_color(rng: np.random.Generator) -> np.ndarray:
    """Of any hue, with many greys, from nearly black to white."""
    hue, saturation, value = rng.uniform((0, -0.3, 0.15), (1, 1, 0.98))
    return to_linear(np.array(colorsys.hsv_to_rgb(hue, max(saturation, 0), value)))


def random_tint(rng: np.random.Generator, spread: float) -> np.ndarray:
    """A factor near 1, which varies more in brightness than in hue."""
    return np.exp(spread * (rng.uniform(-2, 0.7) + rng.uniform(-1, 1, 3)))


def mean_albedo(surface: Surface) -> np.ndarray:
    color = to_linear(np.reshape(surface.colors, (-1, 3))).mean(axis=0)
    if surface.texture is not None:
        color = color * to_linear(surface.texture[::8, ::8] / 255).mean(axis=(0, 1))
    return np.maximum(color, 0.004)
