"""What the tasks of the bench-mounted arm share."""

import dataclasses
from typing import ClassVar

from uwsim.envs.arm_controls import ARM_CONTROLS
from uwsim.envs.controls import Buttons, Control
from uwsim.envs.task import Settings, Task
from uwsim.errors import check_choice
from uwsim.site import Site


@dataclasses.dataclass(frozen=True)
class ArmSettings(Settings):
    """`control` "joints" takes joint velocities, and "tool" the tool's twist."""

    control: str = "joints"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("control", self.control, ARM_CONTROLS)


class BravoTask(Task):
    """The pose paper's set-up (IV-D): a Bravo on a bench in a 2 m deep pool, with a fixed camera.

    Attributes:
        HAS_JAWS: Whether its actions end with the buttons that open and close them.
    """

    SETTINGS = ArmSettings
    SITE = {"pool": {"width": 3.0, "depth": 2.0}}
    CAMERAS: ClassVar[tuple[str, ...]] = ("scene",)
    SIGNALS: ClassVar[tuple[str, ...]] = ("joint_positions", "joint_velocities", "jaw")
    HAS_JAWS: ClassVar[bool] = True

    @classmethod
    def controls(cls, site: Site, settings: ArmSettings) -> list[Control]:
        motion = ARM_CONTROLS[settings.control](site.arm)
        return [motion, Buttons()] if cls.HAS_JAWS else [motion]
