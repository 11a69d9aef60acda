"""Closed-loop policies that see only the observation, so that they run on real robots too.

Each is made from the user's site, and takes the observation of a single or a vector env.
"""

import abc
import enum
from collections.abc import Mapping

import numpy as np
from scipy.spatial.transform import Rotation

from uwsim.agents.experts.bravo_reach import plan_reach
from uwsim.control.joint_paths import velocities_towards
from uwsim.envs.arm_controls import JointMotion
from uwsim.envs.interface import CONTROL_RATE
from uwsim.envs.sim.parts.claw import Claw
from uwsim.frames import shortened, turned
from uwsim.hardware.bravo.moves import obstacle_boxes
from uwsim.site import Site

Observation = Mapping[str, np.ndarray]
_PULSE = 0.3  # Of a stick: well clear of any dead band.


class SensorPolicy(abc.ABC):
    def __init__(self, site: Site, num_worlds: int = 1) -> None:
        self.site, self.num_worlds = site, num_worlds
        self._memories: list[np.ndarray] = []

    @abc.abstractmethod
    def act(self, observation: Observation) -> np.ndarray:
        """Every world's action."""

    def memory(self, *shape: int, dtype: type = float) -> np.ndarray:
        """An array with a row for each world, which `reset` clears."""
        self._memories.append(np.zeros((self.num_worlds, *shape), dtype))
        return self._memories[-1]

    def reset(self, mask: np.ndarray | None = None) -> None:
        for rows in self._memories:
            rows[slice(None) if mask is None else mask] = 0

    def __call__(self, observation: Observation) -> np.ndarray:
        is_single = any(value.ndim == 1 for value in observation.values())
        batch = {key: value[None] if is_single else value for key, value in observation.items()}
        action = self.act(batch).clip(-1, 1).astype(np.float32)
        return action[0] if is_single else action


class Reach(SensorPolicy):
    """BravoReach: the expert's path, which keeps 3 cm from obstacles, flown by the encoders."""

    def __init__(self, site: Site, num_worlds: int = 1) -> None:
        super().__init__(site, num_worlds)
        self._goals, self._has_plan = self.memory(6), self.memory(dtype=bool)
        self._boxes = obstacle_boxes(site)

    def act(self, observation: Observation) -> np.ndarray:
        angles, points = (
            observation[k].astype(float) for k in ("joint_positions", "goal_position")
        )
        arm, is_new = self.site.arm, ~self._has_plan
        if is_new.any():
            self._goals[is_new] = plan_reach(angles[is_new], points[is_new], self._boxes)
            self._has_plan[:] = True
        velocities = velocities_towards(angles, self._goals, arm.joint_speed)
        return JointMotion(arm).action_for(angles, velocities)


class Hover(SensorPolicy):
    """ROVHover: a velocity loop on the DVL, which learns the current's push and turns into it."""

    def __init__(self, site: Site, num_worlds: int = 1) -> None:
        super().__init__(site, num_worlds)
        self._trim = self.memory(2)  # Sticks, in the compass's axes.

    def act(self, observation: Observation) -> np.ndarray:
        heading = np.arctan2(*observation["compass"].T[::-1])
        offset, velocity = (_levelled(observation[k], observation) for k in ("to_station", "dvl"))
        wanted = shortened(0.8 * offset, 0.2)
        lag = (wanted - velocity)[:, :2]
        self._trim[:] = shortened(self._trim + turned(lag, heading) * 3 / CONTROL_RATE, 1.0)
        trim = turned(self._trim, -heading)
        forward, lateral = (4 * lag + trim).T
        climb = wanted[:, 2] * 1.5 / self.site.rov.autopilot.climb_rate
        return np.column_stack([trim[:, 1] * np.copysign(0.8, trim[:, 0]), forward, climb, lateral])


class Stage(enum.IntEnum):
    APPROACH = 0
    GRIP = 1
    RETREAT = 2
    LET_GO = 3


class FetchYellow(SensorPolicy):
    """ROVGrasp of one yellow object: triangulate it, steer the claw round it, grip, and retreat.

    Every loop closes on the pictures, so offsets of compass and depth do not matter, and is slow
    enough for half a second of delay. The gains are in sticks, for a FIFISH.
    """

    PATIENCE = np.array([200, 14, 70, 15])  # Steps in each stage.
    AIM = np.array([0.0, 0.0, -0.005])  # The middle of what is seen, from the point of grasp, m.

    def __init__(self, site: Site, num_worlds: int = 1) -> None:
        super().__init__(site, num_worlds)
        self._stage, self._age, self._unseen_for = (self.memory(dtype=int) for _ in range(3))
        self._error, self._owed = self.memory(3), self.memory(4)
        self._speed, self._trim = self.memory(), self.memory(2)
        self._was_seen = self.memory(dtype=bool)
        self._rays: list[np.ndarray] = []
        self._grasp = Claw(site.vehicle).mount.position  # In the body frame.

    def act(self, observation: Observation) -> np.ndarray:
        error, is_seen = self._locate(observation)
        closing = (self._error - error)[:, 0] * CONTROL_RATE * (is_seen & self._was_seen)
        self._speed += 0.3 * (closing.clip(-0.4, 0.4) - self._speed)
        self._error[is_seen], self._was_seen[:] = error[is_seen], is_seen
        self._unseen_for[:] = (self._unseen_for + 1) * ~is_seen
        self._advance()
        is_shut = (self._stage == Stage.GRIP) | (self._stage == Stage.RETREAT)
        return np.column_stack([self._pulsed(self._steer()), ~is_shut, is_shut])

    def _locate(self, observation: Observation) -> tuple[np.ndarray, np.ndarray]:
        """From the claw to the object (ahead, left and up), and whether both cameras see it."""
        mounts = self.site.cameras.front, self.site.cameras.top
        pictures = observation["front_rgb"], observation["top_rgb"]
        self._rays = self._rays or [
            np.nan_to_num(mount.lens.cropped_to(*picture.shape[2:0:-1]).rays())
            @ mount.camera_to_body.T
            for mount, picture in zip(mounts, pictures, strict=True)
        ]
        is_seen = np.ones(self.num_worlds, bool)
        normal, right = np.zeros((self.num_worlds, 3, 3)), np.zeros((self.num_worlds, 3))
        for mount, picture, rays in zip(mounts, pictures, self._rays, strict=True):
            red, green, blue = np.moveaxis(picture, 3, 0).astype(np.int16, "C")
            # The claw's orange tips have too little green.
            weights = (np.minimum(red, green) - blue - 5).clip(0, 25) * (5 * green > 4 * red)
            ray = weights.reshape(len(picture), -1) @ rays.reshape(-1, 3)
            length = np.linalg.norm(ray, axis=1, keepdims=True)
            is_seen &= length[:, 0] > 15
            ray /= np.maximum(length, 1)
            across = np.eye(3) - ray[:, :, None] * ray[:, None]
            normal, right = normal + across, right + across @ mount.position
        point = np.linalg.solve(normal + 1e-6 * np.eye(3), right[..., None])[..., 0]
        is_seen &= point[:, 0] > mounts[0].position[0]
        return _levelled(point - self._grasp, observation) - self.AIM, is_seen

    def _advance(self) -> None:
        stage, (ahead, left, up) = self._stage, self._error.T
        self._age += 1
        is_there = (ahead < 0.015) & (np.abs(left) < 0.025) & (np.abs(up) < 0.015) & self._was_seen
        is_lost = (np.linalg.norm(self._error, axis=1) > 0.09) | (self._unseen_for > 5)
        is_done = self._age > self.PATIENCE[stage]
        is_done |= ((stage == Stage.APPROACH) & is_there) | ((stage == Stage.RETREAT) & is_lost)
        self._stage[is_done], self._age[is_done] = (stage[is_done] + 1) % len(Stage), 0

    def _steer(self) -> np.ndarray:
        stage, (ahead, left, up) = self._stage, self._error.T
        # A funnel: it keeps its distance until the object is in line with the claw.
        standoff = (6 * (np.hypot(left, up) - 0.015)).clip(0, 0.15)
        standoff[stage == Stage.LET_GO] = 0.15
        lag = (0.6 * (ahead - standoff) + 0.015).clip(-0.08, 0.15) - self._speed
        is_near = (stage == Stage.APPROACH) & (ahead < 0.3) & self._was_seen
        self._trim += is_near[:, None] * np.c_[0.6 * lag, 0.4 * left] / CONTROL_RATE
        self._trim[:] = self._trim.clip(-0.2, 0.2)
        yaw = 1.1 * np.arctan2(left, ahead + self._grasp[0])
        forward = 1.8 * lag + self._trim[:, 0]
        lateral = (1.2 * left).clip(-0.1, 0.1) + self._trim[:, 1]
        climb = 2.6 * (up + 0.15 * (ahead - 0.2).clip(0))
        sticks = np.column_stack([yaw, forward, climb, lateral]).clip(-0.6, 0.6)
        sticks[self._unseen_for > 5] = 0.3, -0.1, 0, 0
        sticks[stage == Stage.RETREAT] = 0, -0.4, 0.1, 0
        return sticks

    def _pulsed(self, sticks: np.ndarray) -> np.ndarray:
        """Small demands are saved up and given as pulses, which a dead band lets through."""
        self._owed += sticks
        given = self._owed * (np.abs(self._owed) >= _PULSE)
        self._owed -= given
        return given


def _levelled(in_body: np.ndarray, observation: Observation) -> np.ndarray:
    """Vectors (N, 3) as ahead, left and up."""
    return Rotation.from_euler("xy", observation["attitude"]).apply(in_body)
