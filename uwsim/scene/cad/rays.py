"""Parallel rays through closed triangles, which tell where parts overlap or nest."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from uwsim.scene.topology import area_vectors

# Askew, so that the rays never line up with the planes and grids of a CAD model.
_RAY_AXES = Rotation.from_rotvec((0.61, 0.83, 0.37)).as_matrix()
_CROSSINGS = 200_000
_MAX_SCANLINES = 2_000_000


class Crossings(NamedTuple):
    """Where rays cross faces, ray by ray and in order along each.

    Attributes:
        points: (N, 3).
        faces: (N,) the face crossed.
        steps: (N,) +1 where the ray enters the face's front, -1 where it leaves.
        ray_area: The cross-section that one ray stands for.
    """

    points: np.ndarray
    faces: np.ndarray
    steps: np.ndarray
    ray_area: float

    def overcount(self, steps: np.ndarray) -> np.ndarray:
        """The moments of the space that `steps` enclose other than once: see `mass.moments`."""
        winding = np.cumsum(steps)[:-1]
        excess = winding - (winding > 0)
        spans = np.flatnonzero(excess)
        ends = np.column_stack([self.points, np.ones(len(self.points))])
        along, middle = ends[spans + 1] - ends[spans], (ends[spans + 1] + ends[spans]) / 2
        volumes = excess[spans] * np.linalg.norm(along, axis=1) * self.ray_area
        return (middle.T * volumes) @ middle + (along.T * volumes) @ along / 12


def cast_rays(points: np.ndarray, faces: np.ndarray) -> Crossings:
    """Cross closed faces with a grid of rays. Every ray leaves as often as it enters."""
    points = points @ _RAY_AXES
    shadow = np.abs(area_vectors(points, faces)[:, 2]).sum()
    heights = points[faces, 1]
    spacing = max(np.sqrt(shadow / _CROSSINGS), np.ptp(heights, axis=1).sum() / _MAX_SCANLINES)
    points /= spacing

    # Faces that share an edge compute it from the same numbers, so no ray slips between them.
    order = np.argsort(heights, axis=1)
    rising = np.take_along_axis(faces, order, axis=1)
    face, y = _integers_between(points[rising[:, 0], 1], points[rising[:, 2], 1])
    low, middle, high = rising[face].T
    below = y < points[middle, 1]
    long = _at_height(points[low], points[high], y)
    short = _at_height(
        points[np.where(below, low, middle)], points[np.where(below, middle, high)], y
    )
    line, x = _integers_between(*np.sort([long[:, 0], short[:, 0]], axis=0))
    face, y, long, across = face[line], y[line], long[line], short[line] - long[line]
    z = long[:, 2] + across[:, 2] * (x - long[:, 0]) / across[:, 0]
    in_order = (order[face, 1] - order[face, 0]) % 3 == 1
    steps = np.where(in_order == (across[:, 0] > 0), -1, 1)

    by_ray = np.lexsort((z, x, y))
    crossed = np.column_stack([x, y, z])[by_ray] * spacing @ _RAY_AXES.T
    return Crossings(crossed, face[by_ray], steps[by_ray], spacing**2)


def _integers_between(low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every integer in each range [low, high): the range's index, and the integer."""
    first = np.ceil(low).astype(np.int64)
    counts = np.ceil(high).astype(np.int64) - first
    index = np.repeat(np.arange(len(first)), counts)
    return index, np.arange(len(index)) + (first - np.cumsum(counts) + counts)[index]


def _at_height(start: np.ndarray, end: np.ndarray, y: np.ndarray) -> np.ndarray:
    return start + (end - start) * ((y - start[:, 1]) / (end[:, 1] - start[:, 1]))[:, None]
