"""Vector algebra and quick elementary functions on lanes."""

import numpy as np

from uwsim.kernels import inline
from uwsim.render.simd.lanes import (
    LANES,
    Floats,
    Ints,
    Vec,
    bits_of,
    from_bits,
    maximum,
    minimum,
    parts,
    sqrt,
    vec,
)
from uwsim.render.simd.memory import load, peek

VEC_SIZE = 3 * LANES


@inline
def load_vec(array: np.ndarray, offset: int) -> Vec:
    return vec(load(array, offset), load(array, offset + LANES), load(array, offset + 2 * LANES))


@inline
def uniform(array: np.ndarray, offset: int = 0, step: int = 1) -> Vec:
    """Three numbers of an array, the same in every lane."""
    return vec(peek(array, offset), peek(array, offset + step), peek(array, offset + 2 * step))


@inline
def dot(a: Vec, b: Vec) -> Floats:
    x, y, z = parts(a * b)
    return x + y + z


@inline
def cross(a: Vec, b: Vec) -> Vec:
    (ax, ay, az), (bx, by, bz) = parts(a), parts(b)
    return vec(ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx)


@inline
def unit(v: Vec) -> Vec:
    return v * (1.0 / sqrt(dot(v, v) + 1e-20))


@inline
def rotate(matrix: np.ndarray, v: Vec) -> Vec:
    x, y, z = parts(v)
    return uniform(matrix, 0, 3) * x + uniform(matrix, 1, 3) * y + uniform(matrix, 2, 3) * z


@inline
def unrotate(matrix: np.ndarray, v: Vec) -> Vec:
    x, y, z = parts(v)
    return uniform(matrix, 0, 1) * x + uniform(matrix, 3, 1) * y + uniform(matrix, 6, 1) * z


@inline
def clamp(value: Floats, low: Floats, high: Floats) -> Floats:
    return minimum(maximum(value, low), high)


@inline
def mix(a: Floats, b: Floats, share_of_b: Floats) -> Floats:
    return a + (b - a) * share_of_b


@inline
def exp(x: Floats) -> Floats:
    """Within 0.02%, for x below 88."""
    power = maximum(x, -60.0) * 1.442695
    # Adding 1.5 * 2**23 rounds to a whole number and leaves it in the low bits.
    shifted = power + 12582912.0
    rest = power - (shifted - 12582912.0)
    mantissa = 1.0 + rest * (0.693283 + rest * (0.242211 + rest * 0.0550089))
    return from_bits(bits_of(mantissa) + (bits_of(shifted) << 23))


@inline
def exp_vec(v: Vec) -> Vec:
    x, y, z = parts(v)
    return vec(exp(x), exp(y), exp(z))


@inline
def rough_log2(x: Floats) -> Floats:
    """Exact at powers of two, and straight between them."""
    return bits_of(x) * (1.0 / (1 << 23)) - 127.0


@inline
def scramble(key: Ints) -> Ints:
    """32 well-mixed bits for each key: randomness that no order of work can change."""
    key = (key ^ ((key >> 16) & 0xFFFF)) * 0x7FEB352D
    key = (key ^ ((key >> 15) & 0x1FFFF)) * 0x2C1B3C6D
    return key ^ ((key >> 16) & 0xFFFF)


@inline
def unpack(packed: Ints, bits: int) -> Vec:
    """Three fields of `bits` bits each, lowest first."""
    field = (1 << bits) - 1
    return vec(packed & field, (packed >> bits) & field, (packed >> 2 * bits) & field)
