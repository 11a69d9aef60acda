"""The bench of the pose paper's set-up: a table, a pedestal for the arm, and a camera on a mast."""

import functools

import mujoco
import numpy as np

from uwsim.control.clearance import clearance
from uwsim.envs.sim.conditions import Conditions
from uwsim.envs.sim.parts.part import Base, Look
from uwsim.errors import InputError
from uwsim.scene import shapes
from uwsim.sensors.models import MAX_DELAY
from uwsim.site import Site
from uwsim.vehicles import bravo, parts
from uwsim.vehicles.bravo_data import MAX_OPENING
from uwsim.vehicles.model import Mount

_TOP, _FRAME = (0.38, 0.42, 0.39), (0.55, 0.57, 0.60)
_LEG = 0.04  # Its side, m.


class Bench(Base):
    """Its table and pedestal belong to the body "world". Legs and mast are only drawn.

    Attributes:
        mount: For the `Bravo`, whose base frame has the world's axes.
        origin: Of that frame, in the world.
        boxes: What the arm must not hit, in that frame; see `control.clearance`.
    """

    def __init__(self, site: Site) -> None:
        self.settings, self.mounts = site.arm, {"scene": site.cameras.scene}
        self.origin = np.add(site.arm.base_position, (0, 0, site.arm.table_height))
        self.mount, self.boxes = Mount(self.origin, np.eye(3)), site.arm.bench_boxes
        self.chase_aim, self.chase_offset = np.array([0.35, 0, 0.2]), np.array([0.45, 1.2, 0.3])
        self._check_fits(site)

    def build(self, spec: mujoco.MjSpec) -> None:
        for name, (low, high) in zip(("table", "pedestal"), self.boxes + self.origin, strict=True):
            box = mujoco.mjtGeom.mjGEOM_BOX
            spec.worldbody.add_geom(
                name=name, type=box, pos=(low + high) / 2, size=(high - low) / 2
            )

    def latencies(self, conditions: Conditions) -> tuple[float, float]:
        arm, factors = self.settings, conditions.variation
        return (
            min(arm.command_latency * factors.command_latency, MAX_DELAY),
            min(arm.sensor_latency * factors.sensor_latency, MAX_DELAY),
        )

    def looks(self, world: int) -> list[Look]:
        return [self._look]

    @functools.cached_property
    def _look(self) -> Look:
        (low, high), floor, camera = self.boxes[0], -self.origin[2], self.mounts["scene"]
        legs = [
            parts.block((x, y, floor), (x + _LEG, y + _LEG, low[2]), _FRAME)
            for x in (low[0] + _LEG, high[0] - 2 * _LEG)
            for y in (low[1] + _LEG, high[1] - 2 * _LEG)
        ]
        back = camera.position - 0.06 * camera.camera_to_body[:, 2]
        mast = shapes.rod((*back[:2], floor), back, 0.015, _FRAME, 8)
        foot, head = self.boxes[1]
        tops = parts.block(low, high, _TOP, 0.004), parts.block(foot, head, _FRAME, 0.004)
        whole = shapes.merge([*tops, *legs, mast, parts.camera(camera, 0.025)], specular=0.05)
        return Look(bravo.BASE, whole, label=0)

    def _check_fits(self, site: Site) -> None:
        room = np.ptp(site.make_place().bounds, axis=0)
        if (room < site.arm.table_size).any():
            raise InputError(
                f"arm.table_size must fit the floor, which is {room[0]:g} x {room[1]:g} m"
            )
        if self.origin[2] >= site.surface_height:
            raise InputError(
                f"the arm's base, {self.origin[2]:g} m up, is out of the {site.surface_height:g} m "
                "of water; lower arm.table_height, or deepen the pool"
            )
        if clearance(site.arm.home, MAX_OPENING, self.boxes) < 0:
            raise InputError("at arm.home the arm hits the bench or itself; choose other angles")
