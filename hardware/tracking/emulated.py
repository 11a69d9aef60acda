"""Pictures from fixed cameras over the pool's corners, for rehearsing the tracking."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from uwsim.cameras.lens import Lens
from uwsim.cameras.mount import camera_axes
from uwsim.errors import InputError
from uwsim.frames import rotation_matrices
from uwsim.hardware.tracking.raycast import Pool, Scene, draw
from uwsim.render import waves
from uwsim.site import Site
from uwsim.site.tracking import CORNERS
from uwsim.site.values import Source
from uwsim.srgb import to_linear, to_srgb
from uwsim.water import GRAVITY

_LENS = Lens.from_fov(640, 480, math.radians(90))
_HEIGHT = 0.45  # Over the water, as a share of the pool's length.
_TILT = math.radians(56)
_BACKGROUNDS = 3  # Phases of the ripples at which the empty pool is drawn.
_NOISE = 2.5  # Levels of 255.
_PAPER_TEXELS = 100  # Per metre: about as fine as the pixels.
_NIGHT = 0.02  # Of daylight.
_YELLOW, _BLACK, _ORANGE = (250, 194, 10), (23, 23, 26), (250, 110, 15)


class PoolCameras:
    """They see the site's pool, ripples and ball. With the "brightest" detector it is night.

    Attributes:
        objects: Spheres that lie about, each a position, a radius and a colour. At first, a duck.
    """

    count = len(CORNERS)

    def __init__(self, site: Site) -> None:
        if site.place != "pool":
            raise InputError("the emulated tracking cameras need place: pool")
        self._site, size = site, site.pool
        self.objects: list[tuple[Any, float, Any]] = [
            ((0.2 * size.length, -0.2 * size.width, 0.04), 0.04, _YELLOW),
            ((0.2 * size.length + 0.045, -0.2 * size.width, 0.06), 0.015, _ORANGE),
        ]
        self._pool, paper = _as_pool(site), site.background[0]
        sides = [math.ceil(_PAPER_TEXELS * side) for side in paper.tile_size]
        linear = to_linear(paper.texture / 255).astype(np.float32)
        self._paper = cv2.resize(linear, sides, interpolation=cv2.INTER_AREA)
        self._levels = np.rint(255 * to_srgb(np.linspace(0, 1, 4096))).astype(np.int16)
        noise = np.random.default_rng(0).normal(0, _NOISE, (2 * _LENS.height, _LENS.width, 3))
        self._noise = np.rint(noise).astype(np.int16)
        period = math.sqrt(2 * math.pi * site.water.wavelength / GRAVITY)
        self._frame_rate = waves.FRAMES_PER_PERIOD / period
        self._poses = [_corner_pose(site, *signs) for signs in CORNERS.values()]
        self._cameras = [_as_camera(**pose) for pose in self._poses]
        shape = self.count, _BACKGROUNDS, _LENS.height, _LENS.width, 3
        self._backgrounds = np.empty(shape, np.uint8)
        for index, phase in np.ndindex(shape[:2]):
            self._draw(index, 23 * phase, [], self._backgrounds[index, phase])

    def tracking(self, sources: Sequence[Source], latency: float = 0.2) -> dict[str, Any]:
        """For the site's `hardware.tracking`, given where each camera's pictures are served."""
        lens = {key: getattr(_LENS, key) for key in ("width", "height", "fx", "fy", "cx", "cy")}
        cameras = {
            name: {"source": source, "lens": dict(lens), **pose}
            for name, source, pose in zip(CORNERS, sources, self._poses, strict=True)
        }
        return {"cameras": cameras, "latency": latency}

    def take(self, index: int, pose: np.ndarray, time: float) -> np.ndarray:
        """(480, 640, 3) RGB, with the vehicle at this position and quaternion."""
        pose, ball = np.asarray(pose, float), self._site.hardware.tracking.ball
        position, axes = pose[:3], rotation_matrices(pose[3:])
        length, width, height = np.abs(self._site.vehicle.bounds).min(axis=0)
        glow = 0.0 if self._pool.daylight == 1 else 2 / _NIGHT
        shapes = [
            _ellipsoid(position + axes @ ball.position, ball.radius, ball.color, glow=glow),
            _ellipsoid(position, (length, 0.6 * width, height), _YELLOW, axes),
            _ellipsoid(position, (max(length, width), width, 0.5 * height), _BLACK, axes),
            *(_ellipsoid(*each) for each in self.objects),
        ]
        frame = round(time * self._frame_rate)
        picture = self._backgrounds[index, frame % _BACKGROUNDS].copy()
        self._draw(index, frame, shapes, picture)
        return picture

    def _draw(self, index: int, frame: int, shapes: list[np.ndarray], picture: np.ndarray) -> None:
        ripples = _ripples(frame % waves.FRAMES)
        scene = Scene(self._pool, ripples, self._paper, np.reshape(shapes, (-1, 6, 3)))
        noise = self._noise[(37 * frame + 101 * index) % _LENS.height :]
        draw(scene, self._cameras[index], noise, self._levels, picture)


def _as_pool(site: Site) -> Pool:
    size, water = site.pool, site.water
    extinction = np.add(water.absorption, water.scattering) + water.turbidity
    return Pool(
        *(size.length / 2, size.width / 2, size.depth, size.depth + size.freeboard),
        refractive_index=water.refractive_index,
        extinction=tuple(extinction.tolist()),
        fading=water.diffuse_attenuation,
        daylight=_NIGHT if site.hardware.tracking.detector == "brightest" else 1.0,
        wave_height=water.wave_height,
        wave_slope=water.wave_height * 2 * math.pi / water.wavelength,
        wave_texels=waves.TEXELS_PER_WAVELENGTH / water.wavelength,
        paper_texels=float(_PAPER_TEXELS),
    )


def _corner_pose(site: Site, east: int, north: int) -> dict[str, Any]:
    size = site.pool
    x, y = east * (size.length / 2 - 0.05), north * (size.width / 2 - 0.05)
    z = size.depth + size.freeboard + _HEIGHT * max(size.length, size.width)
    return {"position": [x, y, z], "heading": math.atan2(-y, -x), "tilt": _TILT}


def _as_camera(position: list[float], heading: float, tilt: float) -> np.ndarray:
    return np.vstack([position, (camera_axes(heading, tilt) @ np.linalg.inv(_LENS.matrix)).T])


def _ellipsoid(
    center: Any, radii: Any, color: Any, axes: np.ndarray | None = None, glow: float = 0.0
) -> np.ndarray:
    scaled = ((np.eye(3) if axes is None else axes) / radii).T
    return np.vstack([center, scaled, to_linear(np.divide(color, 255)), np.full(3, glow)])


@functools.cache
def _ripples(frame: int) -> np.ndarray:
    return np.dstack(waves.ripples(frame, waves.SIDE)).astype(np.float32)
