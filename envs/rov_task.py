"""What the tasks of a vehicle without tools share."""

import dataclasses
import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from uwsim.control.odometry import Odometry
from uwsim.envs.controls import Control, Sticks, Thrusters
from uwsim.envs.interface import CONTROL_RATE
from uwsim.envs.task import Outcome, Settings, Task
from uwsim.errors import check_choice
from uwsim.site import Site


@dataclasses.dataclass(frozen=True)
class RovSettings(Settings):
    """`control` "sticks" goes through the autopilot, and "thrusters" commands each directly."""

    control: str = "sticks"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("control", self.control, ("sticks", "thrusters"))

    @property
    def has_autopilot(self) -> bool:
        return self.control == "sticks"


class RovTask(Task):
    """By default, a BlueROV2 Heavy with a DVL over the seabed, in a current.

    Attributes:
        odometry: Where it is, as far as its sensors tell. It stands still in "state" mode.
    """

    SETTINGS = RovSettings
    SITE = {
        "vehicle": "bluerov2_heavy",
        "place": "seabed",
        "water": "II",
        "randomize": {"current": (0.1, 0.3), "gusts": (0.0, 0.03)},
    }
    CAMERAS = ("front",)
    SIGNALS = ("compass", "attitude", "vehicle_depth", "gyro", "accelerometer", "dvl", "altitude")

    @classmethod
    def controls(cls, site: Site, settings: RovSettings) -> list[Control]:
        return [Sticks() if settings.has_autopilot else Thrusters(len(site.vehicle.thrusters))]

    @functools.cached_property
    def odometry(self) -> Odometry:
        return Odometry(self.num_worlds, 1 / CONTROL_RATE)

    def reset(
        self,
        worlds: np.ndarray,
        randoms: Sequence[np.random.Generator],
        options: Mapping[str, Any] | None = None,
    ) -> None:
        super().reset(worlds, randoms, options)
        if self.settings.obs_mode != "state":
            self.odometry.start(worlds, self.robot.read())

    def step(self, actions: Any, shape: tuple[int, ...]) -> Outcome:
        outcome = super().step(actions, shape)
        if self.settings.obs_mode != "state":
            self.odometry.advance(self.robot.read())
        return outcome
