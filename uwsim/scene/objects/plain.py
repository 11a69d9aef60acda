"""A box, a cup and a jug for pose estimation: each is one closed surface in one colour."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull
from scipy.spatial.distance import pdist

from uwsim.scene import shapes
from uwsim.scene.normals import surface_from_triangles
from uwsim.scene.objects.design import Design, hull_around, welded
from uwsim.scene.patterns import smoothstep
from uwsim.scene.surface import Surface

_SIDES = 40
_WALL = 0.004
_CREASE = np.radians(62)
# Rows and columns round a hole of 2 x 2 cells, anticlockwise from outside, starting at its side.
_HOLE = np.array([(0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)])


def box() -> Design:
    """A ballasted box with rounded edges. Half a turn about any axis leaves it the same."""
    half, fillet = np.array([0.083, 0.050, 0.034]), 0.005
    quarter = shapes.outline(16)[:5]
    signs = np.repeat([(1, 1), (-1, 1), (-1, -1), (1, -1)], 5, axis=0)
    around = np.vstack([quarter, quarter[::-1]] * 2) * signs
    core = half - fillet
    top = [
        np.c_[signs * core[:2] + fillet * out * around, np.full(len(signs), core[2] + fillet * up)]
        for out, up in quarter
    ]
    top.append(top[-1] * (0, 0, 1))
    rings = np.vstack([np.flip(top, axis=0) * (1, 1, -1), top]) + half * (0, 0, 1)
    body = welded([shapes.skin(rings)], (0.90, 0.33, 0.10))
    # A corner of the hull for each flat face's corner.
    corners = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])
    hull = (corners[:, None] * (core + fillet * np.eye(3))).reshape(-1, 3) + half * (0, 0, 1)
    return Design([(body, 1200.0)], [hull], scale=0.200 / _diameter(body))


def cup() -> Design:
    """A china mug, full of water, with its handle towards -x."""
    heights = [0.004, 0.011, 0.021, 0.027, 0.033, 0.048, 0.064, 0.079, 0.085, 0.091, 0.103]
    radii = np.interp(heights, (0.004, 0.011, 0.103), (0.0365, 0.039, 0.045))
    outer = np.array([(0.033, 0), *zip(radii, heights, strict=True)])
    bow = [(0.047, 0.085), (0.063, 0.085), (0.075, 0.070), (0.073, 0.048), (0.059, 0.031)]
    path = shapes.spline([*bow, (0.0435, 0.027)], 21)
    body, arcs = _with_handle(_vessel(outer), (9, 4), path, (0.0065, 0.005), (0.93, 0.92, 0.88))
    hull = shapes.circles([(0.038, 0), (0.045, 0.105)], 16).reshape(-1, 3)
    scale = 0.150 / _diameter(body)
    return Design([(body, 2300.0)], [hull, *arcs], scale=scale, specular=0.5, shininess=0.6)


def jug() -> Design:
    """A tall tapering jug, full of water, with its spout towards +x."""
    waist = [(0.058, 0.012), (0.053, 0.060), (0.046, 0.110), (0.041, 0.158), (0.046, 0.206)]
    outer = np.vstack([(0.052, 0), (0.0565, 0.004), shapes.spline(waist, 25)])
    rings = _vessel(outer)
    ahead = np.maximum(shapes.outline(_SIDES)[:, 0], 0) ** 14
    rings += (ahead * smoothstep(rings[..., 2], 0.145, 0.235))[..., None] * (0.028, 0, 0.005)
    bow = [(0.0475, 0.182), (0.072, 0.185), (0.094, 0.170), (0.098, 0.135), (0.087, 0.098)]
    path = shapes.spline([*bow, (0.071, 0.075), (0.057, 0.069)], 25)
    body, arcs = _with_handle(rings, (24, 10), path, (0.008, 0.0065), (0.13, 0.36, 0.78))
    lower = shapes.circles([(0.058, 0), (0.042, 0.150)], 16).reshape(-1, 3)
    upper = hull_around(shapes.skin(rings[19 : len(outer) + 3]))
    scale = 0.250 / _diameter(body)
    return Design([(body, 1800.0)], [lower, upper, *arcs], scale=scale, specular=0.4)


def _vessel(outer: np.ndarray) -> np.ndarray:
    """Rings from the middle of the base, up `outer`, over a round lip and down the inside."""
    lip = outer[-1] + _WALL / 2 * (shapes.outline(8)[1:4] - (1, 0))
    inner = outer[:1:-2] - (_WALL, 0)
    floor = [(inner[-1, 0] - _WALL, 1.5 * _WALL), (0, 1.5 * _WALL)]
    return shapes.circles(np.vstack([(0, 0), outer, lip, inner, floor]), _SIDES)


def _with_handle(
    rings: np.ndarray, rows: tuple[int, int], path: np.ndarray, radii: ArrayLike, color: ArrayLike
) -> tuple[Surface, list[np.ndarray]]:
    """A vessel whose wall runs on into a handle, and the handle's three hulls.

    The handle leaves a hole in the upper of `rows`, follows `path`, (radius, z), and enters the
    lower. `radii` are its half width and half thickness.
    """
    index = np.arange(rings.size // 3).reshape(-1, _SIDES)
    centers = index[rows, _SIDES // 2]
    # The handle has turned over by the time it comes back.
    upper, lower = centers[:, None] + [_HOLE @ (_SIDES, 1), _HOLE @ (-_SIDES, 1)]
    points = np.c_[-path[:, 0], np.zeros(len(path)), path[:, 1]]
    left = np.array([0.0, 1.0, 0.0])
    outwards = np.cross(shapes.unit(np.gradient(points, axis=0)), -left)
    across, out = (shapes.outline(len(_HOLE), 2.5) * radii).T[..., None]
    loops = points[:, None] - across * left + out * outwards[:, None]
    tube = np.vstack([upper, index.size + np.arange(loops.size // 3).reshape(len(path), -1), lower])

    wall = _tube_faces(index)
    wall = wall[~np.isin(wall, centers).any(axis=1)]
    wall = wall[~(np.isin(wall, upper).all(axis=1) | np.isin(wall, lower).all(axis=1))]
    vertices = np.vstack([rings.reshape(-1, 3), loops.reshape(-1, 3)])
    corners = np.stack([upper, lower])[:, 1::2]
    vertices[corners] += 0.22 * (vertices[centers, None] - vertices[corners])  # Rounds the holes.
    faces = np.vstack([wall, _tube_faces(tube)])
    stops = np.linspace(0, len(tube) - 1, 7).round().astype(int)
    arcs = [vertices[tube[stops[k : k + 3]].ravel()] for k in (0, 2, 4)]
    return surface_from_triangles(vertices, faces, _CREASE, colors=color), arcs


def _tube_faces(loops: np.ndarray) -> np.ndarray:
    """Triangles that join rows of vertex indices, as `shapes.skin` does."""
    closed = np.c_[loops, loops[:, 0]]
    return closed.ravel()[shapes.grid_faces(*closed.shape)]


def _diameter(surface: Surface) -> float:
    return float(pdist(surface.vertices[ConvexHull(surface.vertices).vertices]).max())
