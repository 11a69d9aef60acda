"""How often the experts succeed, and chance."""

from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from uwsim.agents import load_policy
from uwsim.agents.evaluation import FIRST_EVALUATION_SEED, evaluate


def successes(
    policy: str, episodes: int, first_seed: int, task: str = "ROVGrasp", **settings: Any
) -> int:
    """One episode for each seed, under "expert", "random" or "zero" actions."""
    env: Any = gym.make_vec(f"uwsim/{task}-v0", episodes, obs_mode="state", **settings)
    env.action_space.seed(first_seed)
    baselines: dict[str, Callable[[Any], np.ndarray]] = {
        "random": lambda _: env.action_space.sample(),
        "zero": lambda _: np.zeros(env.action_space.shape),
    }
    act = baselines.get(policy) or load_policy(policy, env)
    return evaluate(act, env, first_seed).successes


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
