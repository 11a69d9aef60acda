"""What comes from a FIFISH: its status, its IMU and its video, each drained by a thread.

The SDK is not known to be thread-safe, so each of its objects stays with one thread.
"""

import contextlib
import math
import re
import threading
import time
from typing import Any

import numpy as np

from uwsim.hardware.device.mailbox import Mailbox

_RETRY = 0.2  # s.
_CAMERA = "MAIN_CAMERA"
_FROM_FORWARD_RIGHT_DOWN = {"x": 1, "y": -1, "z": -1}


class Stream:
    """Opens its source, and opens it afresh whenever it has been silent for a second.

    Attributes:
        latest: By part: when it arrived, and its value.
        error: Why the last attempt gave nothing.
    """

    period: float

    def __init__(self, sdk: Any, settings: dict[str, Any]) -> None:
        self.latest: dict[str, tuple[float, Any]] = {}
        self.error: str | None = None
        self._sdk, self._settings = sdk, settings
        self._source: Any = None
        self._ending = threading.Event()
        self._thread = threading.Thread(target=self._drain, daemon=True)
        self._thread.start()

    @property
    def is_silent(self) -> bool:
        return all(time.monotonic() - when > _RETRY for when, _ in self.latest.values())

    def close(self) -> None:
        self._ending.set()
        self._thread.join(1)

    def _open(self) -> None:
        raise NotImplementedError

    def _read(self) -> dict[str, Any]:
        """The parts that are new."""
        raise NotImplementedError

    def _shut(self) -> None:
        raise NotImplementedError

    def _drain(self) -> None:
        heard, patience = -math.inf, 1.0
        while not self._ending.wait(self.period if heard > 0 else _RETRY * bool(self.error)):
            try:
                if time.monotonic() - heard > patience:
                    heard = -math.inf
                    self._try_shut()
                    self._open()
                    heard, patience = time.monotonic(), 5.0  # A stream takes time to start.
                if parts := self._read():
                    heard, patience, self.error = time.monotonic(), 1.0, None
                    self.latest = {**self.latest, **{k: (heard, v) for k, v in parts.items()}}
            except Exception as error:  # The SDK's are undocumented.
                self.error = str(error) or type(error).__name__
        self._try_shut()

    def _try_shut(self) -> None:
        if self._source is not None:
            with contextlib.suppress(Exception):
                self._shut()
            self._source = None

    def _sign(self, name: str) -> int:
        return -1 if name in self._settings["flipped"] else 1


class Status(Stream):
    """Its one part, "status", is the readings and the rest."""

    period, _CLASS = 0.04, "QYRovRealTimeStatusManage"

    def _open(self) -> None:
        self._source = getattr(self._sdk.QY_Rov_Manage, self._CLASS)()
        reply = self._source.connect_to_rov()
        if "Success" not in str(reply.get("text")):
            raise ConnectionError(f"the SDK cannot connect: {reply.get('text')}")

    def _shut(self) -> None:
        self._source.disconnect_rov()

    def _read(self) -> dict[str, Any]:
        raw, settings = self._source.get_rov_status(), self._settings
        # Our two sources disagree on how success is told.
        if str(raw.get("status_code")) != "200" and raw.get("status") != "ok":
            raise ConnectionError(f"the SDK says: {raw.get('text') or raw.get('status_code')}")
        angles = raw.get("Rov_Attitude_Angle", {})
        heading = (settings["compass_offset"] or 0) - math.radians(_number(raw, "Compass"))
        roll = self._sign("roll") * math.radians(_number(angles, "Roll"))
        pitch = -self._sign("pitch") * math.radians(_number(angles, "Pitch"))
        depth = _number(raw, settings["depth_key"]) - settings["depth_offset"]
        readings = {
            "compass": [math.remainder(self._sign("compass") * heading, math.tau)],
            "attitude": [math.remainder(each, math.tau) for each in (roll, pitch)],
            "pressure": [self._sign("depth") * depth],
        }
        cells = re.findall(r"\d+(?:\.\d+)?", str(raw.get(settings["battery_key"])))
        status = {
            "battery": min(map(float, cells), default=None),
            "temperature": str(raw.get("Temp", "")),
            "switches": {str(k): str(v) for k, v in (raw.get("RC_Switch_Status") or {}).items()},
            "claw": str((raw.get("Accessories_Status") or {}).get("Manipulator_Status", "")),
        }
        # After a cut, an SDK may go on giving its last status.
        last = self.latest.get("status", (0, ({}, {})))[1][0]
        if readings == last and settings["status_jitters"]:
            raise LookupError("the status repeats; if it does so when live, see status_jitters")
        return {"status": (readings, status)}


class Imu(Status):
    """Its parts are readings: "gyro", "accelerometer" and "dvl"."""

    period, _CLASS = 0.005, "QyRovHighFreqRealTimeStatusManage"

    def _read(self) -> dict[str, Any]:
        raw = self._source.get_rov_status()
        kind, data = raw.get("type"), raw.get("data")
        if kind == "50hz":
            return {
                "gyro": self._vector("gyro", data["gyroscope"], math.radians(1)),
                "accelerometer": self._vector("accelerometer", data["acceleration"], 1),
            }
        if kind == "10hz" and self._settings["has_dvl"]:
            return {"dvl": self._vector("dvl", data["velocity"], 0.01)}
        return {}

    def _vector(self, name: str, values: dict[str, Any], unit: float) -> list[float]:
        return [
            unit * sign * self._sign(f"{name}_{axis}") * _number(values, axis)
            for axis, sign in _FROM_FORWARD_RIGHT_DOWN.items()
        ]


class Video(Stream):
    """Posts each new frame, in BGR."""

    period = 0.01

    def __init__(self, sdk: Any, settings: dict[str, Any], frames: Mailbox) -> None:
        self._frames, self._last = frames, np.zeros(0)
        super().__init__(sdk, settings)

    def _open(self) -> None:
        cameras = self._sdk.QY_Camera_Manage
        if self._settings["inits_camera"]:
            cameras.QyCameraInitManage().camera_init(_CAMERA)
        parameters = cameras.QYCameraParameterManage()
        parameters.set_video_sub_stream_resolution(_CAMERA, "480P")
        parameters.set_video_sub_stream_bitrate(_CAMERA, "1M")
        self._source = cameras.QYCameraMediaStreamManage()
        self._source.capture_video(_CAMERA, "SUB_STREAM")

    def _shut(self) -> None:
        self._source.close_video()

    def _read(self) -> dict[str, Any]:
        reply = self._source.get_frame()
        if isinstance(reply, str):
            raise ConnectionError(f"the SDK says: {reply}")
        is_good, frame = reply
        # A frozen stream may go on giving its last frame.
        if not is_good or frame is None or np.array_equal(frame, self._last):
            return {}
        self._last = np.array(frame, np.uint8)
        self._frames.post(self._last)
        return {"video": None}


def _number(values: dict[str, Any], key: str) -> float:
    if key not in values:
        raise LookupError(f"the status has no {key}, only {', '.join(values)}; see depth_key")
    with contextlib.suppress(TypeError, ValueError):
        if math.isfinite(number := float(values[key])):
            return number
    raise ValueError(f"the status gives {key} as {values[key]!r}")
