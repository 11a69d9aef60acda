"""What the simulated worlds look like, from on board and from outside."""

import math
from collections.abc import Iterable

import numpy as np

from uwsim.cameras.lens import Lens
from uwsim.cameras.mount import CameraMount, camera_axes
from uwsim.cameras.sensor import ACTION_CAMERA
from uwsim.envs.sim.world import World
from uwsim.frames import rotation_matrices, turned
from uwsim.render.batch import BatchRenderer, Frame
from uwsim.render.library import Library
from uwsim.render.scenes import Scenes
from uwsim.scene.surface import Surface
from uwsim.scene.wallpapers import Wallpaper
from uwsim.vehicles import fifish
from uwsim.vehicles.fifish_look import fifish_surfaces

ONBOARD = ("front", "top")
VIEWS = ("chase", *ONBOARD)
MAX_DEPTH = 20.0  # m. Depth pictures read this where nothing is nearer.
# In a mask, 0 is the surroundings and the objects count from 1, the target first.
MASK_ROBOT = 4

_CHASE_OFFSET = np.array([0.0, -0.85, 0.22])  # From the vehicle's nose: ahead, left and up, m.
_CHASE_LENS = Lens.from_fov(640, 480, math.radians(72))
_CHASE_CLEARANCE = 0.08
_SPARE_WALLPAPERS = 8


class Cameras:
    """Keeps a scene for each world in step with its episode, and takes pictures of it."""

    def __init__(self, world: World, threads: int) -> None:
        self._world, self._threads = world, threads
        self.library = Library()
        model, by_name = world.sim.model, fifish_surfaces()
        self._looks = looks = [
            by_name[model.body(body).name] for body in range(1, world.slots.bodies[0])
        ]
        count, moving, place = world.sim.num_worlds, model.nbody - 1, world.place
        self._scenes = Scenes(count, moving + len(place.surfaces), len(fifish.LAMP_POSITIONS))
        self._moving, self._fixed = np.split(self._scenes.instances, [moving], axis=1)
        self._robot, self._objects = np.split(self._moving, [len(looks)], axis=1)
        self._robot["label"] = MASK_ROBOT
        self._objects["label"] = 1 + np.arange(self._objects.shape[1])
        self._fixed["casts_shadow"][:, : len(place.ground)] = False
        self._scenes.lamps["cos_edge"] = math.cos(0.6 * fifish.LAMP_BEAM_ANGLE)
        self._shown = np.zeros(count, int)
        self._renderers: dict[tuple[str, tuple[int, int]], BatchRenderer] = {}
        self._stock_library()

    def pose(self, poses: np.ndarray, time: np.ndarray) -> None:
        """Set the scenes to `poses`, (N, moving bodies, position and quaternion), at `time`."""
        if len(self._places) > self._most_places:
            self._stock_library()
        for world in np.flatnonzero(self._shown != self._world.episodes).tolist():
            self._begin_episode(world)
        self._positions, self._rotations = poses[..., :3], rotation_matrices(poses[..., 3:])
        self._moving["position"], self._moving["rotation"] = self._positions, self._rotations
        self._scenes.time[:] = time
        lamps, to_world = self._scenes.lamps, self._rotations[:, 0].swapaxes(1, 2)
        if lamps["color"].any():
            lamps["position"] = self._positions[:, :1] + fifish.LAMP_POSITIONS @ to_world
            lamps["direction"] = fifish.LAMP_DIRECTIONS @ to_world

    def take(self, view: str, size: tuple[int, int]) -> Frame:
        """A picture of (height, width) from one of `VIEWS`, in each world as last posed."""
        mount: CameraMount | None = getattr(self._world.site.cameras, view, None)
        if (view, size) not in self._renderers:
            lens, sensor = (mount.lens, mount.sensor) if mount else (_CHASE_LENS, ACTION_CAMERA)
            self._renderers[view, size] = BatchRenderer(
                self.library, lens.cropped_to(*size[::-1]), sensor, threads=self._threads
            )
        position, rotation = self._positions[:, 0], self._rotations[:, 0]
        if mount:
            pose = position + rotation @ mount.position, rotation @ mount.camera_to_body
        else:
            pose = self._chase(position, rotation)
        return self._renderers[view, size].render(self._scenes, *pose)

    def _chase(self, position: np.ndarray, rotation: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From the vehicle's right, kept in the water."""
        place, heading = self._world.place, np.arctan2(rotation[:, 1, 0], rotation[:, 0, 0])
        low, high = np.c_[place.bounds, (0, place.surface_height)]
        low, high = low + _CHASE_CLEARANCE, high - _CHASE_CLEARANCE
        aim = position + rotation @ (0.5 * fifish.GRASP_POSITION)
        eye = aim + turned(np.tile(_CHASE_OFFSET, (len(aim), 1)), heading)
        # Where a wall is in the way, swing round ahead instead of closing in.
        shortfall = np.linalg.norm((eye - eye.clip(low, high))[:, :2], axis=1)
        eye = (eye + turned(shortfall[:, None] * (1, 0, 0), heading)).clip(low, high)
        x, y, z = (aim * (1, 1, 0.75) - eye).T  # A little toward the floor, where the objects are.
        headings, tilts = np.arctan2(y, x), np.arctan2(-z, np.hypot(x, y))
        return eye, np.array(list(map(camera_axes, headings, tilts)))

    def _stock_library(self) -> None:
        """Start it afresh, which drops the wallpapers that past episodes brought."""
        world = self._world
        self.library.clear()
        self._robot["surface"] = self._add(self._looks)
        self._add(mesh.surface for mesh in world.catalog.meshes)
        self._places: dict[Wallpaper, list[int]] = {}
        in_use = {*world.site.background, *(each.background for each in world.conditions.values())}
        self._most_places, self._shown[:] = len(in_use) + _SPARE_WALLPAPERS, 0

    def _begin_episode(self, world: int) -> None:
        conditions, meshes = self._world.conditions[world], self._world.catalog.meshes
        paper = conditions.background
        if paper not in self._places:
            self._places[paper] = self._add(self._world.site.make_place(paper).surfaces)
        self._fixed["surface"][world] = self._places[paper]
        held = self._world.slots.held[world]
        self._objects["surface"][world] = self._add([meshes[index].surface for index in held])
        self._scenes.set_water(world, conditions.water, conditions.daylight)
        self._scenes.lamps["color"][world] = conditions.rov.lamps
        self._scenes.seed[world] = conditions.seed
        self._shown[world] = self._world.episodes[world]

    def _add(self, surfaces: Iterable[Surface]) -> list[int]:
        return [self.library.add(surface) for surface in surfaces]
