"""What a set of views cannot tell of a lens, and whether the fit is safe to use."""

import math

import cv2
import numpy as np

from uwsim.cameras.adjustment import rms
from uwsim.cameras.findings import Findings, graded
from uwsim.cameras.intrinsics import LensFit

_GRID = 48  # Cells along each side of the picture.
_CORNER = slice(None, _GRID // 6), slice(-_GRID // 6, None)
_LEAST_TILT = math.radians(15)  # Between the two views that differ most.


def covered(fit: LensFit) -> np.ndarray:
    """(rows, columns) whether the board's corners ever surrounded each cell of the picture."""
    cells = np.zeros((_GRID, _GRID), np.uint8)
    for view in fit.views:
        seen = view.pixels[np.isfinite(view.pixels[:, 0])]
        places = (seen / (fit.lens.width, fit.lens.height) * _GRID).astype(np.int32)
        cv2.fillConvexPoly(cells, cv2.convexHull(places), (1,))
    return cells.astype(bool)


def focal_deviation(fit: LensFit) -> float:
    """Standard, as a share of the focal length. Ranges are as uncertain."""
    return float(max(fit.deviations[:2] / (fit.lens.fx, fit.lens.fy)))


def review_lens(fit: LensFit) -> Findings:
    lens, cells, error = fit.lens, covered(fit), float(rms(fit.errors))
    tilt = math.acos(min(np.abs(fit.normals @ fit.normals.T).min(), 1))
    center = math.degrees(max(fit.deviations[2:] / (lens.fx, lens.fy)))
    bare = [
        f"{vertical} {side}"
        for vertical, rows in zip(("top", "bottom"), _CORNER, strict=True)
        for side, columns in zip(("left", "right"), _CORNER, strict=True)
        if not cells[rows, columns].any()
    ]
    grid = np.dstack(
        np.meshgrid(*(np.linspace(0, n - 1, _GRID) for n in (lens.width, lens.height)))
    )
    blind = np.isnan(lens.rays(grid)[..., 0]).mean()
    checks = [
        (
            -tilt,
            (-2 * _LEAST_TILT, -_LEAST_TILT),
            "the board faces much the same way in every view, so focal length cannot be told from "
            "distance; tilt it 30 to 45 degrees up, down, left and right",
        ),
        (
            error / max(lens.width / 1280, 1),
            (0.7, 1.5),
            f"the model misses the corners by {error:.1f} pixels; the board must be flat and "
            "sharp, with focus and zoom fixed and stabilisation off",
        ),
        (
            focal_deviation(fit),
            (0.004, 0.015),
            f"the focal length is uncertain by {focal_deviation(fit):.1%}; add near, tilted views",
        ),
        (
            center,
            (0.25, 1.0),
            f"the optical axis is uncertain by {center:.1f} degrees; add near, tilted views",
        ),
        (
            -cells.mean(),
            (-0.6, -0.25),
            f"the board covered only {cells.mean():.0%} of the picture; move it all over",
        ),
        (
            len(bare),
            (0, 4),
            f"distortion is a guess in the corners that the board never reached: {', '.join(bare)}",
        ),
        (
            blind,
            (0, 0.1),
            f"the model has no ray for the outer {blind:.1%} of the picture; add views there",
        ),
        (
            len(fit.dropped) / (len(fit.views) + len(fit.dropped)),
            (0.15, 0.35),
            f"{len(fit.dropped)} views disagree with the rest; are all from one camera and medium?",
        ),
        (
            abs(math.log(lens.fx / lens.fy)),
            (0.02, math.inf),
            "fx and fy differ by over 2%; was the video stretched, or the board printed unevenly?",
        ),
    ]
    return graded(checks)
