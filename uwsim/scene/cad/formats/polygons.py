"""Cuts polygons, concave ones too, into triangles."""

import numpy as np


def triangulate(corners: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """(F, 3) indices into `corners`, the (N, 3) points of polygons of these sizes in turn."""
    starts = np.cumsum(sizes) - sizes
    triangles = [np.zeros((0, 3), np.int64)]
    for size in np.unique(sizes[sizes >= 3]):
        first = starts[sizes == size]
        fans = first[:, None, None] + [(0, k, k + 1) for k in range(1, size - 1)]
        if size > 3:
            spokes = corners[first[:, None] + np.arange(1, size)] - corners[first, None]
            areas = np.cross(spokes[:, :-1], spokes[:, 1:])
            normals = areas.sum(axis=1)
            folded = (np.einsum("ijk,ik->ij", areas, normals) < 0).any(axis=1)
            for index in np.flatnonzero(folded):
                polygon = corners[first[index] :][:size]
                fans[index] = first[index] + _clip_ears(polygon, normals[index])
        triangles.append(fans.reshape(-1, 3))
    return np.concatenate(triangles)


def _clip_ears(polygon: np.ndarray, normal: np.ndarray) -> np.ndarray:
    axis = np.abs(normal).argmax()
    flat = polygon[:, (axis + 1) % 3] + 1j * np.sign(normal[axis]) * polygon[:, (axis + 2) % 3]
    ring, triangles, misses = list(range(len(polygon))), [], 0
    while len(ring) > 3:
        # A polygon that crosses itself can run out of ears; then any corner will do.
        if misses > len(ring) or _is_ear(flat[ring]):
            triangles.append(ring[:3])
            del ring[1]
            misses = 0
        else:
            misses += 1
        ring.append(ring.pop(0))
    return np.array([*triangles, ring])


def _is_ear(ring: np.ndarray) -> bool:
    """Whether the first three of these complex points turn left around none of the others."""
    ear = ring[:3, None]
    sides = (np.roll(ear, -1, axis=0) - ear).conj()
    leftness = (sides * (ring - ear)).imag
    within = (leftness >= 0).all(axis=0) & (ring != ear).all(axis=0)
    return bool(leftness[0, 2] > 0 and not within.any())
