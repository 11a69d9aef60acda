"""What a policy is, and finding one by name."""

import os
from pathlib import Path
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


def load_policy(name: str | os.PathLike[str], env: Any) -> Policy:
    """A built-in policy, or the one in a training run's folder, for this env.

    "expert" reads the simulator's truth, not the observation.
    """
    if folder := checkpoint_folder(name):
        from uwsim.agents.rl.checkpoint import load_checkpoint

        return load_checkpoint(folder, env)
    return make_expert(env)


def checkpoint_folder(name: str | os.PathLike[str]) -> Path | None:
    """The folder that `name` stands for, or None for a built-in policy, which comes first."""
    if name in POLICY_NAMES:
        return None
    folder = Path(name).expanduser() if isinstance(name, str | os.PathLike) else None
    if folder is None or not folder.is_dir():
        check_choice("policy", str(name), [*POLICY_NAMES, "the folder of a training run"])
    return folder
