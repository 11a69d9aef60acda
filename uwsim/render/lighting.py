"""The light that leaves a surface: from the sun through the ripples, the sky, and lamps."""

from typing import Any, NamedTuple

from uwsim.kernels import inline
from uwsim.render.hits import Hit
from uwsim.render.materials import Material
from uwsim.render.shadows import sunlit
from uwsim.render.simd.lanes import Floats, Vec, maximum, parts, splat, sqrt, true_lanes, where
from uwsim.render.simd.maths import clamp, dot, exp, exp_vec, mix, uniform
from uwsim.render.waves import TEXELS_PER_WAVELENGTH, caustic_gain
from uwsim.render.workspace import Shot, Workspace

_UPWELLING = 0.4  # Light from below, as a share of all the light from above.
_SHADE = 0.35  # Share of the diffuse light that comes from near the sun, and so is shadowed too.
_LAMP_RADIUS = 0.1  # m. It keeps the inverse square finite.


class Sunlight(NamedTuple):
    unshadowed: Floats
    caustic_gain: Floats


class Radiance(NamedTuple):
    light: Vec
    daylight: Vec  # The share of the surface's light that is left at this depth.


@inline
def daylight_at(optics: Any, height: Floats) -> Vec:
    """The share of the surface's light that is left at a height in the world."""
    return exp_vec(uniform(optics.depth_loss) * -maximum(optics.surface_height - height, 0.0))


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
def sunlight(shot: Shot, work: Workspace, hit: Hit, normal: Vec) -> Sunlight:
    optics, toward_sun = shot.optics, uniform(shot.optics.toward_sun)
    # The map is unsure where the sun only grazes a surface, so the shade has closed in by then.
    lit = clamp(dot(normal, toward_sun) * 5.0 - 0.25, 0.0, 1.0)
    if not true_lanes((lit > 0.0) & (hit.code >= 0)):
        return Sunlight(lit, splat(1.0))
    lit *= sunlit(work, hit.point, normal)
    if optics.wave_focus == 0:
        return Sunlight(lit, splat(1.0))
    depth = maximum(optics.surface_height - parts(hit.point)[2], 0.0)
    entry = hit.point + toward_sun * (depth * (1 / optics.toward_sun[2]))
    x, y, _ = parts(entry * optics.wave_texels)
    gain = caustic_gain(shot.waves, shot.wave_frame, x, y, depth * optics.wave_focus)
    footprint = hit.length * hit.pixel_angle / sqrt(maximum(abs(dot(normal, hit.ray)), 0.02))
    return Sunlight(lit, mix(1.0, gain, ripple_contrast(optics, footprint)))


@inline
def _reflected(material: Material, ray: Vec, toward_light: Vec) -> Vec:
    """Lambert plus Blinn-Phong, for unit light."""
    halfway = toward_light - ray
    aligned = dot(material.normal, halfway) / sqrt(dot(halfway, halfway) + 1e-12)
    highlight = material.specular * exp((aligned - 1.0) * material.exponent)
    return (material.albedo + highlight) * maximum(dot(material.normal, toward_light), 0.0)


@inline
def radiance(shot: Shot, hit: Hit, material: Material, sunshine: Sunlight) -> Radiance:
    optics, height = shot.optics, parts(hit.point)[2]
    depth, daylight = maximum(optics.surface_height - height, 0.0), daylight_at(optics, height)
    sun, sky, toward_sun = uniform(optics.sun), uniform(optics.sky), uniform(optics.toward_sun)
    beam, level_sun = exp(depth * -optics.sun_spread), sun * optics.toward_sun[2]
    direct = sun * (beam * sunshine.unshadowed * sunshine.caustic_gain)
    from_above = (sky + level_sun * (1.0 - beam)) * mix(1.0 - _SHADE, 1.0, sunshine.unshadowed)
    diffuse = mix((sky + level_sun) * _UPWELLING, from_above, 0.5 + 0.5 * parts(material.normal)[2])
    light = material.albedo * diffuse + _reflected(material, hit.ray, toward_sun) * direct
    light = light * daylight + material.albedo * material.emission

    for lamp in shot.lamps:
        if is_on(lamp):
            share, toward_lamp, distance = lamp_light(lamp, hit.point)
            wet = where(depth > 0.0, distance, 0.0)
            arriving = uniform(lamp.color) * exp_vec(uniform(optics.wide_loss) * -wet) * share
            light += _reflected(material, hit.ray, toward_lamp) * arriving
    return Radiance(light, daylight)
