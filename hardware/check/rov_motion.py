"""The ROV's commands, checked one at a time with small, short motions."""

import itertools
import math
import time
from typing import Any

import cv2
import numpy as np

from uwsim.frames import turned
from uwsim.hardware.check.check import Check
from uwsim.hardware.check.rov_senses import check_gyro, settle_sign
from uwsim.hardware.check.watch import Watch

_STICK, _TIME, _REST = 0.5, 1.0, 0.6  # Each push, its time and the pause after it, s.
_LAGS = np.arange(-0.2, 1.0, 0.01)  # Of video behind the compass, s.


def check_depth_hold(check: Check) -> None:
    _launch(check)
    check.hold(_TIME)
    if (switch := check.robot.state["status"]["switches"].get("Depth_Keeping")) is not None:
        is_on = switch == "ON"
    else:
        is_on = check.person.agrees("Does the ROV hold its depth, if you push it down a little?")
    value = check.site.hardware.rov.depth_hold_value
    check.learn("hardware", "rov", depth_hold_value=value if is_on else 1 - value)
    check.report.add("depth hold", True, "on" if is_on else "reversed, and now mended")


def check_sticks(check: Check) -> None:
    _launch(check)
    has_dvl = check.site.hardware.rov.has_dvl
    with Watch(check.robot, check.robot.sizes) as watch:
        began, before, after = _push(check, sticks=(_STICK, 0, 0, 0))
    turn = math.remainder(after["compass"][0] - before["compass"][0], math.tau)
    settle_sign(check, "yaw", turn, math.radians(4), f"{math.degrees(turn):+.0f} degrees")
    _check_latencies(check, watch, began)

    _, before, after = _push(check, pitch_wheel=_STICK)
    dip = after["attitude"][1] - before["attitude"][1]
    settle_sign(check, "pitch_wheel", dip, math.radians(2), f"{math.degrees(dip):+.0f} degrees")
    _, before, after = _push(check, sticks=(0, 0, _STICK, 0))
    rise = before["pressure"][0] - after["pressure"][0]
    sign = settle_sign(check, "vertical", rise, 0.02, f"{rise:+.2f} m")
    if has_dvl:
        _check_dvl(check, "z", sign * after["dvl"][2])

    for index, (axis, way) in enumerate({"forward": "ahead", "lateral": "to its left"}.items()):
        check.person.warn(f"Watch the ROV: it will go {way}, and then back.")
        _, _, after = _push(check, sticks=np.eye(4)[1 + 2 * index] * _STICK)
        sign = _asked_sign(check, axis, f"go {way} first", lambda *t, i=index: _gain(*t)[i])
        if has_dvl:
            _check_dvl(check, "xy"[index], sign * after["dvl"][index])
    _check_claw_and_lights(check)


def _launch(check: Check) -> None:
    middle = {"position": (0, 0, check.site.surface_height / 2), "pitch": 0, "roll": 0}
    warning = "The motors will run. Leave the ROV in mid-water, and keep your hands clear."
    with check.person.holding(warning, **middle):
        check.robot.enable()


def _push(check: Check, **channels: Any) -> tuple[float, dict[str, Any], dict[str, Any]]:
    """One way and back. Returns when it began, and the readings before and after the first way."""
    check.hold(_REST)
    began, before = time.monotonic(), check.robot.state["readings"]
    with check.person.watching():
        check.hold(_TIME, **channels)
    after = check.robot.state["readings"]
    # A stick that commands thrust leaves the vehicle coasting, which the way back must undo.
    check.hold(_TIME, **{name: -np.array(values) for name, values in channels.items()})
    check.hold(_REST)
    return began, before, after


def _gain(before: dict[str, Any], after: dict[str, Any]) -> np.ndarray:
    """Of an emulated ROV's velocity: ahead, left and up."""
    return turned(after["velocity"][:3] - before["velocity"][:3], -np.array(before["heading"]))


def _asked_sign(check: Check, axis: str, motion: str, measure: Any) -> int:
    saw = check.person.saw
    if saw(f"Did it {motion}?", lambda *truths: measure(*truths) > 0.02):
        return settle_sign(check, axis, 1, 1, "as the operator saw")
    is_reversed = saw("Did it do the opposite?", lambda *truths: measure(*truths) < -0.02)
    return settle_sign(check, axis, -is_reversed, 1, "as the operator saw")


def _check_dvl(check: Check, axis: str, speed: float) -> None:
    settle_sign(check, f"dvl_{axis}", speed, 0.03, f"{speed:+.2f} m/s")


def _check_claw_and_lights(check: Check) -> None:
    if check.robot.state["status"]["claw"] == "OffLine":
        check.report.add("claw", None, "none is fitted")
    else:
        check.person.warn("Watch the claw: it will move, and end open.")
        check.hold(2, gripper=-1)
        with check.person.watching():
            check.hold(2, gripper=1)
        _asked_sign(check, "claw", "end open", lambda a, b: b["opening"] - a["opening"])
    check.robot.set_lights(True)
    with check.person.watching():
        check.hold(_REST)
    is_lit = check.person.saw("Are the lights on?", lambda _, after: after["lights"])
    check.robot.set_lights(False)
    check.hold(_REST)
    check.report.add("lights", is_lit or None, "on, then off" if is_lit else "they stay off")


def _check_latencies(check: Check, watch: Watch, began: float) -> None:
    """From one turn and back: the compass against the command, and video against the compass."""
    times, headings = watch.series("compass")
    turn = headings[:, 0] - np.interp(began, times, headings[:, 0])
    if check.site.hardware.rov.has_imu_stream:
        check_gyro(check, "z", np.gradient(turn, times), watch.series("gyro")[1][:, 2])
    # A steady turn, carried back to where it would have begun.
    is_steady = (times > began + 0.6 * _TIME) & (times < began + _TIME)
    slope, start = np.polyfit(times[is_steady] - began, turn[is_steady], 1)
    check.report.add("latency", None, f"{-1000 * start / slope:.0f} ms from stick to compass")
    for name, frames in watch.frames.items():
        pictures, window = list(frames.values()), cv2.createHanningWindow((160, 120), cv2.CV_32F)
        pairs = itertools.pairwise(pictures)
        # Phase correlation writes into what it is given.
        slides = [cv2.phaseCorrelate(a.copy(), b.copy(), window)[0][0] for a, b in pairs]
        slid = np.cumsum([0, *slides])
        fits = [np.corrcoef(slid, np.interp([*frames] - lag, times, turn))[0, 1] for lag in _LAGS]
        best = np.nanargmax(np.abs(fits))
        if abs(fits[best]) < 0.9:
            check.report.add(f"{name} video", None, "too plain a scene to measure its delay")
        else:
            detail = f"{1000 * _LAGS[best]:.0f} ms behind the compass"
            check.report.add(f"{name} video", fits[best] > 0, detail, "it is mirrored or inverted")
