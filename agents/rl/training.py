"""Setting up a run of reinforcement learning."""

import contextlib
import dataclasses
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gymnasium as gym
import torch
from rich.console import Console

from uwsim.agents.rl import run_folder
from uwsim.agents.rl.learner import Learner
from uwsim.agents.rl.recipes import recipe_for
from uwsim.agents.rl.run import Budget, Clock, Run
from uwsim.agents.rl.spaces import interface_of, picture_keys
from uwsim.agents.rl.vec_env import make_vec_env
from uwsim.envs.ids import full_env_id
from uwsim.errors import InputError, check_whole
from uwsim.parallel import thread_budget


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
    env_id, folder = full_env_id(env_id), Path(out).expanduser()
    env_args = {"obs_mode": "state", **(env_args or {})}
    # A run keeps the recipe that it began with, even if a later uwsim has other defaults.
    begun = run_folder.recipe_of(folder, env_id, algorithm, env_args["obs_mode"])
    recipe = recipe_for(env_id, algorithm, env_args["obs_mode"], {**begun, **(hyper or {})})
    budget = Budget.of(
        recipe.steps if steps is None and minutes is None else steps, minutes, stop_at
    )
    seed = check_whole("seed", seed, 0, 2**32 - 1)
    if "num_envs" in env_args:
        raise InputError("num_envs is a hyperparameter, not an argument of the env")
    limit = env_args.get("max_episode_steps", gym.spec(env_id).max_episode_steps)
    limit = check_whole(f"max_episode_steps of {env_id}", limit)
    clock = Clock()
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
        run = Run(folder, learner, recipe, trial, clock, Console(stderr=True, quiet=quiet))
        return {"env": env_id, "algorithm": algorithm, "folder": str(folder)} | run.until(budget)
