"""STL, binary or ASCII. Read here because trimesh drops a cut-off solid without a word."""

import re
from pathlib import Path

import numpy as np

from uwsim.scene.cad.formats.part import (
    Model,
    check_triangle_count,
    damaged,
    parse_numbers,
    unindexed,
)

_HEADER_BYTES = 84
_TRIANGLE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])


def read(path: Path) -> Model:
    with path.open("rb") as file:
        head = file.read(512)
    count = int.from_bytes(head[80:_HEADER_BYTES], "little")
    room = (path.stat().st_size - _HEADER_BYTES) // _TRIANGLE.itemsize
    # Binary headers often begin with "solid" too, but only text has no zero bytes.
    if count != room and b"\0" not in head:
        return Model([unindexed(_ascii_corners(path.read_bytes().lower()))])
    if count != room:
        raise damaged(f"its header promises {count:,} triangles, but {max(room, 0):,} follow")
    check_triangle_count(count)
    triangles = np.fromfile(path, _TRIANGLE, count, offset=_HEADER_BYTES)
    return Model([unindexed(triangles["corners"])])


def _ascii_corners(text: bytes) -> np.ndarray:
    count = text.count(b"endloop")
    check_triangle_count(count)
    if not re.search(rb"end ?solid", text[max(text.rfind(b"endloop"), 0) :]):
        raise damaged("it is not binary STL, and does not end with 'endsolid'")
    loops = re.findall(rb"outer\s+loop\s+(vertex\s.*?)endloop", text, re.DOTALL)
    numbers = parse_numbers(b" ".join(loops).replace(b"vertex", b""))
    if len(numbers) != 9 * count:
        raise damaged("a facet does not have three vertices")
    return numbers
