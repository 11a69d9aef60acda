"""The newest frame of a camera."""

import os
import re
import threading
import time
from pathlib import Path

import cv2
import numpy as np

from uwsim.hardware.device.mailbox import Letter, Mailbox
from uwsim.hardware.device.parent import Fault

_STREAM_OPTIONS = [
    *(cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, 5000),
    *(cv2.CAP_PROP_READ_TIMEOUT_MSEC, 3000),
    *(cv2.CAP_PROP_N_THREADS, 1),  # Each further thread holds a frame back.
]
_RETRY_PERIOD = 0.25  # s.
_POLL_PERIOD = 0.004

# By default FFmpeg holds frames back to measure their rate, and then hands them over late.
os.environ.setdefault("OPENCV_FFMPEG_CAPTURE_OPTIONS", "rtsp_flags;prefer_tcp|fpsprobesize;0")
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")


class Capture:
    """A thread drains the source, so no backlog builds up, and reopens it if it drops.

    A file plays once, at its own rate. It raises `Fault` if the source cannot be opened.

    Args:
        name: For messages, such as "top".
        source: As `cv2.VideoCapture` takes it, or a mailbox of BGR frames.
    """

    def __init__(self, name: str, source: int | str | Mailbox) -> None:
        self._source = source
        self._newest: Letter | None = None
        self._given: Letter | None = None
        self._seen = 0
        self._arrived, self._closed = threading.Event(), threading.Event()
        self._thread: threading.Thread | None = None
        if isinstance(source, Mailbox):
            return
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        video = _opened(source)
        if not video.isOpened():
            shown = re.sub(r"://.*@", "://", repr(source))  # Without any password.
            raise Fault(
                f"cannot open the {name} camera at {shown}; check that it is there, "
                "and that no other program is using it"
            )
        is_file = isinstance(source, str) and Path(source).is_file()
        self._thread = threading.Thread(
            target=self._play if is_file else self._follow, args=(video, source), daemon=True
        )
        self._thread.start()

    def next(self, timeout: float) -> Letter | None:
        """The newest BGR frame not yet given, stamped with its arrival, or None after `timeout`.

        A live sensor's noise never repeats, so a copy of the last frame is a frozen stream's, and
        does not count.
        """
        deadline = time.monotonic() + timeout
        while True:
            self._arrived.clear()
            if letter := self._unseen():
                self._seen = letter.number
                if self._given is None or not np.array_equal(letter.value, self._given.value):
                    self._given = letter._replace(value=letter.value.copy())
                    return letter
            if (left := deadline - time.monotonic()) <= 0:
                return None
            self._arrived.wait(left if self._thread else min(left, _POLL_PERIOD))

    def close(self) -> None:
        self._closed.set()
        if self._thread:
            self._thread.join(1)  # It may be stuck in a read; it lets go when that ends.

    def _unseen(self) -> Letter | None:
        if isinstance(self._source, Mailbox):
            return self._source.latest() if self._source.number > self._seen else None
        newest = self._newest
        return newest if newest and newest.number > self._seen else None

    def _keep(self, frame: np.ndarray) -> None:
        number = self._newest.number + 1 if self._newest else 1
        self._newest = Letter(number, time.monotonic(), frame)
        self._arrived.set()

    def _follow(self, video: cv2.VideoCapture, source: int | str) -> None:
        while not self._closed.is_set():
            is_read, frame = video.read()
            if is_read:
                self._keep(frame)
            else:
                video.release()
                if not self._closed.wait(_RETRY_PERIOD):
                    video = _opened(source)
        video.release()

    def _play(self, video: cv2.VideoCapture, _: int | str) -> None:
        start = time.monotonic()
        while (read := video.read())[0]:
            if self._closed.wait(start + video.get(cv2.CAP_PROP_POS_MSEC) / 1e3 - time.monotonic()):
                break
            self._keep(read[1])
        video.release()


def _opened(source: int | str) -> cv2.VideoCapture:
    # A device's backend refuses options that it does not know.
    return cv2.VideoCapture(source, cv2.CAP_ANY, _STREAM_OPTIONS * ("://" in str(source)))
