"""Setting up and judging episodes from the simulator's truth."""

import abc
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from uwsim.envs.checks import check_rows
from uwsim.envs.interface import Verdict
from uwsim.envs.sim.conditions import WORLD_OPTIONS, draw_conditions, read_options
from uwsim.envs.sim.goal_pictures import GoalPictures
from uwsim.envs.sim.parts.part import Part
from uwsim.envs.sim.robot import SimulatedRobot
from uwsim.errors import InputError, check_choice
from uwsim.render.batch import Frame
from uwsim.scene.mesh import Mesh
from uwsim.site import Site

Randoms = Sequence[np.random.Generator]


class Score(NamedTuple):
    success: np.ndarray  # (N,) bool.
    failure: np.ndarray  # (N,) bool. Success overrules it.
    reward_terms: Mapping[str, np.ndarray] = {}  # Beside those of `progress`.


class SimulatedReferee(abc.ABC):
    """A task's referee fills in `build`, `arrange`, `score` and `state`, for all worlds at once.

    Attributes:
        OPTIONS: The reset options that `arrange` heeds.
    """

    OPTIONS: ClassVar[tuple[str, ...]] = ()

    def __init__(self, site: Site, settings: Any, num_worlds: int) -> None:
        self.site, self.settings, self.num_worlds = site, settings, num_worlds
        self._memories: list[np.ndarray] = []

    @abc.abstractmethod
    def build(self) -> Sequence[Part]:
        """The parts of the world, starting with the robot's base."""

    @abc.abstractmethod
    def arrange(self, worlds: np.ndarray, randoms: Randoms, options: Mapping[str, Any]) -> None:
        """Place things and choose goals in these worlds, each from its own generator."""

    @abc.abstractmethod
    def score(self) -> Score:
        """Called once after each control period."""

    @abc.abstractmethod
    def state(self) -> np.ndarray:
        """(N, columns) for the "state" observation."""

    def progress(self) -> dict[str, np.ndarray]:
        """Measures, (N,) each, whose gain over a step is a reward term of the same name."""
        return {}

    def check_options(self, options: Mapping[str, Any]) -> None:  # noqa: B027
        """Raise for a bad value in `OPTIONS`, while the running episodes are still whole."""

    def goal(self) -> dict[str, np.ndarray]:
        return {}

    def goal_images(self) -> np.ndarray:
        if self._pictures is None:
            raise InputError("this task observes no goal picture")
        return self._pictures.frames.rgb.copy()

    def __setattr__(self, name: str, value: Any) -> None:
        """Assigning to a `memory` writes into it, or resets would no longer reach it."""
        current: Any = vars(self).get(name)
        if any(current is each for each in vars(self).get("_memories", ())):
            np.copyto(current, value)
        else:
            super().__setattr__(name, value)

    def memory(self, *shape: int, dtype: type = float) -> np.ndarray:
        """An array with a row for each world, which each reset clears."""
        self._memories.append(np.zeros((self.num_worlds, *shape), dtype))
        return self._memories[-1]

    def show_goal(self, world: int, mesh: Mesh) -> None:
        """Make this object the world's goal picture, if the task observes one."""
        if self._pictures:
            self._pictures.take(world, mesh, self.world.conditions[world].seed)

    def attach(self, robot: SimulatedRobot, has_goal_picture: bool) -> None:
        self.robot, self.world = robot, robot.world
        self._pictures = GoalPictures(robot) if has_goal_picture else None
        self._progress = {name: np.array(rows, float) for name, rows in self.progress().items()}
        for name, rows in self._progress.items():
            check_rows(f"the referee's {name}", rows, (self.num_worlds,))
        heeded = [name for part in self.world.parts for name in part.OPTIONS]
        self._options = (*self.OPTIONS, *WORLD_OPTIONS, *heeded)

    def reset(self, worlds: np.ndarray, randoms: Randoms, options: Mapping[str, Any]) -> None:
        for key in options:
            check_choice("reset option", key, self._options)
        self.check_options(options)
        if not len(worlds):
            return
        fixed = read_options(self.site, options)
        self.world.begin(worlds, [draw_conditions(self.site, each, fixed) for each in randoms])
        for rows in self._memories:
            rows[worlds] = 0
        self.arrange(worlds, randoms, options)
        self.world.sim.forward(worlds)
        self.robot.start(worlds)
        for name, rows in self.progress().items():
            self._progress[name][worlds] = rows[worlds]

    def judge(self) -> Verdict:
        diverged = self.world.sim.diverged.copy()
        success, failure, terms = self.score()
        terms, measures = dict(terms), self.progress()
        for name, rows in {"success": success, "failure": failure, **terms, **measures}.items():
            check_rows(f"the referee's {name}", rows, diverged.shape)
        success, failure = np.asarray(success, bool), np.asarray(failure, bool)
        for name, rows in measures.items():
            terms[name] = rows - self._progress[name]
            self._progress[name][:] = rows
        if diverged.any():  # Such a world is back in the model's initial state.
            terms = {name: np.where(diverged, 0, rows) for name, rows in terms.items()}
        return Verdict(success & ~diverged, failure & ~success & ~diverged, diverged, terms)

    def frames(self) -> dict[str, Frame]:
        return self.robot.frames | ({"goal": self._pictures.frames} if self._pictures else {})

    def watch(self, view: str, size: tuple[int, int]) -> Frame:
        return self.robot.watch(view, size)
