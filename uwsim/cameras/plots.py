"""Each calibration's fit against its data."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from uwsim.cameras.adjustment import rms
from uwsim.cameras.board import View
from uwsim.cameras.hand_eye import HandEyeFit
from uwsim.cameras.intrinsics import LensFit
from uwsim.cameras.lens import Lens
from uwsim.cameras.lens_review import covered
from uwsim.io.atomic import atomic_path


def plot_lens(fit: LensFit, path: Path) -> None:
    lens = fit.lens
    figure, picture, spread = _figure(f"Lens: {fit.model}", lens, fit.views, fit.errors)
    extent = 0, lens.width, lens.height, 0
    picture.imshow(covered(fit), cmap="gray", vmin=-4, vmax=1, extent=extent)
    picture.set_title(f"{picture.get_title()}; grey was never covered")
    offsets = np.array([view.pixels for view in fit.views]) - (lens.cx, lens.cy)
    radii = np.linalg.norm(offsets, axis=2)
    spread.plot(radii.ravel(), ((fit.errors * offsets).sum(axis=2) / radii).ravel(), ".", ms=2)
    spread.axhline(0, color="black", linewidth=0.5)
    spread.set(xlabel="From the centre, px", ylabel="Outward error, px")
    spread.set_title("A trend means the wrong model")
    _save(figure, path)


def plot_hand_eye(fit: HandEyeFit, path: Path) -> None:
    figure, picture, spread = _figure("Hand-eye", fit.lens, fit.views, fit.errors)
    fitted = np.array([view.pixels for view in fit.views]) + fit.errors
    picture.plot(*fitted.reshape(-1, 2).T, "o", ms=4, mfc="none", mec="0.5", mew=0.4, zorder=0)
    picture.set_title(f"{picture.get_title()}; rings are where the arm puts them")
    for errors in fit.errors:
        spread.plot(*errors.T, ".", ms=3)
    spread.set(xlabel="Error to the right, px", ylabel="Error down, px")
    spread.set_aspect("equal", "datalim")
    spread.set_title("Poses that cluster apart mean arm error")
    _save(figure, path)


def _figure(title: str, lens: Lens, views: Sequence[View], errors: np.ndarray) -> tuple[Any, ...]:
    """With the corners' errors where they were seen, each view's error, and empty axes."""
    figure = Figure(figsize=(13, 6), layout="constrained")
    axes = figure.subplot_mosaic("ab;ac", width_ratios=(2, 1))
    error = float(rms(errors))
    figure.suptitle(f"{title}, {len(views)} views, RMS error {error:.2f} px")
    gain = float(f"{0.012 * lens.width / max(error, 0.01):.1g}")
    pixels = np.concatenate([view.pixels for view in views])
    axes["a"].plot(*pixels.T, ".", ms=2)
    lines = np.stack([pixels, pixels + gain * errors.reshape(-1, 2), pixels * np.nan], axis=1)
    axes["a"].plot(*lines.reshape(-1, 2).T, color="tab:red", linewidth=0.5)
    axes["a"].set(xlim=(0, lens.width), ylim=(lens.height, 0), aspect="equal")
    axes["a"].set_title(f"Corners, with errors x {gain:g}")
    axes["c"].bar(np.arange(len(views)) + 1, rms(errors, axis=1))
    axes["c"].set(xlabel="View", ylabel="RMS error, px")
    return figure, axes["a"], axes["b"]


def _save(figure: Figure, path: Path) -> None:
    with atomic_path(path) as partial:
        figure.savefig(partial, dpi=110, format="png")
