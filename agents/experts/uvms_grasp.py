"""The expert of UVMSGrasp. The vehicle carries the arm to the grasp, and the arm does the rest."""

from typing import Any

import numpy as np

from uwsim.agents.experts import arm_paths
from uwsim.agents.experts.antipodal import Grasps
from uwsim.agents.experts.jaws import JawsExpert, Stage
from uwsim.agents.experts.pilot import Pilot
from uwsim.control.clearance import clearance
from uwsim.control.joint_paths import velocities_towards
from uwsim.control.kinematics import solve_pose, tool_pose
from uwsim.envs.bravo_grasp import LIFT
from uwsim.frames import rotation_matrices, shortened, turned
from uwsim.scene.shapes import rotation
from uwsim.vehicles.bravo_data import MAX_OPENING

_NEAR = np.array([np.inf, 0.015, 0.004, 0, 0, 0, 0.03])  # The tool to its goal, to move on, m.
_SPEEDS = np.array([0.25, 0.25, 0.08, 0.08, 0.1, 0.08, 0.1])  # Of the vehicle, m/s.
_STANDOFF = 0.05  # Between fingertips and object, before closing in, m.
_PLAY = 0.04  # How far the arm moves the tool from its planned place on the vehicle, m.
_SHIFTS = np.array(
    [(0, 0, 0), (0, 0, -0.08), (0.1, 0, 0), (0.1, 0, -0.08), (0.2, 0, 0)]
)  # From home.
_TURNS = np.radians([0, 50, -50, 110, -110, 180])  # Of the vehicle.
_CANDIDATES = 24


class UvmsGraspExpert(JawsExpert):
    PATIENCE = np.array([0, 200, 60, 30, 60, 20, 40])

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        count, self._pilot = self.num_worlds, Pilot(self.referee.rov)
        # The plan: the grasp in the world, the vehicle's heading, and the arm's angles.
        self._position, self._rotation = np.zeros((count, 3)), np.zeros((count, 3, 3))
        self._standoff, self._heading = np.zeros((2, count))
        self._angles = np.zeros((count, 6))

    def act(self, is_new: np.ndarray) -> np.ndarray:
        self._pilot.reset(is_new)
        distance = np.linalg.norm(self._goal() - self.referee.arm.tool.position, axis=1)
        self.advance(is_new, (distance < _NEAR[self.stage]) & (self._unreadiness() < 0.05))
        goal = self._goal()
        planned = self.referee.mount.to_body(tool_pose(self._angles).position)
        miss = goal - self.referee.rov.pose[:, :3] - turned(planned, self._heading)
        # Stay above the objects until over the spot, with the arm ready.
        astray = np.linalg.norm(miss[:, :2], axis=1) + 0.2 * self._unreadiness()
        is_early = self.stage <= Stage.GET_READY
        over = is_early * np.clip((astray - 0.06) / 0.15, 0, 1)
        safe = self.referee.catalog.extents[:, 2].max() + 0.15
        miss[:, 2] += over * np.maximum(safe - goal[:, 2], 0)
        sticks = self._pilot.fly(shortened(miss, _SPEEDS[self.stage]), self._heading)
        return np.column_stack([sticks, self._reach(goal, planned, over)])

    def _goal(self) -> np.ndarray:
        """Where the tool is to be in this stage."""
        is_back = np.isin(self.stage, (Stage.SET_OFF, Stage.GET_READY, Stage.BACK_OFF))
        goal = self._position - (is_back * self._standoff)[:, None] * self._rotation[..., 0]
        goal[:, 2] += (self.stage == Stage.LIFT) * (LIFT + 0.1)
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
        spot = planned + shortened(wanted - planned, _PLAY)
        turn = mount.tool_to_body.T @ to_body @ self._rotation
        angles, found = solve_pose(mount.from_body(spot), turn, self._angles)
        is_near = found & (over == 0) & (np.abs(angles - self._angles).max(axis=1) < 0.6)
        angles = np.where(is_near[:, None], angles, self._angles)
        velocities = velocities_towards(arm.angles, angles, self.settings.joint_speed)
        return self.arm_action(velocities)

    def plan(self, world: int, grasps: Grasps) -> None:
        """Among good grasps, headings and places on the vehicle, choose what suits the arm."""
        truth, mount, home = self.referee, self.referee.mount, np.array(self.settings.home)
        grasps = grasps.take(slice(_CANDIDATES))
        if not len(grasps.costs):
            return
        headings, start = truth.rov.heading[world] + _TURNS, truth.arm.angles[world]
        to_base = np.array([(rotation("z", each) @ mount.tool_to_body).T for each in headings])
        spots = mount.from_body(mount.to_body(tool_pose(home).position) + _SHIFTS)
        turns = to_base[:, None] @ grasps.rotations[:, None, None]
        angles, will_do = solve_pose(spots, turns, home)  # (grasps, turns, shifts, ...)
        angles = arm_paths.nearest_grasp(angles, start)
        will_do &= arm_paths.is_inside_limits(angles) & (clearance(angles, MAX_OPENING) > 0.02)
        costs = grasps.costs[:, None, None] + 0.15 * np.abs(_TURNS)[:, None]
        costs = costs + 0.3 * np.abs(angles - home)[..., :5].max(axis=-1) + 100 * ~will_do
        best = np.unravel_index(costs.argmin(), costs.shape)
        self._angles[world], self._heading[world] = angles[best], headings[best[1]]
        self._position[world] = grasps.positions[best[0]]
        self._standoff[world] = grasps.leads[best[0]] + _STANDOFF
        self._rotation[world] = to_base[best[1]].T @ tool_pose(angles[best]).rotation
