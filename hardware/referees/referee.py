"""The `Referee` of a real robot."""

import os
import weakref
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from uwsim.cameras.pictures import cropped_to
from uwsim.envs.interface import Verdict
from uwsim.errors import InputError
from uwsim.hardware.referees.mirror import Mirror
from uwsim.hardware.referees.sources import EmulatedOperator, Source
from uwsim.io.images import read_image

if TYPE_CHECKING:
    from uwsim.hardware.env import RealEnv

_TASKS_OWN_TERMS = ("success", "failure", "effort")


class RealReferee:
    """A `Source` sets each episode up and may end it. So may the mirror, if it can judge the task.

    Reward terms that nothing can measure are zero.

    Attributes:
        seed, options: Those of the reset that is under way.
        terms: The last step's reward terms, which a source may fill in.
    """

    def __init__(
        self, env: RealEnv, source: Source, mirror: Mirror, picture: np.ndarray | None
    ) -> None:
        self.mirror = mirror
        self.seed: int | None = None
        self.options: dict[str, Any] = {}
        self.terms: dict[str, Any] = {}
        # With no cycle, an env that is dropped closes at once.
        self._env: RealEnv = weakref.proxy(env)
        self._source, self._given_picture = source, picture
        self._is_emulated = isinstance(source, EmulatedOperator)
        self._asks_mirror = mirror.can_judge(env.robot) and not self._is_emulated
        self._failures, self._is_failing = 0, False

    def reset(
        self, worlds: np.ndarray, randoms: Sequence[np.random.Generator], options: Mapping[str, Any]
    ) -> None:
        env, self.options = self._env, dict(options)
        settings = env.task.settings
        if "goal_image" in options:
            path = self.options.pop("goal_image")
            self._given_picture = read_goal_image(path, settings.image_size)
        self._count_failures()
        self.mirror.draw(randoms, self.options)
        self._source.reset(env)
        env.robot.rest()
        if self._asks_mirror:
            self.mirror.begin(env.robot)
        self._goal, self._picture = self.mirror.referee.goal(), self._given_picture
        if env.emulator and self._is_emulated:
            self._goal = {name: row[None] for name, row in env.emulator.goal().items()}
        needs_picture = env.task.HAS_GOAL_PICTURE and settings.has_pictures
        if env.emulator and needs_picture and self._picture is None:
            self._picture = env.emulator.goal_image(settings.image_size)

    def judge(self) -> Verdict:
        weighted = self._env.task.REWARD_WEIGHTS
        self.terms = {name: 0.0 for name in weighted if name not in _TASKS_OWN_TERMS}
        outcome = self._source.judge(self._env)
        if self._asks_mirror and (verdict := self.mirror.judge(self._env.robot)):
            self.terms |= verdict.reward_terms
            if outcome is None and (verdict.success[0] or verdict.failure[0]):
                outcome = bool(verdict.success[0])
        success, self._is_failing = bool(outcome), not outcome
        flags = np.array([[success], [outcome is not None and not success], [False]])
        terms = {name: np.reshape(value, 1) for name, value in self.terms.items()}
        return Verdict(flags[0], flags[1], flags[2], terms)

    def goal(self) -> dict[str, np.ndarray]:
        return self._goal

    def goal_images(self) -> np.ndarray:
        assert self._picture is not None  # The env refuses a task that would lack one.
        return self._picture[None].copy()

    def _count_failures(self) -> None:
        robot = self._env.robot
        self._failures = (self._failures + 1) * self._is_failing
        most = robot.site.hardware.safety.max_failed_episodes
        if robot.rig.is_unattended and self._failures >= most:
            self._failures, self._is_failing = 0, False
            robot.stop(f"no progress: {most} episodes in a row have failed")
            robot.check_enabled()


def read_goal_image(path: Any, size: tuple[int, int]) -> np.ndarray:
    """Upright as the camera was held, and cut to the observation's size."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"goal_image must be a picture's path, not {type(path).__name__}")
    return cropped_to(read_image(Path(path).expanduser(), "goal image", 4 * max(size)), size)
