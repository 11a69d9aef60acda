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
from uwsim.render.simd.maths import dot, rotate, rough_log2, uniform, unit
from uwsim.render.textures import sample_texture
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
    shot: Shot, library: PackedSurfaces, fragment: Fragment, hit: Hit, focal: float
) -> Material:
    normal, albedo = fragment.normal, fragment.color
    specular, exponent, emission, label = splat(0.0), splat(1.0), splat(0.0), splat(-1)
    waiting = true_lanes(fragment.instance >= 0)
    while waiting:
        index = lane(fragment.instance, first_lane(waiting))
        here, instance = fragment.instance == index, shot.instances[index]
        surface = library.surfaces[instance.surface]
        turned = rotate(instance.rotation, fragment.normal)
        facing = -dot(turned, hit.ray)
        if surface.two_sided:
            turned = where(facing < 0.0, -turned, turned)
        color = fragment.color * uniform(instance.tint)
        if surface.texture_start >= 0:
            u, v, uv_scale = parts(fragment.uv)
            # Between a slanted pixel's short and long sides, nearer the long: sharp, yet steady.
            slant = 0.7 * rough_log2(maximum(abs(facing), 0.02))
            level = uv_scale + slant - rough_log2(hit.length * (1 / (focal * instance.scale)))
            start, top = surface.texture_start, surface.texture_level
            color *= sample_texture(library.texels, start, top, u, v, level, here)
        normal, albedo = where(here, turned, normal), where(here, color, albedo)
        specular = where(here, surface.specular, specular)
        exponent = where(here, surface.exponent, exponent)
        emission = where(here, instance.emission, emission)
        label = where(here, instance.label, label)
        waiting &= ~true_lanes(here)
    return Material(normal, albedo, specular, exponent, emission, label)
