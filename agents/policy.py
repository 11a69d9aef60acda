"""What a policy is, and finding one by name."""

from typing import Any, Protocol

import numpy as np

from uwsim.agents.experts import make_expert
from uwsim.errors import check_choice

POLICY_NAMES = ("expert",)


class Policy(Protocol):
    """Maps the observation of a single or a vector env to its action."""

    def reset(self, mask: np.ndarray | None = None) -> None:
        """Forget the episode, in every world or in those of the mask."""

    def __call__(self, observation: Any) -> np.ndarray: ...


def load_policy(name: str, env: Any) -> Policy:
    """A built-in policy for this env. "expert" reads the simulator's truth, not the observation."""
    check_choice("policy", name, POLICY_NAMES)
    return make_expert(env)
