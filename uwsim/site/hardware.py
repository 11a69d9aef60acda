"""The site file's `hardware` key: how to reach the real robots, and how far they may go."""

import dataclasses

from uwsim.errors import check_field, check_whole
from uwsim.site.real_arm import RealArm
from uwsim.site.real_rov import RealRov
from uwsim.site.tracking import Tracking
from uwsim.site.values import check_flags


@dataclasses.dataclass(frozen=True)
class Safety:
    """What both robots share. Times are in seconds.

    Attributes:
        command_life: A command older than this gives way to neutral.
        pause_after: Readings or video older than this hold the robot at neutral.
        stop_after: Older than this, they stop it until it is enabled again.
        hang_after: A longer gap between two steps of an episode is a hung policy.
        needs_console: Whether enabling needs a keyboard or a gamepad that can stop the robot.
        max_failed_episodes: In a row, in an unattended run.
    """

    command_life: float = 0.25
    pause_after: float = 0.25
    stop_after: float = 0.5
    hang_after: float = 2.0
    needs_console: bool = True
    max_failed_episodes: int = 20

    def __post_init__(self) -> None:
        check_field(self, "command_life", low=0.12, high=2)
        check_field(self, "pause_after", low=0.05, high=2)
        check_field(self, "stop_after", low=self.pause_after, high=5)
        check_field(self, "hang_after", low=self.command_life, high=60)
        check_flags(self, "needs_console")
        check_whole("Safety.max_failed_episodes", self.max_failed_episodes)


@dataclasses.dataclass(frozen=True)
class Hardware:
    """The simulator ignores all of it. An emulator sets `is_emulated`, which labels recordings."""

    rov: RealRov = dataclasses.field(default_factory=RealRov)
    arm: RealArm = dataclasses.field(default_factory=RealArm)
    tracking: Tracking = dataclasses.field(default_factory=Tracking)
    safety: Safety = dataclasses.field(default_factory=Safety)
    is_emulated: bool = False

    def __post_init__(self) -> None:
        check_flags(self, "is_emulated")
