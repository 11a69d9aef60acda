"""The nearest point of a set of triangles, and the farthest two points of a cloud."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from uwsim.kernels import inline, kernel

_LEAF = 4  # Triangles.

type _Vector = tuple[float, float, float]


class Hits(NamedTuple):
    """Where nothing is within reach, the distance is the reach and the face is -1."""

    distances: np.ndarray
    faces: np.ndarray
    weights: np.ndarray  # (N, 3), of the face's corners.


class TriangleTree:
    """Boxes within boxes. Node k holds nodes 2k and 2k + 1, and node 1 holds all."""

    def __init__(self, corners: np.ndarray) -> None:
        """From (F, 3, 3): each triangle's corners."""
        a, b, c = corners.transpose(1, 0, 2)
        leaves = 1 << (max(len(corners) - 1, 0) // _LEAF).bit_length()
        order = _halving_order((a + b + c).astype(np.float32), leaves)
        self._corners, self._order = np.ascontiguousarray(corners, float), order
        self._boxes = boxes = np.empty((2 * leaves, 2, 3))
        for side, pick in enumerate((np.minimum, np.maximum)):
            level = pick.reduce(pick(pick(a, b), c)[order.T])
            while len(level):
                boxes[len(level) : 2 * len(level), side] = level
                level = pick(level[:-1:2], level[1::2])

    def nearest(self, points: np.ndarray, reach: float = np.inf) -> Hits:
        count = len(points)
        hits = Hits(np.full(count, float(reach)), np.full(count, -1), np.zeros((count, 3)))
        points, stack = np.ascontiguousarray(points, float), np.empty(128, np.int64)
        _search(self._boxes, self._order, self._corners, points, stack, *hits)
        return hits


def _halving_order(centers: np.ndarray, leaves: int) -> np.ndarray:
    """(leaves, n) indices, from halving each group across its longest side. A few come twice."""
    size = leaves * -(-len(centers) // leaves)
    order = (np.arange(size) * len(centers) // size)[None]
    while len(order) < leaves:
        some = centers[order[:, :: 1 + order.shape[1] // 16].T]
        keys = centers[order, np.ptp(some, axis=0).argmax(axis=1)[:, None]]
        halves = np.argpartition(keys, order.shape[1] // 2, axis=1)
        order = np.take_along_axis(order, halves, axis=1).reshape(2 * len(order), -1)
    return order


@inline
def _dot(a: _Vector, b: _Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def _span(start: np.ndarray, end: np.ndarray) -> _Vector:
    return end[0] - start[0], end[1] - start[1], end[2] - start[2]


@inline
def _to_box(box: np.ndarray, point: np.ndarray) -> float:
    total = 0.0
    for axis in range(3):
        total += max(box[0, axis] - point[axis], point[axis] - box[1, axis], 0.0) ** 2
    return total


@inline
def _to_triangle(corners: np.ndarray, point: np.ndarray) -> _Vector:
    """The squared distance, and the weights of the second and third corners."""
    u, v, p = _span(corners[0], corners[1]), _span(corners[0], corners[2]), _span(corners[0], point)
    uu, uv, vv, up, vp = _dot(u, u), _dot(u, v), _dot(v, v), _dot(u, p), _dot(v, p)
    area = uu * vv - uv * uv
    s, t = (vv * up - uv * vp) / area, (uu * vp - uv * up) / area
    if not (s >= 0 and t >= 0 and s + t <= 1 and area > 1e-14 * uu * vv):
        first = min(max(up / (uu + 1e-300), 0.0), 1.0)
        second = min(max(vp / (vv + 1e-300), 0.0), 1.0)
        third = min(max((vp - up + uu - uv) / (abs(uu - 2 * uv + vv) + 1e-300), 0.0), 1.0)
        least = np.inf
        for i, j in ((first, 0.0), (0.0, second), (1 - third, third)):
            cost = i * (i * uu - 2 * up) + j * (j * vv - 2 * vp) + 2 * i * j * uv
            if cost < least:
                least, s, t = cost, i, j
    gap = p[0] - s * u[0] - t * v[0], p[1] - s * u[1] - t * v[1], p[2] - s * u[2] - t * v[2]
    return _dot(gap, gap), s, t


@kernel
def _search(
    boxes: np.ndarray,
    order: np.ndarray,
    corners: np.ndarray,
    points: np.ndarray,
    stack: np.ndarray,
    distances: np.ndarray,
    faces: np.ndarray,
    weights: np.ndarray,
) -> None:
    for index in range(len(points)):
        point, least = points[index], distances[index] ** 2
        stack[0], depth = 1, 1
        while depth:
            depth -= 1
            node = stack[depth]
            if _to_box(boxes[node], point) >= least:
                continue
            if node < len(order):
                near = 2 * node
                near += _to_box(boxes[near + 1], point) < _to_box(boxes[near], point)
                stack[depth], stack[depth + 1] = near ^ 1, near
                depth += 2
                continue
            for face in order[node - len(order)]:
                squared, s, t = _to_triangle(corners[face], point)
                if squared < least:
                    least, faces[index] = squared, face
                    weights[index, 0], weights[index, 1], weights[index, 2] = 1 - s - t, s, t
        distances[index] = np.sqrt(least)


def diameter(points: np.ndarray) -> float:
    """The largest distance between two points, exactly. A hull would not thin out a sphere."""
    end = points[0]
    for _ in range(4):
        start, end = end, points[np.linalg.norm(points - end, axis=1).argmax()]
    known = float(np.linalg.norm(end - start))
    centers = (start + end) / 2, (points.min(axis=0) + points.max(axis=0)) / 2
    points = points - min(centers, key=lambda each: np.linalg.norm(points - each, axis=1).max())
    squares = np.einsum("ij,ij->i", points, points)
    most = squares.max()
    is_outer = np.sqrt(squares) + np.sqrt(most) >= known * (1 - 1e-9)
    points, squares = points[is_outer], squares[is_outer]
    # With this fourth coordinate, the point nearest to (-p, 0) is the one farthest from p.
    tree = KDTree(np.c_[points, np.sqrt(2 * (most - squares))], balanced_tree=False)
    reach = np.sqrt(max(4 * most - known**2, 0)) + 1e-6 * known
    other = tree.query(np.c_[-points, 0 * squares], distance_upper_bound=reach)[1]
    found = other < len(points)
    return float(np.linalg.norm(points[found] - points[other[found]], axis=1).max(initial=known))
