"""Long-crested waves by linear (Airy) theory, over a level floor and carried by the current."""

import math
from typing import Any

import numpy as np

from uwsim.errors import InputError
from uwsim.hashing import scramble, uniform_pair
from uwsim.kernels import inline, kernel
from uwsim.physics.native import stack_floats
from uwsim.physics.records import SWELL, SWELL_WAVES
from uwsim.physics.vectors import Spatial, Vector, add6, scale

# Over the peak's. Each is the median of a fifth of the energy of a JONSWAP spectrum (gamma 3.3).
FREQUENCIES = np.array([0.891, 0.987, 1.056, 1.199, 1.658])
_HIGHEST = 0.6  # Significant height over depth, beyond which the waves would break.
_UP = (0.0, 0.0, 1.0)

# The water at a point: its velocity and acceleration; the height of the surface over it and that
# surface's normal; and the height at which a still surface would give the same pressure.
Local = tuple[Spatial, float, Vector, float]


def swell_records(
    height: np.ndarray, period: np.ndarray, heading: np.ndarray, depth: np.ndarray, gravity: float
) -> np.ndarray:
    """A `SWELL` record for each sea. A depth may be infinite."""
    records, on = np.zeros(len(height), SWELL), height > 0
    if not on.any():
        return records
    if (breaking := on & (height > _HIGHEST * depth)).any():
        raise InputError(
            f"Water.swell_height must be at most {_HIGHEST:g} of the {depth[breaking][0]:g} m "
            f"of water over the floor, not {height[breaking][0]:g}"
        )
    frequencies = 2 * np.pi / period[on, None] * FREQUENCIES
    deep = frequencies**2 / gravity
    shallowness = np.minimum(deep * depth[on, None], 400.0)  # No floor is felt beyond this.
    relative_depth = shallowness / np.sqrt(np.tanh(shallowness))  # Eckart's guess at k h.
    for _ in range(4):  # Newton's method on the dispersion relation.
        tanh = np.tanh(relative_depth)
        slope = tanh + relative_depth * (1 - tanh**2)
        relative_depth -= (relative_depth * tanh - shallowness) / slope
    records["amplitude"] = height / 4 * math.sqrt(2 / SWELL_WAVES)
    records["direction"] = np.column_stack([np.cos(heading), np.sin(heading)])
    records["frequencies"][on] = frequencies
    records["wavenumbers"][on] = deep / np.tanh(relative_depth)
    records["echoes"][on] = np.exp(-2 * relative_depth)
    return records


@inline
def water_at(world: Any, flow: Spatial, point: Vector, time: float) -> Local:
    """`flow` is the velocity and acceleration that the current and gusts give everywhere."""
    if world.swell.amplitude == 0:
        return flow, world.surface_height, _UP, world.surface_height
    return _with_swell(world, flow, point, time)


@kernel
def _with_swell(world: Any, flow: Spatial, point: Vector, time: float) -> Local:
    swell, stream = world.swell, scramble(~world.seed)  # The gusts have the seed's own stream.
    x, y = swell.direction[0], swell.direction[1]
    along = x * (point[0] - world.current[0] * time) + y * (point[1] - world.current[1] * time)
    cosines, sines = stack_floats(SWELL_WAVES), stack_floats(SWELL_WAVES)
    elevation = slope = 0.0
    for i in range(SWELL_WAVES):
        start = 2 * math.pi * uniform_pair(stream + np.uint64(i))[0]
        phase = swell.wavenumbers[i] * along - swell.frequencies[i] * time + start
        cosines[i], sines[i] = swell.amplitude * math.cos(phase), swell.amplitude * math.sin(phase)
        elevation += cosines[i]
        slope -= swell.wavenumbers[i] * sines[i]

    z = min(max(point[2], world.floor_height) - world.surface_height, elevation)
    u = w = du_dt = dw_dt = du_dx = du_dz = head = 0.0
    for i in range(SWELL_WAVES):
        k, frequency, echo = swell.wavenumbers[i], swell.frequencies[i], swell.echoes[i]
        decay = math.exp(k * z)
        mirrored = echo / decay if echo > 0 else 0.0
        # cosh and sinh of k (z + h), over sinh(k h), in a form that holds at any depth.
        level = frequency * (decay + mirrored) / (1 - echo)
        upright = frequency * (decay - mirrored) / (1 - echo)
        u, w = u + level * cosines[i], w + upright * sines[i]
        du_dt += frequency * level * sines[i]
        dw_dt -= frequency * upright * cosines[i]
        du_dx, du_dz = du_dx - k * level * sines[i], du_dz + k * upright * cosines[i]
        head += (decay + mirrored) / (1 + echo) * cosines[i]
    # Following the water, or a neutral body would sink. The flow has no divergence and no curl.
    du_dt, dw_dt = du_dt + u * du_dx + w * du_dz, dw_dt + u * du_dz - w * du_dx
    flow = add6(flow, 1.0, ((u * x, u * y, w), (du_dt * x, du_dt * y, dw_dt)))
    normal = scale(1 / math.sqrt(1 + slope * slope), (-slope * x, -slope * y, 1.0))
    return flow, world.surface_height + elevation, normal, world.surface_height + head
