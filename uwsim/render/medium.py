"""What water does to light on its way to the camera."""

from typing import Any

from uwsim.kernels import inline
from uwsim.render.lighting import is_on, lamp_light
from uwsim.render.simd.lanes import Floats, Vec, lane_index, maximum, parts, sqrt, vec, where
from uwsim.render.simd.maths import dot, exp_vec, uniform
from uwsim.render.workspace import Shot

_NEAR_FIELD = 0.4  # m. Half of the samples of lamp backscatter lie within this.
_ASYMMETRY = 0.7  # Of the Henyey-Greenstein phase function, for lamps.


@inline
def daylight_at(optics: Any, height: Floats) -> Vec:
    """The share of the surface's light that is left at a height in the world."""
    return exp_vec(uniform(optics.depth_loss) * -maximum(optics.surface_height - height, 0.0))


@inline
def _path_share(loss: Floats, first: Floats, last: Floats) -> Floats:
    """The mean of a quantity that goes exponentially from `first` to `last` = first e^-loss."""
    return where(abs(loss) < 0.05, 0.5 * (first + last), (first - last) / loss)


@inline
def through_water(
    optics: Any, length: Floats, rise: Floats, near_light: Vec, far_light: Vec
) -> tuple[Vec, Vec]:
    """Transmission and veiling light of a straight path, along which the daylight changes."""
    extinction = uniform(optics.wide_loss) * length
    transmission = exp_vec(-extinction)
    loss = parts(extinction - uniform(optics.depth_loss) * rise)
    first, last = parts(near_light), parts(far_light * transmission)
    mean = vec(
        _path_share(loss[0], first[0], last[0]),
        _path_share(loss[1], first[1], last[1]),
        _path_share(loss[2], first[2], last[2]),
    )
    return transmission, uniform(optics.veil) * extinction * mean


@inline
def lamp_backscatter(shot: Shot, ray: Vec, length: Floats) -> Vec:
    """One sample along each pixel's ray. A tile's sixteen cover the path, so use their mean."""
    optics, light = shot.optics, vec(0, 0, 0)
    reach = length / (length + _NEAR_FIELD)
    stretch = 1.0 / (1.0 - reach * (((lane_index() * 7) & 15) + 0.5) * (1 / 16))
    along = _NEAR_FIELD * (stretch - 1.0)
    point = uniform(shot.position) + ray * along
    for lamp in shot.lamps:
        if is_on(lamp):
            share, toward_lamp, distance = lamp_light(lamp, point)
            spread = 1 + _ASYMMETRY**2 - 2 * _ASYMMETRY * dot(toward_lamp, ray)
            phase = (1 - _ASYMMETRY**2) / 4 / (spread * sqrt(spread))
            left = exp_vec(uniform(optics.wide_loss) * -(distance + along))
            light += uniform(lamp.color) * left * (share * phase)
    return light * uniform(optics.lamp_scatter) * (_NEAR_FIELD * reach * stretch * stretch)
