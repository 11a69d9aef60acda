"""Between sRGB and linear light."""

import numpy as np

from uwsim.kernels import inline
from uwsim.render.simd.lanes import Floats, sqrt, where
from uwsim.render.simd.maths import clamp

_TOE = 0.0031308  # Below this much linear light, sRGB is a straight line.


def to_linear(srgb: np.ndarray) -> np.ndarray:
    return np.where(srgb <= 12.92 * _TOE, srgb / 12.92, ((np.abs(srgb) + 0.055) / 1.055) ** 2.4)


_ROOTS = np.linspace(np.sqrt(_TOE), 1, 200)
_C4, _C3, _C2, _C1, _C0 = np.polyfit(_ROOTS, 1.055 * _ROOTS ** (2 / 2.4) - 0.055, 4).tolist()


@inline
def to_srgb(linear: Floats) -> Floats:
    """Clipped to 0..1, and within one 8-bit step of the exact curve."""
    linear = clamp(linear, 0.0, 1.0)
    root = sqrt(linear)
    curve = _C0 + root * (_C1 + root * (_C2 + root * (_C3 + root * _C4)))
    return where(linear < _TOE, 12.92 * linear, curve)
