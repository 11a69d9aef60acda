"""BOP's model files: millimetres, in the CAD file's own frame."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from uwsim.datasets.formats.entry import json_bytes
from uwsim.datasets.model import Model
from uwsim.io.png import encode_png
from uwsim.scene.nearest import diameter
from uwsim.scene.resampling import resampled
from uwsim.scene.surface import Surface
from uwsim.scene.topology import area_vectors, sum_rows, unit_vectors

MM = 1000.0
_PLY_TYPES = {"<f4": "float", "u1": "uchar"}

type _Columns = list[tuple[str, str, np.ndarray]]  # Names between spaces, a type, and (V, n).


def model_files(models: Sequence[Model]) -> Iterator[tuple[str, bytes]]:
    """Each path within the BOP folder, and its content."""
    infos = {}
    for model in sorted(models, key=lambda model: model.obj_id):
        surface, stem = model.surface_in_cad, f"obj_{model.obj_id:06d}"
        columns, texture = _look(surface)
        if texture is not None:
            yield f"models/{stem}.png", encode_png(texture)
        comments = [f"TextureFile {stem}.png"] * (texture is not None)
        shape = _shape(surface.vertices, surface.normals)
        yield f"models/{stem}.ply", _ply(shape + columns, surface.faces, comments)

        vertices, faces = resampled(surface.vertices, surface.faces)
        areas = area_vectors(vertices, faces)
        normals = unit_vectors(sum_rows(faces.ravel(), areas.repeat(3, axis=0)))
        yield f"models_eval/{stem}.ply", _ply(_shape(vertices, normals), faces, [])
        infos[str(model.obj_id)] = _info(model, surface.vertices * MM)
    for folder in ("models", "models_eval"):
        yield f"{folder}/models_info.json", json_bytes(infos, 2)


def _shape(vertices: np.ndarray, normals: np.ndarray) -> _Columns:
    return [("x y z", "<f4", vertices * MM), ("nx ny nz", "<f4", normals)]


def _look(surface: Surface) -> tuple[_Columns, np.ndarray | None]:
    colors = np.broadcast_to(surface.colors, surface.vertices.shape).clip(0, 1)
    painted: _Columns = [("red green blue", "u1", np.rint(255 * colors))]
    if surface.texture is None or surface.uv is None:
        return painted, None
    mapped: _Columns = [("texture_u texture_v", "<f4", surface.uv * (1, -1) + (0, 1))]
    if np.ptp(colors, axis=0).any():
        return mapped + painted, surface.texture
    # Most tools ignore the colours of a textured model.
    return mapped, np.rint(surface.texture * colors[0].astype(np.float32)).astype(np.uint8)


def _ply(columns: _Columns, faces: np.ndarray, comments: list[str]) -> bytes:
    """Binary, as in BOP's own `models_eval`."""
    layout = [(names, kind, values.shape[1:]) for names, kind, values in columns]
    vertex_rows = np.empty(len(columns[0][2]), layout)
    for names, _, values in columns:
        vertex_rows[names] = values
    face_rows = np.empty(len(faces), [("count", "u1"), ("corners", "<i4", 3)])
    face_rows["count"], face_rows["corners"] = 3, faces
    header = [
        "ply",
        "format binary_little_endian 1.0",
        *(f"comment {comment}" for comment in comments),
        f"element vertex {len(vertex_rows)}",
        *(f"property {_PLY_TYPES[kind]} {n}" for names, kind, _ in columns for n in names.split()),
        f"element face {len(face_rows)}",
        "property list uchar int vertex_indices",
        "end_header\n",
    ]
    return "\n".join(header).encode() + vertex_rows.tobytes() + face_rows.tobytes()


def _info(model: Model, vertices_mm: np.ndarray) -> dict[str, Any]:
    info: dict[str, Any] = {"name": model.name, "diameter": round(diameter(vertices_mm), 5)}
    for key, values in (("min", vertices_mm.min(axis=0)), ("size", np.ptp(vertices_mm, axis=0))):
        info |= zip((f"{key}_{axis}" for axis in "xyz"), _rounded(values, 5), strict=True)
    discrete, continuous = model.symmetries.discrete.copy(), model.symmetries.continuous
    discrete[:, :3, 3] = (discrete[:, :3, 3] * MM).round(5)
    if len(discrete):
        info["symmetries_discrete"] = _rounded(discrete.reshape(-1, 16), 10)
    if len(continuous):
        info["symmetries_continuous"] = [
            {"axis": _rounded(axis, 10), "offset": _rounded(point * MM, 5)}
            for axis, point in continuous
        ]
    return info


def _rounded(values: np.ndarray, digits: int) -> list[Any]:
    return (values.round(digits) + 0.0).tolist()  # Adding turns -0.0 into 0.0.
