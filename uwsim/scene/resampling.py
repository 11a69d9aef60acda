"""A copy of a surface whose vertices are evenly spread, however the original's were."""

import numpy as np

from uwsim.scene.nearest import TriangleTree
from uwsim.scene.topology import area_vectors, drop_unused, sum_rows, unit_vectors, weld

_CELLS = 5000  # Squares in the surface's area.
_MOST_CELLS_ALONG = 1500
_MOST_PIECES = 200_000


def resampled(vertices: np.ndarray, faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Vertices and faces: long edges are halved, and then the vertices in each cell are joined."""
    areas, original = area_vectors(vertices, faces), vertices[faces]
    area = np.linalg.norm(areas, axis=1).sum()
    spacing = max(np.sqrt(area / _CELLS), np.ptp(vertices, axis=0).max() / _MOST_CELLS_ALONG)
    # A piece is three corners and the normal of the face that it came from.
    pending = np.concatenate([original, unit_vectors(areas)[:, None]], axis=1)
    done: list[np.ndarray] = []
    most, is_thinned = max(_MOST_PIECES, 2 * len(faces)), False
    while len(pending):
        if len(pending) > most:  # Slivers multiply far faster than their area warrants.
            points, kept, normals = _joined(np.vstack([pending, *done]), spacing / 2)
            pending = np.concatenate([points[kept], normals[:, None]], axis=1)
            done, most, is_thinned = [], max(most, 2 * len(pending)), True
        short, pending = _halved(pending, spacing)
        done.append(short)
    points, kept, _ = _joined(np.vstack(done), spacing)
    if is_thinned:
        hits = TriangleTree(original).nearest(points)
        points = np.einsum("nc,ncx->nx", hits.weights, original[hits.faces])
    return points, kept


def _halved(pieces: np.ndarray, longest: float) -> tuple[np.ndarray, np.ndarray]:
    """The pieces with no longer edge than this, and the halves of the others."""
    edges = pieces[:, [1, 2, 0]] - pieces[:, :3]
    squares = np.einsum("fcx,fcx->fc", edges, edges)
    is_long = (squares > longest**2).any(axis=1)
    rows = np.flatnonzero(is_long)
    first = squares[rows].argmax(axis=1)
    a, b, c = (pieces[rows, (first + k) % 3] for k in range(3))
    middle, normals = (a + b) / 2, pieces[rows, 3]
    halves = [np.stack([*ends, c, normals], axis=1) for ends in ((a, middle), (middle, b))]
    return pieces[~is_long], np.vstack(halves)


def _joined(pieces: np.ndarray, spacing: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One vertex for each cell of a grid and each way of facing, so that thin parts survive.

    Returns the vertices, the faces and their pieces' normals.
    """
    points, index = weld(pieces[:, :3].reshape(-1, 3))
    faces = index.reshape(-1, 3)
    areas = pieces[:, 3] * np.linalg.norm(area_vectors(points, faces), axis=1, keepdims=True)
    normals = unit_vectors(sum_rows(index, areas.repeat(3, axis=0)))
    # The weights settle ties, which CAD models are full of.
    way = (np.c_[normals, -normals] * np.tile((1, 1.02, 1.04), 2)).argmax(axis=1)
    cells = np.c_[((points - points.min(axis=0)) / spacing + 0.37).astype(np.int64), way]
    _, cell = np.unique(np.ravel_multi_index(cells.T, cells.max(axis=0) + 1), return_inverse=True)

    # The vertex that stands out most keeps an edge sharp. On a flat, it is the most central.
    counts = np.bincount(cell)
    offsets = (points - (sum_rows(cell, points) / counts[:, None])[cell]) / spacing
    outward = unit_vectors(sum_rows(cell, normals))[cell]
    costs = np.einsum("nx,nx->n", offsets, 0.2 * offsets - outward)
    chosen = np.lexsort((costs, cell))[np.cumsum(counts) - counts]

    faces = cell[faces]
    whole = np.flatnonzero((faces != np.roll(faces, 1, axis=1)).all(axis=1))
    kept = whole[np.unique(np.sort(faces[whole], axis=1), axis=0, return_index=True)[1]]
    used, faces = drop_unused(chosen, faces[kept])
    return points[chosen[used]], faces, pieces[kept, 3]
