"""COCO's instance annotations. Poses and cameras ride along in keys of our own."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from pycocotools import mask as coco_masks

from uwsim.datasets.formats.entry import Entry, File, Format, Records, json_bytes, json_list
from uwsim.datasets.sample import Label


class Coco(Format):
    def image(self, entry: Entry) -> tuple[list[File], Any]:
        sample, name = entry.sample, entry.stem + entry.suffix
        entry.rgb.paths.append(f"coco/{entry.split}/{name}")
        height, width = sample.depth.shape
        image = {"file_name": name, "width": width, "height": height, **sample.conditions}
        image["camera_matrix"] = sample.camera_matrix.ravel().tolist()
        if not sample.lens.is_pinhole:
            image |= {k: getattr(sample.lens, k) for k in ("distortion", "fisheye", "port_index")}
        return [], (image, [self._annotation(each) for each in sample.labels if each.is_target])

    def scene(self, split: str, number: int, rows: list[Any]) -> tuple[list[File], Any]:
        return [], rows

    def index(self, splits: Sequence[str], records: Records) -> Iterable[File]:
        for split in splits:
            yield File([f"coco/annotations/instances_{split}.json"], self._text(split, records))

    def _category(self, name: str) -> int:
        return next(model.obj_id for model in self.models if model.name == name)

    def _annotation(self, label: Label) -> dict[str, Any]:
        runs = _runs(label)
        height, width = size = label.mask.shape
        packed = coco_masks.frPyObjects({"size": size, "counts": runs}, height, width)
        pose = label.cad_to_camera
        return {
            "category_id": self._category(label.name),
            "bbox": label.box,
            "area": sum(runs[1::2]),
            "iscrowd": 0,
            "segmentation": {"size": size, "counts": packed["counts"].decode()},
            "visible_fraction": round(label.visible_fraction, 4),
            "transmission": round(label.transmission, 4),
            "cad_to_camera": None if pose is None else pose.round(8).ravel().tolist(),
        }

    def _text(self, split: str, records: Records) -> Iterator[bytes]:
        def rows() -> Iterator[tuple[int, Any]]:
            return enumerate((row for record in records(split) for row in record["coco"]), 1)

        categories = [
            {"id": self._category(name), "name": name, "supercategory": "object"}
            for name in self.names
        ]
        info = {"description": "Synthetic underwater images from uwsim"}
        yield json_bytes({"info": info, "licenses": [], "categories": categories})[:-1]
        yield b',"images":'
        yield from json_list(({"id": i} | image for i, (image, _) in rows()))
        ids = itertools.count(1)
        objects = ({"id": next(ids), "image_id": i} | a for i, (_, each) in rows() for a in each)
        yield b',"annotations":'
        yield from json_list(objects)
        yield b"}\n"


def _runs(label: Label) -> list[int]:
    """The lengths of the visible mask's runs, down each column in turn, from one of zeros."""
    left, _, width, _ = label.box
    mask = label.visible_mask
    changes = np.flatnonzero(np.diff(mask[:, left : left + width].T.ravel(), 1, 0, False, False))
    runs = np.diff(changes + left * len(mask), prepend=0, append=mask.size).tolist()
    return runs if runs[-1] else runs[:-1]
