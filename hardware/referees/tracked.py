"""Episodes with no operator: external tracking resets the ROV, and the drag test judges it."""

import collections
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from uwsim.envs.grip_check import HELD_SHARE, GripCheck
from uwsim.envs.rov_grasp import RETREAT_DISTANCE, RETREAT_STEPS, RovGrasp
from uwsim.envs.task import Task
from uwsim.errors import InputError
from uwsim.frames import turned
from uwsim.hardware.referees.flight import fly_to, tracked_pose
from uwsim.hardware.referees.mirror import Mirror
from uwsim.hardware.referees.sources import CLAW_STEPS, work_claw
from uwsim.hardware.rigs import fence_of

if TYPE_CHECKING:
    from uwsim.hardware.env import RealEnv

_FARTHEST, _END_ROOM, _DROP_SPREAD = 1.4, 0.45, 0.25  # From the middle, from the fence, m.
_HEIGHTS = (0.35, 0.55)  # Of the start, m.


class Tracked:
    """A `Source`. The drag test cannot tell which object is held, so any counts as success."""

    def check_task(self, name: str, mirror: Mirror, kind: type[Task], settings: Any) -> None:
        self._grasps = issubclass(kind, RovGrasp)
        if not (self._grasps or mirror.has_only_robot):
            raise InputError(f"tracking cannot judge {name}; give a referee of your own")
        if self._grasps and not settings.has_pictures:
            raise InputError('the drag test needs the cameras; use obs_mode="rgb"')
        self._is_shut = True  # For all we know, it holds something.

    def reset(self, env: RealEnv) -> None:
        env.robot.check_enabled()
        if self._grasps:
            self._prepare_grasp(env)
        elif hull := env.referee.mirror.hull:
            fly_to(env.robot, hull.pose[0, :3].copy(), float(hull.heading[0]))
        env.robot.settle()

    def judge(self, env: RealEnv) -> bool | None:
        if not self._grasps:
            return None
        if gripper := env.robot.state["demand"].get("gripper", [0])[0]:
            self._is_shut = gripper < 0
        looks_held = self._grip.holds(env.robot.look(), self._is_shut)[0]
        if not self._is_shut:
            self._retreat.clear()
            return None
        position, heading = tracked_pose(env.robot)[::2]
        self._retreat.append((position, heading, looks_held))
        places, headings, holds = zip(*self._retreat, strict=True)
        astern = -turned(position - places[0], -np.array(headings[0]))[0]
        is_held = len(holds) > RETREAT_STEPS and holds[-1] and np.mean(holds) >= HELD_SHARE
        return True if is_held and astern >= RETREAT_DISTANCE else None

    def _prepare_grasp(self, env: RealEnv) -> None:
        """Drop any catch near the middle, then start from either end, facing it."""
        robot, random, fence = env.robot, env.np_random, fence_of(env.site)
        middle, half = fence.mean(axis=0), np.ptp(fence, axis=0) / 2
        height = min(random.uniform(*_HEIGHTS), env.site.surface_height - 0.2)
        position, _, heading = tracked_pose(robot)
        fly_to(robot, np.r_[position[:2], height], heading, is_rough=True)
        if self._is_shut:
            spot = middle + _DROP_SPREAD * random.uniform(-1, 1, 2)
            claw = turned(env.site.vehicle.claw.position[:2], np.array(heading))
            fly_to(robot, np.r_[spot - claw, height], heading, is_rough=True)
            work_claw(robot, 1)
        end = random.choice([-1, 1]) * min(half[0] - _END_ROOM, _FARTHEST)
        start = np.r_[middle[0] + end, middle[1] + half[1] * random.uniform(-0.25, 0.25), height]
        heading = math.atan2(*(middle - start[:2])[::-1]) + random.uniform(-0.12, 0.12)
        self._grip = GripCheck(env.site, env.task.settings.image_size)
        fly_to(robot, start, heading, gripper=self._empty_claw_lesson(env))
        self._is_shut = False
        self._retreat: collections.deque[Any] = collections.deque(maxlen=RETREAT_STEPS + 1)

    def _empty_claw_lesson(self, env: RealEnv) -> Callable[[int], float | None]:
        """On the way, it shuts the claw, shows the drag test how that looks, and opens it."""

        def gripper(step: int) -> float | None:
            stage = step // CLAW_STEPS
            if stage == 1:
                self._grip.learn_empty(env.robot.look())
            return (-1, -1, 1, None)[min(stage, 3)]

        return gripper
