"""The arm's check: its link and flags, its joints' zeros and senses, and its jaws."""

import math
import time
from typing import Any

import numpy as np

from uwsim.control.kinematics import tool_pose
from uwsim.hardware.bravo.moves import move_to
from uwsim.hardware.check.check import Check
from uwsim.hardware.check.watch import check_link_and_cameras
from uwsim.hardware.rigs import arm_rig, has_own_home
from uwsim.vehicles.bravo_data import JOINTS

_NUDGE = math.radians(4)
_TAPE = 0.03  # m: as well as a person can tell where the fingertips are.
_WAYS = (("back", "ahead"), ("right", "left"), ("down", "up"))


def check_arm(check: Check, is_quick: bool) -> None:
    arm, report = check.site.hardware.arm, check.report
    rig = arm_rig(check.site, ("scene",) * (arm.scene_camera is not None))
    with check.connected(rig) as robot:
        check_link_and_cameras(robot, report, check.folder)
        status, facts = robot.state["status"], robot.facts
        report.add("latency", None, f"{1000 * status['round_trip']:.0f} ms there and back")
        report.add("flags", not status["flags"], ", ".join(status["flags"]) or "none")
        spans = np.degrees([facts["lower_limits"], facts["upper_limits"]]).T
        limits = [f"{n} {a:.0f} to {b:.0f}" for n, (a, b) in zip(JOINTS, spans, strict=True)]
        report.add("limits", None, f"{', '.join(limits)} degrees")
        if is_quick or not report.has_passed or not _check_pose(check):
            return
        check.person.warn("Stand clear: each joint will turn 4 degrees and back.")
        robot.enable()
        home = check.reading("joint_positions")
        if all(_check_joint(check, home, index) for index in range(6)) and _check_jaws(check):
            check.learn("hardware", "arm", joint_zeros=list(arm.joint_zeros or (0.0,) * 6))
            if not has_own_home(check.site) and check.person.agrees("Make this pose arm.home?"):
                check.learn("arm", home_deg=np.degrees(home).round(1).tolist())


def _check_pose(check: Check) -> bool:
    """Before anything moves: with wrong zeros, the obstacles would be in the wrong places."""
    tip = tool_pose(check.reading("joint_positions")).position
    where = _in_words(tip)
    with check.person.watching():
        is_there = check.person.saw(
            f"Are the fingertips {where} from the base's origin, to within 3 cm?",
            lambda _, truth: np.linalg.norm(tool_pose(truth["angles"]).position - tip) < _TAPE,
        )
    mend = "set hardware.arm.joint_zeros to what each joint reads at its zero, and check again"
    return check.report.add("joint zeros", is_there, f"the fingertips should be {where}", mend)


def _check_joint(check: Check, home: np.ndarray, index: int) -> bool:
    """It turns away from its nearer limit. The model says which way the tool must go."""
    facts = check.robot.facts
    way = -1 if facts["upper_limits"][index] - home[index] < 2 * _NUDGE else 1
    goal = home + way * _NUDGE * np.eye(6)[index]
    motion = _described(home, goal)
    with check.person.watching():
        move_to(check.robot, check.site, goal)
    is_right = check.person.saw(
        f"Did the {JOINTS[index]} joint {motion}?",
        lambda before, after: _described(before["angles"], after["angles"]) == motion,
    )
    move_to(check.robot, check.site, home)
    mend = "see flipped and joint_zeros under hardware.arm"
    return check.report.add(JOINTS[index], is_right, f"it should {motion}", mend)


def _described(start: Any, end: Any) -> str:
    first, second = tool_pose(start), tool_pose(end)
    shift = second.position - first.position
    if np.abs(shift).max() < 0.003:
        twist = first.rotation[:, 2] @ second.rotation[:, 1]
        return f"roll the jaws {'anti' * int(twist < 0)}clockwise, seen from behind them"
    axis = np.abs(shift).argmax()
    return f"move the fingertips mostly {_WAYS[axis][int(shift[axis] > 0)]}"


def _check_jaws(check: Check) -> bool:
    check.person.warn("The jaws will open, and drop anything in them.")
    with check.person.watching():
        move_to(check.robot, check.site, check.reading("joint_positions"), opening=0.1)
        time.sleep(0.2)
    # The wrist's roll does not move the point between the fingertips, so this is its only test.
    span = check.reading("jaw")[0] * tool_pose(check.reading("joint_positions")).rotation[:, 1]

    def is_so(_: Any, truth: Any) -> Any:
        true = truth["opening"] * tool_pose(truth["angles"]).rotation[:, 1]
        return np.linalg.norm([true - span, true + span], axis=1).min() < _TAPE / 2

    where = f"one fingertip {_in_words(span)} from the other"
    is_right = check.person.saw(f"Is {where}, to within 15 mm?", is_so)
    mend = "see jaw_range, and the last of joint_zeros, under hardware.arm"
    return check.report.add("jaws", is_right, f"there should be {where}", mend)


def _in_words(offset: np.ndarray) -> str:
    return ", ".join(f"{abs(v):.2f} m {_WAYS[axis][int(v > 0)]}" for axis, v in enumerate(offset))
