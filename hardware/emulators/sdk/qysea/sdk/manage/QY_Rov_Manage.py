"""The vehicle's parameters and status."""

from typing import Any

from ...line import TIMEOUT, Line, enter, failure


class QYRovParameterManage:
    def __init__(self) -> None:
        self._line = Line()

    def set_rov_controller_operation(self, mode: str, /) -> dict[str, Any]:
        return self._line.ask("set_rov_controller_operation", mode)

    def set_throttle_curvature_and_limit(self, curvature: int, limit: int, /) -> dict[str, Any]:
        return self._line.ask("set_throttle_curvature_and_limit", curvature, limit)

    def set_rotate_curvature_and_limit(self, curvature: int, limit: int, /) -> dict[str, Any]:
        return self._line.ask("set_rotate_curvature_and_limit", curvature, limit)

    def get_throttle_curvature_and_limit(self) -> dict[str, Any]:
        return self._line.ask("get_throttle_curvature_and_limit")

    def get_rotate_curvature_and_limit(self) -> dict[str, Any]:
        return self._line.ask("get_rotate_curvature_and_limit")

    def set_rov_posture_original(self) -> dict[str, Any]:
        return self._line.ask("set_rov_posture_original")


class _Stream:
    """The emulator sends to whoever has asked for the stream lately."""

    _NAME: str

    def __init__(self) -> None:
        self._line, self._is_connected = Line(), False

    def connect_to_rov(self) -> dict[str, Any]:
        answer = self._line.ask("connect_to_rov")
        self._is_connected = "Success" in answer["text"]
        return answer

    def disconnect_rov(self) -> None:
        self._line.tell("disconnect_rov")
        self._is_connected = False

    def _next(self) -> dict[str, Any] | None:
        if not self._is_connected:
            enter("get_rov_status")
            return None
        self._line.tell("get_rov_status", stream=self._NAME)
        return next((m for m in self._line.heard(TIMEOUT) if not m or "number" not in m), None)


class QYRovRealTimeStatusManage(_Stream):
    _NAME = "status"

    def get_rov_status(self) -> dict[str, Any]:
        """It waits for a new one. A failure has empty strings for numbers."""
        list(self._line.heard(0))
        return self._next() or {
            **failure("No status from the ROV"),
            **dict.fromkeys(("Compass", "Depth", "Temp", "Battery"), ""),
            "Rov_Attitude_Angle": dict.fromkeys(("Pitch", "Roll", "Yaw"), ""),
        }


class QyRovHighFreqRealTimeStatusManage(_Stream):
    _NAME = "fast"

    def get_rov_status(self) -> dict[str, Any]:
        """The next message in order, so a slow reader falls behind."""
        return self._next() or {**failure("No status from the ROV"), "type": "", "data": ""}
