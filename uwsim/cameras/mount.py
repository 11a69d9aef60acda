"""A camera on a vehicle or a bench."""

import dataclasses
import math

import numpy as np

from uwsim.cameras.lens import Lens
from uwsim.cameras.sensor import ACTION_CAMERA, Sensor
from uwsim.errors import InputError, check_choice, check_field
from uwsim.scene.shapes import rotation
from uwsim.water import Triple

_CAMERA_TO_FORWARD_LEFT_UP = np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]])
# Where the board was, and in air, the port that the lens is used behind.
LENS_CALIBRATIONS = ("none", "water", "air-flat", "air-dome")


def camera_axes(heading: float, tilt: float) -> np.ndarray:
    """Columns are OpenCV's right, down and forward, for a camera turned left and tilted down."""
    return rotation("z", heading) @ rotation("y", tilt) @ _CAMERA_TO_FORWARD_LEFT_UP


def camera_angles(camera_to_body: np.ndarray) -> tuple[float, float, float]:
    """The heading, tilt and roll that give these axes."""
    x, y, z = camera_to_body[:, 2]
    heading, tilt = math.atan2(y, x), math.atan2(-z, math.hypot(x, y))
    right, down, _ = camera_to_body[:, 0] @ camera_axes(heading, tilt)
    return heading, tilt, math.atan2(down, right)


@dataclasses.dataclass(frozen=True)
class CameraMount:
    """A camera fixed to a body.

    Attributes:
        position: In the body frame, m.
        tilt: Down from the body's x axis, rad.
        lens: At the camera's own resolution.
        sensor: Its exposure, vignetting and noise.
        heading: Left from the body's x axis, rad.
        roll: About its line of sight, right side down, rad.
        lens_calibration: How the lens was measured: one of `LENS_CALIBRATIONS`.
        is_pose_calibrated: Whether the pose was measured, with this lens.
    """

    position: Triple
    tilt: float
    lens: Lens
    sensor: Sensor = ACTION_CAMERA
    heading: float = 0.0
    roll: float = 0.0
    lens_calibration: str = "none"
    is_pose_calibrated: bool = False

    def __post_init__(self) -> None:
        check_field(self, "position", (3,), low=-2, high=2)
        check_field(self, "tilt", low=-math.pi / 2, high=math.pi / 2)
        for name in ("heading", "roll"):
            check_field(self, name, low=-2 * math.pi, high=2 * math.pi)
        check_choice("lens_calibration", self.lens_calibration, LENS_CALIBRATIONS)
        if not isinstance(self.is_pose_calibrated, bool):
            raise InputError(
                f"is_pose_calibrated must be true or false, not {self.is_pose_calibrated!r}"
            )

    def check_lens(self, name: str) -> None:
        """Raise unless the lens of the camera `name` can be trusted to measure under water."""
        if self.lens_calibration == "none":
            raise InputError(
                f"the lens of cameras.{name} is not calibrated; run `uwsim calibrate camera "
                f"{name}`, or for a lens of your own set its lens_calibration to one of: "
                f"{', '.join(LENS_CALIBRATIONS[1:])}"
            )
        if self.lens_calibration == "air-flat" and self.lens.port_index == 1:
            raise InputError(
                f"the lens of cameras.{name} was calibrated in air for a flat port, so ranges "
                "would be a quarter short; set its port_index to the water's, about 1.333"
            )

    @property
    def camera_to_body(self) -> np.ndarray:
        return camera_axes(self.heading, self.tilt) @ rotation("z", self.roll)
