"""Rendering many scenes at once, from arrays.

library = Library()
scenes = Scenes(count=1, instances=1)
scenes.instances["surface"] = library.add(surface)
scenes.set_water(0, Water.preset("pool"), Daylight())
camera = BatchRenderer(library, Lens.from_fov(640, 480, 1.5))
frames = camera.render(scenes, positions, rotations)  # (1, 3) and (1, 3, 3)
"""

import threading
from typing import NamedTuple

import numpy as np

from uwsim.cameras.lens import Lens
from uwsim.cameras.sensor import Sensor
from uwsim.errors import InputError, check_numbers
from uwsim.parallel import run_together, thread_count
from uwsim.render.library import Library
from uwsim.render.pipeline import draw_pictures, most_blocks
from uwsim.render.rays import lens_tables
from uwsim.render.recycler import Recycler
from uwsim.render.scenes import Scenes
from uwsim.render.simd.memory import TILE
from uwsim.render.waves import wave_table
from uwsim.render.workspace import SETTINGS, Band, Picture, Workspace, new_workspace
from uwsim.settings import updated

_MIN_SHADOW_TEXELS = 160**2
_BANDS_PER_THREAD = 3  # With fewer, waking another thread costs more than it saves.


class Frame(NamedTuple):
    """One picture, or a batch of them along a first axis. The arrays are new each time.

    Attributes:
        rgb: (H, W, 3) uint8 sRGB.
        depth: (H, W) float32, metres along the optical axis; the far limit where nothing is.
        segmentation: (H, W) int32 labels; -1 for nothing, and for the water's surface.
    """

    rgb: np.ndarray
    depth: np.ndarray
    segmentation: np.ndarray


class BatchRenderer:
    """One kind of camera, which takes a picture in each of many scenes.

    Args:
        library: The surfaces that the scenes' instances name. It may grow later.
        lens: The size and geometry of the picture.
        sensor: Exposure, vignetting and noise; an ideal camera by default.
        near, far: Nothing is drawn outside these depths, m.
        shadow_range: Shadows fall within about this distance of the camera, m, or twice that of
            the nearest caster if that is more. 0 for none.
        threads: By default the whole budget. The pictures are the same for any number.
    """

    def __init__(
        self,
        library: Library,
        lens: Lens,
        sensor: Sensor | None = None,
        *,
        near: float = 0.005,
        far: float = 100.0,
        shadow_range: float = 3.0,
        threads: int | None = None,
    ) -> None:
        check_numbers("near", near, low=0)
        check_numbers("far", far, low=near + 1e-6)
        check_numbers("shadow_range", shadow_range, low=0)
        self.library, self.lens = library, lens
        self._threads = thread_count(threads)
        self._tables = lens_tables(lens)
        self._ranges = near, far, shadow_range
        self.set_sensor(updated(Sensor(), sensor or {}, "sensor"))
        self._spaces: list[tuple[Workspace, Band]] = []
        self._blocks, self._lock = 0, threading.Lock()
        self._outputs = Recycler(np.uint8), Recycler(np.float32), Recycler(np.int32)

    def set_sensor(self, sensor: Sensor) -> None:
        response = sensor.exposure, sensor.auto_exposure, sensor.vignetting, sensor.noise
        self._constants = np.array([(*self._ranges, *response)], SETTINGS), wave_table()

    def render(
        self,
        scenes: Scenes,
        camera_positions: np.ndarray,
        camera_to_world: np.ndarray,
    ) -> Frame:
        """Draw each scene.

        Args:
            camera_positions: (n, 3) in the world, one for each picture.
            camera_to_world: (n, 3, 3) rotations from OpenCV's camera axes.
        """
        count = len(scenes)
        positions = np.ascontiguousarray(camera_positions, np.float32)
        rotations = np.ascontiguousarray(camera_to_world, np.float32)
        if positions.shape != (count, 3) or rotations.shape != (count, 3, 3):
            raise InputError(
                f"{count} pictures need camera positions ({count}, 3) and rotations "
                f"({count}, 3, 3), not {positions.shape} and {rotations.shape}"
            )
        rows, columns = self._tables.rays.shape[:2]
        padded = count, rows * TILE, columns * TILE
        rgb, depth, labels = self._outputs
        with self._lock:  # The workspaces serve one call at a time.
            out = Picture(rgb.empty((*padded, 3)), depth.empty(padded), labels.empty(padded))
            self._draw(scenes, (positions, rotations), out)
        if padded[1:] == (self.lens.height, self.lens.width):
            return Frame(*out)
        return Frame(*(each[:, : self.lens.height, : self.lens.width].copy() for each in out))

    def _draw(self, scenes: Scenes, cameras: tuple[np.ndarray, ...], out: Picture) -> None:
        library, count = self.library.packed, len(out.rgb)
        parts = count if count > 1 else len(self._tables.tile_cones) // _BANDS_PER_THREAD
        threads = max(min(self._threads, parts), 1)
        self._reserve(most_blocks(scenes.instances, library.surfaces), threads)
        arrays = scenes.instances, scenes.lamps, scenes.optics, scenes.time, scenes.seed
        next_picture, progress = np.zeros((threads, 1), np.int64), np.zeros((count, 2), np.int64)
        spaces, constants, tables = self._spaces, self._constants, self._tables

        def work(thread: int) -> None:
            # A lone picture is shared: each thread enters it, and all use the first workspace.
            space, counter = (thread, 0) if count > 1 else (0, thread)
            draw_pictures(
                arrays,
                cameras,
                constants,
                library,
                tables,
                spaces[space][0],
                spaces[thread][1],
                out,
                next_picture[counter],
                progress,
            )

        run_together(work, threads)

    def _reserve(self, blocks: int, threads: int) -> None:
        if blocks < 0:
            raise InputError("an instance names a surface that is not in the library")
        if blocks > self._blocks:
            self._blocks, self._spaces = 2 * blocks, []
        texels = max(self.lens.width * self.lens.height, _MIN_SHADOW_TEXELS)
        while len(self._spaces) < threads:
            self._spaces.append(new_workspace(self._tables, self._blocks, texels))
