"""The pixels that one instance would cover if nothing hid it, by the renderer's own rasteriser."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from uwsim.cameras.lens import Lens
from uwsim.kernels import kernel
from uwsim.render.library import Library, PackedSurfaces
from uwsim.render.raster import rasterise
from uwsim.render.rays import BAND, LensTables, lens_tables
from uwsim.render.scenes import Scenes
from uwsim.render.simd.lanes import LANES
from uwsim.render.simd.memory import TILE, load, store_tile
from uwsim.render.triangles import set_up_triangles
from uwsim.render.waves import wave_table
from uwsim.render.workspace import SETTINGS, Band, Shot, Workspace, aligned, new_workspace

Box = tuple[int, int, int, int]  # The first column and row, and how many of each.

_CORNERS = np.array(list(itertools.product((-1.0, 1.0), repeat=3)))
_MOST_RAYS_TRACED = 1500


def box_of(mask: np.ndarray) -> Box:
    """All zeros if it is empty."""
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    return left, top, width, height


class Patch(NamedTuple):
    """A mask, cut to its box."""

    box: Box
    mask: np.ndarray

    @property
    def window(self) -> tuple[slice, slice]:
        left, top, width, height = self.box
        return slice(top, top + height), slice(left, left + width)


@kernel
def _draw(
    constants: tuple[np.ndarray, ...],
    instances: np.ndarray,
    camera: tuple[np.ndarray, np.ndarray],
    library: PackedSurfaces,
    lens: LensTables,
    work: Workspace,
    band: Band,
    codes: np.ndarray,
) -> tuple[int, int]:
    """Fill the rows of `codes` that the instances may reach, and return their start and stop."""
    lamps, optics, settings, waves = constants
    shot = Shot(instances, lamps, optics[0], settings[0], camera[0], camera[1], 0.0, 0, waves, 0)
    set_up_triangles(shot, library, lens.fit[0], work, False)
    first, stop, columns = len(codes) // BAND, 0, lens.rays.shape[1]
    for slot in work.slots[: work.state[0].slots[0]]:
        first, stop = min(first, slot.top // TILE), max(stop, slot.bottom // TILE + 1)
    for index in range(first, stop):
        rasterise(shot, lens, work, band, index)
        for row in range(TILE):
            for column in range(columns):
                here = ((index * TILE + row) * codes.shape[1] + column) * TILE
                tile = load(band.triangles, (row * columns + column) * LANES)
                store_tile(codes, here, codes.shape[1], tile)
    return first * BAND, stop * BAND


class Silhouettes:
    """One kind of camera. An `instance` is an array of one `INSTANCE`, and the camera is its
    position and its rotation to the world.
    """

    def __init__(self, library: Library, lens: Lens, near: float, far: float) -> None:
        self._library, self._lens, self._tables = library, lens, lens_tables(lens)
        air, settings = Scenes(1, 0), np.array([(near, far, 0, 1, False, 0, 0)], SETTINGS)
        self._constants = air.lamps[0], air.optics, settings, wave_table()
        rows, columns = self._tables.rays.shape[:2]
        self._codes = aligned((rows * TILE, columns * TILE), np.int32)
        self._space = new_workspace(self._tables, 0, 0)
        self._rectified = self if lens.is_pinhole else Silhouettes(library, lens.pinhole, near, far)

    def in_frame(self, instance: np.ndarray, *camera: np.ndarray) -> Patch | None:
        library = self._library.packed
        blocks = int(library.surfaces["blocks"][instance["surface"][0]])
        if 2 * blocks > len(self._space[0].slots):
            self._space = new_workspace(self._tables, blocks, 0)
        position, rotation = (np.ascontiguousarray(each, np.float32) for each in camera)
        pose, tables = (position, rotation), self._tables
        start, stop = _draw(
            self._constants, instance, pose, library, tables, *self._space, self._codes
        )
        rows = self._codes[start : min(stop, self._lens.height), : self._lens.width] >= 0
        if not rows.any():
            return None
        left, top, width, height = box_of(rows)
        return Patch((left, start + top, width, height), rows[top:, left:][:height, :width])

    def whole(self, seen: Patch, instance: np.ndarray, *camera: np.ndarray) -> tuple[Box, int]:
        """The box and the pixel count of what is `seen` in the frame, with what lies beyond it.

        As in BOP, that is up to one frame further each way. A distorted lens says nothing of the
        pixels out there, so its box stops at the frame, and its count goes by a pinhole's share.
        """
        count, corners = np.count_nonzero(seen.mask), self._corners_in_camera(instance, *camera)
        if self._rectified is self:
            patches = [seen, *self._tiles(corners, instance, *camera, skips_frame=True)]
            boxes = np.array([patch.box for patch in patches])
            low, high = boxes[:, :2].min(axis=0), (boxes[:, :2] + boxes[:, 2:]).max(axis=0)
            box = (int(low[0]), int(low[1]), int(high[0] - low[0]), int(high[1] - low[1]))
            return box, sum(int(np.count_nonzero(patch.mask)) for patch in patches)
        if self._lens.shows(corners).all():
            return seen.box, int(count)
        tiles = self._rectified._tiles(corners, instance, *camera, skips_frame=False)
        pixels = [np.argwhere(tile.mask)[:, ::-1] + tile.box[:2] for tile in tiles]
        sampled = np.vstack([np.zeros((0, 2)), *pixels])
        sampled = sampled[:: 1 + len(sampled) // _MOST_RAYS_TRACED]
        inside = self._lens.shows(self._lens.pinhole.rays(sampled)).sum()
        return seen.box, round(count * (len(sampled) + 1) / (inside + 1))

    def _corners_in_camera(self, instance: np.ndarray, *camera: np.ndarray) -> np.ndarray:
        placed = instance[0]
        surface = self._library.packed.surfaces[placed["surface"]]
        corners = (surface["center"] + _CORNERS * surface["half_sides"]) * placed["scale"]
        return (corners @ placed["rotation"].T + placed["position"] - camera[0]) @ camera[1]

    def _tiles(
        self, corners: np.ndarray, instance: np.ndarray, *camera: np.ndarray, skips_frame: bool
    ) -> Iterator[Patch]:
        """Of a pinhole's frame and the eight around it. Each is the frame of a sheared scene."""
        lens, reach = self._lens, np.array([(-1, -1), (1, 1)])
        size, focal = np.array([lens.width, lens.height]), np.array([lens.fx, lens.fy])
        if (corners[:, 2] > 0).all():
            pixels = corners[:, :2] / corners[:, 2:] * focal + (lens.cx + 0.5, lens.cy + 0.5)
            reach = (np.array([pixels.min(axis=0), pixels.max(axis=0)]) // size).clip(-1, 1)
        for step in itertools.product(*(range(int(a), int(b) + 1) for a, b in reach.T)):
            if skips_frame and step == (0, 0):
                continue
            shear, stretched = np.eye(3), instance.copy()
            shear[:2, 2] = -size * step / focal
            # Culling goes by the instance's scale, which must therefore allow for the shear.
            stretched["scale"] *= np.linalg.norm(shear)
            stretched["rotation"] /= np.linalg.norm(shear)
            if patch := self.in_frame(stretched, camera[0], camera[1] @ shear.T):
                left, top, width, height = patch.box
                moved = left + step[0] * lens.width, top + step[1] * lens.height, width, height
                yield Patch(moved, patch.mask)
