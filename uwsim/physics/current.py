"""The water's own motion: a steady current, plus gusts.

Gusts are a cubic B-spline through random knots, hashed from the seed. That is smooth enough to have
an acceleration, the same at any timestep, and needs no state.
"""

import math
from typing import Any

import numpy as np

from uwsim.hashing import scramble
from uwsim.kernels import inline
from uwsim.physics.vectors import ZERO, Vector, add, scale, vector_at

_SPLINE_VARIANCE = 151 / 315  # Averaged over time, for knots of variance 1.


@inline
def flow_at(world: Any, time: float) -> tuple[Vector, Vector]:
    """The water's velocity and acceleration, in world axes."""
    velocity, acceleration = vector_at(world.current, 0), ZERO
    if world.gust_speed == 0:
        return velocity, acceleration
    knot = math.floor(time / world.gust_time)
    t = time / world.gust_time - knot
    s = 1 - t
    weights = s * s * s, 4 - 3 * t * t * (1 + s), 4 - 3 * s * s * (1 + t), t * t * t
    slopes = -3 * s * s, 9 * t * t - 12 * t, 12 * s - 9 * s * s, 3 * t * t
    size = world.gust_speed / (6 * math.sqrt(_SPLINE_VARIANCE))
    stream = scramble(world.seed)
    for i in range(4):
        gust = _knot(stream + np.uint64(knot + i))
        velocity = add(velocity, scale(size * weights[i], gust))
        acceleration = add(acceleration, scale(size * slopes[i] / world.gust_time, gust))
    return velocity, acceleration


@inline
def _knot(key: Any) -> Vector:
    """A level vector with a variance of 1 along x and y."""
    bits = scramble(key)
    return _triangular(bits), _triangular(bits >> np.uint64(32)), 0.0


@inline
def _triangular(bits: Any) -> float:
    first, second = bits & np.uint64(0xFFFF), (bits >> np.uint64(16)) & np.uint64(0xFFFF)
    return (float(first) - float(second)) * (math.sqrt(6) / 0x10000)
