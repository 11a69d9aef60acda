"""The ROV's readings, checked with its motors locked."""

import math
import re
import time
from typing import Any

import numpy as np

from uwsim.frames import wrapped
from uwsim.hardware.check.check import Check
from uwsim.hardware.check.watch import Watch

_TILT, _PUSH = math.radians(30), 0.3  # rad and m.
_LEAST_SHARE = 0.3  # Of an asked change, that must show in its reading.
_TURNING = 0.1  # rad/s.


def settle_sign(check: Check, axis: str, change: float, least: float, what: str) -> int:
    """Report an axis whose `change` should be positive. Flip it in the site if it is not."""
    flipped, sign = check.site.hardware.rov.flipped, -1 if change <= -least else 1
    if sign < 0:
        check.learn("hardware", "rov", flipped=sorted({*flipped} ^ {axis}))
    detail = what + (": reversed, and now mended" if sign < 0 else "")
    check.report.add(axis, abs(change) >= least, detail, "that is too little to tell its sign")
    return sign


def check_status(check: Check, watch: Watch) -> None:
    status, rov, report = check.robot.state["status"], check.site.hardware.rov, check.report
    if status["battery"] is None:
        report.add("battery", None, f"the status has no {rov.battery_key}; see battery_key")
    else:
        report.add("battery", status["battery"] >= rov.min_battery, f"{status['battery']:g}%")
    lock = status["switches"].get("RC_Lock")
    report.add(
        "motors", lock and lock == "lock", lock or "the ROV does not tell if they are locked"
    )
    replies = check.robot.facts["output_limits"]
    is_set = all(str(rov.output_limit) in re.findall(r"\d+", reply) for reply in replies)
    question = f"The SDK gives its limits as {replies}. Are they {rov.output_limit}%?"
    report.add("output limit", is_set or check.person.agrees(question), f"{rov.output_limit}%")
    times = watch.series("compass")[0]
    values = np.hstack([watch.series(name)[1] for name in ("compass", "attitude", "pressure")])
    changes = times[1:][np.diff(values, axis=0).any(axis=1)]
    longest = np.diff([times[0], *changes, times[-1]]).max()
    jitters = bool(longest < check.site.hardware.safety.pause_after)
    check.learn("hardware", "rov", status_jitters=jitters)
    if not jitters:
        report.add("status", None, "it repeats at rest, so only the video will show a cut link")
    if check.robot.rig.fix:
        fix = check.robot.fix()
        where = "x, y, z = {:.2f}, {:.2f}, {:.2f} m".format(*fix.value["position"]) if fix else ""
        report.add("tracking", bool(fix), where or "the cameras do not see the ROV's ball")


def check_by_hand(check: Check) -> None:
    top = check.site.surface_height
    level = {"position": (0, 0, top), "heading": 0, "pitch": 0, "roll": 0}
    under = level | {"position": (0, 0, top - _PUSH)}
    with Watch(check.robot) as watch:
        start = _held(check, "level at the surface, facing along the pool's x", level)
        deep = _held(check, "level, about 30 cm under", under)
        left = _held(check, "turned a quarter to its left", under | {"heading": math.pi / 2})
        nose = _held(check, "about 30 degrees nose down", under | {"pitch": _TILT})
        side = _held(check, "with its right side about 30 degrees down", under | {"roll": _TILT})
    sunk, turned = (deep["pressure"] - start["pressure"])[0], left["compass"] - start["compass"]
    signs = {"depth": settle_sign(check, "depth", sunk, _LEAST_SHARE * _PUSH, f"{sunk:+.2f} m")}
    angles = {
        "compass": wrapped(turned)[0],
        "pitch": (nose["attitude"] - start["attitude"])[1],
        "roll": (side["attitude"] - start["attitude"])[0],
    }
    for axis, angle in angles.items():
        what = f"{math.degrees(angle):+.0f} degrees"
        signs[axis] = settle_sign(check, axis, angle, _LEAST_SHARE * _TILT, what)
    rov = check.robot.site.hardware.rov
    compass, depth = (-1 if axis in rov.flipped else 1 for axis in ("compass", "depth"))
    at_x = math.degrees((rov.compass_offset or 0) - compass * start["compass"][0]) % 360
    at_top = float(rov.depth_offset + depth * start["pressure"][0])
    check.learn("hardware", "rov", compass_offset_deg=round(at_x, 1), depth_offset=round(at_top, 3))
    if rov.has_imu_stream:
        felt = -nose["accelerometer"][0], side["accelerometer"][1], start["accelerometer"][2]
        for axis, value in zip("xyz", felt, strict=True):
            settle_sign(check, f"accelerometer_{axis}", value, 1.5, f"{value:+.1f} m/s²")
        times, attitude = watch.series("attitude")
        for index, name in enumerate(("roll", "pitch")):
            rate = np.gradient(signs[name] * attitude[:, index], times)
            check_gyro(check, "xy"[index], rate, watch.series("gyro")[1][:, index])


def check_gyro(check: Check, axis: str, rate: np.ndarray, gyro: np.ndarray) -> None:
    both = np.minimum(abs(rate), abs(gyro)) > _TURNING
    agreement = np.sign(rate * gyro)[both].sum() / max(both.sum(), 5)
    settle_sign(check, f"gyro_{axis}", agreement, 0.3, f"agreement {agreement:+.1f}")


def _held(check: Check, how: str, pose: dict[str, Any]) -> dict[str, np.ndarray]:
    with check.person.holding(f"The motors are locked. Hold the ROV {how}.", **pose):
        readings = {name: rows[0] for name, rows in check.robot.read().items()}
    if check.site.hardware.rov.has_imu_stream:
        time.sleep(1)  # It rights itself, which the gyro must agree with.
    return readings
