"""From the triangles of a tile to each pixel's normal, colour and label."""

from typing import NamedTuple

from uwsim.kernels import inline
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


class Material(NamedTuple):
    normal: Vec  # World axes.
    albedo: Vec
    specular: Floats
    exponent: Floats
    emission: Floats
    label: Ints


@inline
def _interpolate(
    library: PackedSurfaces, work: Workspace, codes: Ints, ray_in_camera: Vec
) -> tuple[Ints, Vec, Vec, Vec]:
    """Instance, normal, colour and uv. Most tiles hold one triangle, so each takes its turn."""
    instance, normal, color, uv = splat(-1), vec(0, 0, 1), vec(0, 0, 0), vec(0, 0, 0)
    waiting = true_lanes(codes >= 0)
    while waiting:
        code = lane(codes, first_lane(waiting))
        here, triangle = codes == code, code >> 1
        slot = work.slots[triangle >> 4]
        edges, _ = planes_of(work.planes, triangle)
        a, b = dot(edges[0], ray_in_camera), dot(edges[1], ray_in_camera)
        c = dot(edges[2], ray_in_camera)
        scale = 1.0 / maximum(a + b + c, 1e-30)
        a, b, c = a * scale, b * scale, c * scale
        start = (slot.block * LANES + (triangle & (LANES - 1))) * 3 * CORNER_SIZE

        def blend(offset: int, a: Floats, b: Floats, c: Floats) -> Vec:
            first = uniform(library.attributes, offset, 1) * a
            second = uniform(library.attributes, offset + CORNER_SIZE, 1) * b
            return first + second + uniform(library.attributes, offset + 2 * CORNER_SIZE, 1) * c

        instance = where(here, slot.instance, instance)
        normal = where(here, blend(start, a, b, c), normal)
        color = where(here, blend(start + 3, a, b, c), color)
        uv = where(here, blend(start + 6, a, b, c), uv)
        waiting &= ~true_lanes(here)
    return instance, normal, color, uv


@inline
def look_up_materials(
    shot: Shot,
    library: PackedSurfaces,
    work: Workspace,
    codes: Ints,
    ray_in_camera: Vec,
    ray: Vec,
    footprint: Floats,
) -> Material:
    """`ray` is in world axes, and `footprint` is the width of a pixel at the hit, in metres."""
    instances, normal, albedo, uv = _interpolate(library, work, codes, ray_in_camera)
    normal = unit(normal)
    specular, exponent, emission, label = splat(0.0), splat(1.0), splat(0.0), splat(-1)
    waiting = true_lanes(instances >= 0)
    while waiting:
        index = lane(instances, first_lane(waiting))
        here, instance = instances == index, shot.instances[index]
        surface = library.surfaces[instance.surface]
        turned = rotate(instance.rotation, normal)
        facing = -dot(turned, ray)
        if surface.two_sided:
            turned = where(facing < 0.0, -turned, turned)
        color = albedo * uniform(instance.tint)
        if surface.texture_start >= 0:
            u, v, uv_scale = parts(uv)
            # Between a slanted pixel's short and long sides, nearer the long: sharp, yet steady.
            slant = 0.7 * rough_log2(maximum(abs(facing), 0.02))
            level = uv_scale + slant - rough_log2(footprint * (1 / instance.scale))
            start, top = surface.texture_start, surface.texture_level
            color *= sample_texture(library.texels, start, top, u, v, level, here)
        normal, albedo = where(here, turned, normal), where(here, color, albedo)
        specular = where(here, surface.specular, specular)
        exponent = where(here, surface.exponent, exponent)
        emission = where(here, instance.emission, emission)
        label = where(here, instance.label, label)
        waiting &= ~true_lanes(here)
    return Material(normal, albedo, specular, exponent, emission, label)
