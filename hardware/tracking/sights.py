"""Lines of sight, bent at the water's mean surface, and how far each may be out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_ANGLE_ERROR = 0.005  # Of a pixel and of its camera's calibration, rad.
_LEAST_ERROR = 0.004  # m.


class Surface(NamedTuple):
    height: float
    refractive_index: float


class Sights(NamedTuple):
    """The last straight stretch of some rays."""

    start: np.ndarray  # (n, 3).
    direction: np.ndarray  # (n, 3).
    across: np.ndarray  # (n, 2, 3) at right angles to it: in its upright plane, and level.
    lead: np.ndarray  # (n,) from the camera to `start`, m.
    wobble: np.ndarray  # (n, 2) how far it turns each way across for a slope of the surface.

    def chosen(self, which: np.ndarray | slice) -> Sights:
        return Sights(*(each[which] for each in self))

    def misses(self, point: np.ndarray) -> np.ndarray:
        """(n, 2) across, from the point to each ray, m."""
        return np.einsum("nij,nj->ni", self.across, self.start - point)

    def paths(self, point: np.ndarray) -> np.ndarray:
        """(n,) along each ray to the point, which is negative behind its start."""
        return np.einsum("nj,nj->n", self.direction, point - self.start)

    def variances(self, point: np.ndarray, slope: float) -> np.ndarray:
        """(n, 2) of `misses`, under ripples of this root-mean-square slope along each axis."""
        path = self.paths(point).clip(0)[:, None]
        angular = _ANGLE_ERROR * (self.lead[:, None] + path)
        return (slope * self.wobble * path) ** 2 + angular**2 + _LEAST_ERROR**2


def cast(eye: np.ndarray, rays: np.ndarray, surface: Surface, is_wet: bool = True) -> Sights:
    """From a camera, along unit rays (n, 3) in world axes, to things under the water or above it.

    A ray from the air that never meets the water has NaN for a start.
    """
    count = len(rays)
    lead, wobble, bent = np.zeros(count), np.zeros((count, 2)), rays
    if is_wet and eye[2] > surface.height:
        above = np.where(rays[:, 2] < 0, -rays[:, 2], np.nan)  # Cosines from the vertical.
        below = np.sqrt(1 - (1 - above**2) / surface.refractive_index**2)
        lead = (eye[2] - surface.height) / above
        bent = np.column_stack([rays[:, :2] / surface.refractive_index, -below])
        wobble = (below - above / surface.refractive_index)[:, None] / np.column_stack(
            [below, np.ones(count)]
        )
    bearing = np.arctan2(rays[:, 1], rays[:, 0])
    cos, sin, rise = np.cos(bearing), np.sin(bearing), bent[:, 2]
    across = np.array([[-rise * cos, -rise * sin, np.sqrt(1 - rise**2)], [-sin, cos, 0 * cos]])
    return Sights(eye + lead[:, None] * rays, bent, across.transpose(2, 0, 1), lead, wobble)


def joined(sights: Sequence[Sights]) -> Sights:
    return Sights(*map(np.concatenate, zip(*sights, strict=True)))


def triangulate(
    sights: Sights, slope: float, height: float, height_error: float
) -> tuple[np.ndarray, float]:
    """The point that best fits the rays and a known height, and its chi-squared."""
    rows = np.vstack([sights.across.reshape(-1, 3), (0, 0, 1)])
    targets = np.append(sights.misses(np.zeros(3)), height)
    point = np.linalg.lstsq(rows, targets)[0]
    weights = 1 / np.append(np.sqrt(sights.variances(point, slope)), height_error)
    point = np.linalg.lstsq(rows * weights[:, None], targets * weights)[0]
    return point, float(np.sum(((rows @ point - targets) * weights) ** 2))
