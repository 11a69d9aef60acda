"""The claw on the site's vehicle."""

import functools
from collections.abc import Sequence
from typing import Any

import mujoco
import numpy as np

from uwsim.envs.interface import Command
from uwsim.envs.sim.conditions import Conditions
from uwsim.envs.sim.parts.part import Look, Part, joint_columns
from uwsim.errors import InputError
from uwsim.physics.simulation import Simulation
from uwsim.scene.shapes import placed
from uwsim.vehicles import claw
from uwsim.vehicles.model import BODY, VehicleModel


class Claw(Part):
    """List it after the hull.

    Attributes:
        grasp_position: (N, 3) between its pads, in the world.
    """

    def __init__(self, vehicle: VehicleModel) -> None:
        if vehicle.claw is None:
            raise InputError(
                f"this task needs a claw, and {vehicle.name} has none; "
                "a vehicle file places one with the key claw"
            )
        self.mount = vehicle.claw

    def build(self, spec: mujoco.MjSpec) -> None:
        claw.add_claw(spec, self.mount.add_to(spec.body(BODY)))

    def physics(self) -> dict[str, dict[str, Any]]:
        return {"hydro": dict.fromkeys(claw.FINGERS, claw.FINGER_HYDRO)}

    def attach(self, sim: Simulation) -> None:
        super().attach(sim)
        model, drive = sim.model, sim.model.actuator("claw")
        self._fingers, _ = joint_columns(sim, *claw.FINGERS)
        self._speed, self._screw = sim.ctrl[:, drive.id], sim.batch.bind("act")[:, drive.actadr[0]]
        self.grasp_position = sim.batch.bind("site_xpos")[:, model.site("grasp").id]
        fingers = [model.body(name).id for name in claw.FINGERS]
        self._pads = np.flatnonzero(np.isin(model.geom_bodyid, fingers))
        self._friction = sim.batch.expand("geom_friction")[..., 0]

    @property
    def opening(self) -> np.ndarray:
        return self._fingers[:, 0] + self._fingers[:, 1]

    def begin(self, worlds: np.ndarray, conditions: Sequence[Conditions]) -> None:
        frictions = [[each.rov.claw_friction] for each in conditions]
        self._friction[worlds[:, None], self._pads] = frictions

    def drive(self, command: Command) -> None:
        self._speed[:] = command["gripper"][:, 0]
        self._screw[:] = claw.stalled_activation(self._screw, self.opening)

    def looks(self, world: int) -> list[Look]:
        return self._looks

    @functools.cached_property
    def _looks(self) -> list[Look]:
        rail = placed(claw.rail_surface(), self.mount.position, self.mount.tool_to_body)
        fingers = [Look(name, claw.finger_surface(side)) for name, side in claw.FINGERS.items()]
        return [Look(BODY, rail), *fingers]
