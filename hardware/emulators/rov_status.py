"""The FIFISH's readings as its SDK gives them: degrees, and axes that are forward-right-down."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from uwsim.hardware.emulators.quirks import Quirks
from uwsim.hardware.emulators.rov_controller import Controller

Readings = Mapping[str, np.ndarray]

_WATER_TEMPERATURE = 22.0  # Celsius.


def success(quirks: Quirks) -> dict[str, Any]:
    form = {"status_code": "200"}
    if quirks.success_form == "status":
        form = {"status": "ok", "status_code": ""}
    return form | {"text": "Success"}


def status(
    readings: Readings, controller: Controller, battery: float, has_claw: bool, quirks: Quirks
) -> dict[str, Any]:
    compass, pitch, roll = _angles(readings, quirks)
    holds_depth = controller.depth_button == quirks.depth_hold_value
    return success(quirks) | {
        "Compass": compass,
        "Rov_Attitude_Angle": {"Pitch": pitch, "Roll": roll, "Yaw": compass},
        "Depth": _depth(readings, quirks),
        "Temp": _WATER_TEMPERATURE,
        "Battery": f"Left: {battery:.0f}, Right: {battery:.0f}",
        "RC_Switch_Status": {
            "RC_Lock": "lock" if controller.is_locked else "unlock",
            "Depth_Keeping": "ON" if holds_depth else "OFF",
            "Rov_Ctrl_Mode": "ASC"[controller.flight_mode],
            "Rov_Operation_Mode": controller.operation,
            "Rov_Ctrl_Limit": controller.throttle[1],
            "LED": controller.lights,
            "Record": "OFF",
            "Photo": "OFF",
        },
        "Accessories_Status": {"Manipulator_Status": "OnLine" if has_claw else "OffLine"},
    }


def inertial(readings: Readings, now: float, quirks: Quirks) -> dict[str, Any]:
    """At rest and level, the accelerometer reads -g along its z, which points down."""
    turn = Rotation.from_euler("ZYX", _angles(readings, quirks), degrees=True)
    data = {
        "timestamp": round(1000 * now),
        "acceleration": _vector(readings, "accelerometer", 1, quirks),
        "gyroscope": _vector(readings, "gyro", math.degrees(1), quirks),
        "quaternion": dict(zip("wxyz", turn.as_quat(scalar_first=True).tolist(), strict=True)),
        "depth": 100 * _depth(readings, quirks),
    }
    return success(quirks) | {"type": "50hz", "data": data}


def navigation(readings: Readings, now: float, quirks: Quirks) -> dict[str, Any]:
    data = {
        "timestamp": round(1000 * now),
        "velocity": _vector(readings, "dvl", 100, quirks)
        if quirks.dvl
        else dict.fromkeys("xyz", ""),
        "attitude": dict(zip(("yaw", "pitch", "roll"), _angles(readings, quirks), strict=True)),
        "latitude": "",
        "longitude": "",
        "depth": 100 * _depth(readings, quirks),
    }
    return success(quirks) | {"type": "10hz", "data": data}


def _angles(readings: Readings, quirks: Quirks) -> tuple[float, float, float]:
    """Clockwise from above, nose up, and right side down."""
    (left_side_up, nose_down), (anticlockwise,) = readings["attitude"], readings["compass"]
    return (
        math.degrees(quirks.compass_offset - quirks.sign("compass") * anticlockwise) % 360,
        math.degrees(-quirks.sign("pitch") * nose_down),
        math.degrees(quirks.sign("roll") * left_side_up),
    )


def _depth(readings: Readings, quirks: Quirks) -> float:
    return quirks.depth_offset + quirks.sign("depth") * float(readings["pressure"][0])


def _vector(readings: Readings, name: str, scale: float, quirks: Quirks) -> dict[str, float]:
    ahead, left, up = (scale * readings[name]).tolist()
    axes = {"x": ahead, "y": -left, "z": -up}
    return {axis: quirks.sign(f"{name}_{axis}") * value for axis, value in axes.items()}
