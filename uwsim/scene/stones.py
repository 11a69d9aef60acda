"""Weathered stones, from pebbles to boulders."""

import functools
import math

import numpy as np
from numpy.typing import ArrayLike

from uwsim.scene import patterns
from uwsim.scene.normals import surface_from_triangles
from uwsim.scene.shapes import icosphere, unit
from uwsim.scene.surface import Surface


def lumps(rng: np.random.Generator, points: np.ndarray, wavelength: float) -> np.ndarray:
    """Smooth noise of about unit variance at (n, 3) points."""
    count = 12
    waves = unit(rng.normal(size=(count, 3))) * rng.uniform(0.6, 1.5, (count, 1))
    phases = points @ waves.T * (2 * np.pi / wavelength) + rng.uniform(0, 2 * np.pi, count)
    return np.sin(phases.astype(np.float32)).sum(axis=1) * math.sqrt(2 / count)


def wrap_uv(directions: np.ndarray, repeats: float) -> np.ndarray:
    """Drape a texture over a sphere from the top, so that it has no seam, only a pucker beneath."""
    polar_angle = np.arccos(np.clip(directions[:, 2:], -1, 1))
    return unit(directions[:, :2]) * polar_angle * (repeats / np.pi)


def stone(
    rng: np.random.Generator,
    size: ArrayLike,
    colors: ArrayLike,
    level: int = 3,
    repeats: float = 1.0,
) -> Surface:
    """A chipped stone that fills a box of `size` and stands on its flat side at z = 0.

    Args:
        colors: Its darker and lighter minerals, and what grows on top.
        level: It has 20 x 4^level triangles.
        repeats: Of the grain's texture, from one side over the top to the other.
    """
    directions, faces = icosphere(level)
    # A soft minimum over fracture planes gives flat faces with worn edges.
    planes = unit(icosphere(0)[0] + rng.normal(0, 0.28, (12, 3)))
    planes = np.vstack([planes, unit(rng.normal(size=(7, 3)))])
    nearness = np.maximum(directions @ planes.T / rng.uniform(0.72, 1.0, len(planes)), 0)
    sharpness = rng.uniform(14, 40)
    radius = ((nearness**sharpness).sum(axis=1) + 0.8**sharpness) ** (-1 / sharpness)
    pits = lumps(rng, directions, 0.4)
    radius *= 1 + 0.016 * lumps(rng, directions, 1.1) + 0.009 * pits
    points = directions * radius[:, None]
    points[:, 2] = np.maximum(points[:, 2], -0.45)
    points -= points.min(axis=0)
    points = (points / points.max(axis=0) - (0.5, 0.5, 0)) * size

    dark, light, growth = np.asarray(colors, float)
    mottle = 0.5 + 0.22 * lumps(rng, directions, 1.2) + 0.12 * pits
    grown = patterns.smoothstep(lumps(rng, directions, 0.9) + directions[:, 2], 0.7, 2.0)
    return surface_from_triangles(
        points,
        faces,
        math.radians(32 if level > 2 else 50),
        colors=patterns.blend(patterns.ramp(mottle, dark, light), growth, 0.7 * grown),
        uv=wrap_uv(directions, repeats) + rng.random(2),
        texture=_grain(),
        specular=0.06,
        shininess=0.15,
    )


@functools.cache
def _grain() -> np.ndarray:
    """Nearly grey speckle, pores and hairline cracks, for vertex colours to tint."""
    rng, size = np.random.default_rng(0), 256
    speckle = patterns.noise(rng, size, 9, roughness=1.0)
    veins = patterns.noise(rng, size, 2, roughness=0.55)
    pores = patterns.smoothstep(patterns.noise(rng, size, 40), 1.6, 2.6)
    cracks = patterns.smoothstep(np.abs(veins), 0.07, 0.0)
    colors = patterns.ramp(0.62 + 0.19 * speckle, (0.62, 0.59, 0.56), (1, 1, 1))
    return patterns.to_texture(colors, (1 - 0.4 * pores) * (1 - 0.22 * cracks))
