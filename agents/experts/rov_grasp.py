"""The expert of ROVGrasp: line up above the floor, sink, close in, grip and back away."""

import enum
from typing import Any

import numpy as np

from uwsim.agents.experts.expert import Expert
from uwsim.agents.experts.grasps import grasps_of, grasps_of_middle
from uwsim.agents.experts.pilot import Pilot
from uwsim.frames import heading_of, rotation_matrices, turned, wrapped
from uwsim.vehicles import claw


class Stage(enum.IntEnum):
    LINE_UP = 0
    CLOSE_IN = 1
    GRIP = 2
    RETREAT = 3
    BACK_OFF = 4


_PATIENCE = np.array([150, 70, 25, 70, 18])  # Steps in each stage before trying afresh.
_STANDOFF = 0.05  # Between fingertips and object while lining up, m.
_CRUISE, _CREEP, _RETREAT_SPEED = 0.3, 0.09, 0.17  # m/s.
_POSITION_GAIN = 1.2  # 1/s.


class GraspExpert(Expert):
    def __init__(self, env: Any) -> None:
        super().__init__(env)
        count = self.num_worlds
        self._stage, self._age, self._tries = np.zeros((3, count), int)
        self._heading, self._lead, self._safe_height = np.zeros((3, count))
        self._point = np.zeros((count, 3))  # In the target's frame.
        self._pilot = Pilot(self.referee.rov)
        (stern, right, _), (_, left, _) = self.referee.rov.model.bounds
        self._length = self.referee.claw.mount.position[0] - stern  # Back from its claw, m.
        self._half_width = max(left, -right)

    def act(self, is_new: np.ndarray) -> np.ndarray:
        truth = self.referee
        self._tries[is_new] = 0
        self._pilot.reset(is_new)
        self._enter(Stage.LINE_UP, is_new)

        pose, heading = truth.objects.pose[:, 0], truth.rov.heading
        goal = pose[:, :3] + (rotation_matrices(pose[:, 3:]) * self._point[:, None]).sum(axis=2)
        goal[:, 2] = np.maximum(goal[:, 2], claw.PAD_HALF_HEIGHT + 0.004)
        error = turned(goal - truth.claw.grasp_position, -self._heading)
        yaw_error = wrapped(self._heading - heading)
        self._advance(error, yaw_error)
        return self._steer(error, yaw_error)

    def _advance(self, error: np.ndarray, yaw_error: np.ndarray) -> None:
        """`error` is from the claw to the grasp: along the approach, to its left, and up."""
        truth, stage = self.referee, self._stage.copy()
        along, across, up = error.T
        self._age += 1
        is_held = (truth.contacts.counts[:, 0] > 0).all(axis=1)
        is_lined_up = (np.abs(across) < 0.012) & (np.abs(up) < 0.012) & (np.abs(yaw_error) < 0.06)
        is_late = self._age > _PATIENCE[stage]
        self._enter(Stage.CLOSE_IN, (stage == Stage.LINE_UP) & is_lined_up)
        is_there = (along < 0.006) | (is_late & (along < 0.03))
        self._enter(Stage.GRIP, (stage == Stage.CLOSE_IN) & is_there)
        self._enter(Stage.RETREAT, (stage == Stage.GRIP) & is_held & (self._age > 3))
        has_failed = (stage == Stage.CLOSE_IN) & (np.abs(across) > 0.05)
        has_failed |= (stage == Stage.RETREAT) & ~(truth.contacts.counts[:, 0] > 0).any(axis=1)
        has_failed |= is_late & (self._stage == stage)
        self._enter(Stage.BACK_OFF, has_failed & (stage != Stage.BACK_OFF))
        self._enter(Stage.LINE_UP, is_late & (stage == Stage.BACK_OFF))

    def _enter(self, stage: Stage, mask: np.ndarray) -> None:
        self._stage[mask], self._age[mask] = stage, 0
        if stage == Stage.LINE_UP:
            for world in np.flatnonzero(mask).tolist():
                self._plan(world)

    def _steer(self, error: np.ndarray, yaw_error: np.ndarray) -> np.ndarray:
        truth, stage = self.referee, self._stage
        along, across, up = error.T
        lining_up, retreating = stage == Stage.LINE_UP, stage == Stage.RETREAT
        waiting = lining_up | (stage == Stage.BACK_OFF)
        # The body is steered, as the claw at its front swings wide in a turn.
        arm = (truth.claw.grasp_position - truth.rov.pose[:, :3])[:, :2]
        swing = turned(arm - turned(arm, yaw_error), -self._heading)
        offset = np.c_[along - waiting * (self._lead + _STANDOFF), across] + swing
        distance = np.linalg.norm(offset, axis=1)
        wanted = _POSITION_GAIN * offset
        wanted *= (_CRUISE / np.maximum(_POSITION_GAIN * distance, _CRUISE))[:, None]
        creep = np.clip(1.5 * along + 0.015, -_CREEP, _CREEP) * np.exp(-((across / 0.02) ** 2))
        wanted[:, 0] = np.where(stage == Stage.CLOSE_IN, creep, wanted[:, 0])
        wanted[retreating] = -_RETREAT_SPEED, 0

        # Stay above the objects until over the spot, and lift the prize a little.
        above = self._safe_height - truth.claw.grasp_position[:, 2]
        overhead = np.clip((distance + 0.2 * np.abs(yaw_error) - 0.05) / 0.2, 0, 1)
        rise = np.where(waiting, up + overhead * np.maximum(above - up, 0), up)
        climb = np.where(
            retreating, np.clip(above + 0.02, 0, 0.05), np.clip(1.6 * rise, -0.15, 0.15)
        )
        is_open = (stage != Stage.GRIP) & ~retreating
        sticks = self._pilot.fly(np.c_[turned(wanted, self._heading), climb], self._heading)
        return np.column_stack([sticks, is_open, ~is_open])

    def _plan(self, index: int) -> None:
        """Choose the grasp whose approach is nearest to hand, and clear of walls and objects."""
        truth, catalog = self.referee, self.referee.catalog
        held, poses = truth.objects.held[index], truth.objects.pose[index]
        mesh, rotation = catalog.meshes[held[0]], rotation_matrices(poses[0, 3:])
        grasps = grasps_of(mesh)
        tops = poses[:, 2] + catalog.half_heights[held]
        self._safe_height[index] = min(tops.max() + 0.04, truth.world.place.surface_height - 0.3)
        if rotation[2, 2] > 0.9 and len(grasps.headings):
            grasps = grasps._replace(headings=grasps.headings + heading_of(poses[0, 3:]))
        else:
            grasps = grasps_of_middle(mesh, rotation)
        headings, points, leads, costs = grasps

        spots = poses[0, :2] + (points @ rotation.T)[:, :2]
        bearing = np.arctan2(*(poses[0, :2] - truth.rov.pose[index, :2])[::-1])
        costs = costs + 0.35 * np.abs(wrapped(headings - bearing))
        stern = spots - (self._length + 0.36) * np.c_[np.cos(headings), np.sin(headings)]
        low, high = truth.world.place.bounds
        costs += 6 * np.maximum(low + 0.1 - stern, stern - high + 0.1).clip(0).sum(axis=1)
        for pose, radius in zip(poses[1:], catalog.radii[held[1:]], strict=True):
            ahead, left = turned(pose[:2] - spots, -headings).T
            is_behind = (ahead < 0.05) & (ahead > -self._length - leads - _STANDOFF - radius)
            costs += is_behind * 10 * (self._half_width + radius - np.abs(left)).clip(0)
        # A retry takes another way in, in case the last was the trouble.
        if self._tries[index]:
            costs += 0.5 * (np.abs(wrapped(headings - self._heading[index])) < 0.3)
        best = costs.argmin()
        self._heading[index], self._lead[index] = headings[best], leads[best]
        self._point[index] = points[best]
        self._tries[index] += 1
