"""Any task as a simulated Gymnasium env."""

import pkgutil
from typing import Any

import gymnasium as gym

from uwsim.envs.gym_envs import TaskEnv, TaskVectorEnv, check_render_mode
from uwsim.envs.sim.robot import SimulatedRobot
from uwsim.envs.sim.world import World
from uwsim.envs.task import Task
from uwsim.errors import check_choice, check_whole
from uwsim.parallel import thread_count

MAX_WORLDS = 16384


class SimulatedEnv(TaskEnv, gym.utils.EzPickle):
    """It starts no threads, so it survives a fork."""

    def __init__(
        self, task_class: type[Task] | str, render_mode: str | None = None, **settings: Any
    ) -> None:
        gym.utils.EzPickle.__init__(self, task_class, render_mode, **settings)
        check_render_mode(render_mode)
        super().__init__(_simulate(task_class, 1, 1, **settings), render_mode)


class SimulatedVectorEnv(TaskVectorEnv, gym.utils.EzPickle):
    """Many worlds, on `threads` threads: by default, the whole budget."""

    def __init__(
        self,
        task_class: type[Task] | str,
        num_envs: int = 1,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        threads: int | None = None,
        **settings: Any,
    ) -> None:
        arguments = task_class, num_envs, max_episode_steps, render_mode, threads
        gym.utils.EzPickle.__init__(self, *arguments, **settings)
        check_render_mode(render_mode)
        num_envs = check_whole("num_envs", num_envs, 1, MAX_WORLDS)
        task = _simulate(task_class, num_envs, thread_count(threads), **settings)
        super().__init__(task, max_episode_steps, render_mode)


def _simulate(
    task_class: type[Task] | str, num_worlds: int, threads: int, /, site: Any = None, **given: Any
) -> Task:
    task = pkgutil.resolve_name(task_class) if isinstance(task_class, str) else task_class
    site, settings = task.configured(site, given)
    referee = task.REFEREE(site, settings, num_worlds)
    world = World(site, referee.build(), num_worlds, threads)
    check_choice("render_camera", settings.render_camera, ["chase", *world.mounts])
    cameras = task.CAMERAS * settings.has_pictures
    robot = SimulatedRobot(world, task.sensors(site, settings), cameras, settings.image_size)
    referee.attach(robot, has_goal_picture=task.HAS_GOAL_PICTURE and settings.has_pictures)
    return task(robot, referee, site, settings, num_worlds, truth=referee)
