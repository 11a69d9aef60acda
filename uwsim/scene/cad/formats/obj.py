"""Wavefront OBJ and MTL.

Read here because trimesh misplaces relative indices, skips lines with tabs, and fills in the
notches of concave polygons, all without a word.
"""

import array
import codecs
import collections
import functools
import io
import re
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from uwsim.scene.cad.formats.companions import find_companion, read_texture, warn_unusable
from uwsim.scene.cad.formats.part import (
    Model,
    Part,
    check_indices,
    check_triangle_count,
    damaged,
    parse_numbers,
    unindexed,
)
from uwsim.scene.cad.formats.polygons import triangulate

# A colour and a texture.
_Material = tuple[np.ndarray | None, np.ndarray | None]
_MAP_OPTIONS = re.compile(r"^(-\w+(\s+([-+.\d]+|on|off|[rgbmlz])(?=\s))+\s+)*")


class _Polygons:
    """Faces of one material whose corners are written alike."""

    def __init__(self) -> None:
        self.text = bytearray()
        # For each: its corners, and the points and uvs so far, which negative indices count from.
        self.counts = array.array("q")


def read(path: Path) -> Model:
    data = path.read_bytes()
    check_triangle_count(data.count(b"\nf "))
    point_rows: list[bytes] = []
    uv_rows: list[bytes] = []
    groups: dict[tuple[bytes, int], _Polygons] = collections.defaultdict(_Polygons)
    libraries, material = [], b""
    for keyword, rest in _statements(data):
        if keyword == b"v":
            point_rows.append(rest)
        elif keyword == b"vt":
            uv_rows.append(rest)
        elif keyword == b"f":
            corners = rest.partition(b"#")[0].split()
            if len(corners) < 3:
                raise damaged("a face has fewer than three corners")
            group = groups[material, corners[0].rstrip(b"/").count(b"/") + 1]
            group.text += b" ".join(corners) + b" "
            group.counts.extend((len(corners), len(point_rows), len(uv_rows)))
        elif keyword == b"usemtl":
            material = rest.strip()
        elif keyword == b"mtllib":
            libraries.append(rest.decode(errors="replace").strip())
    if not point_rows:
        raise damaged("it holds no OBJ vertices")

    points, uvs = _table(point_rows, 3), _table(uv_rows, 1)
    materials = _read_libraries(path, libraries)
    used = np.zeros(len(points), bool)
    parts = [
        _part(group, fields, points, uvs, materials.get(name, (None, None)), used)
        for (name, fields), group in groups.items()
    ]
    # OBJ has no counts or end mark, so points left over are the only sign of a cut.
    if parts and not used.all() and not data[-1:].isspace():
        raise damaged("it stops in mid-line, with vertices that no face uses")
    if parts and used.mean() < 0.9:
        message = f"{path.name}: no face uses {(~used).sum():,} of its vertices; is it truncated?"
        warnings.warn(message, stacklevel=1)
    return Model(parts)


def _statements(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    data = data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    for line in io.BytesIO(data.replace(b" \\\n", b" ")):
        words = line.split(None, 1)
        if len(words) == 2:
            yield words[0], words[1]


def _table(rows: list[bytes], least: int) -> np.ndarray:
    """Rows of numbers as six columns, with NaN where a row is shorter."""
    widths = np.array([len(row.partition(b"#")[0].split()) for row in rows], np.int64)
    numbers = parse_numbers(re.sub(rb"#.*", b"", b" ".join(rows)))
    if (widths < least).any() or len(numbers) != widths.sum():
        raise damaged("a vertex lacks a coordinate")
    columns = np.arange(6)
    index = np.minimum((np.cumsum(widths) - widths)[:, None] + columns, len(numbers) - 1)
    return np.where(columns < widths[:, None], numbers[index], np.nan)


def _part(
    polygons: _Polygons,
    fields: int,
    points: np.ndarray,
    uvs: np.ndarray,
    material: _Material,
    used: np.ndarray,
) -> Part:
    """The polygons as triangles. Their points are marked in `used`."""
    sizes, points_so_far, uvs_so_far = np.array(polygons.counts).reshape(-1, 3).T
    check_triangle_count(int((sizes - 2).sum()))
    text = bytes(polygons.text).replace(b"// ", b" ").replace(b"//", b"/0/").replace(b"/", b" ")
    numbers = parse_numbers(text, np.int64)
    if len(numbers) != fields * sizes.sum():
        raise damaged("a face's corner is incomplete")

    def column(field: int, so_far: np.ndarray, table: np.ndarray) -> np.ndarray:
        index = numbers[field::fields]
        index = np.where(index < 0, index + np.repeat(so_far, sizes), index - 1)
        check_indices(index, len(table))
        return index

    point = column(0, points_so_far, points)
    used[point] = True
    corner = triangulate(points[point, :3], sizes).ravel()
    point = point[corner]
    colors, texture = material
    if texture is not None and fields > 1 and numbers[1::fields].any():
        uv = uvs[column(1, uvs_so_far, uvs)[corner], :2]
        return unindexed(points[point, :3], uv=uv, texture=texture)
    if np.isfinite(points[point, 5]).all():
        colors = points[:, 3:] / (255 if np.nanmax(points[:, 3:]) > 1.5 else 1)
    return Part(points[:, :3], point.reshape(-1, 3), colors)


def _read_libraries(path: Path, names: list[str]) -> dict[bytes, _Material]:
    materials: dict[bytes, _Material] = {}
    for name in dict.fromkeys(names):
        # Spaces may be part of one name or come between several.
        whole = find_companion(path, name)
        files = [whole] if whole else [find_companion(path, word) for word in name.split()]
        if not any(files):
            warn_unusable(path, name)
        for file in filter(None, files):
            materials |= _read_mtl(file)
    return materials


def _read_mtl(path: Path) -> dict[bytes, _Material]:
    materials: dict[bytes, _Material] = collections.defaultdict(lambda: (None, None))
    texture_named = functools.cache(functools.partial(read_texture, path))
    name = b""
    for keyword, rest in _statements(path.read_bytes()):
        if keyword == b"newmtl":
            name = rest.strip()
        elif keyword.lower() == b"kd" and not rest[:1].isalpha():
            materials[name] = np.resize(parse_numbers(rest.split(b"#")[0]), 3), materials[name][1]
        elif keyword.lower() == b"map_kd":
            file = _MAP_OPTIONS.sub("", rest.decode(errors="replace").strip())
            materials[name] = materials[name][0], texture_named(file)
    return materials
