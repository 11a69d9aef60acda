"""The site file's `hardware.rov` key."""

import dataclasses
import math
from typing import Any

from uwsim.errors import InputError, check_choice, check_field, check_whole
from uwsim.site.values import Source, check_flags, check_source, check_text

# No source that we have settles their signs on every model.
FLIPPABLE_COMMANDS = ("yaw", "forward", "vertical", "lateral", "pitch_wheel", "claw")
FLIPPABLE_READINGS = ("compass", "pitch", "roll", "depth")
FLIPPABLE_VECTORS = tuple(f"{n}_{axis}" for n in ("gyro", "accelerometer", "dvl") for axis in "xyz")


@dataclasses.dataclass(frozen=True)
class RealRov:
    """A QYSEA FIFISH.

    Attributes:
        sdk_python: The interpreter that can import the SDK and NumPy. By default, this one.
        sdk_path: The folder that holds `qysea`, if that interpreter does not find it.
        top_camera: Its OpenCV source.
        stick_range: How far a full action moves a stick, of the 500 that it can.
        output_limit: The vehicle's own limit on thrust and turning, percent.
        dead_band: The share of `stick_range` that the vehicle ignores, and commands therefore skip.
        flipped: The commands and readings whose sign is not the one expected.
        compass_offset: What the compass reads when the vehicle faces along the pool's x, rad.
            Tracking needs it.
        depth_offset: What the depth reads at the surface, m.
        depth_hold_value: The value of the SDK's button that turns depth hold on.
        depth_key, battery_key: Their names in the SDK's status.
        status_jitters: Whether live angles and depth always vary, so that a repeat is stale.
        inits_camera: Whether the SDK needs `camera_init` before its other camera calls.
        has_imu_stream: Whether the SDK gives its 50 Hz stream, with gyro and accelerometer.
        has_dvl: Whether that stream has a velocity.
        min_depth, max_depth: m. The latter is by default the place's depth.
        workspace: The least and greatest x and y of the hull, given tracking, m. By default, the
            pool.
        wall_margin: How near the hull may come to its sides, m.
        stops_when_cut: `uwsim check` sets it, on seeing the vehicle stop when its link is cut.
        min_battery: Percent. This and the rest stop unattended runs.
        max_tether_turns: Either way, since the env was made.
        stuck_after: Of pushing without moving, s.
    """

    sdk_python: str | None = None
    sdk_path: str | None = None
    top_camera: Source | None = None
    stick_range: int = 200
    output_limit: int = 50
    dead_band: float = 0.0
    flipped: Any = ()
    compass_offset: float | None = None
    depth_offset: float = 0.0
    depth_hold_value: int = 1
    depth_key: str = "Depth"
    battery_key: str = "Battery"
    status_jitters: bool = True
    inits_camera: bool = False
    has_imu_stream: bool = False
    has_dvl: bool = False
    min_depth: float = 0.1
    max_depth: float | None = None
    workspace: Any = None
    wall_margin: float = 0.05
    stops_when_cut: bool = False
    min_battery: float = 20.0
    max_tether_turns: float = 3.0
    stuck_after: float = 10.0

    def __post_init__(self) -> None:
        check_text(self, "sdk_python", "sdk_path", "depth_key", "battery_key")
        check_source(self, "top_camera")
        check_flags(self, "status_jitters", "inits_camera")
        check_flags(self, "has_imu_stream", "has_dvl", "stops_when_cut")
        check_whole("RealRov.stick_range", self.stick_range, 10, 500)
        check_whole("RealRov.output_limit", self.output_limit, 1, 100)
        check_whole("RealRov.depth_hold_value", self.depth_hold_value, 0, 1)
        check_field(self, "dead_band", low=0, high=0.5)
        names = self.flipped if isinstance(self.flipped, list | tuple) else [self.flipped]
        for name in names:
            check_choice("axis", name, FLIPPABLE_COMMANDS + FLIPPABLE_READINGS + FLIPPABLE_VECTORS)
        object.__setattr__(self, "flipped", tuple(dict.fromkeys(names)))
        if self.compass_offset is not None:
            check_field(self, "compass_offset", low=-2 * math.pi, high=2 * math.pi)
        check_field(self, "depth_offset", low=-10, high=10)
        check_field(self, "min_depth", low=0, high=100)
        if self.max_depth is not None:
            check_field(self, "max_depth", low=self.min_depth, high=100)
        if self.workspace is not None:
            check_field(self, "workspace", (2, 2), low=-1000, high=1000)
            if any(low >= high for low, high in zip(*self.workspace, strict=True)):
                raise InputError("workspace must be [[least x, least y], [greatest x, greatest y]]")
        check_field(self, "wall_margin", low=0, high=10)
        check_field(self, "min_battery", low=0, high=100)
        check_field(self, "max_tether_turns", low=0.5, high=100)
        check_field(self, "stuck_after", low=0.5, high=600)
        if self.has_dvl and not self.has_imu_stream:
            raise InputError("has_dvl needs has_imu_stream, as that stream carries the velocity")
