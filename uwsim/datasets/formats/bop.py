"""The BOP benchmark's layout: millimetres, and a pinhole with pixel centres at integers."""

import collections
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import cv2
import numpy as np

from uwsim.datasets.formats.bop_models import MM, model_files
from uwsim.datasets.formats.entry import Entry, File, Format, Record, Records, json_bytes, json_list
from uwsim.datasets.model import Model
from uwsim.datasets.sample import Label, Sample
from uwsim.errors import InputError
from uwsim.io.png import encode_png
from uwsim.render.silhouettes import Box

_FURTHEST = 1e4  # Radii. A float32 then resolves a thousandth of one.
_SCENE_FILES = ("scene_camera", "scene_gt", "scene_gt_info", "scene_conditions")


class Bop(Format):
    is_rectified = True

    def __init__(self, models: Sequence[Model], suffix: str) -> None:
        super().__init__(models, suffix)
        for model in models:
            if (offset := np.linalg.norm(model.cad_to_surface[:3, 3])) > _FURTHEST * model.radius:
                raise InputError(
                    f"{model.name} lies {offset:,.0f} m from its file's origin, too far for BOP's "
                    "single precision; export it nearer, or leave bop out of the formats"
                )

    def image(self, entry: Entry) -> tuple[list[File], Any]:
        sample, name = entry.sample, f"{entry.number:06d}"
        folder = _folder(entry.split, entry.scene)
        entry.rgb.paths.append(f"{folder}/rgb/{name}{entry.suffix}")
        if entry.clean:
            entry.clean.paths.append(f"{folder}/rgb_clean/{name}{entry.suffix}")
        depth = cv2.multiply(sample.depth, MM, dtype=cv2.CV_16U)
        files = [File([f"{folder}/depth/{name}.png"], encode_png(depth))]
        for index, label in enumerate(sample.labels):
            for kind, mask in (("mask", label.mask), ("mask_visib", label.visible_mask)):
                png = encode_png(mask.view(np.uint8) * np.uint8(255))
                files.append(File([f"{folder}/{kind}/{name}_{index:06d}.png"], png))
        poses, details = list(map(_pose, sample.labels)), list(map(_details, sample.labels))
        targets = collections.Counter(each.obj_id for each in sample.labels if each.is_target)
        row = _camera(sample), poses, details, sample.conditions
        return files, (row, sorted(targets.items()), _intrinsics(sample))

    def scene(self, split: str, number: int, rows: list[Any]) -> tuple[list[File], Any]:
        contents, targets, cameras = zip(*rows, strict=True)
        files = [
            File([f"{_folder(split, number)}/{name}.json"], _by_image(column))
            for name, column in zip(_SCENE_FILES, zip(*contents, strict=True), strict=True)
        ]
        return files, {"targets": targets, "camera": cameras[0]}

    def index(self, splits: Sequence[str], records: Records) -> Iterable[File]:
        yield File(["bop/camera.json"], json_bytes(next(records(splits[0]))["bop"]["camera"], 2))
        for split in ("val", "test"):
            if split in splits:
                yield File([f"bop/{split}_targets_bop19.json"], json_list(_targets(records(split))))
                yield File([f"bop/{split}_targets_bop24.json"], json_list(_images(records(split))))
        for path, content in model_files(self.models):
            yield File([f"bop/{path}"], content)


def _folder(split: str, scene: int) -> str:
    return f"bop/{split}/{scene:06d}"


def _by_image(values: Sequence[Any]) -> bytes:
    lines = (b'"%d":%b' % (number, json_bytes(value)) for number, value in enumerate(values))
    return b"{\n" + b",\n".join(lines) + b"\n}\n"


def _images(records: Iterable[Record]) -> Iterator[dict[str, int]]:
    for record in records:
        yield from ({"scene_id": record["scene"], "im_id": i} for i in range(record["images"]))


def _targets(records: Iterable[Record]) -> Iterator[dict[str, int]]:
    for record in records:
        for ids, counts in zip(_images([record]), record["bop"]["targets"], strict=True):
            yield from (ids | {"obj_id": obj_id, "inst_count": count} for obj_id, count in counts)


def _intrinsics(sample: Sample) -> dict[str, Any]:
    keys = "cx", "cy", "fx", "fy", "height", "width"
    return {key: getattr(sample.lens, key) for key in keys} | {"depth_scale": 1.0}


def _camera(sample: Sample) -> dict[str, Any]:
    matrix = sample.camera_matrix.ravel().tolist()
    to_camera = np.linalg.inv(sample.camera_to_world)
    return {"cam_K": matrix, "depth_scale": 1.0} | _rotation_and_shift(to_camera, "w2c")


def _pose(label: Label) -> dict[str, Any]:
    if label.cad_to_camera is None:
        raise InputError(
            "the augmenter mirrors or bends the picture, so no pose fits it; "
            "start a new set without bop, or without that step of the augmenter"
        )
    return {"obj_id": label.obj_id} | _rotation_and_shift(label.cad_to_camera, "m2c")


def _rotation_and_shift(transform: np.ndarray, name: str) -> dict[str, Any]:
    return {
        f"cam_R_{name}": transform[:3, :3].round(10).ravel().tolist(),
        f"cam_t_{name}": (transform[:3, 3] * MM).round(5).tolist(),
    }


def _details(label: Label) -> dict[str, Any]:
    return {
        "bbox_obj": _short(label.whole_box),
        "bbox_visib": _short(label.box),
        "px_count_all": label.whole_pixels,
        "px_count_valid": int(np.count_nonzero(label.mask)),
        "px_count_visib": int(np.count_nonzero(label.visible_mask)),
        "visib_fract": label.visible_fraction,
        "transmission": round(label.transmission, 4),
        "instance": label.instance,
    }


def _short(box: Box) -> Box:
    """BOP measures from the first pixel's centre to the last's."""
    return box[0], box[1], box[2] - 1, box[3] - 1
