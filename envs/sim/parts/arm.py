"""The Bravo arm, on a bench or on a vehicle."""

from collections.abc import Sequence
from typing import Any

import mujoco
import numpy as np

from uwsim.control.kinematics import Pose
from uwsim.envs.interface import Command
from uwsim.envs.sim.conditions import Conditions
from uwsim.envs.sim.parts.contacts import add_contact_counter
from uwsim.envs.sim.parts.part import Look, Part
from uwsim.physics.simulation import Simulation
from uwsim.site import Site
from uwsim.vehicles import bravo
from uwsim.vehicles.bravo_data import JAW_SPEED, MAX_OPENING
from uwsim.vehicles.bravo_look import bravo_surfaces
from uwsim.vehicles.model import Mount

_LEAST_FRICTION = 0.01
_LEAST_GRIP = 0.001  # m. Jaws that are closer press on each other.
_STALLED = 0.01  # m/s.


class Bravo(Part):
    """Each episode starts at the site's home pose, with the jaws open.

    Args:
        mount: Where its base goes on the body `carrier`.

    Attributes:
        angles, velocities: (N, 6) of the joints.
        tool: Its pose in the world, (N, 3) and (N, 3, 3).
    """

    def __init__(self, site: Site, mount: Mount, carrier: str = "world") -> None:
        self.settings, self._mount, self._carrier = site.arm, mount, carrier

    def build(self, spec: mujoco.MjSpec) -> None:
        frame = self._mount.add_to(spec.body(self._carrier))
        bravo.add_bravo(spec, frame, self.settings.jaw_force)
        if self._carrier != "world":  # The pose that its vehicle's autopilot is tuned for.
            spec.add_key(name="home", qpos=[0, 0, 0, 1, 0, 0, 0, *self.settings.home])
        whole, alone = mujoco.mjtObj.mjOBJ_XBODY, mujoco.mjtObj.mjOBJ_BODY
        others = [
            (whole, bravo.BASE),
            *((alone, name) for name in sorted({"world", self._carrier})),
        ]
        self._counters = [add_contact_counter(spec, (whole, bravo.BASE), other) for other in others]

    def physics(self) -> dict[str, dict[str, Any]]:
        return {"hydro": dict(bravo.HYDRO)}

    def attach(self, sim: Simulation) -> None:
        super().attach(sim)
        model, bind, site = sim.model, sim.batch.bind, sim.model.site(bravo.TOOL).id
        self.servos = bravo.Servos(sim)
        self.angles, self.velocities = self.servos.angles, self.servos.velocities
        self.tool = Pose(bind("site_xpos")[:, site], bind("site_xmat")[:, site].reshape(-1, 3, 3))
        self._jaw_force = bind("actuator_force")[:, model.actuator(bravo.SERVOS[-1]).id]
        self._wrench = sim.sensordata[:, model.sensor(bravo.WRIST_SENSORS[0]).adr[0] :][:, :6]
        first = model.sensor_adr[self._counters[0]]
        self._bumps = sim.sensordata[:, first : first + len(self._counters)]
        self._pads = np.array([model.geom(name).id for name in bravo.FINGERS])
        self._friction = sim.batch.expand("geom_friction")[..., 0]

    @property
    def opening(self) -> np.ndarray:
        return self.servos.opening

    @property
    def is_squeezing(self) -> np.ndarray:
        """Whether something between the jaws stops them from closing."""
        is_pressing = self._jaw_force < -self.settings.jaw_force / 2
        is_stalled = np.abs(self.servos.opening_speed) < _STALLED
        return is_pressing & is_stalled & (self.opening > _LEAST_GRIP)

    @property
    def hits_itself(self) -> np.ndarray:
        return self._bumps[:, 0] > 0

    @property
    def hits_surroundings(self) -> np.ndarray:
        """Whether it touches its bench or vehicle, the floor or a wall."""
        return self._bumps[:, 1:].any(axis=1)

    def begin(self, worlds: np.ndarray, conditions: Sequence[Conditions]) -> None:
        changes = np.array([[each.variation.friction] for each in conditions])
        frictions = np.maximum(self.settings.jaw_friction + changes, _LEAST_FRICTION)
        self._friction[worlds[:, None], self._pads] = frictions
        self.place(worlds, self.settings.home)

    def place(self, worlds: np.ndarray, angles: Any, opening: Any = MAX_OPENING) -> None:
        self.servos.place(worlds, angles, opening)

    def drive(self, command: Command) -> None:
        self.servos.stop_windup()
        self.servos.controls[:, :-1] = command["joint_velocities"]
        self.servos.controls[:, -1:] = JAW_SPEED * command.get("gripper", 0.0)

    def sense(self) -> dict[str, np.ndarray]:
        return {
            "joint_positions": self.angles,
            "joint_velocities": self.velocities,
            "jaw": self.opening[:, None],
            "wrist_force": self._wrench[:, :3],
            "wrist_torque": self._wrench[:, 3:],
        }

    def state(self) -> np.ndarray:
        """The cosines and sines of the joints' angles, their velocities, and the opening."""
        angles = self.angles
        return np.column_stack([np.cos(angles), np.sin(angles), self.velocities, self.opening])

    def looks(self, world: int) -> list[Look]:
        return [Look(body, surface) for body, surface in bravo_surfaces().items()]
