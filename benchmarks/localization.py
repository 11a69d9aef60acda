"""How well fixed cameras locate the ROV through a rippled surface.

The simulated ROV flies between random points all over the pool at up to full stick. Its noisy
readings come at 50 Hz. Four rendered cameras give 10 JPEG pictures a second each, which go through
the real detector and tracker. The tracker's figures are off, as a calibration leaves them. Each fix
is compared with the truth at the moment that it is used, 10 ms after it was made.
"""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import gymnasium as gym
import numpy as np

from uwsim.agents.evaluation import FIRST_EVALUATION_SEED
from uwsim.envs.interface import CONTROL_RATE
from uwsim.envs.sim.parts.hull import Hull
from uwsim.envs.sim.world import TIMESTEP
from uwsim.frames import rotation_matrices, turned, wrapped
from uwsim.hardware.tracking.detection import make_detector
from uwsim.hardware.tracking.emulated import CORNERS, PoolCameras
from uwsim.hardware.tracking.service import PERIOD
from uwsim.hardware.tracking.sights import Surface
from uwsim.hardware.tracking.tracker import Tracker
from uwsim.sensors.instruments import Instruments
from uwsim.site import Site, load_site
from uwsim.site.tracking import Tracking
from uwsim.water import GRAVITY

RIPPLES = {"calm": 0.001, "default": 0.004, "rough": 0.008}  # `wave_height`, m.
LATENCY = 0.2  # Of the video, s.
_WIDTHS = {"compass": 1, "attitude": 2, "pressure": 1, "accelerometer": 3}
_PER_STEP = round(1 / CONTROL_RATE / PERIOD)  # Readings in a control period, or between pictures.
_COMMAND_STEPS = 2  # Readings from sending a stick to its arrival.
_JPEG = cv2.IMWRITE_JPEG_QUALITY, 85
_SETTLING = 2.0  # s at the start that do not count.
# Standard deviations of what the tracker is told, along or about each axis.
_POSITION_ERROR, _ANGLE_ERROR, _FOCAL_ERROR = 0.005, math.radians(0.15), 0.003
_LEVEL_ERROR, _LEVER_ERROR, _LATENCY_ERROR = 0.005, 0.003, 0.015
_COMPASS_ERROR = math.radians(5)


class Flight(NamedTuple):
    """A row for each reading."""

    poses: np.ndarray
    sticks: np.ndarray
    readings: list[dict[str, list[float]]]


def fly(seed: int, duration: float) -> Flight:
    env: Any = gym.make("uwsim/ROVHover-v0", obs_mode="state", site=Site())
    env.reset(seed=seed)
    world, random = env.unwrapped.task.robot.world, np.random.default_rng(seed)
    hull: Hull = world.base
    room, compass_error = hull.room(0.03, 1.0), random.normal(0, _COMPASS_ERROR)
    instruments = Instruments(world.site.sensors, _WIDTHS, 1, PERIOD)
    instruments.start([0], seed, hull.sense(), hull.latencies(world.conditions[0])[1])
    poses, sticks, readings = [], [np.zeros(4)] * _COMMAND_STEPS, []
    for step in range(round(duration / PERIOD)):
        if step % round(6 / PERIOD) == 0:
            goal, heading = random.uniform(*room), random.uniform(-np.pi, np.pi)
        if step % _PER_STEP == 0:
            push = turned(3 * (goal - hull.pose[:, :3] - hull.velocity[:, :3]), -hull.heading)[0]
            stick = np.r_[wrapped(heading - hull.heading), push[[0, 2, 1]]].clip(-1, 1)
        poses.append(hull.pose[0].copy())
        sticks.append(stick)
        read = instruments.read()
        read["compass"] += compass_error
        readings.append({name: rows[0].tolist() for name, rows in read.items()})
        hull.drive({"sticks": sticks[step][None]})
        before = hull.velocity[:, :3].copy()
        world.sim.step(round(PERIOD / TIMESTEP))
        felt = (hull.velocity[:, :3] - before) / PERIOD + (0, 0, GRAVITY)
        in_body = felt @ rotation_matrices(hull.pose[0, 3:])
        instruments.push(hull.sense() | {"accelerometer": in_body})
    env.close()
    return Flight(np.array(poses), np.array(sticks[_COMMAND_STEPS:]), readings)


def film(site: Site, flight: Flight) -> dict[int, tuple[str, np.ndarray]]:
    """By the reading with which a picture arrives: its camera, and what the detector finds."""
    cameras, detect, found = PoolCameras(site), make_detector(site.hardware.tracking), {}
    for step, pose in enumerate(flight.poses):
        if (index := step % _PER_STEP) < cameras.count:
            picture = cameras.take(index, pose, step * PERIOD)[..., ::-1]
            packed = cv2.imencode(".jpg", picture, _JPEG)[1]
            picture = cv2.imdecode(packed, cv2.IMREAD_COLOR_RGB)
            found[step + round(LATENCY / PERIOD)] = list(CORNERS)[index], detect(picture)
    return found


def miscalibrated(site: Site, names: Sequence[str], seed: int) -> tuple[Tracking, Surface]:
    random, true = np.random.default_rng([seed, 1]), site.hardware.tracking
    cameras = {}
    for name, camera in Tracking(**PoolCameras(site).tracking(range(4))).cameras.items():
        focal = camera.lens.fx * random.normal(1, _FOCAL_ERROR)
        cameras[name] = dataclasses.replace(
            camera,
            lens=dataclasses.replace(camera.lens, fx=focal, fy=focal),
            position=random.normal(camera.position, _POSITION_ERROR),
            **{
                k: random.normal(getattr(camera, k), _ANGLE_ERROR)
                for k in ("heading", "tilt", "roll")
            },
        )
    ball = dataclasses.replace(true.ball, position=random.normal(true.ball.position, _LEVER_ERROR))
    latency = random.normal(LATENCY, _LATENCY_ERROR)
    return (
        Tracking({name: cameras[name] for name in names}, latency, ball),
        Surface(random.normal(site.surface_height, _LEVEL_ERROR), site.water.refractive_index),
    )


def errors(
    tracker: Tracker, flight: Flight, found: dict[int, tuple[str, np.ndarray]], has_imu: bool
) -> np.ndarray:
    """Of each fix, m. NaN where there is none."""
    result = np.full(len(flight.poses) - 1, np.nan)
    for step, truth in enumerate((flight.poses[:-1, :3] + flight.poses[1:, :3]) / 2):
        readings = {
            k: v for k, v in flight.readings[step].items() if has_imu or k != "accelerometer"
        }
        tracker.feel(step * PERIOD, readings, flight.sticks[step])
        if step in found:
            tracker.see(found[step][0], step * PERIOD, found[step][1])
        if fix := tracker.fix(step * PERIOD):
            result[step] = math.dist(fix[1]["position"], truth)
    return result[round(_SETTLING / PERIOD) :]


def accuracy(
    first_seed: int = FIRST_EVALUATION_SEED, flights: int = 8, duration: float = 40.0
) -> list[dict[str, Any]]:
    """Two cameras are those at the ends of one diagonal."""
    four, two = tuple(CORNERS), ("ne", "sw")
    runs: dict[tuple[str, int, str], list[np.ndarray]] = {}
    for seed in range(first_seed, first_seed + flights):
        flight = fly(seed, duration)
        for ripples, height in RIPPLES.items():
            site = load_site(water={"wave_height": height})
            found = film(site, flight)
            for names in (four, two):
                tracking, surface = miscalibrated(site, names, seed)
                own = {step: each for step, each in found.items() if each[0] in names}
                for variant in ("", "no IMU", *["no refraction"] * (ripples == "default")):
                    bending = surface._replace(index=1.0) if variant == "no refraction" else surface
                    run = errors(Tracker(tracking, bending), flight, own, variant != "no IMU")
                    runs.setdefault((ripples, len(names), variant), []).append(run)
    return [_row(*case, 100 * np.concatenate(each)) for case, each in runs.items()]


def _row(ripples: str, cameras: int, variant: str, centimetres: np.ndarray) -> dict[str, Any]:
    fixed = centimetres[np.isfinite(centimetres)]
    return {
        "ripples": ripples,
        "cameras": cameras,
        "variant": variant,
        "RMS, cm": round(math.sqrt(np.mean(fixed**2)), 1),
        "95%, cm": round(np.percentile(fixed, 95), 1),
        "worst, cm": round(fixed.max(), 1),
        "with a fix, %": round(100 * len(fixed) / len(centimetres), 1),
    }
