"""The sun's shadow map, fitted each frame to the casters near the camera."""

import math
from typing import Any

import numpy as np

from uwsim.kernels import inline, kernel
from uwsim.render.library import PackedSurfaces
from uwsim.render.raster import Edges, is_inside, planes_of
from uwsim.render.simd.lanes import (
    LANES,
    Floats,
    Ints,
    Vec,
    first_lane,
    lane,
    lane_index,
    maximum,
    minimum,
    parts,
    splat,
    sqrt,
    true_lanes,
    truncate,
    vec,
    where,
)
from uwsim.render.simd.maths import VEC_SIZE, clamp, cross, dot, mix, uniform, unit, unrotate
from uwsim.render.simd.memory import TILE, gather, load, load_tile, store, store_tile
from uwsim.render.triangles import (
    Corners,
    apply,
    block_corners,
    bounds,
    edge_plane,
    placement,
    seen_from,
    tiles_of,
)
from uwsim.render.workspace import Shot, Workspace

_BORDER = 8  # Texels round the casters, for snapping, whole tiles and the filter.
_NORMAL_OFFSET = 1.2  # Texels that a point is lifted by, so as not to shade itself.
_FEW_COLUMNS = 3
_HIGHEST = 0xFFFF
_LEVELS_PER_TEXEL = 4
_FINEST_TEXEL = 1 / 4096  # Of the shadow range, so that the levels span it twice each way.


@inline
def _level(height: Floats) -> Ints:
    return truncate(clamp(height, 0.0, _HIGHEST))


@inline
def _set_axes(state: Any, toward_sun: Vec, texel: float) -> None:
    across = unit(cross(vec(0.0, 1.0, 0.0), toward_sun))
    axes = across, cross(toward_sun, across), toward_sun * _LEVELS_PER_TEXEL
    for column in range(3):
        for row, value in enumerate(parts(axes[column] * (1 / texel))):
            state.shadow_axes[row, column] = lane(value, 0)


@inline
def _reach(shot: Shot, library: PackedSurfaces) -> float:
    """The shadow range, widened for a camera that looks on from afar."""
    nearest = splat(shot.settings.far)
    for instance in shot.instances:
        if instance.surface >= 0 and instance.casts_shadow:
            center = apply(placement(instance), uniform(library.surfaces[instance.surface].center))
            offset = center - uniform(shot.position)
            nearest = minimum(sqrt(dot(offset, offset)), nearest)
    return max(shot.settings.shadow_range, 2 * lane(nearest, 0))


@inline
def _fit_map(shot: Shot, library: PackedSurfaces, state: Any, capacity: int) -> bool:
    """Choose the map's frame and size. False if nothing near casts a shadow."""
    toward_sun, reach = uniform(shot.optics.toward_sun), _reach(shot, library)
    _set_axes(state, toward_sun, 1.0)
    ahead = uniform(shot.position) + uniform(shot.rotation, 2, 3) * (0.5 * reach)
    focus = unrotate(state.shadow_axes, ahead)
    low, high = focus + reach, focus - reach
    for instance in shot.instances:
        if instance.surface >= 0 and instance.casts_shadow:
            surface = library.surfaces[instance.surface]
            to_map = seen_from(state.shadow_axes, vec(0, 0, 0), placement(instance))
            x, y, z = parts(uniform(surface.half_sides))
            half = abs(to_map[0]) * x + abs(to_map[1]) * y + abs(to_map[2]) * z
            center = apply(to_map, uniform(surface.center))
            gap_x, gap_y, _ = parts(abs(center - focus) - half)
            if true_lanes((gap_x < reach) & (gap_y < reach)):
                low, high = minimum(low, center - half), maximum(high, center + half)
    low, high = maximum(low, focus - reach), minimum(high, focus + reach)
    left, top = lane(parts(low)[0], 0), lane(parts(low)[1], 0)
    width, height = lane(parts(high)[0], 0) - left, lane(parts(high)[1], 0) - top
    if not (width >= 0 and height >= 0):
        return False

    # Texel sizes come in steps and the origin snaps to them, or edges would crawl.
    texel = 2 ** (math.floor(2 * math.log2(max(width * height / capacity, 1e-9))) / 4)
    texel = max(texel, _FINEST_TEXEL * reach)
    while (width / texel + 2 * _BORDER) * (height / texel + 2 * _BORDER) > capacity - 2 * LANES:
        texel *= 2**0.25
    _set_axes(state, toward_sun, texel)
    state.shadow_texel = texel
    for axis, (start, length) in enumerate(((left, width), (top, height))):
        state.shadow_origin[axis] = math.floor(start / texel) - 3
        state.shadow_size[axis] = int(length / texel + 2 * _BORDER) // TILE * TILE
    state.shadow_origin[2] = math.floor(lane(parts(focus)[2], 0) / texel) - _HIGHEST // 2
    return True


@inline
def _columns_touched(edges: Edges, row: int, first: int, last: int) -> tuple[int, int]:
    """Narrow a row of tiles to a triangle's part, which for a slanted sliver is very little."""
    low, high = splat(first * 1.0), splat(last * 1.0)
    for edge in edges:
        across, down, offset = parts(edge)
        best = offset + down * (row * TILE + where(down > 0.0, TILE - 1.0, 0.0))
        crossing = -best / (across * TILE)
        low = where(across > 0.0, maximum(crossing, low), low)
        high = where(across < 0.0, minimum(crossing, high), high)
    return int(min(lane(low, 0), last + 1)), int(max(lane(high, 0), -1))


@inline
def _cast_block(
    corners: Corners, two_sided: bool, size: np.ndarray, shadow: np.ndarray, scratch: np.ndarray
) -> None:
    (ax, ay, az), (bx, by, _), (cx, cy, _) = parts(corners[0]), parts(corners[1]), parts(corners[2])
    nx, ny, area = parts(cross(corners[1] - corners[0], corners[2] - corners[0]))
    box = bounds((ax, bx, cx), (ay, by, cy))
    left, right, top, bottom, covers = tiles_of(box, size[0], size[1])
    lanes = true_lanes(covers & ((abs(area) if two_sided else area) > 1e-5))
    if not lanes:
        return

    a, b, c, sign = vec(ax, ay, 1), vec(bx, by, 1), vec(cx, cy, 1), where(area < 0.0, -1.0, 1.0)
    rise_x, rise_y = -nx / area, -ny / area
    height = vec(rise_x, rise_y, az - rise_x * ax - rise_y * ay)
    planes = edge_plane(b, c) * sign, edge_plane(c, a) * sign, edge_plane(a, b) * sign, height
    for index, plane in enumerate(planes):
        store(scratch, index * VEC_SIZE, plane)
    stride = size[0]
    while lanes:
        i = first_lane(lanes)
        edges, heights = planes_of(scratch, i)
        is_wide = lane(right, i) - lane(left, i) > _FEW_COLUMNS
        for row in range(lane(top, i), lane(bottom, i) + 1):
            first, last = lane(left, i) + 0, lane(right, i) + 0
            if is_wide:
                first, last = _columns_touched(edges, row, first, last)
            for column in range(first, last + 1):
                texel = vec((lane_index() & 3) + column * TILE, (lane_index() >> 2) + row * TILE, 1)
                level = where(is_inside(edges, texel), _level(dot(heights, texel)), 0)
                here = (row * stride + column) * TILE
                store_tile(shadow, here, stride, maximum(level, load_tile(shadow, here, stride)))
        lanes &= lanes - 1


@kernel
def cast_shadows(shot: Shot, library: PackedSurfaces, work: Workspace, scratch: np.ndarray) -> None:
    state = work.state[0]
    size = state.shadow_size
    size[0] = size[1] = 0
    is_sunny = shot.optics.sun[0] + shot.optics.sun[1] + shot.optics.sun[2] > 0
    if not is_sunny or shot.settings.shadow_range == 0:
        return
    if not _fit_map(shot, library, state, len(work.shadow)):
        return
    for here in range(0, size[0] * size[1], LANES):
        store(work.shadow, here, splat(0))
    for instance in shot.instances:
        if instance.surface >= 0 and instance.casts_shadow:
            surface = library.surfaces[instance.surface]
            x, y, z, origin = seen_from(state.shadow_axes, vec(0, 0, 0), placement(instance))
            to_map = x, y, z, origin - uniform(state.shadow_origin)
            for block in range(surface.first_block, surface.first_block + surface.blocks):
                corners = block_corners(library.corners, block, to_map)
                _cast_block(corners, surface.two_sided, size, work.shadow, scratch)
    _pair_rows(work.shadow, size[0], size[1])


@inline
def _pair_rows(shadow: np.ndarray, stride: int, rows: int) -> None:
    """Put the texel below each into its upper half, so that a filter's four lie together."""
    for here in range(0, stride * (rows - 1), LANES):
        store(shadow, here, load(shadow, here) | load(shadow, here + stride) << 16)


@inline
def sunlit(work: Workspace, point: Vec, normal: Vec) -> Floats:
    """The share of the sun that reaches world points, filtered over four texels."""
    state = work.state[0]
    columns, rows = state.shadow_size[0], state.shadow_size[1]
    if columns == 0:
        return splat(1.0)
    lifted = point + normal * (_NORMAL_OFFSET * state.shadow_texel)
    x, y, height = parts(unrotate(state.shadow_axes, lifted) - uniform(state.shadow_origin))
    on_x, on_y = clamp(x, 0.0, columns - 1.01), clamp(y, 0.0, rows - 1.01)
    column, row, level = truncate(on_x), truncate(on_y), _level(height)
    on_left, on_right = gather(work.shadow, row * columns + column, 2)

    def lit(shift: int) -> Floats:
        left = where(((on_left >> shift) & _HIGHEST) > level, 0.0, splat(1.0))
        return mix(left, where(((on_right >> shift) & _HIGHEST) > level, 0.0, 1.0), on_x - column)

    return where((on_x == x) & (on_y == y), mix(lit(0), lit(16), on_y - row), 1.0)
