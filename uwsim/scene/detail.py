"""Coarser copies of a surface whose triangles are far smaller than a pixel."""

import dataclasses
import math

import numpy as np

from uwsim.scene.surface import Surface
from uwsim.scene.topology import area_vectors, drop_unused, sum_rows

MOST_TRIANGLES_DRAWN_WHOLE = 50_000
_FLAT = 0.98  # The length of a cell's mean normal, if its faces span 40 degrees.
_MOST_HALVINGS = 5
_MOST_CELLS_ACROSS = 4096  # A finer grid would join next to nothing.
_PULL_TO_MEAN = 1e-3  # Decides where a cell's planes do not: along an edge, or across a face.


class Detail:
    """Each copy is made on first use."""

    def __init__(self, surface: Surface) -> None:
        self._surface = surface
        self._finest = np.ptp(surface.vertices, axis=0).max() / _MOST_CELLS_ACROSS
        self._copies: dict[int, Surface] = {}

    def at(self, pixel_size: float) -> Surface:
        """What to draw where a pixel spans this many metres. Flat cells are one to two pixels."""
        if len(self._surface.faces) <= MOST_TRIANGLES_DRAWN_WHOLE or pixel_size < self._finest:
            return self._surface
        level = math.ceil(math.log2(pixel_size))
        if level not in self._copies:
            coarse = clustered(self._surface, 2.0**level)
            is_worth_it = 0 < len(coarse.faces) < 0.7 * len(self._surface.faces)
            self._copies[level] = coarse if is_worth_it else self._surface
        return self._copies[level]


def clustered(surface: Surface, cell_size: float) -> Surface:
    """Join the vertices in each cell of a grid, at the point nearest their triangles' planes.

    That keeps corners and edges where they are (Lindstrom 2000). The triangles that are left keep
    their own normals, colours and texture coordinates, so creases and seams need no care.
    """
    vertices, faces = surface.vertices, surface.faces
    areas = area_vectors(vertices, faces)
    cell = _cells(vertices, faces, areas, cell_size)
    means = sum_rows(cell, vertices) / np.bincount(cell)[:, None]

    weighted = areas / np.sqrt(np.linalg.norm(areas, axis=1, keepdims=True) + 1e-300)
    corners = cell[faces]
    quadrics, pulls = np.zeros((len(means), 3, 3)), np.zeros((len(means), 3, 1))
    for corner, vertex in zip(corners.T, faces.T, strict=True):
        heights = np.einsum("ij,ij->i", weighted, vertices[vertex] - means[corner])
        for i, row in enumerate(weighted.T):
            pulls[:, i, 0] += np.bincount(corner, row * heights, len(means))
            for j, column in enumerate(weighted.T):
                quadrics[:, i, j] += np.bincount(corner, row * column, len(means))
    scales = np.trace(quadrics, axis1=1, axis2=2)[:, None, None] + 1e-300
    shifts = np.linalg.solve(quadrics / scales + _PULL_TO_MEAN * np.eye(3), pulls / scales)
    points = means + shifts[..., 0].clip(-cell_size, cell_size)

    kept = faces[(corners != np.roll(corners, 1, axis=1)).all(axis=1)]
    used, renumbered = drop_unused(vertices, kept)
    return dataclasses.replace(
        surface,
        vertices=points[cell[used]],
        faces=renumbered.astype(np.int32),
        normals=surface.normals[used],
        colors=surface.colors[used] if np.ndim(surface.colors) == 2 else surface.colors,
        uv=None if surface.uv is None else surface.uv[used],
    )


def _cells(vertices: np.ndarray, faces: np.ndarray, areas: np.ndarray, size: float) -> np.ndarray:
    """Each vertex's. A cell whose faces point many ways is split, or a wire would vanish in it."""
    shares = np.c_[areas, np.linalg.norm(areas, axis=1)]
    around = sum(sum_rows(corner, shares, len(vertices)) for corner in faces.T)
    cell, is_split = np.zeros(len(vertices), np.int64), np.ones(len(vertices), bool)
    for halvings in range(_MOST_HALVINGS + 1):
        grid = np.floor(vertices[is_split] * (2**halvings / size)).astype(np.int64)
        grid -= grid.min(axis=0)
        cell[is_split] = len(vertices) + np.ravel_multi_index(grid.T, grid.max(axis=0) + 1)
        cell = np.unique(cell, return_inverse=True)[1]
        sums = sum_rows(cell, np.asarray(around))
        is_split &= (np.linalg.norm(sums[:, :3], axis=1) < _FLAT * sums[:, 3])[cell]
        if not is_split.any():
            break
    return cell
