"""What the numbers of an action mean. A task's action is its controls' numbers in a row."""

from typing import Protocol

import numpy as np

from uwsim.envs.interface import Command, Robot

_PRESSED = 0.5


class Control(Protocol):
    @property
    def names(self) -> tuple[str, ...]:
        """One for each of its numbers, which run from -1 to 1."""

    @property
    def sensors(self) -> tuple[str, ...]:
        """Those that `command` reads."""

    def command(self, actions: np.ndarray, robot: Robot) -> Command: ...


class Sticks:
    """A pilot's demands on the autopilot."""

    names = ("yaw", "forward", "vertical", "lateral")
    sensors = ()

    def command(self, actions: np.ndarray, robot: Robot) -> Command:
        return {"sticks": actions}


class Thrusters:
    """Each thruster's own command, with no autopilot."""

    sensors = ()

    def __init__(self, count: int) -> None:
        self.names = tuple(f"thruster_{index}" for index in range(count))

    def command(self, actions: np.ndarray, robot: Robot) -> Command:
        return {"thrusters": actions}


class Buttons:
    """With both or neither pressed, the gripper stays and keeps its grip."""

    names = ("open", "close")
    sensors = ()

    def command(self, actions: np.ndarray, robot: Robot) -> Command:
        is_pressed = actions > _PRESSED
        return {"gripper": is_pressed[:, :1].astype(float) - is_pressed[:, 1:]}
