"""How triangles join: which vertices coincide and which faces share an edge.

Half-edge `3 * f + k` runs from corner `k` of face `f` to the next corner.
"""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

_GRID_BITS = 21  # Three coordinates fit one int64, which sorts far faster than rows do.


def weld(vertices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct points, to a millionth of the longest side, and each vertex's index in them."""
    offsets = vertices - vertices.min(axis=0)
    offsets *= 2 ** (_GRID_BITS - 1) / (offsets.max() or 1.0)
    keys = np.rint(offsets).astype(np.int64) @ (1 << _GRID_BITS * np.arange(3))
    _, first, index = np.unique(keys, return_index=True, return_inverse=True)
    return vertices[first], index


def area_vectors(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """Each face's outward normal times its area, (F, 3)."""
    origin = vertices[faces[:, 0]]
    return np.cross(vertices[faces[:, 1]] - origin, vertices[faces[:, 2]] - origin) / 2


def unit_vectors(vectors: np.ndarray) -> np.ndarray:
    """Rows scaled to length one; a zero row points along z."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.where(lengths > 0, vectors / np.maximum(lengths, 1e-300), (0.0, 0.0, 1.0))


def sum_rows(groups: np.ndarray, rows: np.ndarray, count: int = 0) -> np.ndarray:
    """The sum of the rows in each group, for at least `count` groups."""
    return np.stack([np.bincount(groups, column, count) for column in rows.T], axis=1)


def drop_unused(vertices: np.ndarray, faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The indices of the vertices that faces use, and the faces numbered to match."""
    used = np.zeros(len(vertices), bool)
    used[faces] = True
    return np.flatnonzero(used), (np.cumsum(used) - 1)[faces]


def next_corner(corners: np.ndarray) -> np.ndarray:
    """The corners at which these half-edges end."""
    return corners + np.where(corners % 3 == 2, -2, 1)


def edge_keys(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """For each edge, a number that it shares with those joining the same two vertices."""
    start = start.astype(np.int64, copy=False)
    return np.minimum(start, end) << 32 | np.maximum(start, end)


def shared_edges(faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The two half-edges of every edge that exactly two faces share."""
    keys = edge_keys(faces.ravel(), np.roll(faces, -1, axis=1).ravel())
    order = np.argsort(keys)
    repeats = np.pad(np.diff(keys[order]) == 0, 1)
    first = np.flatnonzero(repeats[1:-1] & ~repeats[:-2] & ~repeats[2:])
    return order[first], order[first + 1]


def connect(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Number, from zero, the groups that `count` items form when these pairs are joined."""
    links = coo_array((np.ones(len(first), bool), (first, second)), shape=(count, count))
    return connected_components(links, directed=False)[1]
