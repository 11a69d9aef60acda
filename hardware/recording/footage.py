"""A camera's recorded frames, found by number or by time."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from uwsim.errors import InputError
from uwsim.hardware.recording import layout

_SAME_TIME = 0.0015  # s. Stamps are whole milliseconds.


class Footage:
    """A sequence of (H, W, 3) uint8 RGB frames, decoded on demand. It is quickest in order.

    Attributes:
        times: When each arrived, s.
    """

    def __init__(self, path: Path) -> None:
        self._path, start, ticks = path, 0.0, []
        self._container: Any = None
        with contextlib.suppress(av.FFmpegError):  # What came before the damage stands.
            self._container = av.open(str(path.absolute()), format="matroska")
            if layout.START_TAG in self._container.metadata:
                start = float(self._container.metadata[layout.START_TAG])
                self._container.streams.video[0].codec_context.thread_count = 1
                for packet in self._container.demux(video=0):
                    # A power cut may leave zeros, with which no whole frame ends.
                    if not packet.size or not bytes(packet)[-1]:
                        break
                    ticks.append(packet.pts)
        self._ticks = np.array(ticks, int)
        self.times = start + self._ticks / layout.TICKS
        self._decoded: Iterator[av.VideoFrame] = iter(())
        self._frame: Any = None
        self._to_full, self._to_rgb = VideoReformatter(), VideoReformatter()

    def __len__(self) -> int:
        return len(self._ticks)

    def __getitem__(self, index: int) -> np.ndarray:
        tick = int(self._ticks[index])
        try:
            if self._frame is None or not 0 <= tick - self._frame.pts <= layout.TICKS:
                self._container.seek(tick, stream=self._container.streams.video[0])
                self._decoded = self._container.decode(video=0)
                self._frame = next(self._decoded)
            while self._frame.pts < tick:
                self._frame = next(self._decoded)
        except av.FFmpegError, StopIteration:
            self._frame = None
            raise InputError(f"frame {index} of {self._path} is damaged") from None
        # FFmpeg's direct way from 4:2:0 to RGB rounds down, which darkens the picture.
        full = self._to_full.reformat(self._frame, format="yuv444p")
        return np.array(self._to_rgb.reformat(full, format="rgb24").to_ndarray())

    def index_at(self, when: float) -> int:
        """Of the frame that arrived then, or else the last before. Before any, it is the first."""
        if (own := self._own(when)) is not None:
            return own
        return max(int(np.searchsorted(self.times, when)) - 1, 0)

    def has_frame_at(self, when: float) -> bool:
        return self._own(when) is not None

    def close(self) -> None:
        if self._container:
            self._container.close()

    def _own(self, when: float) -> int | None:
        first, end = np.searchsorted(self.times, (when - _SAME_TIME, when + _SAME_TIME))
        return int(first + abs(self.times[first:end] - when).argmin()) if end > first else None
