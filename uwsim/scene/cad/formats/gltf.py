"""glTF and GLB, through trimesh."""

import io
import json
from pathlib import Path
from typing import Any

import numpy as np
import trimesh

from uwsim.errors import InputError
from uwsim.scene.cad.formats.companions import find_companion, texture_pixels, warn_unusable
from uwsim.scene.cad.formats.part import Model, Part, check_indices, damaged, place
from uwsim.srgb import to_srgb

_COMPRESSIONS = {"KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression"}


def read(path: Path) -> Model:
    return Model(read_parts(path, path.read_bytes()), meters_per_unit=1.0, up="y")


def read_parts(path: Path, data: bytes) -> list[Part]:
    """The parts in the glTF or GLB `data`, whose other files lie beside `path`."""
    is_binary = data.startswith(b"glTF")
    if is_binary and len(data) < int.from_bytes(data[8:12], "little"):
        raise damaged("it is shorter than its header says")
    header = json.loads(data[20:][: int.from_bytes(data[12:16], "little")] if is_binary else data)
    for name in _COMPRESSIONS.intersection(header.get("extensionsRequired", ())):
        raise InputError(f"it is compressed with {name}; export it without compression")
    scene = trimesh.load_scene(
        io.BytesIO(data if is_binary else json.dumps(header).encode()),
        file_type="glb" if is_binary else "gltf",
        resolver=_other_files(path, header),
    )
    textures: dict[int, np.ndarray | None] = {}
    parts = {
        name: _part(path, geometry, textures)
        for name, geometry in scene.geometry.items()
        if isinstance(geometry, trimesh.Trimesh)
    }
    nodes = (scene.graph[node] for node in scene.graph.nodes_geometry)
    return place([(parts[name], transform) for transform, name in nodes if name in parts])


def _other_files(path: Path, header: dict[str, Any]) -> dict[str, bytes]:
    files = {}
    for kind in ("buffers", "images"):
        for uri in (entry.get("uri", "data:") for entry in header.get(kind, ())):
            if uri.startswith("data:"):
                continue
            if file := find_companion(path, uri):
                files[uri] = file.read_bytes()
            elif kind == "images":
                warn_unusable(path, uri)
            else:
                raise InputError(f"its geometry is in {uri!r}, which is missing; put it beside it")
    return files


def _part(path: Path, mesh: Any, textures: dict[int, np.ndarray | None]) -> Part:
    vertices, faces, visual = np.asarray(mesh.vertices), np.asarray(mesh.faces), mesh.visual
    check_indices(faces, len(vertices))
    if visual.kind != "texture":
        return Part(vertices, faces, _srgb(visual.vertex_colors) if visual.kind else None)
    factors = visual.material.baseColorFactor, visual.vertex_attributes.get("color")
    colors = np.ones(3)
    for factor in factors:
        colors = colors if factor is None else colors * _srgb(factor)
    image = visual.material.baseColorTexture
    if image is not None and id(image) not in textures:
        try:
            textures[id(image)] = texture_pixels(image)
        except OSError:
            warn_unusable(path, "its texture")
            textures[id(image)] = None
    return Part(vertices, faces, colors, visual.uv, textures.get(id(image)))


def _srgb(colors: np.ndarray) -> np.ndarray:
    """From glTF's linear colours, which may be integers and have alpha."""
    linear = colors[..., :3] / (np.iinfo(colors.dtype).max if colors.dtype.kind == "u" else 1)
    return to_srgb(linear)
