"""Sorts exported triangles into shells: connected surfaces that are wound one way."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from uwsim.scene.topology import area_vectors, connect, edge_keys, next_corner, shared_edges

_CRACK_WIDTH = 1e-3  # Of the longest side. Patches whose rims come this close are one shell.


class Shells(NamedTuple):
    """Faces that agree with their neighbours, though a whole shell may be inside out.

    Attributes:
        flipped: (F,) whether each face must be reversed.
        shell_of_face: (F,) numbered from zero.
        rim: (E, 2) the edges of holes, directed as their faces run.
        hole_of_edge: (E,) numbered from zero.
        shell_of_edge: (E,).
    """

    flipped: np.ndarray
    shell_of_face: np.ndarray
    rim: np.ndarray
    hole_of_edge: np.ndarray
    shell_of_edge: np.ndarray


def distinct_faces(points: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """The indices of the faces that have three corners and repeat no other.

    Two faces back to back stay, as where parts touch, unless their whole body is doubled so.
    """
    ordered = np.sort(faces, axis=1)
    keep = np.flatnonzero(np.diff(ordered, axis=1).all(axis=1))
    faces, ordered = faces[keep], ordered[keep]
    _, edge = np.unique(edge_keys(ordered[:, 0], ordered[:, 1]), return_inverse=True)
    _, first, triangle = np.unique(
        edge << 32 | ordered[:, 2], return_index=True, return_inverse=True
    )
    if len(first) == len(faces):
        return keep
    side = (faces < np.roll(faces, -1, axis=1)).sum(axis=1) - 1
    _, once = np.unique(2 * triangle + side, return_index=True)
    body = connect(len(points), faces[:, :2].ravel(), faces[:, 1:].ravel())[faces[once, 0]]
    has_back = np.bincount(triangle[once])[triangle[once]] == 2
    doubled = np.bincount(body, has_back) > 0.9 * np.bincount(body)
    return keep[np.sort(once[~doubled[body] | (first[triangle[once]] == once)])]


def reverse(faces: np.ndarray, which: np.ndarray) -> np.ndarray:
    """The faces or edges, with those marked running the other way."""
    return np.where(which[:, None], faces[:, ::-1], faces)


def find_shells(points: np.ndarray, faces: np.ndarray) -> Shells:
    """Wind welded faces alike, group them, and find their holes."""
    first, second = shared_edges(faces)
    clash = faces.flat[first] == faces.flat[second]
    areas = np.linalg.norm(area_vectors(points, faces), axis=1)
    flipped, patch = _wind_alike(first // 3, second // 3, clash, areas)

    joined = clash == (flipped[first // 3] != flipped[second // 3])
    is_loose = np.ones(faces.size, bool)
    is_loose[first[joined]] = is_loose[second[joined]] = False
    loose = np.flatnonzero(is_loose)
    edges = np.column_stack([faces.flat[loose], faces.flat[next_corner(loose)]])
    edges, owner = _unmatched(reverse(edges, flipped[loose // 3]), patch[loose // 3])

    patches = patch.max() + 1
    seam = _chains(points, edges)
    shell_of_patch = connect(patches + seam.max(initial=-1) + 1, owner, patches + seam)
    rim, shell_of_edge = _unmatched(edges, shell_of_patch[owner].astype(np.int64))
    return Shells(flipped, shell_of_patch[patch], rim, _chains(points, rim), shell_of_edge)


def _wind_alike(
    first: np.ndarray, second: np.ndarray, clash: np.ndarray, areas: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Which faces to flip to agree with most of their patch, and the patch of each face."""
    count = len(areas)
    # Each face is two nodes, itself and its reverse; a patch is then two mirrored components.
    upright, mirrored = connect(
        2 * count,
        np.concatenate([first, first + count]),
        np.concatenate([second + count * clash, second + count * ~clash]),
    ).reshape(2, count)
    flipped = upright > mirrored
    _, patch = np.unique(np.minimum(upright, mirrored), return_inverse=True)
    outvoted = np.bincount(patch, np.where(flipped, areas, -areas)) > 0
    return flipped ^ outvoted[patch], patch


def _unmatched(edges: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The edges, with their groups, left when opposite ones of the same group cancel."""
    _, line = np.unique(edge_keys(*edges.T), return_inverse=True)
    _, first, same = np.unique(line << 32 | groups, return_index=True, return_inverse=True)
    net = np.bincount(same, np.sign(edges[:, 1] - edges[:, 0])).astype(np.int64)
    left = reverse(np.sort(edges[first], axis=1), net < 0)
    return np.repeat(left, np.abs(net), axis=0), np.repeat(groups[first], np.abs(net))


def _chains(points: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Group the edges that touch, or that only a crack separates."""
    if not len(edges):
        return np.zeros(0, np.int64)
    used, ends = np.unique(edges, return_inverse=True)
    reach = _CRACK_WIDTH * np.ptp(points, axis=0).max()
    _, near = KDTree(points[used]).query(points[used], k=4, distance_upper_bound=reach)
    point, rank = np.nonzero(near < len(used))
    links = np.concatenate([ends, np.column_stack([point, near[point, rank]])])
    return connect(len(used), *links.T)[ends[:, 0]]
