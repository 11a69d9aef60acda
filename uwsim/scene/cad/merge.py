"""Joins a file's parts into one, keeping the colour or texture of each."""

import dataclasses
import math

import numpy as np
from PIL import Image

from uwsim.scene.cad.formats.companions import MAX_TEXTURE_SIDE
from uwsim.scene.cad.formats.part import PLAIN_COLOR, Part
from uwsim.scene.topology import drop_unused, weld

_GUTTER = 8  # Pixels around each image of an atlas, so that filtering does not mix neighbours.
_MAX_REPEATS = 32


def merge_parts(parts: list[Part]) -> Part:
    """One part with no unused vertices, and with `uv` only if it has a texture."""
    parts = [_tidy(part) for part in parts if len(part.faces)]
    starts = np.cumsum([0] + [len(part.vertices) for part in parts])
    colors = [np.asarray(part.colors) for part in parts]
    if any(each.ndim == 2 or not np.array_equal(each, colors[0]) for each in colors):
        spread = (np.broadcast_to(c, p.vertices.shape) for c, p in zip(colors, parts, strict=True))
        colors = [np.concatenate(list(spread))]
    uv, texture = _one_texture(parts)
    return Part(
        np.concatenate([part.vertices for part in parts], dtype=float),
        np.concatenate([part.faces + start for part, start in zip(parts, starts, strict=False)]),
        colors[0],
        uv,
        texture,
    )


def share_vertices(part: Part, point_of_vertex: np.ndarray) -> Part:
    """The part with one vertex wherever several have the same point, colour and uv."""
    keys = point_of_vertex
    for values in (part.colors, part.uv):
        if values is not None and values.ndim == 2:
            _, same = weld(np.pad(values, ((0, 0), (0, 3 - values.shape[1]))))
            keys = np.unique(keys << 32 | same, return_inverse=True)[1]
    source = np.empty(keys.max() + 1, np.int64)
    source[keys] = np.arange(len(keys))
    return _take(part, source, keys[part.faces])


def _take(part: Part, index: np.ndarray, faces: np.ndarray) -> Part:
    colors, uv = (v if v is None or v.ndim == 1 else v[index] for v in (part.colors, part.uv))
    return Part(part.vertices[index], faces, colors, uv, part.texture)


def _tidy(part: Part) -> Part:
    part = _take(part, *drop_unused(part.vertices, part.faces))
    if part.uv is None or part.texture is None:
        uv, texture, default = None, None, PLAIN_COLOR
    else:
        uv, texture, default = np.nan_to_num(part.uv, posinf=0, neginf=0), part.texture, (1, 1, 1)
    colors = np.nan_to_num(default if part.colors is None else part.colors).clip(0, 1)
    return dataclasses.replace(part, colors=colors.astype(float), uv=uv, texture=texture)


def _one_texture(parts: list[Part]) -> tuple[np.ndarray | None, np.ndarray | None]:
    """Every vertex's uv in one image: the parts' own if they share it, or else an atlas."""
    textures = {id(part.texture): part.texture for part in parts}
    if len(textures) == 1 and parts[0].texture is None:
        return None, None
    uv = np.concatenate(
        [np.full((len(p.vertices), 2), 0.5) if p.uv is None else p.uv for p in parts]
    )
    if len(textures) == 1:
        return uv, parts[0].texture

    owners = np.repeat([id(part.texture) for part in parts], [len(p.vertices) for p in parts])
    columns = math.ceil(math.sqrt(len(textures)))
    grid = np.array([columns, math.ceil(len(textures) / columns)])
    sharpest = max(max(image.shape) for image in textures.values() if image is not None)
    side = max(min(max(sharpest, 256), MAX_TEXTURE_SIDE // columns - 2 * _GUTTER), 1)
    cell = side + 2 * _GUTTER
    atlas = np.full((*grid[::-1] * cell, 3), 255, np.uint8)
    for number, (key, image) in enumerate(textures.items()):
        own = owners == key
        # An atlas cannot repeat one image, so its cell holds as many copies as are used.
        low = np.floor(uv[own].min(axis=0) + 1e-3)
        repeats = np.ceil(uv[own].max(axis=0) - 1e-3 - low).clip(1)
        x, y = number % columns * cell, number // columns * cell
        if image is not None:
            atlas[::-1][y : y + cell, x : x + cell] = _tiled(image, repeats, side)[::-1]
        uv[own] = ((uv[own] - low) / repeats * side + _GUTTER + (x, y)) / (grid * cell)
    return uv, atlas


def _tiled(image: np.ndarray, repeats: np.ndarray, side: int) -> np.ndarray:
    """Copies of an image, across and up, in a square with a gutter."""
    across, up = repeats.clip(max=_MAX_REPEATS).astype(int)
    tile = Image.fromarray(image).resize((math.ceil(side / across), math.ceil(side / up)))
    square = Image.fromarray(np.tile(np.asarray(tile), (up, across, 1))).resize((side, side))
    return np.pad(np.asarray(square), ((_GUTTER, _GUTTER), (_GUTTER, _GUTTER), (0, 0)), mode="edge")
