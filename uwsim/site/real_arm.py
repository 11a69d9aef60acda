"""The site file's `hardware.arm` key."""

import dataclasses
import math
from typing import Any
from urllib.parse import urlsplit

from uwsim.errors import InputError, check_choice, check_field, check_numbers
from uwsim.site.values import Source, check_flags, check_source, check_text
from uwsim.vehicles.bravo_data import JAW_SPEED, JOINTS, SPEED_AT_48_VOLTS


@dataclasses.dataclass(frozen=True)
class RealArm:
    """A Reach Bravo 7. Rows of six run from base to wrist, and boxes are in the base frame.

    Attributes:
        address: "udp://HOST[:PORT]", "HOST[:PORT]", or a serial port's path. There is no default.
        scene_camera: Its OpenCV source.
        joint_zeros: What each joint reads at the model's zero, rad. `uwsim check` confirms them.
        flipped: The joints that count the other way from the model's.
        wrapping: The rolling joints that go the short way from a full turn's reading to zero.
        jaw_range: What the jaw reads closed and fully open, mm. By default, its limits.
        has_force_sensor: Whether the wrist has one.
        max_joint_speed, max_tool_speed: rad/s and m/s. A faster motion is slowed as a whole.
        jaw_speed: Of the opening, m/s.
        jaw_current: The limit that sets the grip's force, mA.
        max_currents: More than this in a joint is an overload, mA.
        max_lag: So is a joint that stays this far from its target, at the arm's far end, m.
        obstacles: Two opposite corners of each box to keep out of, beside bench and pool, m.
        margin: That every link keeps from those, and from the other links, m.
        workspace: Two opposite corners of a box that the tool stays in, m.
    """

    address: str | None = None
    scene_camera: Source | None = None
    joint_zeros: tuple[float, ...] | None = None
    flipped: Any = ()
    wrapping: Any = ()
    jaw_range: tuple[float, float] | None = None
    has_force_sensor: bool = False
    max_joint_speed: float = 0.35
    max_tool_speed: float = 0.15
    jaw_speed: float = JAW_SPEED
    jaw_current: float = 300.0
    # 60% of the model's torques, by the published torque constants and gearing.
    max_currents: tuple[float, ...] = (2500.0, 2500.0, 1900.0, 1200.0, 1200.0, 500.0)
    max_lag: float = 0.004
    obstacles: Any = ()
    margin: float = 0.005
    workspace: Any = None

    def __post_init__(self) -> None:
        check_text(self, "address")
        if self.address:
            udp_address(self.address)
        check_source(self, "scene_camera")
        if self.joint_zeros is not None:
            check_field(self, "joint_zeros", (6,), low=-2 * math.pi, high=2 * math.pi)
        for key, choices in {"flipped": JOINTS, "wrapping": JOINTS[3::2]}.items():
            names = getattr(self, key)
            names = names if isinstance(names, list | tuple) else [names]
            for name in names:
                check_choice(f"{key} joint", name, choices)
            object.__setattr__(self, key, tuple(dict.fromkeys(names)))
        if self.jaw_range is not None:
            check_field(self, "jaw_range", (2,), low=-1000, high=1000)
            if abs(self.jaw_range[1] - self.jaw_range[0]) < 1:
                raise InputError(f"RealArm.jaw_range must span 1 mm or more, not {self.jaw_range}")
        check_flags(self, "has_force_sensor")
        check_field(self, "max_joint_speed", low=0.01, high=SPEED_AT_48_VOLTS)
        check_field(self, "max_tool_speed", low=0.005, high=1)
        check_field(self, "jaw_speed", low=0.005, high=0.5)
        check_field(self, "jaw_current", low=10, high=10_000)
        check_field(self, "max_currents", (6,), low=10, high=20_000)
        check_field(self, "max_lag", low=0.001, high=0.012)
        check_field(self, "margin", low=0, high=0.2)
        if not isinstance(self.obstacles, list | tuple):
            raise InputError(f"RealArm.obstacles must be a list of boxes, not {self.obstacles!r}")
        boxes = tuple(_box("each of RealArm.obstacles", box) for box in self.obstacles)
        object.__setattr__(self, "obstacles", boxes)
        if self.workspace is not None:
            object.__setattr__(self, "workspace", _box("RealArm.workspace", self.workspace))


def udp_address(address: str) -> tuple[str, int | None] | None:
    """The host and the port, or None for a serial port's path."""
    if address.startswith(("/", ".", "~")):
        return None
    try:
        url = urlsplit(address if "://" in address else f"udp://{address}")
        is_bare = not (url.path.strip("/") or url.query or url.username or " " in address)
        if url.scheme == "udp" and url.hostname and url.port != 0 and is_bare:
            return url.hostname, url.port
    except ValueError:
        pass
    raise InputError(
        "RealArm.address must be udp://HOST[:PORT], or a serial port such as /dev/ttyUSB0, "
        f"not {address!r}"
    )


def _box(name: str, corners: Any) -> tuple[tuple[float, ...], ...]:
    """Its least and its greatest corner."""
    array = check_numbers(f"{name} (two corners, m)", corners, (2, 3), low=-50, high=50)
    return tuple(array.min(axis=0).tolist()), tuple(array.max(axis=0).tolist())
