"""Modelling tools: smooth closed shapes, and ways to place and join them."""

import dataclasses
import functools
import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from uwsim.scene.surface import Surface

WHITE = (1.0, 1.0, 1.0)
_COS_SHARP_TURN = math.cos(math.radians(65))


def unit(vectors: ArrayLike) -> np.ndarray:
    array = np.asarray(vectors, float)
    return array / np.sqrt((array * array).sum(axis=-1, keepdims=True) + 1e-300)


def rotation(axis: str, angle: float) -> np.ndarray:
    """The matrix that turns anticlockwise about "x", "y" or "z"."""
    i, j = {"x": (1, 2), "y": (2, 0), "z": (0, 1)}[axis]
    matrix = np.eye(3)
    matrix[i, i] = matrix[j, j] = math.cos(angle)
    matrix[j, i], matrix[i, j] = math.sin(angle), -math.sin(angle)
    return matrix


def aim(direction: ArrayLike) -> np.ndarray:
    """The rotation that tips z to `direction` by the shortest way."""
    x, y, z = np.asarray(direction, float)
    heading = rotation("z", math.atan2(y, x))
    return heading @ rotation("y", math.atan2(math.hypot(x, y), z)) @ heading.T


def spline(points: ArrayLike, count: int) -> np.ndarray:
    """`count` rows along a Catmull-Rom curve through the rows of `points`."""
    knots = np.asarray(points, float)
    padded = np.vstack([2 * knots[0] - knots[1], knots, 2 * knots[-1] - knots[-2]])
    position = np.linspace(0, len(knots) - 1, count)
    index = np.minimum(position.astype(int), len(knots) - 2)
    t = (position - index)[:, None]
    a, b, c, d = (padded[index + k] for k in range(4))
    return b + t / 2 * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)))


def grid_faces(rows: int, columns: int) -> np.ndarray:
    """Two triangles per cell of a vertex grid, facing along (next column) x (next row)."""
    corner = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).reshape(-1, 1)
    return (corner + np.array([0, 1, columns + 1, 0, columns + 1, columns])).reshape(-1, 3)


def skin(rings: np.ndarray, colors: ArrayLike = WHITE) -> Surface:
    """Join (R, S, 3) loops that each run anticlockwise about the direction of advance.

    A loop given twice makes a sharp edge, and one shrunk to a point closes an end. `colors`
    broadcasts to (R, S, 3). Each loop's first vertex is repeated at its end, for texture seams.
    """
    count, sides, _ = rings.shape
    row, column = np.arange(count), np.arange(sides + 1) % sides
    before, after = np.maximum(row - 1, 0), np.minimum(row + 1, count - 1)
    around = rings[:, (column + 1) % sides] - rings[:, column - 1]
    is_point = np.abs(around).max(axis=(1, 2)) < 1e-9
    around[is_point] = (around[before] + around[after])[is_point]
    points = rings[:, column]
    normals = unit(np.cross(around, points[after] - points[before]))

    has_length = np.abs(points[1:] - points[:-1]).max(axis=(1, 2)) > 1e-9
    has_area = has_length[:, None] & ~np.stack([is_point[:-1], is_point[1:]], axis=1)
    faces = grid_faces(count, sides + 1)[np.repeat(has_area, sides, axis=0).ravel()]
    painted = np.broadcast_to(np.asarray(colors, float), rings.shape)[:, column]
    return Surface(points.reshape(-1, 3), faces, normals.reshape(-1, 3), painted.reshape(-1, 3))


def outline(sides: int, squareness: float = 2.0) -> np.ndarray:
    """(sides, 2) points on a unit superellipse: a circle at 2, nearing a square above."""
    angle = np.arange(sides) * (2 * np.pi / sides)
    circle = np.stack([np.cos(angle), np.sin(angle)], axis=1).round(12)
    return np.sign(circle) * np.abs(circle) ** (2 / squareness)


def stack(sections: ArrayLike, loop: np.ndarray) -> np.ndarray:
    """Level copies of a 2D `loop`, (R, S, 3), from rows of (x, y, z, x radius, y radius)."""
    rows = np.asarray(sections, float)
    rings = np.repeat(rows[:, None, :3], len(loop), axis=1)
    rings[..., :2] += rows[:, None, 3:5] * loop
    return rings


def circles(profile: ArrayLike, sides: int) -> np.ndarray:
    """Loops about the z axis, (R, S, 3), from rows of (radius, z)."""
    radius, z = np.asarray(profile, float).T
    return stack(np.stack([0 * z, 0 * z, z, radius, radius], axis=1), outline(sides))


def lathe(profile: ArrayLike, sides: int, colors: ArrayLike = WHITE) -> Surface:
    """Turn rows of (radius, z), rising on the outside, about z. Sharp corners stay sharp.

    `colors` is one colour, or one for each row.
    """
    rows = np.asarray(profile, float)
    steps = unit(np.diff(rows, axis=0))
    moves = np.abs(steps).max(axis=1) > 0
    sharp = ((steps[1:] * steps[:-1]).sum(axis=1) < _COS_SHARP_TURN) & moves[1:] & moves[:-1]
    order = np.repeat(np.arange(len(rows)), [1, *(1 + sharp), 1])
    painted = np.broadcast_to(np.asarray(colors, float), (len(rows), 3))
    return skin(circles(rows[order], sides), painted[order, None])


def rod(start: ArrayLike, end: ArrayLike, radius: float, color: ArrayLike, sides: int) -> Surface:
    """A cylinder with flat ends."""
    span = np.subtract(end, start)
    length = float(np.linalg.norm(span))
    profile = [(0, 0), (radius, 0), (radius, length), (0, length)]
    return placed(lathe(profile, sides, color), start, aim(span))


def blob(
    center: ArrayLike, radii: ArrayLike, color: ArrayLike, sides: int = 12, squareness: float = 2.0
) -> Surface:
    """An ellipsoid, or with more `squareness` a box with rounded edges."""
    ring_radius, z = np.roll(outline(sides, squareness), sides // 4, axis=0)[: sides // 2 + 1].T
    sections = np.stack([0 * z, 0 * z, z, ring_radius, ring_radius], axis=1)
    return skin(stack(sections, outline(sides, squareness)) * radii + center, color)


def sweep(
    path: ArrayLike,
    radii: ArrayLike,
    color: ArrayLike,
    sides: int = 8,
    across: ArrayLike = (0, 1, 0),
    squareness: float = 2.0,
) -> Surface:
    """A tube with flat ends along `path`, which must never run along `across`.

    `radii` broadcasts to (len(path), 2): towards `across`, and at right angles to that.
    """
    points = np.asarray(path, float)
    tangent = unit(np.gradient(points, axis=0))
    second = unit(np.cross(tangent, np.asarray(across, float)))
    axes = np.stack([np.cross(second, tangent), second], axis=1)
    axes *= np.broadcast_to(np.asarray(radii, float), (len(points), 2))[..., None]
    offsets = outline(sides, squareness) @ axes
    order = [0, 0, *range(len(points)), -1, -1]
    offsets = offsets[order]
    offsets[[0, -1]] = 0
    return skin(points[order, None] + offsets, color)


@functools.cache
def icosphere(level: int) -> tuple[np.ndarray, np.ndarray]:
    """Vertices and faces of a unit sphere of 20 x 4^level even triangles."""
    if level == 0:
        golden = (1 + math.sqrt(5)) / 2
        corners = [
            np.roll([0, a, b * golden], k) for a in (1, -1) for b in (1, -1) for k in (0, 1, 2)
        ]
        points = unit(corners)
        adjacent = points @ points.T > 0.4
        triples = np.array(list(itertools.permutations(range(12), 3)))
        a, b, c = triples.T
        is_face = adjacent[a, b] & adjacent[b, c] & adjacent[c, a] & (a < b) & (a < c)
        return points, triples[is_face & (np.linalg.det(points[triples]) > 0)]
    points, faces = icosphere(level - 1)
    ends = np.sort(np.stack([faces, np.roll(faces, -1, axis=1)]), axis=0)
    edges, edge_of_side = np.unique(ends[0] * len(points) + ends[1], return_inverse=True)
    middles = unit(points[edges // len(points)] + points[edges % len(points)])
    six = np.hstack([faces, len(points) + edge_of_side.reshape(-1, 3)])
    return np.vstack([points, middles]), six[:, [0, 3, 5, 1, 4, 3, 2, 5, 4, 3, 4, 5]].reshape(-1, 3)


def placed(
    surface: Surface, position: ArrayLike = (0, 0, 0), matrix: ArrayLike | None = None
) -> Surface:
    """Apply `matrix`, which may also stretch or mirror, and then move to `position`."""
    if matrix is None:
        return dataclasses.replace(surface, vertices=surface.vertices + position)
    linear = np.asarray(matrix, float)
    return dataclasses.replace(
        surface,
        vertices=surface.vertices @ linear.T + position,
        normals=unit(surface.normals @ np.linalg.inv(linear)),
        faces=surface.faces if np.linalg.det(linear) > 0 else surface.faces[:, ::-1].copy(),
    )


def mirrored(surface: Surface) -> Surface:
    """The twin on the other side of y = 0."""
    return placed(surface, matrix=np.diag([1.0, -1.0, 1.0]))


def merge(parts: Sequence[Surface], **look: Any) -> Surface:
    """One surface from many, with the `Surface` fields in `look`.

    The parts share the first one's texture; those without `uv` take its top left corner.
    """
    starts = np.cumsum([0, *(len(part.vertices) for part in parts)])
    faces = [part.faces + start for part, start in zip(parts, starts, strict=False)]
    if parts[0].texture is not None:
        uv = [np.zeros((len(p.vertices), 2)) if p.uv is None else p.uv for p in parts]
        look = {"texture": parts[0].texture, "uv": np.vstack(uv)} | look
    return Surface(
        vertices=np.vstack([part.vertices for part in parts]),
        faces=np.vstack(faces).astype(np.int32),
        normals=np.vstack([part.normals for part in parts]),
        colors=np.vstack([np.broadcast_to(part.colors, part.vertices.shape) for part in parts]),
        **look,
    )
