"""Finding the nearest triangle along each ray of a band.

A triangle's code is 2 (16 slot + lane), plus 1 if it is large; -1 is none.
"""

import numpy as np

from uwsim.kernels import inline, kernel
from uwsim.render.rays import LensTables
from uwsim.render.simd.lanes import (
    LANES,
    Floats,
    Mask,
    Vec,
    first_lane,
    lane_index,
    maximum,
    minimum,
    parts,
    splat,
    sqrt,
    true_lanes,
    where,
)
from uwsim.render.simd.maths import VEC_SIZE, dot, load_vec, uniform
from uwsim.render.simd.memory import TILE, load, peek, store
from uwsim.render.triangles import PLANES_SIZE
from uwsim.render.workspace import Band, Shot, Workspace

Edges = tuple[Vec, Vec, Vec]

_FEW_TILES = 8  # A box of more is searched by cones first.


@inline
def planes_of(planes: np.ndarray, triangle: int) -> tuple[Edges, Vec]:
    """The edges and inverse-range plane of triangle number 16 slot + lane, in every lane."""
    start = (triangle >> 4) * PLANES_SIZE + (triangle & (LANES - 1))
    edges = (
        uniform(planes, start, LANES),
        uniform(planes, start + VEC_SIZE, LANES),
        uniform(planes, start + 2 * VEC_SIZE, LANES),
    )
    return edges, uniform(planes, start + 3 * VEC_SIZE, LANES)


@inline
def is_inside(edges: Edges, ray: Vec) -> Mask:
    return minimum(minimum(dot(edges[0], ray), dot(edges[1], ray)), dot(edges[2], ray)) >= 0.0


@inline
def surface_plane(shot: Shot) -> Vec:
    """Its dot product with a ray is the inverse range to the water's surface, seen from below."""
    depth = shot.optics.surface_height - shot.position[2]
    return uniform(shot.rotation, 6, 1) * (1.0 / depth if depth > 0 else 0.0)


@inline
def _clip_scale(ray: Vec) -> Floats:
    """Near and far limit the depth, except far off a fisheye's axis, where it means little."""
    return maximum(parts(ray)[2], 0.2)


@inline
def _touched(cones: np.ndarray, index: int, edges: Edges, lengths: tuple[Floats, ...]) -> Mask:
    axis, radius = load_vec(cones, index * 4 * LANES), load(cones, (index * 4 + 3) * LANES)
    touched = dot(edges[0], axis) + radius * lengths[0] >= 0.0
    touched &= dot(edges[1], axis) + radius * lengths[1] >= 0.0
    return touched & (dot(edges[2], axis) + radius * lengths[2] >= 0.0)


@inline
def _draw_triangle(
    lens: LensTables, work: Workspace, band: Band, index: int, code: int, near: float, wet: Vec
) -> None:
    """`wet` is the surface's plane, negated for a mirror image, which lies beyond it."""
    triangle, columns, first_row = code >> 1, lens.rays.shape[1], index * TILE
    edges, plane = planes_of(work.planes, triangle)
    is_mirrored = triangle >= len(work.slots) // 2 * LANES
    this_side = wet - plane if is_mirrored else plane - wet

    def fill(row: int, column: int) -> None:
        ray = load_vec(lens.rays, ((first_row + row) * columns + column) * VEC_SIZE)
        here = (row * columns + column) * LANES
        inverse_range, nearest = dot(plane, ray), load(band.inverse_range, here)
        # Of coincident surfaces the later wins, as in MuJoCo's renderer.
        wins = is_inside(edges, ray) & (inverse_range >= nearest) & (dot(this_side, ray) > 0.0)
        wins &= inverse_range * near < _clip_scale(ray)
        store(band.inverse_range, here, where(wins, inverse_range, nearest))
        store(band.triangles, here, where(wins, code, load(band.triangles, here)))

    box = (triangle >> 4) * 4 * LANES + (triangle & (LANES - 1))
    left, right = peek(work.boxes, box), peek(work.boxes, box + LANES)
    top = max(peek(work.boxes, box + 2 * LANES) - first_row, 0)
    bottom = min(peek(work.boxes, box + 3 * LANES) - first_row, TILE - 1)
    if (right - left + 1) * (bottom - top + 1) <= _FEW_TILES:
        row, column = top, left + 0
        while row <= bottom:  # One loop, as each costs a mispredicted branch.
            fill(row, column)
            row, column = (row + 1, left + 0) if column == right else (row, column + 1)
        return

    a, b, c = edges
    lengths = sqrt(dot(a, a)), sqrt(dot(b, b)), sqrt(dot(c, c))
    in_rows = (lane_index() >> 2 >= top) & (lane_index() >> 2 <= bottom)
    for group in range(left // (TILE * LANES), right // (TILE * LANES) + 1):
        in_group = lane_index() + group * LANES
        near_box = (in_group >= left // TILE) & (in_group <= right // TILE)
        cone = index * lens.square_cones.shape[1] + group
        squares = true_lanes(near_box & _touched(lens.square_cones, cone, edges, lengths))
        while squares:
            square = group * LANES + first_lane(squares)
            cone = index * lens.tile_cones.shape[1] + square
            tiles = true_lanes(in_rows & _touched(lens.tile_cones, cone, edges, lengths))
            while tiles:
                fill(first_lane(tiles) >> 2, square * TILE + (first_lane(tiles) & 3))
                tiles &= tiles - 1
            squares &= squares - 1


@kernel
def rasterise(shot: Shot, lens: LensTables, work: Workspace, band: Band, index: int) -> None:
    tiles, top = band.triangles.size // LANES, index * TILE
    for tile in range(tiles):
        ray = load_vec(lens.rays, (index * tiles + tile) * VEC_SIZE)
        store(band.inverse_range, tile * LANES, _clip_scale(ray) * (1 / shot.settings.far))
        store(band.triangles, tile * LANES, splat(-1))

    wet, near = surface_plane(shot), shot.settings.near
    for mirrored in range(2):
        first = len(work.slots) // 2 * mirrored
        for slot in range(first, first + work.state[0].slots[mirrored]):
            record = work.slots[slot]
            if record.top >= top + TILE or record.bottom < top:
                continue
            tops, bottoms = (slot * 4 + 2) * LANES, (slot * 4 + 3) * LANES
            here = (load(work.boxes, tops) < top + TILE) & (load(work.boxes, bottoms) >= top)
            lanes = true_lanes(here)
            while lanes:
                lane = first_lane(lanes)
                code = 2 * (slot * LANES + lane) + (record.large >> lane & 1)
                _draw_triangle(lens, work, band, index, code, near, wet)
                lanes &= lanes - 1
