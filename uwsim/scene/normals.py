"""Shading normals for bare triangles."""

import math
from typing import Any

import numpy as np

from uwsim.scene.surface import Surface
from uwsim.scene.topology import (
    area_vectors,
    connect,
    next_corner,
    shared_edges,
    unit_vectors,
    weld,
)

CREASE_ANGLE = math.radians(35)


def surface_from_triangles(
    vertices: np.ndarray,
    faces: np.ndarray,
    crease_angle: float = CREASE_ANGLE,
    **surface_fields: Any,
) -> Surface:
    """A surface that is smooth wherever faces meet at less than `crease_angle`.

    Vertices are split at sharper edges, with their `colors` and `uv`. Faces that only share
    positions, as at a texture seam, are smoothed too. Faces with no area are left out.
    """
    vertices, faces = np.asarray(vertices, float), np.asarray(faces, np.int64)
    points, point_of_vertex = weld(vertices)
    areas = area_vectors(points, point_of_vertex[faces])
    has_area = areas.any(axis=1)
    faces, areas = faces[has_area], areas[has_area]
    welded = point_of_vertex[faces]

    fan_of_corner = _smooth_fans(welded, unit_vectors(areas), crease_angle)
    # Weighting by area as well as angle keeps a large flat face flat beside a fillet.
    angles = _corner_angles(points, welded, areas)
    sums = [np.bincount(fan_of_corner, (angles * area[:, None]).ravel()) for area in areas.T]
    fan_normals = unit_vectors(np.stack(sums, axis=1))

    keys = faces.ravel() << 32 | fan_of_corner
    _, corners, new_faces = np.unique(keys, return_index=True, return_inverse=True)
    source = faces.ravel()[corners]
    for name in ("colors", "uv"):
        if surface_fields.get(name) is not None:
            values = np.asarray(surface_fields[name], float)
            surface_fields[name] = values[source] if values.ndim == 2 else values
    return Surface(
        vertices=vertices[source],
        faces=new_faces.reshape(-1, 3).astype(np.int32),
        normals=fan_normals[fan_of_corner[corners]],
        **surface_fields,
    )


def _smooth_fans(faces: np.ndarray, face_normals: np.ndarray, crease_angle: float) -> np.ndarray:
    """Group the corners around each point that no crease separates."""
    first, second = shared_edges(faces)
    cosines = np.einsum("ij,ij->i", face_normals[first // 3], face_normals[second // 3])
    smooth = (cosines > math.cos(crease_angle)) & (faces.flat[first] != faces.flat[second])
    first, second = first[smooth], second[smooth]
    return connect(
        faces.size,
        np.concatenate([first, next_corner(first)]),
        np.concatenate([next_corner(second), second]),
    )


def _corner_angles(points: np.ndarray, faces: np.ndarray, areas: np.ndarray) -> np.ndarray:
    sides = [points[faces[:, (k + 1) % 3]] - points[faces[:, k]] for k in range(3)]
    dots = np.stack([-np.einsum("ij,ij->i", sides[k], sides[k - 1]) for k in range(3)], axis=1)
    return np.arctan2(2 * np.linalg.norm(areas, axis=1, keepdims=True), dots)
