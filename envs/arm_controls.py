"""What the arm's six numbers of an action mean."""

import numpy as np

from uwsim.control import kinematics
from uwsim.envs.interface import CONTROL_RATE, Command, Robot
from uwsim.vehicles.bravo_data import JOINTS
from uwsim.vehicles.bravo_settings import Arm


class JointMotion:
    """Each joint's velocity."""

    names = JOINTS
    sensors = ()

    def __init__(self, arm: Arm) -> None:
        self._speed = arm.joint_speed

    def command(self, actions: np.ndarray, robot: Robot) -> Command:
        return {"joint_velocities": self._speed * actions.astype(float)}

    def action_for(self, angles: np.ndarray, velocities: np.ndarray) -> np.ndarray:
        """What asks for these joint velocities, or for a slower motion in their direction."""
        return _within_one(velocities / self._speed)


class ToolMotion:
    """The tool's velocity and turn rate in the base's axes, met from the encoders' readings."""

    names = ("tool_x", "tool_y", "tool_z", "tool_about_x", "tool_about_y", "tool_about_z")
    sensors = ("joint_positions",)

    def __init__(self, arm: Arm) -> None:
        self._speed, self._full = (
            arm.joint_speed,
            np.repeat([arm.tool_speed, arm.tool_turn_rate], 3),
        )

    def command(self, actions: np.ndarray, robot: Robot) -> Command:
        angles, twist = robot.read()["joint_positions"], self._full * actions
        velocities = kinematics.joint_velocities(angles, twist, 1 / CONTROL_RATE, self._speed)
        return {"joint_velocities": velocities}

    def action_for(self, angles: np.ndarray, velocities: np.ndarray) -> np.ndarray:
        twist = (kinematics.jacobian(angles) * velocities[:, None]).sum(axis=2)
        return _within_one(twist / self._full)


ARM_CONTROLS: dict[str, type[JointMotion | ToolMotion]] = {
    "joints": JointMotion,
    "tool": ToolMotion,
}


def _within_one(actions: np.ndarray) -> np.ndarray:
    return actions / np.abs(actions).max(axis=1, keepdims=True, initial=1)
