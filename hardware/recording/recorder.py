"""Starting a recording, and writing what the policy saw and did."""

import dataclasses
import datetime
import importlib.metadata
import itertools
import json
import os
import shutil
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from uwsim.errors import InputError
from uwsim.hardware.device.journal import Journal
from uwsim.hardware.recording import layout
from uwsim.io.atomic import atomic_path


class Recorder:
    """Makes a new folder under `root`. The workers write their own files into it.

    Args:
        header: `robot`, `task`, `settings`, `action_names`, `is_emulated`, and anything else.
        site_file: It is copied.
        observation_space: A Dict of Boxes, for a run with episodes.
    """

    def __init__(
        self,
        root: str | Path,
        header: Mapping[str, Any],
        site_file: Path | None = None,
        observation_space: Any = None,
    ) -> None:
        now = datetime.datetime.now().astimezone()
        boxes = observation_space.items() if observation_space else ()
        run = {
            **header,
            "format_version": layout.VERSION,
            "uwsim": importlib.metadata.version("uwsim"),
            "date": now.isoformat(),
            "start_time": time.monotonic(),
            "observations": {key: _described(box) for key, box in boxes},
        }
        try:
            self.folder = _new_folder(Path(root).expanduser().absolute(), now)
            with atomic_path(self.folder / layout.HEADER) as path, path.open("w") as file:
                json.dump(run, file, indent=1, default=_plain)
                file.flush()
                os.fsync(file.fileno())
            if site_file:
                with atomic_path(self.folder / layout.SITE) as path:
                    shutil.copyfile(site_file, path)
            self._journal = Journal(self.folder / layout.STEPS)
        except OSError as error:
            raise InputError(f"cannot start a recording in {root}: {error}") from None
        self._episodes = 0

    @property
    def failure(self) -> str | None:
        """Why nothing more can be written, as when the disk is full."""
        return self._journal.failure

    def reset(self, observation: Mapping[str, np.ndarray], info: Mapping[str, Any]) -> None:
        if (picture := observation.get(layout.GOAL + layout.PICTURE_SUFFIX)) is not None:
            goal = self.folder / layout.goal_file(self._episodes)
            try:
                with atomic_path(goal) as path:
                    Image.fromarray(picture).save(path, compress_level=1)
            except OSError as error:
                self._journal.failure = f"cannot write {goal}: {error.strerror}"
        self._journal.write(
            "reset", episode=self._episodes, observation=_numbers(observation), info=dict(info)
        )
        self._episodes += 1

    def step(
        self,
        action: Any,
        observation: Mapping[str, np.ndarray],
        reward: float,
        terminated: bool,
        truncated: bool,
        info: Mapping[str, Any],
    ) -> None:
        """Pictures are left out: `info` has the time of each, which finds it in the video."""
        self._journal.write(
            "step",
            action=np.asarray(action, float).tolist(),
            observation=_numbers(observation),
            reward=reward,
            terminated=terminated,
            truncated=truncated,
            info=dict(info),
        )

    def close(self) -> None:
        self._journal.write("closed")
        self._journal.close()


def _new_folder(root: Path, now: datetime.datetime) -> Path:
    root.mkdir(parents=True, exist_ok=True)
    for count in itertools.count(1):
        folder = root / (f"{now:%Y-%m-%d_%H-%M-%S}" + f"_{count}" * (count > 1))
        try:
            folder.mkdir()
            break
        except FileExistsError:
            continue
    return folder


def _numbers(observation: Mapping[str, np.ndarray]) -> dict[str, Any]:
    return {k: v.tolist() for k, v in observation.items() if not k.endswith(layout.PICTURE_SUFFIX)}


def _described(box: Any) -> dict[str, Any]:
    low, high = (b.flat[0] if (b == b.flat[0]).all() else b for b in (box.low, box.high))
    return {"shape": box.shape, "dtype": box.dtype.name, "low": low, "high": high}


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return value.tolist() if hasattr(value, "tolist") else str(value)
