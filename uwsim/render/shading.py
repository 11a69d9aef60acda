"""From a band's visible triangles to linear light, depth and labels.

Where a pixel shows the water's surface, its triangle code becomes -2 - p: p is the pixel whose
mirror image the ripples bring here.
"""

from uwsim.kernels import inline, kernel
from uwsim.render.glow import blur_line, blur_variance, glow_layers, haze_layers
from uwsim.render.library import PackedSurfaces
from uwsim.render.lighting import is_on, radiance
from uwsim.render.materials import look_up_materials
from uwsim.render.medium import daylight_at, lamp_backscatter, through_water
from uwsim.render.raster import surface_plane
from uwsim.render.rays import LensTables
from uwsim.render.simd.lanes import (
    LANES,
    Floats,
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
    vec,
    where,
)
from uwsim.render.simd.maths import (
    VEC_SIZE,
    clamp,
    dot,
    exp_vec,
    load_vec,
    rotate,
    uniform,
    unrotate,
)
from uwsim.render.simd.memory import TILE, load, store, store_tile
from uwsim.render.snow import draw_snow
from uwsim.render.underside import sky_radiance, underside
from uwsim.render.workspace import MARGIN, Band, Picture, Shot, Workspace

_ENDLESS = 2000.0  # m. The path of a ray that hits nothing.
# The mirrored ray starts at the surface, not at the camera, so the image moves by less than it.
_RIPPLE_PARALLAX = 0.4


@inline
def _ripple_source(shot: Shot, lens: LensTables, turn: Vec, row: int, column: int) -> Ints:
    fit = lens.fit[0]
    dx, dy, _ = parts(unrotate(shot.rotation, turn) * (_RIPPLE_PARALLAX * fit.focal))
    x = clamp(dx + (lane_index() & 3) + column * TILE + 0.5, 0.0, fit.width - 1)
    y = clamp(dy + (lane_index() >> 2) + row * TILE + 0.5, 0.0, fit.height - 1)
    return truncate(y) * (lens.rays.shape[1] * TILE) + truncate(x)


@inline
def _to_camera(
    shot: Shot, light: Vec, length: Floats, rise: Floats, daylights: tuple[Vec, Vec], focal: float
) -> tuple[Vec, Vec, Floats]:
    """Carry light through the water: what arrives sharp, what arrives blurred, and how blurred."""
    optics = shot.optics
    transmission, veil = through_water(optics, length, rise, daylights[0], daylights[1])
    variance, spread = blur_variance(length, focal)
    scattered = transmission - exp_vec(uniform(optics.beam_loss) * -length)
    # It is contrast against the water that blurs, so a dark shape's outline softens too.
    blurred = (light - uniform(optics.veil) * daylights[1]) * (scattered * spread)
    return light * transmission + veil - blurred, blurred, variance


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
    optics, focal, columns = shot.optics, lens.fit[0].focal, lens.rays.shape[1]
    camera, camera_height = uniform(shot.position), shot.position[2]
    camera_daylight, wet_plane = daylight_at(optics, splat(camera_height)), surface_plane(shot)
    is_submerged, lamps_on = camera_height < optics.surface_height, False
    for lamp in shot.lamps:
        lamps_on |= is_on(lamp)
    brightness = splat(0.0)

    for row in range(index * TILE, (index + 1) * TILE):
        for column in range(columns):
            in_band = ((row & (TILE - 1)) * columns + column) * LANES
            codes, inverse_range = load(band.triangles, in_band), load(band.inverse_range, in_band)
            ray_in_camera = load_vec(lens.rays, (row * columns + column) * VEC_SIZE)
            ray, hit = rotate(shot.rotation, ray_in_camera), codes >= 0
            length = where(hit, 1.0 / inverse_range, _ENDLESS)
            inverse_surface_range = dot(wet_plane, ray_in_camera)
            mirrored = inverse_surface_range * length > 1.0
            x, y, height = parts(camera + ray * length)
            height = where(mirrored, 2 * optics.surface_height - height, height)
            daylight = daylight_at(optics, height)

            light, label = vec(0, 0, 0), splat(-1)
            if true_lanes(hit):
                arriving = where(mirrored, ray * vec(1.0, 1.0, -1.0), ray)
                footprint, point = length * (1 / focal), vec(x, y, height)
                material = look_up_materials(
                    shot, library, work, codes, ray_in_camera, arriving, footprint
                )
                light = radiance(shot, work, material, point, arriving, footprint, daylight)
                label = where(mirrored, -1, material.label)
            if not is_submerged:
                light = where(hit, light, sky_radiance(optics, ray))

            if true_lanes(mirrored):
                to_surface = where(mirrored, 1.0 / inverse_surface_range, length)
                fall = height - optics.surface_height
                left, veil = through_water(
                    optics, length - to_surface, fall, vec(1, 1, 1), daylight
                )
                on_surface = camera + ray * to_surface
                rippled, turn = underside(
                    shot, on_surface, ray, to_surface * (1 / focal), light * left + veil
                )
                light, daylight = where(mirrored, rippled, light), where(mirrored, 1.0, daylight)
                length, height = to_surface, parts(on_surface)[2]
                codes = where(mirrored, -2 - _ripple_source(shot, lens, turn, row, column), codes)
            depth = minimum(length * parts(ray_in_camera)[2], shot.settings.far)
            depth = where(hit | mirrored, depth, shot.settings.far)

            blurred, glow = vec(0, 0, 0), splat(0.0)
            if optics.wet:
                rise = height - camera_height
                if not is_submerged:
                    sunk = minimum(height - optics.surface_height, 0.0)
                    length, rise = length * (sunk / minimum(rise, -1e-9)), sunk
                daylights = camera_daylight, daylight
                light, blurred, variance = _to_camera(shot, light, length, rise, daylights, focal)
                glow = glow_layers(blurred, variance)
                if lamps_on and is_submerged:
                    glow += haze_layers(lamp_backscatter(shot, ray, length))
            brightness += clamp(dot(light + blurred, vec(0.25, 0.6, 0.15)), 0.0, 1.0)

            stride = columns * TILE
            here = (row * stride + column) * TILE
            # Where the lens has no ray, no glow is strong enough to light the pixel.
            light = where(dot(ray_in_camera, ray_in_camera) > 0.5, maximum(light, -1.0), -1.0)
            for channel, plane in enumerate(parts(light)):
                store_tile(work.color, channel * work.color.shape[1] + MARGIN + here, stride, plane)
            store_tile(work.triangles, MARGIN + here, stride, codes)
            store_tile(picture.depth, here, stride, depth)
            store_tile(picture.labels, here, stride, label)
            store(work.glow, (row * columns + column) * LANES, glow)
        blur_line(work.glow, row * columns, 1, columns, False)
    work.brightness[index] = total(brightness)
    draw_snow(work, picture, index)
