"""A view's picture and labels, by pyrender and imgaug.

It draws the same triangles as we do, but does less: there are no caustics, marine snow, glow of
lamps or water surface, and its water is one blend by depth.
"""

import collections
import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import cv2
import imgaug.augmenters as iaa
import numpy as np

from uwsim.benchmarks.dataset_opengl import OPENGL_TO_OPENCV, both_ways, camera_of, pyrender
from uwsim.cameras.lens import Lens
from uwsim.datasets.view import Thing, View, light_loss, looking_at
from uwsim.frames import rigid
from uwsim.scene import shapes
from uwsim.scene.surface import Surface
from uwsim.srgb import to_linear

_NEAR, _FAR = 0.05, 65.0
_SHADOW_MAP, _SHADOWED = 1024, 1.2  # Pixels, and metres each way. pyrender's own map is 2048.
_FEWEST_INSTANCED = 5
_VEIL = np.array([40, 105, 125], np.float32)
_CORNERS = np.array(list(itertools.product((0, 1), repeat=3)))
_FLAGS = pyrender.RenderFlags


class Seen(NamedTuple):
    obj_id: int
    cad_to_camera: np.ndarray
    mask: np.ndarray
    visible_mask: np.ndarray
    whole_box: tuple[int, ...]
    whole_pixels: int


class _Scene(pyrender.Scene):
    """It keeps its meshes uploaded, which pyrender does only for those that it is drawing."""

    bounds = np.zeros((2, 3))  # Of the shadow map.

    def __init__(self) -> None:
        super().__init__(bg_color=(0.3, 0.4, 0.5))
        self._kept: dict[tuple[Surface, int], Any] = {}

    @property
    def meshes(self) -> set[Any]:
        return super().meshes | set(self._kept.values())

    def mesh_of(self, surface: Surface, copy: int = 0) -> Any:
        """A colour belongs to a mesh, so two things of one shape need two copies."""
        if (surface, copy) not in self._kept:
            self._kept[surface, copy] = _mesh(surface)
        return self._kept[surface, copy]


class PeerCamera:
    def __init__(self, lens: Lens, min_transmission: float) -> None:
        self._lens, self._min_transmission = lens, min_transmission
        self._renderer, self._scene = pyrender.OffscreenRenderer(lens.width, lens.height), _Scene()
        # Each whole mask is drawn in a window no larger than its object.
        self._window, self._alone = pyrender.OffscreenRenderer(1, 1), _Scene()
        self._camera, self._sun = camera_of(lens.matrix, _NEAR, _FAR), pyrender.DirectionalLight()
        pyrender.renderer.SHADOW_TEX_SZ = pyrender.light.SHADOW_TEX_SZ = _SHADOW_MAP
        edges = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * (lens.width, lens.height) - 0.5
        inward = np.cross(lens.rays(edges), np.roll(lens.rays(edges), -1, axis=0))
        self._inward = inward / np.linalg.norm(inward, axis=1, keepdims=True)
        self._radii: dict[Surface, float] = {}
        noise = iaa.AdditiveGaussianNoise(scale=(1, 4))
        self._sensor = iaa.Sequential([iaa.GaussianBlur((0, 1.2)), noise], seed=0)

    def take(self, view: View) -> tuple[np.ndarray, np.ndarray, list[Seen]]:
        """Colour, depth and what is seen."""
        scene = self._scene
        things = [thing for thing in _with_scenery_joined(view.things) if self._shows(view, thing)]
        scene.clear()
        nodes, flags = self._arrange(things), self._light(view)
        scene.add(self._camera, pose=view.camera_to_world @ OPENGL_TO_OPENCV)
        rgb = self._renderer.render(scene, flags)[0]
        colors = dict.fromkeys(scene.mesh_nodes, 0) | {n: i for i, (n, _) in enumerate(nodes, 1)}
        ids, depth = self._renderer.render(scene, _FLAGS.SEG, colors)
        ids = np.ascontiguousarray(ids[..., 0])
        masks = ((thing, ids == index) for index, (_, thing) in enumerate(nodes, 1))
        seen = [self._whole(view, thing, visible) for thing, visible in masks if visible.any()]
        return self._sensor(image=_under_water(rgb, depth, view)), depth, seen

    def _shows(self, view: View, thing: Thing) -> bool:
        """pyrender culls nothing by itself."""
        if thing.surface not in self._radii:
            self._radii[thing.surface] = np.linalg.norm(thing.surface.vertices, axis=1).max()
        center = (thing.position - view.camera_to_world[:3, 3]) @ view.camera_to_world[:3, :3]
        if thing.model:
            loss = light_loss(view.water, view.daylight) * math.hypot(*center)
            if math.exp(-loss) < self._min_transmission:
                return False
        return (self._inward @ center).min() > -self._radii[thing.surface] * thing.scale

    def _arrange(self, things: list[Thing]) -> list[tuple[Any, Thing]]:
        """Returns the labelled things, with their nodes."""
        scene, alike, labelled = self._scene, collections.defaultdict(list), []
        for thing in things:
            alike[thing.surface].append(thing)
        for surface, group in alike.items():
            poses = [rigid(thing.rotation * thing.scale, thing.position) for thing in group]
            if len(group) >= _FEWEST_INSTANCED and not group[0].model:  # A meadow.
                scene.add(_mesh(surface, np.array(poses)))
                continue
            for copy, (thing, pose) in enumerate(zip(group, poses, strict=True)):
                mesh = scene.mesh_of(surface, copy)
                mesh.primitives[0].material.baseColorFactor[:3] = thing.tint
                node = scene.add(mesh, pose=pose)
                labelled += [(node, thing)] if thing.model else []
        order = list(map(id, things))
        return sorted(labelled, key=lambda each: order.index(id(each[1])))

    def _light(self, view: View) -> int:
        """Returns the flags to draw with."""
        scene, day, to_world = self._scene, view.daylight, view.camera_to_world
        scene.ambient_light = np.clip(day.sky * np.array(day.sky_color), 0.0, 1.0)
        for lamp in view.lamps:
            cone = min(math.acos(lamp["cos_edge"]), 1.5)
            light = pyrender.SpotLight(intensity=3 * lamp["color"].mean(), outerConeAngle=cone)
            scene.add(light, pose=to_world @ rigid(np.eye(3), lamp["position"]) @ OPENGL_TO_OPENCV)
        if not day.sun:
            return _FLAGS.NONE
        ahead, self._sun.intensity = (to_world @ (0, 0, 1.5, 1))[:3], 3 * day.sun
        scene.bounds = np.array([ahead - _SHADOWED, ahead + _SHADOWED])
        sun = looking_at(day.toward_sun(view.water.refractive_index), np.zeros(3))
        scene.add(self._sun, pose=sun @ OPENGL_TO_OPENCV)
        return _FLAGS.SHADOWS_DIRECTIONAL

    def _whole(self, view: View, thing: Thing, visible: np.ndarray) -> Seen:
        assert thing.model
        to_camera = np.linalg.inv(view.camera_to_world) @ rigid(thing.rotation, thing.position)
        scene, size = self._alone, np.array(visible.shape[::-1])
        mesh, matrix = scene.mesh_of(thing.surface), self._lens.matrix
        corners = mesh.bounds[_CORNERS, (0, 1, 2)] @ to_camera[:3, :3].T + to_camera[:3, 3]
        pixels = (corners @ matrix.T)[:, :2] / corners[:, 2:].clip(_NEAR)
        low = np.maximum(np.floor(pixels.min(axis=0)), -size).astype(int)
        high = np.minimum(np.ceil(pixels.max(axis=0)) + 1, 2 * size).astype(int)
        matrix[:2, 2] -= low
        scene.clear()
        scene.add(camera_of(matrix, _NEAR, _FAR), pose=OPENGL_TO_OPENCV)
        colors = {scene.add(mesh, pose=to_camera): 255}
        self._window.viewport_width, self._window.viewport_height = high - low
        patch = (self._window.render(scene, _FLAGS.SEG, colors)[1] > 0).view(np.uint8)

        mask, first, last = np.zeros_like(visible), low.clip(0, size), high.clip(0, size)
        in_patch = tuple(map(slice, (first - low)[::-1], (last - low)[::-1], strict=True))
        mask[first[1] : last[1], first[0] : last[0]] = patch[in_patch]
        left, top, width, height = cv2.boundingRect(patch)
        box = left + int(low[0]), top + int(low[1]), width, height
        pose, count = to_camera @ thing.model.cad_to_surface, max(cv2.countNonZero(patch), 1)
        return Seen(thing.model.obj_id, pose, mask, visible, box, count)


def _with_scenery_joined(things: Sequence[Thing]) -> Iterator[Thing]:
    """Each mesh costs pyrender a millisecond, so what stands still shares one for each texture."""
    scenery = collections.defaultdict(list)
    for thing in things:
        if thing.position.any() or thing.model:
            yield thing
        else:
            scenery[id(thing.surface.texture), thing.surface.two_sided].append(thing)
    for group in scenery.values():
        yield group[0]._replace(surface=_joined(*(thing.surface for thing in group)))


@functools.cache
def _joined(*surfaces: Surface) -> Surface:
    return shapes.merge(surfaces, two_sided=surfaces[0].two_sided)


def _mesh(surface: Surface, poses: np.ndarray | None = None) -> Any:
    texture = surface.texture if surface.uv is not None else None
    material = pyrender.MetallicRoughnessMaterial(
        baseColorTexture=texture, metallicFactor=0.0, roughnessFactor=0.6
    )
    primitive = pyrender.Primitive(
        surface.vertices,
        surface.normals,
        texcoord_0=None if texture is None or surface.uv is None else surface.uv * (1, -1),
        color_0=to_linear(np.broadcast_to(surface.colors, surface.vertices.shape)),
        indices=both_ways(surface.faces) if surface.two_sided else surface.faces,
        material=material,
        poses=poses,
    )
    return pyrender.Mesh([primitive])


def _under_water(rgb: np.ndarray, depth: np.ndarray, view: View) -> np.ndarray:
    """In 8 bits and by table, as that is the quickest."""
    rgb = np.ascontiguousarray(rgb)
    if view.water.is_air:
        return rgb
    ranges = np.arange(256)[:, None, None] / 25.0
    ranges[0] = _FAR  # Nothing is there.
    kept = np.exp(-ranges * view.water.attenuation / 2.2)
    steps = cv2.cvtColor(cv2.convertScaleAbs(depth, alpha=25), cv2.COLOR_GRAY2RGB)
    veil = (1 - kept) * _VEIL * (view.daylight.sun + view.daylight.sky)
    direct = cv2.multiply(rgb, cv2.LUT(steps, (255 * kept).astype(np.uint8)), scale=1 / 255)
    return cv2.add(direct, cv2.LUT(steps, veil.astype(np.uint8)))
