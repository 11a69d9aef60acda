"""A `Task` behind Gymnasium's single and vector interfaces."""

from collections.abc import Mapping
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from uwsim.envs.interface import CONTROL_RATE
from uwsim.envs.task import Task
from uwsim.errors import InputError, check_choice, check_whole

RENDER_MODES = ["rgb_array", "depth_array"]
_ONLY_WORLD = np.zeros(1, int)


def check_render_mode(mode: str | None) -> str | None:
    if mode is not None:
        check_choice("render_mode", mode, RENDER_MODES)
    return mode


class TaskEnv(gym.Env[Any, np.ndarray]):
    """A task of one world."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": CONTROL_RATE}

    def __init__(self, task: Task, render_mode: str | None = None) -> None:
        self.task, self.render_mode = task, check_render_mode(render_mode)
        self.action_space, self.observation_space = task.action_space, task.observation_space
        self.metadata = self.metadata | _action_metadata(task)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=_checked_seed(seed))
        self.task.reset(_ONLY_WORLD, [self.np_random], options)
        return self._observe(), {"is_success": False}

    def step(self, action: np.ndarray) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        reward, terminated, truncated, info = self.task.step(action, self.task.action_space.shape)
        plain = {key: value.item() for key, value in info.items()}
        return self._observe(), reward.item(), terminated.item(), truncated.item(), plain

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        self.task.check_reset("render")
        return self.task.render(self.render_mode)[0]

    def close(self) -> None:
        self.task.robot.close()

    def _observe(self) -> Any:
        batch = self.task.observe()
        return (
            {key: rows[0] for key, rows in batch.items()} if isinstance(batch, dict) else batch[0]
        )


class TaskVectorEnv(gym.vector.VectorEnv[Any, np.ndarray, np.ndarray]):
    """A task's worlds, stepped as one batch. A finished world is reset by the next step."""

    metadata = TaskEnv.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self, task: Task, max_episode_steps: int | None = None, render_mode: str | None = None
    ) -> None:
        self.task, self.render_mode = task, check_render_mode(render_mode)
        self.num_envs, self.metadata = task.num_worlds, self.metadata | _action_metadata(task)
        self.single_action_space = task.action_space
        self.single_observation_space = task.observation_space
        self.action_space = batch_space(task.action_space, self.num_envs)
        self.observation_space = batch_space(task.observation_space, self.num_envs)
        no_limit = max_episode_steps in (None, -1)
        self._step_limit = (
            np.inf if no_limit else check_whole("max_episode_steps", max_episode_steps, 1)
        )
        self._randoms = [seeding.np_random()[0] for _ in range(self.num_envs)]
        self._is_done = np.zeros(self.num_envs, bool)

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """World i takes `seed + i`, or its own from a list. Option "reset_mask" picks worlds."""
        mask = np.ones(self.num_envs, bool)
        if isinstance(options, Mapping) and "reset_mask" in options:
            options = dict(options)
            mask = np.asarray(options.pop("reset_mask"))
            if mask.dtype != bool or mask.shape != (self.num_envs,):
                raise InputError(f"reset_mask must be {self.num_envs} booleans")
        if np.ndim(seed) == 0:
            super().reset(seed=_checked_seed(seed))
            seed = [None if seed is None else seed + world for world in range(self.num_envs)]
        elif len(seed) != self.num_envs:
            raise InputError(f"seed must be one number or {self.num_envs}, not {len(seed)}")
        worlds = np.flatnonzero(mask)
        for world in worlds:
            if seed[world] is not None:
                self._randoms[world] = seeding.np_random(_checked_seed(seed[world]))[0]
        self._restart(worlds, options)
        return self.task.observe(), {"is_success": np.zeros_like(mask), "_is_success": mask.copy()}

    def step(self, actions: np.ndarray) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        reward, terminated, truncated, info = self.task.step(actions, self.task.last_action.shape)
        truncated |= self.task.steps >= self._step_limit
        if self._is_done.any():
            for values in (reward, terminated, truncated, *info.values()):
                values[self._is_done] = 0
            self._restart(np.flatnonzero(self._is_done), None)
        self._is_done = terminated | truncated
        masks = {f"_{key}": np.ones(self.num_envs, bool) for key in info}
        return self.task.observe(), reward, terminated, truncated, info | masks

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        self.task.check_reset("render")
        return tuple(self.task.render(self.render_mode))

    def close_extras(self, **kwargs: Any) -> None:
        if hasattr(self, "task"):
            self.task.robot.close()

    def _restart(self, worlds: np.ndarray, options: dict[str, Any] | None) -> None:
        self.task.reset(worlds, [self._randoms[world] for world in worlds], options)
        self._is_done[worlds] = False


def _action_metadata(task: Task) -> dict[str, Any]:
    """What its actions mean, in a place that wrappers and worker processes pass on."""
    # Sticks mean the same on any vehicle, but thrusters do not.
    vehicle = task.site.vehicle.name if "thruster_0" in task.action_names else None
    return {"action_names": task.action_names, "thrusters_of": vehicle}


def _checked_seed(seed: Any) -> int | None:
    return None if seed is None else check_whole("seed", seed, 0)
