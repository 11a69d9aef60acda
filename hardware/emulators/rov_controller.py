"""The FIFISH's remote controller: its sticks and switches, and what they ask of the vehicle."""

import dataclasses
import math
from typing import Any

from uwsim.hardware.emulators.quirks import Quirks

CENTER, TRAVEL = 1500, 500
ACTION_PULSES, ACTION_LIMIT = 200, 50  # Together they equal a full simulated action.
FULL_ACTION = ACTION_PULSES / TRAVEL * ACTION_LIMIT / 100  # As a share of the most there is.

# Each setter, by what it does in UAV_USA.
CHANNELS = {
    "set_left_joystick_left_right": "yaw",
    "set_right_joystick_up_down": "forward",
    "set_left_joystick_up_down": "vertical",
    "set_right_joystick_left_right": "lateral",
    "set_left_wave_left_right": "pitch_wheel",
    "set_right_wave_left_right": "claw",
}
# By motion: its channel, and the sign that a pulse above the centre gives it. Neither mode rolls.
_MODES = {
    "UAV_USA": {
        "turn_left": ("yaw", -1),
        "ahead": ("forward", 1),
        "up": ("vertical", 1),
        "left": ("lateral", -1),
        "nose_down": ("pitch_wheel", -1),
        "open": ("claw", 1),
    },
    "ROV_USA": {
        "turn_left": ("yaw", -1),
        "ahead": ("forward", 1),
        "up": ("pitch_wheel", 1),
        "left": ("claw", -1),
        "nose_down": ("vertical", 1),
    },
}
_SWITCHES = {
    "set_rc_lock_button": "is_locked",
    "set_keep_depth_button": "depth_button",
    "set_left_switch": "flight_mode",
    "set_right_switch": "lights",
}


@dataclasses.dataclass(frozen=True)
class Controller:
    """It starts as a pilot might leave it, so that a driver that relies on defaults is caught.

    Attributes:
        throttle, rotate: Curvature and limit, percent.
    """

    pulses: dict[str, int] = dataclasses.field(
        default_factory=lambda: dict.fromkeys(CHANNELS.values(), CENTER)
    )
    has_control: bool = False
    is_locked: bool = True
    depth_button: int = 0
    flight_mode: int = 0
    lights: int = 0
    operation: str = "ROV_USA"
    throttle: tuple[int, int] = (30, 100)
    rotate: tuple[int, int] = (30, 100)

    @property
    def is_live(self) -> bool:
        return self.has_control and not self.is_locked

    def after(self, call: str, arguments: list[Any]) -> Controller | None:
        """None if the vehicle refuses the arguments."""
        changes: dict[str, Any] = {}
        if call in CHANNELS:
            changes["pulses"] = self.pulses | {CHANNELS[call]: arguments[0]}
        elif call in _SWITCHES:
            changes[_SWITCHES[call]] = type(getattr(self, _SWITCHES[call]))(arguments[0])
        elif call == "set_remote_control_status":
            if arguments[0] not in ("ON", "OFF"):
                return None
            changes["has_control"] = arguments[0] == "ON"
        elif call == "set_rov_controller_operation":
            if arguments[0] not in list(_MODES):
                return None
            changes["operation"] = arguments[0]
        elif call.startswith("set_") and call.endswith("_curvature_and_limit"):
            if not all(each in range(101) for each in arguments):
                return None
            changes[call.split("_")[1]] = tuple(arguments)
        return dataclasses.replace(self, **changes)

    def demand(self, motion: str, quirks: Quirks) -> float:
        """As a share of the most that the vehicle can do."""
        channel, sign = _MODES[self.operation].get(motion, ("claw", 0))
        offset = (self.pulses[channel] - CENTER) * sign * quirks.sign(channel) * self.is_live
        if motion == "open":
            return math.copysign(abs(offset) > TRAVEL / 2 and self.flight_mode == 0, offset)
        beyond = max(abs(offset) - quirks.dead_band * ACTION_PULSES, 0) / (1 - quirks.dead_band)
        share = min(beyond / TRAVEL, 1)
        curvature, limit = self.rotate if motion in ("turn_left", "nose_down") else self.throttle
        return math.copysign((share + curvature / 100 * (share**3 - share)) * limit / 100, offset)

    def summary(self) -> dict[str, Any]:
        is_neutral = all(pulse == CENTER for pulse in self.pulses.values())
        return vars(self) | {"is_neutral": is_neutral}
