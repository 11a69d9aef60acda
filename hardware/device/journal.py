"""Lines of JSON that survive a crash."""

import json
import os
import queue
import threading
import time
from pathlib import Path
from typing import Any

_SYNC_PERIOD = 1.0  # s: the most that a power cut loses.


class Journal:
    """A thread does the writing, so a slow disk never holds up the robot.

    Attributes:
        failure: Why nothing more can be written, as when the disk is full.
    """

    def __init__(self, path: str | Path) -> None:
        self.failure: str | None = None
        self._path, self._file = path, Path(path).open("ab")  # noqa: SIM115
        self._entries: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._drain, daemon=True)
        self._thread.start()

    def write(self, kind: str, when: float | None = None, **fields: Any) -> None:
        """Arrays may be among the fields. None of them may change afterwards."""
        if not self.failure:
            when = time.monotonic() if when is None else when
            self._entries.put({"kind": kind, "time": round(when, 6), **fields})

    def close(self) -> None:
        self._entries.put(None)
        self._thread.join()

    def _drain(self) -> None:
        synced = time.monotonic()
        try:
            with self._file as file:
                while (entry := self._entries.get()) is not None:
                    file.write(json.dumps(entry, default=_plain).encode() + b"\n")
                    file.flush()
                    if time.monotonic() - synced > _SYNC_PERIOD:
                        os.fsync(file.fileno())
                        synced = time.monotonic()
        except OSError as error:
            self.failure = f"cannot write {self._path}: {error.strerror}"


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)
