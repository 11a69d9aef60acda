"""A task on a real robot, as a Gymnasium env."""

import abc
import contextlib
import os
import time
import weakref
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np

from uwsim.envs.gym_envs import TaskEnv
from uwsim.envs.ids import full_env_id, task_class
from uwsim.envs.task import Task
from uwsim.errors import InputError, check_choice, check_whole
from uwsim.hardware.emulators import Emulator
from uwsim.hardware.errors import DeviceError
from uwsim.hardware.promptness import prompt
from uwsim.hardware.recording import Recorder
from uwsim.hardware.referees.mirror import Mirror
from uwsim.hardware.referees.referee import RealReferee, read_goal_image
from uwsim.hardware.referees.sources import EmulatedOperator, Operator, Source
from uwsim.hardware.rigs import Rig
from uwsim.hardware.robot import RealRobot
from uwsim.site import Site

PathLike = str | os.PathLike[str]
_OWN_ARGUMENTS = ("task", "emulate", "referee", "goal_image", "recordings", "max_steps")


class RealEnv(TaskEnv, abc.ABC):
    """Making one connects to the robot, locks it, and begins a recording.

    Args:
        task: The name or id of a registered task.
        site: A site file, or a `Site`.
        emulate: True starts an emulator in the robot's place, and a mapping gives its quirks. An
            `Emulator` that is running already is used, and left running.
        referee: Who sets episodes up and judges them: "operator", "tracking", "emulator", or an
            object with the methods of `referees.sources.Source`. By default, the first, or the
            emulator if there is one.
        goal_image: A photograph of what to fetch. The reset option of that name changes it.
        recordings: The folder in which each run gets its own.
        max_steps: Of an episode. By default, the task's limit.
        given: The task's arguments, and any keys of the site.

    Attributes:
        recording: This run's folder.
    """

    TASK: ClassVar[str]
    SITE: ClassVar[Mapping[str, Any]] = {}  # Defaults that replace the task's.
    REFEREES: ClassVar[dict[str, type]] = {"operator": Operator, "emulator": EmulatedOperator}
    metadata = TaskEnv.metadata | {"render_modes": ["rgb_array"]}

    def __init__(
        self,
        task: str | None = None,
        site: Site | PathLike | None = None,
        *,
        emulate: bool | Mapping[str, Any] | Emulator = False,
        referee: str | Source | None = None,
        goal_image: PathLike | None = None,
        recordings: PathLike = "recordings",
        max_steps: int | None = None,
        render_mode: str | None = None,
        **given: Any,
    ) -> None:
        if not isinstance(emulate, bool | Mapping | Emulator):
            raise InputError(f"emulate must be True, False, quirks or an Emulator, not {emulate!r}")
        if not isinstance(recordings, str | os.PathLike):
            raise InputError(f"recordings must be a folder, not {recordings!r}; every run has one")
        if render_mode is not None:
            check_choice("render_mode", render_mode, self.metadata["render_modes"])
        spec = gym.spec(full_env_id(task or self.TASK))
        kind = task_class(spec.id)
        self._max_steps = check_whole("max_steps", max_steps or spec.max_episode_steps)
        self.site, settings = kind.configured(site, given, self.SITE, _OWN_ARGUMENTS)
        if settings.needs_truth:
            raise settings.refusal()
        if referee is None:
            referee = "operator" if emulate is False else "emulator"
        self._source = self._source_for(referee, emulate is not False)
        picture = read_goal_image(goal_image, settings.image_size) if goal_image else None
        needs_picture = kind.HAS_GOAL_PICTURE and settings.has_pictures
        if needs_picture and picture is None and emulate is False:
            raise InputError("this task observes a goal picture; give its file as goal_image")
        mirror = Mirror(kind, self.site, settings)
        self._check_robot(spec.name, mirror, kind, settings)

        with contextlib.ExitStack() as stack:
            self.emulator = emulate if isinstance(emulate, Emulator) else None
            if emulate is not False and not self.emulator:
                quirks = emulate if isinstance(emulate, Mapping) else {}
                self.emulator = stack.enter_context(Emulator(kind, self.site, settings, **quirks))
            if self.emulator:
                self.site = self.emulator.pointed_at(self.site)
            self._check_sensors(spec.name, kind.sensors(self.site, settings))
            observed = kind.CAMERAS * settings.has_pictures
            self._cameras = observed or kind.CAMERAS[:1] * bool(render_mode)
            rig = self._rig(self._cameras)
            self.robot = RealRobot(self.site, rig, observed, settings.image_size)
            self.referee = RealReferee(self, self._source, mirror, picture)
            super().__init__(kind(self.robot, self.referee, self.site, settings), render_mode)
            is_emulated = self.site.hardware.is_emulated
            header = {"robot": rig.robot, "task": spec.id, "settings": settings}
            header |= {"action_names": self.task.action_names, "is_emulated": is_emulated}
            file = None if isinstance(site, Site | None) else Path(site).expanduser()
            self._recorder = Recorder(Path(recordings), header, file, self.observation_space)
            self.recording: Path = stack.enter_context(contextlib.closing(self._recorder)).folder
            self.robot.connect(self.recording)
            stack.callback(self.robot.close)
            self._closer = weakref.finalize(self, stack.pop_all().close)  # It also runs at exit.
        self._last_step: float | None = None

    def enable(self) -> None:
        """Unlock the motors. Nothing moves before this, nor after a stop until it is repeated."""
        self._last_step = None
        self.robot.enable()

    def stop(self) -> None:
        """Go to neutral and lock the motors. Any thread may call it."""
        self.robot.stop()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        with self.robot.stopping_on_error():
            if self.robot.state["stop"]:
                self.robot.check_enabled()
            self.robot.rest()
            self.referee.seed, self._last_step = seed, None
            observation, info = super().reset(seed=seed, options=options)
            info |= self._times()
            self._recorder.reset(observation, info)
            return observation, info

    def step(self, action: np.ndarray) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        with self.robot.stopping_on_error(), prompt():
            self._check_alive()
            observation, reward, terminated, truncated, info = super().step(action)
            truncated |= bool(self.task.steps[0] >= self._max_steps)
            state = self.robot.state
            info |= {"overrun": self.robot.overrun, "is_manual": state["is_manual"]}
            info |= {"is_limited": bool(state["limits"]), **self._times()}
            taken = self.task.last_action[0].copy()
            self._recorder.step(taken, observation, reward, terminated, truncated, info)
            self._last_step = None if terminated or truncated else time.monotonic()
            if terminated or truncated:
                self.robot.rest()
            return observation, reward, terminated, truncated, info

    def render(self) -> Any:
        """The newest frame of the last camera observed, or else the task's first, at full size."""
        return self.robot.picture(self._cameras[-1]).value if self.render_mode else None

    def close(self) -> None:
        self._closer()

    @abc.abstractmethod
    def _check_robot(self, name: str, mirror: Mirror, kind: type[Task], settings: Any) -> None:
        """Raise if this robot cannot do the task."""

    @abc.abstractmethod
    def _check_sensors(self, name: str, needed: Sequence[str]) -> None: ...

    @abc.abstractmethod
    def _rig(self, cameras: Sequence[str]) -> Rig: ...

    def _source_for(self, referee: Any, is_emulated: bool) -> Source:
        if isinstance(referee, Source):
            return referee
        names = [name for name in self.REFEREES if is_emulated or name != "emulator"]
        check_choice("referee", referee, [*names, "an object with reset(env) and judge(env)"])
        return self.REFEREES[referee]()

    def _check_alive(self) -> None:
        gap = time.monotonic() - (self._last_step or time.monotonic())
        if gap > self.site.hardware.safety.hang_after:
            self.robot.stop(f"the policy hung: no step for {gap:.1f} s (see safety.hang_after)")
            self.robot.check_enabled()
        if self._recorder.failure:
            raise DeviceError(self._recorder.failure)

    def _times(self) -> dict[str, float]:
        return {f"{name}_time": when for name, when in self.robot.times.items()}
