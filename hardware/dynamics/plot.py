"""A picture of the fit against the data."""

from pathlib import Path

import numpy as np

from uwsim.errors import require_extra
from uwsim.hardware.dynamics.fit import Fit
from uwsim.hardware.dynamics.prediction import WINDOW
from uwsim.hardware.dynamics.run import Run
from uwsim.io.atomic import atomic_path

_LABELS = {"heading": ["heading, rad"], "depth": ["depth, m"], "position": ["x, m", "y, m"]}


def plot_fit(path: Path, run: Run, fit: Fit) -> None:
    """A row for the sticks and one for each signal, with its errors beside it."""
    require_extra("hardware", "matplotlib")
    from matplotlib.figure import Figure

    rows = [(name, *each) for name in fit.measured for each in enumerate(_LABELS[name])]
    figure = Figure(figsize=(15, 2.2 * (len(rows) + 1)), layout="constrained")
    (sticks, key), *others = figure.subplots(len(rows) + 1, 2, sharex=True, width_ratios=(3, 2))
    lines = sticks.step(*run.sticks, where="post", linewidth=0.9)
    sticks.set_ylabel("sticks sent")
    key.axis("off")
    key.add_artist(key.legend(lines, ["yaw", "forward", "vertical", "lateral"], loc="center left"))
    for (signal, error), (name, column, label) in zip(others, rows, strict=True):
        time, measured = fit.measured[name].time, fit.measured[name].values[:, column]
        breaks = np.flatnonzero(np.diff(fit.windows[name])) + 1
        signal.plot(time, measured, ".", color="0.55", markersize=3, label="measured")
        for predicted, color, whose in (
            (fit.before, "tab:orange", "the site before"),
            (fit.after, "tab:blue", "the fit"),
        ):
            curve = predicted[name][:, column]
            for axes, values in ((signal, curve), (error, measured - curve)):
                broken = (np.insert(each, breaks, np.nan) for each in (time, values))
                axes.plot(*broken, color=color, linewidth=1, label=whose)
        signal.set_ylabel(label)
        error.set_ylabel(f"error in {label}")
        if name == "depth":
            signal.invert_yaxis()
    title = f"Open loop over windows of {WINDOW:g} s"
    key.legend(*signal.get_legend_handles_labels(), loc="center right", title=title)
    for axes in others[-1]:
        axes.set_xlabel("time, s")
    if fit.faults:
        figure.suptitle("\n".join(f"Refused: {fault}" for fault in fit.faults), color="tab:red")
    with atomic_path(path) as partial:
        figure.savefig(partial, dpi=100)
