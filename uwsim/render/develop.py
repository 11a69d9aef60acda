"""From linear light to the picture: ripples, antialiasing, glow, exposure and noise."""

import math

import numpy as np

from uwsim.kernels import inline, kernel
from uwsim.render.antialias import antialiased
from uwsim.render.glow import blur_columns, glow_across, glow_between
from uwsim.render.rays import BAND, LensTables
from uwsim.render.simd.lanes import (
    LANES,
    Floats,
    Vec,
    lane_index,
    parts,
    sqrt,
    true_lanes,
    truncate,
    vec,
    where,
)
from uwsim.render.simd.maths import clamp, dot, scramble, unpack
from uwsim.render.simd.memory import TILE, gather, load, store_rgb
from uwsim.render.snow import draw_snow
from uwsim.render.workspace import MARGIN, Picture, Shot, Workspace, prefetch_pixels
from uwsim.srgb import TOE, TOE_SLOPE, to_srgb

_MID_GREY = 0.34
_MAX_GAIN = 16.0
_ROOTS = np.linspace(math.sqrt(TOE), 1, 200)
_C4, _C3, _C2, _C1, _C0 = np.polyfit(_ROOTS, to_srgb(_ROOTS**2), 4).tolist()


@kernel
def meter(shot: Shot, work: Workspace) -> None:
    """The steps that need the whole picture: finish the glow, and choose the gain."""
    blur_columns(work.glow)
    gain = shot.settings.exposure + 0.0
    if shot.settings.auto_exposure:
        # The root mean square heeds bright patches, so a lamp's pool of light does not burn out.
        level = math.sqrt(work.brightness.sum() / work.glow.size)
        gain *= _MID_GREY / max(level, _MID_GREY / _MAX_GAIN)
    work.state[0].gain = gain


@inline
def _rippled(work: Workspace, pixel: int, color: Vec) -> Vec:
    codes = load(work.triangles, MARGIN + pixel)
    if not true_lanes(codes < -1):
        return color
    source = where(codes < -1, MARGIN - 2 - codes, MARGIN)
    # What stands in front of the surface is no part of its mirror image.
    moved = (codes < -1) & (gather(work.triangles, source, 1)[0] < -1)
    plane = work.color.shape[1]
    (red,), (green,) = gather(work.color, source, 1), gather(work.color, source + plane, 1)
    return where(moved, vec(red, green, gather(work.color, source + 2 * plane, 1)[0]), color)


@inline
def _encoded(linear: Floats) -> Floats:
    """sRGB, clipped to 0..1, and within one 8-bit step of the exact curve."""
    linear = clamp(linear, 0.0, 1.0)
    root = sqrt(linear)
    curve = _C0 + root * (_C1 + root * (_C2 + root * (_C3 + root * _C4)))
    return where(linear < TOE, TOE_SLOPE * linear, curve)


@inline
def _noise(key: int) -> Vec:
    """Unit variance, mostly in brightness, as after a camera's own colour filtering."""
    each = unpack(scramble(lane_index() + key), 10) * (1 / 1023) - 0.5
    return (dot(each, vec(1, 1, 1)) + each) * math.sqrt(2)


@kernel
def develop(shot: Shot, lens: LensTables, work: Workspace, picture: Picture, band: int) -> None:
    fit, settings, gain = lens.fit[0], shot.settings, work.state[0].gain
    stride = picture.depth.shape[1]
    falloff = settings.vignetting * 4 / (fit.width**2 + fit.height**2)
    noise = settings.noise * math.sqrt(gain)
    noise_key = (shot.seed * 7919 + int(shot.time * 1e4)) * 0x9E3779B1
    for tile_row in range(band * BAND // TILE, (band + 1) * BAND // TILE):
        for x in range(0, stride, LANES):
            above = glow_across(work.glow, tile_row - 1, x // TILE)
            level = glow_across(work.glow, tile_row, x // TILE)
            below = glow_across(work.glow, tile_row + 1, x // TILE)
            across = lane_index() + (x - fit.center[0])
            for y in range(tile_row * TILE, min((tile_row + 1) * TILE, fit.height)):
                pixel = y * stride + x
                prefetch_pixels(work, picture, pixel + TILE * stride)
                light = _rippled(work, pixel, antialiased(lens, work, picture, x, y))
                light += glow_between(above, level, below, y & (TILE - 1))
                vignette = 1.0 - falloff * (across * across + (y - fit.center[1]) ** 2)
                red, green, blue = parts(light * (gain * clamp(vignette, 0.0, 1.0)))
                value = vec(_encoded(red), _encoded(green), _encoded(blue))
                if noise > 0:
                    value += _noise(noise_key + pixel) * noise
                red, green, blue = parts(clamp(value * 255.0 + 0.5, 0.0, 255.0))
                packed = truncate(red) | truncate(green) << 8 | truncate(blue) << 16
                store_rgb(picture.rgb, 3 * pixel, packed)
    draw_snow(work, picture, band)
