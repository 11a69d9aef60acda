"""The site file's `arm` key, and the camera that watches the arm's bench."""

import dataclasses
import math

import numpy as np

from uwsim.cameras.lens import Lens
from uwsim.cameras.mount import CameraMount
from uwsim.errors import InputError, check_field
from uwsim.sensors.models import MAX_DELAY
from uwsim.vehicles import bravo
from uwsim.vehicles import bravo_data as data
from uwsim.water import Triple

TABLE_THICKNESS = 0.04
_PEDESTAL = np.array([(-0.05, -0.07), (0.13, 0.07)])  # Its corners under the base, m.
_MOST_JAW_FORCE = 300.0  # N. The real jaws give 1000, which would sink the pads into light objects.

# In the arm's base frame. A RealSense D455's colour camera, behind a dome that keeps its view.
SCENE_CAMERA = CameraMount(
    (1.33, -0.82, 0.60),
    math.radians(19),
    Lens.from_fov(1280, 800, math.radians(90)),
    heading=math.radians(144),
)


@dataclasses.dataclass(frozen=True)
class Arm:
    """The Bravo, and the bench that it stands on when no vehicle carries it.

    Attributes:
        home: The joint angles that episodes start at or around, rad.
        joint_speed: What a full action asks of a joint, and the most that a tool motion may, rad/s.
        tool_speed, tool_turn_rate: What a full action asks of the tool, m/s and rad/s.
        jaw_force: Of each finger, N.
        jaw_friction: Of the pads.
        command_latency: From an action to the arm, s.
        sensor_latency: From the arm and its camera to the observation, s.
        base_position: From the middle of the table's top, m. The arm faces along x.
        table_size: Along x and y, m. The table stands in the middle of the place.
        table_height: Of its top above the floor, m.
    """

    home: tuple[float, ...] = tuple(map(math.radians, (180, 155, 125, 0, 95, 90)))
    joint_speed: float = float(data.SPEED_AT_24_VOLTS)
    tool_speed: float = 0.2
    tool_turn_rate: float = 0.8
    jaw_force: float = bravo.JAW_FORCE
    jaw_friction: float = bravo.JAW_FRICTION
    command_latency: float = 0.02
    sensor_latency: float = 0.04
    base_position: Triple = (-0.45, 0.0, 0.2)
    table_size: tuple[float, float] = (1.3, 1.3)
    table_height: float = 0.5

    def __post_init__(self) -> None:
        check_field(self, "home", (6,), low=-2 * math.pi, high=2 * math.pi)
        limits = zip(data.JOINTS, self.home, data.LOWER_LIMITS, data.UPPER_LIMITS, strict=True)
        for joint, angle, low, high in limits:
            if not low <= angle <= high:
                raise InputError(
                    f"Arm.home must keep the {joint} joint between {low:g} and {high:.4g} rad, "
                    f"not {angle:g}; home_deg takes degrees"
                )
        check_field(self, "joint_speed", low=0.01, high=data.SPEED_AT_48_VOLTS)
        check_field(self, "tool_speed", low=0.001, high=1)
        check_field(self, "tool_turn_rate", low=0.01, high=math.pi)
        check_field(self, "jaw_force", low=5, high=_MOST_JAW_FORCE)
        check_field(self, "jaw_friction", low=0.01, high=2)
        check_field(self, "command_latency", low=0, high=MAX_DELAY)
        check_field(self, "sensor_latency", low=0, high=MAX_DELAY)
        check_field(self, "base_position", (3,), low=-5, high=5)
        check_field(self, "table_size", (2,), low=0.3, high=10)
        check_field(self, "table_height", low=TABLE_THICKNESS, high=10)
        if self.base_position[2] < 0:
            raise InputError(
                f"Arm.base_position must not be under the table, but its z is "
                f"{self.base_position[2]:g}"
            )

    @property
    def bench_boxes(self) -> np.ndarray:
        """(2, 2, 3) the least and greatest corner of table top and pedestal, in the base frame."""
        half, height = np.divide(self.table_size, 2), self.base_position[2]
        table = np.c_[(-half, half), (-TABLE_THICKNESS, 0)] - self.base_position
        return np.array([table, np.c_[_PEDESTAL, (-height - TABLE_THICKNESS, 0)]])
