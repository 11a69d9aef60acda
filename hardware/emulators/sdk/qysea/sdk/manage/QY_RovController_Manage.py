"""The remote controller. Sticks and wheels run from 1000 to 2000."""

from typing import Any

from ...line import Line


class QYRovControllerManage:
    def __init__(self) -> None:
        self._line = Line()

    def set_remote_control_status(self, status: str, /) -> dict[str, Any]:
        return self._line.ask("set_remote_control_status", status)

    def set_left_joystick_left_right(self, pulse: int, /) -> None:
        self._line.tell("set_left_joystick_left_right", _whole(pulse, 1000, 2000))

    def set_left_joystick_up_down(self, pulse: int, /) -> None:
        self._line.tell("set_left_joystick_up_down", _whole(pulse, 1000, 2000))

    def set_right_joystick_left_right(self, pulse: int, /) -> None:
        self._line.tell("set_right_joystick_left_right", _whole(pulse, 1000, 2000))

    def set_right_joystick_up_down(self, pulse: int, /) -> None:
        self._line.tell("set_right_joystick_up_down", _whole(pulse, 1000, 2000))

    def set_left_wave_left_right(self, pulse: int, /) -> None:
        self._line.tell("set_left_wave_left_right", _whole(pulse, 1000, 2000))

    def set_right_wave_left_right(self, pulse: int, /) -> None:
        self._line.tell("set_right_wave_left_right", _whole(pulse, 1000, 2000))

    def set_rc_lock_button(self, value: int, /) -> None:
        self._line.tell("set_rc_lock_button", _whole(value, 0, 1))

    def set_keep_depth_button(self, value: int, /) -> None:
        self._line.tell("set_keep_depth_button", _whole(value, 0, 1))

    def set_left_switch(self, value: int, /) -> None:
        self._line.tell("set_left_switch", _whole(value, 0, 2))

    def set_right_switch(self, value: int, /) -> None:
        self._line.tell("set_right_switch", _whole(value, 0, 2))


def _whole(value: int, low: int, high: int) -> int:
    """What the real SDK makes of anything else is not known, so a driver must never send it."""
    if type(value) is not int or not low <= value <= high:
        raise ValueError(f"expected an int from {low} to {high}, not {value!r}")
    return value
