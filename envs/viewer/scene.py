"""The 3D scene, which the browser draws."""

import dataclasses
import math
from typing import Any

import numpy as np
import viser

from uwsim.envs.sim.parts.part import MARKER
from uwsim.envs.sim.world import World
from uwsim.envs.viewer.glb import glb_of
from uwsim.frames import rotation_matrices
from uwsim.render.optics import optics_of
from uwsim.scene import shapes
from uwsim.scene.surface import Surface
from uwsim.srgb import to_srgb

_FIELD_OF_VIEW = math.radians(45)
_TOWARD_EYE = shapes.unit(np.array([0.35, -1.0, 0.55]))
_NOTABLE_CURRENT = 0.05  # m/s.
_ROOM_COLOR, _WATERLINE_COLOR = (22, 27, 34), (170, 225, 240)


class Scene:
    """It moves the world under the cameras, so that each browser keeps its own angle and zoom.

    Attributes:
        is_following: Whether the robot stays where cameras aim. If not, the episode's middle does.
    """

    def __init__(self, server: viser.ViserServer, world: World) -> None:
        self._api, self._world, self.is_following = server.scene, world, False
        self._walls = [plane for plane in world.place.planes.values() if plane[1][2] == 0]
        self._root = self._api.add_frame("/world", show_axes=False)
        self._nodes: dict[str, tuple[Surface, Any]] = {}
        self._api.configure_default_lights(enabled=False)
        self._api.configure_environment_map(None)
        self._sun = self._api.add_light_directional("/sun", cast_shadow=True)
        self._sky = self._api.add_light_hemisphere(
            "/sky", ground_color=(150, 160, 165), position=(0, 0, 1)
        )
        # Robots are mostly black, and would have no shape without a light from the front.
        self._api.add_light_directional("/fill", intensity=0.7, position=tuple(_TOWARD_EYE))
        if self._walls:
            self._water = self._add_tank()
        self.begin()
        camera = server.initial_camera
        camera.fov, camera.look_at = _FIELD_OF_VIEW, (0, 0, 0)
        camera.position = self._distance * _TOWARD_EYE

    def begin(self) -> None:
        """Show the episode that has just begun."""
        world = self._world
        place = world.site.make_place(world.conditions[0].background)
        for index, surface in enumerate(place.surfaces):
            if len(self._opened(surface).faces):
                self._put(f"/world/place/{index}", surface, is_place=True)
        looks = world.looks(0)
        self._looks = [
            self._put(f"/world/looks/{index}", look.surface, is_marker=look.label == MARKER)
            for index, look in enumerate(looks)
        ]
        self._before = self._after = poses = world.poses()[0]
        self._shown = np.full_like(poses, np.nan)
        rotations = rotation_matrices(poses[:, 3:])
        points = np.concatenate(
            [
                poses[index, :3] + look.surface.vertices @ rotations[index].T
                for index, look in enumerate(looks)
                # Not a tether, which would draw the view far away.
                if index == 0 or look.body != "world" or look.label == MARKER
            ]
        )
        low, high = points.min(axis=0), points.max(axis=0)
        self._focus, radius = (low + high) / 2, float(np.linalg.norm(high - low)) / 2
        self._distance = 1.0 + 1.2 * radius / math.tan(_FIELD_OF_VIEW / 2)  # To see all of it.
        self.show_water()
        self.show(1)

    def advance(self) -> None:
        """Take in a step."""
        self._before, self._after = self._after, self._world.poses()[0]

    def show(self, share: float) -> None:
        """Pose things this far through the last step, since steps alone would look jerky."""
        before = self._before.copy()
        before[(before[:, 3:] * self._after[:, 3:]).sum(axis=1) < 0, 3:] *= -1
        poses = before + share * (self._after - before)
        for index in np.flatnonzero((poses != self._shown).any(axis=1)):
            node = self._looks[index]
            node.position, node.wxyz = poses[index, :3], shapes.unit(poses[index, 3:])
        self._shown = poses
        if self.is_following:
            self._focus = poses[0, :3]
        self._root.position = -self._focus

    def show_water(self) -> None:
        """Only a hint, thin enough to see through: the camera picture has the real optics."""
        conditions = self._world.conditions[0]
        water, daylight = conditions.water, conditions.daylight
        optics = optics_of(water, daylight)
        loss_per_metre = optics["wide_loss"]
        tint = np.exp(loss_per_metre.min() - loss_per_metre)  # Of light after a metre of water.
        murk = math.tanh(loss_per_metre[1])
        # Silt makes the veil brighter, to which a camera would adapt.
        hue = optics["veil"] / max(optics["veil"].max(), 1e-6)
        haze = 0.25 * min(daylight.sun + daylight.sky, 1.5) * hue**2 * tint**2
        self._sun.position = 10 * optics["toward_sun"]
        self._sun.color = self._sky.sky_color = _color(tint if self._walls else tint**3)
        self._sun.intensity, self._sky.intensity = 2 * daylight.sun, 0.8 + daylight.sky
        if self._walls:
            self._water.color, self._water.opacity = _color(haze), 0.15 + 0.4 * murk
        else:
            far = self._distance + 12 - 10 * murk
            self._api.configure_fog(self._distance / 2, far, color=haze)  # It takes linear light.
        background = _ROOM_COLOR if self._walls else _color(haze)
        self._api.set_background_image(np.full((2, 2, 3), background, np.uint8), "png")
        self._show_current(np.array(water.current))

    def _show_current(self, current: np.ndarray) -> None:
        """As an arrow above where the cameras aim."""
        size, speed = self._distance, float(np.linalg.norm(current))
        half = size * (0.015 + 0.08 * min(speed, 1)) * shapes.unit(current)
        self._api.add_arrows(
            "/current",
            np.array([[-half, half]]),
            _WATERLINE_COLOR,
            shaft_radius=0.002 * size,
            head_radius=0.007 * size,
            head_length=0.02 * size,
            position=(0, 0, 0.2 * size),
            visible=speed >= _NOTABLE_CURRENT,
        )

    def _add_tank(self) -> Any:
        """The water between walls: a tinted box, with its surface outlined."""
        place = self._world.place
        low, high = np.c_[place.bounds, (-0.002, place.surface_height)]
        corners = np.where([(0, 0, 1), (1, 0, 1), (1, 1, 1), (0, 1, 1)], high, low)
        edges = np.stack([corners, np.roll(corners, 1, axis=0)], axis=1)
        self._api.add_line_segments("/world/waterline", edges, _WATERLINE_COLOR, thickness=0.003)
        return self._api.add_box(
            "/world/water",
            dimensions=tuple(high - low - (0.004, 0.004, 0)),
            position=(low + high) / 2,
            opacity=0.2,
            cast_shadow=False,
            receive_shadow=False,
        )

    def _put(
        self, name: str, surface: Surface, is_place: bool = False, is_marker: bool = False
    ) -> Any:
        """Send a surface, unless the browser has it already."""
        if name not in self._nodes or self._nodes[name][0] is not surface:
            data = glb_of(self._opened(surface) if is_place else surface, is_marker)
            casts_shadow = not (is_place or is_marker)
            self._nodes[name] = surface, self._api.add_glb(name, data, cast_shadow=casts_shadow)
        return self._nodes[name][1]

    def _opened(self, surface: Surface) -> Surface:
        """Without what is beyond the walls. These are one-sided, so the near ones vanish too."""
        centers = surface.vertices[surface.faces].mean(axis=1)
        is_outside = np.zeros(len(centers), bool)
        for point, normal in self._walls:
            is_outside |= (centers - point) @ normal < -0.001
        return dataclasses.replace(surface, faces=surface.faces[~is_outside])


def _color(linear: np.ndarray) -> tuple[int, int, int]:
    red, green, blue = (255 * to_srgb(linear.clip(0, 1))).round().astype(int).tolist()
    return red, green, blue
