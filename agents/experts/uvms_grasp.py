"""The expert of UVMSGrasp. The vehicle carries the arm to the grasp, and the arm does the rest."""

import enum
from typing import Any

import numpy as np

from uwsim.agents.experts import arm_paths
from uwsim.agents.experts.antipodal import check_fits_jaws, rank_grasps
from uwsim.agents.experts.expert import Expert
from uwsim.agents.experts.pilot import Pilot, toward
from uwsim.control.clearance import clearance
from uwsim.control.kinematics import solve_pose, tool_pose
from uwsim.envs.arm_controls import ARM_CONTROLS
from uwsim.envs.bravo_grasp import LIFT
from uwsim.frames import rotation_matrices, turned, wrapped
from uwsim.scene.shapes import rotation
from uwsim.vehicles.bravo_data import MAX_OPENING


class Stage(enum.IntEnum):
    GET_READY = 0
    CLOSE_IN = 1
    GRIP = 2
    LIFT = 3
    LET_GO = 4
    BACK_OFF = 5


_NEAR = np.array([0.015, 0.004, 0, 0, 0, 0.03])  # The tool to its goal, to move on, m.
_PATIENCE = np.array([200, 60, 30, 60, 20, 40])  # Steps, before moving on regardless.
_SPEEDS = np.array([0.25, 0.08, 0.08, 0.1, 0.08, 0.1])  # Of the vehicle, m/s.
_STANDOFF = 0.05  # Between fingertips and object, before closing in, m.
_PLAY = 0.04  # How far the arm moves the tool from its planned place on the vehicle, m.
_SHIFTS = np.array(
    [(0, 0, 0), (0, 0, -0.08), (0.1, 0, 0), (0.1, 0, -0.08), (0.2, 0, 0)]
)  # From home.
_TURNS = np.radians([0, 50, -50, 110, -110, 180])  # Of the vehicle.
_CANDIDATES = 24


class UvmsGraspExpert(Expert):
    def __init__(self, env: Any) -> None:
        super().__init__(env)
        for mesh in self.referee.catalog.meshes:
            check_fits_jaws(mesh)
        count, self._arm = self.num_worlds, self.task.site.arm
        self._motion = ARM_CONTROLS[self.task.settings.control](self._arm)
        self._pilot = Pilot(self.referee.rov)
        self._stage, self._age, self._tries = np.zeros((3, count), int)
        # The plan: the grasp in the world, the vehicle's heading, and the arm's angles.
        self._position, self._rotation = np.zeros((count, 3)), np.zeros((count, 3, 3))
        self._standoff, self._heading = np.zeros((2, count))
        self._angles = np.zeros((count, 6))

    def act(self, is_new: np.ndarray) -> np.ndarray:
        self._tries[is_new] = 0
        self._pilot.reset(is_new)
        self._advance(is_new)
        goal, is_closing = self._goal(), np.isin(self._stage, (Stage.GRIP, Stage.LIFT))
        planned = self.referee.mount.to_body(tool_pose(self._angles).position)
        miss = goal - self.referee.rov.pose[:, :3] - turned(planned, self._heading)
        # Stay above the objects until over the spot, with the arm ready.
        astray = np.linalg.norm(miss[:, :2], axis=1) + 0.2 * self._unreadiness()
        is_early = self._stage == Stage.GET_READY
        over = is_early * np.clip((astray - 0.06) / 0.15, 0, 1)
        safe = self.referee.catalog.extents[:, 2].max() + 0.15
        miss[:, 2] += over * np.maximum(safe - goal[:, 2], 0)
        sticks = self._pilot.fly(toward(miss, _SPEEDS[self._stage]), self._heading)
        return np.column_stack([sticks, self._reach(goal, planned, over), ~is_closing, is_closing])

    def _goal(self) -> np.ndarray:
        """Where the tool is to be in this stage."""
        is_back = np.isin(self._stage, (Stage.GET_READY, Stage.BACK_OFF))
        goal = self._position - (is_back * self._standoff)[:, None] * self._rotation[..., 0]
        goal[:, 2] += (self._stage == Stage.LIFT) * (LIFT + 0.1)
        return goal

    def _unreadiness(self) -> np.ndarray:
        """The angle that the tool has yet to turn through, rad."""
        cosine = ((self.referee.arm.tool.rotation * self._rotation).sum(axis=(1, 2)) - 1) / 2
        return np.arccos(cosine.clip(-1, 1))

    def _reach(self, goal: np.ndarray, planned: np.ndarray, over: np.ndarray) -> np.ndarray:
        """The arm's action, which takes up what the vehicle is off by."""
        rov, arm, mount = self.referee.rov, self.referee.arm, self.referee.mount
        to_body = rotation_matrices(rov.pose[:, 3:]).swapaxes(1, 2)
        wanted = (to_body * (goal - rov.pose[:, :3])[:, None]).sum(axis=2)
        spot = planned + toward(wanted - planned, _PLAY)
        turn = mount.tool_to_body.T @ to_body @ self._rotation
        angles, found = solve_pose(mount.from_body(spot), turn, self._angles)
        is_near = found & (over == 0) & (np.abs(angles - self._angles).max(axis=1) < 0.6)
        angles = np.where(is_near[:, None], angles, self._angles)
        velocities = arm_paths.velocities_towards(arm.angles, angles, self._arm.joint_speed)
        return self._motion.action_for(arm.angles, velocities)

    def _advance(self, is_new: np.ndarray) -> None:
        truth, stage = self.referee, self._stage
        self._age += 1
        distance = np.linalg.norm(self._goal() - truth.arm.tool.position, axis=1)
        is_done = (distance < _NEAR[stage]) & (self._unreadiness() < 0.05)
        is_done |= (stage == Stage.GRIP) & truth.is_gripped[:, 0]
        is_done |= (stage == Stage.LIFT) & ~truth.contacts.counts[:, 0].any(axis=1)
        is_done |= (stage == Stage.LET_GO) & (truth.arm.opening > MAX_OPENING - 0.01)
        is_done |= self._age > _PATIENCE[stage]
        self._stage = np.where(is_new, 0, (stage + is_done) % len(Stage))
        self._age[is_done | is_new] = 0
        for world in np.flatnonzero((is_done | is_new) & (self._stage == 0)).tolist():
            self._plan(world)

    def _plan(self, world: int) -> None:
        """Among good grasps, headings and places on the vehicle, choose what suits the arm."""
        truth, home = self.referee, np.array(self._arm.home)
        pose, mount = truth.objects.pose[world], truth.mount
        placed = truth.objects.mesh(world), pose[0, :3], rotation_matrices(pose[0, 3:])
        grasps = rank_grasps(*placed, floor=truth.floor)
        # A retry passes over some of the best grasps, in case they were the trouble.
        grasps = grasps.take(slice(self._tries[world] * len(grasps.costs) // 20, None))
        grasps = grasps.take(slice(_CANDIDATES))
        self._tries[world] += 1
        if not len(grasps.costs):
            return
        headings, start = truth.rov.heading[world] + _TURNS, truth.arm.angles[world]
        to_base = np.array([(rotation("z", each) @ mount.tool_to_body).T for each in headings])
        spots = mount.from_body(mount.to_body(tool_pose(home).position) + _SHIFTS)
        turns = to_base[:, None] @ grasps.rotations[:, None, None]
        angles, will_do = solve_pose(spots, turns, home)  # (grasps, turns, shifts, ...)
        angles = arm_paths.nearest_turns(angles, start)
        angles[..., 5] = start[5] + wrapped(2 * (angles[..., 5] - start[5])) / 2
        will_do &= arm_paths.is_inside_limits(angles) & (clearance(angles, MAX_OPENING) > 0.02)
        costs = grasps.costs[:, None, None] + 0.15 * np.abs(_TURNS)[:, None]
        costs = costs + 0.3 * np.abs(angles - home)[..., :5].max(axis=-1) + 100 * ~will_do
        best = np.unravel_index(costs.argmin(), costs.shape)
        self._angles[world], self._heading[world] = angles[best], headings[best[1]]
        self._position[world] = grasps.positions[best[0]]
        self._standoff[world] = grasps.leads[best[0]] + _STANDOFF
        self._rotation[world] = to_base[best[1]].T @ tool_pose(angles[best]).rotation
