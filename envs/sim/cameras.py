"""What the simulated worlds look like, from the robot's cameras and from outside."""

import math
from collections.abc import Iterable

import numpy as np

from uwsim.cameras.lens import Lens
from uwsim.cameras.mount import camera_axes
from uwsim.cameras.sensor import ACTION_CAMERA, Sensor
from uwsim.envs.sim.parts.part import MARKER
from uwsim.envs.sim.world import World
from uwsim.frames import rotation_matrices, turned
from uwsim.render.batch import BatchRenderer, Frame
from uwsim.render.library import Library
from uwsim.render.scenes import Scenes
from uwsim.scene.surface import Surface
from uwsim.scene.wallpapers import Wallpaper

_CHASE_LENS = Lens.from_fov(640, 480, math.radians(72))
_CHASE_CLEARANCE = 0.08
_SPARE_WALLPAPERS = 8


class Cameras:
    """Keeps a scene for each world in step with its episode, and takes pictures of it."""

    def __init__(self, world: World) -> None:
        self._world, self.library = world, Library()
        labels = np.array([look.label for look in world.looks(0)])
        firsts = np.cumsum([0, *(len(part.looks(0)) for part in world.parts)])
        self._carriers = {
            name: first
            for part, first in zip(world.parts, firsts, strict=False)
            for name in part.mounts
        }
        count, place, base = world.sim.num_worlds, world.place, world.base
        self.scenes = Scenes(count, len(labels) + len(place.surfaces), len(base.lamp_positions))
        self._moving, self._fixed = np.split(self.scenes.instances, [len(labels)], axis=1)
        self._surfaces = np.zeros(self._moving.shape, int)
        self._is_marker = labels == MARKER
        self._moving["label"], self._moving["casts_shadow"] = labels, ~self._is_marker
        self._moving["emission"] = 0.5 * self._is_marker
        self._fixed["casts_shadow"][:, : len(place.ground)] = False
        self.scenes.lamps["cos_edge"] = math.cos(0.6 * base.lamp_beam_angle)
        self._shown = np.zeros(count, int)
        self._renderers: dict[tuple[str, tuple[int, int]], BatchRenderer] = {}
        self._clear_library()

    def pose(self, poses: np.ndarray, time: np.ndarray, shows_markers: bool) -> None:
        """Set the scenes to `poses`, (N, looks, position and quaternion), at `time`."""
        if len(self._places) > self._most_places:
            self._clear_library()
        for world in np.flatnonzero(self._shown != self._world.revisions).tolist():
            self._begin_episode(world)
        is_hidden = self._is_marker & (not shows_markers)
        self._moving["surface"] = np.where(is_hidden, -1, self._surfaces)
        self._positions, self._rotations = poses[..., :3], rotation_matrices(poses[..., 3:])
        self._moving["position"], self._moving["rotation"] = self._positions, self._rotations
        self.scenes.time[:] = time
        lamps, to_world = self.scenes.lamps, self._rotations[:, 0].swapaxes(1, 2)
        if lamps["color"].any():
            base = self._world.base
            lamps["position"] = self._positions[:, :1] + base.lamp_positions @ to_world
            lamps["direction"] = base.lamp_directions @ to_world

    def take(self, view: str, size: tuple[int, int]) -> Frame:
        """A picture of (height, width) from a camera or "chase", in each world as last posed."""
        if (view, size) not in self._renderers:
            lens, sensor = self.optics(view)
            self._renderers[view, size] = BatchRenderer(
                self.library, lens.cropped_to(*size[::-1]), sensor, threads=self._world.threads
            )
        return self._renderers[view, size].render(self.scenes, *self.viewpoints(view))

    def optics(self, view: str) -> tuple[Lens, Sensor]:
        mount = self._world.mounts.get(view)
        return (mount.lens, mount.sensor) if mount else (_CHASE_LENS, ACTION_CAMERA)

    def viewpoints(self, view: str) -> tuple[np.ndarray, np.ndarray]:
        """That camera's position and its rotation to the world, in each world as last posed."""
        mount, carrier = self._world.mounts.get(view), self._carriers.get(view, 0)
        position, rotation = self._positions[:, carrier], self._rotations[:, carrier]
        if mount:
            return position + rotation @ mount.position, rotation @ mount.camera_to_body
        return self._chase(position, rotation)

    def _chase(self, position: np.ndarray, rotation: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From beside the robot, kept in the water."""
        place, base = self._world.place, self._world.base
        heading = np.arctan2(rotation[:, 1, 0], rotation[:, 0, 0])
        low, high = np.c_[place.bounds, (0, place.surface_height)]
        low, high = low + _CHASE_CLEARANCE, high - _CHASE_CLEARANCE
        aim = position + rotation @ base.chase_aim
        eye = aim + turned(np.tile(base.chase_offset, (len(aim), 1)), heading)
        # Where a wall is in the way, swing round ahead instead of closing in.
        shortfall = np.linalg.norm((eye - eye.clip(low, high))[:, :2], axis=1)
        eye = (eye + turned(shortfall[:, None] * (1, 0, 0), heading)).clip(low, high)
        x, y, z = (aim - eye).T
        z -= np.minimum(aim[:, 2], 0.5) / 4  # A little toward the floor, where the objects are.
        headings, tilts = np.arctan2(y, x), np.arctan2(-z, np.hypot(x, y))
        return eye, np.array(list(map(camera_axes, headings, tilts, strict=True)))

    def _clear_library(self) -> None:
        """This drops the wallpapers that past episodes brought."""
        world = self._world
        self.library.clear()
        self._places: dict[Wallpaper, list[int]] = {}
        in_use = {*world.site.background, *(each.background for each in world.conditions.values())}
        self._most_places, self._shown[:] = len(in_use) + _SPARE_WALLPAPERS, 0

    def _begin_episode(self, world: int) -> None:
        conditions = self._world.conditions[world]
        paper = conditions.background
        if paper not in self._places:
            self._places[paper] = self._add(self._world.site.make_place(paper).surfaces)
        self._fixed["surface"][world] = self._places[paper]
        self._surfaces[world] = self._add(look.surface for look in self._world.looks(world))
        self.scenes.set_water(world, conditions.water, conditions.daylight)
        self.scenes.lamps["color"][world] = conditions.rov.lamps
        self.scenes.seed[world] = conditions.seed
        self._shown[world] = self._world.revisions[world]

    def _add(self, surfaces: Iterable[Surface]) -> list[int]:
        return [self.library.add(surface) for surface in surfaces]
