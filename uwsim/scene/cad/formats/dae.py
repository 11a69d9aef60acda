"""COLLADA, through pycollada."""

import functools
import io
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import collada
import numpy as np
from lxml import etree

from uwsim.errors import InputError
from uwsim.scene.cad.formats.companions import read_texture, warn_unusable
from uwsim.scene.cad.formats.part import Model, Part, check_triangle_count, damaged, unindexed
from uwsim.scene.cad.formats.polygons import triangulate


def read(path: Path) -> Model:
    data = path.read_bytes()
    counts = re.findall(rb'<(?:triangles|polylist|polygons)\s[^>]*?count="(\d+)"', data)
    check_triangle_count(sum(map(int, counts)))
    document = _open(path, data)
    primitives = [
        (primitive, np.asarray(geometry.matrix))
        for geometry in (document.scene.objects("geometry") if document.scene else ())
        for primitive in geometry.primitives()
        if len(primitive) and not isinstance(primitive, collada.lineset.BoundLineSet)
    ]
    check_triangle_count(sum(len(primitive) for primitive, _ in primitives))
    texture_named = functools.cache(functools.partial(read_texture, path))
    unit = document.xmlnode.find("{*}asset/{*}unit")
    return Model(
        [_part(primitive, texture_named).moved(matrix) for primitive, matrix in primitives],
        meters_per_unit=1.0 if unit is None else float(unit.get("meter", "1").replace(",", ".")),
        up=document.assetInfo.upaxis[0].lower(),
    )


def _open(path: Path, data: bytes) -> Any:
    """The document with all its shapes: pycollada drops any that has a broken reference."""
    # Exporters often leave broken references to lights and images, which do no harm.
    harmless = [collada.common.DaeBrokenRefError, collada.common.DaeUnsupportedError]
    document = collada.Collada(io.BytesIO(data), ignore=harmless)
    root = document.xmlnode
    if root.find(".//{*}instance_controller") is not None:
        raise InputError("it is rigged for animation; export it as a static mesh")
    for link in root.iterfind(".//{*}instance_geometry"):
        if link.get("url")[1:] not in document.geometries:
            raise damaged(f"geometry {link.get('url')!r} is unreadable: {document.errors[0]}")
    links = root.findall(".//{*}instance_material")
    broken = [link for link in links if link.get("target")[1:] not in document.materials]
    for link in broken:
        warn_unusable(path, link.get("target"))
        link.getparent().remove(link)
    if broken:
        return collada.Collada(io.BytesIO(etree.tostring(root)), ignore=harmless)
    return document


def _part(bound: Any, texture_named: Callable[[str], np.ndarray | None]) -> Part:
    primitive = bound.original
    points = primitive.vertex[primitive.vertex_index.ravel()].astype(float)
    sizes = getattr(primitive, "vcounts", np.full(len(points) // 3, 3))
    corner = triangulate(points, np.asarray(sizes, np.int64)).ravel()
    diffuse = bound.material.effect.diffuse if bound.material else None
    colors = uv = texture = None
    if isinstance(diffuse, collada.material.Map):
        if primitive.texcoordset:
            texture = texture_named(diffuse.sampler.surface.image.path)
            uv = primitive.texcoordset[0][primitive.texcoord_indexset[0].ravel()[corner], :2]
    elif primitive.sources.get("COLOR"):
        offset, *_, source = primitive.sources["COLOR"][0]
        colors = source.data[primitive.index[..., offset].ravel()[corner], :3]
    elif diffuse is not None:
        colors = np.array(diffuse[:3])
    return unindexed(points[corner], colors=colors, uv=uv, texture=texture)
