"""UVMSGrasp: pick the goal object off the seabed, with the Bravo on a floating vehicle."""

import itertools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from uwsim.control.clearance import clearance
from uwsim.control.kinematics import tool_pose
from uwsim.envs.bravo_grasp import BenchGraspReferee, BravoGrasp
from uwsim.envs.bravo_task import ArmSettings
from uwsim.envs.controls import Control, Sticks
from uwsim.envs.rov_task import RovTask
from uwsim.envs.sim.catalog import Catalog
from uwsim.envs.sim.parts.arm import Bravo
from uwsim.envs.sim.parts.hull import Hull
from uwsim.envs.sim.parts.part import Part
from uwsim.envs.sim.referee import Randoms, Score
from uwsim.errors import InputError
from uwsim.frames import turned
from uwsim.site import Site
from uwsim.vehicles.ballast import trimmed_for_arm
from uwsim.vehicles.bravo_data import MAX_OPENING
from uwsim.vehicles.model import BODY

_LOWEST, _HIGHEST = 0.25, 0.5  # The tool's start above the tallest object, m.
_NEAREST, _FARTHEST = 0.2, 0.55  # And from the middle of the objects, level, m.
_LARGEST = 0.25  # An object's radius, m.
_GAP = 0.2  # Between objects, m.
_LOST = 2.5  # The tool from the target, m.


class UvmsGraspReferee(BenchGraspReferee):
    """BravoGrasp's rule, with the floor for a table: 10 cm up, and squeezed there for 1 s."""

    def build(self) -> list[Part]:
        site, self.floor = self.site, 0.0
        if site.vehicle.arm is None:
            raise InputError(
                f"this task needs a vehicle that carries the arm, and {site.vehicle.name} has no "
                'mount for it; choose "carrier", or a vehicle file with the key arm'
            )
        self.mount, self.catalog = site.vehicle.arm, Catalog(site, self.settings.object_count)
        trimmed = trimmed_for_arm(
            site.vehicle, self.mount, site.arm.home, site.rov.autopilot.density
        )
        self.rov, self.arm = Hull(site, model=trimmed), Bravo(site, self.mount, carrier=BODY)
        self._tool_at_home = self.mount.to_body(tool_pose(site.arm.home).position)
        self.rov.chase_aim, self.rov.chase_offset = self._tool_at_home / 2, np.array([1, -2, 0.3])
        self._check_fits()
        return [self.rov, self.arm, *self.build_objects()]

    def arrange(self, worlds: np.ndarray, randoms: Randoms, options: Mapping[str, Any]) -> None:
        chosen = np.array([self.catalog.draw(each, options.get("target")) for each in randoms])
        count = chosen.shape[1]
        shares = np.array([each.random(5 + count) for each in randoms])
        distance, rise = shares[:, :2].T
        (bearing, heading, first), turns = np.split(2 * math.pi * shares[:, 2:].T, [3])
        spokes = first[:, None] + 2 * math.pi * np.arange(count) / count
        ring = (
            (count > 1) * (self.catalog.radii.max() + _GAP / 2) / math.sin(math.pi / max(count, 2))
        )
        self.objects.place(
            worlds, chosen, ring * np.dstack([np.cos(spokes), np.sin(spokes)]), turns.T
        )
        height = self.catalog.extents[:, 2].max() + _LOWEST + rise * (_HIGHEST - _LOWEST)
        tool = np.c_[_NEAREST + distance * (_FARTHEST - _NEAREST), 0 * rise, height]
        offset = turned(np.tile(self._tool_at_home, (len(worlds), 1)), heading)
        self.rov.place(worlds, turned(tool, bearing) - offset, heading)
        for world in worlds:
            self.show_goal(world, self.objects.mesh(world))

    def score(self) -> Score:
        success, failure, terms = super().score()
        return Score(
            success, failure | (np.linalg.norm(self.to_objects()[:, 0], axis=1) > _LOST), terms
        )

    def state(self) -> np.ndarray:
        """Vectors are in the vehicle's axes. Of a rotation, the x and y axes are given."""
        vectors = self.grasp_vectors(self.rov.pose[:, :3])
        return np.column_stack([self.rov.state(vectors), self.rov.pose[:, 2], *self.grasp_state()])

    def _check_fits(self) -> None:
        catalog, (_, top) = self.catalog, self.rov.model.bounds[:, 2]
        if catalog.radii.max() > _LARGEST:
            raise InputError(
                f"{catalog.meshes[catalog.radii.argmax()].name} is {2 * catalog.radii.max():.3g} m "
                f"across, and this task takes up to {2 * _LARGEST:g} m; check its units"
            )
        corners = self.mount.from_body(np.array(list(itertools.product(*self.rov.model.bounds.T))))
        if (
            clearance(self.site.arm.home, MAX_OPENING, [corners.min(axis=0), corners.max(axis=0)])
            < 0
        ):
            raise InputError("at arm.home the arm hits the vehicle or itself; choose other angles")
        if self._tool_at_home[2] > self.rov.model.bounds[0, 2] - 0.1:
            raise InputError("at arm.home the tool must be below the vehicle; choose other angles")
        reach = np.linalg.norm(self._tool_at_home[:2]) + self.rov.radius + _FARTHEST
        depth = catalog.extents[:, 2].max() + _HIGHEST - self._tool_at_home[2] + top + 0.1
        side = 2 * reach if self.site.place == "pool" else 0
        self.site.make_place().check_size(side, side, depth)


class UvmsGrasp(BravoGrasp):
    """It has BravoGrasp's reward terms. "collision" is with the floor or the vehicle."""

    REFEREE = UvmsGraspReferee
    SITE = {
        "vehicle": "carrier",
        "place": "seabed",
        "pool": {"length": 6.0, "width": 5.0, "depth": 3.0},
        "water": "II",
        "arm": {"home_deg": (180, 155, 65, 180, 45, 90)},  # Pointing down, ahead of the nose.
        "randomize": {"current": (0.0, 0.15), "gusts": (0.0, 0.02)},
    }
    CAMERAS = ("top", "front")
    SIGNALS = RovTask.SIGNALS + BravoGrasp.SIGNALS

    @classmethod
    def controls(cls, site: Site, settings: ArmSettings) -> list[Control]:
        return [Sticks(), *super().controls(site, settings)]
