"""What a task is written over. A robot and a referee each have a simulated and a real side.

Every array has a first axis of worlds. A real robot is a batch of one.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from uwsim.render.batch import Frame

CONTROL_RATE = 10  # Hz.

# By channel, of which a robot takes those that it has:
#   "sticks"            (N, 4) in [-1, 1]: yaw left, forward, up and left.
#   "thrusters"         (N, thrusters) in [-1, 1].
#   "joint_velocities"  (N, 6) from base to wrist, rad/s.
#   "gripper"           (N, 1): 1 opens, -1 closes, and 0 leaves it where it is.
Command = Mapping[str, np.ndarray]

# (N, width) by the names of `uwsim.Sensors`.
Readings = Mapping[str, np.ndarray]


class Verdict(NamedTuple):
    success: np.ndarray  # (N,) bool.
    failure: np.ndarray  # (N,) bool: the episode is lost for good.
    aborted: np.ndarray  # (N,) bool: it cannot go on, through no fault of the policy.
    reward_terms: dict[str, np.ndarray]  # By name, (N,) each, before weighting.


class Robot(Protocol):
    """Takes commands, gives readings, and owns the clock."""

    def execute(self, command: Command) -> None:
        """Apply a command, and return when one control period has passed."""

    def read(self) -> Readings: ...

    def look(self) -> dict[str, np.ndarray]:
        """By camera, (N, H, W, 3) uint8 RGB."""

    def close(self) -> None: ...


class Referee(Protocol):
    """Sets each episode up and judges it, from knowledge that the policy does not have."""

    def reset(
        self, worlds: np.ndarray, randoms: Sequence[np.random.Generator], options: Mapping[str, Any]
    ) -> None:
        """Start new episodes in these worlds, each drawing from its own generator alone."""

    def judge(self) -> Verdict:
        """Called once after each control period."""

    def goal(self) -> dict[str, np.ndarray]:
        """What an operator would tell the policy of its episode."""

    def goal_images(self) -> np.ndarray:
        """(N, H, W, 3) uint8: what each world is to fetch, pictured on land."""


class Truth(Protocol):
    """What only a simulator can show."""

    def state(self) -> np.ndarray:
        """(N, columns)."""

    def frames(self) -> dict[str, Frame]:
        """The pictures last looked at, with their depth and masks."""

    def watch(self, view: str, size: tuple[int, int]) -> Frame: ...
