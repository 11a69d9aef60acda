"""One picture of a BOP folder as a `Sample`, with what the folder lacks filled in."""

from collections.abc import Callable, Mapping
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from uwsim.cameras.lens import MAX_SIDE, Lens
from uwsim.datasets.bop_finding import PICTURE_SUFFIXES
from uwsim.datasets.bop_records import BopImage, Pose, Scene
from uwsim.datasets.camera import LabelCamera
from uwsim.datasets.model import Model
from uwsim.datasets.sample import Label, Sample
from uwsim.datasets.view import Thing, View
from uwsim.errors import InputError
from uwsim.io.images import read_image
from uwsim.render.lights import Daylight
from uwsim.render.silhouettes import box_of
from uwsim.water import Water


def read_sample(
    scene: Scene,
    picture: Path,
    image: BopImage,
    names: Mapping[int, str],
    model_of: Callable[[int], Model | None],
) -> Sample:
    rgb = read_image(picture, "picture", MAX_SIDE)
    shape, (fx, skew, cx, _, fy, cy) = rgb.shape[:2], image.camera_matrix[:2].ravel().tolist()
    lens = Lens(shape[1], shape[0], fx, fy, cx, cy)

    def plane(kind: str, stem: str) -> np.ndarray | None:
        path = _find(scene.path(kind), stem)
        return None if path is None else _read_plane(path, shape)

    stems = [f"{picture.stem}_{index:06d}" for index in range(len(image.poses))]
    masks = [(plane("mask", stem), plane("mask_visib", stem)) for stem in stems]
    lacks_masks = any(each is None for pair in masks for each in pair)
    drawn = _draw(image.poses, model_of, lens, skew) if lacks_masks else {}
    labels = []
    for index, pose in enumerate(image.poses):
        name = names.get(pose.obj_id, f"obj_{pose.obj_id:06d}")
        label = _label(pose, name, shape, *masks[index], drawn.get(index))
        # With no mask, box or model to tell, a pose is taken to be of something in sight.
        is_told = masks[index][1] is not None or pose.box or model_of(pose.obj_id)
        if label.box[2] or not is_told:
            labels.append(label)

    depth, clean = plane("depth", picture.stem), _find(scene.path("rgb_clean"), picture.stem)
    return Sample(
        rgb=rgb,
        depth=(np.zeros(shape) if depth is None else depth * image.depth_unit).astype(np.float32),
        labels=tuple(labels),
        lens=lens,
        camera_to_world=image.camera_to_world.copy(),
        conditions=dict(image.conditions),
        clean=None if clean is None else read_image(clean, "picture", MAX_SIDE),
        skew=skew,
    )


def _label(
    pose: Pose,
    name: str,
    shape: tuple[int, ...],
    whole: np.ndarray | None,
    visible: np.ndarray | None,
    drawn: tuple[np.ndarray, np.ndarray, Label] | None,
) -> Label:
    """What the folder states comes first, then what its masks show, then what was drawn."""
    drawn_whole, drawn_visible, stand_in = drawn or (np.zeros(shape, bool), None, None)
    mask = drawn_whole if whole is None else whole > 0
    if visible is not None:
        seen = visible > 0
        mask, box = mask | seen if whole is None else mask, box_of(seen)
    else:
        seen = mask.copy() if drawn_visible is None else mask & drawn_visible
        box = pose.box or box_of(seen)
        # Things without a model hide it too, and only the stated box knows of those.
        left, top, width, height = box
        within = np.zeros(shape, bool)
        within[max(top, 0) : max(top + height, 0), max(left, 0) : max(left + width, 0)] = True
        seen &= within

    whole_box, pixels = box_of(mask), int(np.count_nonzero(mask))
    if stand_in:
        whole_box, pixels = stand_in.whole_box, stand_in.whole_pixels
    pixels = pose.whole_pixels or pixels
    fraction = min(int(np.count_nonzero(seen)) / pixels, 1.0) if mask.any() else 1.0
    return Label(
        obj_id=pose.obj_id,
        name=name,
        instance=pose.instance,
        cad_to_camera=pose.cad_to_camera.copy(),
        mask=mask,
        visible_mask=seen,
        box=box,
        whole_box=pose.whole_box or whole_box,
        whole_pixels=pixels,
        visible_fraction=fraction if pose.visible_fraction is None else pose.visible_fraction,
        transmission=pose.transmission,
    )


def _draw(
    poses: tuple[Pose, ...], model_of: Callable[[int], Model | None], lens: Lens, skew: float
) -> dict[int, tuple[np.ndarray, np.ndarray, Label]]:
    """By its place in `poses`, the whole and the visible mask and the label of each that shows."""
    things = []
    for index, pose in enumerate(poses):
        if model := model_of(pose.obj_id):
            placed = pose.cad_to_camera @ np.linalg.inv(model.cad_to_surface)
            thing = Thing(model.surface, placed[:3, 3], placed[:3, :3], casts_shadow=False)
            things.append(thing._replace(model=model, instance=index))
    if not things:
        return {}
    view = View(tuple(things), np.eye(4), Water.preset("air"), Daylight())
    shear = np.array([(1, skew / lens.fy, -skew * lens.cy / lens.fy), (0, 1, 0)])

    def skewed(mask: np.ndarray) -> np.ndarray:
        size = lens.width, lens.height
        return cv2.warpAffine(mask.view(np.uint8), shear, size, flags=cv2.INTER_NEAREST) > 0

    return {
        label.instance: (skewed(label.mask), skewed(label.visible_mask), label)
        for label in LabelCamera(lens, 0).take(view).labels
    }


def _find(folder: Path, stem: str) -> Path | None:
    paths = (folder / f"{stem}{suffix}" for suffix in PICTURE_SUFFIXES)
    return next((path for path in paths if path.exists()), None)


def _read_plane(path: Path, shape: tuple[int, ...]) -> np.ndarray:
    """A mask or a depth map, with its numbers as they are."""
    try:
        with Image.open(path) as file:
            plane = np.asarray(file)
    except OSError, ValueError, SyntaxError, Image.DecompressionBombError:
        raise InputError(f"{path}: it is not a whole image; copy or write it again") from None
    if plane.shape[:2] != shape:
        sizes = (f"{each[1]} x {each[0]}" for each in (plane.shape, shape))
        raise InputError(
            "{}: it is {}, but its picture is {}; they must match".format(path, *sizes)
        )
    return plane if plane.ndim == 2 else plane[..., :3].max(axis=2)
