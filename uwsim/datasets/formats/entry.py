"""What every format is given, and what it gives back."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from uwsim.datasets.model import Model
from uwsim.datasets.sample import Sample

type Record = dict[str, Any]  # What is kept of a scene, to index the set from.
type Records = Callable[[str], Iterator[Record]]  # Those of one split, read afresh.


class File(NamedTuple):
    """Under several paths, it is stored once where the disk allows."""

    paths: list[str]
    content: bytes | Iterable[bytes]


class Entry(NamedTuple):
    """One sample in its place. A format that wants its picture adds a path to `rgb`."""

    sample: Sample
    split: str
    scene: int
    number: int
    suffix: str
    rgb: File
    clean: File | None

    @property
    def stem(self) -> str:
        return stem_of(self.scene, self.number)


class Format:
    """Override what applies.

    Attributes:
        is_rectified: Whether it can only describe a pinhole camera.
        names: Of the classes. Variants of a shape share one.
    """

    is_rectified = False

    def __init__(self, models: Sequence[Model], suffix: str) -> None:
        self.models, self.suffix = models, suffix
        self.names = list(dict.fromkeys(model.name for model in models))

    def image(self, entry: Entry) -> tuple[list[File], Any]:
        """Its files, and a row for `scene`."""
        raise NotImplementedError

    def scene(self, split: str, number: int, rows: list[Any]) -> tuple[list[File], Any]:
        """Its files, and what to keep in its record, under the format's name."""
        return [], None

    def index(self, splits: Sequence[str], records: Records) -> Iterable[File]:
        """The files that speak of the whole set."""
        return ()


def stem_of(scene: int, number: int) -> str:
    return f"{scene:06d}_{number:06d}"


def json_bytes(value: Any, indent: int | None = None) -> bytes:
    """ASCII, which reads the same under any system's default encoding."""
    return json.dumps(value, indent=indent, separators=None if indent else (",", ":")).encode()


def json_list(items: Iterable[Any]) -> Iterator[bytes]:
    """In pieces, as a large set's would not fit in memory."""
    yield b"["
    for index, item in enumerate(items):
        yield (b",\n" if index else b"\n") + json_bytes(item)
    yield b"\n]\n"
