"""What water does to light on its way to the camera."""

from typing import Any

from uwsim.kernels import inline
from uwsim.render.glow import blur_variance, glow_layers, haze_layers
from uwsim.render.hits import Hit
from uwsim.render.lighting import Radiance, is_on, lamp_light
from uwsim.render.simd.lanes import Floats, Vec, lane_index, minimum, parts, splat, sqrt, vec, where
from uwsim.render.simd.maths import clamp, dot, exp_vec, uniform
from uwsim.render.sky import sky_radiance
from uwsim.render.workspace import Shot

_NEAR_FIELD = 0.4  # m. Half of the samples of lamp backscatter lie within this.
_ASYMMETRY = 0.7  # Of the Henyey-Greenstein phase function, for lamps.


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
def _backscatter(shot: Shot, lamp: Any, ray: Vec, length: Floats) -> Vec:
    """One sample along each pixel's ray. A tile's sixteen cover the path, so use their mean."""
    reach = length / (length + _NEAR_FIELD)
    stretch = 1.0 / (1.0 - reach * (((lane_index() * 7) & 15) + 0.5) * (1 / 16))
    along, step = _NEAR_FIELD * (stretch - 1.0), _NEAR_FIELD * reach * stretch * stretch
    share, toward_lamp, distance = lamp_light(lamp, uniform(shot.position) + ray * along)
    spread = 1 + _ASYMMETRY**2 - 2 * _ASYMMETRY * dot(toward_lamp, ray)
    phase = (1 - _ASYMMETRY**2) / 4 / (spread * sqrt(spread))
    left = exp_vec(uniform(shot.optics.wide_loss) * -(distance + along))
    return uniform(lamp.color) * uniform(shot.optics.lamp_scatter) * left * (share * phase * step)


@inline
def to_camera(
    shot: Shot, hit: Hit, lit: Radiance, camera_daylight: Vec, focal: float
) -> tuple[Vec, Floats, Floats]:
    """The light that arrives sharp, the tile's glow, and the luminance of both."""
    optics, light, length = shot.optics, lit.light, hit.length
    is_submerged, height = shot.position[2] < optics.surface_height, parts(hit.point)[2]
    rise = height - shot.position[2]
    if not is_submerged:
        light = where(hit.code >= 0, light, sky_radiance(optics, hit.ray))
        sunk = minimum(height - optics.surface_height, 0.0)
        length, rise = length * (sunk / minimum(rise, -1e-9)), sunk

    sharp, glow = light, splat(0.0)
    if optics.wet:
        transmission, veil = through_water(optics, length, rise, camera_daylight, lit.daylight)
        variance, spread = blur_variance(length, focal)
        scattered = transmission - exp_vec(uniform(optics.beam_loss) * -length)
        # It is contrast against the water that blurs, so a dark shape's outline softens too.
        blurred = (light - uniform(optics.veil) * lit.daylight) * (scattered * spread)
        light = light * transmission + veil
        sharp, glow = light - blurred, glow_layers(blurred, variance)
        for lamp in shot.lamps:
            if is_submerged and is_on(lamp):
                haze = _backscatter(shot, lamp, hit.ray, length)
                glow, light = glow + haze_layers(haze), light + haze
    return sharp, glow, clamp(dot(light, vec(0.25, 0.6, 0.15)), 0.0, 2.0)
