"""Between sRGB and linear light, both in 0..1."""

import numpy as np

TOE = 0.0031308  # Below this much linear light, sRGB is a straight line.
TOE_SLOPE = 12.92


def to_linear(srgb: np.ndarray) -> np.ndarray:
    curve = ((np.abs(srgb) + 0.055) / 1.055) ** 2.4
    return np.where(srgb <= TOE_SLOPE * TOE, srgb / TOE_SLOPE, curve)


def to_srgb(linear: np.ndarray) -> np.ndarray:
    return np.where(linear < TOE, TOE_SLOPE * linear, 1.055 * np.abs(linear) ** (1 / 2.4) - 0.055)
