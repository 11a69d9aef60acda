"""Passing a sample through an imgaug augmenter, and moving its labels to match.

A map of pixel coordinates goes through beside the picture, and every label follows that one map.
Where the move is one that a camera could have made, the poses and the camera matrix follow too.
"""

import dataclasses
import functools
import hashlib
from typing import Any

import cv2
import numpy as np
import scipy.linalg

from uwsim.cameras.lens import Lens
from uwsim.datasets.sample import Box, Label, Sample
from uwsim.errors import InputError
from uwsim.frames import rigid

_STRAY = 0.25  # Pixels, root mean square, that a warp may be from a camera's.
_LATTICE = 24
_PROBES = 16


class Augmenter:
    def __init__(self, augmenter: Any) -> None:
        if not hasattr(augmenter, "to_deterministic"):
            raise InputError(f"augment must be an imgaug augmenter, not {augmenter!r}")
        self._augmenter = augmenter

    @functools.cached_property
    def digest(self) -> str:
        """Of what it does, as its text may hold addresses and may leave parameters out."""
        picture = np.random.default_rng(0).integers(256, size=(48, 64, 3), dtype=np.uint8)
        results = (self._run(picture, seed)[0].tobytes() for seed in range(_PROBES))
        return hashlib.sha256(b"".join(results)).hexdigest()[:16]

    def __call__(self, sample: Sample, seed: int) -> Sample:
        rgb, sources = self._run(sample.rgb, seed)
        if sources is None:
            return dataclasses.replace(sample, rgb=rgb)

        depth = _moved(sample.depth, sources)
        clean = None if sample.clean is None else _moved(sample.clean, sources, cv2.INTER_LINEAR)
        warp = _homography(sources) if sample.lens.is_pinhole else None
        lens, skew, turn = sample.lens.resized(*depth.shape[::-1]), 0.0, None
        if warp is not None:
            matrix, turn = _camera_of(warp @ sample.camera_matrix)
            (fx, skew, cx), (_, fy, cy) = matrix[:2].tolist()
            lens = Lens(lens.width, lens.height, fx, fy, cx, cy)
            ahead = turn[2] @ np.linalg.inv(sample.camera_matrix)
            depth *= sources @ ahead[:2] + ahead[2]
        to_new = None if turn is None else rigid(turn, np.zeros(3))
        labels = (_moved_label(label, sources, to_new) for label in sample.labels)
        return Sample(
            rgb=rgb,
            depth=depth,
            labels=tuple(label for label in labels if label),
            lens=lens,
            camera_to_world=sample.camera_to_world @ (np.eye(4) if to_new is None else to_new.T),
            conditions=sample.conditions,
            clean=clean,
            skew=skew,
        )

    def _run(self, rgb: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray | None]:
        """The new picture, and the x and y that each pixel came from; None if nothing moved."""
        import imgaug

        augmenter = self._augmenter.deepcopy()
        augmenter.seed_(seed)
        ramps, sides = _ramps(*rgb.shape[:2]), np.array(rgb.shape[1::-1], np.float32)
        result, maps = augmenter(image=rgb, heatmaps=imgaug.HeatmapsOnImage(ramps, rgb.shape))
        if result.dtype != np.uint8 or result.shape[2:] != (3,):
            raise InputError(
                f"the augmenter must give uint8 RGB, not {result.dtype} {result.shape}"
            )
        if np.array_equal(maps.arr_0to1, ramps):
            return np.ascontiguousarray(result), None
        sources = maps.arr_0to1[..., :2] / maps.arr_0to1[..., 2:].clip(0.25) * sides - 0.5
        sources[maps.arr_0to1[..., 2] < 0.5] = -9
        return np.ascontiguousarray(result), sources


@functools.lru_cache(maxsize=2)
def _ramps(height: int, width: int) -> np.ndarray:
    """x and y as shares of the picture, and ones, which tell it from padding."""
    x, y = np.meshgrid((np.arange(width) + 0.5) / width, (np.arange(height) + 0.5) / height)
    return np.dstack([x, y, np.ones_like(x)]).astype(np.float32)


def _homography(sources: np.ndarray) -> np.ndarray | None:
    """From old pixels to new ones; None if they were mirrored, or if none fits."""
    is_inner = cv2.erode((sources[..., 0] > -1).view(np.uint8), np.ones((7, 7)), borderValue=0)
    new = np.argwhere(is_inner)
    new = new[:: 1 + len(new) // _LATTICE**2 | 1]
    old, new = sources[*new.T].astype(float), new[:, ::-1].astype(float)
    warp = cv2.findHomography(old, new)[0] if len(old) > 8 else None
    if warp is None or np.linalg.det(warp) <= 0:
        return None
    misses = cv2.perspectiveTransform(old[None], warp)[0] - new
    return warp if np.sqrt(np.mean(misses**2)) < _STRAY else None


def _camera_of(projection: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The camera matrix and the rotation whose product it is."""
    matrix, turn = scipy.linalg.rq(projection)
    signs = np.sign(np.diag(matrix))
    return matrix * signs / abs(matrix[2, 2]), turn * signs[:, None]


def _moved_label(label: Label, sources: np.ndarray, to_new: np.ndarray | None) -> Label | None:
    mask, visible = (_moved(m.view(np.uint8), sources) for m in (label.mask, label.visible_mask))
    if not visible.any():
        return None
    # The part that is still in the picture gives the scale, for the part that is not.
    kept = cv2.contourArea(cv2.convexHull(sources[mask > 0]))
    growth = cv2.contourArea(cv2.convexHull(cv2.findNonZero(mask))) / kept if kept else 1.0
    whole_pixels = max(round(label.whole_pixels * growth), cv2.countNonZero(mask))
    pose = label.cad_to_camera
    return dataclasses.replace(
        label,
        cad_to_camera=None if to_new is None or pose is None else to_new @ pose,
        mask=mask.view(bool),
        visible_mask=visible.view(bool),
        box=_box(visible),
        whole_box=_box(mask),
        whole_pixels=whole_pixels,
        visible_fraction=cv2.countNonZero(visible) / whole_pixels,
    )


def _moved(image: np.ndarray, sources: np.ndarray, how: int = cv2.INTER_NEAREST) -> np.ndarray:
    return cv2.remap(image, sources, None, how)  # type: ignore[call-overload]


def _box(mask: np.ndarray) -> Box:
    left, top, width, height = cv2.boundingRect(mask)
    return left, top, width, height
