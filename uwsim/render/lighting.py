"""The light that leaves a surface: from the sun through the ripples, the sky, and lamps."""

from typing import Any

from uwsim.kernels import inline
from uwsim.render.materials import Material
from uwsim.render.shadows import sunlit
from uwsim.render.simd.lanes import Floats, Vec, maximum, parts, splat, sqrt, true_lanes, where
from uwsim.render.simd.maths import clamp, dot, exp, exp_vec, mix, uniform
from uwsim.render.waves import TEXELS_PER_WAVELENGTH, caustic_gain
from uwsim.render.workspace import Shot, Workspace

_UPWELLING = 0.3  # Light from below, as a share of all the light from above.
_SHADE = 0.35  # Share of the diffuse light that comes from near the sun, and so is shadowed too.
_LAMP_RADIUS = 0.1  # m. It keeps the inverse square finite.


@inline
def is_on(lamp: Any) -> bool:
    return lamp.color[0] + lamp.color[1] + lamp.color[2] > 0


@inline
def lamp_light(lamp: Any, point: Vec) -> tuple[Floats, Vec, Floats]:
    """The share of a lamp's light that reaches a point in air, the way to it, and how far it is."""
    offset = uniform(lamp.position) - point
    squared = dot(offset, offset) + 1e-12
    distance = sqrt(squared)
    toward = offset * (1.0 / distance)
    inward = -dot(toward, uniform(lamp.direction)) - lamp.cos_edge
    beam = clamp(inward * (1.3 / (1 - lamp.cos_edge)), 0.0, 1.0)
    return beam * beam * (3.0 - 2.0 * beam) / (squared + _LAMP_RADIUS**2), toward, distance


@inline
def ripple_contrast(optics: Any, footprint: Floats) -> Floats:
    """Ripples that are finer than a pixel average out, and would only flicker if sampled."""
    return clamp(1.15 - footprint * (optics.wave_texels * 3 / TEXELS_PER_WAVELENGTH), 0.0, 1.0)


@inline
def _caustics(shot: Shot, point: Vec, depth: Floats, footprint: Floats) -> Floats:
    optics = shot.optics
    toward_sun = uniform(optics.toward_sun)
    x, y, _ = parts(
        (point + toward_sun * (depth * (1 / optics.toward_sun[2]))) * optics.wave_texels
    )
    gain = caustic_gain(shot.waves, shot.wave_frame, x, y, depth * optics.wave_focus)
    return mix(1.0, gain, ripple_contrast(optics, footprint))


@inline
def _reflected(material: Material, ray: Vec, toward_light: Vec) -> Vec:
    """Lambert plus Blinn-Phong, for unit light."""
    halfway = toward_light - ray
    aligned = dot(material.normal, halfway) / sqrt(dot(halfway, halfway) + 1e-12)
    highlight = material.specular * exp((aligned - 1.0) * material.exponent)
    return (material.albedo + highlight) * maximum(dot(material.normal, toward_light), 0.0)


@inline
def radiance(
    shot: Shot,
    work: Workspace,
    material: Material,
    point: Vec,
    ray: Vec,
    footprint: Floats,
    daylight: Vec,
) -> Vec:
    """`daylight` is the share of the surface's light that is left at each point's depth."""
    optics = shot.optics
    depth = maximum(optics.surface_height - parts(point)[2], 0.0)
    sun, sky, toward_sun = uniform(optics.sun), uniform(optics.sky), uniform(optics.toward_sun)
    beam = exp(depth * -optics.sun_spread)
    lit = sunlit(work, point, material.normal)
    direct = beam * lit
    if optics.wave_focus > 0 and true_lanes(direct > 0.002):
        facing = maximum(abs(dot(material.normal, ray)), 0.02)
        direct *= _caustics(shot, point, depth, footprint / sqrt(facing))

    level_sun = sun * optics.toward_sun[2]
    from_above = (sky + level_sun * (1.0 - beam)) * mix(1.0 - _SHADE, 1.0, lit)
    up = 0.5 + 0.5 * parts(material.normal)[2]
    diffuse = mix((sky + level_sun) * _UPWELLING, from_above, up)
    light = material.albedo * diffuse + _reflected(material, ray, toward_sun) * sun * direct
    light = light * daylight + material.albedo * material.emission

    for lamp in shot.lamps:
        if is_on(lamp):
            share, toward_lamp, distance = lamp_light(lamp, point)
            wet = where(depth > 0.0, distance, splat(0.0))
            arriving = uniform(lamp.color) * exp_vec(uniform(optics.wide_loss) * -wet) * share
            light += _reflected(material, ray, toward_lamp) * arriving
    return light
