"""BravoReach: bring the tool to a point and keep it there, touching nothing."""

import math
from collections.abc import Mapping
from typing import Any

import gymnasium as gym
import numpy as np

from uwsim.control.clearance import clearance
from uwsim.control.kinematics import tool_pose
from uwsim.envs.bravo_task import BravoTask
from uwsim.envs.interface import CONTROL_RATE
from uwsim.envs.sim.parts.arm import Bravo
from uwsim.envs.sim.parts.bench import Bench
from uwsim.envs.sim.parts.markers import Markers
from uwsim.envs.sim.parts.part import Part
from uwsim.envs.sim.referee import Randoms, Score, SimulatedReferee
from uwsim.errors import check_numbers
from uwsim.frames import turned
from uwsim.vehicles.bravo_data import LOWER_LIMITS, SHOULDER, TURRET, UPPER_LIMITS

TOLERANCE = 0.02  # m.
HOLD_STEPS = CONTROL_RATE
_NEAREST, _FARTHEST = 0.40, 0.72  # The goal, from the shoulder, m.
_WIDEST, _STEEPEST = math.radians(75), math.radians(55)  # To either side, and upwards.
_LOWEST = 0.08  # Above the table, m.
_SPREAD = np.radians([60, 30, 40, 60, 45, 90])  # Of the start, either side of home.
_LIMIT_ROOM, _BENCH_ROOM, _LEAST_TRIP = 0.1, 0.02, 0.1  # Of the start: rad, m, and m to the goal.
_TRIES = 4  # Starts that are drawn. If none will do, it is home.


class ReachReferee(SimulatedReferee):
    """The goal is reached when the tool has been within 2 cm of it for 1 s."""

    OPTIONS = ("goal",)

    def build(self) -> list[Part]:
        self.bench = Bench(self.site)
        self.arm = Bravo(self.site, self.bench.mount)
        self.point = self.memory(3)  # The goal, in the world.
        self._held_for = self.memory(dtype=int)  # Consecutive steps, counting this one.
        return [self.bench, self.arm, Markers(self.point[:, None], radius=TOLERANCE)]

    def check_options(self, options: Mapping[str, Any]) -> None:
        check_numbers("goal", options.get("goal", (0, 0, 0)), (3,), low=-1, high=1)

    def arrange(self, worlds: np.ndarray, randoms: Randoms, options: Mapping[str, Any]) -> None:
        shares = np.array([random.random(3 + 6 * _TRIES) for random in randoms])
        goals = self._draw_goals(*shares[:, :3].T)
        goals[:] = options.get("goal", goals)
        home = np.array(self.site.arm.home)
        low = np.maximum(home - _SPREAD, LOWER_LIMITS + _LIMIT_ROOM)
        high = np.minimum(home + _SPREAD, UPPER_LIMITS - _LIMIT_ROOM)
        starts = low + shares[:, 3:].reshape(-1, _TRIES, 6) * (high - low)
        trips = np.linalg.norm(tool_pose(starts).position - goals[:, None], axis=2)
        will_do = (clearance(starts, 0, self.bench.boxes) > _BENCH_ROOM) & (trips > _LEAST_TRIP)
        first = starts[np.arange(len(worlds)), will_do.argmax(axis=1)]
        self.arm.place(worlds, np.where(will_do.any(axis=1)[:, None], first, home), opening=0)
        self.point[worlds] = self.bench.origin + goals

    def score(self) -> Score:
        distance, has_hit = self._distance(), self.arm.hits_itself | self.arm.hits_surroundings
        self._held_for[:] = (self._held_for + 1) * ((distance <= TOLERANCE) & ~has_hit)
        return Score(self._held_for > HOLD_STEPS, has_hit, {"distance": np.tanh(distance / 0.1)})

    def progress(self) -> dict[str, np.ndarray]:
        distance = self._distance()
        return {
            "approach": -distance,
            "precision": -np.log(distance + TOLERANCE / 2),
            "hold": self._held_for / HOLD_STEPS,
        }

    def state(self) -> np.ndarray:
        """The way to the goal comes twice: the second is magnified, and levels off at 5 cm."""
        position, rotation = self.arm.tool
        to_goal = self.point - position
        near = to_goal / np.hypot(self._distance(), 0.05)[:, None]
        tool = position - self.bench.origin, rotation[:, :, 0]
        return np.column_stack(
            [to_goal, near, *tool, self.arm.state(), self._held_for / HOLD_STEPS]
        )

    def goal(self) -> dict[str, np.ndarray]:
        return {"goal_position": self.point - self.bench.origin}

    def _draw_goals(self, distance: np.ndarray, rise: np.ndarray, side: np.ndarray) -> np.ndarray:
        """Evenly through a shell about the shoulder, in the base frame, from shares of 0 to 1."""
        distance = np.cbrt(_NEAREST**3 + distance * (_FARTHEST**3 - _NEAREST**3))
        lowest = np.maximum((self.bench.boxes[0, 1, 2] + _LOWEST - SHOULDER[2]) / distance, -0.7)
        up = lowest + rise * (math.sin(_STEEPEST) - lowest)
        ahead = SHOULDER + distance[:, None] * np.c_[np.sqrt(1 - up**2), 0 * up, up]
        return TURRET + turned(ahead - TURRET, (2 * side - 1) * _WIDEST)

    def _distance(self) -> np.ndarray:
        return np.linalg.norm(self.point - self.arm.tool.position, axis=1)


class BravoReach(BravoTask):
    REFEREE = ReachReferee
    HAS_JAWS = False
    SIGNALS = ("joint_positions", "joint_velocities")
    GOAL_SPACES = {"goal_position": gym.spaces.Box(-1, 1, (3,))}  # In the arm's base frame.
    REWARD_WEIGHTS = {
        "approach": 2.0,  # Per metre that the tool nears the goal.
        "precision": 1.0,  # Each time that the distance falls by a factor of e.
        "distance": -0.03,  # Each step, levelling off beyond 0.1 m.
        "hold": 1.0,  # Spread over the second, and taken back on leaving the goal.
        "effort": -0.01,
        "success": 5.0,
        "failure": -5.0,  # Hitting the bench or itself.
    }
