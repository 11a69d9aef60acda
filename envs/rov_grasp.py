"""ROVGrasp: pick the goal object from among three, and drag it away (UMI-Underwater, IV-A)."""

import dataclasses
import math
from typing import Any

import gymnasium as gym
import numpy as np

from uwsim.envs.gym_envs import CONTROL_RATE, TaskEnv, TaskVectorEnv, check_render_mode
from uwsim.envs.interface import Referee, Robot, RovCommand
from uwsim.envs.sim.cameras import MASK_ROBOT, MAX_DEPTH, VIEWS
from uwsim.envs.sim.grasp_referee import STATE_LIMIT, STATE_SIZE, TARGET_RULES, GraspReferee
from uwsim.envs.sim.rov import SimulatedRov
from uwsim.envs.task import Task
from uwsim.errors import check_choice, check_whole
from uwsim.parallel import thread_count
from uwsim.settings import field_names
from uwsim.site import Site, load_site

ACTIONS = ("yaw", "forward", "vertical", "lateral", "open", "close")
OBS_MODES = ("rgb", "rgbd", "state")
MAX_WORLDS = 16384
_PICTURES = ("front", "top", "goal")
_PRESSED = 0.5  # "open" and "close" are buttons, which count as pressed above this.
_MAX_VEHICLE_DEPTH = 1000.0


@dataclasses.dataclass(frozen=True)
class GraspSettings:
    """The env's keyword arguments, beside `site` and any field of a `Site`.

    Attributes:
        obs_mode: "rgb" is what the real robot senses, "rgbd" adds true depth and masks, and
            "state" is the simulator's truth, with no rendering.
        image_size: Of observed pictures: a side, or (height, width).
        target: "goal" is a random object, and "center" the one nearest the top picture's centre.
        render_camera: What `render` shows: "chase", "front" or "top".
        render_size: Its (height, width).
    """

    obs_mode: str = "rgb"
    image_size: Any = 112
    target: str = "goal"
    render_camera: str = "chase"
    render_size: Any = (480, 640)

    def __post_init__(self) -> None:
        check_choice("obs_mode", self.obs_mode, OBS_MODES)
        check_choice("target", self.target, TARGET_RULES)
        check_choice("render_camera", self.render_camera, VIEWS)
        for name in ("image_size", "render_size"):
            size = getattr(self, name)
            sides = size if isinstance(size, tuple | list) and len(size) == 2 else (size, size)
            object.__setattr__(self, name, tuple(check_whole(name, s, 8, 4096) for s in sides))


class RovGrasp(Task):
    """The task as any robot can run it, with what a real one senses."""

    REWARD_WEIGHTS = {  # noqa: RUF012
        "approach": 2.0,  # Per metre that the claw nears the target.
        "grip": 1.0,  # On taking hold of it, and taken back on losing it.
        "drag": 5.0,  # Per metre of the retreat, up to the distance required.
        "success": 10.0,
        "failure": -5.0,  # Dragging the wrong object away, or leaving the work area.
    }

    def __init__(
        self, robot: Robot, referee: Referee, num_worlds: int, settings: GraspSettings
    ) -> None:
        self.settings = settings
        self.action_space = gym.spaces.Box(-1, 1, (len(ACTIONS),), np.float32)
        self.observation_space = self.make_observation_space()
        super().__init__(robot, referee, num_worlds)

    def make_observation_space(self) -> gym.Space[Any]:
        shape = (*self.settings.image_size, 3)
        return gym.spaces.Dict(
            {f"{name}_rgb": gym.spaces.Box(0, 255, shape, np.uint8) for name in _PICTURES}
            | {
                "compass": gym.spaces.Box(-1, 1, (2,)),
                "attitude": gym.spaces.Box(-math.pi, math.pi, (2,)),
                "vehicle_depth": gym.spaces.Box(0, _MAX_VEHICLE_DEPTH, (1,)),
            }
        )

    def command(self, actions: np.ndarray) -> RovCommand:
        opens, closes = (actions[:, 4:] > _PRESSED).T
        return RovCommand(sticks=actions[:, :4], claw=opens.astype(float) - closes)

    def observe(self) -> Any:
        readings = self.robot.read()
        return {f"{name}_rgb": image for name, image in readings.images.items()} | {
            "goal_rgb": self.referee.goal_images(),
            "compass": _columns(np.cos(readings.heading), np.sin(readings.heading)),
            "attitude": _columns(readings.roll, readings.pitch),
            "vehicle_depth": _columns(readings.depth.clip(0, _MAX_VEHICLE_DEPTH)),
        }

    def render(self, mode: str) -> np.ndarray:
        return self.robot.read().images["top"]


class SimulatedRovGrasp(RovGrasp):
    """The task in simulation, which can also show what no real robot senses."""

    robot: SimulatedRov
    referee: GraspReferee

    def __init__(self, site: Site, settings: GraspSettings, num_worlds: int, threads: int) -> None:
        image_size = None if settings.obs_mode == "state" else settings.image_size
        robot = SimulatedRov(site, num_worlds, 1 / CONTROL_RATE, image_size, threads)
        super().__init__(robot, GraspReferee(robot, settings.target), num_worlds, settings)

    def make_observation_space(self) -> gym.Space[Any]:
        mode, size = self.settings.obs_mode, self.settings.image_size
        if mode == "state":
            return gym.spaces.Box(-STATE_LIMIT, STATE_LIMIT, (STATE_SIZE + len(ACTIONS),))
        spaces: Any = super().make_observation_space()
        if mode == "rgbd":
            for name in _PICTURES:
                spaces[f"{name}_depth"] = gym.spaces.Box(0, MAX_DEPTH, size)
                spaces[f"{name}_mask"] = gym.spaces.Box(0, MASK_ROBOT, size, np.uint8)
        return gym.spaces.Dict(dict(spaces))

    def observe(self) -> Any:
        if self.settings.obs_mode == "state":
            return np.concatenate([self.referee.state(), self.last_action], 1, dtype=np.float32)
        observation = super().observe()
        if self.settings.obs_mode == "rgbd":
            for name, frame in (self.robot.frames | {"goal": self.referee.goals}).items():
                observation[f"{name}_depth"] = frame.depth.clip(0, MAX_DEPTH)
                observation[f"{name}_mask"] = frame.segmentation.clip(0).astype(np.uint8)
        return observation

    def render(self, mode: str) -> np.ndarray:
        frame = self.robot.watch(self.settings.render_camera, self.settings.render_size)
        return frame.rgb if mode == "rgb_array" else frame.depth


class RovGraspEnv(TaskEnv, gym.utils.EzPickle):
    """`uwsim/ROVGrasp-v0`. It starts no threads, so it survives a fork."""

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        gym.utils.EzPickle.__init__(self, render_mode, **settings)
        check_render_mode(render_mode)
        super().__init__(_simulated_task(1, 1, **settings), render_mode)


class RovGraspVectorEnv(TaskVectorEnv):
    """`uwsim/ROVGrasp-v0` in many worlds, on `threads` threads: by default, the whole budget."""

    def __init__(
        self,
        num_envs: int = 1,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        threads: int | None = None,
        **settings: Any,
    ) -> None:
        check_render_mode(render_mode)
        num_envs = check_whole("num_envs", num_envs, 1, MAX_WORLDS)
        task = _simulated_task(num_envs, thread_count(threads), **settings)
        super().__init__(task, max_episode_steps, render_mode)


def _simulated_task(num_worlds: int, threads: int, /, site: Any = None, **given: Any) -> Task:
    own = field_names(GraspSettings)
    for key in given:
        check_choice("argument", key, [*own, "site", *field_names(Site), "render_mode"])
    settings = GraspSettings(**{key: given.pop(key) for key in own if key in given})
    return SimulatedRovGrasp(load_site(site, **given), settings, num_worlds, threads)


def _columns(*columns: np.ndarray) -> np.ndarray:
    return np.array(columns, np.float32).T.copy()
