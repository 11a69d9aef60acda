"""Who sets a real episode up, and says how it ended."""

import sys
import time
from typing import TYPE_CHECKING, Protocol, runtime_checkable

import numpy as np

from uwsim.envs.interface import CONTROL_RATE
from uwsim.errors import InputError
from uwsim.hardware.robot import RealRobot

if TYPE_CHECKING:
    from uwsim.hardware.env import RealEnv

CLAW_STEPS = 2 * CONTROL_RATE  # For a full stroke, as the claw does not report its place.


@runtime_checkable
class Source(Protocol):
    """`env.robot` moves the robot and reads it, and `env.np_random` has the episode's seed."""

    def reset(self, env: RealEnv) -> None:
        """Return when the next episode can begin."""

    def judge(self, env: RealEnv) -> bool | None:
        """After each step: True for success, False for failure, None to go on."""


class Operator:
    """A person sets the scene, and presses yes or no to end an episode."""

    def reset(self, env: RealEnv) -> None:
        robot, mirror = env.robot, env.referee.mirror
        must_open = robot.is_enabled and not mirror.arm and "open" in env.task.action_names
        if robot.is_enabled and mirror.arm:
            move_arm_to_start(env)
        elif must_open and not robot.state["is_manual"]:
            work_claw(robot, 1)
            must_open = False
        # An arm that needs no objects has nothing to wait for.
        while not (mirror.arm and mirror.has_only_robot) and not robot.ask(
            "Set the episode up; y ends it as a success and n as a failure. Start?"
        ):
            pass
        if robot.is_enabled and robot.state["is_manual"]:
            print("The episode begins when you hand control back.", file=sys.stderr)
            while robot.state["is_manual"]:
                robot.execute({})
        if must_open:
            work_claw(robot, 1)
        self._answers = robot.answers()[0]

    def judge(self, env: RealEnv) -> bool | None:
        count, answer = env.robot.answers()
        return None if count == self._answers else answer


class EmulatedOperator:
    """The emulator plays a perfect operator, who also knows the reward terms."""

    def reset(self, env: RealEnv) -> None:
        robot, referee, emulator = env.robot, env.referee, env.emulator
        assert emulator is not None
        if robot.is_enabled and referee.mirror.arm:
            move_arm_to_start(env)
        robot.rest()
        self._episode = emulator.reset(referee.seed, referee.options)
        self._totals: dict[str, float] = {}
        time.sleep(emulator.settling_time)

    def judge(self, env: RealEnv) -> bool | None:
        letter = env.emulator.verdict.latest() if env.emulator else None
        if not letter or (verdict := letter.value)["episode"] != self._episode:
            return None
        for name, total in verdict["totals"].items():
            env.referee.terms[name] = total - self._totals.get(name, 0.0)
        self._totals = verdict["totals"]
        has_ended = verdict["success"] or verdict["failure"] or verdict["aborted"]
        return bool(verdict["success"]) if has_ended else None


def move_arm_to_start(env: RealEnv) -> None:
    from uwsim.hardware.bravo.moves import move_to

    arm = env.referee.mirror.arm
    assert arm is not None
    # A task with no jaw buttons leaves them alone, as they may be holding its tool.
    opening = float(arm.opening[0]) if "open" in env.task.action_names else None
    try:
        move_to(env.robot, env.site, arm.angles[0].copy(), opening)
    except InputError:  # The start was drawn with no knowledge of the lab's obstacles.
        if not env.referee.mirror.has_only_robot:
            raise
        move_to(env.robot, env.site, env.site.arm.home, opening)


def work_claw(robot: RealRobot, direction: float) -> None:
    for _ in range(CLAW_STEPS):
        robot.execute({"gripper": np.full((1, 1), direction)})
