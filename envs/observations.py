"""The observation keys that tasks share, and how readings become them."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import gymnasium as gym
import numpy as np

from uwsim.envs.interface import Readings
from uwsim.render.batch import Frame

OBS_MODES = ("rgb", "rgbd", "sensors", "state")
STATE_LIMIT = 10.0
MAX_DEPTH = 20.0  # m. Depth pictures read this where nothing is nearer.
# In a mask, 0 is the surroundings and the objects count from 1, the target first.
MASK_ROBOT = 4


class Signal(NamedTuple):
    sensor: str
    width: int
    low: float
    high: float


SIGNALS = {
    "compass": Signal("compass", 2, -1, 1),  # The heading's cosine and sine.
    "attitude": Signal("attitude", 2, -math.pi, math.pi),
    "vehicle_depth": Signal("pressure", 1, 0, 1000),
    "gyro": Signal("gyro", 3, -35, 35),
    "accelerometer": Signal("accelerometer", 3, -160, 160),
    "dvl": Signal("dvl", 3, -10, 10),
    "altitude": Signal("altitude", 1, 0, 1000),
    "joint_positions": Signal("joint_positions", 6, -100, 100),
    "joint_velocities": Signal("joint_velocities", 6, -10, 10),
    "jaw": Signal("jaw", 1, 0, 1),
    "wrist_force": Signal("wrist_force", 3, -2000, 2000),
    "wrist_torque": Signal("wrist_torque", 3, -200, 200),
}


def signal_spaces(keys: Iterable[str]) -> dict[str, gym.spaces.Box]:
    chosen = {key: SIGNALS[key] for key in keys}
    return {key: gym.spaces.Box(s.low, s.high, (s.width,)) for key, s in chosen.items()}


def observe_signals(keys: Iterable[str], readings: Readings) -> dict[str, np.ndarray]:
    observation = {}
    for key in keys:
        sensor, _, low, high = SIGNALS[key]
        values = readings[sensor]
        if key == "compass":
            values = np.hstack([np.cos(values), np.sin(values)])
        observation[key] = values.clip(low, high).astype(np.float32)
    return observation


def picture_spaces(name: str, size: tuple[int, int], mode: str) -> dict[str, gym.spaces.Box]:
    spaces: dict[str, gym.spaces.Box] = {
        f"{name}_rgb": gym.spaces.Box(0, 255, (*size, 3), np.uint8)
    }
    if mode == "rgbd":
        spaces[f"{name}_depth"] = gym.spaces.Box(0, MAX_DEPTH, size)
        spaces[f"{name}_mask"] = gym.spaces.Box(0, MASK_ROBOT, size, np.uint8)
    return spaces


def observe_depth_and_mask(name: str, frame: Frame) -> dict[str, np.ndarray]:
    return {
        f"{name}_depth": frame.depth.clip(0, MAX_DEPTH),
        f"{name}_mask": frame.segmentation.clip(0).astype(np.uint8),
    }
