"""YOLO's text labels, laid out for Ultralytics or for Darknet."""

import math
from collections.abc import Iterable, Iterator, Sequence

import cv2
import numpy as np
import yaml
from scipy.spatial import KDTree

from uwsim.datasets.formats.entry import Entry, File, Format, Records, stem_of
from uwsim.datasets.sample import Label

_SPECK = 4  # Points. A piece or a hole with a shorter outline is not worth a bridge.
_INTO_PIXEL = 0.45  # Nearly its centre. Loaders that round and that truncate then agree.


class Yolo(Format):
    """For Ultralytics' detect task."""

    folder = "yolo"

    def image(self, entry: Entry) -> tuple[list[File], None]:
        picture, text = self._paths(f"{entry.split}/{entry.stem}")
        entry.rgb.paths.append(picture)
        size, lines = np.array(entry.sample.rgb.shape[1::-1]), []
        for label in entry.sample.labels:
            if label.is_target:
                numbers = (self._points(label) / size).ravel().tolist()
                row = " ".join(f"{number:.6f}" for number in numbers)
                lines.append(f"{self.names.index(label.name)} {row}\n")
        return [File([text], "".join(lines).encode())], None

    def index(self, splits: Sequence[str], records: Records) -> Iterable[File]:
        # With no `path`, Ultralytics looks beside this file. Quotes keep a name like 1e3 as text.
        lines = [f"{key}: images/{split}\n" for key, split in _serving(splits).items()]
        lines.append(f"nc: {len(self.names)}\nnames:\n")
        for index, name in enumerate(self.names):
            lines.append(f"  {index}: " + yaml.safe_dump(name, default_style='"', width=math.inf))
        yield File([f"{self.folder}/data.yaml"], "".join(lines).encode())

    def _paths(self, name: str) -> tuple[str, str]:
        return f"{self.folder}/images/{name}{self.suffix}", f"{self.folder}/labels/{name}.txt"

    def _points(self, label: Label) -> np.ndarray:
        """From the picture's corner, in pixels."""
        corner, size = np.reshape(label.box, (2, 2))
        return np.array([corner + size / 2, size])


class YoloSegments(Yolo):
    """For Ultralytics' segment task."""

    folder = "yolo-seg"

    def _points(self, label: Label) -> np.ndarray:
        left, top, width, height = label.box
        mask = label.visible_mask[top : top + height, left : left + width]
        return polygon_of(mask) + np.array([left, top]) + _INTO_PIXEL


class Darknet(Yolo):
    """Its paths start from its own folder, so run Darknet there."""

    folder = "darknet"

    def index(self, splits: Sequence[str], records: Records) -> Iterable[File]:
        names = "".join(f"{name}\n" for name in self.names)
        yield File(["darknet/obj.names"], names.encode())
        keys = "train = {train}.txt\nvalid = {val}.txt\nnames = obj.names\nbackup = .\n"
        keys = keys.format(**_serving(splits))
        yield File(["darknet/obj.data"], f"classes = {len(self.names)}\n{keys}".encode())
        for split in splits:
            yield File([f"darknet/{split}.txt"], self._listing(split, records))

    def _paths(self, name: str) -> tuple[str, str]:
        return f"darknet/{name}{self.suffix}", f"darknet/{name}.txt"

    def _listing(self, split: str, records: Records) -> Iterator[bytes]:
        for record in records(split):
            for number in range(record["images"]):
                yield f"{split}/{stem_of(record['scene'], number)}{self.suffix}\n".encode()


def _serving(splits: Sequence[str]) -> dict[str, str]:
    """YOLO's tools insist on both train and val, so the first split stands in for a missing one."""
    return {key: key if key in splits else splits[0] for key in ("train", "val", *splits)}


def polygon_of(mask: np.ndarray) -> np.ndarray:
    """One loop of at least three pixel centres, (n, 2), which `cv2.fillPoly` turns into the mask.

    A row cannot hold holes or separate pieces, so each is joined on by a bridge of no width.
    """
    found, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    first, *others = sorted((each[:, 0] for each in found), key=len, reverse=True)
    loop = first
    for other in others:
        sets_box = (other == 0).any() or (other + 1 == mask.shape[::-1]).any()
        if sets_box or max(len(other), *np.ptp(other, axis=0)) >= _SPECK:
            gaps, nearest = KDTree(loop).query(other)
            start, at = gaps.argmin(), nearest[gaps.argmin()]
            loop = np.vstack([loop[: at + 1], other[start:], other[: start + 1], loop[at:]])
    return np.vstack([loop, np.repeat(loop[-1:], max(3 - len(loop), 0), axis=0)])
