"""A rectangular pool, by default the one in UMI-Underwater."""

import dataclasses
import functools
import os

import numpy as np

from uwsim.errors import check_field
from uwsim.scene import shapes
from uwsim.scene.normals import surface_from_triangles
from uwsim.scene.place import FLOOR_PLANE, Place
from uwsim.scene.surface import Surface
from uwsim.scene.wallpapers import Wallpaper, load_wallpaper

_UP = np.array([0.0, 0.0, 1.0])
_WALLS = {  # Inward normals.
    "wall_east": np.array([-1.0, 0.0, 0.0]),
    "wall_north": np.array([0.0, -1.0, 0.0]),
    "wall_west": np.array([1.0, 0.0, 0.0]),
    "wall_south": np.array([0.0, 1.0, 0.0]),
}
_RIM_COLOR, _CASING_COLOR, _SLOT_COLOR = (0.90, 0.90, 0.87), (0.42, 0.46, 0.52), (0.10, 0.13, 0.16)


@dataclasses.dataclass(frozen=True)
class PoolSize:
    """Inside dimensions, m.

    Attributes:
        length: Along x.
        width: Along y.
        depth: Of the water.
        freeboard: How far the walls rise above the water.
    """

    length: float = 4.0
    width: float = 2.0
    depth: float = 1.0
    freeboard: float = 0.15

    def __post_init__(self) -> None:
        check_field(self, "length", low=0.5)
        check_field(self, "width", low=0.5)
        check_field(self, "depth", low=0.2)
        check_field(self, "freeboard", low=0)


def make_pool(
    wallpaper: Wallpaper | str | os.PathLike[str] = "tiles", size: PoolSize | None = None
) -> Place:
    """A pool centred on the origin. Only its first ground and scenery surfaces are papered."""
    paper = wallpaper if isinstance(wallpaper, Wallpaper) else load_wallpaper(wallpaper)
    return _papered_pool(paper, size or PoolSize())


@functools.lru_cache(maxsize=32)
def _papered_pool(paper: Wallpaper, size: PoolSize) -> Place:
    """Cached, because a renderer knows the surfaces that it has packed by their identity."""
    bare = _bare_pool(size)
    floor, walls = (
        dataclasses.replace(s, uv=s.uv / paper.tile_size, texture=paper.texture)
        for s in (bare.ground[0], bare.scenery[0])
    )
    return dataclasses.replace(
        bare, ground=(floor, *bare.ground[1:]), scenery=(walls, *bare.scenery[1:])
    )


@functools.lru_cache(maxsize=8)
def _bare_pool(size: PoolSize) -> Place:
    """With texture coordinates in metres."""
    half = np.array([size.length, size.width, 0]) / 2
    top = size.depth + size.freeboard
    planes = {name: (-normal * half, normal) for name, normal in _WALLS.items()}
    walls = []
    for foot, normal in planes.values():
        right = np.cross(_UP, normal) * 2 * half
        walls.append(_panel(foot - right / 2, right, top * _UP))
    floor = _panel(-half, half * (2, 0, 0), half * (0, 2, 0))
    uv = np.vstack([np.asarray(wall.uv) for wall in walls])
    return Place(
        ground=(floor, _fittings(half, size.depth)),
        scenery=(shapes.merge(walls, uv=uv, specular=floor.specular), _rim(half, top)),
        planes=FLOOR_PLANE | planes,
        surface_height=size.depth,
        bounds=np.array([-half[:2], half[:2]]),
    )


def _panel(corner: np.ndarray, right: np.ndarray, up: np.ndarray) -> Surface:
    """A rectangle from its bottom left corner, with the picture upright on it."""
    steps = np.array([(0, 0), (1, 0), (0, 1), (1, 1)])
    return Surface(
        vertices=corner + steps @ [right, up],
        faces=shapes.grid_faces(2, 2).astype(np.int32),
        normals=np.tile(shapes.unit(np.cross(right, up)), (4, 1)),
        uv=steps * np.linalg.norm([right, up], axis=1) * (1, -1),
        specular=0.05,
    )


def _rim(half: np.ndarray, top: float) -> Surface:
    """The coping and the outside of the walls, from rows of (distance outwards, z)."""
    casing = [(0.06, 0), (0.06, top)]
    coping = [(0.06, top), (0.10, top), (0.10, top + 0.03), (0, top + 0.03), (0, top)]
    out, z = np.array(casing + coping).T
    sections = np.stack([0 * z, 0 * z, z, half[0] + out, half[1] + out], axis=1)
    colors = np.array([_CASING_COLOR] * len(casing) + [_RIM_COLOR] * len(coping))
    square = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)])
    frame = shapes.skin(shapes.stack(sections, square), colors[:, None])
    return surface_from_triangles(frame.vertices, frame.faces, colors=frame.colors)


def _fittings(half: np.ndarray, depth: float) -> Surface:
    """A drain near one corner and an inlet in each end wall, too flat to need contacts."""
    radii = (0.07, 0.062, 0.052, 0.044, 0.034, 0.026, 0.016, 0)
    heights = (0, *[0.003] * (len(radii) - 1))
    profile = np.repeat(np.stack([radii, heights], axis=1), 2, axis=0)[1:-1]
    colors = np.repeat([_RIM_COLOR, *[_RIM_COLOR, _SLOT_COLOR] * 3], 2, axis=0)
    drain = shapes.placed(shapes.lathe(profile, 16, colors), half * 0.8 - (0.1, 0.1, 0))
    nozzle = [(0.04, 0), (0.032, 0.006), (0.014, 0.006), (0.014, 0.006), (0, 0.006)]
    inlet = shapes.lathe(nozzle, 12, [_RIM_COLOR] * 3 + [_SLOT_COLOR] * 2)
    inlets = [
        shapes.placed(inlet, (side * half[0], 0, 0.7 * depth), shapes.aim((-side, 0, 0)))
        for side in (1, -1)
    ]
    return shapes.merge([drain, *inlets])
