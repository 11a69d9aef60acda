"""Moving a sample's labels with its pixels.

Where the move is one that a camera could have made, the poses and the calibration follow too.
"""

import dataclasses
import functools
import math

import cv2
import numpy as np
import scipy.linalg
from scipy.ndimage import distance_transform_edt

from uwsim.datasets.sample import Label, Sample
from uwsim.frames import rigid
from uwsim.render.silhouettes import Box, box_of

# How far a warp may be from a homography, in the larger of its old and new pixels. Resizing by the
# nearest pixel is 0.29 from one.
_STRAY_RMS, _STRAY_MOST = 0.35, 1.5
_SIMPLER_BY = 0.01  # A simpler fit is preferred unless it strays this much more.
_CHECKED, _FITTED = 100, 500  # Pixels along the shorter side, and in all.
# Cubic interpolation overshoots beside padding. imgaug clips at 1, and scikit-image at the largest
# value, so the constant is well below both that and the bowl's rim.
_WEIGHT, _STEEPNESS = 0.5, 3.2
_WIDEST_BLEND = 3  # Usual steps between pixels.
_NOWHERE = -9
_PIXEL_CORNERS = 0.49 * np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)])


@functools.lru_cache(maxsize=2)
def ramps_of(height: int, width: int) -> np.ndarray:
    """(H, W, 4) from 0 to 1. Warp it as a picture, and it tells where each pixel came from.

    It holds x and y as shares of the sides; a constant, which padding lacks; and a bowl, which
    rises where distant pixels are blended.
    """
    x, y = np.meshgrid((np.arange(width) + 0.5) / width, (np.arange(height) + 0.5) / height)
    return (_WEIGHT * np.dstack([x, y, np.ones_like(x), _bowl(x, y)])).astype(np.float32)


class Warp:
    """From a picture of `old_shape` to another, by what became of its `ramps_of`."""

    def __init__(self, ramps: np.ndarray, old_shape: tuple[int, ...]) -> None:
        x, y, weight, bowl = cv2.split(np.ascontiguousarray(ramps, np.float32))
        (height, width), divisor = old_shape, np.maximum(weight, _WEIGHT / 4)
        x, y = x / divisor, y / divisor
        pixels = (x * width - 0.5).clip(0, width - 1), (y * height - 0.5).clip(0, height - 1)
        self._sources, self._old_shape = cv2.merge(pixels), old_shape

        stride = max(min(weight.shape) // _CHECKED, 1)
        lattice = np.s_[stride // 2 :: stride, stride // 2 :: stride]
        is_whole, old = abs(weight[lattice] - _WEIGHT) < 1e-3, self._sources[lattice].astype(float)
        self._step = _old_pixels_per_new(old, is_whole) / stride
        new = np.argwhere(is_whole)[:, ::-1] * float(stride) + stride // 2
        self._homography = _homography(old[is_whole], new)

        self._is_covered = weight >= _WEIGHT / 2
        if self._homography is None:  # Between Jigsaw's pieces, say, a pixel has no one source.
            spread = _WIDEST_BLEND * (self._step + 1) / max(old_shape)
            seams = self._is_covered & (abs(bowl / divisor - _bowl(x, y)) > _STEEPNESS * spread**2)
            if seams.any():
                beside = distance_transform_edt(seams, return_distances=False, return_indices=True)
                self._is_covered[seams] = self._is_covered[*beside[:, seams]]
                self._sources[seams] = self._sources[*beside[:, seams]]
        self._sources.reshape(-1, 2)[np.flatnonzero(~self._is_covered)] = _NOWHERE
        self._nearest = np.rint(self._sources).astype(np.int16)

    def move(self, sample: Sample) -> Sample:
        """All but its `rgb`."""
        height, width = self._sources.shape[:2]
        depth, lens, skew = self._moved(sample.depth), sample.lens.resized(width, height), 0.0
        to_new, warp = None, self._homography
        # A lens's distortion is the same only after a crop or a stretch.
        is_possible = warp is not None and (sample.lens.is_pinhole or _is_upright(warp))
        if warp is not None and is_possible and np.linalg.det(warp) > 0:
            matrix, turn = _camera_of(warp @ sample.camera_matrix)
            (fx, skew, cx), (_, fy, cy) = matrix[:2].tolist()
            skew = skew if abs(skew) * height / fy > 0.02 else 0.0
            lens, to_new = (
                dataclasses.replace(lens, fx=fx, fy=fy, cx=cx, cy=cy),
                rigid(turn, np.zeros(3)),
            )
            if warp[2, :2].any():  # The camera has turned away from its old axis.
                ahead = turn[2] @ np.linalg.inv(sample.camera_matrix)
                depth *= abs(cv2.transform(self._sources, ahead[None]))
        labels = (self._moved_label(label, to_new) for label in sample.labels)
        return dataclasses.replace(
            sample,
            depth=depth,
            labels=tuple(label for label in labels if label),
            lens=lens,
            camera_to_world=sample.camera_to_world @ (np.eye(4) if to_new is None else to_new.T),
            clean=None if sample.clean is None else self._moved(sample.clean, is_smooth=True),
            skew=skew,
        )

    def _moved(self, image: np.ndarray, is_smooth: bool = False) -> np.ndarray:
        how = (self._sources, cv2.INTER_LINEAR) if is_smooth else (self._nearest, cv2.INTER_NEAREST)
        return cv2.remap(image, how[0], None, how[1])

    @functools.cached_property
    def _is_kept(self) -> np.ndarray:
        """Of each old pixel: whether it is still in the picture, be it only between two others."""
        height, width = self._old_shape
        places = self._nearest[..., 1].astype(np.intp) * width + self._nearest[..., 0]
        kept = np.zeros(height * width, np.uint8)
        kept[places[self._is_covered]] = 1
        gap = np.ones((2 * math.ceil(self._step - 0.01) + 1,) * 2, np.uint8)
        return cv2.morphologyEx(kept.reshape(height, width), cv2.MORPH_CLOSE, gap).view(bool)

    def _moved_label(self, label: Label, to_new: np.ndarray | None) -> Label | None:
        both = self._moved(label.mask.view(np.uint8) + label.visible_mask.view(np.uint8))
        mask, visible = both > 0, both > 1
        if not visible.any():
            return None
        count, kept = int(np.count_nonzero(mask)), int(np.count_nonzero(label.mask & self._is_kept))
        whole_box, growth, warp = box_of(mask), count / kept, self._homography
        if warp is not None and kept < label.whole_pixels:
            outline = np.c_[(points := _outline(label)), np.ones(len(points))] @ warp.T
            if (outline[:, 2] > 0).all():
                growth = abs(np.linalg.det(warp)) / outline[:, 2].mean() ** 3
                whole_box = _grown(whole_box, outline[:, :2] / outline[:, 2:])
        whole_pixels = count + round((label.whole_pixels - kept) * growth)
        pose = label.cad_to_camera
        return dataclasses.replace(
            label,
            cad_to_camera=None if to_new is None or pose is None else to_new @ pose,
            mask=mask,
            visible_mask=visible,
            box=box_of(visible),
            whole_box=whole_box,
            whole_pixels=whole_pixels,
            visible_fraction=int(np.count_nonzero(visible)) / whole_pixels,
        )


def _bowl(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return _STEEPNESS * ((x - 0.5) ** 2 + (y - 0.5) ** 2)


def _old_pixels_per_new(sources: np.ndarray, is_whole: np.ndarray) -> float:
    """The usual step between neighbours, along the axis where it is longer."""
    here, steps = np.s_[:-1:3, :-1:3], []
    for beside in (np.s_[1::3, :-1:3], np.s_[:-1:3, 1::3]):
        moves = (sources[beside] - sources[here])[is_whole[beside] & is_whole[here]]
        steps += [np.median(np.hypot(*moves.T))] if len(moves) else []
    return float(max(steps, default=1))


def _homography(old: np.ndarray, new: np.ndarray) -> np.ndarray | None:
    """The simplest that takes the `old` pixels to the `new`, so that a crop changes no pose."""
    some = np.random.default_rng(0).permutation(len(old))[:_FITTED]
    general = cv2.findHomography(old[some], new[some])[0] if len(old) > 8 else None
    if general is None or not np.linalg.det(general):
        return None
    general = general / (general[2] @ (*old.mean(axis=0), 1))
    upright, affine, terms = np.eye(3), np.eye(3), np.c_[old[some], np.ones(len(some))]
    affine[:2] = np.linalg.lstsq(terms, new[some])[0].T
    for axis in range(2):
        upright[axis, [axis, 2]] = np.linalg.lstsq(terms[:, [axis, 2]], new[some, axis])[0]

    # Along each way in which it enlarges, a miss is measured in old pixels.
    ways, sizes, _ = np.linalg.svd(affine[:2, :2])
    fits = upright, affine, general
    misses = [
        (cv2.perspectiveTransform(old[None], f)[0] - new) @ (ways / sizes.clip(1)) for f in fits
    ]
    strays = [math.sqrt(np.mean(each**2)) for each in misses]
    best = next(i for i, stray in enumerate(strays) if stray <= min(strays) + _SIMPLER_BY)
    fits_well = strays[best] < _STRAY_RMS and abs(misses[best]).max() < _STRAY_MOST
    return fits[best] if fits_well else None


def _is_upright(warp: np.ndarray) -> bool:
    return not warp[[0, 1, 2, 2], [1, 0, 0, 1]].any() and (np.diag(warp) > 0).all().item()


def _camera_of(projection: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The camera matrix and the rotation whose product it is."""
    matrix, turn = scipy.linalg.rq(projection)
    signs = np.sign(np.diag(matrix))
    return matrix * signs / abs(matrix[2, 2]), turn * signs[:, None]


def _outline(label: Label) -> np.ndarray:
    """Points around the whole object. Beyond the frame, only its box is known."""
    hull = cv2.convexHull(cv2.findNonZero(label.mask.view(np.uint8))).reshape(-1, 2)
    low = np.array(label.whole_box[:2])
    high = low + label.whole_box[2:] - 1
    corners = np.array([low, high, (low[0], high[1]), (high[0], low[1])])
    is_beyond = ((corners < 0) | (corners >= label.mask.shape[::-1])).any(axis=1)
    return (np.vstack([hull, corners[is_beyond]])[:, None] + _PIXEL_CORNERS).reshape(-1, 2)


def _grown(box: Box, points: np.ndarray) -> Box:
    left, top = map(int, np.minimum(np.ceil(points.min(axis=0)), box[:2]))
    right, bottom = map(int, np.maximum(np.floor(points.max(axis=0)) + 1, np.add(box[:2], box[2:])))
    return left, top, right - left, bottom - top
