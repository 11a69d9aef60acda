"""Open sand with a flat clearing, ringed by patch reefs."""

import functools
from collections.abc import Callable, Iterator

import numpy as np

from uwsim.errors import check_numbers
from uwsim.scene import patterns, shapes
from uwsim.scene.corals import coral_head, reef_rock, staghorn
from uwsim.scene.normals import surface_from_triangles
from uwsim.scene.place import FLOOR_PLANE, Place
from uwsim.scene.plants import tuft
from uwsim.scene.stones import lumps, stone
from uwsim.scene.surface import Surface
from uwsim.scene.wallpapers import load_wallpaper

_CLEARING = 2.0  # Half the side of the working area, m.
_HORIZON = 60.0
_DUNE_HEIGHT = 0.22  # Root mean square, m.

_BOULDER_COLORS = [
    [(0.34, 0.32, 0.28), (0.72, 0.66, 0.54), (0.40, 0.48, 0.20)],
    [(0.40, 0.32, 0.26), (0.76, 0.68, 0.58), (0.68, 0.38, 0.42)],
    [(0.28, 0.29, 0.26), (0.60, 0.58, 0.48), (0.62, 0.54, 0.22)],
]
_CORAL_COLORS = [
    (0.92, 0.72, 0.36),
    (0.92, 0.54, 0.48),
    (0.70, 0.78, 0.40),
    (0.72, 0.50, 0.78),
    (0.96, 0.60, 0.26),
]
_WEED_COLORS = [(0.10, 0.20, 0.06), (0.26, 0.44, 0.12), (0.58, 0.62, 0.22)]

_Heights = Callable[[np.ndarray], np.ndarray]


def make_seabed(seed: int = 0, depth: float = 5.0) -> Place:
    """A seabed whose layout `seed` decides, under `depth` metres of water.

    Only the level of the clearing makes contact: dunes and reefs are scenery.
    """
    ground, *scenery = _surfaces(int(check_numbers("a seabed's seed", seed, low=0)))
    return Place(
        ground=(ground,),
        scenery=tuple(scenery),
        planes=dict(FLOOR_PLANE),
        surface_height=float(check_numbers("a seabed's depth", depth, low=0.2)),
        bounds=_CLEARING * np.array([(-1, -1), (1, 1)]),
    )


@functools.lru_cache(maxsize=8)
def _surfaces(seed: int) -> tuple[Surface, ...]:
    def heights(points: np.ndarray) -> np.ndarray:
        dunes = lumps(np.random.default_rng([seed, 1]), points, 9.0)
        outside = patterns.smoothstep(np.abs(points).max(axis=1), _CLEARING + 1, _CLEARING + 6)
        return _DUNE_HEIGHT * dunes * outside

    rng = np.random.default_rng(seed)
    pieces = [_settle(piece, spot, heights) for piece, spot in _reefs(rng)]
    return _sand(rng, heights), *pieces


def _sand(rng: np.random.Generator, heights: _Heights) -> Surface:
    """A grid that is finest in the middle. Its tints hide the texture's repeats."""
    count = 31
    ticks = _HORIZON * np.sinh(np.linspace(-4, 4, count)) / np.sinh(4)
    points = np.stack([*np.meshgrid(ticks, ticks), np.zeros((count, count))], -1).reshape(-1, 3)
    tint = 0.72 + 0.16 * lumps(rng, points, 2.5) + 0.14 * lumps(rng, points, 8.0)
    points[:, 2] = heights(points)
    paper = load_wallpaper("sand")
    return surface_from_triangles(
        points,
        shapes.grid_faces(count, count),
        colors=patterns.ramp(tint, (0.62, 0.68, 0.54), (0.88, 0.89, 0.83), (1, 1, 1)),
        uv=points[:, :2] / paper.tile_size,
        texture=paper.texture,
        specular=0.0,
    )


def _reefs(rng: np.random.Generator) -> Iterator[tuple[Surface, np.ndarray]]:
    """Each piece, about its own origin, and where on the plane z = 0 it goes."""
    for index in range(7):
        heading = 2 * np.pi * (index + rng.uniform(-0.25, 0.25)) / 7
        center = shapes.rotation("z", heading)[:, 0] * rng.uniform(3.3, 4.2)
        yield from _patch_reef(rng, center, index)
    for index in range(34):
        spot = shapes.rotation("z", 2.4 * index)[:, 0] * (5 + 0.2 * index + 0.008 * index**2)
        size = rng.uniform((1.8, 1.6, 0.35), (3.4, 3.0, 1.1)) * (1 + 0.03 * index)
        yield reef_rock(rng, size, level=2 if index < 16 else 1), spot


def _patch_reef(
    rng: np.random.Generator, center: np.ndarray, index: int
) -> Iterator[tuple[Surface, np.ndarray]]:
    """A mound with coral on top, and a boulder, coral and weed on the clearing's side."""
    size = rng.uniform((1.1, 1.0, 0.4), (1.8, 1.6, 0.85))
    mound = reef_rock(rng, size, level=2)
    yield mound, center
    first, second, third = rng.permutation(_CORAL_COLORS)[:3]
    crown = staghorn(rng, rng.uniform(0.3, 0.5), first)
    summit = mound.vertices[mound.vertices[:, 2].argmax()]
    inwards = shapes.unit(-center)
    turns = rng.permutation(np.linspace(-1.7, 1.7, 4)) + rng.normal(0, 0.15, 4)
    spots = [center + shapes.rotation("z", turn) @ inwards * 0.55 * size[0] for turn in turns]
    yield (shapes.placed(crown, summit - (0, 0, 0.05)), center) if index % 3 else (crown, spots[3])
    yield coral_head(rng, rng.uniform(0.2, 0.38), second if index % 2 else third), spots[0]
    yield _boulder(rng, size * rng.uniform(0.3, 0.5)), spots[1]
    yield tuft(rng, 16, (0.3, rng.uniform(0.45, 0.85), 0.035), _WEED_COLORS, joints=5), spots[2]


def _boulder(rng: np.random.Generator, size: np.ndarray) -> Surface:
    """Partly buried, so that it meets sloping sand all round."""
    colors = _BOULDER_COLORS[rng.integers(len(_BOULDER_COLORS))]
    boulder = stone(rng, size * (1, 1, 1.3), colors, level=1, repeats=1.5 + size[0])
    return shapes.placed(boulder, (0, 0, -0.3 * size[2]), shapes.rotation("z", rng.uniform(0, 7)))


def _settle(piece: Surface, spot: np.ndarray, heights: _Heights) -> Surface:
    """Put a piece on the sand, pushed outwards if any of it would be in the clearing."""
    axis = np.abs(spot).argmax()
    side = np.sign(spot[axis])
    intrusion = _CLEARING - (side * (piece.vertices[:, axis] + spot[axis])).min()
    moved = spot + np.eye(3)[axis] * side * max(intrusion + 0.05, 0)
    return shapes.placed(piece, moved + np.array([0, 0, heights(moved[None])[0] - 0.02]))
