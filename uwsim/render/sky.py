"""The sky, as seen in air or through the water's surface."""

from typing import Any

from uwsim.kernels import inline
from uwsim.render.simd.lanes import Vec, parts, vec
from uwsim.render.simd.maths import dot, exp, mix, uniform


@inline
def sky_radiance(optics: Any, direction: Vec) -> Vec:
    """A sky that pales toward the horizon, with a soft sun."""
    tint = mix(vec(2.0, 2.0, 2.0), vec(0.9, 1.2, 1.7), abs(parts(direction)[2]))
    off_sun = dot(direction, uniform(optics.toward_sun_in_air)) - 1.0
    sun = 12.0 * exp(off_sun * 150.0) + 0.5 * exp(off_sun * 6.0)
    return uniform(optics.sky) * tint + uniform(optics.sun) * sun
