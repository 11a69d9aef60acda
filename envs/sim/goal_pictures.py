"""Goal images: the target on a table on land, as a person would photograph it."""

import dataclasses
import math

import numpy as np

from uwsim.cameras.mount import camera_axes
from uwsim.envs.sim.robot import SimulatedRobot
from uwsim.render.batch import BatchRenderer, Frame
from uwsim.render.lights import Daylight
from uwsim.render.scenes import Scenes
from uwsim.scene import shapes
from uwsim.scene.mesh import Mesh
from uwsim.water import Water

_TABLE = shapes.lathe([(50, 0), (0, 0)], 8)
_AIR = Water.preset("air")
_SHARE_OF_PICTURE = 0.55  # That the object's bounding sphere spans.


class GoalPictures:
    """Taken with the lens of the robot's last camera, as if warped into it.

    Attributes:
        frames: Each world's picture, with its true depth and mask.
    """

    def __init__(self, robot: SimulatedRobot) -> None:
        mount, size = robot.world.mounts[robot.camera_names[-1]], robot.image_size
        lens = mount.lens.cropped_to(*size[::-1])
        sensor = dataclasses.replace(mount.sensor, exposure=1.0, auto_exposure=False)
        self._renderer = BatchRenderer(robot.cameras.library, lens, sensor, threads=1)
        self._scene = Scenes(1, 2)
        self._table, self._object = self._scene.instances[0]
        self._table["casts_shadow"], self._object["label"] = False, 1
        edge = lens.rays(np.array([lens.cx, lens.cy + _SHARE_OF_PICTURE * min(size) / 2]))
        self._sine = math.hypot(*edge[:2])
        shape = robot.world.sim.num_worlds, *size
        self.frames = Frame(
            np.zeros((*shape, 3), np.uint8), np.zeros(shape, np.float32), np.zeros(shape, np.int32)
        )

    def take(self, world: int, mesh: Mesh, seed: int) -> None:
        heading, tilt, distance, sun, shade, *hue = np.random.default_rng(seed).random(8)
        extents = mesh.extents
        add = self._renderer.library.add
        self._table["surface"], self._object["surface"] = add(_TABLE), add(mesh.surface)
        self._table["position"] = (0, 0, -extents[2] / 2)
        self._table["tint"] = (0.15 + 0.4 * shade) * (0.8 + 0.4 * np.array(hue))
        self._scene.set_water(0, _AIR, Daylight(sun=0.5, sky=0.8, sun_azimuth=2 * math.pi * sun))
        self._scene.seed[0] = seed
        axes = camera_axes(2 * math.pi * heading, 0.45 + 0.25 * tilt)
        position = -axes[:, 2] * np.linalg.norm(extents) / 2 / self._sine * (0.9 + 0.2 * distance)
        picture = self._renderer.render(self._scene, position[None], axes[None])
        for stored, taken in zip(self.frames, picture, strict=True):
            stored[world] = taken[0]
