"""One recorded episode."""

import functools
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from uwsim.cameras.pictures import cropped_to
from uwsim.hardware.recording import layout
from uwsim.hardware.recording.lines import Entry

if TYPE_CHECKING:
    from uwsim.hardware.recording.reader import Recording


class Episode:
    """Its length T counts steps. Action i was taken on observation i and led to observation i + 1.

    Attributes:
        number: From 0.
        actions: (T, actions) float32, as the policy gave them.
        rewards, terminated, truncated: (T,).
        times: (T + 1,): when the reset and each step returned, s.
        infos: T + 1 dicts, the reset's first.
        signals: By key, (T + 1, ...): the observations without their pictures.
    """

    def __init__(self, recording: Recording, entries: Sequence[Entry]) -> None:
        self._recording, steps = recording, entries[1:]
        self.number: int = entries[0]["episode"]
        self.actions = np.array([step["action"] for step in steps], np.float32).reshape(
            len(steps), len(recording.header["action_names"])
        )
        self.rewards = np.array([step["reward"] for step in steps], float)
        self.terminated = np.array([step["terminated"] for step in steps], bool)
        self.truncated = np.array([step["truncated"] for step in steps], bool)
        self.times = np.array([entry["time"] for entry in entries])
        self.infos: list[dict[str, Any]] = [entry["info"] for entry in entries]
        spaces = recording.observation_space.spaces
        self.signals = {
            key: np.array([entry["observation"][key] for entry in entries], box.dtype)
            for key, box in spaces.items()
            if not key.endswith(layout.PICTURE_SUFFIX)
        }
        self._shapes: dict[str, Any] = {
            key.removesuffix(layout.PICTURE_SUFFIX): box.shape
            for key, box in spaces.items()
            if key not in self.signals
        }

    def __len__(self) -> int:
        return len(self.actions)

    def observation(self, index: int) -> dict[str, np.ndarray]:
        """With pictures from the videos, so they differ from the policy's by the compression."""
        observation = {key: rows[index].copy() for key, rows in self.signals.items()}
        for name, shape in self._shapes.items():
            picture = self._goal if name == layout.GOAL else self._picture(name, index)
            key = name + layout.PICTURE_SUFFIX
            observation[key] = np.zeros(shape, np.uint8) if picture is None else picture.copy()
        return observation

    def observations(self) -> Iterator[dict[str, np.ndarray]]:
        return map(self.observation, range(len(self) + 1))

    def has_pictures(self, index: int) -> bool:
        """If not, one was dropped or lost in a crash, and another frame or black stands in."""
        return all(
            self._goal is not None
            if name == layout.GOAL
            else self._recording.footage(name).has_frame_at(self.infos[index][f"{name}_time"])
            for name in self._shapes
        )

    @functools.cached_property
    def _goal(self) -> np.ndarray | None:
        try:
            with Image.open(self._recording.folder / layout.goal_file(self.number)) as goal:
                return np.array(goal)
        except OSError:
            return None

    def _picture(self, camera: str, index: int) -> np.ndarray | None:
        if not (footage := self._recording.footage(camera)):
            return None
        frame = footage[footage.index_at(self.infos[index][f"{camera}_time"])]
        return cropped_to(frame, self._shapes[camera][:2])
