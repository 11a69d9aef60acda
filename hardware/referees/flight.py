"""Flying the ROV to a place, by external tracking."""

import itertools
import math
import time
from collections.abc import Callable

import numpy as np

from uwsim.envs.interface import CONTROL_RATE
from uwsim.frames import shortened, turned, wrapped
from uwsim.hardware.device.rov_limits import FIX_LIFE
from uwsim.hardware.errors import DeviceError
from uwsim.hardware.robot import RealRobot

_PATIENCE = 60 * CONTROL_RATE  # Steps.
_CRUISE, _POSITION_GAIN = 0.3, 0.8  # m/s, and 1/s.
_PER_SPEED, _PER_LAG, _PER_TRIM = 1.2, 3.0, 1.5  # Stick per m/s wanted, per m/s lacking, per m.
_PER_HEIGHT, _PER_TURN, _MOST_TURN = 4.0, 1.5, 0.6  # Stick per m, per rad, and at most.
_TOLERANCES = np.array([0.08, 0.08, 0.12])  # m, m/s and rad.
_ROUGH = 2.5  # Times as wide.


def tracked_pose(robot: RealRobot) -> tuple[np.ndarray, np.ndarray, float]:
    """Position, velocity and heading. It waits at neutral for a fix that has just been lost."""
    deadline = time.monotonic() + 3 * FIX_LIFE
    while (fix := robot.fix()) is None or time.monotonic() - fix.time > FIX_LIFE:
        if time.monotonic() > deadline:
            raise DeviceError("localisation is lost: the external cameras do not see the ROV")
        robot.execute({})
    return np.array(fix.value["position"]), np.array(fix.value["velocity"]), fix.value["heading"]


def fly_to(
    robot: RealRobot,
    goal: np.ndarray,
    heading: float,
    is_rough: bool = False,
    gripper: Callable[[int], float | None] = lambda step: None,
) -> None:
    """It turns whichever way leaves the least twist in the tether, unless `is_rough`.

    Args:
        gripper: The claw's command at each step. The flight goes on until that is None.
    """
    trim, turns = np.zeros(3), robot.state["status"]["turns"] * math.tau
    goal_turn = turns + wrapped(np.array(heading - tracked_pose(robot)[2]))
    goal_turn = goal_turn if is_rough else wrapped(goal_turn)
    patience = _PATIENCE
    for step in itertools.count():
        position, velocity, now_heading = tracked_pose(robot)
        way, turn = goal - position, goal_turn - robot.state["status"]["turns"] * math.tau
        errors, claw = (np.linalg.norm(way), np.linalg.norm(velocity), abs(turn)), gripper(step)
        if claw is None and (errors < _TOLERANCES * (_ROUGH if is_rough else 1)).all():
            return
        patience -= not robot.state["is_manual"]
        if patience < 0:
            raise DeviceError(f"no progress: the reset ends {errors[0]:.2f} m from its goal")
        wanted = shortened(_POSITION_GAIN * way[None], _CRUISE)[0]
        lag = wanted - velocity
        trim = (trim + _PER_TRIM / CONTROL_RATE * lag.clip(-0.05, 0.05)).clip(-0.5, 0.5)
        push = _PER_SPEED * wanted + _PER_LAG * lag + trim
        forward, lateral, _ = turned(push, -np.array(now_heading))
        yaw = np.clip(_PER_TURN * turn, -_MOST_TURN, _MOST_TURN)
        sticks = np.clip([[yaw, forward, _PER_HEIGHT * way[2], lateral]], -1, 1)
        robot.execute({"sticks": sticks, "gripper": np.array([[claw or 0.0]])})
