"""Opening a recording, however its run ended."""

import functools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import gymnasium as gym
import numpy as np

from uwsim.errors import InputError, check_choice, check_whole
from uwsim.hardware.recording import layout
from uwsim.hardware.recording.episode import Episode
from uwsim.hardware.recording.footage import Footage
from uwsim.hardware.recording.lines import Entry, read_entries, to_columns

_FILE_OF = {
    **dict.fromkeys(("reset", "step", "closed"), layout.STEPS),
    **dict.fromkeys(("sample", "sent", "event"), layout.DEVICE),
    "fix": layout.TRACKING,
    "dropped": layout.DROPS,
}


class Recording:
    """Files are read as they are asked for. All times are on one clock, in seconds.

    Attributes:
        header: The contents of run.json. Its `start_time` is the clock at its `date`.
        cameras: The names of those that were observed or filmed.
    """

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser()
        self.header = _read_header(self.folder)
        self.action_space = gym.spaces.Box(-1, 1, (len(self.header["action_names"]),), np.float32)
        self.observation_space = gym.spaces.Dict(
            {key: _box(**each) for key, each in self.header["observations"].items()}
        )
        observed = {
            key.removesuffix(layout.PICTURE_SUFFIX)
            for key in self.observation_space.spaces
            if key.endswith(layout.PICTURE_SUFFIX)
        }
        filmed = {path.stem for path in self.folder.glob(f"[!.]*{layout.VIDEO_SUFFIX}")}
        self.cameras = tuple(sorted(observed - {layout.GOAL} | filmed))
        self._footage: dict[str, Footage] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        self.close()

    @property
    def num_episodes(self) -> int:
        return len(self._starts)

    @property
    def is_closed(self) -> bool:
        """Whether its env was closed. A run that was killed, or is still going, was not."""
        return any(self.entries("closed"))

    def episode(self, number: int) -> Episode:
        if not self._starts:
            raise InputError(f"the recording {self.folder} has no episodes")
        start = self._starts[check_whole("episode", number, 0, self.num_episodes - 1)]
        entries: list[Entry] = []
        for offset, entry in read_entries(self.folder / layout.STEPS, start):
            if offset > start and entry["kind"] != "step":
                break
            entries.append(entry)
        return Episode(self, entries)

    def episodes(self) -> Iterator[Episode]:
        return map(self.episode, range(self.num_episodes))

    def footage(self, camera: str) -> Footage:
        check_choice("camera", camera, self.cameras)
        if camera not in self._footage:
            self._footage[camera] = Footage(self.folder / f"{camera}{layout.VIDEO_SUFFIX}")
        return self._footage[camera]

    def samples(self) -> dict[str, np.ndarray]:
        """The device's readings: "time" (N,), and (N, width) by sensor, NaN where it gave none."""
        rows = ({"time": each["time"], **each["readings"]} for each in self.entries("sample"))
        return to_columns(rows, np.nan)

    def sent(self) -> dict[str, np.ndarray]:
        """Commands within the limits: "time" and "is_manual" (N,), and (N, width) by channel.

        There is a row for each change, and it holds until the next. Neutral is 0.
        """
        rows = (
            {"time": each["time"], "is_manual": each["is_manual"], **each["demand"]}
            for each in self.entries("sent")
        )
        return to_columns(rows, 0)

    def fixes(self) -> dict[str, np.ndarray]:
        """From external tracking: "time", "position", "velocity", "heading" and the rest."""
        rows = ({k: v for k, v in each.items() if k != "kind"} for each in self.entries("fix"))
        return to_columns(rows, np.nan)

    def events(self) -> list[Entry]:
        """Each has a "time", an "event" such as "enabled" or "stopped", and a "reason"."""
        return list(self.entries("event"))

    def entries(self, kind: str) -> Iterator[Entry]:
        """The journals' lines of one kind, as they were written."""
        check_choice("kind", kind, _FILE_OF)
        lines = read_entries(self.folder / _FILE_OF[kind])
        return (entry for _, entry in lines if entry["kind"] == kind)

    def close(self) -> None:
        while self._footage:
            self._footage.popitem()[1].close()

    @functools.cached_property
    def _starts(self) -> list[int]:
        lines = read_entries(self.folder / layout.STEPS)
        return [offset for offset, entry in lines if entry["kind"] == "reset"]


def _read_header(folder: Path) -> dict[str, Any]:
    path = folder / layout.HEADER
    if not path.is_file():
        inside = max(folder.glob(f"*/{layout.HEADER}"), default=None)
        hint = f"; the newest one in it is {inside.parent}" if inside else ""
        cause = f"it has no {layout.HEADER}" if folder.is_dir() else "there is no such folder"
        raise InputError(f"{folder} is not a recording: {cause}{hint}")
    try:
        header: dict[str, Any] = json.loads(path.read_bytes())
        version = header["format_version"]
    except ValueError, KeyError, TypeError:
        raise InputError(f"{path} is damaged, or is not a recording's") from None
    if version != layout.VERSION:
        raise InputError(
            f"{path} has format version {version!r}, and this uwsim reads {layout.VERSION}; "
            "upgrade uwsim"
        )
    if not {"action_names", "observations"} <= header.keys():
        raise InputError(f"{path} is damaged, or is not a recording's")
    return header


def _box(shape: list[int], dtype: Any, low: Any, high: Any) -> gym.spaces.Box:
    return gym.spaces.Box(np.full(shape, low, dtype), np.full(shape, high, dtype), dtype=dtype)
