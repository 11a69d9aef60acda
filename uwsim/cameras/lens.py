"""Which way each pixel looks: OpenCV's camera models, behind an optional flat port."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from uwsim.errors import InputError, check_field, check_numbers, check_whole
from uwsim.settings import updated

MAX_SIDE = 8192
_CALIBRATION = ("width", "height", "fx", "fy", "cx", "cy")
_NEWTON_STEPS = 30
_TOLERANCE = 1e-9


@dataclasses.dataclass(frozen=True)
class Lens:
    """A calibration in OpenCV's convention: x right, y down, z ahead, pixel centres at integers.

    Attributes:
        width, height, fx, fy, cx, cy: In pixels.
        distortion: OpenCV's k1, k2, p1, p2[, k3[, k4, k5, k6[, s1, s2, s3, s4]]], or for a
            fisheye k1 to k4.
        fisheye: Whether this is the model of `cv2.fisheye`.
        port_index: For a lens calibrated in air and used behind a flat port, the refractive index
            of the water. Leave it at 1 for a dome, or for a calibration made under water.
    """

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()
    fisheye: bool = False
    port_index: float = 1.0

    def __post_init__(self) -> None:
        for name in ("width", "height"):
            object.__setattr__(self, name, check_whole(name, getattr(self, name), 1, MAX_SIDE))
        for name in ("fx", "fy"):
            check_field(self, name, low=1e-3)
        for name in ("cx", "cy"):
            check_field(self, name)
        check_field(self, "port_index", low=1, high=2)
        # OpenCV hands its coefficients over as a matrix of one row.
        object.__setattr__(self, "distortion", np.array(self.distortion, object).ravel())
        counts = (0, 4) if self.fisheye else (0, 4, 5, 8, 12)
        if len(self.distortion) not in counts:
            kind = "fisheye" if self.fisheye else "pinhole"
            raise InputError(
                f"Lens.distortion has {len(self.distortion)} coefficients; "
                f"a {kind} takes {', '.join(map(str, counts))}"
            )
        check_field(self, "distortion", (len(self.distortion),))

    @classmethod
    def from_fov(
        cls, width: int, height: int, fov_x: float, fisheye: bool = False, port_index: float = 1.0
    ) -> Lens:
        """A centred, undistorted lens that spans `fov_x` radians from left to right, in air."""
        check_numbers("fov_x (radians)", fov_x, low=1e-3, high=2 * math.pi if fisheye else 3.1)
        focal = width / 2 / (fov_x / 2 if fisheye else math.tan(fov_x / 2))
        center = (width - 1) / 2, (height - 1) / 2
        return cls(width, height, focal, focal, *center, fisheye=fisheye, port_index=port_index)

    def updated(self, changes: Any) -> Lens:
        """Another lens. A calibration comes whole, as none is right with parts of another."""
        if not isinstance(changes, Mapping) or changes.keys() <= {"port_index"}:
            return updated(self, changes, "lens")
        missing = [key for key in _CALIBRATION if key not in changes]
        if missing:
            raise InputError(f"a lens needs its whole calibration; add {', '.join(missing)}")
        return updated(Lens(1, 1, 1, 1, 0, 0), changes, "lens")

    @property
    def matrix(self) -> np.ndarray:
        """OpenCV's 3x3 camera matrix."""
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]])

    @property
    def pinhole(self) -> Lens:
        """The lens of this image once it is rectified. Its centre has the same magnification."""
        fx, fy = self.fx * self.port_index, self.fy * self.port_index
        return Lens(self.width, self.height, fx, fy, self.cx, self.cy)

    @property
    def is_pinhole(self) -> bool:
        return not (self.fisheye or any(self.distortion) or self.port_index != 1)

    def resized(self, width: int, height: int) -> Lens:
        """The lens of this image scaled to another size."""
        sx, sy = width / self.width, height / self.height
        cx, cy = (self.cx + 0.5) * sx - 0.5, (self.cy + 0.5) * sy - 0.5
        return dataclasses.replace(
            self, width=width, height=height, fx=self.fx * sx, fy=self.fy * sy, cx=cx, cy=cy
        )

    def cropped_to(self, width: int, height: int) -> Lens:
        """The lens of this image cut to another shape about its middle, then scaled to fit."""
        scale = max(width / self.width, height / self.height)
        cx = (self.cx - (self.width - 1) / 2) * scale + (width - 1) / 2
        cy = (self.cy - (self.height - 1) / 2) * scale + (height - 1) / 2
        return dataclasses.replace(
            self, width=width, height=height, fx=self.fx * scale, fy=self.fy * scale, cx=cx, cy=cy
        )

    def project(self, points_in_camera: np.ndarray) -> np.ndarray:
        """Pixels (..., 2) of points (..., 3). NaN where no light from the point can enter."""
        x, y, z = np.moveaxis(np.asarray(points_in_camera, float), -1, 0)
        off_axis = np.hypot(x, y)
        angle = np.arctan2(off_axis, z)
        with np.errstate(invalid="ignore"):
            if self.port_index != 1:
                angle = np.where(z > 0, np.arcsin(self.port_index * np.sin(angle)), np.nan)
            radius = angle if self.fisheye else np.where(z > 0, np.tan(angle), np.nan)
        scale = radius / np.maximum(off_axis, 1e-300)
        x, y = self._distort(x * scale, y * scale)
        return np.stack([self.fx * x + self.cx, self.fy * y + self.cy], axis=-1)

    def shows(self, points_in_camera: np.ndarray) -> np.ndarray:
        """Whether each of the points (..., 3) falls within the picture."""
        pixels = self.project(points_in_camera) + 0.5
        return ((pixels >= 0) & (pixels < (self.width, self.height))).all(axis=-1)

    def rays(self, pixels: np.ndarray | None = None) -> np.ndarray:
        """Unit directions (..., 3) in the water for pixels (..., 2); by default, for every pixel.

        NaN where the model has none, as in corners past the point where its distortion folds back.
        """
        if pixels is None:
            pixels = np.dstack(np.meshgrid(np.arange(self.width), np.arange(self.height)))
        u, v = np.moveaxis(np.asarray(pixels, float), -1, 0)
        x, y = self._undistort((u - self.cx) / self.fx, (v - self.cy) / self.fy)
        radius = np.hypot(x, y)
        angle = radius if self.fisheye else np.arctan(radius)
        angle = np.where(angle < (math.pi if self.port_index == 1 else math.pi / 2), angle, np.nan)
        if self.port_index != 1:
            angle = np.arcsin(np.sin(angle) / self.port_index)
        scale = np.sin(angle) / np.maximum(radius, 1e-300)
        return np.stack([x * scale, y * scale, np.cos(angle)], axis=-1)

    def _distort(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        r2 = x * x + y * y
        k = (*self.distortion, *[0.0] * 12)
        if self.fisheye:
            radial = 1 + r2 * (k[0] + r2 * (k[1] + r2 * (k[2] + r2 * k[3])))
            return x * radial, y * radial
        k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4 = k[:12]
        radial = (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)))
        return (
            x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x) + r2 * (s1 + r2 * s2),
            y * radial + p1 * (r2 + 2 * y * y) + 2 * p2 * x * y + r2 * (s3 + r2 * s4),
        )

    def _undistort(self, xd: np.ndarray, yd: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Newton's method. OpenCV's own iteration fails unannounced in a wide lens's corners."""
        if not any(self.distortion):
            return xd, yd
        radii = np.linspace(0, math.pi if self.fisheye else 12, 4096)
        distorted = (self._distort(radii, 0 * radii)[0] - self._distort(-radii, 0 * radii)[0]) / 2
        unfolded = np.logical_and.accumulate(np.diff(distorted, prepend=-1) > 0)
        radius = np.hypot(xd, yd)
        start = np.interp(radius, distorted[unfolded], radii[unfolded], right=np.nan)
        x, y = (each * start / np.maximum(radius, 1e-300) for each in (xd, yd))
        with np.errstate(all="ignore"):
            for _ in range(_NEWTON_STEPS):
                here = np.array(self._distort(x, y))
                ex, ey = here[0] - xd, here[1] - yd
                unsolved = np.hypot(ex, ey) > _TOLERANCE
                if not unsolved.any():
                    break
                a, c = (self._distort(x + 1e-7, y) - here) / 1e-7
                b, d = (self._distort(x, y + 1e-7) - here) / 1e-7
                determinant = a * d - b * c
                x, y = x - (d * ex - b * ey) / determinant, y - (a * ey - c * ex) / determinant
                x = np.where(np.hypot(x, y) > radii[unfolded][-1], np.nan, x)
        return np.where(unsolved, np.nan, x), y
