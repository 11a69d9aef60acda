"""Filming the expert, with what the robot sees set into the picture."""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np

from uwsim.agents.experts.grasps import check_fits_claw
from uwsim.agents.policy import load_policy
from uwsim.envs.interface import CONTROL_RATE

FPS = 30
_MARGIN = 12
_INSETS = {"front_rgb": "front camera", "top_rgb": "top camera", "goal_rgb": "goal"}


class Film:
    """One episode of a vector env of one world. It is played once for its length, then filmed.

    Attributes:
        target: The name of the object to fetch.
        success: Whether the expert fetches it.
    """

    def __init__(
        self, env: Any, seed: int, target: str, size: tuple[int, int] = (544, 960)
    ) -> None:
        self._env, self._seed, self._size = env, seed, size
        self.target, self._robot = target, env.unwrapped.task.robot
        catalog = env.unwrapped.task.referee.catalog
        check_fits_claw(next(mesh for mesh in catalog.meshes if mesh.name == target))
        self._frames_per_step = FPS // CONTROL_RATE
        self._policy, self.success = load_policy("expert", env), False
        self._steps = sum(1 for _ in self._play())

    def __len__(self) -> int:
        return self._steps * self._frames_per_step

    def __iter__(self) -> Iterator[np.ndarray]:
        for observation in self._play():
            for frames_ago in reversed(range(self._frames_per_step)):
                frame = self._robot.watch("chase", self._size, frames_ago / FPS).rgb[0]
                yield _with_insets(frame, observation)

    def _play(self) -> Iterator[Any]:
        observation, _ = self._env.reset(seed=self._seed, options={"target": self.target})
        is_over = False
        while not is_over:
            observation, _, terminated, truncated, info = self._env.step(self._policy(observation))
            is_over, self.success = terminated[0] or truncated[0], bool(info["is_success"][0])
            yield observation


def _with_insets(frame: np.ndarray, observation: dict[str, np.ndarray]) -> np.ndarray:
    for index, (key, caption) in enumerate(_INSETS.items()):
        inset = np.pad(observation[key][0], ((1, 1), (1, 1), (0, 0)), constant_values=255)
        height, width, _ = inset.shape
        left, top = _MARGIN + index * (width + _MARGIN), len(frame) - height - _MARGIN
        frame[top : top + height, left : left + width] = inset
        corner = left + 5, top + 16
        cv2.putText(
            frame, caption, corner, cv2.FONT_HERSHEY_SIMPLEX, 0.45, (255,) * 3, 1, cv2.LINE_AA
        )
    return frame
