"""A recording behind Gymnasium's interface."""

from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from uwsim.envs.interface import CONTROL_RATE
from uwsim.errors import InputError, check_choice
from uwsim.hardware.recording.episode import Episode
from uwsim.hardware.recording.reader import Recording


class ReplayEnv(gym.Env[Any, np.ndarray]):
    """Gives a run's observations back, whatever the actions, to see what a policy makes of them.

    `info` is the recorded one, with `episode_number`, `has_pictures` (see `Episode`) and, after a
    step, the `action` that was taken in the run. An episode that was cut short ends as truncated.
    """

    def __init__(self, folder: str | Path) -> None:
        self.recording = Recording(folder)
        self.observation_space = self.recording.observation_space
        self.action_space = self.recording.action_space
        self.metadata = {
            "render_modes": [],
            "render_fps": CONTROL_RATE,
            "action_names": tuple(self.recording.header["action_names"]),
            "thrusters_of": None,
        }
        self._playable = [each.number for each in self.recording.episodes() if len(each)]
        if not self._playable:
            raise InputError(f"the recording {folder} has no steps")
        self._episode: Episode | None = None
        self._index = 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        """To option "episode", or else the next. A seed, or the last one's end, starts over."""
        super().reset(seed=seed)
        for key in options or ():
            check_choice("option", key, ["episode"])
        last = -1 if self._episode is None or seed is not None else self._episode.number
        following = next((each for each in self._playable if each > last), self._playable[0])
        episode = self.recording.episode((options or {}).get("episode", following))
        if not len(episode):
            raise InputError(f"episode {episode.number} has no steps")
        self._episode, self._index = episode, 0
        return episode.observation(0), self._info(episode)

    def step(
        self, action: np.ndarray
    ) -> tuple[dict[str, np.ndarray], float, bool, bool, dict[str, Any]]:
        episode, step = self._episode, self._index
        if episode is None or step == len(episode):
            raise gym.error.ResetNeeded("call reset() before step()")
        self._index += 1
        terminated = bool(episode.terminated[step])
        is_cut = self._index == len(episode) and not terminated
        return (
            episode.observation(self._index),
            float(episode.rewards[step]),
            terminated,
            bool(episode.truncated[step]) or is_cut,
            self._info(episode) | {"action": episode.actions[step].copy()},
        )

    def close(self) -> None:
        self.recording.close()

    def _info(self, episode: Episode) -> dict[str, Any]:
        own = {"episode_number": episode.number, "has_pictures": episode.has_pictures(self._index)}
        return episode.infos[self._index] | own
