"""Reef growth, each standing on z = 0."""

import functools

import numpy as np
from numpy.typing import ArrayLike

from uwsim.scene import patterns, shapes
from uwsim.scene.normals import surface_from_triangles
from uwsim.scene.stones import lumps, wrap_uv
from uwsim.scene.surface import Surface

_DOME_EDGE = -0.15


def coral_head(rng: np.random.Generator, radius: float, color: np.ndarray) -> Surface:
    """A lobed dome of brain coral or star coral."""
    directions, faces = _dome(2)
    swell = lumps(rng, directions, 1.3)
    points = (
        directions * (1 + 0.08 * swell[:, None]) * (1, rng.uniform(0.8, 1), rng.uniform(0.6, 0.9))
    )
    return Surface(
        vertices=radius * (points + np.array([0, 0, 0.12])),
        faces=faces,
        normals=shapes.unit(points),
        colors=np.outer((0.8 + 0.08 * swell + 0.15 * directions[:, 2]).clip(0, 1), color),
        uv=wrap_uv(directions, 1.2 + 3 * radius),
        texture=_skins()[rng.integers(2)],
        specular=0.03,
    )


def reef_rock(rng: np.random.Generator, size: np.ndarray, level: int) -> Surface:
    """A knobbly mound of about `size`, overgrown in patches and dark in its hollows."""
    directions, faces = _dome(level)
    knobs = np.abs(lumps(rng, directions, 3.4 / level))
    radius = 0.8 + 0.12 * lumps(rng, directions, 1.8) + 0.2 * knobs
    light = 0.6 + 0.25 * knobs + 0.2 * directions[:, 2]
    points = directions * radius[:, None] * size * (0.5, 0.5, 1)
    points[directions[:, 2] <= _DOME_EDGE, 2] -= 0.2 * size[0]  # A skirt, for sloping sand.
    return surface_from_triangles(
        points,
        faces,
        crease_angle=1.4,
        colors=patterns.ramp(light, (0.3, 0.3, 0.3), rng.uniform((0.9, 0.9, 0.8), 1)),
        uv=wrap_uv(directions, 0.8 + 0.8 * size[0]) + rng.random(2),
        texture=_crust(),
        specular=0.0,
    )


def staghorn(rng: np.random.Generator, height: float, color: ArrayLike) -> Surface:
    """A bush of forking branches with pale tips."""
    t = np.array([0, 0.5, 0.93, 1])[:, None]
    taper = np.array([1, 0.85, 0.6, 0])[:, None, None]
    colors = patterns.ramp(t, 0.55 * np.asarray(color), color, 0.5 + 0.5 * np.asarray(color))
    branches = []
    for heading in 2.4 * np.arange(6):
        lean = rng.uniform(0.2, 1.1)
        stem = shapes.unit([lean * np.cos(heading), lean * np.sin(heading), 1])
        for start, length, girth in ((0, 1, 0.06), (0.35, 0.5, 0.045), (0.6, 0.35, 0.04)):
            way = shapes.unit(stem + (start > 0) * rng.normal(0, 0.6, 3))
            path = start * stem + length * (t * way + t**2 * (0, 0, 0.2))
            loop = shapes.circles([(girth, 0)], 4)[0] @ shapes.aim(way).T
            branches.append(shapes.skin(height * (path[:, None] + taper * loop), colors))
    return shapes.merge(branches, specular=0.03)


def _dome(level: int) -> tuple[np.ndarray, np.ndarray]:
    """A sphere without the underside that the sand would hide."""
    directions, faces = shapes.icosphere(level)
    kept = faces[directions[faces, 2].max(axis=1) > _DOME_EDGE]
    used, renumbered = np.unique(kept, return_inverse=True)
    return directions[used], renumbered.reshape(-1, 3).astype(np.int32)


@functools.cache
def _crust() -> np.ndarray:
    """Old limestone under algae and small colonies."""
    rng, size = np.random.default_rng(1), 512
    rough = patterns.noise(rng, size, 14, roughness=0.85)
    colors = patterns.ramp(
        0.55 + 0.2 * rough, (0.24, 0.22, 0.17), (0.62, 0.57, 0.44), (0.9, 0.86, 0.74)
    )
    for growth in ((0.40, 0.50, 0.20), (0.78, 0.46, 0.50), (0.90, 0.70, 0.32)):
        patch = patterns.noise(rng, size, 5, roughness=0.5) + 0.3 * rough
        colors = patterns.blend(colors, growth, 0.55 * patterns.smoothstep(patch, 0.8, 1.2))
    nodules = 1.15 - 0.7 * patterns.cells(rng, size, 44)[0] ** 2
    holes = patterns.smoothstep(patterns.noise(rng, size, 12, roughness=0.4), 1.1, 2.0)
    return patterns.to_texture(colors, nodules * (1 - 0.7 * holes))


@functools.cache
def _skins() -> tuple[np.ndarray, np.ndarray]:
    """Meandering ridges and packed cups, in grey for vertex colours to tint."""
    rng, size = np.random.default_rng(0), 256
    field = patterns.noise(rng, size, 4)
    # A narrow band of wavelengths gives ridges of even width.
    cycles = size * np.hypot(np.fft.fftfreq(size)[:, None], np.fft.rfftfreq(size))
    maze = np.fft.irfft2(np.fft.rfft2(field) * np.exp(-(((cycles - 16) / 1.5) ** 2)))
    ridges = patterns.smoothstep(maze / maze.std(), -1.0, 0.4)
    cups = patterns.smoothstep(patterns.cells(rng, size, 22)[0], 0.1, 0.55)
    greys = (0.52, 0.50, 0.46), (1, 1, 1)
    first, second = (patterns.to_texture(patterns.ramp(f, *greys)) for f in (ridges, cups))
    return first, second
