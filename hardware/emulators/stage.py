"""A task's world and referee, stepped in real time instead of by a policy."""

import collections
import threading
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from gymnasium.utils import seeding

from uwsim.envs.sim.goal_pictures import GoalPictures
from uwsim.envs.sim.parts.arm import Bravo
from uwsim.envs.sim.parts.hull import Hull
from uwsim.envs.sim.referee import Randoms
from uwsim.envs.sim.robot import PERIOD, SimulatedRobot
from uwsim.envs.sim.world import TIMESTEP, World
from uwsim.envs.task import Task
from uwsim.errors import InputError
from uwsim.hardware.device.mailbox import Mailbox
from uwsim.hardware.emulators.quirks import Quirks
from uwsim.scene.mesh import Mesh
from uwsim.sensors.instruments import Instruments
from uwsim.site import Site
from uwsim.water import GRAVITY

STEP = 0.02  # s.
ONLY = np.zeros(1, int)
_STEPS_PER_VERDICT = round(PERIOD / STEP)
_KEPT_STEPS = round(12 / STEP)  # Of poses, for the longest delay of the video.


def is_rov_task(task: type[Task], site: Site, settings: Any) -> bool:
    """Whether its robot is the ROV, or else the arm on its bench."""
    parts = task.REFEREE(site, settings, 1).build()
    hull = next((part for part in parts if isinstance(part, Hull)), None)
    if (hull is not None) == any(isinstance(part, Bravo) for part in parts):
        raise InputError(f"{task.__name__} cannot be emulated: it needs one ROV or one arm, alone")
    if hull and not hull.has_autopilot:
        raise InputError('the ROV\'s SDK has no command for one thruster; use control="sticks"')
    return hull is not None


class Stage:
    """One world. Hold `lock` to change it, and before that `scenery` to change its episode.

    Attributes:
        readings: Of its sensors, with their errors.
        past: Pairs of a time and the poses of what is drawn, the newest last.
        on_arrange: Lets the robot undo what the referee has done to it.
    """

    def __init__(
        self,
        task: type[Task],
        site: Site,
        settings: Any,
        quirks: Quirks,
        seed: int,
        verdict: Mailbox,
    ) -> None:
        stage = self

        class Referee(task.REFEREE):  # type: ignore[name-defined]
            def arrange(self, worlds: np.ndarray, randoms: Randoms, options: Any) -> None:
                super().arrange(worlds, randoms, options)
                stage.on_arrange()

            def show_goal(self, world: int, mesh: Mesh) -> None:
                stage._goal_mesh = mesh

        self.referee, self.quirks, self.seed = Referee(site, settings, 1), quirks, seed
        self.world = World(site, self.referee.build(), 1, 1)
        self.referee.attach(SimulatedRobot(self.world, (), (), (8, 8)), has_goal_picture=False)
        self.lock, self.scenery = threading.RLock(), threading.Lock()
        self.on_arrange: Callable[[], None] = lambda: None
        self.past: collections.deque[tuple[float, np.ndarray]] = collections.deque(
            maxlen=_KEPT_STEPS
        )
        self.episode, self._mailbox, self._random = -1, verdict, seeding.np_random(seed)[0]
        self._goal_camera = task.CAMERAS[-1:]
        self._goal_mesh: Mesh | None = None
        self._goal_pictures: dict[tuple[int, int], GoalPictures] = {}
        widths = {name: rows.shape[1] for name, rows in self._sense().items()}
        self._instruments = Instruments(site.sensors, widths, 1, STEP)

    def part(self, kind: type) -> Any:
        return next(part for part in self.world.parts if isinstance(part, kind))

    def reset(self, seed: int | None, options: Mapping[str, Any]) -> None:
        """Without a seed, it draws on from the last, as an env does."""
        if seed is not None:
            self._random = seeding.np_random(seed)[0]
        self.referee.reset(ONLY, [self._random], options)
        self.episode, self._steps = self.episode + 1, 0
        self._ending = dict.fromkeys(("success", "failure", "aborted"), False)
        self._totals: dict[str, float] = collections.defaultdict(float)
        self.forget()
        self._post()

    def forget(self) -> None:
        """Make the present the whole past, after a jump. The sensors keep their biases."""
        self.world.sim.forward()
        self._instruments.start(ONLY, self.seed, self._sense(), self.quirks.sensor_delay)
        self.readings = self._read()
        self.past.clear()
        self.past.append((-np.inf, self.world.poses()))

    def advance(self, command: Mapping[str, np.ndarray], end: float) -> None:
        """One step, which ends at this time."""
        for part in self.world.parts:
            part.drive(command)
        self.world.sim.step(round(STEP / TIMESTEP))
        if self.world.sim.diverged[0]:  # It is back in the model's initial state.
            self._end(aborted=True)
            self.world.begin(ONLY, [self.world.conditions[0]])
            self.referee.arrange(ONLY, [self._random], {})
            self.forget()
        self._instruments.push(self._sense())
        self.readings = self._read()
        self.past.append((end, self.world.poses()))
        self._steps += 1
        if self._steps % _STEPS_PER_VERDICT == 0:
            verdict = self.referee.judge()
            self._end(success=bool(verdict.success[0]), failure=bool(verdict.failure[0]))
            for name, rows in verdict.reward_terms.items():
                self._totals[name] += float(rows[0])
            self._post()

    def goal(self) -> dict[str, np.ndarray]:
        return {name: np.array(rows[0]) for name, rows in self.referee.goal().items()}

    def goal_image(self, size: tuple[int, int]) -> np.ndarray:
        if self._goal_mesh is None:
            raise InputError("this task has no goal picture")
        if size not in self._goal_pictures:
            robot = SimulatedRobot(self.world, (), self._goal_camera, size)
            self._goal_pictures = {size: GoalPictures(robot)}
        pictures = self._goal_pictures[size]
        pictures.take(0, self._goal_mesh, self.world.conditions[0].seed)
        return np.array(pictures.frames.rgb[0])

    def _end(self, **ending: bool) -> None:
        if not any(self._ending.values()):
            self._ending |= ending

    def _post(self) -> None:
        self._mailbox.post({"episode": self.episode, **self._ending, "totals": dict(self._totals)})

    def _read(self) -> dict[str, np.ndarray]:
        return {name: rows[0] for name, rows in self._instruments.read().items()}

    def _sense(self) -> dict[str, np.ndarray]:
        truth = {name: rows for part in self.world.parts for name, rows in part.sense().items()}
        if "accelerometer" in truth:  # The hull takes each step for a whole control period.
            ((roll, pitch),) = truth["attitude"]
            up = -np.sin(pitch), np.sin(roll) * np.cos(pitch), np.cos(roll) * np.cos(pitch)
            gravity = GRAVITY * np.array(up)
            truth["accelerometer"] = gravity + (truth["accelerometer"] - gravity) * PERIOD / STEP
        return truth
