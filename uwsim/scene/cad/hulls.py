"""Convex hulls made few and small enough for fast contact."""

import heapq
import itertools

import numpy as np
from scipy.spatial import ConvexHull

MAX_HULL_VERTICES = 96
_TOLERANCE = 0.4  # Of the least thickness: under a half, so that no hull ends up flat.
_MAX_CANDIDATES = 30_000
_NEIGHBOURS = 12
_FREE_GROWTH = 2e-3  # Of the whole volume. Merges that add less are made even when not needed.


def convex_hull(points: np.ndarray) -> ConvexHull:
    """The hull of four or more points, which may lie in a plane."""
    return ConvexHull(points, qhull_options="QJ")


def small_hull(points: np.ndarray, thickness: float) -> np.ndarray:
    """A few points whose hull is nearly that of all, and at least about this thick."""
    offsets = points - points.mean(axis=0)
    axes = np.linalg.eigh(offsets.T @ offsets).eigenvectors.T
    for axis in axes:
        if np.ptp(points @ axis) < thickness:
            lift = axis * thickness / 2
            points = np.concatenate([points - lift, points + lift])
    if len(points) <= MAX_HULL_VERTICES:
        return points[convex_hull(points).vertices]

    reach = points @ np.concatenate([np.eye(3), axes]).T
    chosen = points[np.concatenate([reach.argmin(axis=0), reach.argmax(axis=0)])]
    if len(points) > _MAX_CANDIDATES:
        points = np.random.default_rng(0).choice(points, _MAX_CANDIDATES, replace=False)
    while True:
        hull = convex_hull(chosen)
        chosen = np.unique(chosen, axis=0)
        outside = (points @ hull.equations[:, :3].T + hull.equations[:, 3]).max(axis=1)
        if len(chosen) >= MAX_HULL_VERTICES or outside.max(initial=0) <= _TOLERANCE * thickness:
            return chosen
        chosen = np.vstack([hull.points, points[outside.argmax()]])
        points = points[outside > 0]


def merge_hulls(pieces: list[np.ndarray], max_hulls: int) -> list[np.ndarray]:
    """Join neighbouring pieces, always those that fill in least, until few enough are left."""
    hulls: dict[int, ConvexHull] = {}
    offers: list[tuple[float, int, int]] = []
    numbers = itertools.count()

    def offer(number: int) -> None:
        hull = hulls[number]
        others = [other for other in hulls if other != number]
        boxes = np.array([(hulls[other].min_bound, hulls[other].max_bound) for other in others])
        if not others:
            return
        # The gap between boxes is negative where they overlap.
        gaps = np.maximum(boxes[:, 0] - hull.max_bound, hull.min_bound - boxes[:, 1]).max(axis=1)
        for index in np.argsort(gaps, kind="stable")[:_NEIGHBOURS]:
            other = hulls[others[index]]
            growth = _union(hull, other).volume - hull.volume - other.volume
            heapq.heappush(offers, (growth, number, others[index]))

    hulls.update((next(numbers), convex_hull(piece)) for piece in pieces)
    free_growth = _FREE_GROWTH * sum(hull.volume for hull in hulls.values())
    for number in hulls:
        offer(number)
    while offers and (len(hulls) > max_hulls or offers[0][0] < free_growth):
        _, first, second = heapq.heappop(offers)
        if first in hulls and second in hulls:
            number = next(numbers)
            hulls[number] = _union(hulls.pop(first), hulls.pop(second))
            offer(number)
    return [hull.points[hull.vertices] for hull in hulls.values()]


def _union(first: ConvexHull, second: ConvexHull) -> ConvexHull:
    return convex_hull(np.concatenate([hull.points[hull.vertices] for hull in (first, second)]))
