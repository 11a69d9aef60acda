"""From views to the files of every chosen format. Nothing here touches a disk."""

import collections
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np

from uwsim.datasets.formats.bop import Bop
from uwsim.datasets.formats.coco import Coco
from uwsim.datasets.formats.entry import Entry, File, Record, Records
from uwsim.datasets.formats.yolo import Darknet, Yolo, YoloSegments
from uwsim.datasets.model import Model
from uwsim.datasets.sample import Sample
from uwsim.datasets.settings import FORMATS, as_tuple
from uwsim.datasets.studio import Studio
from uwsim.datasets.view import View
from uwsim.errors import InputError, check_choice
from uwsim.io.png import encode_png

_WRITERS = dict(zip(FORMATS, (Yolo, YoloSegments, Darknet, Coco, Bop), strict=True))
_JPEG = [cv2.IMWRITE_JPEG_QUALITY, 95]


def encode_image(rgb: np.ndarray, suffix: str) -> bytes:
    if suffix == ".png":
        return encode_png(rgb)
    return cv2.imencode(suffix, cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), _JPEG)[1].tobytes()


class Layout:
    """A choice of formats, for the pictures that one studio takes of some models."""

    def __init__(
        self, studio: Studio, models: Sequence[Model], formats: Any, image_format: str
    ) -> None:
        for name in (formats := as_tuple(formats)) or ("",):
            check_choice("format", name, FORMATS)
        check_choice("image format", image_format, ("jpg", "png"))
        self.studio, self.models, self.suffix = studio, models, f".{image_format}"
        self.formats = {
            name: writer(models, self.suffix)
            for name, writer in _WRITERS.items()
            if name in formats
        }

    def index(self, splits: Sequence[str], records: Records) -> Iterator[File]:
        for writer in self.formats.values():
            yield from writer.index(splits, records)

    def description(self) -> dict[str, Any]:
        objects = [
            {"obj_id": model.obj_id, "name": model.name, "digest": model.digest}
            for model in self.models
        ]
        own = {"objects": objects, "formats": list(self.formats), "image_format": self.suffix[1:]}
        return own | self.studio.description()


class _Taken(NamedTuple):
    rows: dict[str, Any]  # By format.
    names: list[str]  # Of its targets.
    lost: int


class SceneFiles:
    """One scene's files, a picture at a time.

    Attributes:
        last: The sample of the latest view, as the first format got it.
    """

    def __init__(self, layout: Layout, number: int, split: str) -> None:
        self._layout, self._number, self._split = layout, number, split
        self._taken: list[_Taken] = []

    def __len__(self) -> int:
        return len(self._taken)

    def add(self, view: View) -> list[File]:
        layout, files, rows = self._layout, [], {}
        for thing in view.targets:
            if thing.model not in layout.models:
                raise InputError(f"the view shows {thing.model}, which is not one of this set's")
        entries: dict[bool, Entry] = {}
        for name, writer in layout.formats.items():
            rectified = writer.is_rectified and not layout.studio.lens.is_pinhole
            if rectified not in entries:
                entries[rectified] = self._entry(layout.studio.take(view, rectified))
            own, rows[name] = writer.image(entries[rectified])
            files += own
        first = next(iter(entries.values()))
        if first.clean and list(layout.formats) != ["bop"]:
            first.clean.paths.append(f"clean/{self._split}/{first.stem}{first.suffix}")
        self.last = first.sample
        names = [label.name for label in self.last.labels if label.is_target]
        self._taken.append(_Taken(rows, names, self.last.conditions["lost_objects"]))
        return files + [f for each in entries.values() for f in (each.rgb, each.clean) if f]

    def keep_first(self, count: int) -> None:
        del self._taken[count:]

    def close(self) -> tuple[list[File], Record]:
        files: list[File] = []
        record = {
            "scene": self._number,
            "split": self._split,
            "images": len(self),
            "empty_images": sum(not each.names for each in self._taken),
            "lost_objects": sum(each.lost for each in self._taken),
            "objects": dict(collections.Counter(n for each in self._taken for n in each.names)),
        }
        for name, writer in self._layout.formats.items():
            rows = [each.rows[name] for each in self._taken]
            own, record[name] = writer.scene(self._split, self._number, rows)
            files += own
        return files, record

    def _entry(self, sample: Sample) -> Entry:
        suffix = self._layout.suffix
        rgb = File([], encode_image(sample.rgb, suffix))
        clean = None if sample.clean is None else File([], encode_image(sample.clean, suffix))
        return Entry(sample, self._split, self._number, len(self), suffix, rgb, clean)
