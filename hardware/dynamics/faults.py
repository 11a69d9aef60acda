"""Signs that a run, or the fit to it, is not to be trusted."""

from collections.abc import Mapping

import numpy as np

from uwsim.envs.controls import Sticks
from uwsim.hardware.dynamics.prediction import Predictor
from uwsim.hardware.dynamics.run import Run

YAW, FORWARD, VERTICAL, LATERAL = range(4)
_SPAN = 0.5  # Over which motion is measured and noise is averaged, s.
_LEAST_USE = 1.5  # Of a stick, for its sign to show: seconds at full.
_LEAST_CORRELATION = 0.3
_MOST_UNEXPLAINED = 0.3  # Of a signal's motion within its windows.
_OUTLYING = 6  # Times the usual error.
_HARMLESS = {"heading": 0.1, "depth": 0.03, "position": 0.08}  # rad and m.
_CHECK = "`uwsim check` tests each axis"


def wrong_signs(run: Run) -> tuple[list[str], float]:
    """Axes that do not follow their sticks, and roughly how far the heading reads short, rad."""
    times = np.arange(1, run.duration - 1, 0.1)
    sticks = run.sticks.values[np.searchsorted(run.sticks.time, times, "right") - 1]
    is_used = 0.1 * np.square(sticks).sum(axis=0) > _LEAST_USE
    moves = {
        name: signal.at(times + 2 * _SPAN) - signal.at(times + _SPAN)
        for name, signal in run.signals.items()
    }
    agreements = {
        "yaw": _correlation(sticks[:, YAW], moves["heading"][:, 0]),
        "vertical": _correlation(sticks[:, VERTICAL], -moves["depth"][:, 0]),
    }
    turn = 0.0
    if "position" in moves:  # As complex numbers, in the vehicle's frame.
        level = moves["position"] @ (1, 1j) * np.exp(-1j * run.signals["heading"].at(times)[:, 0])
        forward = _correlation(sticks[:, FORWARD], level)
        turn = float(np.angle(forward)) * is_used[FORWARD]
        lateral = _correlation(1j * sticks[:, LATERAL], level * np.exp(-1j * turn))
        agreements |= {"forward": abs(forward), "lateral": lateral}
    faults = []
    for axis, agreement in agreements.items():
        if not is_used[Sticks.names.index(axis)]:  # As when the run was cut short.
            continue
        if agreement.real < -_LEAST_CORRELATION:
            which = "forward or the lateral" if axis == "lateral" else axis
            faults.append(f"the ROV moves against the {which} stick; {_CHECK}")
        elif agreement.real < _LEAST_CORRELATION:
            faults.append(f"the ROV does not follow the {axis} stick; {_CHECK}")
    return faults, turn


def misfits(predictor: Predictor, predicted: Mapping[str, np.ndarray]) -> list[str]:
    """Signals that the fit does not explain, throughout or at some moment."""
    faults = []
    for name, (time, values) in predictor.measured.items():
        _, spans, counts = np.unique(time // _SPAN, return_inverse=True, return_counts=True)
        errors, motion = (
            np.linalg.norm([np.bincount(spans, column) / counts for column in each.T], axis=0)
            for each in (values - predicted[name], predictor.centred(name, values))
        )
        share = np.linalg.norm(errors) / np.linalg.norm(motion)
        usual = np.median(errors[motion >= np.median(motion)])
        if errors.max() > max(_OUTLYING * usual, _HARMLESS[name]):
            faults.append(
                f"the {name} leaves the fit near {time[spans == errors.argmax()][0]:.0f} s, as if "
                "the ROV touched something or its tether pulled"
            )
        elif share > _MOST_UNEXPLAINED:
            faults.append(f"the fit leaves {share:.0%} of the motion in {name} unexplained")
    return faults


def _correlation(sticks: np.ndarray, moves: np.ndarray) -> complex:
    """Over the times when the stick is in use."""
    size = np.linalg.norm(sticks) * np.linalg.norm(moves[sticks != 0])
    return complex(np.vdot(sticks, moves) / size) if size else 0j
