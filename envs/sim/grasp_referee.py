"""Setting up and judging pick-and-drag episodes, from the simulator's truth.

The target always lies in slot 0.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from uwsim.envs.interface import Verdict
from uwsim.envs.sim.catalog import MAX_IN_SCENE
from uwsim.envs.sim.conditions import OPTIONS, draw_conditions, read_options
from uwsim.envs.sim.goal_pictures import GoalPictures
from uwsim.envs.sim.layout import Layout, draw_layout
from uwsim.envs.sim.rov import SimulatedRov
from uwsim.errors import InputError, check_choice
from uwsim.frames import heading_of, roll_and_pitch_of, rotation_matrices, turned
from uwsim.render.batch import Frame
from uwsim.scene.shapes import rotation

TARGET_RULES = ("goal", "center")
RETREAT_TIME = 3.0  # s.
RETREAT_DISTANCE = 0.3  # m.
STATE_SIZE = 38
STATE_LIMIT = 10.0
_OUTSIDE = 0.5  # m beyond the work area, where the scenery has no contacts.


class GraspReferee:
    """An object is fetched when both fingers have touched it at every step of the last 3 s, and in
    that time both it and the vehicle have moved 0.3 m astern of where the vehicle faced.

    Attributes:
        goals: Each world's goal picture, with its true depth and mask.
    """

    def __init__(self, robot: SimulatedRov, target_rule: str) -> None:
        self._robot, self._world, self._target_rule = robot, robot.world, target_rule
        count, slots = self._world.slots.held.shape
        self._window = round(RETREAT_TIME / robot.period)
        self._steps = 0
        self._held_for = np.zeros((count, slots), int)  # Consecutive steps, counting this one.
        self._positions = np.zeros((self._window + 1, count, slots + 1, 2))  # The ROV's is last.
        self._headings = np.zeros((self._window + 1, count))
        self._progress = np.zeros((3, count))
        if robot.image_size:
            size, library = robot.image_size, robot.cameras.library
            self._photographer = GoalPictures(library, self._world.site.cameras.top, size)
            blank = self._photographer.take(self._world.catalog.meshes[0], 0)
            self.goals = Frame(*(np.repeat(each, count, axis=0) for each in blank))

    def reset(
        self, worlds: np.ndarray, randoms: Sequence[np.random.Generator], options: Mapping[str, Any]
    ) -> None:
        for key in options:
            check_choice("reset option", key, ("target", *OPTIONS))
        if "target" in options and self._target_rule == "center":
            raise InputError('the reset option "target" needs an env made with target="goal"')
        if not len(worlds):
            return
        site, meshes = self._world.site, self._world.catalog.meshes
        fixed = read_options(site, options)
        conditions = [draw_conditions(site, random, fixed) for random in randoms]
        objects, layouts = zip(
            *(self._draw(each, options.get("target")) for each in randoms), strict=True
        )
        self._robot.start(worlds, conditions, np.array(objects), layouts)
        self._held_for[worlds], self._progress[:, worlds] = 0, 0
        self._progress[0, worlds] = -self._distance()[worlds]
        if self._robot.image_size:
            for world, chosen, each in zip(worlds, objects, conditions, strict=True):
                picture = self._photographer.take(meshes[chosen[0]], each.seed)
                for stored, taken in zip(self.goals, picture, strict=True):
                    stored[world] = taken[0]

    def judge(self) -> Verdict:
        world, diverged = self._world, self._robot.diverged.copy()
        self._steps += 1
        now = self._steps % len(self._headings)
        self._positions[now, :, :-1] = world.object_poses[..., :2]
        self._positions[now, :, -1] = world.rov_pose[:, :2]
        self._headings[now] = heading_of(world.rov_pose[:, 3:])
        is_held = (world.contacts > 0).all(axis=2)
        self._held_for = (self._held_for + 1) * is_held

        # Since the hold began, or over the last 3 s of it.
        then = (now - (self._held_for - 1).clip(0, self._window)) % len(self._headings)
        rows, slots = np.indices(then.shape, sparse=True)
        # Turning on the spot swings the object astern too, so the vehicle itself must have moved.
        moved = [
            self._positions[now, rows, i] - self._positions[then, rows, i] for i in (slots, -1)
        ]
        astern = -turned(np.array(moved), -self._headings[then, rows])[..., 0].max(axis=0)
        is_fetched = (self._held_for > self._window) & (astern >= RETREAT_DISTANCE)
        low, high = world.place.bounds
        place = world.rov_pose[:, :2]
        is_lost = ((place < low - _OUTSIDE) | (place > high + _OUTSIDE)).any(axis=1)
        success = is_fetched[:, 0].copy()
        failure = ~success & (is_fetched.any(axis=1) | is_lost)

        progress = np.array(
            [-self._distance(), is_held[:, 0], astern[:, 0].clip(0, RETREAT_DISTANCE)]
        )
        approach, grip, drag = np.where(diverged, 0, progress - self._progress)
        self._progress = progress
        terms = {
            "approach": approach,
            "grip": grip,
            "drag": drag,
            "success": success,
            "failure": failure,
        }
        return Verdict(success, failure, diverged, terms)

    def goal_images(self) -> np.ndarray:
        return self.goals.rgb.copy()

    def state(self) -> np.ndarray:
        """(N, STATE_SIZE). Vectors are level and along the heading: ahead, left and up."""
        world, count = self._world, len(self._held_for)
        attitude, target = world.rov_pose[:, 3:], world.object_poses[:, 0]
        heading = heading_of(attitude)
        vectors = np.zeros((count, MAX_IN_SCENE + 4, 3))
        vectors[:, : world.catalog.in_scene] = (
            world.object_poses[..., :3] - world.grasp_position[:, None]
        )
        vectors[:, -4:-2] = rotation_matrices(target[:, 3:]).swapaxes(1, 2)[:, ::2]
        vectors[:, -2], vectors[:, -1] = (
            world.object_velocities[:, 0, :3],
            world.rov_velocity[:, :3],
        )
        columns = [
            turned(vectors, -heading[:, None]).reshape(count, -1),
            world.rov_velocity[:, 3:],
            *roll_and_pitch_of(attitude),
            np.cos(heading),
            np.sin(heading),
            world.grasp_position,
            world.catalog.extents[world.slots.held[:, 0]],
            world.claw_opening,
            world.contacts[:, 0] > 0,
            np.minimum(self._held_for[:, 0] / self._window, 1),
        ]
        return np.column_stack(columns).clip(-STATE_LIMIT, STATE_LIMIT)

    def _distance(self) -> np.ndarray:
        return np.linalg.norm(
            self._world.object_poses[:, 0, :3] - self._world.grasp_position, axis=1
        )

    def _draw(self, random: np.random.Generator, target: str | None) -> tuple[np.ndarray, Layout]:
        world = self._world
        chosen = world.catalog.draw(random, target)
        layout = draw_layout(world.place, world.catalog.radii[chosen], random)
        if self._target_rule == "goal":
            return chosen, layout
        mount, pitch = world.site.cameras.top, world.site.rov.autopilot.pitch
        to_world = rotation("z", layout.rov_heading) @ rotation("y", pitch)
        centers = np.c_[layout.object_positions, world.catalog.half_heights[chosen]]
        in_camera = (
            (centers - layout.rov_position) @ to_world - mount.position
        ) @ mount.camera_to_body
        middle = np.array([mount.lens.width - 1, mount.lens.height - 1]) / 2
        order = np.linalg.norm(mount.lens.project(in_camera) - middle, axis=1).argsort()
        return chosen[order], layout._replace(object_positions=layout.object_positions[order])
