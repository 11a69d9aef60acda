"""Following a path: how far along it one has come, and what lies ahead."""

import numpy as np

from uwsim.kernels import kernel
from uwsim.physics.vectors import add, clip, dot, scale, sub, vector_at


def advance_along(paths: np.ndarray, positions: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Move `places` on to the nearest points, and return the distances from those, m.

    Paths are (N, points, 3), and a place counts in points from the start. It moves on only while
    the path comes nearer, and never back, so a path may cross itself and nothing can be skipped.
    """
    distances = np.empty(len(paths))
    _advance(paths, np.ascontiguousarray(positions), places, distances)
    return distances


def points_at(paths: np.ndarray, places: np.ndarray) -> np.ndarray:
    """(N, M, 3) for places (N, M). Those past the end give the end."""
    places = np.minimum(places, paths.shape[1] - 1)
    before = np.minimum(places.astype(int), paths.shape[1] - 2)
    rows = np.arange(len(paths))[:, None]
    start, end = paths[rows, before], paths[rows, before + 1]
    return start + (places - before)[..., None] * (end - start)


@kernel
def _advance(
    paths: np.ndarray, positions: np.ndarray, places: np.ndarray, distances: np.ndarray
) -> None:
    for world, path in enumerate(paths):
        position, last = vector_at(positions[world], 0), len(path) - 2
        for segment in range(min(int(places[world]), last), last + 1):
            start = vector_at(path[segment], 0)
            along = sub(vector_at(path[segment + 1], 0), start)
            share = dot(sub(position, start), along) / dot(along, along)
            share = clip(share, max(places[world] - segment, 0.0), 1.0)
            gap = sub(position, add(start, scale(share, along)))
            places[world], distances[world] = segment + share, np.sqrt(dot(gap, gap))
            if share < 1:
                break
