"""Whether a shut claw holds something, from the onboard pictures alone (UMI-Underwater, III-B).

A claw is fixed to the cameras, so its edges stand still while the floor's slide by. Whatever it
holds keeps the fingers apart or hides them. So it holds something when there are edges that stand
still, and they are not those of the empty claw. A jammed claw therefore looks like a full one.
"""

import itertools
from collections.abc import Mapping
from typing import Any

import cv2
import numpy as np

from uwsim.cameras.mount import CameraMount
from uwsim.errors import InputError
from uwsim.site import Site

HELD_SHARE = 0.8  # Of a retreat's steps, on which the drag test needs `holds` to be true.
_LEAST_LEARNED = 4  # Pictures. With fewer, `holds` is false.
_CAMERAS = ("front", "top")
_REACH = 0.05  # Of the region, each way from the model's point of grasp, m.
_CELLS = 40  # Along each side of it, so that no figure below depends on the picture's size.
_BLACK = 16  # Added before the logarithm, so that noise in the dark makes no edges.
_NOVELTY = 0.35  # The newest picture's share of the recent past.
_STEADY = 2.0  # A steady edge's mean is this many of its standard deviations.
_FAINTEST = 0.5  # The sum of squares of steady edges, below which a camera sees nothing.
_LIKE_EMPTY, _LIKE_HUES, _LIKE_RECENT = 0.6, 0.75, 0.8  # Cosines.
_SURE = 10  # Steps of looking held, as an object also stands still while the fingers close on it.
_PLAY = 1  # How far a real claw may shift, in cells.


class GripCheck:
    """`pictures` are those of `Robot.look`, and `image_size` is their side or (height, width)."""

    def __init__(self, site: Site, image_size: Any, num_worlds: int = 1) -> None:
        if site.vehicle.claw is None:
            raise InputError(f"the drag test needs a claw, and {site.vehicle.name} has none")
        size, grasp = np.broadcast_to(image_size, 2), site.vehicle.claw.position
        regions = {name: _region(getattr(site.cameras, name), size, grasp) for name in _CAMERAS}
        self._regions = {name: region for name, region in regions.items() if region}
        if not self._regions:
            raise InputError("the drag test needs the claw in view of cameras.front or cameras.top")
        shape = num_worlds, len(self._regions), 6, _CELLS, _CELLS
        # The mean of the edges, and of their squares.
        self._empty, self._empty_hues, self._recent = np.zeros((3, 2, *shape), np.float32)
        self._learned, self._evidence = np.zeros((2, num_worlds), int)
        self._claw, self._claw_hues = _Pattern(*self._empty), _Pattern(*self._empty_hues)

    def learn_empty(self, pictures: Mapping[str, np.ndarray], worlds: Any = None) -> None:
        """Call this on ten or so steps, under way, with the claw shut on nothing.

        `pictures` are of every world, and `worlds` picks those that learn.
        """
        chosen = slice(None) if worlds is None else worlds
        edges = self._edges(pictures)[chosen]
        self._learned[chosen] += 1
        count = self._learned[chosen].reshape(-1, 1, 1, 1, 1)
        for means, new in ((self._empty, edges), (self._empty_hues, _hues(edges))):
            means[:, chosen] += (np.stack([new, new**2]) - means[:, chosen]) / count
        self._claw, self._claw_hues = _Pattern(*self._empty), _Pattern(*self._empty_hues)

    def forget(self, worlds: Any = None) -> None:
        chosen = slice(None) if worlds is None else worlds
        self._empty[:, chosen] = self._empty_hues[:, chosen] = self._recent[:, chosen] = 0
        self._learned[chosen] = self._evidence[chosen] = 0

    def holds(self, pictures: Mapping[str, np.ndarray], is_shut: Any = True) -> np.ndarray:
        """(N,) bool. Call it once a step, saying which claws are commanded shut.

        It turns true about half a second after the fingers have closed on something, and in doubt
        it is false.
        """
        edges, recent = self._edges(pictures), _Pattern(*self._recent)
        is_still = recent.is_clear & (recent.likeness(edges) > _LIKE_RECENT)
        self._recent[0] += _NOVELTY * (edges - self._recent[0])
        self._recent[1] += _NOVELTY * (edges**2 - self._recent[1])
        self._recent[:, ~np.broadcast_to(is_shut, len(edges))] = 0

        knows_claw = self._claw.is_clear & (self._learned >= _LEAST_LEARNED)[:, None]
        is_empty = self._claw.likeness(self._recent[0], _PLAY) > _LIKE_EMPTY
        # Over a floor as dark as itself the claw has no outline, but its colours remain.
        is_empty |= self._claw_hues.likeness(_hues(self._recent[0]), _PLAY) > _LIKE_HUES
        looks_held = (knows_claw & is_still).any(axis=1) & ~(knows_claw & is_empty).any(axis=1)
        self._evidence = (self._evidence + np.where(looks_held, 1, -2)).clip(0, 2 * _SURE) * is_shut
        return looks_held & (self._evidence >= _SURE)

    def _edges(self, pictures: Mapping[str, np.ndarray]) -> np.ndarray:
        """(N, cameras, 6, cells, cells) steps in each colour's logarithm, which exposure leaves."""
        cells = [
            down @ np.moveaxis(pictures[name][:, *window], 3, 1).astype(np.float32, "C") @ across.T
            for name, (window, down, across) in self._regions.items()
        ]
        light = np.log(np.stack(cells, axis=1) + _BLACK)
        here = light[..., 1:, 1:]
        return np.concatenate([here - light[..., 1:, :-1], here - light[..., :-1, 1:]], axis=2)


class _Pattern:
    """The edges that stand still in some pictures, from their mean and their mean square.

    Attributes:
        is_clear: (N, cameras) whether there are enough of them.
    """

    def __init__(self, mean: np.ndarray, mean_square: np.ndarray) -> None:
        strength = _squares(mean)
        spread = np.sqrt((mean_square.sum(axis=2) - strength).clip(0))
        self._weights = (np.sqrt(strength) - _STEADY * spread).clip(0) ** 2
        self._weighted = mean * self._weights[:, :, None]
        self._norm = _dot(self._weights, strength)
        self.is_clear = self._weights.sum(axis=(2, 3)) > _FAINTEST

    def likeness(self, edges: np.ndarray, play: int = 0) -> np.ndarray:
        """(N, cameras) the weighted cosine between these edges and its own, at its best shift."""
        edges = np.pad(edges, [(0, 0)] * 3 + [(play, play)] * 2)
        strength, cosines = _squares(edges), []
        for row, column in itertools.product(range(2 * play + 1), repeat=2):
            at = np.s_[..., row : row + _CELLS, column : column + _CELLS]
            scale = np.sqrt(self._norm * _dot(self._weights, strength[at])) + 1e-12
            cosines.append(np.einsum("nkcij,nkcij->nk", self._weighted, edges[at]) / scale)
        return np.max(cosines, axis=0)


def _hues(edges: np.ndarray) -> np.ndarray:
    """The edges, less what their three colours share."""
    colours = edges.reshape(*edges.shape[:2], 2, 3, _CELLS, _CELLS)
    return (colours - colours.mean(axis=3, keepdims=True)).reshape(edges.shape)


def _squares(edges: np.ndarray) -> np.ndarray:
    return np.einsum("nkcij,nkcij->nkij", edges, edges)


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("nkij,nkij->nk", first, second)


def _region(
    mount: CameraMount, size: np.ndarray, grasp: np.ndarray
) -> tuple[tuple[slice, ...], np.ndarray, np.ndarray] | None:
    """Its rows and columns, and the matrices that average each into cells. None if out of view."""
    corners = grasp + list(itertools.product((-_REACH, _REACH), repeat=3))
    lens = mount.lens.cropped_to(*size[::-1])
    pixels = lens.project((corners - mount.position) @ mount.camera_to_body)[:, ::-1]
    pixels = pixels[np.isfinite(pixels).all(axis=1)].clip(0, size).round().astype(int)
    if not len(pixels) or np.ptp(pixels, axis=0).min() < 4:
        return None
    down, across = (
        cv2.resize(np.eye(n, dtype=np.float32), (n, _CELLS + 1), interpolation=cv2.INTER_AREA)
        for n in np.ptp(pixels, axis=0).tolist()
    )
    return tuple(map(slice, pixels.min(axis=0), pixels.max(axis=0), strict=True)), down, across
