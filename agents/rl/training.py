"""Training a policy: the budget, evaluation, logs, checkpoints and resuming."""

import contextlib
import dataclasses
import math
import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gymnasium as gym
import torch
from rich.console import Console
from rich.progress import Progress
from torch.utils.tensorboard import SummaryWriter

from uwsim.agents.evaluation import evaluate
from uwsim.agents.rl import run_folder
from uwsim.agents.rl.checkpoint import write_json
from uwsim.agents.rl.learner import Learner
from uwsim.agents.rl.recipes import Recipe, check_count, recipe_for
from uwsim.agents.rl.spaces import interface_of, picture_keys
from uwsim.agents.rl.vec_env import make_vec_env, task_id
from uwsim.errors import InputError, check_numbers, check_whole
from uwsim.parallel import thread_budget

FIRST_VALIDATION_SEED = 900_000  # Above the seeds of training, and below those of reports.
_SAVE_EVERY = 60.0  # s.


def train(
    env_id: str,
    out: str | os.PathLike[str],
    *,
    algorithm: str = "ppo",
    seed: int = 0,
    steps: float | None = None,
    minutes: float | None = None,
    stop_at: float | None = None,
    env_args: Mapping[str, Any] | None = None,
    hyper: Mapping[str, Any] | None = None,
    device: str = "auto",
    quiet: bool = False,
) -> dict[str, Any]:
    """Train a policy in the folder `out`, or resume the run that is there.

    Args:
        steps, minutes: Budgets for the whole run, over all its sittings. With neither, the
            recipe's steps.
        stop_at: A success rate at which to stop early.
        env_args: The env's keyword arguments. `obs_mode` is "state" unless given.
        hyper: Changes to the task's recipe.
        device: Torch's. "auto" takes a GPU only for pictures, as small networks run faster without.

    Returns:
        The steps and times used, why it stopped, and the evaluation of the policy that was kept.
    """
    env_id, folder = task_id(env_id), Path(out).expanduser()
    env_args = {"obs_mode": "state", **(env_args or {})}
    recipe = recipe_for(env_id, algorithm, env_args["obs_mode"], hyper or {})
    budget = Budget.of(
        recipe.steps if steps is None and minutes is None else steps, minutes, stop_at
    )
    seed = check_whole("seed", seed, 0, 2**32 - 1)
    if "num_envs" in env_args:
        raise InputError("num_envs is a hyperparameter, not an argument of the env")
    limit = env_args.get("max_episode_steps", gym.spec(env_id).max_episode_steps)
    limit = check_whole(f"max_episode_steps of {env_id}", limit)
    clock = _Clock()
    with contextlib.ExitStack() as stack:
        shorter = env_args | {"max_episode_steps": min(recipe.episode_steps or limit, limit)}
        batch = make_vec_env(env_id, recipe.num_envs, **shorter)
        stack.callback(batch.close)
        trial = gym.make_vec(env_id, recipe.evaluation_episodes, **env_args)
        stack.callback(trial.close)

        # Torch and physics take turns on the same cores. Small networks gain nothing from more.
        has_pictures = bool(picture_keys(batch.observation_space))
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(thread_budget() if has_pictures else 1)
        if device == "auto":
            device = "cuda" if has_pictures and torch.cuda.is_available() else "cpu"
        learner = Learner(batch, recipe, seed, device)

        card = {"env": env_id, "algorithm": algorithm, "seed": seed}
        card |= run_folder.described(env_args)
        card |= {"recipe": dataclasses.asdict(recipe), "interface": interface_of(trial)}
        stack.enter_context(run_folder.claimed(folder, card))
        run = _Run(folder, learner, recipe, trial, clock, Console(stderr=True, quiet=quiet))
        return {"env": env_id, "algorithm": algorithm, "folder": str(folder)} | run.until(budget)


@dataclasses.dataclass(frozen=True)
class Budget:
    steps: float
    seconds: float
    success_rate: float

    @classmethod
    def of(cls, steps: Any, minutes: Any, stop_at: Any) -> "Budget":
        return cls(
            math.inf if steps is None else check_count("steps", steps),
            math.inf if minutes is None else 60 * float(check_numbers("minutes", minutes, low=0)),
            math.inf if stop_at is None else float(check_numbers("stop_at", stop_at, (), 0, 1)),
        )


class _Clock:
    """Wall and CPU time, added up over a run's sittings."""

    def __init__(self) -> None:
        self.earlier = {"seconds": 0.0, "cpu_seconds": 0.0}
        self._wall, self._cpu = time.monotonic(), time.process_time()

    def read(self) -> dict[str, float]:
        now = time.monotonic() - self._wall, time.process_time() - self._cpu
        pairs = zip(self.earlier.items(), now, strict=True)
        return {key: round(earlier + since, 2) for (key, earlier), since in pairs}


class _Run:
    def __init__(
        self,
        folder: Path,
        learner: Learner,
        recipe: Recipe,
        trial: Any,
        clock: _Clock,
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
            bar = progress.add_task("Training", total=1, completed=self._spent(budget))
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
