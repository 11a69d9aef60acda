"""A camera on a vehicle or a bench."""

import dataclasses
import math

import numpy as np

from uwsim.cameras.lens import Lens
from uwsim.cameras.sensor import ACTION_CAMERA, Sensor
from uwsim.errors import check_field
from uwsim.scene.shapes import rotation
from uwsim.water import Triple

_CAMERA_TO_FORWARD_LEFT_UP = np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]])


def camera_axes(heading: float, tilt: float) -> np.ndarray:
    """Columns are OpenCV's right, down and forward, for a camera turned left and tilted down."""
    return rotation("z", heading) @ rotation("y", tilt) @ _CAMERA_TO_FORWARD_LEFT_UP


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
    """

    position: Triple
    tilt: float
    lens: Lens
    sensor: Sensor = ACTION_CAMERA
    heading: float = 0.0
    roll: float = 0.0

    def __post_init__(self) -> None:
        check_field(self, "position", (3,), low=-2, high=2)
        check_field(self, "tilt", low=-math.pi / 2, high=math.pi / 2)
        for name in ("heading", "roll"):
            check_field(self, name, low=-2 * math.pi, high=2 * math.pi)

    @property
    def camera_to_body(self) -> np.ndarray:
        return camera_axes(self.heading, self.tilt) @ rotation("z", self.roll)
