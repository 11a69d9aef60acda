"""Cameras on loopback: MJPEG over HTTP, and plain pixels for the stand-in SDK."""

import contextlib
import http.server
import select
import threading
from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from uwsim.hardware.emulators.sdk.qysea.line import HOST

_QUALITY = 90
_PATIENCE = 0.2  # s between looks at whether the client of a silent camera has gone.


class Channel:
    """One camera's newest picture, as it is sent."""

    def __init__(self, is_plain: bool) -> None:
        self.is_plain, self.viewers = is_plain, 0
        self._data, self._changed = b"", threading.Condition()

    def show(self, rgb: np.ndarray) -> None:
        bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
        if self.is_plain:
            data = b"%d %d\n" % bgr.shape[:2] + bgr.tobytes()
        else:
            jpeg = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, _QUALITY])[1].tobytes()
            head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)
            data = head + jpeg + b"\r\n"
        with self._changed:
            self._data = data
            self._changed.notify_all()

    @contextlib.contextmanager
    def watched(self) -> Iterator[None]:
        with self._changed:
            self.viewers += 1
        try:
            yield
        finally:
            with self._changed:
                self.viewers -= 1

    def next(self) -> bytes:
        """Empty if none comes soon."""
        with self._changed:
            return self._data if self._changed.wait(_PATIENCE) else b""


class VideoServer(http.server.ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__((HOST, 0), _Viewer)
        self.channels: dict[str, Channel] = {}
        self.address = f"http://{HOST}:{self.server_port}"

    def add(self, names: Iterable[str]) -> None:
        self.channels |= {name: Channel(is_plain=name == "front") for name in names}


class _Viewer(http.server.BaseHTTPRequestHandler):
    server: VideoServer
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        if not (channel := self.server.channels.get(self.path[1:])):
            self.send_error(404, f"choose from: {', '.join(self.server.channels)}")
            return
        with channel.watched(), contextlib.suppress(OSError):
            if not channel.is_plain:
                self.send_response(200)
                self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
                self.end_headers()
            while not select.select([self.connection], [], [], 0)[0]:  # Until it hangs up.
                self.wfile.write(channel.next())

    def log_message(self, format: str, *args: object) -> None:
        """A library prints nothing."""
