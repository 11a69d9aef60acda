"""How often a policy succeeds."""

import dataclasses
import math
from collections.abc import Callable
from typing import Any

import numpy as np

# Kept for reporting. Tests, training and tuning use seeds below it.
FIRST_EVALUATION_SEED = 1_000_000
_Z_95 = 1.959964


@dataclasses.dataclass(frozen=True)
class Evaluation:
    """One episode for each seed from `first_seed` on."""

    first_seed: int
    succeeded: np.ndarray
    returns: np.ndarray
    lengths: np.ndarray

    @property
    def successes(self) -> int:
        return int(self.succeeded.sum())

    @property
    def success_rate(self) -> float:
        return self.successes / len(self.succeeded)

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% confidence interval of the success rate."""
        rate, share = self.success_rate, _Z_95**2 / len(self.succeeded)
        half = math.sqrt(share * rate * (1 - rate) + share**2 / 4)
        low, high = ((rate + share / 2 + side * half) / (1 + share) for side in (-1, 1))
        return max(low, 0.0), min(high, 1.0)

    def summary(self) -> dict[str, Any]:
        """Plain values, for JSON."""
        return {
            "episodes": len(self.succeeded),
            "successes": self.successes,
            "success_rate": self.success_rate,
            "interval": [round(end, 4) for end in self.interval],
            "mean_return": round(float(self.returns.mean()), 4),
            "mean_length": round(float(self.lengths.mean()), 4),
        }


def evaluate(
    policy: Callable[[Any], np.ndarray], env: Any, first_seed: int = FIRST_EVALUATION_SEED
) -> Evaluation:
    """Run one episode in each world of a vector env. World i takes the seed `first_seed + i`.

    Only first episodes count, since counting whichever end soonest would favour short ones.
    """
    observation, _ = env.reset(seed=first_seed)
    if hasattr(policy, "reset"):
        policy.reset()
    is_running, succeeded = np.ones(env.num_envs, bool), np.zeros(env.num_envs, bool)
    returns, lengths = np.zeros(env.num_envs), np.zeros(env.num_envs, int)
    while is_running.any():
        observation, reward, terminated, truncated, info = env.step(policy(observation))
        succeeded |= info["is_success"] & is_running
        returns += reward * is_running
        lengths += is_running
        is_running &= ~(terminated | truncated)
    return Evaluation(first_seed, succeeded, returns, lengths)
