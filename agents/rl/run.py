"""The course of a run: its budget, evaluations, logs and checkpoints."""

import dataclasses
import math
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import Progress
from torch.utils.tensorboard import SummaryWriter

from uwsim.agents.evaluation import evaluate
from uwsim.agents.rl import run_folder
from uwsim.agents.rl.checkpoint import write_json
from uwsim.agents.rl.learner import Learner
from uwsim.agents.rl.recipes import Recipe, check_count
from uwsim.errors import check_numbers

FIRST_VALIDATION_SEED = 900_000  # Above the seeds of training, and below those of reports.
_SAVE_EVERY = 60.0  # s.


@dataclasses.dataclass(frozen=True)
class Budget:
    """Training stops at whichever is reached first."""

    steps: float
    seconds: float
    success_rate: float

    @classmethod
    def of(cls, steps: Any, minutes: Any, stop_at: Any) -> Budget:
        return cls(
            math.inf if steps is None else check_count("steps", steps),
            math.inf if minutes is None else 60 * float(check_numbers("minutes", minutes, low=0)),
            math.inf if stop_at is None else float(check_numbers("stop_at", stop_at, (), 0, 1)),
        )


class Clock:
    """Wall and CPU time, added up over a run's sittings."""

    def __init__(self) -> None:
        self.earlier = {"seconds": 0.0, "cpu_seconds": 0.0}
        self._wall, self._cpu = time.monotonic(), time.process_time()

    def read(self) -> dict[str, float]:
        now = time.monotonic() - self._wall, time.process_time() - self._cpu
        pairs = zip(self.earlier.items(), now, strict=True)
        return {key: round(earlier + since, 2) for (key, earlier), since in pairs}


class Run:
    """It picks up whatever state the folder holds. `trial` is the vector env to evaluate in."""

    def __init__(
        self,
        folder: Path,
        learner: Learner,
        recipe: Recipe,
        trial: Any,
        clock: Clock,
        console: Console,
    ) -> None:
        self._folder, self._learner, self._recipe = folder, learner, recipe
        self._trial, self._clock, self._console = trial, clock, console
        self._curve: list[dict[str, Any]] = []
        if state := run_folder.load_state(folder):
            learner.restore(state["learner"])
            self._curve, clock.earlier = state["curve"], state["clock"]
            self._say(f"Resuming {folder} from {learner.steps:,} steps.")
        self._saved_at = time.monotonic()

    def until(self, budget: Budget) -> dict[str, Any]:
        learner, console, every = self._learner, self._console, self._recipe.evaluate_every
        with (
            # Purging hides what a killed run logged after its last save.
            SummaryWriter(self._folder / "tensorboard", purge_step=learner.steps + 1) as self._log,
            Progress(console=console, transient=True, disable=not console.is_terminal) as progress,
        ):
            bar = progress.add_task("Training", total=1)
            progress.update(bar, completed=self._spent(budget))
            self._began = self._spent(budget), time.monotonic()
            try:
                while not (reason := self._reason_to_stop(budget)):
                    before = learner.steps
                    self._record(learner.learn_round())
                    progress.update(bar, completed=self._spent(budget))
                    if learner.steps // every > before // every:
                        self._evaluate(budget)
                    elif time.monotonic() - self._saved_at > _SAVE_EVERY:
                        self._save()
                if not self._curve or self._curve[-1]["steps"] < learner.steps:
                    self._evaluate(budget)
            except KeyboardInterrupt:
                self._save()
                self._say(f"Stopped at {learner.steps:,} steps. The same command resumes.")
                raise
        return {"steps": learner.steps, **self._clock.read(), "stopped_by": reason} | {
            "best": _best(self._curve)
        }

    def _spent(self, budget: Budget) -> float:
        seconds = self._clock.read()["seconds"]
        in_time = seconds / budget.seconds if seconds < budget.seconds else 1
        return min(max(self._learner.steps / budget.steps, in_time), 1)

    def _reason_to_stop(self, budget: Budget) -> str | None:
        if self._curve and _best(self._curve)["success_rate"] >= budget.success_rate:
            return "success"
        if self._learner.steps >= budget.steps:
            return "steps"
        return "minutes" if self._spent(budget) >= 1 else None

    def _evaluate(self, budget: Budget) -> None:
        policy, steps = self._learner.policy(), self._learner.steps
        result = evaluate(policy, self._trial, FIRST_VALIDATION_SEED).summary()
        point = {"steps": steps, **self._clock.read(), **result}
        if _best([*self._curve, point]) is point:
            policy.save(self._folder)
        self._curve.append(point)
        self._save()
        shown = "success_rate", "mean_return", "mean_length"
        self._record({f"eval/{key}": result[key] for key in shown})
        spent, (first, began) = self._spent(budget), self._began
        left = (1 - spent) / max(spent - first, 1e-9) * (time.monotonic() - began)
        self._say(
            f"{steps:>11,} steps, {point['seconds'] / 60:.1f} min: {result['successes']} of "
            f"{result['episodes']} succeed, return {result['mean_return']:.1f}; "
            f"{left / 60:.1f} min left"
        )

    def _save(self) -> None:
        state = {"learner": self._learner.state(), "clock": self._clock.read()}
        run_folder.save_state(self._folder, state | {"curve": self._curve})
        write_json(self._folder / run_folder.CURVE, {"points": self._curve})
        self._saved_at = time.monotonic()

    def _record(self, values: Mapping[str, float]) -> None:
        for name, value in values.items():
            self._log.add_scalar(name, value, self._learner.steps)

    def _say(self, text: str) -> None:
        self._console.print(text, markup=False, highlight=False, soft_wrap=True)


def _best(curve: list[dict[str, Any]]) -> dict[str, Any]:
    """Of equally successful policies the latest, or if none succeeds, the best rewarded."""
    return max(
        curve, key=lambda at: (at["successes"], at["steps" if at["successes"] else "mean_return"])
    )
