"""What is fixed to a vehicle file's hull: thrusters, cameras, lamps and tools."""

import math
from typing import Any

import numpy as np

from uwsim.cameras.lens import Lens
from uwsim.cameras.mount import CameraMount
from uwsim.cameras.sensor import Sensor
from uwsim.errors import InputError
from uwsim.physics.thrusters import ThrustCurve, Thruster
from uwsim.scene.shapes import rotation, unit
from uwsim.settings import field_names, updated
from uwsim.vehicles.custom.coordinates import Coordinates
from uwsim.vehicles.custom.hull import Hull
from uwsim.vehicles.custom.section import Section, blaming
from uwsim.vehicles.model import Mount

_MOTOR_KEYS = ("voltage", "curve", "time_constant", "diameter")
_AHEAD, _DOWN = np.array([1.0, 0, 0]), np.array([0, 0, -1.0])
_CLEARANCE = 0.01  # Of default cameras and lamps from the hull's box, m.
_TOP_TILT = math.radians(35)
_WORKSPACE = np.array([0.45, 0, 1.0])  # Just beyond a carried arm's tool, in its base frame, m.


def read_thrusters(file: Section, hull: Hull, frame: Coordinates) -> tuple[Thruster, ...]:
    file.require("thrusters", "a list, with the position and direction of each")
    shared = _motor(file.section("thruster_defaults", _MOTOR_KEYS))
    thrusters = []
    for entry in file.sections("thrusters", ("position", "direction", "site", *_MOTOR_KEYS)):
        entry.refuse_both("site", "position")
        if "site" not in entry:
            position, direction = frame.position(entry, "position"), frame.direction(entry)
        elif not hull.sites:
            raise InputError(f"{entry.key('site')} needs an mjcf with named sites; give position")
        else:
            site = hull.sites[entry.choice("site", list(hull.sites))]
            position = frame.hull_to_body @ site[0] + frame.origin
            direction = frame.direction(entry, frame.hull_to_body @ site[1])
        thrusters.append(Thruster(position, direction, **shared | _motor(entry)))
    if not thrusters:
        raise InputError("thrusters is empty; list the position and direction of each")
    return tuple(thrusters)


def _motor(entry: Section) -> dict[str, Any]:
    """Those of `Thruster`'s arguments that the entry sets."""
    entry.refuse_both("voltage", "curve")
    limits = {"time_constant": (0, 2), "diameter": (0.001, 1)}
    motor: dict[str, Any] = {k: entry.number(k, None, *limits[k]) for k in limits if k in entry}
    if "voltage" in entry:
        voltage = entry.number("voltage")
        with blaming(entry.key("voltage")):
            motor["curve"] = ThrustCurve.t200(voltage)
    if "curve" in entry:
        curve = entry.section("curve", field_names(ThrustCurve))
        curve.require("forward", "the peak thrust in N")
        forward = curve.number("forward", low=0.01, high=1e5)
        motor["curve"] = ThrustCurve(
            forward,
            curve.number("reverse", forward, low=0.01, high=1e5),
            curve.number("dead_band", ThrustCurve.dead_band, high=0.9),
            curve.number("linearity", ThrustCurve.linearity, high=1),
        )
    return motor


def read_cameras(file: Section, frame: Coordinates, arm: Mount | None) -> dict[str, CameraMount]:
    """By default one looks ahead from the middle of the nose, and one down from over it.

    With an arm, the first is at the nose's lower left corner, and both look at its workspace.
    """
    nose, middle = frame.box[1] + _CLEARANCE, frame.box.mean(axis=0)
    lens, fisheye = (Lens.from_fov(640, 480, math.radians(x), x > 100) for x in (90, 120))
    defaults = {
        "front": (np.array([nose[0], middle[1], middle[2]]), 0.0, 0.0, lens),
        "top": (np.array([nose[0], middle[1], nose[2]]), _TOP_TILT, 0.0, fisheye),
    }
    if arm:
        corner = np.array([nose[0], nose[1], frame.box[0, 2]])
        for name, spot in {"front": corner, "top": defaults["top"][0]}.items():
            x, y, z = arm.to_body(_WORKSPACE) - spot
            tilt, heading = math.atan2(-z, math.hypot(x, y)), math.atan2(y, x)
            defaults[name] = spot, tilt, heading, defaults[name][-1]
    given, cameras = file.section("cameras", list(defaults)), {}
    for name, (position, tilt, heading, default_lens) in defaults.items():
        entry = given.section(
            name, (*field_names(CameraMount), "tilt_deg", "heading_deg", "roll_deg")
        )
        entry.section("sensor", field_names(Sensor))
        entry.section("lens", field_names(Lens))
        changes = entry.fields | {"position": frame.position(entry, "position", position)}
        with blaming(entry.path):
            is_moved = arm is not None and "position" in entry  # Then it looks ahead, unless told.
            default = CameraMount(
                (0, 0, 0), tilt, default_lens, heading=0.0 if is_moved else heading
            )
            cameras[name] = updated(default, changes, "camera")
    return cameras


def read_lamps(file: Section, frame: Coordinates) -> tuple[np.ndarray, np.ndarray]:
    """Positions and directions; by default of two that shine ahead from the nose."""
    if "lamps" in file:
        lamps = file.sections("lamps", ("position", "direction"))
        rows = [(frame.position(each, "position"), frame.direction(each, _AHEAD)) for each in lamps]
    else:
        _, y, z = frame.box.mean(axis=0)
        x, aside = frame.box[1, 0] + _CLEARANCE, frame.extents[1] / 4
        rows = [(np.array([x, y + side * aside, z]), _AHEAD) for side in (1, -1)]
    table = np.reshape(rows, (-1, 2, 3))
    return table[:, 0], table[:, 1]


def read_beam_angle(file: Section) -> float:
    file.refuse_both("lamp_beam_angle", "lamp_beam_angle_deg")
    default = math.radians(file.number("lamp_beam_angle_deg", 120, low=1, high=180))
    return file.number("lamp_beam_angle", default, low=0.01, high=math.pi)


def read_claw(file: Section, frame: Coordinates, flight_pitch: float) -> Mount | None:
    """Its fingers point ahead, and lie level in flight."""
    if "claw" not in file:
        return None
    position = frame.position(file.section("claw", ("position",)), "position", margin=1)
    return Mount(position, rotation("y", -flight_pitch))


def read_arm(file: Section, frame: Coordinates) -> Mount | None:
    """The base's z leaves the mounting face. Its x points ahead or, if z does, down."""
    if "arm" not in file:
        return None
    entry = file.section("arm", ("position", "direction"))
    z = frame.direction(entry, _DOWN)
    y = unit(np.cross(z, _AHEAD if abs(z[0]) < 0.999 else _DOWN))
    return Mount(frame.position(entry, "position"), np.c_[np.cross(y, z), y, z])
