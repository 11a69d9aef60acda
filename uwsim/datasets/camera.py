"""From a view to a sample. Picture and labels come from one rasteriser, so they always agree."""

import dataclasses
import math

import cv2
import numpy as np

from uwsim.cameras.lens import Lens
from uwsim.datasets.photos import in_front_of, mean_color
from uwsim.datasets.sample import Label, Sample
from uwsim.datasets.view import Thing, View, light_loss
from uwsim.frames import rigid
from uwsim.render.batch import BatchRenderer, Frame
from uwsim.render.library import Library
from uwsim.render.scenes import INSTANCE, Scenes
from uwsim.render.silhouettes import Silhouettes, box_of
from uwsim.water import Water

NEAR, FAR = 0.005, 65.0  # m. BOP's depth maps end at 65,535 mm.
_UNLABELLED = 0
_SPARE_SURFACES = 3000


class LabelCamera:
    """It serves one thread.

    Args:
        min_transmission: An object is lost in the murk if less of its light arrives. It is then
            neither drawn nor labelled.
        library: To share with another camera.
    """

    def __init__(self, lens: Lens, min_transmission: float, library: Library | None = None) -> None:
        self.lens, self._min_transmission = lens, min_transmission
        self.library = Library() if library is None else library
        self._renderer = BatchRenderer(self.library, lens, near=NEAR, far=FAR, threads=1)
        self._silhouettes = Silhouettes(self.library, lens, NEAR, FAR)
        self._scenes = Scenes(1, 0)
        # Away from the axis, a pixel spans a smaller angle.
        corners = np.array([(0, 0), (1, 0), (0, 1), (1, 1)]) * (lens.width, lens.height)
        widest = 1.0 if lens.fisheye else lens.pinhole.rays(corners)[:, 2].min()
        self._pixel_angle = widest / max(lens.pinhole.fx, lens.pinhole.fy)

    def take(self, view: View, with_clean: bool = False) -> Sample:
        if len(self.library) > len(view.things) + _SPARE_SURFACES:
            self.library.clear()
        transmissions = self._arrange(view)
        frame = self._render(view)
        drawn = {i: share for i, share in transmissions.items() if share >= self._min_transmission}
        labels = (self._label(view, frame, index, share) for index, share in drawn.items())
        attenuation = 0.0 if view.water.is_air else round(min(view.water.attenuation), 4)
        lost = [
            _surface_to_camera(view.things[i], view)[:3, 3] for i in transmissions.keys() - drawn
        ]
        lost_in_view = int(self.lens.shows(np.array(lost)).sum()) if lost else 0
        return Sample(
            rgb=frame.rgb,
            depth=cv2.threshold(frame.depth, 0.999 * FAR, 0, cv2.THRESH_TOZERO_INV)[1],
            labels=tuple(label for label in labels if label),
            lens=self.lens,
            camera_to_world=view.camera_to_world,
            conditions=view.conditions | {"attenuation": attenuation, "lost_objects": lost_in_view},
            clean=self._render(_drained(view)).rgb if with_clean else None,
        )

    def _arrange(self, view: View) -> dict[int, float]:
        """Fill in the instances. Returns each model's transmission, by its place among them."""
        eye, loss = view.camera_to_world[:3, 3], light_loss(view.water, view.daylight)
        rows, transmissions = [], {}
        for index, thing in enumerate(view.things):
            surface, label = thing.surface, _UNLABELLED
            if thing.model:
                distance, label = math.dist(thing.position, eye), index + 1
                surface = thing.model.detail.at(self._pixel_angle * (distance - thing.model.radius))
                transmissions[index] = math.exp(-loss * distance)
            is_lost = transmissions.get(index, 1) < self._min_transmission
            number = -1 if is_lost else self.library.add(surface)
            pose = thing.position, thing.rotation, thing.scale
            rows.append((number, label, *pose, thing.tint, 0, thing.gloss, thing.casts_shadow))
        self._scenes.instances = np.array([rows], INSTANCE)
        return transmissions

    def _render(self, view: View) -> Frame:
        scenes, axes, eye = self._scenes, view.camera_to_world[:3, :3], view.camera_to_world[:3, 3]
        scenes.lamps = view.lamps[None].copy()
        scenes.lamps["position"] = view.lamps["position"] @ axes.T + eye
        scenes.lamps["direction"] = view.lamps["direction"] @ axes.T
        scenes.time[0], scenes.seed[0] = view.time, view.seed
        scenes.set_water(0, view.water, view.daylight)
        if view.photo is not None:  # Things then fade toward the photo's own colour.
            scenes.optics["veil"], scenes.optics["depth_loss"] = mean_color(view.photo), 0
        self._renderer.set_sensor(view.sensor)
        rgb, depth, labels = (e[0] for e in self._renderer.render(scenes, eye[None], axes[None]))
        if view.photo is not None:
            rgb, depth = in_front_of(view.photo, rgb, labels >= 0), depth * (labels >= 0)
        return Frame(rgb, depth, labels)

    def _label(self, view: View, frame: Frame, index: int, transmission: float) -> Label | None:
        thing, instance = view.things[index], self._scenes.instances[0, index : index + 1]
        camera = view.camera_to_world[:3, 3], view.camera_to_world[:3, :3]
        patch = self._silhouettes.in_frame(instance, *camera)
        if patch is None or thing.model is None:
            return None
        seen = frame.segmentation[patch.window] == index + 1
        left, top, width, height = box_of(seen)
        if not width:
            return None
        mask, visible = np.zeros((2, *frame.depth.shape), bool)
        mask[patch.window], visible[patch.window] = patch.mask, seen
        whole_box, whole_pixels = self._silhouettes.whole(patch, instance, *camera)
        return Label(
            obj_id=thing.model.obj_id,
            name=thing.model.name,
            instance=index if thing.instance is None else thing.instance,
            cad_to_camera=_surface_to_camera(thing, view) @ thing.model.cad_to_surface,
            mask=mask,
            visible_mask=visible,
            box=(patch.box[0] + left, patch.box[1] + top, width, height),
            whole_box=whole_box,
            whole_pixels=whole_pixels,
            visible_fraction=int(np.count_nonzero(seen)) / whole_pixels,
            transmission=transmission,
        )


def _surface_to_camera(thing: Thing, view: View) -> np.ndarray:
    to_camera, eye = view.camera_to_world[:3, :3].T, view.camera_to_world[:3, 3]
    return rigid(to_camera @ thing.rotation, to_camera @ (thing.position - eye))


def _drained(view: View) -> View:
    """With no water and no noise. The sun stands where it seemed to, so that shadows stay put."""
    index = 1.0 if view.water.is_air else view.water.refractive_index
    elevation = math.asin(view.daylight.toward_sun(index)[2])
    return dataclasses.replace(
        view,
        water=Water.preset("air"),
        daylight=dataclasses.replace(view.daylight, sun_elevation=max(elevation, 0.01)),
        sensor=dataclasses.replace(view.sensor, noise=0.0),
    )
