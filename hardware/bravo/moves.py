"""Taking the arm to a pose, round whatever is in the way. It works on any `Robot`."""

import itertools
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from uwsim.control.joint_paths import GAIN, find_path, velocities_towards
from uwsim.envs.interface import CONTROL_RATE, Robot
from uwsim.errors import InputError, check_numbers
from uwsim.hardware.bravo.fence import Fence
from uwsim.hardware.errors import DeviceError
from uwsim.site import Site
from uwsim.vehicles import bravo_data as data

_WALL = 1.0  # The thickness given to the floor and the walls, m.
_SPARE, _LEAST_SPARE = 0.02, 0.003  # That a path keeps beyond the margin, where it can, m.
_AT_CORNER, _AT_GOAL, _ASTRAY = 0.008, 0.003, 0.05  # rad.
_AT_OPENING = 0.003  # m.
_PROGRESS = 0.001  # rad or m, within...
_PATIENCE = 3 * CONTROL_RATE  # ...this many steps.
_MOST_PLANS = 5  # Not counting those after a person has taken over.


def obstacle_boxes(site: Site) -> np.ndarray:
    """(n, 2, 3) in the arm's base frame: bench, floor, walls, and `hardware.arm.obstacles`."""
    arm, bounds = site.arm, site.make_place().bounds
    inside = np.c_[bounds, (0, site.surface_height + site.pool.freeboard)]
    outside = inside + _WALL * np.array([(-1, -1, -1), (1, 1, 0)])
    slabs = []
    for side, axis in [(0, 2), *itertools.product((0, 1), (0, 1) * (site.place == "pool"))]:
        slabs.append(outside.copy())
        slabs[-1][1 - side, axis] = inside[side, axis]
    origin = np.add(arm.base_position, (0, 0, arm.table_height))
    given = np.reshape(site.hardware.arm.obstacles, (-1, 2, 3))
    return np.concatenate([arm.bench_boxes, slabs - origin, given])


def move_to(robot: Robot, site: Site, angles: ArrayLike, opening: float | None = None) -> None:
    """Go to these joint angles, and then work the jaws. Jaws that close on something stop there.

    It waits while a person has taken over, and goes on from wherever they leave the arm.

    Raises:
        InputError: The pose is beyond a limit, or there is no clear way to it. Nothing has moved.
        DeviceError: The arm makes no progress.
    """
    goal = check_numbers("angles", angles, (6,))
    if opening is not None:
        opening = float(
            check_numbers("opening", opening, low=-0.001, high=data.MAX_OPENING + 0.001)
        )
    mover = _Mover(robot, site)
    for _ in range(_MOST_PLANS):
        if mover.try_for(goal, opening):
            return
    raise DeviceError("the arm keeps straying from its path; check its joints' signs and its link")


class _Mover:
    def __init__(self, robot: Robot, site: Site) -> None:
        self._robot, self._fence = robot, Fence(site.hardware.arm, obstacle_boxes(site))
        self._speed = min(site.arm.joint_speed, site.hardware.arm.max_joint_speed)
        facts = getattr(robot, "facts", {})  # A simulated robot has only the model's limits.
        self._lower = np.array(facts.get("lower_limits", data.LOWER_LIMITS))
        self._upper = np.array(facts.get("upper_limits", data.UPPER_LIMITS))
        self._jaw_limits = facts.get("jaw_limits", (0, data.MAX_OPENING))
        self._was_taken_over = False

    def try_for(self, goal: np.ndarray, opening: float | None) -> bool:
        """False if the arm strayed from its path by itself."""
        while True:
            self._was_taken_over = False
            corners = self._plan(goal, opening)[:-1]
            legs = [*((corner, _AT_CORNER) for corner in corners), (goal, _AT_GOAL)]
            has_arrived = all(self._follow(*leg) for leg in legs)
            if has_arrived and opening is not None:
                self._work_jaws(np.clip(opening, *self._jaw_limits))
            self._execute()
            if not self._was_taken_over:
                return has_arrived

    def _plan(self, goal: np.ndarray, final_opening: float | None) -> list[np.ndarray]:
        (start, opening), fence = self._read(), self._fence
        for i in np.flatnonzero(np.abs(goal - goal.clip(self._lower, self._upper)) > _AT_GOAL / 2):
            raise InputError(
                f"the arm cannot put its {data.JOINTS[i]} joint at {goal[i]:.3f} rad; its limits "
                f"are {self._lower[i]:.3f} and {self._upper[i]:.3f}"
            )
        at_goal = fence.room(goal, opening)
        at_last = fence.room(goal, opening if final_opening is None else final_opening)
        pose = f"({', '.join(f'{angle:.0f}' for angle in np.degrees(goal))}) degrees"
        for limit in np.flatnonzero(np.minimum(at_goal, at_last) < 0):
            raise InputError(
                f"at {pose} the arm would break its {fence.names[limit]} limit; choose another "
                "pose, or see obstacles, margin and workspace under hardware.arm"
            )
        spare = np.minimum(fence.room(start, opening).clip(_LEAST_SPARE, _SPARE), at_goal)
        path = find_path(
            start, goal, lambda poses: fence.room(poses, opening) - spare, self._lower, self._upper
        )
        if path is None:
            raise InputError(
                f"found no clear way for the arm to {pose}; take over and move it nearer, or see "
                "obstacles, margin and workspace under hardware.arm"
            )
        return path

    def _follow(self, end: np.ndarray, near: float) -> bool:
        """False if the arm left the line."""
        start, progress = self._read()[0], _Progress()
        line = end - start
        while (left := np.abs(end - (angles := self._read()[0])).max()) > near:
            along = np.clip((angles - start) @ line / max(line @ line, 1e-12), 0, 1)
            if self._was_taken_over or np.abs(start + along * line - angles).max() > _ASTRAY:
                return False
            if progress.has_stalled(left):
                joint = data.JOINTS[np.abs(end - angles).argmax()]
                raise self._stuck(f"the arm's {joint} joint is {left:.2f} rad short of its goal")
            self._execute(velocities_towards(angles[None], end, self._speed)[0])
        return True

    def _work_jaws(self, wanted: float) -> None:
        progress = _Progress()
        while abs(left := wanted - self._read()[1]) > _AT_OPENING and not self._was_taken_over:
            if progress.has_stalled(abs(left)):
                if left < 0:
                    return
                raise self._stuck(f"the jaws are {1000 * left:.0f} mm short of their opening")
            self._execute(gripper=np.clip(GAIN * left / data.JAW_SPEED, -1, 1))

    def _execute(self, velocities: ArrayLike = (0,) * 6, gripper: float = 0.0) -> None:
        command = {
            "joint_velocities": np.array([velocities], float),
            "gripper": np.array([[gripper]]),
        }
        self._robot.execute(command)
        while self._state().get("is_manual"):
            self._was_taken_over = True
            self._robot.execute({channel: 0 * rows for channel, rows in command.items()})

    def _stuck(self, what: str) -> DeviceError:
        limits = ", ".join(self._state().get("limits", ()))
        self._execute()
        return DeviceError(f"no progress: {what}" + f" (limited by: {limits})" * bool(limits))

    def _read(self) -> tuple[np.ndarray, float]:
        readings = self._robot.read()
        return readings["joint_positions"][0].astype(float), float(readings["jaw"][0, 0])

    def _state(self) -> dict[str, Any]:
        return getattr(self._robot, "state", {})


class _Progress:
    def __init__(self) -> None:
        self._best, self._steps = np.inf, 0

    def has_stalled(self, left: float) -> bool:
        self._steps += 1
        if left < self._best - _PROGRESS:
            self._best, self._steps = left, 0
        return self._steps > _PATIENCE
