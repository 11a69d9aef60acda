"""A task over N worlds. Gymnasium's single and vector envs are thin views of it."""

import abc
import copy
import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import gymnasium as gym
import numpy as np

from uwsim.envs import checks, observations
from uwsim.envs.controls import Control
from uwsim.envs.interface import Readings, Referee, Robot, Truth
from uwsim.errors import InputError, check_choice, check_whole
from uwsim.settings import field_names
from uwsim.site import Site, load_site


@dataclasses.dataclass(frozen=True)
class Settings:
    """An env's keyword arguments, beside `site` and any field of a `Site`.

    Attributes:
        obs_mode: "rgb" is what the real robot senses, "sensors" the same without pictures, "rgbd"
            adds true depth and masks, and "state" is the simulator's truth, with no rendering.
        image_size: Of observed pictures: a side, or (height, width).
        render_camera: What `render` shows: "chase", or one of the robot's cameras.
        render_size: Its (height, width).
    """

    obs_mode: str = "rgb"
    image_size: Any = 112
    render_camera: str = "chase"
    render_size: Any = (480, 640)

    def __post_init__(self) -> None:
        check_choice("obs_mode", self.obs_mode, observations.OBS_MODES)
        for name in ("image_size", "render_size"):
            size = getattr(self, name)
            sides = size if isinstance(size, tuple | list) and len(size) == 2 else (size, size)
            object.__setattr__(self, name, tuple(check_whole(name, s, 8, 4096) for s in sides))

    @property
    def has_pictures(self) -> bool:
        return self.obs_mode in ("rgb", "rgbd")

    @property
    def needs_truth(self) -> bool:
        return self.obs_mode in ("state", "rgbd")

    def refusal(self) -> InputError:
        """For a robot that is not simulated, if it `needs_truth`."""
        return InputError(
            f"only a simulator can give obs_mode {self.obs_mode!r}; choose from: rgb, sensors"
        )


class Outcome(NamedTuple):
    reward: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    info: dict[str, np.ndarray]


class Task(abc.ABC):
    """The episode logic that simulation and pool share. Spaces are those of one world.

    Attributes:
        REFEREE: The class that sets it up and judges it in simulation.
        REWARD_WEIGHTS: By the name of one of the referee's terms.
        SETTINGS: The class of its keyword arguments.
        SITE: Its defaults for the keys of a site file, on top of its base class's.
        CAMERAS, SIGNALS: What it observes of the robot; see `observations.SIGNALS`.
        HAS_GOAL_PICTURE: Whether it observes "goal_rgb".
        GOAL_SPACES: Of any other keys that `observe_goal` gives.
    """

    REFEREE: ClassVar[type]
    REWARD_WEIGHTS: ClassVar[Mapping[str, float]]
    SETTINGS: ClassVar[type[Settings]] = Settings
    SITE: ClassVar[Mapping[str, Any]] = {}
    CAMERAS: ClassVar[tuple[str, ...]]
    SIGNALS: ClassVar[tuple[str, ...]]
    HAS_GOAL_PICTURE: ClassVar[bool] = False
    GOAL_SPACES: ClassVar[Mapping[str, gym.spaces.Box]] = {}

    def __init__(
        self,
        robot: Robot,
        referee: Referee,
        site: Site,
        settings: Any,
        num_worlds: int = 1,
        truth: Truth | None = None,
    ) -> None:
        self.robot, self.referee, self._truth = robot, referee, truth
        self.site, self.settings, self.num_worlds = site, settings, num_worlds
        self._controls = self.controls(site, settings)
        self.action_names = tuple(name for each in self._controls for name in each.names)
        self.action_space = gym.spaces.Box(-1, 1, (len(self.action_names),), np.float32)
        self.steps = np.zeros(num_worlds, int)
        self.last_action = np.zeros((num_worlds, len(self.action_names)), np.float32)
        self._is_reset = np.zeros(num_worlds, bool)
        self.observation_space = self._observation_space()

    @classmethod
    @abc.abstractmethod
    def controls(cls, site: Site, settings: Any) -> Sequence[Control]:
        """What its actions mean, in their order."""

    @classmethod
    def sensors(cls, site: Site, settings: Any) -> list[str]:
        """Those that its robot must have."""
        for key in cls.SIGNALS:
            check_choice("signal", key, observations.SIGNALS)
        observed = () if settings.obs_mode == "state" else cls.SIGNALS
        needed = {name for control in cls.controls(site, settings) for name in control.sensors}
        return sorted(needed | {observations.SIGNALS[key].sensor for key in observed})

    @classmethod
    def site_defaults(cls) -> dict[str, Any]:
        """Its `SITE`, over those of the classes that it derives from."""
        return {k: v for kind in cls.__mro__[::-1] for k, v in vars(kind).get("SITE", {}).items()}

    @classmethod
    def configured(
        cls,
        site: Any,
        given: Mapping[str, Any],
        defaults: Mapping[str, Any] = {},
        others: Sequence[str] = (),
    ) -> tuple[Site, Any]:
        """Its site and settings, from an env's keyword arguments.

        Args:
            defaults: For the site, over the task's own.
            others: The env's remaining arguments, to suggest for a misspelt one.
        """
        own, keys = field_names(cls.SETTINGS), field_names(Site)
        for key in given:
            check_choice("argument", key, [*own, "site", *keys, "render_mode", *others])
        settings = cls.SETTINGS(**{key: value for key, value in given.items() if key in own})
        changes = {key: value for key, value in given.items() if key not in own}
        return load_site(site, {**cls.site_defaults(), **defaults}, **changes), settings

    def observe_goal(self, readings: Readings) -> dict[str, np.ndarray]:
        """By default, the referee's goal as it is."""
        return self.referee.goal()

    def reset(
        self,
        worlds: np.ndarray,
        randoms: Sequence[np.random.Generator],
        options: Mapping[str, Any] | None = None,
    ) -> None:
        if not isinstance(options, Mapping | None):
            raise InputError(f"options must be a mapping, not {options!r}")
        if not self._is_reset.all() and len(worlds) < self.num_worlds:
            raise gym.error.ResetNeeded("the first reset must be of every world")
        self.referee.reset(worlds, randoms, options or {})
        self.steps[worlds], self.last_action[worlds], self._is_reset[worlds] = 0, 0, True

    def step(self, actions: Any, shape: tuple[int, ...]) -> Outcome:
        """`shape` is what the caller's actions must have."""
        self.check_reset("step")
        self.last_action[:] = self._checked(actions, shape)
        command: dict[str, np.ndarray] = {}
        start = 0
        for control in self._controls:
            own = self.last_action[:, start : start + len(control.names)]
            command |= control.command(own, self.robot)
            start += len(control.names)
        self.robot.execute(command)
        self.steps += 1
        verdict = self.referee.judge()
        terms = {"effort": self._effort()} | verdict.reward_terms
        terms |= {"success": verdict.success, "failure": verdict.failure}
        checks.check_terms(terms, self.REWARD_WEIGHTS, verdict.reward_terms)
        info = {"is_success": verdict.success, "aborted": verdict.aborted}
        reward = np.zeros(self.num_worlds)
        for name, weight in self.REWARD_WEIGHTS.items():
            info[f"reward_{name}"] = weight * terms[name].astype(float)
            reward += info[f"reward_{name}"]
        if not np.isfinite(reward).all():
            checks.check_finite(info)
        return Outcome(reward, verdict.success | verdict.failure, verdict.aborted.copy(), info)

    def observe(self) -> Any:
        """Every world's observation, in new arrays."""
        if self.settings.obs_mode == "state":
            state = np.concatenate([self.truth.state(), self.last_action], 1, dtype=np.float32)
            checks.check_finite({"state": state})
            return state.clip(-observations.STATE_LIMIT, observations.STATE_LIMIT, out=state)
        readings = self.robot.read()
        observation = observations.observe_signals(self.SIGNALS, readings)
        observation |= checks.checked_goal(
            self.observe_goal(readings), self.GOAL_SPACES, self.steps == 0
        )
        if self.settings.has_pictures:
            observation |= {f"{name}_rgb": image for name, image in self.robot.look().items()}
            if self.HAS_GOAL_PICTURE:
                observation["goal_rgb"] = self.referee.goal_images()
        if self.settings.obs_mode == "rgbd":
            for name, frame in self.truth.frames().items():
                observation |= observations.observe_depth_and_mask(name, frame)
        return observation

    def render(self, mode: str) -> np.ndarray:
        """(N, ...) pictures for people to watch."""
        if self._truth is None:
            return self.robot.look()[self.CAMERAS[-1]]
        frame = self._truth.watch(self.settings.render_camera, self.settings.render_size)
        return frame.rgb if mode == "rgb_array" else frame.depth

    @property
    def truth(self) -> Truth:
        if self._truth is None:
            raise self.settings.refusal()
        return self._truth

    def check_reset(self, call: str) -> None:
        if not self._is_reset.all():
            raise gym.error.ResetNeeded(f"call reset() before {call}()")

    def _observation_space(self) -> gym.Space[Any]:
        mode, limit = self.settings.obs_mode, observations.STATE_LIMIT
        if self.settings.needs_truth:
            state = self.truth.state()
            checks.check_rows(
                "state()", state, (self.num_worlds, np.size(state) // self.num_worlds)
            )
            columns = state.shape[1] + len(self.action_names)
        if mode == "state":
            return gym.spaces.Box(-limit, limit, (columns,))
        spaces: dict[str, Any] = {**observations.signal_spaces(self.SIGNALS), **self.GOAL_SPACES}
        if self.settings.has_pictures:
            for name in self.CAMERAS + ("goal",) * self.HAS_GOAL_PICTURE:
                spaces |= observations.picture_spaces(name, self.settings.image_size, mode)
        return gym.spaces.Dict(copy.deepcopy(spaces))

    def _effort(self) -> np.ndarray:
        """The mean square of the action."""
        return np.einsum("ij,ij->i", self.last_action, self.last_action) / len(self.action_names)

    def _checked(self, actions: Any, shape: tuple[int, ...]) -> np.ndarray:
        try:
            array = np.asarray(actions, float)
        except TypeError, ValueError:
            raise InputError(
                f"an action must be numbers of shape {shape}, not {actions!r}"
            ) from None
        if array.shape != shape:
            raise InputError(f"the action must have shape {shape}, not {array.shape}")
        if not np.isfinite(array).all():
            index = np.argwhere(~np.isfinite(array))[0].tolist()
            raise InputError(f"the action must be finite, but holds {array[*index]} at {index}")
        return np.minimum(np.maximum(array, -1), 1)
