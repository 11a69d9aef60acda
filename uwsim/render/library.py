"""The surfaces that a renderer can draw, packed for its kernels."""

from typing import NamedTuple

import numpy as np

from uwsim.errors import InputError
from uwsim.render.simd.lanes import LANES
from uwsim.render.textures import mipmaps, top_level
from uwsim.scene.surface import Surface
from uwsim.srgb import to_linear

SURFACE = np.dtype(
    [
        ("first_block", "i4"),
        ("blocks", "i4"),
        ("center", "f4", 3),
        ("half_sides", "f4", 3),
        ("texture_start", "i4"),  # -1 for none.
        ("texture_level", "i4"),
        ("specular", "f4"),
        ("exponent", "f4"),
        ("two_sided", "?"),
    ],
    align=True,
)
# Each corner has a normal, a linear colour, and (u, v, log2 of the metres in one unit of uv).
CORNER_SIZE = 9


class PackedSurfaces(NamedTuple):
    """Triangles come in blocks of 16, a surface's last being filled with empty ones."""

    surfaces: np.ndarray  # Of SURFACE.
    corners: np.ndarray  # (block, corner, axis, lane)
    attributes: np.ndarray  # (triangle, corner, CORNER_SIZE)
    texels: np.ndarray


class Library:
    """Surfaces by number. Any number of scenes and cameras can share one library."""

    def __init__(self) -> None:
        self.clear()

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, number: int) -> Surface:
        return self._surfaces[number]

    def clear(self) -> None:
        """Forget every surface and its number, to free their memory."""
        self._numbers: dict[Surface, int] = {}
        self._surfaces: list[Surface] = []
        self._texture_starts: dict[int, int] = {}
        self.packed = PackedSurfaces(
            np.zeros(0, SURFACE),
            np.zeros((0, 3, 3, LANES), np.float32),
            np.zeros((0, 3, CORNER_SIZE), np.float32),
            np.zeros(0, np.int32),
        )
        self._stores = list(self.packed)

    def add(self, surface: Surface) -> int:
        """The number of a surface, which is packed the first time that it is seen."""
        if surface not in self._numbers:
            self._append(self._pack(surface))
            self._numbers[surface] = len(self._numbers)
            self._surfaces.append(surface)
        return self._numbers[surface]

    def _append(self, piece: PackedSurfaces) -> None:
        """The stores double as they fill, or adding surfaces one by one would be quadratic."""
        filled = []
        for index, (old, new) in enumerate(zip(self.packed, piece, strict=True)):
            size = len(old) + len(new)
            if size > len(self._stores[index]):
                self._stores[index] = np.empty((len(old) + size, *old.shape[1:]), old.dtype)
                self._stores[index][: len(old)] = old
            self._stores[index][len(old) : size] = new
            filled.append(self._stores[index][:size])
        self.packed = PackedSurfaces(*filled)

    def _pack(self, surface: Surface) -> PackedSurfaces:
        if not len(surface.faces) or not np.isfinite(surface.vertices).all():
            raise InputError("a surface needs at least one triangle, and finite vertices")
        faces = np.pad(surface.faces, ((0, -len(surface.faces) % LANES), (0, 0)))
        corners = surface.vertices.astype(np.float32)[faces]
        low, high = surface.vertices.min(axis=0), surface.vertices.max(axis=0)
        record = np.zeros(1, SURFACE)
        record["first_block"], record["blocks"] = len(self.packed.corners), len(faces) // LANES
        record["center"], record["half_sides"] = (low + high) / 2, (high - low) / 2
        record["specular"], record["exponent"] = surface.specular, 1 + 127 * surface.shininess
        record["two_sided"], record["texture_start"] = surface.two_sided, -1

        per_vertex = np.zeros((len(surface.vertices), CORNER_SIZE), np.float32)
        per_vertex[:, :3], per_vertex[:, 3:6] = surface.normals, to_linear(np.array(surface.colors))
        attributes, texels = per_vertex[faces], np.zeros(0, np.int32)
        if surface.texture is not None and surface.uv is not None:
            attributes[..., 6:8] = surface.uv[faces]
            attributes[..., 8] = _uv_scale(corners, attributes[..., 6:8])[:, None]
            # `_numbers` keeps each surface alive, so an image's id is never reused.
            if id(surface.texture) not in self._texture_starts:
                self._texture_starts[id(surface.texture)] = len(self.packed.texels)
                texels = mipmaps(surface.texture)
            record["texture_start"] = self._texture_starts[id(surface.texture)]
            record["texture_level"] = top_level(surface.texture)

        blocks = np.ascontiguousarray(corners.reshape(-1, LANES, 3, 3).transpose(0, 2, 3, 1))
        return PackedSurfaces(record, blocks, attributes, texels)


def _uv_scale(corners: np.ndarray, uv: np.ndarray) -> np.ndarray:
    """log2 of the metres in one unit of texture coordinates, for each triangle."""
    edges, steps = corners[:, 1:] - corners[:, :1], uv[:, 1:] - uv[:, :1]
    area = np.linalg.norm(np.cross(edges[:, 0], edges[:, 1]), axis=1)
    uv_area = np.abs(steps[:, 0, 0] * steps[:, 1, 1] - steps[:, 0, 1] * steps[:, 1, 0])
    return 0.5 * np.log2((area + 1e-20) / (uv_area + 1e-16))
