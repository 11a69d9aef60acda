"""The water's surface from below: the sky in Snell's window, and a rippled mirror round it."""

from typing import Any

from uwsim.kernels import inline
from uwsim.render.lighting import ripple_contrast
from uwsim.render.simd.lanes import Floats, Vec, maximum, parts, sqrt, vec
from uwsim.render.simd.maths import dot, exp, mix, uniform, unit
from uwsim.render.waves import wave_slopes
from uwsim.render.workspace import Shot


@inline
def sky_radiance(optics: Any, direction: Vec) -> Vec:
    """A sky that pales toward the horizon, with a soft sun."""
    sky = uniform(optics.sky) * mix(
        vec(2.0, 2.0, 2.0), vec(0.9, 1.2, 1.7), abs(parts(direction)[2])
    )
    off_sun = dot(direction, uniform(optics.toward_sun_in_air)) - 1.0
    return sky + uniform(optics.sun) * (12.0 * exp(off_sun * 150.0) + 0.5 * exp(off_sun * 6.0))


@inline
def fresnel(index: float, cos_in_water: Floats) -> tuple[Floats, Floats]:
    """Reflectance from below, and the cosine of the angle in air."""
    cos_in_air = sqrt(maximum(1.0 - index * index * (1.0 - cos_in_water * cos_in_water), 0.0))
    across = (index * cos_in_water - cos_in_air) / (index * cos_in_water + cos_in_air)
    along = (cos_in_water - index * cos_in_air) / (cos_in_water + index * cos_in_air)
    return 0.5 * (across * across + along * along), cos_in_air


@inline
def underside(
    shot: Shot, point: Vec, ray: Vec, footprint: Floats, mirror_image: Vec
) -> tuple[Vec, Vec]:
    """The light at points on the surface, and how far the ripples turn the mirrored ray."""
    optics, index = shot.optics, shot.optics.refractive_index
    x, y, _ = parts(point * optics.wave_texels)
    slope_x, slope_y = wave_slopes(shot.waves, shot.wave_frame, x, y)
    slanted = footprint / sqrt(maximum(parts(ray)[2], 0.01))
    steepness = optics.wave_slope * ripple_contrast(optics, slanted)
    normal = unit(vec(-slope_x * steepness, -slope_y * steepness, 1.0))
    cos_in_water = maximum(dot(ray, normal), 0.01)
    reflectance, cos_in_air = fresnel(index, cos_in_water)
    in_air = ray * index + normal * (cos_in_air - index * cos_in_water)
    # Entering the water squeezes light into a narrower cone, so the sky looks n² brighter.
    light = mix(sky_radiance(optics, in_air) * (index * index), mirror_image, reflectance)
    mirrored_back = (ray - normal * (2.0 * cos_in_water)) * vec(1.0, 1.0, -1.0)
    return light, mirrored_back - ray
