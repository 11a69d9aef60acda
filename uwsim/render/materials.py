"""From the triangles of a tile to each pixel's normal, colour and label.

Most tiles hold a single triangle, so each triangle or instance takes a turn in all the lanes.
"""

from typing import NamedTuple

from uwsim.kernels import inline
from uwsim.render.hits import Hit
from uwsim.render.library import CORNER_SIZE, PackedSurfaces
from uwsim.render.raster import planes_of
from uwsim.render.simd.lanes import (
    LANES,
    Floats,
    Ints,
    Vec,
    first_lane,
    lane,
    maximum,
    parts,
    splat,
    true_lanes,
    vec,
    where,
)
from uwsim.render.simd.maths import clamp, dot, rotate, rough_log2, uniform, unit
from uwsim.render.textures import TextureRequest, sample_texture
from uwsim.render.workspace import Shot, Workspace


class Fragment(NamedTuple):
    """A surface's attributes, interpolated; see `library`."""

    instance: Ints
    normal: Vec
    color: Vec
    uv: Vec


class Material(NamedTuple):
    normal: Vec  # World axes.
    albedo: Vec
    specular: Floats
    exponent: Floats
    emission: Floats
    label: Ints


@inline
def _blend(library: PackedSurfaces, start: int, weights: Vec) -> Vec:
    a, b, c = parts(weights)
    first = uniform(library.attributes, start, 1) * a
    second = uniform(library.attributes, start + CORNER_SIZE, 1) * b
    return first + second + uniform(library.attributes, start + 2 * CORNER_SIZE, 1) * c


@inline
def interpolate(library: PackedSurfaces, work: Workspace, codes: Ints, ray: Vec) -> Fragment:
    """`ray` is in the camera's axes."""
    instance, normal, color, uv = splat(-1), vec(0, 0, 1), vec(0, 0, 0), vec(0, 0, 0)
    summed, waiting = splat(1.0), true_lanes(codes >= 0)
    while waiting:
        code = lane(codes, first_lane(waiting))
        here, triangle = codes == code, code >> 1
        slot = work.slots[triangle >> 4]
        edges, _ = planes_of(work.planes, triangle)
        weights = vec(dot(edges[0], ray), dot(edges[1], ray), dot(edges[2], ray))
        start = (slot.block * LANES + (triangle & (LANES - 1))) * 3 * CORNER_SIZE
        instance = where(here, slot.instance, instance)
        summed = where(here, dot(weights, vec(1, 1, 1)), summed)
        normal = where(here, _blend(library, start, weights), normal)
        color = where(here, _blend(library, start + 3, weights), color)
        uv = where(here, _blend(library, start + 6, weights), uv)
        waiting &= ~true_lanes(here)
    scale = 1.0 / maximum(summed, 1e-30)
    return Fragment(instance, unit(normal * scale), color * scale, uv * scale)


@inline
def dress(
    shot: Shot, library: PackedSurfaces, fragment: Fragment, hit: Hit
) -> tuple[Material, TextureRequest]:
    """The material lacks its texture, which `textured` adds."""
    normal, albedo, scale = fragment.normal, fragment.color, splat(1.0)
    specular, exponent, emission, label = splat(0.0), splat(1.0), splat(0.0), splat(-1)
    start, top = splat(-1), splat(0)
    waiting = true_lanes(fragment.instance >= 0)
    while waiting:
        index = lane(fragment.instance, first_lane(waiting))
        here, instance = fragment.instance == index, shot.instances[index]
        surface = library.surfaces[instance.surface]
        turned = rotate(instance.rotation, fragment.normal)
        if surface.two_sided:
            turned = where(dot(turned, hit.ray) > 0.0, -turned, turned)
        normal = where(here, turned, normal)
        albedo = where(here, fragment.color * uniform(instance.tint), albedo)
        specular = where(here, surface.specular * instance.gloss, specular)
        exponent = where(here, surface.exponent * instance.gloss, exponent)
        emission = where(here, instance.emission, emission)
        label, scale = where(here, instance.label, label), where(here, instance.scale, scale)
        start = where(here, surface.texture_start, start)
        top = where(here, surface.texture_level, top)
        waiting &= ~true_lanes(here)

    u, v, uv_scale = parts(fragment.uv)
    # Between a slanted pixel's short and long sides, nearer the long: sharp, yet steady.
    slant = 0.8 * rough_log2(maximum(abs(dot(normal, hit.ray)), 0.02))
    level = uv_scale + slant + rough_log2(scale) - rough_log2(hit.length * hit.pixel_angle)
    material = Material(normal, albedo, specular, exponent, emission, label)
    return material, TextureRequest(start, u, v, clamp(level, 0.0, top))


@inline
def textured(library: PackedSurfaces, material: Material, request: TextureRequest) -> Material:
    albedo = material.albedo * sample_texture(library.texels, request)
    normal, _, specular, exponent, emission, label = material
    return Material(normal, albedo, specular, exponent, emission, label)
