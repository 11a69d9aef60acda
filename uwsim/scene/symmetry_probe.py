"""Trying a group of turns on a surface.

A group is (n, 3, 3) rotations in its own axes, without the identity. Each point that is tried
takes one of them at random, so one pass over the points tries the whole group.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from uwsim.scene.nearest import TriangleTree
from uwsim.scene.surface import Surface
from uwsim.scene.topology import area_vectors, unit_vectors

TOLERANCE = 0.01  # Of the width: that of the narrowest cylinder about a principal axis.
COLOR_TOLERANCE = 0.25  # In any channel of sRGB, 0..1.
MOST_AREA_MISCOLORED = 0.01
EVEN_POINTS = 8000

_FACE_POINTS = 8000  # Small features have small faces, so these find what even points miss.
_CHUNKS = 500, 2500
_WITNESSES, _FITTED_POINTS = 48, 300
_REACH = 4  # Tolerances. Any greater distance counts the same.


class Placement(NamedTuple):
    """Of a group: the point that it leaves still, and its own axes as columns."""

    center: np.ndarray
    axes: np.ndarray


class Probe:
    """Points on a surface, which is moved and scaled to have its centroid at 0 and a width of 1.

    Attributes:
        origin, width: The centroid and the width before that, m.
        spread: (3, 3) second moments of the area.
        points, colors: Those that `is_even` marks are spread evenly by area.
    """

    def __init__(self, surface: Surface) -> None:
        self._surface, rng = surface, np.random.default_rng(0)
        vectors = area_vectors(surface.vertices, surface.faces)
        areas = np.linalg.norm(vectors, axis=1) + 1e-300
        shares, corners = areas / areas.sum(), surface.vertices[surface.faces]
        self.origin = np.einsum("f,fcx->x", shares, corners) / 3
        corners = corners - self.origin
        spread = np.zeros((3, 3))
        for each in (*corners.transpose(1, 0, 2), np.einsum("fcx->fx", corners)):
            spread += np.einsum("fx,fy->xy", each * shares[:, None], each) / 12
        local = np.einsum("vx,xy->yv", surface.vertices - self.origin, np.linalg.eigh(spread)[1])
        self.width = 2 * np.sqrt((local**2 + np.roll(local, 1, axis=0) ** 2).max(axis=1).min())
        self.width = max(self.width, 1e-12)
        self.spread, self._corners = spread / self.width**2, corners / self.width
        self._normals, self._tree = unit_vectors(vectors), TriangleTree(self._corners)

        even = np.searchsorted(np.cumsum(shares), (np.arange(EVEN_POINTS) + 0.5) / EVEN_POINTS)
        listed = np.resize(rng.permutation(len(shares)), min(_FACE_POINTS, 8 * len(shares)))
        order = rng.permutation(len(even) + len(listed))
        faces, self.is_even = np.r_[even, listed][order], order < EVEN_POINTS
        weights = rng.dirichlet(np.ones(3), len(faces))
        self.points = _blend(weights, self._corners[faces])
        self.colors = self._colors_at(faces, weights)
        self.is_plain = np.ptp(self.colors, axis=0).max() <= COLOR_TOLERANCE
        self._draws = rng.random(len(faces))

    def witnesses(self, group: np.ndarray, placement: Placement) -> np.ndarray:
        """The indices of some points that show this is no symmetry. There are none if it is."""
        misshapen, miscolored = [], []
        for chunk in np.split(np.arange(len(self.points)), _CHUNKS):
            turns = _in_place(_drawn(group, self._draws[chunk]), placement.axes)
            distances, differs = self._misfits(chunk, turns, placement.center)
            misshapen += chunk[distances > 1].tolist()
            miscolored += chunk[differs & self.is_even[chunk]].tolist()
            is_miscolored = len(miscolored) > MOST_AREA_MISCOLORED * EVEN_POINTS
            if is_miscolored or len(misshapen) >= _WITNESSES // 4:
                break
        return np.array(misshapen[:_WITNESSES] + miscolored[: _WITNESSES * is_miscolored], int)

    def scores(
        self, groups: list[np.ndarray], center: np.ndarray, witnesses: np.ndarray
    ) -> np.ndarray:
        """The witnesses' mean misfit in tolerances, for each group in the surface's axes."""
        chosen = witnesses[np.arange(_WITNESSES) * len(witnesses) // _WITNESSES]
        turns = np.vstack([_drawn(group, self._draws[:_WITNESSES]) for group in groups])
        distances, differs = self._misfits(np.tile(chosen, len(groups)), turns, center)
        return np.maximum(distances, _REACH * differs).reshape(len(groups), -1).mean(axis=1)

    def fitted(
        self,
        group: np.ndarray,
        placement: Placement,
        witnesses: np.ndarray | None = None,
        may_turn: bool = True,
        steps: int = 6,
    ) -> tuple[Placement, float]:
        """A placement near this one that suits most of the surface better, and its misfit.

        These are Gauss-Newton steps on the distances of the turned points, with Cauchy's weights.
        """
        points = self.points[self.is_even][:_FITTED_POINTS]
        if witnesses is not None:  # On a round body, only they can fix a twist.
            points = np.vstack([points, self.points[np.resize(witnesses, 2 * _WITNESSES)]])
        own_turns = _drawn(group, self._draws[: len(points)])
        best, least = placement, np.inf
        for _ in range(steps):
            center, axes = placement
            turns, arms = _in_place(own_turns, axes), points - center
            turned = np.einsum("nij,nj->ni", turns, arms)
            distances, faces, weights = self._tree.nearest(center + turned)
            misfit = float(np.log1p(distances / (0.1 * TOLERANCE)).mean())
            if misfit < 0.97 * least:  # Smaller gains are chance, and would spoil an exact axis.
                best, least = placement, misfit
            if misfit < 1e-4:
                break
            gaps = center + turned - _blend(weights, self._corners[faces])
            away = np.where(distances[:, None] > 1e-9, unit_vectors(gaps), self._normals[faces])
            before = np.einsum("nij,ni->nj", turns, away)
            by_turning = np.cross(turned, away) - np.cross(arms, before)
            slopes = np.c_[away - before, by_turning * may_turn]
            usual = max(np.quantile(distances, 0.75), 0.1 * TOLERANCE)
            trust = 1 / (1 + (distances / (2 * usual)) ** 2)
            normal = np.einsum("n,ni,nj->ij", trust, slopes, slopes) + 0.05 * np.eye(6)
            step = -np.linalg.solve(normal, np.einsum("n,ni->i", trust * distances, slopes))
            turn = Rotation.from_rotvec(step[3:]).as_matrix()
            placement = Placement(center + step[:3], turn @ axes)
        return best, least

    def _misfits(
        self, chosen: np.ndarray, turns: np.ndarray, center: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """How many tolerances from the surface each point lands, and whether on another colour."""
        moved = center + np.einsum("nij,nj->ni", turns, self.points[chosen] - center)
        distances, faces, weights = self._tree.nearest(moved, _REACH * TOLERANCE)
        if self.is_plain:
            return distances / TOLERANCE, np.zeros(len(chosen), bool)
        changes = np.abs(self._colors_at(faces, weights) - self.colors[chosen]).max(axis=1)
        return distances / TOLERANCE, changes > COLOR_TOLERANCE

    def _colors_at(self, faces: np.ndarray, weights: np.ndarray) -> np.ndarray:
        surface, vertices = self._surface, self._surface.faces[faces]
        colors = _blend(weights, np.broadcast_to(surface.colors, surface.vertices.shape)[vertices])
        if surface.texture is None or surface.uv is None:
            return colors
        size = surface.texture.shape[1::-1]
        column, row = (np.floor(_blend(weights, surface.uv[vertices]) * size).astype(int) % size).T
        return colors * surface.texture[row, column] / 255


def _drawn(group: np.ndarray, draws: np.ndarray) -> np.ndarray:
    return group[(draws * len(group)).astype(int)]


def _in_place(group: np.ndarray, axes: np.ndarray) -> np.ndarray:
    return axes @ group @ axes.T


def _blend(weights: np.ndarray, at_corners: np.ndarray) -> np.ndarray:
    return np.einsum("nc,ncx->nx", weights, at_corners)
