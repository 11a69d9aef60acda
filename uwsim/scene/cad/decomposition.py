"""Convex pieces for contact, which keep a shape's handles and holes."""

import contextlib
import functools
import hashlib
import importlib.metadata
import logging
import threading
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from uwsim.io.atomic import atomic_path
from uwsim.io.cache import cache_folder
from uwsim.scene.cad.hulls import convex_hull, merge_hulls, small_hull
from uwsim.scene.cad.native import pack, run_native, unpack
from uwsim.scene.cad.solid import Boundary
from uwsim.scene.mass import cone_volumes
from uwsim.scene.topology import drop_unused, sum_rows

_FORMAT_VERSION = 1  # Raise it with any change that alters the hulls.
_COACD_SETTINGS = {
    "preprocess_resolution": 40,
    "resolution": 1000,
    "mcts_nodes": 10,
    "mcts_iterations": 30,
    "mcts_max_depth": 2,  # Looking only one cut ahead, it slices a tube into hundreds of rings.
    "merge": False,  # Its own merging can take minutes; `merge_hulls` takes a second.
    "seed": 0,
}
_QUIET_SECONDS = 5.0
_MAX_FACES = 20_000
_MAX_SHELLS = 500  # Looked at one by one,
_MAX_RUNS = 12  # and cut one by one.
_CONVEX_FILL = 0.995  # A shell that fills this much of its hull is taken as convex.
_MAX_HOLLOW = 0.035  # Of the longest side: the deepest that a piece may bridge.
_COARSE_CELL = 1 / 100  # Of the longest side.
_MIN_THICKNESS = 1e-3  # Of the longest side.
MIN_THICKNESS_METERS = 5e-5  # MuJoCo refuses a hull under 1e-15 m³.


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
        hulls = cached_hulls(self._boundary, self._max_hulls)
        return tuple(small_hull(hull * self._scale, MIN_THICKNESS_METERS) for hull in hulls)


def cached_hulls(boundary: Boundary, max_hulls: int) -> list[np.ndarray]:
    """The vertices of each convex piece, kept on disk by the shape and the settings."""
    settings = max_hulls, _MAX_HOLLOW, _COACD_SETTINGS, importlib.metadata.version("coacd")
    digest = hashlib.sha256(repr(settings).encode() + pack(boundary.points, boundary.faces))
    path = cache_folder("hulls") / f"{digest.hexdigest()[:32]}.v{_FORMAT_VERSION}.npz"
    with contextlib.suppress(Exception):  # Damaged archives raise a dozen kinds of error.
        count, *hulls = unpack(path.read_bytes())
        if count == len(hulls):
            return hulls

    points = boundary.points[np.unique(boundary.faces)]
    size = np.ptp(points, axis=0).max()
    with _notice_if_slow():
        pieces = [points] if max_hulls == 1 else _convex_pieces(boundary, size)
    if not pieces:
        warnings.warn("convex decomposition failed, so contact uses one hull", stacklevel=1)
        return [small_hull(points, _MIN_THICKNESS * size)]
    merged = merge_hulls([small_hull(piece, _MIN_THICKNESS * size) for piece in pieces], max_hulls)
    hulls = [small_hull(piece, _MIN_THICKNESS * size) for piece in merged]
    with contextlib.suppress(OSError), atomic_path(path) as partial:  # The disk may be full.
        partial.write_bytes(pack(np.array(len(hulls)), *hulls))
    return hulls


@contextlib.contextmanager
def _notice_if_slow() -> Iterator[None]:
    """CoACD tells nothing of its progress, and a long silence looks like a hang."""
    message = "uwsim is cutting a mesh into convex pieces; this can take a minute, and is cached"
    timer = threading.Timer(_QUIET_SECONDS, logging.getLogger(__name__).warning, [message])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()


def _convex_pieces(boundary: Boundary, size: float) -> list[np.ndarray]:
    """The points of any number of convex pieces, or none if CoACD fails."""
    shells = np.unique(boundary.shell_of_face)
    if boundary.has_mouths or len(shells) > _MAX_SHELLS:
        return _cut(boundary.points, boundary.faces, size)
    pieces, concave = [], []
    for shell in shells:
        faces = boundary.faces[boundary.shell_of_face == shell]
        used, own_faces = drop_unused(boundary.points, faces)
        points, own_faces = _coarsen(boundary.points[used], own_faces, size)
        is_speck = np.ptp(points, axis=0).max() < _MAX_HOLLOW * size
        volume = cone_volumes(points, own_faces).sum()
        if is_speck or len(points) < 4 or volume > _CONVEX_FILL * convex_hull(points).volume:
            pieces.append(boundary.points[used])
        else:
            concave.append(faces)
    # Shells that overlap would need remeshing together, which is slower and less exact.
    groups = concave if len(concave) <= _MAX_RUNS else [np.concatenate(concave)]
    cuts = [_cut(boundary.points, faces, size) for faces in groups]
    return pieces + [piece for cut in cuts for piece in cut] if all(cuts) else []


def _cut(points: np.ndarray, faces: np.ndarray, size: float) -> list[np.ndarray]:
    """CoACD's pieces of some faces of an object of this size, or none if it fails."""
    used, faces = drop_unused(points, faces)
    low, high = points[used].min(axis=0), points[used].max(axis=0)
    shape = pack(*_coarsen(points[used], faces, size))
    # CoACD measures in halves of the longest side of what it is given.
    threshold = min(2 * _MAX_HOLLOW * size / (high - low).max(), 1.0)
    # "auto" cuts a sound mesh as it is, which is exact but can abort; "on" always remeshes.
    for mode in ("auto", "on"):
        result, _ = run_native(
            "coacd", shape, threshold=threshold, preprocess_mode=mode, **_COACD_SETTINGS
        )
        if result:
            # Remeshing swells the shape, which would hold it above the floor.
            return [piece.clip(low, high) for piece in unpack(result) if len(piece)]
    return []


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
