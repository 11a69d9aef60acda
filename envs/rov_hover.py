"""ROVHover: go to a station nearby, and keep it in a current."""

import math
from collections.abc import Mapping
from typing import Any

import gymnasium as gym
import numpy as np

from uwsim.envs.interface import CONTROL_RATE, Readings
from uwsim.envs.rov_task import RovTask
from uwsim.envs.sim.parts.hull import Hull
from uwsim.envs.sim.parts.markers import Markers
from uwsim.envs.sim.parts.part import Part
from uwsim.envs.sim.referee import Randoms, Score, SimulatedReferee
from uwsim.frames import turned

TOLERANCE = 0.1  # m.
HOLD_STEPS = 10 * CONTROL_RATE
LOST = 2.0  # m from the station.
_NEAREST, _FARTHEST, _HIGHEST = 0.3, 0.8, 0.3  # The start, from the station, m.


class HoverReferee(SimulatedReferee):
    """The station is kept when the vehicle's origin has been within 10 cm of it for 10 s."""

    def build(self) -> list[Part]:
        self.rov = Hull(self.site, self.settings.has_autopilot)
        # No wall, floor or surface is near enough to the station to hold the vehicle there.
        self._room = self.rov.room(margin=1.5 * TOLERANCE, least_length=2 * _NEAREST)
        self.station = self.memory(3)
        self._station_from_start = self.memory(3)
        self._held_for = self.memory(dtype=int)  # Consecutive steps, counting this one.
        return [self.rov, Markers(self.station[:, None], radius=0.03)]

    def arrange(self, worlds: np.ndarray, randoms: Randoms, options: Mapping[str, Any]) -> None:
        shares = np.array([random.random(7) for random in randoms])
        spot, (distance, bearing, rise, heading) = shares[:, :3], shares[:, 3:].T
        heading, (low, high) = 2 * math.pi * heading, self._room
        ahead = np.c_[_NEAREST + distance * (_FARTHEST - _NEAREST), 0 * rise, 2 * rise - 1]
        offset = turned(ahead * (1, 1, _HIGHEST), 2 * math.pi * bearing).clip(
            low - high, high - low
        )
        # In a narrow pool, what does not fit across goes along.
        least = np.sqrt(np.maximum(_NEAREST**2 - offset[:, 1] ** 2, 0))
        offset[:, 0] = np.copysign(np.maximum(np.abs(offset[:, 0]), least), offset[:, 0])
        start = low - np.minimum(offset, 0) + spot * (high - low - np.abs(offset))
        self.rov.place(worlds, start, heading)
        self.station[worlds] = start + offset
        self._station_from_start[worlds] = turned(offset, -heading)

    def score(self) -> Score:
        distance = self._distance()
        self._held_for[:] = (self._held_for + 1) * (distance <= TOLERANCE)
        terms = {"distance": np.tanh(distance / 0.3), "turning": self.rov.turning()}
        return Score(self._held_for > HOLD_STEPS, distance > LOST, terms)

    def progress(self) -> dict[str, np.ndarray]:
        return {"approach": -self._distance(), "hold": self._held_for / HOLD_STEPS}

    def state(self) -> np.ndarray:
        to_station = self.station - self.rov.pose[:, :3]
        return np.column_stack([self.rov.state(to_station), self._held_for / HOLD_STEPS])

    def goal(self) -> dict[str, np.ndarray]:
        return {"station": self._station_from_start}

    def _distance(self) -> np.ndarray:
        return np.linalg.norm(self.station - self.rov.pose[:, :3], axis=1)


class RovHover(RovTask):
    REFEREE = HoverReferee
    GOAL_SPACES = {"to_station": gym.spaces.Box(-10, 10, (3,))}
    REWARD_WEIGHTS = {
        "approach": 5.0,  # Per metre that it nears the station.
        "distance": -0.1,  # Each step, levelling off beyond 0.3 m.
        "hold": 2.0,  # Spread over the 10 s, and taken back on leaving the station.
        "turning": -0.02,  # Per rad/s.
        "effort": -0.01,
        "success": 10.0,
        "failure": -10.0,  # Drifting 2 m away.
    }

    def observe_goal(self, readings: Readings) -> dict[str, np.ndarray]:
        station = self.referee.goal()["station"]
        return {"to_station": self.odometry.to_body(station[:, None])[:, 0]}
