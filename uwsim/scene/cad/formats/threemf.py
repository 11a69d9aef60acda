"""3MF. Read here because trimesh leaves out its colours and textures."""

import dataclasses
import urllib.parse
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from lxml import etree

from uwsim.scene.cad.formats.companions import read_texture
from uwsim.scene.cad.formats.part import (
    Model,
    Part,
    check_indices,
    check_triangle_count,
    parse_numbers,
    place,
    unindexed,
)
from uwsim.scene.units import METERS_PER_UNIT, short_unit

_PATH = "{http://schemas.microsoft.com/3dmanufacturing/production/2015/06}path"
_CHUNK_BYTES = 1_000_000


@dataclasses.dataclass
class _Document:
    """One model file: its XML, with the bulk of each mesh moved to tables of numbers."""

    root: Any
    resources: dict[str, Any]
    tables: dict[Any, np.ndarray]


def read(path: Path) -> Model:
    with zipfile.ZipFile(path) as archive:
        package = _Package(path, archive)
        links = etree.fromstring(package.read("_rels/.rels"))
        name = next(link.get("Target") for link in links if link.get("Type").endswith("3dmodel"))
        root = package.document(name).root
        instances = [
            instance
            for item in root.iterfind("{*}build/{*}item")
            for instance in package.instances(name, item, np.eye(4))
        ]
    return Model(place(instances), METERS_PER_UNIT[short_unit(root.get("unit", "millimeter"))])


class _Package:
    def __init__(self, path: Path, archive: zipfile.ZipFile) -> None:
        self._path = path
        self._archive = archive
        self._names = {urllib.parse.unquote(name).lower(): name for name in archive.namelist()}
        self._documents: dict[str, _Document] = {}
        self._textures: dict[str, np.ndarray | None] = {}

    def read(self, name: str) -> bytes:
        return self._archive.read(self._names[urllib.parse.unquote(name).lower().lstrip("/")])

    def document(self, name: str) -> _Document:
        if name not in self._documents:
            self._documents[name] = _parse(self.read(name))
        return self._documents[name]

    def instances(
        self, name: str, link: Any, parent: np.ndarray
    ) -> Iterator[tuple[Part, np.ndarray]]:
        """The parts, with transforms, that a build item or component in file `name` refers to."""
        transform = np.eye(4)
        if "transform" in link.attrib:
            transform[:3] = parse_numbers(link.get("transform").encode()).reshape(4, 3).T
        name = link.get(_PATH, name)
        document = self.document(name)
        item = document.resources[link.get("objectid")]
        if item.find("{*}mesh") is not None:
            yield from ((part, parent @ transform) for part in self._parts(document, item))
        for component in item.iterfind("{*}components/{*}component"):
            yield from self.instances(name, component, parent @ transform)

    def _parts(self, document: _Document, item: Any) -> Iterator[Part]:
        """An object's mesh, as a part for each group of colours or texture coordinates."""
        triangles = document.tables.get(item.find("{*}mesh/{*}triangles"))
        if triangles is None:
            return
        points = document.tables[item.find("{*}mesh/{*}vertices")]
        faces, groups, entries = np.split(triangles.astype(np.int64), [3, 4], axis=1)
        check_indices(faces, len(points))
        groups = np.where(groups[:, 0] < 0, int(item.get("pid", -1)), groups[:, 0])
        entries[entries[:, 0] < 0] = int(item.get("pindex", 0))
        entries = np.where(entries < 0, entries[:, :1], entries)
        for number in np.unique(groups):
            group: Any = document.resources.get(str(number))
            chosen, entry = faces[groups == number], entries[groups == number].ravel()
            kind = None if group is None else etree.QName(group).localname
            if kind in ("basematerials", "colorgroup"):
                codes = [row.get("color") or row.get("displaycolor") for row in group.iterfind("*")]
                palette = np.array([list(bytes.fromhex(code[1:7])) for code in codes]) / 255
                yield unindexed(points[chosen], colors=palette[entry])
            elif kind == "texture2dgroup":
                uv = np.array([(row.get("u"), row.get("v")) for row in group.iterfind("*")], float)
                texture = self._texture(document.resources[group.get("texid")].get("path"))
                yield unindexed(points[chosen], uv=uv[entry], texture=texture)
            else:
                yield Part(points, chosen)

    def _texture(self, name: str) -> np.ndarray | None:
        if name not in self._textures:
            self._textures[name] = read_texture(self._path, name, self.read(name))
        return self._textures[name]


def _parse(data: bytes) -> _Document:
    check_triangle_count(data.count(b"<triangle "))
    columns = {"vertices": "xyz", "triangles": ("v1", "v2", "v3", "pid", "p1", "p2", "p3")}
    batches: dict[Any, list[np.ndarray]] = {}
    parser = etree.XMLPullParser(["start"], tag=["{*}vertices", "{*}triangles"])

    def drain(table: Any, keep: int) -> None:
        """Turn finished rows into numbers: as elements they would take far more memory."""
        names, rows = columns[etree.QName(table).localname], table[: max(len(table) - keep, 0)]
        cells = [row.get(name, "-1") for row in rows if row.keys() for name in names]
        batches[table].append(parse_numbers(" ".join(cells).encode()).reshape(-1, len(names)))
        del table[: len(rows)]

    for start in range(0, len(data), _CHUNK_BYTES):
        parser.feed(data[start : start + _CHUNK_BYTES])
        batches |= {table: [] for _, table in parser.read_events()}
        for table in batches:
            drain(table, keep=2)  # The parser may still be working on the last rows.
    root = parser.close()
    for table in batches:
        drain(table, keep=0)
    resources = {item.get("id"): item for item in root.iterfind("{*}resources/*")}
    return _Document(root, resources, {key: np.concatenate(rows) for key, rows in batches.items()})
