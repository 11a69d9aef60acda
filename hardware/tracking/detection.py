"""From an RGB picture to the pixels where the ball might be."""

import functools
import pkgutil
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from uwsim.errors import InputError
from uwsim.site.tracking import Tracking

# It gives rows of column, row and, if it knows it, area in pixels.
Detector = Callable[[np.ndarray], np.ndarray]

_THROUGH_WATER = (0.7, 1.0, 1.0)  # Of red, green and blue, roughly.
_HUE_RANGE = 11  # Either way, of OpenCV's 180.
_LEAST_AREA = 3  # Pixels. Compression leaves smaller specks of any hue along edges.
_LEAST_SATURATION, _LEAST_VALUE = 60, 60  # Of 255.
_LEAST_CONTRAST = 60  # Of a lamp against the picture's mean.
_JOIN = 1 / 100  # Of the picture's width: ripples break the ball into pieces this far apart.


def make_detector(tracking: Tracking) -> Detector:
    if tracking.detector == "color":
        color = np.multiply(tracking.ball.color, _THROUGH_WATER).astype(np.uint8)
        hsv = cv2.cvtColor(color[None, None], cv2.COLOR_RGB2HSV)
        return functools.partial(_find_hue, hue=int(hsv[0, 0, 0]), tint=color - color.mean())
    if tracking.detector == "brightest":
        return _find_brightest
    try:
        return functools.partial(_find_with, pkgutil.resolve_name(tracking.detector))
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"cannot load the detector {tracking.detector}: {error}") from None


def _find_hue(picture: np.ndarray, hue: int, tint: np.ndarray) -> np.ndarray:
    hsv = cv2.cvtColor(picture, cv2.COLOR_RGB2HSV)
    masks = [
        cv2.inRange(
            hsv, (h - _HUE_RANGE, _LEAST_SATURATION, _LEAST_VALUE), (h + _HUE_RANGE, 255, 255)
        )
        for h in (hue - 180, hue, hue + 180)
        if -_HUE_RANGE <= h < 180 + _HUE_RANGE
    ]
    return _patches(functools.reduce(cv2.bitwise_or, masks), picture, tint)


def _find_brightest(picture: np.ndarray) -> np.ndarray:
    """A lamp's glow says nothing of its size."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    mean = cv2.mean(grey)[0]
    least = mean + max(_LEAST_CONTRAST, (int(grey.max()) - mean) / 2)
    return _patches((grey > int(least)).view(np.uint8), picture, np.ones(3))[:, :2]


def _find_with(function: Callable[[np.ndarray], Any], picture: np.ndarray) -> np.ndarray:
    found = function(picture)
    try:
        pixels = np.atleast_2d(np.array(() if found is None else found, float))
        if pixels.size and pixels.shape[1:] != (2,):
            raise ValueError
    except TypeError, ValueError:
        shown = " ".join(repr(found).split())[:60]
        raise InputError(f"a detector must return a list of (column, row), not {shown}") from None
    return pixels.reshape(-1, 2)


def _patches(mask: np.ndarray, picture: np.ndarray, tint: np.ndarray) -> np.ndarray:
    """A centre is weighted by the tint, as the mask's own edge depends on what lies behind it."""
    mask_and_halo = cv2.dilate(mask, np.ones((round(_JOIN * mask.shape[1]) | 1,) * 2, np.uint8))
    left, top, width, height = cv2.boundingRect(mask_and_halo)
    if not width:
        return np.zeros((0, 3))
    count, blobs = cv2.connectedComponents(mask_and_halo[top : top + height, left : left + width])
    rows, columns = np.nonzero(blobs)
    labels, rows, columns = blobs[rows, columns].astype(int) - 1, rows + top, columns + left
    strengths, is_inside = picture[rows, columns] @ tint, mask[rows, columns] > 0
    areas = np.bincount(labels[is_inside], minlength=count - 1)
    means = np.bincount(labels, strengths * is_inside) / areas
    weights = (strengths - means[labels] / 2).clip(1e-9)
    sums = np.array([np.bincount(labels, weights * each) for each in (columns, rows, 1)])
    return np.column_stack([*sums[:2] / sums[2], areas])[areas >= _LEAST_AREA]
