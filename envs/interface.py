"""The two things that a task is written over, each with a simulated and, in time, a real side.

Every array has a first axis of worlds. A real robot is a batch of one.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np


class RovCommand(NamedTuple):
    sticks: np.ndarray  # (N, 4) in [-1, 1]: yaw left, forward, up and left.
    claw: np.ndarray  # (N,): 1 opens, -1 closes, and 0 leaves it where it is.


class RovReadings(NamedTuple):
    """All that the real vehicle senses: no position, velocity or claw opening."""

    time: np.ndarray  # (N,) when they were sensed, on the robot's clock, s.
    images: dict[str, np.ndarray]  # By camera, (N, H, W, 3) uint8 RGB.
    heading: np.ndarray  # (N,) anticlockwise from world x, rad.
    roll: np.ndarray  # (N,) left side up, rad.
    pitch: np.ndarray  # (N,) nose down, rad.
    depth: np.ndarray  # (N,) below the surface, m.


class Verdict(NamedTuple):
    success: np.ndarray  # (N,) bool.
    failure: np.ndarray  # (N,) bool: the episode is lost for good.
    aborted: np.ndarray  # (N,) bool: it cannot go on, through no fault of the policy.
    reward_terms: dict[str, np.ndarray]  # By name, (N,) each, before weighting.


class Robot(Protocol):
    """Takes commands, gives readings, and owns the clock."""

    def execute(self, command: RovCommand) -> None:
        """Apply a command, and return when one control period has passed."""

    def read(self) -> RovReadings: ...

    def close(self) -> None: ...


class Referee(Protocol):
    """Sets each episode up and judges it, from knowledge that the policy does not have."""

    def reset(
        self, worlds: np.ndarray, randoms: Sequence[np.random.Generator], options: Mapping[str, Any]
    ) -> None:
        """Start new episodes in these worlds, each drawing from its own generator alone."""

    def judge(self) -> Verdict:
        """Called once after each control period."""

    def goal_images(self) -> np.ndarray:
        """(N, H, W, 3) uint8: what each world is to fetch, pictured on land."""
