"""What the experts share."""

import abc
from typing import Any

import gymnasium as gym
import numpy as np


class Expert(abc.ABC):
    """Reads the simulator's truth. It follows the env's resets, so calling `reset` is optional."""

    def __init__(self, env: Any) -> None:
        self.task = env.unwrapped.task
        self.referee, self.num_worlds = self.task.referee, self.task.num_worlds
        self._is_single = not isinstance(env, gym.vector.VectorEnv)
        self._episodes = np.zeros(self.num_worlds, int)

    @abc.abstractmethod
    def act(self, is_new: np.ndarray) -> np.ndarray:
        """Every world's action, after starting afresh in those of the mask."""

    def reset(self, mask: np.ndarray | None = None) -> None:
        self._episodes[slice(None) if mask is None else np.asarray(mask)] = 0

    def __call__(self, observation: Any = None) -> np.ndarray:
        self.task.check_reset("the policy")
        episodes = self.referee.world.episodes
        is_new = self._episodes != episodes
        self._episodes[:] = episodes
        action = self.act(is_new).clip(-1, 1).astype(np.float32)
        return action[0] if self._is_single else action
