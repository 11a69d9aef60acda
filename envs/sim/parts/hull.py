"""The site's vehicle."""

import functools
from collections.abc import Sequence
from typing import Any

import mujoco
import numpy as np

from uwsim.envs.interface import CONTROL_RATE, Command
from uwsim.envs.sim.conditions import ROV_OPTIONS, Conditions
from uwsim.envs.sim.parts.part import Base, Look, Part, joint_columns
from uwsim.envs.sim.parts.tether import Cable
from uwsim.errors import InputError
from uwsim.frames import heading_of, quaternion_of, roll_and_pitch_of, rotation_matrices
from uwsim.physics.simulation import Simulation
from uwsim.site import Site
from uwsim.vehicles.model import BODY, VehicleModel
from uwsim.water import GRAVITY

_HIGHEST = 4.0  # Of its room in deep water, so that the floor stays in sight, m.


class Hull(Base):
    """With `has_autopilot` it takes sticks, and otherwise a command for each thruster.

    Attributes:
        pose: (N, 7) position and quaternion.
        velocity: (N, 6) of its origin in world axes, then its rates in body axes.
        last_velocity: (N, 3) a control period ago, for the accelerometer.
    """

    OPTIONS = ROV_OPTIONS

    def __init__(
        self, site: Site, has_autopilot: bool = True, model: VehicleModel | None = None
    ) -> None:
        self.site, self.has_autopilot = site, has_autopilot
        self.model = model = model or site.vehicle
        self.mounts = {"front": site.cameras.front, "top": site.cameras.top}
        self.lamp_positions, self.lamp_directions = model.lamp_positions, model.lamp_directions
        self.lamp_beam_angle = model.lamp_beam_angle
        self.radius = float(np.linalg.norm(np.abs(model.bounds).max(axis=0)[:2]))
        self.chase_aim = np.zeros(3)
        self.chase_offset = self.radius * np.array([-2.0, -3.5, 1.2])

    def accessories(self) -> list[Part]:
        tether = self.site.tether
        return [Cable(*tether.rigged(self.site.make_place(), self.model))] if tether else []

    def build(self, spec: mujoco.MjSpec) -> None:
        self.model.add_to(spec)

    def physics(self) -> dict[str, dict[str, Any]]:
        return {
            "hydro": {BODY: self.model.hydro},
            "thrusters": {BODY: self.model.thrusters},
            "autopilot": {BODY: self.site.rov.autopilot} if self.has_autopilot else {},
        }

    def attach(self, sim: Simulation) -> None:
        super().attach(sim)
        self.pose, self.velocity = joint_columns(sim, BODY, BODY)
        self._vehicle = sim.vehicles[BODY]
        self.last_velocity = np.zeros((sim.num_worlds, 3))

    def begin(self, worlds: np.ndarray, conditions: Sequence[Conditions]) -> None:
        self.sim.scale_hydro(
            BODY,
            worlds,
            volume=[self._trim(each) for each in conditions],
            added_mass=[each.rov.added_mass for each in conditions],
            damping=[each.rov.drag for each in conditions],
        )
        self._vehicle.gains[worlds] = [c.thruster_gains * c.rov.thrust for c in conditions]
        self.last_velocity[worlds] = 0

    def place(self, worlds: np.ndarray, positions: Any, headings: Any) -> None:
        """At rest, in the attitude in which it flies."""
        pitch = self.site.rov.autopilot.pitch if self.has_autopilot else 0.0
        self.pose[worlds, :3] = positions
        self.pose[worlds, 3:] = quaternion_of(np.asarray(headings), pitch)

    def room(self, margin: float, least_length: float) -> np.ndarray:
        """(2, 3) the corners of where it is this far from walls, floor and surface, m."""
        site, (bottom, top) = self.site, self.model.bounds[:, 2]
        level = site.make_place().bounds + self.radius * np.array([[1], [-1]])
        corners = np.c_[level, (-bottom, min(site.surface_height, _HIGHEST) - top)]
        corners += margin * np.array([[1], [-1]])
        lacking = ((least_length, 0.1, 0.05) - np.diff(corners, axis=0)[0]).clip(0)
        if lacking.any():
            side = ("long", "wide", "deep")[lacking.argmax()]
            raise InputError(
                f"for {self.model.name} in this task, the water is not {side} enough, "
                f"by {lacking.max():.2f} m"
            )
        return corners

    def drive(self, command: Command) -> None:
        if self._vehicle.sticks is None:
            self._vehicle.commands[:] = command["thrusters"]
        else:
            self._vehicle.sticks[:] = command["sticks"]
        self.last_velocity[:] = self.velocity[:, :3]

    def latencies(self, conditions: Conditions) -> tuple[float, float]:
        return conditions.rov.command_latency, conditions.rov.sensor_latency

    @property
    def heading(self) -> np.ndarray:
        return heading_of(self.pose[:, 3:])

    def flow(self) -> np.ndarray:
        """(N, 3) the water's velocity there, in world axes."""
        return self.sim.water_at(self.pose[:, :3]).velocity

    def turning(self) -> np.ndarray:
        """(N,) how fast it turns about any axis, rad/s."""
        return np.linalg.norm(self.velocity[:, 3:], axis=1)

    def state(self, *vectors: np.ndarray) -> np.ndarray:
        """In body axes: these world vectors, its velocity, the water's, up, and its rates."""
        rotation = rotation_matrices(self.pose[:, 3:])
        rows = [each.reshape(len(rotation), -1, 3) for each in vectors]
        rows += [self.velocity[:, None, :3], self.flow()[:, None]]
        in_body = (np.concatenate(rows, axis=1) @ rotation).reshape(len(rotation), -1)
        return np.concatenate([in_body, rotation[:, 2], self.velocity[:, 3:]], axis=1)

    def sense(self) -> dict[str, np.ndarray]:
        """The accelerometer gives its mean over the last control period."""
        height, attitude, velocity = self.pose[:, 2:3], self.pose[:, 3:], self.velocity[:, :3]
        felt = (velocity - self.last_velocity) * CONTROL_RATE + (0, 0, GRAVITY)
        in_body = np.stack([felt, velocity], axis=1) @ rotation_matrices(attitude)
        return {
            "gyro": self.velocity[:, 3:],
            "accelerometer": in_body[:, 0],
            "attitude": np.column_stack(roll_and_pitch_of(attitude)),
            "compass": self.heading[:, None],
            "pressure": self.sim.water_at(self.pose[:, :3]).pressure_depth[:, None],
            "dvl": in_body[:, 1],
            "altitude": height,
        }

    def looks(self, world: int) -> list[Look]:
        return [self._look]

    @functools.cached_property
    def _look(self) -> Look:
        return Look(BODY, self.model.look())

    def _trim(self, conditions: Conditions) -> float:
        """The factor on the hull's volume that ballasts it for this water, as its owner would."""
        density = self.site.rov.autopilot.density
        lift = density * (self.model.hydro.volume or 0)
        return density * (1 + conditions.rov.buoyancy / GRAVITY / lift) / conditions.water.density
