"""Antialiasing from geometry: colour blends by where an edge crosses between two pixel centres.

Depth and labels keep their one sample, so they are never a mixture.
"""

import numpy as np

from uwsim.kernels import inline
from uwsim.render.rays import LensTables
from uwsim.render.simd.lanes import (
    LANES,
    Floats,
    Ints,
    Vec,
    first_lane,
    lane,
    lane_index,
    maximum,
    parts,
    splat,
    true_lanes,
    vec,
    where,
)
from uwsim.render.simd.maths import VEC_SIZE
from uwsim.render.simd.memory import load, peek
from uwsim.render.triangles import PLANES_SIZE
from uwsim.render.workspace import MARGIN, Picture, Workspace

_UNKNOWN_SHARE = 0.125  # The mean share of a neighbour, if the edge may lie anywhere between.
_MIN_CONTRAST = 0.08


@inline
def color_at(color: np.ndarray, pixel: int) -> Vec:
    start, plane = MARGIN + pixel, color.shape[1]
    return vec(load(color, start), load(color, start + plane), load(color, start + 2 * plane))


@inline
def _edge_value(lens: LensTables, work: Workspace, edge: int, x: int, y: int) -> float:
    ray = ((y >> 2) * lens.rays.shape[1] + (x >> 2)) * VEC_SIZE + (y & 3) * 4 + (x & 3)
    value = np.float32(0)
    for axis in range(3):
        value += peek(work.planes, edge + axis * LANES) * peek(lens.rays, ray + axis * LANES)
    return float(value)


@inline
def _reach(lens: LensTables, work: Workspace, code: int, x: int, y: int, dx: int, dy: int) -> float:
    """How far the triangle in a pixel goes toward the next: 1 or more if it covers that too."""
    start, reach = (code >> 5) * PLANES_SIZE + (code >> 1 & (LANES - 1)), 2.0
    for edge in range(start, start + 3 * VEC_SIZE, VEC_SIZE):
        here = _edge_value(lens, work, edge, x, y)
        there = _edge_value(lens, work, edge, x + dx, y + dy)
        reach = min(reach, here / (here - there) if there < 0 else 2.0)
    return reach


@inline
def _share(
    lens: LensTables, work: Workspace, picture: Picture, x: int, y: int, dx: int, dy: int
) -> Floats:
    """How much of each of 16 pixels is really covered by what its neighbour at (dx, dy) shows."""
    fit, stride = lens.fit[0], picture.depth.shape[1]
    if not 0 <= y + dy < fit.height:
        return splat(0.0)
    here, step = y * stride + x, dy * stride + dx
    codes, others = load(work.triangles, MARGIN + here), load(work.triangles, MARGIN + here + step)
    beside = lane_index() + (x + dx)
    differs = (
        (codes != others) & (maximum(codes, others) >= 0) & (beside >= 0) & (beside < fit.width)
    )
    if not true_lanes(differs):
        return splat(0.0)
    color, other = color_at(work.color, here), color_at(work.color, here + step)
    red, green, blue = parts(abs(color - other) - _MIN_CONTRAST * abs(color + other))
    differs &= maximum(maximum(red, green), blue) > 0.0

    share = where(differs, _UNKNOWN_SHARE, splat(0.0))
    lanes = true_lanes(differs & (_is_large(codes) | _is_large(others)))
    while lanes:
        i = first_lane(lanes)
        code, other_code = lane(codes, i), lane(others, i)
        nearer = peek(picture.depth, here + i) <= peek(picture.depth, here + i + step)
        if other_code < 0 or (nearer and code >= 0):
            boundary = _reach(lens, work, code, x + i, y, dx, dy) if code & 1 else 2.0
        else:
            back = _reach(lens, work, other_code, x + i + dx, y + dy, -dx, -dy)
            boundary = 1 - back if other_code & 1 else 2.0
        if 0 <= boundary <= 1:
            share = where(lane_index() == i, max(0.5 - boundary, 0.0), share)
        lanes &= lanes - 1
    return share


@inline
def _is_large(codes: Ints) -> Ints:
    return (codes >= 0) & ((codes & 1) == 1)


@inline
def antialiased(lens: LensTables, work: Workspace, picture: Picture, x: int, y: int) -> Vec:
    """The linear colour of 16 pixels of a row."""
    stride = picture.depth.shape[1]
    color, here = color_at(work.color, y * stride + x), MARGIN + y * stride + x
    up, down = here - stride * (y > 0), here + stride * (y < lens.fit[0].height - 1)
    codes = load(work.triangles, here)
    on_edge = (codes != load(work.triangles, here - 1)) | (codes != load(work.triangles, here + 1))
    on_edge |= (codes != load(work.triangles, up)) | (codes != load(work.triangles, down))
    if not true_lanes(on_edge):
        return color

    change, sideways, upright = vec(0, 0, 0), splat(0.0), splat(0.0)
    for dx, dy in ((-1, 0), (1, 0), (0, -1), (0, 1)):
        share = _share(lens, work, picture, x, y, dx, dy)
        if true_lanes(share > 0.0):
            change += (color_at(work.color, (y + dy) * stride + x + dx) - color) * share
            sideways, upright = (sideways, upright + share) if dy else (sideways + share, upright)
    # A slanted edge is met both sideways and upright, but covers the pixel only once.
    return color + change * (maximum(sideways, upright) / (sideways + upright + 1e-9))
