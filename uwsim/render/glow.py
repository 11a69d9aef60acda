"""Forward scatter: light that still reaches the camera, but blurred, the more with range.

It is gathered per tile into four layers of growing width. The 16 lanes of a tile hold each layer's
red, green and blue, so that one recursive filter blurs them all at once.
"""

import numpy as np

from uwsim.kernels import inline
from uwsim.render.simd.lanes import (
    LANES,
    Floats,
    Vec,
    add_quarters,
    lane_index,
    maximum,
    minimum,
    parts,
    splat,
    sum_in_fours,
    vec,
    where,
)
from uwsim.render.simd.maths import clamp, mix, uniform
from uwsim.render.simd.memory import TILE, load, store

BLUR_PER_METRE = 0.012  # Standard deviation in radians, per metre of range.

# Variances in pixels². The first is that of averaging over a tile and interpolating back.
_VARIANCES = np.array([4.0, 25.0, 200.0, 1600.0])
_FINEST, _WIDEST = float(_VARIANCES[0]), float(_VARIANCES[-1])
_BELOW = np.repeat([-1e9, *_VARIANCES[:-1]], 4).astype(np.float32)
_ABOVE = np.repeat([*_VARIANCES[1:], 1e9], 4).astype(np.float32)
_RISE, _FALL = (
    1 / np.abs(np.repeat(_VARIANCES, 4) - each).astype("f4") for each in (_BELOW, _ABOVE)
)
# A filter y += (1 - k)(x - y), run both ways, has a variance of 2k / (1 - k)² tiles².
_EXTRA = (_VARIANCES - _FINEST) / TILE**2
_KEEP = np.repeat(_EXTRA / (_EXTRA + 1 + np.sqrt(2 * _EXTRA + 1)), 4).astype(np.float32)


@inline
def blur_variance(length: Floats, focal: float) -> tuple[Floats, Floats]:
    """In pixels², and the share of the light that is spread, as the finest layer is too wide."""
    width = length * (BLUR_PER_METRE * focal)
    variance = minimum(width * width, _WIDEST)
    return maximum(variance, _FINEST), minimum(variance * (1 / _FINEST), 1.0)


@inline
def _tile_mean(light: Vec) -> Floats:
    red, green, blue = parts(light)
    return add_quarters(sum_in_fours(red, green, blue, splat(0.0))) * (1 / LANES)


@inline
def glow_layers(light: Vec, variance: Floats) -> Floats:
    """A tile's light, shared between the two layers whose widths bracket its own."""
    weight = abs(parts(light)[1]) + 1e-12
    weighted = weight * variance
    mean = add_quarters(sum_in_fours(weighted, weighted, weighted, weighted))
    mean /= add_quarters(sum_in_fours(weight, weight, weight, weight))
    rising, falling = (
        (mean - load(_BELOW, 0)) * load(_RISE, 0),
        (load(_ABOVE, 0) - mean) * load(_FALL, 0),
    )
    return _tile_mean(light) * clamp(minimum(rising, falling), 0.0, 1.0)


@inline
def haze_layers(light: Vec) -> Floats:
    """A tile's light in the second layer, which is wide enough to hide how it was sampled."""
    return where(lane_index() >> 2 == 1, _tile_mean(light), 0.0)


@inline
def _blur(
    glow: np.ndarray, first: int, along: tuple[int, int], across: tuple[int, int], finish: bool
) -> None:
    """Blur lines of tiles, side by side. `along` and `across` are each a step and a count."""
    keep, step = load(_KEEP, 0), along[0] * LANES
    for position in range(1, along[1]):
        for line in range(across[1]):
            here = (first + line * across[0]) * LANES + position * step
            store(glow, here, mix(load(glow, here), load(glow, here - step), keep))
    for position in range(along[1] - 1, -1, -1):
        for line in range(across[1]):
            here = (first + line * across[0]) * LANES + position * step
            done = load(glow, here)
            if position > 0:
                store(glow, here - step, mix(load(glow, here - step), done, keep))
            if finish:
                store(glow, here, add_quarters(done))


@inline
def blur_rows(glow: np.ndarray, first_row: int, rows: int) -> None:
    columns = glow.shape[1]
    _blur(glow, first_row * columns, (1, columns), (columns, rows), False)


@inline
def blur_columns(glow: np.ndarray) -> None:
    """The last step, which also sums the layers into lanes 0 to 2."""
    rows, columns = glow.shape[:2]
    _blur(glow, 0, (columns, rows), (1, columns), True)


@inline
def glow_across(glow: np.ndarray, tile_row: int, first_tile: int) -> Vec:
    """The finished glow along a row of tiles, interpolated to 16 pixels."""
    rows, columns = glow.shape[:2]
    start, light = min(max(tile_row, 0), rows - 1) * columns, vec(0, 0, 0)
    position = (lane_index() - (TILE - 1) / 2) * (1 / TILE)
    for tile in range(-1, LANES // TILE + 1):
        column = min(max(first_tile + tile, 0), columns - 1)
        weight = maximum(1.0 - abs(position - tile), 0.0)
        light += uniform(glow, (start + column) * LANES, 1) * weight
    return light


@inline
def glow_between(above: Vec, level: Vec, below: Vec, row_in_tile: int) -> Vec:
    offset = (row_in_tile - (TILE - 1) / 2) / TILE
    return mix(level, above if offset < 0 else below, abs(offset))
