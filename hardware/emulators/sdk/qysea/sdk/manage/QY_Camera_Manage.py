"""The front camera."""

import contextlib
import socket
import threading
from typing import Any

import numpy as np

from ...line import HOST, Line, enter, settings

_RETRY_TIME = 0.2  # s.


class QyCameraInitManage:
    def camera_init(self, camera_flag: str, /) -> dict[str, Any]:
        return Line().ask("camera_init", camera_flag)


class QYCameraParameterManage:
    def set_video_sub_stream_resolution(self, camera: str, value: str, /) -> dict[str, Any]:
        return Line().ask("set_video_sub_stream_resolution", camera, value)

    def set_video_sub_stream_bitrate(self, camera: str, value: str, /) -> dict[str, Any]:
        return Line().ask("set_video_sub_stream_bitrate", camera, value)


class QYCameraMediaStreamManage:
    def __init__(self) -> None:
        self._closing: threading.Event | None = None
        self._frame: np.ndarray | None = None

    def capture_video(self, camera: str, stream: str, /) -> bool | str:
        answer = Line().ask("capture_video", camera, stream)
        if "Success" not in answer["text"]:
            return str(answer["text"])
        if not self._closing:
            self._closing, self._frame = threading.Event(), None
            threading.Thread(target=self._receive, args=[self._closing], daemon=True).start()
        return True

    def get_frame(self) -> tuple[bool, np.ndarray | None] | str:
        """The latest BGR picture at once, however old: nothing says that it is a repeat."""
        enter("get_frame")
        if not self._closing:
            return "Video capture has not been started"
        frame = self._frame
        return (False, None) if frame is None else (True, frame.copy())

    def close_video(self) -> None:
        enter("close_video")
        if self._closing:
            self._closing.set()
        self._closing = None

    def _receive(self, closing: threading.Event) -> None:
        while not closing.is_set() and (port := settings().get("video_port")):
            with contextlib.suppress(OSError, ValueError):
                self._read_pictures(port, closing)
            closing.wait(_RETRY_TIME)

    def _read_pictures(self, port: int, closing: threading.Event) -> None:
        """Each is a line with its height and width, and then its bytes."""
        with socket.create_connection((HOST, port)) as link, link.makefile("rb") as stream:
            link.sendall(b"GET /front HTTP/1.0\r\n\r\n")
            while not closing.is_set():
                height, width = map(int, stream.readline().split())
                pixels = np.frombuffer(stream.read(3 * height * width), np.uint8)
                self._frame = pixels.reshape(height, width, 3)
