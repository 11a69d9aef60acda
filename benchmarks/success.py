"""How often the experts succeed, and chance."""

from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from uwsim.agents import load_policy
from uwsim.agents.evaluation import FIRST_EVALUATION_SEED, evaluate

# Beside each task's defaults.
_CASES: dict[str, list[dict[str, Any]]] = {
    "ROVGrasp": [
        {"objects": ["pitcher", "can", "drill"]},
        {"place": "seabed", "water": "3C"},
        {"vehicle": "bluerov2_heavy"},
    ],
    **{task: [{"control": "thrusters"}, {"tether": True}] for task in ("ROVHover", "ROVTrack")},
    **{task: [{"control": "tool"}] for task in ("BravoReach", "BravoHotstab")},
    **{task: [{"control": "tool", "object_count": 3}] for task in ("BravoGrasp", "UVMSGrasp")},
}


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
    policies = "expert", "random", "zero"
    return [
        {"task": task, "settings": ", ".join(f"{key}={value}" for key, value in settings.items())}
        | {each: successes(each, 100, FIRST_EVALUATION_SEED, task, **settings) for each in policies}
        for task, variants in _CASES.items()
        for settings in ({}, *variants)
    ]
