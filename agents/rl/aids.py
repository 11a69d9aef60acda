"""What makes a task quicker to learn without changing it: held actions, features and shaping."""

from collections.abc import Callable
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvStepReturn, VecEnvWrapper

from uwsim.agents.rl import grasp_aids


class Aids(NamedTuple):
    """Functions of batches of state observations.

    Attributes:
        features: What the networks see, in training and afterwards.
        shaping: Added to the reward in training: of the states before and after, and the seconds
            between them.
    """

    features: Callable[[np.ndarray], np.ndarray]
    shaping: Callable[[np.ndarray, np.ndarray, float], np.ndarray]

    def space(self, states: gym.Space[Any]) -> gym.spaces.Box:
        example = self.features(np.zeros((1, gym.spaces.flatdim(states)), np.float32))
        return gym.spaces.Box(-np.inf, np.inf, example.shape[1:])


# Checkpoints name these, so changed features need a new name.
AIDS = {"grasp": Aids(grasp_aids.features, grasp_aids.shaping)}


class HoldActions(VecEnvWrapper):
    """Each action lasts several steps, so that exploration goes further and there is less to fit.

    The batch cannot wait for a world whose episode ends midway. That world spends the remaining
    steps in its next episode, unrewarded.
    """

    def __init__(self, venv: VecEnv, steps: int) -> None:
        super().__init__(venv)
        self._steps = steps

    def reset(self) -> Any:
        return self.venv.reset()

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observation, total, has_ended, infos = self.venv.step(self._actions)
        for _ in range(self._steps - 1):
            observation, reward, is_done, latest = self.venv.step(self._actions)
            total += reward * ~has_ended
            for world in np.flatnonzero(is_done & ~has_ended).tolist():
                infos[world] = latest[world]
            has_ended |= is_done
        return observation, total, has_ended, infos


class Aided(VecEnvWrapper):
    """Shows features in place of the state, and shapes the reward. A step takes `seconds`."""

    def __init__(self, venv: VecEnv, aids: Aids, seconds: float) -> None:
        super().__init__(venv, aids.space(venv.observation_space))
        self._aids, self._seconds = aids, seconds

    def reset(self) -> np.ndarray:
        self._state = np.asarray(self.venv.reset())
        return self._aids.features(self._state)

    def step_wait(self) -> VecEnvStepReturn:
        state, reward, is_done, infos = self.venv.step_wait()
        reached, ended = np.array(state), np.flatnonzero(is_done)
        if len(ended):
            reached[ended] = [infos[world]["terminal_observation"] for world in ended]
            for world, row in zip(ended, self._aids.features(reached[ended]), strict=True):
                infos[world]["terminal_observation"] = row
        reward += self._aids.shaping(self._state, reached, self._seconds)
        self._state = np.asarray(state)
        return self._aids.features(self._state), reward, is_done, infos
