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
    origin = vertices.mean(axis=0)  # Moments about a far-off origin would lose precision.
    properties = from_moments(moments(vertices - origin, faces))
    return properties._replace(centroid=properties.centroid + origin)


def moments(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """The integral of p pᵀ over a solid, with p = (x, y, z, 1). The moments of parts add."""
    volumes = cone_volumes(vertices, faces)
    a, b, c = (vertices[corner] for corner in np.transpose(faces))
    total = a + b + c
    result = np.full((4, 4), volumes.sum())
    result[3, :3] = result[:3, 3] = volumes @ total / 4
    result[:3, :3] = sum((points.T * volumes) @ points for points in (a, b, c, total)) / 20
    return result


def cone_volumes(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """The signed volume between each face and the origin."""
    a, b, c = (vertices[corner] for corner in np.transpose(faces))
    return np.einsum("ij,ij->i", a, np.cross(b, c)) / 6


def from_moments(matrix: np.ndarray) -> MassProperties:
    """The properties of the solid that has these `moments`."""
    volume = float(matrix[3, 3])
    centroid = matrix[3, :3] / volume
    spread = matrix[:3, :3] - volume * np.outer(centroid, centroid)
    return MassProperties(volume, centroid, np.trace(spread) * np.eye(3) - spread)
