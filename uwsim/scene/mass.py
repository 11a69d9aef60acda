"""Volume, centroid and inertia of a solid."""

from typing import NamedTuple

import numpy as np


class MassProperties(NamedTuple):
    """Of a uniform solid with a density of 1 kg/m³.

    Attributes:
        volume: m³.
        centroid: (3,), m.
        inertia: (3, 3) about the centroid. Multiply by the density for kg·m².
    """

    volume: float
    centroid: np.ndarray
    inertia: np.ndarray


def mass_properties(vertices: np.ndarray, faces: np.ndarray) -> MassProperties:
    """Exact values for closed triangles that face outwards. Overlapping parts count twice."""
    vertices = np.asarray(vertices, float)
    apex = vertices.mean(axis=0)  # Tetrahedra from a far-off origin would lose precision.
    a, b, c = (vertices[corner] - apex for corner in np.transpose(faces))
    volumes = np.einsum("ij,ij->i", a, np.cross(b, c)) / 6
    total = a + b + c
    second = sum((points.T * volumes) @ points for points in (a, b, c, total)) / 20
    return from_moments(volumes.sum(), volumes @ total / 4, second, apex)


def from_moments(
    volume: float, first: np.ndarray, second: np.ndarray, origin: np.ndarray
) -> MassProperties:
    """From the integrals of 1, r and r rᵀ over a solid, with r measured from `origin`."""
    offset = first / volume
    spread = second - volume * np.outer(offset, offset)
    return MassProperties(float(volume), origin + offset, np.trace(spread) * np.eye(3) - spread)
