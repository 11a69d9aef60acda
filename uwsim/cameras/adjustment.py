"""Least squares over views of a board: some parameters are shared, and each view has its own."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from uwsim.cameras.lens import Lens
from uwsim.scene.shapes import aim

# From shared (n,) and own (views, m) parameters to pixels (views, corners, 2).
Model = Callable[[np.ndarray, np.ndarray], np.ndarray]

_STEP = 1e-6  # Of finite differences. Parameters are of order one.
_MOST_STEPS = 100
_LOST = 1e3  # The error of a corner that the model cannot place, pixels.
_LEAST_NOISE = 0.02  # Pixels. No detector does better.


class Adjustment(NamedTuple):
    shared: np.ndarray
    own: np.ndarray
    errors: np.ndarray  # (views, corners, 2) model less measurement, pixels; NaN where hidden.
    covariance: np.ndarray  # Of `shared`.


def adjust(model: Model, shared: np.ndarray, own: np.ndarray, pixels: np.ndarray) -> Adjustment:
    """Levenberg-Marquardt, in which corners far beyond the usual error count less and less."""
    is_seen = np.isfinite(pixels)

    def errors_at(shared: np.ndarray, own: np.ndarray) -> np.ndarray:
        return np.nan_to_num(model(shared, own) - pixels, nan=_LOST) * is_seen

    def cost(errors: np.ndarray, scale: float) -> float:
        return float(np.log1p((errors**2).sum(axis=2) / scale**2).sum())

    errors, damping, count = errors_at(shared, own), 1e-4, len(shared)
    for _ in range(_MOST_STEPS):
        lengths = np.linalg.norm(errors, axis=2)
        scale = 4 * max(float(np.median(lengths[is_seen[..., 0]])), _LEAST_NOISE)
        weights = (1 + (lengths[..., None] / scale) ** 2) ** -0.5
        nudged = [errors_at(shared + step, own) for step in _STEP * np.eye(count)]
        nudged += [errors_at(shared, own + step) for step in _STEP * np.eye(own.shape[1])]
        slopes = (np.stack(nudged, axis=-1) - errors[..., None]) * weights[..., None] / _STEP
        slopes = slopes.reshape(len(own), -1, len(nudged))
        weighted = (weights * errors).reshape(len(own), -1, 1)
        normal, gradient = slopes.mT @ slopes, slopes.mT @ weighted
        before, gain = cost(errors, scale), 0.0
        while gain <= 0 and damping < 1e6:
            blocks, pulls, coupling, own_pull = _eliminated(normal, gradient, count, damping)
            change = -np.linalg.solve(blocks.sum(axis=0), pulls.sum(axis=0))
            trial = shared + change[:, 0], own - (own_pull + coupling @ change)[..., 0]
            trial_errors = errors_at(*trial)
            gain = before - cost(trial_errors, scale)
            damping = max(damping / 10, 1e-12) if gain > 0 else damping * 10
        if gain > 0:
            (shared, own), errors = trial, trial_errors
        if gain < 1e-5 * before:
            break
    freedom = max(is_seen.sum() - count - own.size, 1)
    variance = max((weighted**2).sum() / freedom, _LEAST_NOISE**2)
    blocks, pulls, _, _ = _eliminated(normal, gradient, count, 1e-14)
    covariance = _covariance(blocks, pulls, variance)
    return Adjustment(shared, own, np.where(is_seen, errors, np.nan), covariance)


def _eliminated(
    normal: np.ndarray, gradient: np.ndarray, count: int, damping: float
) -> tuple[np.ndarray, ...]:
    """Each view's normal equations for the shared parameters, and how its own then follow."""
    normal = normal + (damping * normal + 1e-9) * np.eye(normal.shape[1])
    cross, inverse = normal[:, :count, count:], np.linalg.inv(normal[:, count:, count:])
    coupling, own_pull = inverse @ cross.mT, inverse @ gradient[:, count:]
    blocks = normal[:, :count, :count] - cross @ coupling
    return blocks, gradient[:, :count] - cross @ own_pull, coupling, own_pull


def _covariance(blocks: np.ndarray, pulls: np.ndarray, variance: float) -> np.ndarray:
    """The larger of the textbook's, and the spread on leaving out each view in turn.

    The first takes corners to err independently, but a bent board or a loose arm moves them all.
    """
    total = blocks.sum(axis=0)
    textbook = variance * np.linalg.inv(total)
    shifts = np.linalg.solve(total - blocks + 1e-9 * np.eye(len(total)), pulls)[..., 0]
    excess, directions = np.linalg.eigh(shifts.T @ shifts - textbook)
    return textbook + directions * excess.clip(0) @ directions.T


def rms(errors: np.ndarray, axis: int | None = None) -> np.ndarray:
    """Of the lengths of (views, corners, 2) errors: over all, or with axis 1, of each view."""
    return np.sqrt(np.nanmean((errors**2).sum(axis=2), axis=axis))


def outliers(errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(views,) those that are wrong as a whole, and (views, corners) stray corners.

    A glint or a finger moves a single corner. Half a pixel is never an outlier.
    """
    lengths = np.linalg.norm(errors, axis=2)
    each = np.nanpercentile(lengths, 75, axis=1)
    usual = np.median(each)
    return each > max(3.5 * usual, 0.5), lengths > np.maximum(4 * each.clip(usual), 0.5)[:, None]


def moved(poses: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Points (..., n, 3) by poses (..., 6), each a rotation vector and a translation."""
    turns = Rotation.from_rotvec(poses[..., :3]).as_matrix()
    return points @ turns.mT + poses[..., None, 3:]


def locate_board(lens: Lens, points: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """(views, 6) the board's pose in the camera, in closed form; NaN where there is none."""
    poses = np.full((len(pixels), 6), np.nan)
    for pose, rays in zip(poses, lens.rays(pixels), strict=True):
        is_seen = np.isfinite(rays).all(axis=1)
        if is_seen.sum() < 4:
            continue
        facing = aim(rays[is_seen].mean(axis=0))  # A fisheye may see a board behind itself.
        local = rays[is_seen] @ facing
        flat = local[:, :2] / local[:, 2:]
        is_found, turn, shift = cv2.solvePnP(
            points[is_seen], flat, np.eye(3), None, flags=cv2.SOLVEPNP_IPPE
        )
        if is_found and np.isfinite(turn).all():
            pose[:3] = (Rotation.from_matrix(facing) * Rotation.from_rotvec(turn[:, 0])).as_rotvec()
            pose[3:] = facing @ shift[:, 0]
    return poses
