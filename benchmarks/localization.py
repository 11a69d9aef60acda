"""How well fixed cameras locate the ROV through a rippled surface.

The simulated ROV flies between random points all over the pool, at up to full stick. Its noisy
readings come at 50 Hz. Four rendered cameras give 10 JPEG pictures a second each, which go through
the real detector and tracker. That is calibrated as a user would do it, with a user's errors. Each
fix is compared with the truth at the moment that it is used, 10 ms after it was made.
"""

import dataclasses
import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import gymnasium as gym
import numpy as np
from scipy.optimize import least_squares

from uwsim.agents.evaluation import FIRST_EVALUATION_SEED
from uwsim.envs.interface import CONTROL_RATE
from uwsim.envs.sim.parts.hull import Hull
from uwsim.envs.sim.world import TIMESTEP
from uwsim.frames import rotation_matrices, turned, wrapped
from uwsim.hardware.tracking.detection import make_detector
from uwsim.hardware.tracking.emulated import PoolCameras
from uwsim.hardware.tracking.service import PERIOD
from uwsim.hardware.tracking.sights import Surface, cast
from uwsim.hardware.tracking.survey import landmarks, survey
from uwsim.hardware.tracking.tracker import Tracker
from uwsim.sensors.instruments import Instruments
from uwsim.site import Site, load_site
from uwsim.site.tracking import CORNERS, FixedCamera, Tracking
from uwsim.water import GRAVITY

RIPPLES = {"calm": 0.001, "default": 0.004, "rough": 0.008}  # `wave_height`, m.
LATENCY = 0.2  # Of the video, s.
_WIDTHS = {"compass": 1, "attitude": 2, "pressure": 1, "accelerometer": 3}
_PER_STEP = round(1 / CONTROL_RATE / PERIOD)  # Readings in a control period, or between pictures.
_COMMAND_STEPS = 2  # Readings from sending a stick to its arrival.
_JPEG = cv2.IMWRITE_JPEG_QUALITY, 85
_LEG = 4.0  # s towards each point.
_SETTLING = 2.0  # s at the start that do not count.
# Standard deviations, along each axis.
_PIXEL_ERROR, _FOCAL_ERROR, _TAPE_ERROR = 0.7, 0.003, 0.003  # Pixels, a share, and m.
_LATENCY_ERROR, _COMPASS_ERROR = 0.015, math.radians(5)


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
        if step % round(_LEG / PERIOD) == 0:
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
            picture = np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR_RGB))
            found[step + round(LATENCY / PERIOD)] = list(CORNERS)[index], detect(picture)
    return found


def pixel_of(camera: FixedCamera, point: Sequence[float], surface: Surface) -> np.ndarray:
    eye, axes, lens = np.array(camera.position), camera.camera_to_world, camera.lens
    assert lens

    def miss(pixel: np.ndarray) -> np.ndarray:
        sights = cast(eye, lens.rays(pixel[None]) @ axes.T, surface, point[2] < surface.height)
        return sights.misses(np.array(point))[0]

    return np.asarray(least_squares(miss, lens.project((point - eye) @ axes)).x)


def calibrated(site: Site, seed: int) -> Site:
    """As a user would know it, from a tape measure and the pixels of seven corners."""
    random, known = np.random.default_rng([seed, 1]), landmarks(site)
    surface, cameras = Surface(site.surface_height, site.water.refractive_index), {}
    for name, true in Tracking(**PoolCameras(site).tracking(range(4))).cameras.items():
        focal = true.lens.fx * random.normal(1, _FOCAL_ERROR)
        marks = [f"rim_{each}" for each in CORNERS] + [f"floor_{c}" for c in CORNERS if c != name]
        cameras[name] = FixedCamera(
            lens=dataclasses.replace(true.lens, fx=focal, fy=focal),
            pixels={
                m: random.normal(pixel_of(true, known[m], surface), _PIXEL_ERROR) for m in marks
            },
        )
    pool = {key: random.normal(m, _TAPE_ERROR) for key, m in dataclasses.asdict(site.pool).items()}
    ball = {"position": random.normal(site.hardware.tracking.ball.position, _TAPE_ERROR)}
    tracking = {"cameras": cameras, "ball": ball, "latency": random.normal(LATENCY, _LATENCY_ERROR)}
    site = load_site(site, pool=pool, hardware={"tracking": tracking})
    cameras = {name: survey(site, name).camera for name in cameras}
    return load_site(site, hardware={"tracking": {"cameras": cameras}})


def tracker_for(site: Site, names: Sequence[str], has_refraction: bool = True) -> Tracker:
    tracking = site.hardware.tracking
    tracking = dataclasses.replace(tracking, cameras={n: tracking.cameras[n] for n in names})
    index = site.water.refractive_index if has_refraction else 1.0
    return Tracker(tracking, Surface(site.surface_height, index))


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
    first_seed: int = FIRST_EVALUATION_SEED, flights: int = 8, duration: float = 30.0
) -> list[dict[str, Any]]:
    """Two cameras are those at the ends of one diagonal."""
    four, two = tuple(CORNERS), ("ne", "sw")
    runs: dict[tuple[str, int, str], list[np.ndarray]] = {}
    for seed in range(first_seed, first_seed + flights):
        flight, known = fly(seed, duration), calibrated(Site(), seed)
        for ripples, height in RIPPLES.items():
            found = film(load_site(water={"wave_height": height}), flight)
            variants = "", "no IMU", *["no refraction"] * (ripples == "default")
            for names, variant in itertools.product((four, two), variants):
                own = {step: each for step, each in found.items() if each[0] in names}
                tracker = tracker_for(known, names, variant != "no refraction")
                run = errors(tracker, flight, own, variant != "no IMU")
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
