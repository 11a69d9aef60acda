"""How far the real arm's driver lets an emulated arm travel once its orders cease.

Each trial puts the arm at a random clear pose, drives every axis flat out with sudden reversals,
and then stops calling the driver, as when the computer dies. Every other trial cuts the link too,
which loses what is on its way. The travel is the furthest that any point of any link then gets.
"""

import dataclasses
import functools
import itertools
import time
from typing import Any

import mujoco
import numpy as np

from uwsim.control.clearance import clearance
from uwsim.hardware.bravo.driver import BravoDriver
from uwsim.hardware.bravo.moves import obstacle_boxes
from uwsim.hardware.device.parent import Fault
from uwsim.hardware.emulators import Emulator
from uwsim.vehicles import bravo
from uwsim.vehicles.bravo_data import MAX_OPENING, SPEED_AT_48_VOLTS

_FASTEST = {"max_joint_speed": SPEED_AT_48_VOLTS, "max_tool_speed": 1.0}
_CASES: dict[str, tuple[dict[str, Any], dict[str, Any], dict[str, Any]]] = {
    # The emulator's quirks, its faults, and the driver's settings.
    "defaults": ({}, {}, {}),
    "no speed limit, quick servos": ({"servo_gain": 2.0}, {}, _FASTEST),
    "no speed limit, serial": ({"link": "serial"}, {}, _FASTEST),
    "no speed limit, 0.1 s each way, 10% lost": ({}, {"delay": 0.1, "loss": 0.1}, _FASTEST),
}
_POSES = np.radians([(60, 60, 30, -180, 20, -180), (300, 170, 170, 180, 160, 180)])
_ROOM = 0.02  # Around a trial's first pose, m.
_WATCHED = 0.6  # s.
_CORNERS = np.array(list(itertools.product((-1, 1), repeat=3)))
_DIRECTIONS = np.r_[np.eye(3), -np.eye(3), _CORNERS / np.sqrt(3)]


def arm_travel(trials: int = 30) -> list[dict[str, Any]]:
    rows = []
    for seed, (name, (quirks, faults, settings)) in enumerate(_CASES.items()):
        random = np.random.default_rng(seed)
        with Emulator("BravoGrasp", seed=seed, **quirks) as emulator:
            results = [_trial(emulator, faults, settings, random, i % 2) for i in range(trials)]
        travels, stops = np.transpose(results) * [[1000], [1]]
        rows.append(
            {"case": name, "trials": trials, "ended by a stop": int(stops.sum())}
            | {"median, mm": float(np.median(travels)), "most, mm": float(travels.max())}
        )
    return rows


def further_travel(emulator: Emulator, start: dict[str, Any]) -> float:
    """From the truth `start`, the furthest that any point gets in the time that follows, m."""
    truths = [start]
    while truths[-1]["time"] < start["time"] + _WATCHED:
        time.sleep(0.02)
        truths.append(emulator.truth())
    points = np.array([surface_points(each["angles"], each["opening"]) for each in truths])
    return float(np.linalg.norm(points - points[0], axis=2).max())


def _trial(
    emulator: Emulator, faults: Any, settings: Any, random: np.random.Generator, is_cut: int
) -> tuple[float, bool]:
    """The travel, and whether the driver ended the motion itself, as on meeting the object."""
    site, boxes = emulator.site, obstacle_boxes(emulator.site)
    poses = random.uniform(_POSES[0], _POSES[1], (100, 6))
    angles = poses[np.argmax(clearance(poses, MAX_OPENING, boxes) > _ROOM)]
    emulator.inject(**faults)
    emulator.place(angles=angles, opening=MAX_OPENING / 2)
    driver = BravoDriver(site.arm, dataclasses.replace(site.hardware.arm, **settings), boxes)
    driver.unlock(driver.sample())
    while not driver.drive({}, driver.sample()).is_ready:
        time.sleep(driver.period)
    demand, has_stopped = random.uniform(-1, 1, 7), False
    try:
        for duration in random.uniform(0.03, 0.6, random.integers(1, 4)):
            demand, end = -demand, time.monotonic() + duration
            wanted = {"joint_velocities": list(10 * demand[:6]), "gripper": [np.sign(demand[6])]}
            while time.monotonic() < end:
                time.sleep(driver.period)
                driver.drive(wanted, driver.sample())
    except Fault:
        has_stopped = True
    start = emulator.truth()
    emulator.inject(**faults, disconnected=bool(is_cut))
    driver.close()
    return further_travel(emulator, start), has_stopped


def surface_points(angles: np.ndarray, opening: float) -> np.ndarray:
    """(n, 3) on the extremes of every link, by MuJoCo's model and not the driver's own."""
    model, data, geoms, points = _model()
    data.qpos[:] = [*angles, opening / 2, opening / 2]
    mujoco.mj_kinematics(model, data)
    rotations = data.geom_xmat[geoms].reshape(-1, 3, 3)
    return data.geom_xpos[geoms] + np.einsum("nij,nj->ni", rotations, points)


@functools.cache
def _model() -> tuple[mujoco.MjModel, mujoco.MjData, np.ndarray, np.ndarray]:
    spec = mujoco.MjSpec()
    bravo.add_bravo(spec, spec.worldbody.add_frame())
    model = spec.compile()
    points = [
        _CORNERS * size
        if kind == mujoco.mjtGeom.mjGEOM_BOX
        else np.vstack([_DIRECTIONS * size[0] + (0, 0, end * size[1]) for end in (-1, 1)])
        for kind, size in zip(model.geom_type, model.geom_size, strict=True)
    ]
    geoms = np.repeat(np.arange(model.ngeom), list(map(len, points)))
    return model, mujoco.MjData(model), geoms, np.vstack(points)
