"""Weighted least squares on the simulator, for those parameters that the run identifies."""

import dataclasses
import math
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.optimize import lsq_linear

from uwsim.hardware.dynamics.faults import misfits, wrong_signs
from uwsim.hardware.dynamics.parameters import HIDDEN, LEVEL, PARAMETERS, PILOTED, priors
from uwsim.hardware.dynamics.prediction import WINDOW, Predictor
from uwsim.hardware.dynamics.run import Run, Series
from uwsim.site import Site

_HELD_SIGNALS = ("heading", "depth")
_TRACKING = "external tracking, as nothing else sees level motion"
_BLOCKS = 3  # In a window. Errors further apart than one block count as independent.
_SPREAD = 10  # Of the prior, in tolerances. It only keeps what the data do not fix from wandering.
_DIFFERENCE = 0.1  # The Jacobian's step, in tolerances.
_MOST_ITERATIONS = 15
_SIGNIFICANT = 4  # Standard errors.
_FINEST = 1e-4  # No signal is trusted further, m or rad.


@dataclasses.dataclass(frozen=True)
class Fit:
    """Mappings are by the names of `PARAMETERS`, or of the run's signals.

    Attributes:
        priors: What the site said.
        values, errors: Of those identified. The standard errors take the others as known.
        unidentified: What would identify each of the others.
        measured, before, after: The samples, and what the site and the fit predict for them.
        windows: Of each sample.
        current: The steady level flow that the fit assumed, m/s.
        faults: Why it must not be used.
    """

    priors: dict[str, float]
    values: dict[str, float]
    errors: dict[str, float]
    unidentified: dict[str, str]
    measured: dict[str, Series]
    windows: dict[str, np.ndarray]
    before: dict[str, np.ndarray]
    after: dict[str, np.ndarray]
    current: np.ndarray
    faults: list[str]


def fit_response(site: Site, run: Run) -> Fit:
    """What the run does not identify stays as the site has it."""
    predictor, prior = Predictor(site, run), priors(site)
    signs, turn = wrong_signs(run)
    faults, values = [*run.faults, *signs], prior
    errors: dict[str, float] = {}
    is_tracked = "position" in run.signals
    if not faults:
        values, errors = _identify(predictor, _HELD_SIGNALS, prior, list(PILOTED))
    if errors and is_tracked:
        values["tracking_latency"] = values["latency"]
        guess = {"compass_offset": run.offset_for(turn)}
        values, level_errors = _identify(predictor, ["position"], values, list(LEVEL), guess)
        values["compass_offset"] = math.remainder(values["compass_offset"], math.tau)
        # The autopilot now moves another hull, so its loops are fitted once more.
        problem = _Problem(predictor, _HELD_SIGNALS, values, list(errors))
        values = problem.solve(values)
        errors = problem.errors(values) | level_errors
    before, after = predictor.predict(prior), predictor.predict(values)
    faults = faults or misfits(predictor, after) or ["the run identifies nothing"] * (not errors)
    held = {
        name: each.remedy if is_tracked or name in PILOTED else _TRACKING
        for name, each in PARAMETERS.items()
        if name not in errors
    }
    fitted = {name: values[name] for name in errors}
    curves = predictor.measured, predictor.windows, before, after
    return Fit(prior, fitted, errors, held | HIDDEN, *curves, predictor.current, faults)


def _identify(
    predictor: Predictor,
    signals: Sequence[str],
    prior: dict[str, float],
    names: list[str],
    guess: Mapping[str, float] | None = None,
) -> tuple[dict[str, float], dict[str, float]]:
    """Fit all of `names`, see which are identified, and fit those again with the rest held."""
    problem = _Problem(predictor, signals, prior, names)
    values = problem.solve({**prior, **(guess or {})})
    free = problem.identified(values)
    if not free:
        return dict(prior), {}
    if free != names:
        problem = _Problem(predictor, signals, prior, free)
        values = problem.solve(values)
    return values, problem.errors(values)


class _Problem:
    """Gauss-Newton over some parameters. Its unknowns are in tolerances, counted from the prior."""

    def __init__(
        self,
        predictor: Predictor,
        signals: Sequence[str],
        prior: Mapping[str, float],
        names: list[str],
    ) -> None:
        self._measured = {name: predictor.measured[name] for name in signals}
        self._predictor, self._prior, self._names = predictor, dict(prior), names
        chosen = [PARAMETERS[name] for name in names]
        self._is_factor = np.array([each.is_factor for each in chosen], bool)
        self._units = np.array([each.tolerance for each in chosen])
        self._limits = np.array([(each.low, each.high) for each in chosen]).reshape(-1, 2).T
        self._origin = np.clip([prior[name] for name in names], *self._limits)
        self._low, self._high = map(self._unknowns, self._limits)
        labels = []  # Of each residual: its signal, its window, and its block of one column.
        for index, (name, (time, values)) in enumerate(self._measured.items()):
            columns = values.shape[1]
            blocks = ((time - time[0]) * _BLOCKS / WINDOW).astype(int)[:, None] * columns
            rows = index, predictor.windows[name][:, None], blocks + np.arange(columns)
            labels.append(np.reshape(np.broadcast_arrays(*rows), (3, -1)))
        self._signals, self._windows, self._blocks = np.concatenate(labels, axis=1)

    def solve(self, start: Mapping[str, float]) -> dict[str, float]:
        x = self._unknowns(np.array([start[name] for name in self._names]))
        x = x.clip(self._low, self._high)
        residuals = self._residuals(x)
        for _ in range(_MOST_ITERATIONS):
            weights = self._weights(residuals)
            self._weighted = weights * residuals
            self._jacobian = weights[:, None] * self._differences(x, residuals)
            matrix = np.r_[self._jacobian, np.eye(len(x)) / _SPREAD]
            wanted = np.r_[self._weighted, -x / _SPREAD]
            step = lsq_linear(matrix, wanted, (self._low - x, self._high - x), "bvls").x
            cost = wanted @ wanted
            for share in (1, 0.4, 0.1):
                trial = x + share * step
                new = self._residuals(trial)
                gain = cost - np.square(weights * new).sum() - trial @ trial / _SPREAD**2
                if gain > 0:
                    x, residuals = trial, new
                    break
            if gain < 0.5:  # Less than a standard error's worth.
                break
        return self._values(x)

    def identified(self, values: Mapping[str, float]) -> list[str]:
        """In their order, each that can be fitted without blurring itself or an earlier one.

        However vague, one that the data put far from its prior cannot be held there.
        """
        x = self._unknowns(np.array([values[name] for name in self._names]))
        is_moved = np.abs(x) > _SIGNIFICANT * self._standard_errors(list(range(len(x))))
        chosen: list[int] = []
        for index in range(len(x)):
            trial = [*chosen, index]
            if is_moved[index] or ((self._standard_errors(trial) < 1) | is_moved[trial]).all():
                chosen = trial
        return [self._names[index] for index in chosen]

    def errors(self, values: Mapping[str, float]) -> dict[str, float]:
        """None is finer than the Jacobian's step, about where the model's own timestep shows."""
        errors = self._standard_errors(list(range(len(self._names))))
        errors = np.maximum(errors, _DIFFERENCE) * self._units
        errors *= np.where(self._is_factor, [values[name] for name in self._names], 1)
        return dict(zip(self._names, errors.tolist(), strict=True))

    def _standard_errors(self, chosen: list[int]) -> np.ndarray:
        """The usual ones, or the jackknife's over windows where uneven errors make those larger."""
        jacobian, ridge = self._jacobian[:, chosen], np.eye(len(chosen)) / _SPREAD**2
        whole, shifts = jacobian.T @ jacobian + ridge, []
        for window in np.unique(self._windows):
            own, errors = (each[self._windows == window] for each in (jacobian, self._weighted))
            shifts.append(np.linalg.solve(whole - own.T @ own, own.T @ errors))
        variances = np.linalg.inv(whole).diagonal(), np.square(shifts).sum(axis=0)
        return np.sqrt(np.maximum(*variances))

    def _weights(self, residuals: np.ndarray) -> np.ndarray:
        """By each signal's slow errors too, as a thousand samples of one gust are but one."""
        weights = np.empty(len(residuals))
        for signal in np.unique(self._signals):
            own = self._signals == signal
            sums = np.bincount(self._blocks[own], residuals[own])
            # Fitting each window's start has taken one block's worth from every window.
            slow = sums @ sums * _BLOCKS / (_BLOCKS - 1)
            variance = max(slow, residuals[own] @ residuals[own]) / own.sum()
            weights[own] = 1 / max(np.sqrt(variance), _FINEST)
        return weights

    def _differences(self, x: np.ndarray, residuals: np.ndarray) -> np.ndarray:
        steps = np.diag(np.where(x + _DIFFERENCE > self._high, -_DIFFERENCE, _DIFFERENCE))
        return np.transpose(
            [(residuals - self._residuals(x + step)) / step.sum() for step in steps]
        )

    def _residuals(self, x: np.ndarray) -> np.ndarray:
        predicted, measured = self._predictor.predict(self._values(x)), self._measured
        return np.concatenate([(measured[n].values - predicted[n]).ravel() for n in measured])

    def _unknowns(self, values: np.ndarray) -> np.ndarray:
        changes, factors = values - self._origin, self._is_factor
        changes[factors] = np.log(values[factors] / self._origin[factors])
        return changes / self._units

    def _values(self, x: np.ndarray) -> dict[str, float]:
        changes = x * self._units
        values = np.where(self._is_factor, self._origin * np.exp(changes), self._origin + changes)
        return self._prior | dict(
            zip(self._names, values.clip(*self._limits).tolist(), strict=True)
        )
