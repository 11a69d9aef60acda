"""Turning blocks of triangles into planes through the camera, and dropping the unseen.

A ray is inside a triangle when it is on the positive side of the three planes that hold the camera
and an edge. That is true also of triangles that reach behind the camera, so none is ever clipped.
"""

from typing import Any

import numpy as np

from uwsim.kernels import inline, kernel
from uwsim.render.library import PackedSurfaces
from uwsim.render.rays import project
from uwsim.render.simd.lanes import (
    LANES,
    Floats,
    Ints,
    Mask,
    Vec,
    ceil,
    floor,
    lowest,
    maximum,
    minimum,
    parts,
    sqrt,
    true_lanes,
    truncate,
    vec,
    where,
)
from uwsim.render.simd.maths import VEC_SIZE, clamp, cross, dot, load_vec, uniform, unrotate
from uwsim.render.simd.memory import store
from uwsim.render.workspace import Shot, Workspace

Transform = tuple[Vec, Vec, Vec, Vec]  # The images of the three axes and of the origin.
Corners = tuple[Vec, Vec, Vec]
Box = tuple[Floats, Floats, Floats, Floats]  # Left, right, top and bottom.

PLANES_SIZE = 4 * VEC_SIZE
_NO_ROW = 1 << 20
_LARGE_AREA = 2.0  # Pixels. A smaller triangle's edges say nothing of where its object ends.


@inline
def placement(instance: Any) -> Transform:
    """Surface to world."""
    rotation, scale = instance.rotation, instance.scale
    x, y, z = uniform(rotation, 0, 3), uniform(rotation, 1, 3), uniform(rotation, 2, 3)
    return x * scale, y * scale, z * scale, uniform(instance.position)


@inline
def seen_from(rotation: np.ndarray, origin: Vec, to_world: Transform) -> Transform:
    x, y, z, position = to_world
    axes = unrotate(rotation, x), unrotate(rotation, y), unrotate(rotation, z)
    return axes[0], axes[1], axes[2], unrotate(rotation, position - origin)


@inline
def apply(transform: Transform, point: Vec) -> Vec:
    x, y, z = parts(point)
    return transform[3] + transform[0] * x + transform[1] * y + transform[2] * z


@inline
def block_corners(corners: np.ndarray, block: int, transform: Transform) -> Corners:
    start = block * 3 * VEC_SIZE
    a, b = load_vec(corners, start), load_vec(corners, start + VEC_SIZE)
    c = load_vec(corners, start + 2 * VEC_SIZE)
    return apply(transform, a), apply(transform, b), apply(transform, c)


@inline
def edge_plane(start: Vec, end: Vec) -> Vec:
    """Twice start x end, in a form that stays exact for short edges and flips exactly with them."""
    return cross(start + end, end - start)


@inline
def bounds(x: tuple[Floats, Floats, Floats], y: tuple[Floats, Floats, Floats]) -> Box:
    left, right = minimum(minimum(x[0], x[1]), x[2]), maximum(maximum(x[0], x[1]), x[2])
    return left, right, minimum(minimum(y[0], y[1]), y[2]), maximum(maximum(y[0], y[1]), y[2])


@inline
def tiles_of(box: Box, width: int, height: int) -> tuple[Ints, Ints, Ints, Ints, Mask]:
    """The tiles that a box in pixels touches, and whether it holds any pixel's centre."""
    left, right = ceil(clamp(box[0], 0.0, width)), floor(clamp(box[1], -1.0, width - 1))
    top, bottom = ceil(clamp(box[2], 0.0, height)), floor(clamp(box[3], -1.0, height - 1))
    tiles = truncate(left) >> 2, truncate(right) >> 2, truncate(top) >> 2, truncate(bottom) >> 2
    return tiles[0], tiles[1], tiles[2], tiles[3], (left <= right) & (top <= bottom)


@inline
def _outside(fit: Any, point: Vec) -> tuple[Floats, Floats, Floats, Floats]:
    """How far a point is beyond each side of the view."""
    x, y, z = parts(point)
    across, down = x * fit.frustum[0, 0], y * fit.frustum[1, 0]
    width, height = z * fit.frustum[0, 1], z * fit.frustum[1, 1]
    return across - width, -across - width, down - height, -down - height


@inline
def _in_view(fit: Any, corners: Corners) -> Mask:
    a, b, c = _outside(fit, corners[0]), _outside(fit, corners[1]), _outside(fit, corners[2])
    seen = minimum(minimum(a[0], b[0]), c[0]) <= 0.0
    for side in range(1, 4):
        seen &= minimum(minimum(a[side], b[side]), c[side]) <= 0.0
    return seen


@inline
def _surface_in_view(fit: Any, surface: Any, to_camera: Transform, scale: float) -> bool:
    half_sides = uniform(surface.half_sides) * scale
    beyond = _outside(fit, apply(to_camera, uniform(surface.center)))
    farthest = maximum(maximum(beyond[0], beyond[1]), maximum(beyond[2], beyond[3]))
    return true_lanes(farthest <= sqrt(dot(half_sides, half_sides))) != 0


@inline
def _pixel_box(fit: Any, corners: Corners) -> tuple[Box, Mask]:
    """A box round each triangle's pixels, and whether the triangle is large."""
    (x0, y0, has0), (x1, y1, has1) = project(fit, corners[0]), project(fit, corners[1])
    x2, y2, has2 = project(fit, corners[2])
    left, right, top, bottom = bounds((x0, x1, x2), (y0, y1, y2))
    span = minimum(maximum(right - left, bottom - top), 1e9)
    slack = fit.error + span * (fit.bend[0] + fit.bend[1] * span)
    known = has0 & has1 & has2
    box = (
        where(known, left - slack, -1e9),
        where(known, right + slack, 1e9),
        where(known, top - slack, -1e9),
        where(known, bottom + slack, 1e9),
    )
    area = 0.5 * abs((x1 - x0) * (y2 - y0) - (x2 - x0) * (y1 - y0))
    return box, ~known | (area > _LARGE_AREA)


@inline
def _keep_block(
    fit: Any, corners: Corners, two_sided: bool, handedness: float, work: Workspace, slot: int
) -> bool:
    """Write a block into a slot, unless none of its triangles can cover a pixel."""
    a, b, c = corners
    normal = cross(b - a, c - a)
    offset = dot(normal, a)
    # A triangle with two equal corners has a normal of rounding errors, but still no area.
    alive = abs(offset) > 0.0 if two_sided else offset * handedness < 0.0
    alive &= (dot(b - c, b - c) > 0.0) & _in_view(fit, corners)
    if not true_lanes(alive):
        return False
    box, large = _pixel_box(fit, corners)
    left, right, top, bottom, covers = tiles_of(box, fit.width, fit.height)
    alive &= covers
    kept = true_lanes(alive)
    if not kept:
        return False

    sign, start = where(offset < 0.0, -1.0, 1.0), slot * PLANES_SIZE
    store(work.planes, start, edge_plane(b, c) * sign)
    store(work.planes, start + VEC_SIZE, edge_plane(c, a) * sign)
    store(work.planes, start + 2 * VEC_SIZE, edge_plane(a, b) * sign)
    store(work.planes, start + 3 * VEC_SIZE, normal * (1.0 / offset))
    for side, tiles in enumerate((left, right, where(alive, top, _NO_ROW), bottom)):
        store(work.boxes, (slot * 4 + side) * LANES, tiles)
    record = work.slots[slot]
    record.top, record.bottom = (
        lowest(where(alive, top, _NO_ROW)),
        -lowest(where(alive, -bottom, 0)),
    )
    record.large = true_lanes(large)
    return True


@kernel
def set_up_triangles(
    shot: Shot, library: PackedSurfaces, fit: Any, work: Workspace, mirrored: bool
) -> None:
    """Fill the slots of what is seen directly, or of its mirror image in the water's surface."""
    surface_height = shot.optics.surface_height
    first = slot = len(work.slots) // 2 * mirrored
    drawn = len(shot.instances) if not mirrored or shot.position[2] < surface_height else 0
    for index in range(drawn):
        instance = shot.instances[index]
        if instance.surface < 0:
            continue
        surface = library.surfaces[instance.surface]
        x, y, z, origin = placement(instance)
        if mirrored:
            flip = vec(1.0, 1.0, -1.0)
            x, y, z = x * flip, y * flip, z * flip
            origin = origin * flip + vec(0.0, 0.0, 2 * surface_height)
        to_camera = seen_from(shot.rotation, uniform(shot.position), (x, y, z, origin))
        if not _surface_in_view(fit, surface, to_camera, instance.scale):
            continue
        for block in range(surface.first_block, surface.first_block + surface.blocks):
            corners = block_corners(library.corners, block, to_camera)
            if _keep_block(fit, corners, surface.two_sided, 1.0 - 2.0 * mirrored, work, slot):
                work.slots[slot].instance, work.slots[slot].block = index, block
                slot += 1
    work.state[0].slots[int(mirrored)] = slot - first
