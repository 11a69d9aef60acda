"""The arrays that pass between the stages of drawing one picture."""

from typing import Any, NamedTuple

import numpy as np

from uwsim.kernels import inline
from uwsim.render.rays import BAND, LensTables
from uwsim.render.simd.lanes import LANES
from uwsim.render.simd.memory import SHELF_ITEM, TILE, prefetch

MAX_FLAKES = 4096
# Loads of a pixel's left or right neighbour reach past the ends of a picture.
MARGIN = LANES

SETTINGS = np.dtype(
    [
        ("near", "f4"),
        ("far", "f4"),
        ("shadow_range", "f4"),  # 0 for no shadows.
        ("exposure", "f4"),
        ("auto_exposure", "?"),
        ("vignetting", "f4"),
        ("noise", "f4"),
    ],
    align=True,
)
SLOT = np.dtype(
    [("instance", "i4"), ("block", "i4"), ("top", "i4"), ("bottom", "i4"), ("large", "i4")]
)
FLAKE = np.dtype(
    [(name, "f4") for name in ("x", "y", "radius", "depth", "opacity")] + [("color", "f4", 3)]
)
STATE = np.dtype(
    [
        ("slots", "i8", 2),  # In use: for what is seen directly, and in the surface's mirror.
        ("flakes", "i8"),
        ("shadow_axes", "f4", (3, 3)),  # World to map: texels across and along, levels sunward.
        ("shadow_origin", "f4", 3),
        ("shadow_texel", "f4"),  # m.
        ("shadow_size", "i8", 2),  # Columns and rows; 0 if there is no map.
        ("gain", "f4"),
    ],
    align=True,
)


class Workspace(NamedTuple):
    """One per picture in progress. A slot holds a block of triangles that may be in view."""

    state: np.ndarray  # One STATE.
    slots: np.ndarray  # Of SLOT: the first half direct, the second mirrored.
    planes: np.ndarray  # (slot, three edges and the inverse range, axis, lane)
    boxes: np.ndarray  # (slot, left, right, top and bottom in tiles, lane)
    shadow: np.ndarray  # The level, toward the sun, of the highest caster over each texel.
    flakes: np.ndarray  # Of FLAKE.
    color: np.ndarray  # (3, pixels) of linear light, before the glow.
    triangles: np.ndarray  # (pixels,); see `raster` and `shading` for the codes.
    glow: np.ndarray  # (tile row, tile column, lane); see `glow`.
    brightness: np.ndarray  # Squared luminance, summed over each band.


class Band(NamedTuple):
    """One per thread: the nearest triangle in each pixel of a band, by tile."""

    inverse_range: np.ndarray
    triangles: np.ndarray
    shelves: np.ndarray  # (shelf, tile, SHELF_ITEM), for the passes over a square of tiles.


class Shot(NamedTuple):
    """One scene from one camera, as the kernels hold it."""

    instances: np.ndarray
    lamps: np.ndarray
    optics: Any
    settings: Any
    position: np.ndarray
    rotation: np.ndarray  # Camera to world.
    time: float
    seed: int
    waves: np.ndarray
    wave_frame: int


class Picture(NamedTuple):
    """The outputs, padded to whole squares."""

    rgb: np.ndarray
    depth: np.ndarray
    labels: np.ndarray


@inline
def prefetch_pixels(work: Workspace, picture: Picture, pixel: int) -> None:
    """The kernels move along more rows at once than the processor will foresee by itself."""
    for channel in range(3):
        prefetch(work.color, channel * work.color.shape[1] + MARGIN + pixel)
    prefetch(work.triangles, MARGIN + pixel)
    prefetch(picture.depth, pixel + LANES - 1)


def aligned(shape: tuple[int, ...], dtype: type = np.float32) -> np.ndarray:
    """Uninitialised, and starting on a cache line, as a vector of lanes then fills just one."""
    size = int(np.prod(shape))
    spare: np.ndarray = np.empty(size + LANES, dtype)
    start = -spare.ctypes.data % 64 // spare.itemsize
    return spare[start : start + size].reshape(shape)


def new_workspace(lens: LensTables, blocks: int, shadow_texels: int) -> tuple[Workspace, Band]:
    tile_rows, tile_columns = lens.rays.shape[:2]
    pixels = tile_rows * tile_columns * LANES + 2 * MARGIN
    work = Workspace(
        state=np.zeros(1, STATE),
        slots=np.empty(2 * blocks, SLOT),
        planes=aligned((2 * blocks, 4, 3, LANES)),
        boxes=aligned((2 * blocks, 4, LANES), np.int32),
        shadow=aligned((shadow_texels,), np.int32),
        flakes=np.empty(MAX_FLAKES, FLAKE),
        color=aligned((3, pixels)),
        triangles=aligned((pixels,), np.int32),
        glow=aligned((tile_rows, tile_columns, LANES)),
        brightness=np.zeros(len(lens.tile_cones), np.float32),
    )
    work.color[:] = 0  # The margins are read with a weight of 0, which would keep a NaN.
    band = (BAND // TILE, tile_columns, LANES)
    return work, Band(aligned(band), aligned(band, np.int32), aligned((4, LANES, SHELF_ITEM)))
