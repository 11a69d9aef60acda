"""The site file's `hardware.arm` key."""

import dataclasses
import math

from uwsim.errors import check_field
from uwsim.site.values import Source, check_source, check_text


@dataclasses.dataclass(frozen=True)
class RealArm:
    """A Reach Bravo 7.

    Attributes:
        address: "udp://HOST[:PORT]", or a serial port's path. There is no default.
        scene_camera: Its OpenCV source.
        joint_zeros: What each joint reads at the model's zero, from base to wrist, rad.
            `uwsim check` confirms them.
    """

    address: str | None = None
    scene_camera: Source | None = None
    joint_zeros: tuple[float, ...] | None = None

    def __post_init__(self) -> None:
        check_text(self, "address")
        check_source(self, "scene_camera")
        if self.joint_zeros is not None:
            check_field(self, "joint_zeros", (6,), low=-2 * math.pi, high=2 * math.pi)
