"""Convex pieces for contact, which keep a shape's handles and holes."""

import contextlib
import functools
import hashlib
import importlib.metadata
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.spatial import ConvexHull

from uwsim.io.atomic import atomic_path
from uwsim.io.cache import cache_folder
from uwsim.scene.mass import cone_volumes
from uwsim.scene.native import pack, run_native, unpack
from uwsim.scene.solid import Boundary
from uwsim.scene.topology import drop_unused, sum_rows

MAX_HULL_VERTICES = 96
_FORMAT_VERSION = 1  # Raise it with any change that alters the hulls.
_COACD_SETTINGS = {
    "threshold": 0.04,
    "preprocess_mode": "on",
    "preprocess_resolution": 50,
    "resolution": 1000,
    "mcts_nodes": 8,
    "mcts_iterations": 24,
    "mcts_max_depth": 1,
    "seed": 0,
}
_MAX_FACES = 50_000
_CONVEX_FILL = 0.995  # A shell that fills this much of its hull is taken as convex.
# As shares of the longest side:
_COARSE_CELL = 1 / 150
_HULL_TOLERANCE = 4e-4  # Under half the least thickness, so that no hull ends up flat.
_MIN_THICKNESS = 1e-3


class LazyHulls(Sequence[np.ndarray]):
    """The convex pieces of a boundary, times `scale`, found when first looked at."""

    def __init__(self, boundary: Boundary, scale: float, max_hulls: int) -> None:
        self._boundary = boundary
        self._scale = scale
        self._max_hulls = max_hulls

    def __len__(self) -> int:
        return len(self._hulls)

    def __getitem__(self, index: Any) -> Any:
        return self._hulls[index]

    @functools.cached_property
    def _hulls(self) -> tuple[np.ndarray, ...]:
        return tuple(hull * self._scale for hull in cached_hulls(self._boundary, self._max_hulls))


def cached_hulls(boundary: Boundary, max_hulls: int) -> list[np.ndarray]:
    """The vertices of each convex piece, kept on disk by the shape and the settings."""
    settings = max_hulls, _COACD_SETTINGS, importlib.metadata.version("coacd")
    digest = hashlib.sha256(repr(settings).encode() + pack(boundary.points, boundary.faces))
    path = cache_folder("hulls") / f"{digest.hexdigest()[:32]}.v{_FORMAT_VERSION}.npz"
    with contextlib.suppress(Exception):  # Damaged archives raise a dozen kinds of error.
        count, *hulls = unpack(path.read_bytes())
        if count == len(hulls):
            return hulls

    used, faces = drop_unused(boundary.points, boundary.faces)
    points = boundary.points[used]
    size = np.ptp(points, axis=0).max()
    pieces = _convex_shells(boundary, max_hulls, size) or _split(points, faces, max_hulls, size)
    if not pieces:
        warnings.warn("convex decomposition failed, so contact uses one hull", stacklevel=1)
        return [_small_hull(points, size)]
    hulls = [_small_hull(piece, size) for piece in pieces]
    with contextlib.suppress(OSError), atomic_path(path) as partial:  # The disk may be full.
        partial.write_bytes(pack(np.array(len(hulls)), *hulls))
    return hulls


def _convex_shells(boundary: Boundary, max_hulls: int, size: float) -> list[np.ndarray]:
    """The points of each shell, if few enough are wanted or all are convex; otherwise none."""
    if max_hulls == 1:
        return [boundary.points[np.unique(boundary.faces)]]
    shells = np.unique(boundary.shell_of_face)
    if boundary.has_mouths or len(shells) > max_hulls:
        return []
    pieces = []
    for shell in shells:
        faces = boundary.faces[boundary.shell_of_face == shell]
        used, faces = drop_unused(boundary.points, faces)
        pieces.append(boundary.points[used])
        points, faces = _coarsen(pieces[-1], faces, size)
        hull = ConvexHull(_thickened(points, 1e-6 * size), qhull_options="QJ")
        if cone_volumes(points, faces).sum() < _CONVEX_FILL * hull.volume:
            return []
    return pieces


def _split(points: np.ndarray, faces: np.ndarray, max_hulls: int, size: float) -> list[np.ndarray]:
    """CoACD's pieces, or none if it fails."""
    shape = pack(*_coarsen(points, faces, size))
    result, _ = run_native("coacd", shape, max_convex_hull=max_hulls, **_COACD_SETTINGS)
    if not result:
        return []
    # CoACD's remeshing swells the shape, which would hold it above the floor.
    low, high = points.min(axis=0), points.max(axis=0)
    return [np.clip(piece, low, high) for piece in unpack(result) if len(piece)]


def _coarsen(points: np.ndarray, faces: np.ndarray, size: float) -> tuple[np.ndarray, np.ndarray]:
    """A large mesh with the points in each cell of a grid merged."""
    if len(faces) <= _MAX_FACES:
        return points, faces
    cells = ((points - points.min(axis=0)) / (_COARSE_CELL * size)).astype(np.int64).T
    _, cell = np.unique(np.ravel_multi_index(cells, cells.max(axis=1) + 1), return_inverse=True)
    faces = cell[faces]
    # Faces that shrink to a line stay: they are all that is left of a wire.
    faces = faces[np.ptp(faces, axis=1) > 0]
    return sum_rows(cell, points) / np.bincount(cell)[:, None], np.unique(faces, axis=0)


def _thickened(points: np.ndarray, thickness: float) -> np.ndarray:
    """The points, doubled across any direction in which they are flat."""
    offsets = points - points.mean(axis=0)
    for axis in np.linalg.eigh(offsets.T @ offsets).eigenvectors.T:
        if np.ptp(points @ axis) < thickness:
            points = np.concatenate([points - axis * thickness / 2, points + axis * thickness / 2])
    return points


def _small_hull(points: np.ndarray, size: float) -> np.ndarray:
    """A few points whose hull has some thickness and is nearly that of all."""
    points = _thickened(points, _MIN_THICKNESS * size)
    offsets = points - points.mean(axis=0)
    reach = offsets @ np.column_stack([np.eye(3), np.linalg.eigh(offsets.T @ offsets).eigenvectors])
    chosen = points[np.union1d(reach.argmin(axis=0), reach.argmax(axis=0))]
    points = points[:: 1 + len(points) // _MAX_FACES]
    while len(chosen) < MAX_HULL_VERTICES:
        # The first few points may lie in a plane, which qhull refuses.
        planes = ConvexHull(_thickened(chosen, 1e-6 * size), qhull_options="QJ").equations
        outside = (points @ planes[:, :3].T + planes[:, 3]).max(axis=1)
        if outside.max(initial=0) <= _HULL_TOLERANCE * size:
            break
        chosen = np.vstack([chosen, points[outside.argmax()]])
        points = points[outside > 0]
    return chosen
