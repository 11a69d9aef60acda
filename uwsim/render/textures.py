"""Mipmapped textures: squares of 10-bit square roots of linear light, smallest level first.

Each texel is followed by the one below it, and each row by its first again, so that the four texels
round any point lie together.
"""

from typing import NamedTuple

import cv2
import numpy as np

from uwsim.kernels import inline
from uwsim.render.simd.lanes import (
    Floats,
    Ints,
    Vec,
    floor,
    maximum,
    splat,
    true_lanes,
    truncate,
    vec,
    where,
)
from uwsim.render.simd.maths import clamp, mix, unpack
from uwsim.render.simd.memory import gather
from uwsim.srgb import to_linear

MAX_LEVEL = 11  # Larger images are reduced to 2048 pixels a side.
_WHITE = 1023
_CHANNEL_SHIFTS = np.array([1, 1 << 10, 1 << 20], np.int32)


class TextureRequest(NamedTuple):
    start: Ints  # Of the texture among the texels; -1 for none.
    u: Floats
    v: Floats
    level: Floats  # log2 of the side wanted, at most the texture's own.


def top_level(image: np.ndarray) -> int:
    """log2 of the side of the square that holds this image."""
    return int(np.clip(np.ceil(np.log2(max(image.shape[:2])) - 0.2), 0, MAX_LEVEL))


def mipmaps(image: np.ndarray) -> np.ndarray:
    """Every level of a uint8 sRGB image, packed into one int32 array."""
    linear = cv2.LUT(image, to_linear(np.arange(256) / 255).astype(np.float32))
    levels = []
    for level in range(top_level(image), -1, -1):
        linear = cv2.resize(linear, (1 << level, 1 << level), interpolation=cv2.INTER_AREA)
        packed = (np.sqrt(linear) * _WHITE + 0.5).astype(np.int32) @ _CHANNEL_SHIFTS
        packed = np.pad(packed, (0, 1), "wrap")
        levels.append(np.dstack([packed[:-1], packed[1:]]).ravel())
    return np.concatenate(levels[::-1])


@inline
def _bilinear(texels: np.ndarray, start: Ints, level: Ints, u: Floats, v: Floats) -> Vec:
    side = splat(1) << level
    # The levels below hold (side² - 1) / 3 texels, which is alternate bits, and side - 1 repeats.
    wrap = side - 1
    first = (((side << level) - 1) & 0x55555555) + wrap
    x, y = u * side - 0.5, v * side - 0.5
    left, top = floor(x), floor(y)
    row = truncate(top) & wrap
    four = gather(texels, start + 2 * (first + (row << level) + row + (truncate(left) & wrap)), 4)
    on_left = mix(unpack(four[0], 10), unpack(four[1], 10), y - top)
    on_right = mix(unpack(four[2], 10), unpack(four[3], 10), y - top)
    return mix(on_left, on_right, x - left)


@inline
def sample_texture(texels: np.ndarray, request: TextureRequest) -> Vec:
    """Linear colour; white where there is no texture."""
    start, u, v, level = request
    used = start >= 0
    if not true_lanes(used):
        return vec(1, 1, 1)
    # Levels blend only around their midpoints, which spares most tiles the second look-up.
    start, coarse = maximum(start, 0), truncate(level + 0.3)
    finer_share = clamp((level - coarse - 0.3) * 2.5, 0.0, 1.0)
    root = _bilinear(texels, start, coarse, u, v)
    blended = finer_share > 0.0
    if true_lanes(blended):
        finer = _bilinear(texels, start, where(blended, coarse + 1, coarse), u, v)
        root = mix(root, finer, finer_share)
    return where(used, root * root * (1.0 / _WHITE**2), 1.0)
