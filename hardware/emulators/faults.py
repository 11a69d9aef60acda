"""What can be made to go wrong while an emulator runs."""

import dataclasses
from collections.abc import Iterable
from typing import Any

from uwsim.errors import check_choice, check_field
from uwsim.hardware.bravo.protocol import FLAGS
from uwsim.hardware.emulators.sdk.qysea.sdk.manage import (
    QY_Camera_Manage,
    QY_Rov_Manage,
    QY_RovController_Manage,
    QY_SDK_Info_Manage,
)
from uwsim.vehicles.bravo_data import JOINTS

AXES = (*JOINTS, "jaw")
STREAMS = ("front", "top", "scene", "status", "tracking")
_SDK_CALLS = sorted(
    {
        call
        for module in (QY_Camera_Manage, QY_Rov_Manage, QY_RovController_Manage, QY_SDK_Info_Manage)
        for name, kind in vars(module).items()
        if name.lower().startswith("qy")
        for call in dir(kind)
        if not call.startswith("_")
    }
)


@dataclasses.dataclass(frozen=True)
class Faults:
    """The robot's link carries its commands, its readings and the ROV's front camera.

    Attributes:
        delay: Added each way on the link, s.
        loss, corruption: The shares of its messages that are dropped, and that have a bit flipped.
        disconnected: True, or the one way that is cut: "commands" or "readings".
        frozen: Streams that bring nothing new.
        sdk_raises, sdk_hangs: The names of calls of the ROV's SDK, or True for all of them.
        battery: The ROV's, percent.
        flags: The arm's hardware status, by name.
        flagged: The axis that reports them.
        blocked: Axes of the arm that cannot move.
    """

    delay: float = 0.0
    loss: float = 0.0
    corruption: float = 0.0
    disconnected: bool | str = False
    frozen: Any = ()
    sdk_raises: Any = ()
    sdk_hangs: Any = ()
    battery: float = 80.0
    flags: Any = ()
    flagged: str = "elbow"
    blocked: Any = ()

    def __post_init__(self) -> None:
        check_field(self, "delay", low=0, high=10)
        check_field(self, "loss", low=0, high=1)
        check_field(self, "corruption", low=0, high=1)
        check_field(self, "battery", low=0, high=100)
        if not isinstance(self.disconnected, bool):
            check_choice("way to disconnect", self.disconnected, ("commands", "readings"))
        check_names(self, "frozen", "stream", STREAMS)
        check_names(self, "blocked", "axis", AXES)
        check_choice("axis", self.flagged, AXES)
        for name in ("sdk_raises", "sdk_hangs"):
            if getattr(self, name) is not True:
                check_names(self, name, "SDK call", _SDK_CALLS)
        check_names(self, "flags", "hardware flag", FLAGS)

    def cuts(self, way: str) -> bool:
        return self.disconnected in (True, way)


def check_names(settings: Any, field: str, kind: str, choices: Iterable[str]) -> None:
    """The field is one name or several. It is stored as a tuple."""
    value = getattr(settings, field) or ()
    names = tuple(value) if isinstance(value, list | tuple | set) else (value,)
    for name in names:
        check_choice(kind, name, choices)
    object.__setattr__(settings, field, names)
