"""Random numbers for kernels, hashed from a key. They need no state, and so no order."""

import math
from typing import Any

import numpy as np

from uwsim.kernels import inline


@inline
def scramble(key: Any) -> Any:
    """SplitMix64."""
    bits = (key + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inline
def uniform_pair(key: Any) -> tuple[float, float]:
    """Two independent numbers between 0 and 1, and never either."""
    bits = scramble(key)
    high, low = bits >> np.uint64(32), bits & np.uint64(0xFFFFFFFF)
    return (float(high) + 0.5) / 2.0**32, (float(low) + 0.5) / 2.0**32


@inline
def normal_pair(key: Any) -> tuple[float, float]:
    """Two independent standard normal numbers (Box and Muller)."""
    size, turn = uniform_pair(key)
    radius, angle = math.sqrt(-2 * math.log(size)), 2 * math.pi * turn
    return radius * math.cos(angle), radius * math.sin(angle)
