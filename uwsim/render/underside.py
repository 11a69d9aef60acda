"""The water's surface from below: the sky in Snell's window, and a rippled mirror round it."""

from uwsim.kernels import inline
from uwsim.render.hits import Hit
from uwsim.render.lighting import Radiance, ripple_contrast
from uwsim.render.medium import through_water
from uwsim.render.simd.lanes import Floats, Vec, maximum, parts, sqrt, true_lanes, vec, where
from uwsim.render.simd.maths import dot, mix, uniform, unit
from uwsim.render.sky import sky_radiance
from uwsim.render.waves import wave_slopes
from uwsim.render.workspace import Shot


@inline
def fresnel(index: float, cos_in_water: Floats) -> tuple[Floats, Floats]:
    """Reflectance from below, and the cosine of the angle in air."""
    cos_in_air = sqrt(maximum(1.0 - index * index * (1.0 - cos_in_water * cos_in_water), 0.0))
    across = (index * cos_in_water - cos_in_air) / (index * cos_in_water + cos_in_air)
    along = (cos_in_water - index * cos_in_air) / (cos_in_water + index * cos_in_air)
    return 0.5 * (across * across + along * along), cos_in_air


@inline
def reflect_in_surface(shot: Shot, hit: Hit, lit: Radiance) -> tuple[Hit, Radiance, Vec]:
    """End the mirrored rays at the surface. Also returns how far the ripples turn each."""
    optics, index, flip = shot.optics, shot.optics.refractive_index, vec(1.0, 1.0, -1.0)
    mirrored, length = hit.direct_length < hit.length, hit.direct_length
    ray = where(mirrored, hit.ray * flip, hit.ray)
    point = uniform(shot.position) + ray * length
    fall = parts(hit.point)[2] - optics.surface_height
    left, veil = through_water(optics, hit.length - length, fall, vec(1, 1, 1), lit.daylight)
    light = lit.light * left + veil

    x, y, _ = parts(point * optics.wave_texels)
    slope_x, slope_y = wave_slopes(shot.waves, shot.wave_frame, x, y)
    footprint = length * hit.pixel_angle / sqrt(maximum(parts(ray)[2], 0.01))
    steepness = optics.wave_slope * ripple_contrast(optics, footprint)
    normal = unit(vec(-slope_x * steepness, -slope_y * steepness, 1.0))
    cos_in_water = maximum(dot(ray, normal), 0.01)
    if true_lanes(cos_in_water * cos_in_water > 1 - 1 / (index * index)):
        reflectance, cos_in_air = fresnel(index, cos_in_water)
        in_air = ray * index + normal * (cos_in_air - index * cos_in_water)
        # Entering the water squeezes light into a narrower cone, so the sky looks n² brighter.
        light = mix(sky_radiance(optics, in_air) * (index * index), light, reflectance)
    return (
        Hit(hit.code, point, ray, length, length, hit.pixel_angle),
        Radiance(where(mirrored, light, lit.light), where(mirrored, 1.0, lit.daylight)),
        (ray - normal * (2.0 * cos_in_water)) * flip - ray,
    )
