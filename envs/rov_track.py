"""ROVTrack: follow a winding path in three dimensions to its end, in a current."""

import math
from collections.abc import Mapping
from typing import Any

import gymnasium as gym
import numpy as np

from uwsim.control.path import advance_along, points_at
from uwsim.envs.interface import Readings
from uwsim.envs.rov_task import RovTask
from uwsim.envs.sim.parts.hull import Hull
from uwsim.envs.sim.parts.markers import Markers
from uwsim.envs.sim.parts.part import Part
from uwsim.envs.sim.referee import Randoms, Score, SimulatedReferee
from uwsim.frames import turned

TOLERANCE = 0.2  # m.
POINTS = 61
LOOK_AHEAD = np.array([0, 2, 5, 10])  # Observed places, in points beyond the one reached.
_LARGEST = np.array([1.3, 1.3, 0.35])  # Half the sides of the box that a path fills, m.


def draw_path(half_sides: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Three quarters of a dented, rising and falling loop round the origin, in equal steps."""
    first, *phases = random.uniform(0, 2 * math.pi, 4)
    angle = first + random.choice([-1.5, 1.5]) * math.pi * np.linspace(0, 1, 2 * POINTS)
    two, three, height = np.cos(np.outer([2, 3, 2], angle) + np.array(phases)[:, None])
    radius = 0.8 + 0.12 * two + 0.08 * three
    curve = half_sides * np.c_[radius * np.cos(angle), radius * np.sin(angle), height]
    lengths = np.r_[0, np.linalg.norm(np.diff(curve, axis=0), axis=1).cumsum()]
    even = np.linspace(0, lengths[-1], POINTS)
    return np.column_stack([np.interp(even, lengths, axis) for axis in curve.T])


class TrackReferee(SimulatedReferee):
    """The vehicle's origin must reach the end without ever being 20 cm from the path.

    Attributes:
        path: (N, POINTS, 3).
        place: How far it has come, in points.
    """

    def build(self) -> list[Part]:
        self.rov = Hull(self.site, self.settings.has_autopilot)
        self._room = self.rov.room(margin=0.1, least_length=6 * TOLERANCE)
        self.path, self.place = self.memory(POINTS, 3), self.memory()
        self._path_from_start = self.memory(POINTS, 3)
        return [self.rov, Markers(self.path, radius=0.015)]

    def arrange(self, worlds: np.ndarray, randoms: Randoms, options: Mapping[str, Any]) -> None:
        low, high = self._room
        half_sides = np.minimum((high - low) / 2, _LARGEST)
        paths = np.array([draw_path(half_sides, random) for random in randoms]) + (low + high) / 2
        x, y, _ = (paths[:, 1] - paths[:, 0]).T
        heading = np.arctan2(y, x)
        self.rov.place(worlds, paths[:, 0], heading)
        self.path[worlds] = paths
        self._path_from_start[worlds] = turned(paths - paths[:, :1], -heading[:, None])

    def score(self) -> Score:
        distance = advance_along(self.path, self.rov.pose[:, :3], self.place)
        is_off = distance > TOLERANCE
        terms = {"distance": np.minimum(distance / TOLERANCE, 1), "turning": self.rov.turning()}
        return Score((self.place == POINTS - 1) & ~is_off, is_off, terms)

    def progress(self) -> dict[str, np.ndarray]:
        return {"progress": self.place / (POINTS - 1)}

    def state(self) -> np.ndarray:
        ahead = points_at(self.path, self.place[:, None] + LOOK_AHEAD) - self.rov.pose[:, None, :3]
        return np.column_stack([self.rov.state(ahead), self.place / (POINTS - 1)])

    def goal(self) -> dict[str, np.ndarray]:
        return {"path": self._path_from_start}


class RovTrack(RovTask):
    REFEREE = TrackReferee
    GOAL_SPACES = {"to_path": gym.spaces.Box(-10, 10, (3 * len(LOOK_AHEAD),))}
    REWARD_WEIGHTS = {
        "progress": 30.0,  # Spread over the whole path.
        "distance": -0.03,  # Each step, at the edge of the corridor.
        "turning": -0.01,  # Per rad/s.
        "effort": -0.01,
        "success": 10.0,
        "failure": -5.0,  # Leaving the corridor.
    }

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self._place = np.zeros(self.num_worlds)  # By dead reckoning.

    def observe_goal(self, readings: Readings) -> dict[str, np.ndarray]:
        path = self.referee.goal()["path"]
        self._place[self.steps == 0] = 0
        advance_along(path, self.odometry.position, self._place)
        ahead = self.odometry.to_body(points_at(path, self._place[:, None] + LOOK_AHEAD))
        return {"to_path": ahead.reshape(self.num_worlds, -1)}
