"""Gymnasium wrappers that write a dataset from an env's rollouts, an episode to a scene."""

import os
from typing import Any

import gymnasium as gym
import numpy as np

from uwsim.datasets.inputs import checked_size
from uwsim.datasets.model import Model, check_name
from uwsim.datasets.recorder import Recorder
from uwsim.datasets.settings import SceneSettings
from uwsim.datasets.studio import Studio
from uwsim.datasets.view import Thing, View
from uwsim.envs.sim.robot import SimulatedRobot
from uwsim.envs.task import Task
from uwsim.errors import InputError, check_choice, check_whole
from uwsim.frames import rigid


class _Rollouts:
    """The arguments are those of the wrappers.

    Args:
        camera: One of the robot's, or "chase". By default, the task's last.
        every: Steps between pictures.
        image_size: (height, width). By default, the camera's own.
        min_transmission, clean, augment: As for a `Dataset`.
        options: For the `Recorder`: formats, image_format, splits and append.
    """

    def __init__(
        self,
        env: Any,
        out: str | os.PathLike[str],
        camera: str | None = None,
        every: int = 1,
        image_size: Any = None,
        min_transmission: float = SceneSettings.min_transmission,
        clean: bool = False,
        augment: Any = None,
        **options: Any,
    ) -> None:
        task = getattr(env.unwrapped, "task", None)
        if not (isinstance(task, Task) and isinstance(robot := task.robot, SimulatedRobot)):
            raise InputError(
                "labels come from the simulator's truth, so wrap a simulated uwsim env"
            )
        self._task, self._robot, self._every = task, robot, check_whole("every", every)
        self._camera = camera or ["chase", *self._task.CAMERAS][-1]
        check_choice("camera", self._camera, ["chase", *robot.world.mounts])
        objects = [each for part in robot.world.parts for each in part.labelled()]
        if not objects:
            raise InputError("this task has no objects to label")
        for each in objects:
            check_name(each.name)
        self._models = {each.surface: Model(i, *each) for i, each in enumerate(objects, 1)}

        lens, self._sensor = robot.cameras.optics(self._camera)
        size = checked_size(image_size) or (lens.height, lens.width)
        rule = SceneSettings(min_transmission=min_transmission).min_transmission
        studio = Studio(lens.cropped_to(size[1], size[0]), rule, bool(clean), augment)
        self.recorder = Recorder(out, studio, list(self._models.values()), **options)
        self._episodes = np.full(self._task.num_worlds, -1)
        self._last_steps = self._episodes.copy()

    def record(self) -> None:
        episodes, steps = self._robot.world.episodes, self._task.steps
        is_new = episodes != self._episodes
        due = np.flatnonzero(is_new | ((steps != self._last_steps) & (steps % self._every == 0)))
        self._episodes, self._last_steps = episodes.copy(), steps.copy()
        if not len(due):
            return
        self._robot.pose_cameras(np.zeros(len(steps)), shows_markers=False)
        positions, rotations = self._robot.cameras.viewpoints(self._camera)
        for world in due.tolist():
            if is_new[world]:
                self.recorder.end_scene(world)
            self.recorder.add(self._view(world, positions[world], rotations[world]), world)

    def _view(self, world: int, eye: np.ndarray, axes: np.ndarray) -> View:
        cameras, conditions = self._robot.cameras, self._robot.world.conditions[world]
        things = []
        for each in cameras.scenes.instances[world]:
            if each["surface"] >= 0:
                surface = cameras.library[each["surface"]]
                pose = each["position"].astype(float), each["rotation"].astype(float)
                extras = {"casts_shadow": each["casts_shadow"], "model": self._models.get(surface)}
                things.append(Thing(surface, *pose, **extras))
        lamps = cameras.scenes.lamps[world].copy()
        lamps["position"] = (lamps["position"] - eye) @ axes
        lamps["direction"] = lamps["direction"] @ axes
        step = int(self._task.steps[world])
        return View(
            tuple(things),
            rigid(axes, eye),
            conditions.water,
            conditions.daylight,
            self._sensor,
            lamps,
            time=float(cameras.scenes.time[world]),
            seed=int(cameras.scenes.seed[world]),
            conditions={"place": self._task.site.place, "step": step},
        )


class _Recording:
    """What the two wrappers share. Its pictures are its own, so the env may observe anything."""

    env: Any

    def __init__(self, env: Any, out: str | os.PathLike[str], **options: Any) -> None:
        super().__init__(env)  # type: ignore[call-arg]
        self._rollouts = _Rollouts(env, out, **options)

    def reset(self, **arguments: Any) -> Any:
        result = self.env.reset(**arguments)
        self._rollouts.record()
        return result

    def step(self, action: Any) -> Any:
        result = self.env.step(action)
        self._rollouts.record()
        return result

    def close(self, **arguments: Any) -> None:
        """This indexes the set."""
        self._rollouts.recorder.close()
        self.env.close(**arguments)


class RecordLabels(_Recording, gym.Wrapper[Any, Any, Any, Any]):
    """For a single env."""


class RecordVectorLabels(_Recording, gym.vector.VectorWrapper):
    """For `gym.make_vec`'s native batch."""
