"""From a band's visible triangles to linear light, depth and labels.

Each step runs over a whole square of 16 tiles before the next, and leaves its results on a shelf.
Short loops let the processor work on several tiles at once, which one long loop would not.
"""

from uwsim.kernels import inline, kernel
from uwsim.render.glow import blur_rows
from uwsim.render.hits import Hit, locate
from uwsim.render.library import PackedSurfaces
from uwsim.render.lighting import Radiance, Sunlight, daylight_at, radiance, sunlight
from uwsim.render.materials import Fragment, Material, dress, interpolate, textured
from uwsim.render.medium import to_camera
from uwsim.render.raster import surface_plane
from uwsim.render.rays import BAND, LensTables
from uwsim.render.simd.lanes import (
    LANES,
    Ints,
    Vec,
    lane_index,
    maximum,
    minimum,
    parts,
    splat,
    total,
    true_lanes,
    truncate,
    where,
)
from uwsim.render.simd.maths import VEC_SIZE, clamp, dot, load_vec, unrotate
from uwsim.render.simd.memory import TILE, load, prefetch, put, store, store_tile, take
from uwsim.render.textures import TextureRequest
from uwsim.render.underside import reflect_in_surface
from uwsim.render.workspace import MARGIN, Band, Picture, Shot, Workspace, prefetch_pixels

# The mirrored ray starts at the surface, not at the camera, so the image moves by less than it.
_RIPPLE_PARALLAX = 0.4


@inline
def _ray(lens: LensTables, row: int, column: int) -> Vec:
    return load_vec(lens.rays, (row * lens.rays.shape[1] + column) * VEC_SIZE)


@inline
def _ripple_code(shot: Shot, lens: LensTables, turn: Vec, row: int, column: int) -> Ints:
    """The code of the water's surface: -2 - p, where the ripples show the mirror image of p."""
    fit = lens.fit[0]
    dx, dy, _ = parts(unrotate(shot.rotation, turn) * (_RIPPLE_PARALLAX * fit.focal))
    x = clamp(dx + (lane_index() & 3) + column * TILE + 0.5, 0.0, fit.width - 1)
    y = clamp(dy + (lane_index() >> 2) + row * TILE + 0.5, 0.0, fit.height - 1)
    return -2 - (truncate(y) * (lens.rays.shape[1] * TILE) + truncate(x))


@kernel
def shade(
    shot: Shot,
    library: PackedSurfaces,
    lens: LensTables,
    work: Workspace,
    band: Band,
    picture: Picture,
    index: int,
) -> None:
    hits, materials, suns, lights = (
        band.shelves[0],
        band.shelves[1],
        band.shelves[2],
        band.shelves[3],
    )
    fragments, requests = lights, suns  # Each is used up before its shelf is needed again.
    fit, far, surface = lens.fit[0], shot.settings.far, surface_plane(shot)
    columns, stride, top = lens.rays.shape[1], picture.depth.shape[1], index * TILE
    camera_daylight, brightness = daylight_at(shot.optics, splat(shot.position[2])), splat(0.0)

    for left in range(0, columns, TILE):
        for tile in range(LANES):
            in_band = ((tile >> 2) * columns + left + (tile & 3)) * LANES
            codes, inverse_range = load(band.triangles, in_band), load(band.inverse_range, in_band)
            ray = _ray(lens, top + (tile >> 2), left + (tile & 3))
            put(hits, tile, locate(shot, fit, codes, inverse_range, ray, surface))
            put(fragments, tile, interpolate(library, work, codes, ray))
        for tile in range(LANES):
            hit, fragment = take(Hit, hits, tile), take(Fragment, fragments, tile)
            material, request = dress(shot, library, fragment, hit)
            put(materials, tile, material)
            put(requests, tile, request)
        for tile in range(LANES):
            material, request = (
                take(Material, materials, tile),
                take(TextureRequest, requests, tile),
            )
            put(materials, tile, textured(library, material, request))
        for tile in range(LANES):
            hit, material = take(Hit, hits, tile), take(Material, materials, tile)
            put(suns, tile, sunlight(shot, work, hit, material.normal))
        for tile in range(LANES):
            hit, material = take(Hit, hits, tile), take(Material, materials, tile)
            put(lights, tile, radiance(shot, hit, material, take(Sunlight, suns, tile)))
            pixel = (index * BAND + tile) * stride + left * TILE
            prefetch_pixels(work, picture, pixel)
            prefetch(picture.labels, pixel + LANES - 1)

        for tile in range(LANES):
            row, column = top + (tile >> 2), left + (tile & 3)
            here, ray = (row * stride + column) * TILE, _ray(lens, row, column)
            hit = take(Hit, hits, tile)
            mirrored, codes = hit.direct_length < hit.length, hit.code
            if true_lanes(mirrored):
                direct, lit, turn = reflect_in_surface(shot, hit, take(Radiance, lights, tile))
                codes = where(mirrored, _ripple_code(shot, lens, turn, row, column), codes)
                put(hits, tile, direct)
                put(lights, tile, lit)
            depth = where(codes != -1, minimum(hit.direct_length * parts(ray)[2], far), far)
            labels = where(mirrored, -1, take(Material, materials, tile).label)
            store_tile(work.triangles, MARGIN + here, stride, codes)
            store_tile(picture.depth, here, stride, depth)
            store_tile(picture.labels, here, stride, labels)

        for tile in range(LANES):
            row, column = top + (tile >> 2), left + (tile & 3)
            hit, lit = take(Hit, hits, tile), take(Radiance, lights, tile)
            sharp, glow, luminance = to_camera(shot, hit, lit, camera_daylight, fit.focal)
            brightness += luminance * luminance
            # Where the lens has no ray, no glow is strong enough to light the pixel.
            sharp = where(dot(hit.ray, hit.ray) > 0.5, maximum(sharp, -1.0), -1.0)
            red, green, blue = parts(sharp)
            here, plane = MARGIN + (row * stride + column) * TILE, work.color.shape[1]
            store_tile(work.color, here, stride, red)
            store_tile(work.color, here + plane, stride, green)
            store_tile(work.color, here + 2 * plane, stride, blue)
            store(work.glow, (row * columns + column) * LANES, glow)

    blur_rows(work.glow, top, TILE)
    work.brightness[index] = total(brightness)
