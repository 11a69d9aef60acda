"""A native batch of worlds behind Stable-Baselines3's `VecEnv`."""

import time
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from uwsim.envs.gym_envs import TaskVectorEnv
from uwsim.envs.ids import full_env_id
from uwsim.errors import InputError


def make_vec_env(env_id: str, num_envs: int, **env_args: Any) -> BatchVecEnv:
    """Like SB3's function of this name, but the worlds are one batch in this process."""
    return BatchVecEnv(gym.make_vec(full_env_id(env_id), num_envs, **env_args))


class BatchVecEnv(VecEnv):
    """A finished world is reset in the same step, and only its info is filled in.

    That info holds the task's own, "terminal_observation", "TimeLimit.truncated", and "episode":
    `Monitor`'s "r", "l" and "t", and the episode's total of each reward term.

    Attributes:
        env: The Gymnasium vector env. All worlds share its attributes and methods.
        batch_info: The task's info at the last step, as arrays with a row for each world.
    """

    def __init__(self, env: gym.vector.VectorEnv[Any, Any, Any]) -> None:
        if not isinstance(env, TaskVectorEnv):
            raise InputError(f"expected a uwsim task from gym.make_vec, unwrapped, not {env}")
        self.env = env
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)
        self.metadata = self.metadata | {"render_fps": env.metadata["render_fps"]}
        self.batch_info: dict[str, np.ndarray] = {}
        self._terms = [f"reward_{name}" for name in env.task.REWARD_WEIGHTS]
        self._totals = np.zeros((1 + len(self._terms), self.num_envs))  # The return is first.
        self._deadlines = np.full(self.num_envs, np.inf)
        self._start = time.monotonic()

    def reset(self) -> Any:
        shared = self._options[0]
        is_shared = all(options is shared or not (options or shared) for options in self._options)
        observation, _ = self.env.reset(seed=self._seeds, options=shared if is_shared else None)
        if not is_shared:
            for world, options in enumerate(self._options):
                only = {"reset_mask": np.arange(self.num_envs) == world}
                observation, _ = self.env.reset(seed=self._seeds, options=options | only)
        self._reset_seeds()
        self._reset_options()
        self.reset_infos = [{"is_success": False} for _ in range(self.num_envs)]
        self._totals[:], self._deadlines[:] = 0, np.inf
        return observation

    def stagger(self, steps: int) -> None:
        """Truncate the running episodes at times spread over `steps`, to put them out of phase."""
        self._deadlines = self.env.task.steps + np.linspace(0, steps, self.num_envs + 1)[1:]

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observation, reward, terminated, truncated, info = self.env.step(self._actions)
        self.batch_info = {key: rows for key, rows in info.items() if not key.startswith("_")}
        self._totals += [reward, *(info[term] for term in self._terms)]
        is_done = terminated | truncated | (self.env.task.steps >= self._deadlines)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        if is_done.any():
            for world in np.flatnonzero(is_done).tolist():
                infos[world] = self._last_info(world, observation, terminated[world])
            self._totals[:, is_done], self._deadlines[is_done] = 0, np.inf
            observation, _ = self.env.reset(options={"reset_mask": is_done})
        return observation, reward.astype(np.float32), is_done, infos

    def close(self) -> None:
        self.env.close()

    def get_images(self) -> list[np.ndarray | None]:
        return list(self.env.render() or [None] * self.num_envs)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        is_batched = attr_name in ("observation_space", "action_space")
        value = getattr(self.env, f"single_{attr_name}" if is_batched else attr_name)
        return [value for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._check_all("set_attr", indices)
        setattr(self.env, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """The method is called once, on the batch."""
        self._check_all("env_method", indices)
        return [getattr(self.env, method_name)(*args, **kwargs)] * self.num_envs

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        """SB3 asks about `Monitor` to learn whether infos hold episode statistics."""
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    def _check_all(self, call: str, indices: VecEnvIndices) -> None:
        if sorted(self._get_indices(indices)) != list(range(self.num_envs)):
            raise InputError(f"the worlds are one batch, so {call} cannot pick some by indices")

    def _last_info(self, world: int, observation: Any, is_terminated: bool) -> dict[str, Any]:
        episode = dict(zip(["r", *self._terms], self._totals[:, world].tolist(), strict=True))
        episode |= {"l": int(self.env.task.steps[world]), "t": time.monotonic() - self._start}
        return {key: rows[world].item() for key, rows in self.batch_info.items()} | {
            "terminal_observation": (
                {key: rows[world].copy() for key, rows in observation.items()}
                if isinstance(observation, dict)
                else observation[world].copy()
            ),
            "TimeLimit.truncated": not is_terminated,
            "episode": episode,
        }
