"""A body's outline, as the water meets it: a union of convex pieces."""

import dataclasses
import functools
from collections.abc import Sequence

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from uwsim.errors import InputError
from uwsim.physics.estimate import Coefficients, Outline, estimate_coefficients

_WATERLINE_VERTICES = 160  # Shared among the pieces; a floating body is clipped every substep.
_SAMPLES = np.modf(np.arange(1, 513)[:, None] / 1.2207440846 ** np.arange(1, 4))[
    0
]  # Evenly spread.


@functools.cache
def sphere_directions(count: int) -> np.ndarray:
    """The six axis directions, then about `count` more, with the mirror symmetries of a box."""
    index = np.arange(max(count // 8, 1)) + 0.5
    height, angle = index / len(index), np.pi / 2 * (index * (np.sqrt(5) - 1) / 2 % 1)
    radius = np.sqrt(1 - height**2)
    octant = np.c_[radius * np.cos(angle), radius * np.sin(angle), height]
    signs = 1 - 2 * np.array(list(np.ndindex(2, 2, 2)))
    return np.r_[np.eye(3), -np.eye(3), (signs[:, None] * octant).reshape(-1, 3)]


class Piece:
    """The convex hull of some points. Give its volume and centroid where they are known better."""

    def __init__(
        self, points: np.ndarray, volume: float | None = None, centroid: np.ndarray | None = None
    ) -> None:
        try:
            hull = ConvexHull(points)
        except QhullError:  # Flat: give it a hair's thickness.
            hull = ConvexHull((points[:, None] + 1e-6 * sphere_directions(0)).reshape(-1, 3))
        self.vertices = hull.points[hull.vertices]
        self.planes = hull.equations
        corners = hull.points[hull.simplices]
        areas = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2
        inward = np.einsum("ij,ij->i", areas, self.planes[:, :3]) < 0
        self.triangles = np.where(inward[:, None, None], corners[:, ::-1], corners)
        self.areas = areas
        self.hull_volume, self.hull_centroid, self.covariance = solid_moments(self.triangles)
        self.volume = self.hull_volume if volume is None else volume
        self.centroid = self.hull_centroid if centroid is None else centroid

    def silhouettes(self, axes: np.ndarray) -> np.ndarray:
        """Its area seen along each column of `axes`."""
        return np.abs(self.areas @ axes).sum(axis=0) / 2

    def contains(self, points: np.ndarray) -> np.ndarray:
        inside = ((points >= self.vertices.min(0)) & (points <= self.vertices.max(0))).all(axis=1)
        inside[inside] = (points[inside] @ self.planes[:, :3].T <= -self.planes[:, 3]).all(axis=1)
        return inside

    def samples(self) -> np.ndarray:
        """Points spread evenly through the hull."""
        corners = self.triangles - self.hull_centroid
        bounds = np.cumsum(np.abs(np.linalg.det(corners)))
        chosen = np.searchsorted(
            bounds, (np.arange(len(_SAMPLES)) + 0.5) / len(_SAMPLES) * bounds[-1]
        )
        weights = np.diff(np.sort(_SAMPLES), prepend=0)
        return self.hull_centroid + np.einsum("ni,nij->nj", weights, corners[chosen])

    def simplified(self, count: int) -> Piece:
        if len(self.vertices) <= count:
            return self
        spreads, axes = np.linalg.eigh(self.covariance)
        rounded = self.vertices @ axes / np.sqrt(np.maximum(spreads, 1e-18))
        return Piece(self.vertices[np.unique((rounded @ sphere_directions(count).T).argmax(0))])


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Shape:
    """What estimates and the waterline need to know of a body, in its frame.

    Attributes:
        volume: Of the union of its pieces, m³.
        centroid: Of that volume, m.
        triangles: (n, 10): corners about the centroid, and the share of the volume per m³ enclosed.
        radius: Of a sphere about the centroid that holds the triangles, m.
        coefficients: Estimated added mass and drag.
    """

    volume: float
    centroid: np.ndarray
    triangles: np.ndarray
    radius: float
    coefficients: Coefficients

    @classmethod
    def from_hulls(cls, hulls: Sequence[np.ndarray]) -> Shape:
        """From the vertices, (n, 3) each, of convex pieces. They may overlap."""
        points = [np.asarray(hull, float) for hull in hulls]
        valid = [
            p.ndim == 2 and p.shape[1] == 3 and p.size and np.isfinite(p).all() for p in points
        ]
        if not points or not all(valid):
            raise InputError("hulls must be one or more finite arrays of shape (n, 3)")
        return cls.from_pieces([Piece(vertices) for vertices in points])

    @classmethod
    def from_pieces(cls, pieces: Sequence[Piece], axes: np.ndarray | None = None) -> Shape:
        """`axes` has, as columns, directions that the shape may be aligned with."""
        shares, centroids = _unshared_parts(pieces)
        volumes = shares * [piece.volume for piece in pieces]
        weights = volumes / volumes.sum()
        centroid = weights @ centroids

        coarse = [piece.simplified(max(_WATERLINE_VERTICES // len(pieces), 16)) for piece in pieces]
        middle = weights @ np.array([piece.hull_centroid for piece in coarse])
        triangles = np.concatenate(
            [
                np.insert((piece.triangles - middle).reshape(-1, 9), 9, w / piece.hull_volume, 1)
                for piece, w in zip(coarse, weights, strict=True)
            ]
        )
        radius = np.linalg.norm(triangles[:, :9].reshape(-1, 3), axis=1).max()
        coefficients = estimate_coefficients(_outline(pieces, shares, axes))
        return cls(volumes.sum(), centroid, np.ascontiguousarray(triangles), radius, coefficients)


def solid_moments(triangles: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """Volume, centroid and covariance of the solid inside outward triangles, (n, 3, 3)."""
    apex = triangles.mean(axis=(0, 1))
    corners = triangles - apex
    volumes, sums = np.linalg.det(corners) / 6, corners.sum(axis=1)
    weights = volumes / (volumes.sum() or 1.0)
    offset = weights @ sums / 4
    second = np.einsum("n,nki,nkj->ij", weights, corners, corners) + (weights * sums.T) @ sums
    return volumes.sum(), apex + offset, second / 20 - np.outer(offset, offset)


def _unshared_parts(pieces: Sequence[Piece]) -> tuple[np.ndarray, np.ndarray]:
    """Each piece's share of its volume, and that share's centroid, with overlaps split evenly."""
    samples = np.array([piece.samples() for piece in pieces])
    others = np.zeros(samples.shape[:2])
    for index, piece in enumerate(pieces):
        rest = np.arange(len(pieces)) != index
        others[rest] += piece.contains(samples[rest].reshape(-1, 3)).reshape(-1, samples.shape[1])
    kept = 1 / (1 + others)
    shifts = np.einsum("ps,psi->pi", kept / kept.sum(1, keepdims=True), samples) - samples.mean(1)
    return kept.mean(axis=1), shifts + [piece.centroid for piece in pieces]


def _outline(pieces: Sequence[Piece], shares: np.ndarray, hint: np.ndarray | None) -> Outline:
    envelope = Piece(np.concatenate([piece.vertices for piece in pieces]))
    principal = np.linalg.eigh(envelope.covariance)[1]
    principal[:, 2] = np.cross(principal[:, 0], principal[:, 1])
    # Principal axes are arbitrary for a cube or a disc, so take the first snug box.
    candidates = [np.eye(3) if hint is None else hint, np.eye(3), principal]
    boxes = np.array([np.ptp(envelope.vertices @ axes, axis=0) for axes in candidates])
    best = np.argmax(boxes.prod(axis=1) <= 1.05 * boxes.prod(axis=1).min())
    axes = candidates[best]

    # Water passes through an open frame, and is carried along inside a cup.
    closed = envelope.silhouettes(axes)
    areas = np.minimum(closed, shares @ np.array([piece.silhouettes(axes) for piece in pieces]))
    solid = shares @ [max(piece.volume, piece.hull_volume) for piece in pieces]
    return Outline(
        center=envelope.centroid,
        axes=axes,
        half_sizes=boxes[best] / 2,
        areas=areas,
        volume=max(solid, envelope.volume * np.prod(areas / closed)),
        variances=np.diag(axes.T @ envelope.covariance @ axes),
        surface=shares @ [np.linalg.norm(piece.areas, axis=1).sum() for piece in pieces],
    )
