"""How often policies fetch the object."""

from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from uwsim.agents import load_policy

# Kept for reporting. Tests and tuning use seeds below it.
FIRST_EVALUATION_SEED = 1_000_000


def successes(policy: str, episodes: int, first_seed: int, **settings: Any) -> int:
    """One episode for each seed, under "expert", "random" or "zero" actions."""
    env: Any = gym.make_vec("uwsim/ROVGrasp-v0", episodes, obs_mode="state", **settings)
    env.action_space.seed(first_seed)
    baselines: dict[str, Callable[[Any], np.ndarray]] = {
        "random": lambda _: env.action_space.sample(),
        "zero": lambda _: np.zeros(env.action_space.shape),
    }
    act = baselines.get(policy) or load_policy(policy, env)
    observation, _ = env.reset(seed=first_seed)
    is_over, succeeded = np.zeros((2, episodes), bool)
    while not is_over.all():
        observation, _, terminated, truncated, info = env.step(act(observation))
        succeeded |= info["is_success"] & ~is_over
        is_over |= terminated | truncated
    return int(succeeded.sum())


def success_rates() -> list[dict[str, Any]]:
    """Successes in 100 seeds."""
    cases: dict[str, dict[str, Any]] = {
        "default": {},
        "pitcher, can, drill": {"objects": ["pitcher", "can", "drill"]},
        "seabed": {"place": "seabed", "water": "3C"},
    }
    policies = "expert", "random", "zero"
    return [
        {"case": case} | {p: successes(p, 100, FIRST_EVALUATION_SEED, **settings) for p in policies}
        for case, settings in cases.items()
    ]
