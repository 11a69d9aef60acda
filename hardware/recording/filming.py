"""Writing a camera's frames so that they survive a crash."""

import os
import queue
import threading
from collections.abc import Iterator
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import numpy as np

from uwsim.hardware.device.journal import Journal
from uwsim.hardware.recording import layout

_WAITING_FRAMES = 15
_SYNC_PERIOD = 1.0  # s: the most that a power cut loses.
_MATROSKA = {"cluster_time_limit": "0", "flush_packets": "1"}  # Each frame pushes out the last.
_H264 = {"crf": "20", "preset": "ultrafast", "tune": "zerolatency", "g": "30", "threads": "1"}


class Filming:
    """A thread encodes, so a slow computer or disk drops frames from the recording alone.

    Attributes:
        failure: Why nothing more can be written, as when the disk is full.
    """

    def __init__(self, folder: Path, camera: str) -> None:
        self.failure: str | None = None
        self._path, self._camera = folder / f"{camera}{layout.VIDEO_SUFFIX}", camera
        self._frames: queue.SimpleQueue[tuple[np.ndarray, float] | None] = queue.SimpleQueue()
        self._drops: Journal | None = None
        self._thread = threading.Thread(target=self._drain, daemon=True)
        self._thread.start()

    def add(self, frame: np.ndarray, when: float) -> None:
        """An RGB frame, which must not change afterwards."""
        if self._frames.qsize() < _WAITING_FRAMES:
            self._frames.put((frame, when))
        elif not self.failure:
            self._drops = self._drops or Journal(self._path.with_name(layout.DROPS))
            self._drops.write("dropped", when, camera=self._camera)

    def close(self) -> None:
        self._frames.put(None)
        self._thread.join()
        if self._drops:
            self._drops.close()

    def _drain(self) -> None:
        try:
            if first := self._frames.get():
                self._encode(chain([first], iter(self._frames.get, None)), *first)
        except (OSError, av.FFmpegError) as error:
            self.failure = f"cannot write {self._path}: {error.strerror}"

    def _encode(
        self, frames: Iterator[tuple[np.ndarray, float]], first: np.ndarray, start: float
    ) -> None:
        with (
            av.open(str(self._path.absolute()), "w", "matroska", _MATROSKA) as container,
            self._path.open("ab") as file,
        ):
            container.metadata[layout.START_TAG] = f"{start:.6f}"
            stream = container.add_stream("libx264", 30, _H264)
            codec = stream.codec_context
            codec.height, codec.width = first.shape[:2]
            codec.pix_fmt = "yuv444p" if codec.height % 2 or codec.width % 2 else "yuv420p"
            codec.time_base = time_base = Fraction(1, layout.TICKS)
            tick, synced = -1, start
            for picture, when in frames:
                frame = av.VideoFrame.from_numpy_buffer(picture, "rgb24")
                tick = max(round((when - start) * layout.TICKS), tick + 1)
                frame.pts, frame.time_base = tick, time_base
                container.mux(stream.encode(frame))
                if when - synced > _SYNC_PERIOD:
                    os.fsync(file.fileno())
                    synced = when
            container.mux(stream.encode())
