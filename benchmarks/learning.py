"""How soon reinforcement learning succeeds, and how fast it collects experience."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium as gym
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import SubprocVecEnv, VecEnv

from uwsim.agents import load_policy
from uwsim.agents.evaluation import evaluate
from uwsim.agents.rl import make_vec_env, train
from uwsim.benchmarks.speed import rates
from uwsim.errors import require_extra
from uwsim.io.atomic import atomic_path
from uwsim.parallel import thread_budget

TARGETS = {"ROVHover": 0.9, "BravoReach": 0.9, "ROVGrasp": 0.7}  # Success rates.
SEEDS = (0, 1, 2)
_COLLECTED = "uwsim/ROVHover-v0"
_ROLLOUT = 32  # Steps of each world.

Curve = list[dict[str, Any]]


def learning_curves(folder: Path = Path("runs")) -> list[dict[str, Any]]:
    """Default runs in `folder`, and their plot. Those already there are resumed or reused."""
    require_extra("dev", "matplotlib")
    rows, curves = [], {}
    for task, target in TARGETS.items():
        for seed in SEEDS:
            run = folder / f"{task}-{seed}"
            env = gym.make_vec(train(task, run, seed=seed)["env"], 100, obs_mode="state")
            curves[task, seed] = curve = json.loads((run / "curve.json").read_bytes())["points"]
            reached = next((at for at in curve if at["success_rate"] >= target), None)
            rows.append(
                {
                    "task": task,
                    "seed": seed,
                    "target at: steps, min, CPU min": _when(reached) if reached else "never",
                    "whole run": _when(curve[-1]),
                    "of 100 unseen": evaluate(load_policy(run, env), env).successes,
                }
            )
    _plot(curves, folder / "rl-curves.png")
    return rows


def _when(point: dict[str, Any]) -> str:
    return f"{point['steps']:,}, {point['seconds'] / 60:.1f}, {point['cpu_seconds'] / 60:.1f}"


def _plot(curves: dict[tuple[str, int], Curve], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((9, 2.8), dpi=100, layout="constrained")
    panels = figure.subplots(1, len(TARGETS), sharey=True)
    for panel, (task, target) in zip(panels, TARGETS.items(), strict=True):
        for seed in SEEDS:
            points = [(at["seconds"] / 60, 100 * at["success_rate"]) for at in curves[task, seed]]
            panel.plot(*zip(*points, strict=True), ".-", label=f"seed {seed}")
        panel.axhline(100 * target, color="grey", linestyle=":", label="target")
        steps = curves[task, SEEDS[0]][-1]["steps"]
        panel.set(title=f"{task}, {steps / 1e6:.1f} million steps", xlabel="Minutes")
        panel.set(xlim=0, ylim=(-3, 103))
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("Success, %")
    panels[0].legend(loc="lower right", frameon=False)
    with atomic_path(path) as partial:
        figure.savefig(partial)


def collection_speed(seconds: float = 1.0) -> list[dict[str, Any]]:
    """Steps per second of PPO's `collect_rollouts` on ROVHover from state, resets included.

    SubprocVecEnv has a process for each env, of some 400 MB, so it stops at 16.
    """
    torch.set_num_threads(1)  # Idle torch threads would take cores from either side's physics.
    rows = [
        _collection_speed(count, seconds) for count in sorted({min(thread_budget(), 16), 8, 16})
    ]
    best = max(row["SubprocVecEnv"] for row in rows)
    for count in 128, 1024:
        (ours,) = rates(_collector(_ours(count)), seconds=seconds)
        rows.append(_row(f"{count}, against its best", ours * count * _ROLLOUT, best))
    return rows


def _collection_speed(count: int, seconds: float) -> dict[str, Any]:
    workers = SubprocVecEnv([_single] * count)
    try:
        both = rates(_collector(_ours(count)), _collector(workers), seconds=seconds)
    finally:
        workers.close()
    return _row(str(count), *(rate * count * _ROLLOUT for rate in both))


def _row(envs: str, ours: float, theirs: float) -> dict[str, Any]:
    return {"envs": envs, "steps/s": ours, "SubprocVecEnv": theirs, "ratio": ours / theirs}


def _ours(count: int) -> VecEnv:
    return make_vec_env(_COLLECTED, count, obs_mode="state")


def _single() -> gym.Env[Any, Any]:
    return Monitor(gym.make(_COLLECTED, obs_mode="state", disable_env_checker=True))


def _collector(env: VecEnv) -> Callable[[], object]:
    model = PPO("MlpPolicy", env, n_steps=_ROLLOUT, batch_size=_ROLLOUT, seed=0, device="cpu")
    _, callback = model._setup_learn(0)
    return lambda: model.collect_rollouts(env, callback, model.rollout_buffer, _ROLLOUT)
