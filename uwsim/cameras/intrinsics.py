"""A lens from views of a board, and whether those views were enough."""

import dataclasses
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from uwsim.cameras.adjustment import Adjustment, adjust, locate_board, moved, outliers, rms
from uwsim.cameras.board import Board, View
from uwsim.cameras.lens import Lens
from uwsim.errors import InputError

FEWEST_VIEWS = 6
_FOLDS = 3
_BETTER = 0.97  # A richer model must cut the held-out error to this share.
_LIKELY_WIDTHS = np.radians([20, 40, 60, 80, 100, 125, 150])  # Fields of view to start from.


class LensModel(NamedTuple):
    name: str
    is_fisheye: bool
    coefficients: int  # Of distortion, that are fitted.


MODELS = (
    LensModel("pinhole", False, 4),
    LensModel("fisheye", True, 2),
    LensModel("pinhole with k3", False, 5),
    LensModel("fisheye with k3 and k4", True, 4),
)


@dataclasses.dataclass(frozen=True, eq=False)
class LensFit:
    """Errors and deviations are in pixels.

    Attributes:
        views, dropped: Those that were used, and the names of the outliers.
        errors: (views, corners, 2), NaN where hidden.
        held_out: By model, the error on views that its fit had not seen.
        deviations: Standard, of fx, fy, cx and cy.
        normals: (views, 3) of the board, in the camera.
    """

    lens: Lens
    model: str
    views: Sequence[View]
    dropped: Sequence[str]
    errors: np.ndarray
    held_out: dict[str, float]
    deviations: np.ndarray
    normals: np.ndarray


def fit_lens(
    board: Board,
    views: Sequence[View],
    size: tuple[int, int],
    is_fisheye: bool | None = None,
    port_index: float = 1.0,
) -> LensFit:
    """The model that best predicts views that it was not fitted to.

    Args:
        size: Of the pictures, (width, height).
        is_fisheye: None tries both kinds.
        port_index: Of the water, if the pictures were taken in it through a flat port.
    """
    _check_count(len(views))
    pixels = np.array([view.pixels for view in views])
    problems = [
        _Problem(board.points, size, model, port_index)
        for model in MODELS
        if is_fisheye in (None, model.is_fisheye)
    ]
    fits = [problem.solve(pixels) for problem in problems]
    # A view or a corner is at fault only if no model can explain it.
    wrong, stray = zip(*(outliers(fit.errors) for fit in fits), strict=True)
    is_kept, pixels[np.all(stray, axis=0)] = ~np.all(wrong, axis=0), np.nan
    _check_count(int(is_kept.sum()))
    pixels, held_out, best = pixels[is_kept], {}, None
    for problem, first in zip(problems, fits, strict=True):
        fit = adjust(problem.project, first.shared, first.own[is_kept], pixels)
        held_out[problem.model.name] = error = problem.held_out_error(fit, pixels)
        if best is None or error < _BETTER * best[0]:
            best = error, problem, fit
    assert best
    _, problem, fit = best
    lens = problem.lens(fit.shared)
    return LensFit(
        lens,
        problem.model.name,
        [view for view, keep in zip(views, is_kept, strict=True) if keep],
        [view.name for view, keep in zip(views, is_kept, strict=True) if not keep],
        fit.errors,
        held_out,
        np.sqrt(np.abs(np.diag(fit.covariance)[:4])) * (lens.fx, lens.fy, *size),
        Rotation.from_rotvec(fit.own[:, :3]).apply((0, 0, 1)),
    )


def _check_count(count: int) -> None:
    if count < FEWEST_VIEWS:
        raise InputError(
            f"a lens needs at least {FEWEST_VIEWS} different good views of the board, and there "
            f"are {count}; take about 30, tilted and all over the picture"
        )


@dataclasses.dataclass(frozen=True, eq=False)
class _Problem:
    """Shared parameters are ln fx, ln fy, the centre as shares of the size, and distortion."""

    points: np.ndarray
    size: tuple[int, int]
    model: LensModel
    port_index: float

    def lens(self, shared: np.ndarray) -> Lens:
        fx, fy = np.exp(shared[:2].clip(0, 15))
        cx, cy = shared[2:4] * self.size
        distortion = (*shared[4:], *[0.0] * (8 - len(shared)))
        return Lens(*self.size, fx, fy, cx, cy, distortion, self.model.is_fisheye, self.port_index)

    def project(self, shared: np.ndarray, poses: np.ndarray) -> np.ndarray:
        return self.lens(shared).project(moved(poses, self.points))

    def solve(self, pixels: np.ndarray) -> Adjustment:
        def posed(shared: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
            poses = locate_board(self.lens(shared), self.points, pixels)
            poses[np.isnan(poses[:, 0])] = 0, 0, 0, 0, 0, 1
            misses = np.abs(self.project(shared, poses) - pixels)[np.isfinite(pixels)]
            return float(np.median(np.nan_to_num(misses, nan=np.inf))), shared, poses

        starts = []
        for angle in _LIKELY_WIDTHS:
            focal = math.log(Lens.from_fov(*self.size, angle, self.model.is_fisheye).fx)
            starts.append(posed(np.r_[focal, focal, 0.5, 0.5, np.zeros(self.model.coefficients)]))
        fit = adjust(self.project, *min(starts, key=lambda start: start[0])[1:], pixels)
        # A far board looks much the same tilted either way, until the lens is known.
        again = adjust(self.project, *posed(fit.shared)[1:], pixels)
        return min(fit, again, key=lambda each: np.log(rms(each.errors, 1)).sum())

    def held_out_error(self, fit: Adjustment, pixels: np.ndarray) -> float:
        errors = []
        for fold in range(_FOLDS):
            is_out = np.arange(len(pixels)) % _FOLDS == fold
            rest = adjust(self.project, fit.shared, fit.own[~is_out], pixels[~is_out])
            errors.append(self._errors_with(rest.shared, fit.own[is_out], pixels[is_out]))
        return float(np.nanmean(np.linalg.norm(np.concatenate(errors), axis=2)))

    def _errors_with(self, shared: np.ndarray, poses: np.ndarray, pixels: np.ndarray) -> np.ndarray:
        return adjust(lambda _, own: self.project(shared, own), np.empty(0), poses, pixels).errors
