"""A task's simulated referee, put to work on a real robot."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from uwsim.envs.interface import Verdict
from uwsim.envs.sim.parts.arm import Bravo
from uwsim.envs.sim.parts.bench import Bench
from uwsim.envs.sim.parts.hull import Hull
from uwsim.envs.sim.parts.markers import Markers
from uwsim.envs.sim.parts.tether import Cable
from uwsim.envs.sim.robot import SimulatedRobot
from uwsim.envs.sim.world import World
from uwsim.envs.task import Task
from uwsim.frames import quaternion_of, turned, wrapped
from uwsim.hardware.device.rov_limits import FIX_LIFE
from uwsim.hardware.robot import RealRobot
from uwsim.site import Site

_ONLY_WORLD = np.zeros(1, int)


class Mirror:
    """It draws each episode's start and goal, as in simulation. Where only the robot moves, it is
    posed as the real one is measured to be, and judges by the task's own rules.

    Attributes:
        hull, arm: Its part of that kind, if any. After a reset they are at the start.
        has_only_robot: Whether its world has nothing in it that we cannot measure.
    """

    def __init__(self, task: type[Task], site: Site, settings: Any) -> None:
        self.referee = task.REFEREE(site, settings, 1)
        self._world = world = World(site, self.referee.build(), 1, 1)
        self.referee.attach(SimulatedRobot(world, (), (), settings.image_size), False)
        self.hull = next((part for part in world.parts if isinstance(part, Hull)), None)
        self.arm = next((part for part in world.parts if isinstance(part, Bravo)), None)
        known = Hull | Cable | Bench | Bravo | Markers
        self.has_only_robot = all(isinstance(part, known) for part in world.parts)

    def can_judge(self, robot: RealRobot) -> bool:
        return self.has_only_robot and (not self.hull or robot.rig.fix is not None)

    def draw(self, randoms: Sequence[np.random.Generator], options: Mapping[str, Any]) -> None:
        self.referee.reset(_ONLY_WORLD, randoms, options)
        self._starts: tuple[np.ndarray, np.ndarray, np.ndarray] | None = None

    def begin(self, robot: RealRobot) -> None:
        """Take the robot's present place for the start."""
        self.judge(robot)

    def judge(self, robot: RealRobot) -> Verdict | None:
        """None while tracking has lost the ROV."""
        readings = robot.read()
        if self.arm:
            self.arm.place(_ONLY_WORLD, readings["joint_positions"], readings["jaw"][:, 0])
            self.arm.velocities[:] = readings["joint_velocities"]
        if self.hull:
            if not (fix := robot.fix()) or time.monotonic() - fix.time > FIX_LIFE:
                return None
            self._pose_hull(self.hull, fix.value, readings)
        self._world.sim.forward(_ONLY_WORLD)
        return self.referee.judge()

    def _pose_hull(self, hull: Hull, fix: dict[str, Any], readings: Any) -> None:
        """An ROV's goals are given from its start, so the real start is laid on the drawn one."""
        position = np.array([fix["position"]])
        if self._starts is None:
            self._starts = position, hull.pose[:, :3].copy(), wrapped(hull.heading - fix["heading"])
        real, drawn, turn = self._starts
        hull.pose[:, :3] = drawn + turned(position - real, turn)
        hull.pose[:, 3:] = quaternion_of(fix["heading"] + turn, readings["attitude"][0, 1])
        hull.velocity[:, :3] = turned(np.array([fix["velocity"]]), turn)
        hull.velocity[:, 3:] = readings.get("gyro", 0)
