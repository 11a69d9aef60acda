"""A task over N worlds. Gymnasium's single and vector envs are thin views of it."""

import abc
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import gymnasium as gym
import numpy as np

from uwsim.envs.interface import Referee, Robot
from uwsim.errors import InputError


class Outcome(NamedTuple):
    reward: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    info: dict[str, np.ndarray]


class Task(abc.ABC):
    """The episode logic that simulation and pool share. Spaces are those of one world."""

    REWARD_WEIGHTS: ClassVar[Mapping[str, float]]
    action_space: gym.spaces.Box
    observation_space: gym.Space[Any]

    def __init__(self, robot: Robot, referee: Referee, num_worlds: int) -> None:
        self.robot, self.referee, self.num_worlds = robot, referee, num_worlds
        self.steps = np.zeros(num_worlds, int)
        self.last_action = np.zeros((num_worlds, *self.action_space.shape), np.float32)
        self._is_reset = np.zeros(num_worlds, bool)

    @abc.abstractmethod
    def command(self, actions: np.ndarray) -> Any:
        """The robot's command for checked actions, (N, ...)."""

    @abc.abstractmethod
    def observe(self) -> Any:
        """Every world's observation, in new arrays."""

    @abc.abstractmethod
    def render(self, mode: str) -> np.ndarray:
        """(N, ...) pictures for people to watch."""

    def reset(
        self,
        worlds: np.ndarray,
        randoms: Sequence[np.random.Generator],
        options: Mapping[str, Any] | None = None,
    ) -> None:
        if not isinstance(options, Mapping | None):
            raise InputError(f"options must be a mapping, not {options!r}")
        if not self._is_reset.all() and len(worlds) < self.num_worlds:
            raise gym.error.ResetNeeded("the first reset must be of every world")
        self.referee.reset(worlds, randoms, options or {})
        self.steps[worlds], self.last_action[worlds], self._is_reset[worlds] = 0, 0, True

    def step(self, actions: Any, shape: tuple[int, ...]) -> Outcome:
        """`shape` is what the caller's actions must have."""
        self.check_reset("step")
        self.last_action[:] = self._checked(actions, shape)
        self.robot.execute(self.command(self.last_action))
        self.steps += 1
        verdict = self.referee.judge()
        info = {"is_success": verdict.success, "aborted": verdict.aborted}
        reward = np.zeros(self.num_worlds)
        for name, weight in self.REWARD_WEIGHTS.items():
            info[f"reward_{name}"] = weight * verdict.reward_terms[name]
            reward += info[f"reward_{name}"]
        return Outcome(reward, verdict.success | verdict.failure, verdict.aborted.copy(), info)

    def check_reset(self, call: str) -> None:
        if not self._is_reset.all():
            raise gym.error.ResetNeeded(f"call reset() before {call}()")

    def _checked(self, actions: Any, shape: tuple[int, ...]) -> np.ndarray:
        try:
            array = np.asarray(actions, float)
        except (TypeError, ValueError):
            raise InputError(
                f"an action must be numbers of shape {shape}, not {actions!r}"
            ) from None
        if array.shape != shape:
            raise InputError(f"the action must have shape {shape}, not {array.shape}")
        if not np.isfinite(array).all():
            index = np.argwhere(~np.isfinite(array))[0].tolist()
            raise InputError(f"the action must be finite, but holds {array[*index]} at {index}")
        return np.minimum(np.maximum(array, self.action_space.low), self.action_space.high)
