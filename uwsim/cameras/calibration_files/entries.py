"""Finding the cameras in a file, under the many names that tools give to the same things."""

import functools
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from uwsim.cameras.calibration_files.syntax import TWICE
from uwsim.errors import InputError

COEFFICIENTS = ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6", "s1", "s2", "s3", "s4")
# Each role, and its keys in lower case without punctuation.
_ROLES = {
    "matrix": r"k|m|mtx|camk|projectionparams|(camera|cam)?intrinsics?"
    r"|(camera|cam|intrinsics?|k)(matrix|mat|mtx)",
    "distortion": r"d|coeffs|(camera|cam)?dist(ortion|orsion)?(co(ef+(icient)?)?s?|params)?",
    "width": r"(image|img|frame)?width|w",
    "height": r"(image|img|frame)?height|h",
    "size": r"(camera|image)?resolution|(image|img|frame)size|dim",
    "model": r"(distortion|camera|projection)?model(type)?|(distortion|camera)type",
    "fisheye": r"(is|use)?fisheye(model)?",
    **{name: name for name in ("fx", "fy", "cx", "cy", "skew", "xi", "portindex")},
    **{name: name for name in ("binningx", "binningy", "roi")},
}
_SIDE = r"(left|right|)(?:{})(\d|left|right|l|r|)"
_MAX_DEPTH = 6
_MOST_NUMBERS = 16


class Field(NamedTuple):
    key: str
    value: Any

    def numbers(self, *counts: int) -> list[float]:
        """Row by row. With `counts`, there must be so many."""
        numbers = self._flat(self.value, 4)
        if counts and len(numbers) not in counts:
            wanted = " or ".join(map(str, counts))
            raise InputError(f"{self.key} holds {len(numbers)} numbers, but needs {wanted}")
        return numbers

    def number(self) -> float:
        return self.numbers(1)[0]

    def word(self) -> str:
        if not isinstance(self.value, str | int | float):
            raise InputError(f"{self.key} must be given once, as one word")
        return " ".join(str(self.value).split())[:40]

    def _flat(self, value: Any, depth: int) -> list[float]:
        """Depth and length are bounded, as YAML's aliases can make a small file endless."""
        if value is TWICE:
            raise InputError(f"{self.key} is given twice; keep one")
        if isinstance(value, dict) and "data" in value and depth:
            numbers = self._flat(value["data"], depth - 1)
            shape = [self._flat(value[key], 0) for key in ("rows", "cols") if key in value]
            if [*map(len, shape)] == [1, 1] and shape[0][0] * shape[1][0] > len(numbers):
                raise InputError(f"{self.key} holds fewer numbers than its rows and cols say")
            return numbers
        if isinstance(value, list) and depth and len(value) <= _MOST_NUMBERS:
            numbers = []
            for item in value:
                numbers += self._flat(item, depth - 1)
            if len(numbers) <= _MOST_NUMBERS:
                return numbers
        if isinstance(value, str | int | float) and len(text := str(value)) < 1000:
            return [self._float(word) for word in text.split()]
        raise InputError(f"{self.key} is not a short list of numbers; save it as plain numbers")

    def _float(self, word: str) -> float:
        try:
            if abs(number := float(word)) < 1e30:
                return number
        except ValueError:
            pass
        raise InputError(f"{self.key} holds {word[:24]!r}, where a finite number belongs")


class Entry(NamedTuple):
    """One camera.

    Attributes:
        name: Where it is in the file.
        fields: By role. A coefficient with a key of its own is its own role.
        models: Kalibr names one for the projection and one for the distortion.
        keys: All those beside it, as the file spells them, by their plain spelling.
    """

    name: str
    fields: dict[str, Field]
    models: list[Field]
    keys: dict[str, str]


def find_entries(documents: list[Any]) -> list[Entry]:
    seen: set[int] = set()

    def search(node: Any, outer: Entry, depth: int) -> Iterator[Entry]:
        if not isinstance(node, dict | list) or id(node) in seen or depth > _MAX_DEPTH:
            return
        seen.add(id(node))
        if isinstance(node, dict):
            cameras, outer = _cameras_in(node, outer)
            yield from cameras
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            if isinstance(child, dict | list):
                yield from search(child, outer._replace(name=_within(outer.name, key)), depth + 1)

    names = [f"entry {i + 1}" * (len(documents) > 1) for i in range(len(documents))]
    roots = zip(documents, names, strict=True)
    return [entry for root, name in roots for entry in search(root, Entry(name, {}, [], {}), 0)]


def plain(key: str) -> str:
    return re.sub(r"[\W_]", "", key.casefold())


def _cameras_in(mapping: dict[str, Any], outer: Entry) -> tuple[list[Entry], Entry]:
    """The mapping's own cameras, and what those nested in it inherit, such as the image size."""
    sides: dict[str, dict[str, Field]] = {"": {}}
    matrices, models = [], list(outer.models)
    for key, value in mapping.items():
        role, side = _role(key)
        if plain(key) in COEFFICIENTS and not isinstance(value, list | dict):  # K1 is a matrix.
            role, side = plain(key), ""
        is_group = isinstance(value, dict) and "data" not in value
        if role == "matrix":
            if not (is_group and any(_role(inner)[0] for inner in value)):
                matrices.append((side, Field(key, value)))
        elif role == "model" and not is_group:
            models.append(Field(key, value))
        elif role:
            fields = sides.setdefault(side, {})
            if role in fields and role == "distortion":
                raise InputError(f"it gives both {fields[role].key} and {key}; keep one")
            fields.setdefault(role, Field(key, value))
    keys = {plain(key): _within("", key) for key in mapping}
    shared = Entry(outer.name, outer.fields | sides[""], models, keys)
    cameras = [
        shared._replace(
            name=_within(outer.name, matrix.key),
            fields=shared.fields | sides.get(side, {}) | {"matrix": matrix},
        )
        for side, matrix in matrices
    ]
    if not cameras and "fx" in sides[""]:
        cameras.append(shared._replace(name=outer.name or "fx"))
    return cameras, shared


@functools.lru_cache(1024)
def _role(key: str) -> tuple[str, str]:
    """What a key gives, and for which camera of a stereo pair, as in M1 or dist_left."""
    for role, pattern in _ROLES.items():
        if len(key) < 40 and (match := re.fullmatch(_SIDE.format(pattern), plain(key))):
            return role, match[1] + match.groups()[-1]
    return "", ""


def _within(outer: str, key: object) -> str:
    return f"{outer}, " * bool(outer) + " ".join(str(key).split())[:40]
