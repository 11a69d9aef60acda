"""How an emulated robot differs from the model that its user has of it."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from uwsim.errors import InputError, check_choice, check_field, check_whole
from uwsim.hardware.emulators.faults import check_names
from uwsim.sensors.models import MAX_DELAY
from uwsim.settings import field_names, updated
from uwsim.site import Site
from uwsim.site.real_rov import FLIPPABLE_COMMANDS, FLIPPABLE_READINGS, FLIPPABLE_VECTORS
from uwsim.site.values import check_flags
from uwsim.vehicles.bravo_data import JOINTS

GAINS = ("thrust", "drag", "added_mass", "yaw_rate", "climb_rate", "servo_gain")
_FLIPPABLE = FLIPPABLE_COMMANDS + FLIPPABLE_READINGS + FLIPPABLE_VECTORS + JOINTS
_SPREAD = 0.3  # Of each gain that is drawn.
_VIDEO_DELAY = 0.2  # s: the most that the maker gives for its app.


@dataclasses.dataclass(frozen=True)
class Quirks:
    """Those of the other robot do nothing. `draw_quirks` gives the defaults that vary.

    Attributes:
        mismatch: Whether what is not given differs from the site's model.
        thrust, drag, added_mass, yaw_rate, climb_rate: Factors on the site's.
        dead_band: The share of a full action's 200 pulses that does nothing.
        command_delay, sensor_delay, video_delay: s.
        compass_offset, depth_offset, depth_hold_value: As in `hardware.rov`.
        flipped: As there, or joints of the arm.
        success_form: Success is `status_code` "200" for "code", and `status` "ok" for "status".
        imu_stream, dvl: Whether the SDK's fast stream exists, and has a velocity.
        link_timeout: After its link is cut for this long the ROV locks, s. None is never.
        tracking: Whether there are cameras around the pool.
        link: The arm's: "udp" or "serial".
        servo_gain: A factor on how quickly the arm's joints close on a position.
        joint_offsets: What each joint reads at the model's zero, rad.
        wrapping: Whether its two rolling joints read from 0 to a full turn, and go the short way.
        force_sensor: Whether the wrist has one.
        scene_shift: Added to the scene camera's position, m.
        scene_turn: Added to its heading, tilt and roll, rad.
        scene_scale: A factor on its resolution.
        frame_rate: Of every camera, 1/s.
    """

    mismatch: bool = True
    thrust: float = 1.0
    drag: float = 1.0
    added_mass: float = 1.0
    yaw_rate: float = 1.0
    climb_rate: float = 1.0
    dead_band: float = 0.0
    command_delay: float = 0.0
    sensor_delay: float = 0.0
    video_delay: float = 0.0
    compass_offset: float = 0.0
    depth_offset: float = 0.0
    flipped: tuple[str, ...] = ()
    depth_hold_value: int = 1
    success_form: str = "code"
    imu_stream: bool = False
    dvl: bool = False
    link_timeout: float | None = None
    tracking: bool = False
    link: str = "udp"
    servo_gain: float = 1.0
    joint_offsets: tuple[float, ...] = (0.0,) * 6
    wrapping: bool = False
    force_sensor: bool = False
    scene_shift: tuple[float, ...] = (0.0,) * 3
    scene_turn: tuple[float, ...] = (0.0,) * 3
    scene_scale: float = 1.0
    frame_rate: float = 15.0

    def __post_init__(self) -> None:
        check_flags(self, "mismatch", "imu_stream", "dvl", "tracking", "wrapping", "force_sensor")
        for name in GAINS:
            check_field(self, name, low=0.1, high=2 if name == "servo_gain" else 5)
        for name in ("command_delay", "sensor_delay", "video_delay"):
            check_field(self, name, low=0, high=MAX_DELAY)
        check_field(self, "dead_band", low=0, high=0.5)
        check_field(self, "compass_offset", low=-2 * math.pi, high=2 * math.pi)
        check_field(self, "depth_offset", low=-10, high=10)
        check_names(self, "flipped", "axis", _FLIPPABLE)
        check_whole("Quirks.depth_hold_value", self.depth_hold_value, 0, 1)
        check_choice("success_form", self.success_form, ("code", "status"))
        if self.link_timeout is not None:
            check_field(self, "link_timeout", low=0, high=60)
        check_choice("link", self.link, ("udp", "serial"))
        check_field(self, "joint_offsets", (6,), low=-2 * math.pi, high=2 * math.pi)
        check_field(self, "scene_shift", (3,), low=-1, high=1)
        check_field(self, "scene_turn", (3,), low=-1, high=1)
        check_field(self, "scene_scale", low=0.05, high=1)
        check_field(self, "frame_rate", low=1, high=50)
        object.__setattr__(self, "imu_stream", self.imu_stream or self.dvl)

    def sign(self, axis: str) -> int:
        return -1 if axis in self.flipped else 1


def draw_quirks(
    site: Site, is_rov: bool, sensors: list[str], seed: int, given: Mapping[str, Any]
) -> Quirks:
    """The robot has the instruments that the site or the task's `sensors` name."""
    quirks, real = updated(Quirks(), given, "emulator"), site.hardware.rov
    if quirks.tracking and not is_rov:
        raise InputError("tracking follows the ROV, and this task has the arm")
    has_dvl = real.has_dvl or bool({"dvl", "altitude"} & {*sensors})
    defaults: dict[str, Any] = {
        "dvl": has_dvl and given.get("imu_stream", True),
        "imu_stream": has_dvl
        or real.has_imu_stream
        or bool({"gyro", "accelerometer"} & {*sensors}),
        "force_sensor": bool({"wrist_force", "wrist_torque"} & {*sensors}),
        "video_delay": (site.rov if is_rov else site.arm).sensor_latency,
    }
    if is_rov:  # The arm's short latencies are spent by polling it and stepping it.
        defaults |= {
            "command_delay": site.rov.command_latency,
            "sensor_delay": site.rov.sensor_latency,
        }
    if quirks.mismatch:
        random = np.random.default_rng(seed)
        defaults |= {name: 1 + random.uniform(-_SPREAD, _SPREAD) for name in GAINS}
        defaults |= {
            "dead_band": random.uniform(0.03, 0.08),
            "compass_offset": random.choice([-1, 1]) * math.radians(random.uniform(7, 9)),
            "video_delay": _VIDEO_DELAY,
        }
    named = {key.removesuffix("_deg") for key in given}
    return dataclasses.replace(
        quirks,
        **{key: defaults[key] for key in field_names(quirks) if key in defaults.keys() - named},
    )


def true_site(site: Site, quirks: Quirks) -> Site:
    """What is simulated: one robot whose dynamics stay the same, in water and light that vary."""
    rov, pilot, scene = site.rov, site.rov.autopilot, site.cameras.scene
    heading, tilt, roll = np.add((scene.heading, scene.tilt, scene.roll), quirks.scene_turn)
    changes = {
        "rov": {
            **{name: getattr(rov, name) * getattr(quirks, name) for name in GAINS[:3]},
            "autopilot": {
                name: getattr(pilot, name) * getattr(quirks, name) for name in GAINS[3:5]
            },
        },
        "randomize": {
            **dict.fromkeys(("thrust", "dynamics", "latency"), (1, 1)),
            **dict.fromkeys(("buoyancy", "friction"), (0, 0)),
        },
        "cameras": {
            "scene": {
                "position": np.add(scene.position, quirks.scene_shift),
                "heading": heading,
                "tilt": tilt,
                "roll": roll,
            }
        },
    }
    return updated(site, changes, "site")
