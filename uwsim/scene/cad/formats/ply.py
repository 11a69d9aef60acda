"""Stanford PLY.

Read here because trimesh takes a cut-off ASCII file for a whole one, and refuses binary files
that mix triangles and quads.
"""

import re
import struct
from pathlib import Path
from typing import NamedTuple

import numpy as np

from uwsim.scene.cad.formats.companions import read_texture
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

_C_TYPES = {"char": "b", "uchar": "B", "short": "h", "ushort": "H", "int": "i", "uint": "I"}
_UV_NAMES = (("texture_u", "texture_v"), ("s", "t"), ("u", "v"))


class _Property(NamedTuple):
    name: str
    type: np.dtype
    length_type: np.dtype | None  # Only lists have one.


# Each property's values, with lists end to end and their lengths under "<name> lengths".
_Element = dict[str, np.ndarray]


def read(path: Path) -> Model:
    data = path.read_bytes()
    end = re.search(rb"^[ \t]*end_header[ \t]*\r?\n", data, re.MULTILINE)
    if b"ply" not in data[:16].lower() or not end:
        raise damaged("it has no whole PLY header")
    header = data[: end.start()].decode(errors="replace")
    elements = _read_elements(header, data[end.end() :])
    vertex, face = elements.get("vertex", {}), elements.get("face", {})
    name = "vertex_index" if "vertex_index" in face else "vertex_indices"
    if name not in face:
        return Model([])
    points = np.column_stack([vertex[axis] for axis in "xyz"]).astype(float)
    point, sizes = face[name].astype(np.int64), face[f"{name} lengths"].astype(np.int64)
    check_indices(point, len(points))
    corner = triangulate(points[point], sizes).ravel()
    point = point[corner]

    image_names = re.findall(r"comment\s+texturefile\s+(.*\S)", header, re.IGNORECASE)
    textures = [read_texture(path, name) for name in image_names]
    polygon = np.repeat(np.arange(len(sizes)), sizes)[corner]
    if any(texture is not None for texture in textures):
        uv = _corner_uv(vertex, face, point, corner)
        if uv is not None:
            number = face.get("texnumber", np.zeros(len(sizes)))[polygon].clip(0, len(textures) - 1)
            return Model(
                [
                    unindexed(points[point[number == k]], uv=uv[number == k], texture=texture)
                    for k, texture in enumerate(textures)
                ]
            )
    colors, face_colors = _colors(vertex), _colors(face)
    if colors is None and face_colors is not None:
        return Model([unindexed(points[point], colors=face_colors[polygon])])
    return Model([Part(points, point.reshape(-1, 3), colors)])


def _corner_uv(
    vertex: _Element, face: _Element, point: np.ndarray, corner: np.ndarray
) -> np.ndarray | None:
    if "texcoord" in face:
        return face["texcoord"].reshape(-1, 2)[corner]
    for u, v in _UV_NAMES:
        if u in vertex:
            return np.column_stack([vertex[u], vertex[v]])[point]
    return None


def _colors(element: _Element) -> np.ndarray | None:
    for prefix in ("", "diffuse_"):
        if f"{prefix}red" in element:
            colors = np.column_stack([element[prefix + name] for name in ("red", "green", "blue")])
            if colors.dtype.kind == "u" and colors.itemsize == 2:
                return colors / 65535
            return colors / (255 if colors.dtype.kind in "iu" or colors.max() > 1.5 else 1)
    return None


def _read_elements(header: str, body: bytes) -> dict[str, _Element]:
    layout: list[tuple[str, int, list[_Property]]] = []
    encoding = ""
    for line in header.lower().splitlines():
        match line.split():
            case ["format", name, *_]:
                encoding = name
            case ["element", name, number]:
                layout.append((name, int(number), []))
                check_triangle_count(int(number) if name == "face" else 0)
            case ["property", "list", length, item, name]:
                layout[-1][2].append(_Property(name, _dtype(item), _dtype(length)))
            case ["property", item, name]:
                layout[-1][2].append(_Property(name, _dtype(item), None))
    if encoding == "ascii":  # As doubles, text has the layout of a binary file.
        body = parse_numbers(body).astype("<f8").tobytes()

    def stored(dtype: np.dtype) -> np.dtype:
        if encoding == "ascii":
            return np.dtype("<f8")
        return dtype.newbyteorder(">" if "big" in encoding else "<")

    elements, offset = {}, 0
    for name, count, properties in layout:
        in_body = [
            _Property(key, stored(item), None if length is None else stored(length))
            for key, item, length in properties
        ]
        try:
            values, offset = _read_alike(body, offset, count, in_body) or _read_each(
                body, offset, count, in_body
            )
        except struct.error:
            raise damaged(f"its header promises {count:,} of {name!r}, but fewer follow") from None
        narrow = {p.name: values[p.name].astype(p.type) for p in properties if p.type.kind != "f"}
        elements[name] = (values | narrow) if count else {}
    if encoding == "ascii" and offset != len(body):
        raise damaged("it holds more numbers than its header promises")
    return elements


def _dtype(name: str) -> np.dtype:
    return np.dtype((_C_TYPES | {"float": "f"}).get(name, name))


def _read_alike(
    body: bytes, offset: int, count: int, properties: list[_Property]
) -> tuple[_Element, int] | None:
    """All records at once and the offset after them, if their lists are as long as the first's."""
    first, _ = _read_each(body, offset, min(count, 1), properties)
    record = np.dtype([(name, values.dtype, values.shape) for name, values in first.items()])
    end = offset + count * record.itemsize
    if not count or end > len(body):
        return None
    records = np.frombuffer(body, record, count, offset)
    if any((records[name] != first[name]).any() for name in first if name.endswith(" lengths")):
        return None
    return {name: records[name].ravel() for name in first}, end


def _read_each(
    body: bytes, offset: int, count: int, properties: list[_Property]
) -> tuple[_Element, int]:
    """Records one by one, and the offset after them."""
    columns: dict[str, tuple[np.dtype, list[float]]] = {}
    for name, item, length_type in properties:
        if length_type is not None:
            columns[f"{name} lengths"] = length_type, []
        columns[name] = item, []
    for _ in range(count):
        length = 1
        for name, (dtype, values) in columns.items():
            order = ">" if dtype.str[0] == ">" else "<"
            values += struct.unpack_from(f"{order}{length}{dtype.char}", body, offset)
            offset += length * dtype.itemsize
            length = int(values[-1]) if name.endswith(" lengths") else 1
    return {name: np.array(values, dtype) for name, (dtype, values) in columns.items()}, offset
