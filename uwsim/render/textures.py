"""Mipmapped textures: squares of 10-bit square roots of linear light, smallest level first."""

import cv2
import numpy as np

from uwsim.kernels import inline
from uwsim.render.color import to_linear
from uwsim.render.simd.lanes import (
    Floats,
    Ints,
    Mask,
    Vec,
    floor,
    splat,
    true_lanes,
    truncate,
    where,
)
from uwsim.render.simd.maths import clamp, mix, unpack
from uwsim.render.simd.memory import gather

MAX_LEVEL = 11  # Larger images are reduced to 2048 pixels a side.
_WHITE = 1023


def top_level(image: np.ndarray) -> int:
    """log2 of the side of the square that holds this image."""
    return int(np.clip(np.ceil(np.log2(max(image.shape[:2])) - 0.2), 0, MAX_LEVEL))


def mipmaps(image: np.ndarray) -> np.ndarray:
    """Every level of a uint8 sRGB image, packed into one int32 array."""
    linear = cv2.LUT(image, to_linear(np.arange(256) / 255).astype(np.float32))
    levels = []
    for level in range(top_level(image), -1, -1):
        linear = cv2.resize(linear, (1 << level, 1 << level), interpolation=cv2.INTER_AREA)
        red, green, blue = (np.sqrt(linear) * _WHITE + 0.5).astype(np.int32).reshape(-1, 3).T
        levels.append(red | green << 10 | blue << 20)
    return np.concatenate(levels[::-1])


@inline
def _bilinear(texels: np.ndarray, start: int, level: Ints, u: Floats, v: Floats) -> Vec:
    side = splat(1) << level
    # The levels below hold (side² - 1) / 3 texels: alternate bits.
    first = start + (((side << level) - 1) & 0x55555555)
    x, y = u * side - 0.5, v * side - 0.5
    left, top = floor(x), floor(y)
    column, row, wrap = truncate(left), truncate(top), side - 1
    x0, x1 = column & wrap, (column + 1) & wrap
    y0, y1 = first + ((row & wrap) << level), first + (((row + 1) & wrap) << level)
    upper = mix(unpack(gather(texels, y0 + x0), 10), unpack(gather(texels, y0 + x1), 10), x - left)
    lower = mix(unpack(gather(texels, y1 + x0), 10), unpack(gather(texels, y1 + x1), 10), x - left)
    return mix(upper, lower, y - top)


@inline
def sample_texture(
    texels: np.ndarray, start: int, top: int, u: Floats, v: Floats, level: Floats, used: Mask
) -> Vec:
    """Linear colour at a fractional `level`, of which `top` is the sharpest."""
    level = clamp(level, 0.0, top)
    # Levels blend only around their midpoints, which spares most tiles the second look-up.
    coarse = truncate(level + 0.3)
    finer_share = clamp((level - coarse - 0.3) * 2.5, 0.0, 1.0)
    root = _bilinear(texels, start, coarse, u, v)
    blended = used & (finer_share > 0.0)
    if true_lanes(blended):
        finer = _bilinear(texels, start, where(blended, coarse + 1, coarse), u, v)
        root = mix(root, finer, finer_share)
    return root * root * (1.0 / _WHITE**2)
