"""A lens as tables for the rasteriser.

Triangles are tested against each pixel's own ray, so every lens is drawn exactly, with no warp of
a pinhole image. Only the choice of which pixels to test uses an approximate projection.
"""

import functools
from typing import Any, NamedTuple

import numpy as np

from uwsim.cameras.lens import Lens
from uwsim.errors import InputError
from uwsim.kernels import inline
from uwsim.render.simd.lanes import LANES, Floats, Mask, Vec, minimum, parts, sqrt
from uwsim.render.simd.maths import dot
from uwsim.render.simd.memory import TILE

BAND = TILE * TILE  # Rows of pixels in a band, and the side of a square of 16 tiles.

# pixel = center + m P(|m|²), with m = (x, y) / (z + sphere |r|): a pinhole if `sphere` is 0.
FIT = np.dtype(
    [
        ("width", "i4"),
        ("height", "i4"),
        ("center", "f4", 2),
        ("polynomial", "f4", (2, 4)),
        ("sphere", "f4"),
        ("limit", "f4"),  # The polynomial is held level beyond this |m|².
        ("error", "f4"),  # Pixels.
        ("bend", "f4", 2),  # An edge that spans L pixels bulges by under bend[0] L + bend[1] L².
        ("frustum", "f4", (2, 2)),  # Cosine and sine of the half-angles along x and y.
        ("focal", "f4"),  # Pixels per radian, at the centre.
    ],
    align=True,
)
_MIN_DENOMINATOR = 0.02
_TYPICAL_SPAN = 10  # Pixels.


class LensTables(NamedTuple):
    """The image is padded to whole squares. A cone is a unit axis and a radius."""

    fit: np.ndarray  # One FIT.
    rays: np.ndarray  # (tile row, tile column, axis, lane); zero where the lens has no ray.
    tile_cones: np.ndarray  # (band, square, 4, the square's tiles)
    square_cones: np.ndarray  # (band, group, 4, the group's squares)


@functools.lru_cache(maxsize=8)
def lens_tables(lens: Lens) -> LensTables:
    rays = lens.rays()
    if np.isnan(rays).any(axis=-1).mean() > 0.9:
        raise InputError("the lens's distortion leaves almost no picture; check its coefficients")
    padded = np.pad(rays, ((0, -lens.height % BAND), (0, -lens.width % BAND), (0, 0)), "edge")
    padded = np.nan_to_num(padded).astype(np.float32)
    tiles = _split(padded, TILE)
    squares = _cones(_split(padded, BAND))
    squares = np.pad(squares, ((0, 0), (0, -squares.shape[1] % LANES), (0, 0)))
    groups = squares.reshape(len(squares), -1, LANES, 4).swapaxes(2, 3)
    tables = tiles, _split(_cones(tiles), TILE), groups
    return LensTables(_fit(lens, rays), *map(np.ascontiguousarray, tables))


def _split(image: np.ndarray, side: int) -> np.ndarray:
    """(rows, columns, channels) to (rows / side, columns / side, channels, side²)."""
    rows, columns, channels = image.shape
    squares = image.reshape(rows // side, side, columns // side, side, channels)
    return squares.transpose(0, 2, 4, 1, 3).reshape(rows // side, columns // side, channels, -1)


def _cones(rays: np.ndarray) -> np.ndarray:
    axis = rays.sum(axis=-1, keepdims=True)
    axis /= np.maximum(np.linalg.norm(axis, axis=-2, keepdims=True), 1e-9)
    radius = (np.linalg.norm(rays - axis, axis=-2) * rays.any(axis=-2)).max(axis=-1) + 1e-5
    return np.dstack([axis[..., 0], radius])


def _fit(lens: Lens, all_rays: np.ndarray) -> np.ndarray:
    valid = ~np.isnan(all_rays).any(axis=-1)
    inner = np.pad(valid, 1)
    inner = inner[:-2, 1:-1] & inner[2:, 1:-1] & inner[1:-1, :-2] & inner[1:-1, 2:]
    # Errors peak on the rim, so all of it is sampled, and a lattice of the rest.
    chosen = valid & ~inner
    chosen[:: 1 + lens.height // 48, :: 1 + lens.width // 48] = True
    chosen &= valid
    rays, pixels = all_rays[chosen], np.argwhere(chosen)[:, ::-1]

    fits = []
    for sphere in (0.0, 0.5, 1.0):
        if (rays[:, 2] + sphere).min() > _MIN_DENOMINATOR or sphere == 1:
            fits.append(_fit_sphere(lens, rays, pixels, sphere))
    fit = min(fits, key=lambda each: round(float(each["error"]), 2))
    fit["bend"] = _bend(fit, rays)
    if rays[:, 2].min() > _MIN_DENOMINATOR:
        half_angles = np.arctan(np.abs(rays[:, :2] / rays[:, 2:]).max(axis=0)) + 1e-3
        fit["frustum"] = np.c_[np.cos(half_angles), np.sin(half_angles)]
    fit["focal"] = np.sqrt(lens.fx * lens.fy) * lens.port_index
    return fit.reshape(1)


def _fit_sphere(lens: Lens, rays: np.ndarray, pixels: np.ndarray, sphere: float) -> np.ndarray:
    fit = np.zeros((), FIT)
    fit["width"], fit["height"], fit["center"] = lens.width, lens.height, (lens.cx, lens.cy)
    flat = rays[:, :2] / np.maximum(rays[:, 2:] + sphere, _MIN_DENOMINATOR)
    squared = np.sum(flat**2, axis=1, keepdims=True)
    fit["sphere"], fit["limit"] = sphere, squared.max()
    # The prior pins what a tiny image's few pixels leave open.
    prior = 1e-5 * np.eye(4)
    for axis, focal in enumerate((lens.fx, lens.fy)):
        terms = np.r_[flat[:, axis, None] * squared ** np.arange(4), prior]
        wanted = np.r_[pixels[:, axis] - fit["center"][axis], prior[0] * focal * (1 + sphere)]
        fit["polynomial"][axis] = np.linalg.lstsq(terms, wanted)[0]
    fit["error"] = 1.1 * np.nanmax(np.abs(_project_samples(fit, rays) - pixels)) + 0.01
    return fit


def _project_samples(fit: np.ndarray, rays: np.ndarray) -> np.ndarray:
    """`project` for unit rays, in NumPy; NaN where there is no pixel."""
    denominator = rays[:, 2:] + fit["sphere"]
    flat = rays[:, :2] / np.where(denominator > _MIN_DENOMINATOR, denominator, np.nan)
    squared = np.minimum(np.sum(flat**2, axis=1, keepdims=True), fit["limit"])
    return flat * (squared ** np.arange(4) @ fit["polynomial"].T) + fit["center"]


def _bend(fit: np.ndarray, rays: np.ndarray) -> tuple[float, float]:
    """Measured on random edges through the picture, and doubled for those not tried."""
    random = np.random.default_rng(0)
    through = rays[random.integers(len(rays), size=8000)]
    along = np.cross(through, random.normal(size=through.shape))
    along /= np.linalg.norm(along, axis=1, keepdims=True)
    angles = np.exp(random.uniform(-5, 0, (len(through), 1))) * random.random((2, len(through), 1))
    angles[1] *= -1
    first, last = (_project_samples(fit, through * np.cos(a) + along * np.sin(a)) for a in angles)
    middle = _project_samples(fit, through)
    bulge = np.maximum(np.minimum(first, last) - middle, middle - np.maximum(first, last))
    span = np.abs(first - last).max(axis=1)
    slant = (bulge.max(axis=1) - 0.005) / span
    bounds = [(k, max(0.0, np.nanmax((slant - k) / span))) for k in (0, *np.geomspace(0.01, 2, 12))]
    linear, square = min(bounds, key=lambda each: each[0] + each[1] * _TYPICAL_SPAN)
    return 2 * linear, 2 * square


@inline
def project(fit: Any, point: Vec) -> tuple[Floats, Floats, Mask]:
    """A camera-frame point's pixel, to within `fit.error`, and whether it has one."""
    x, y, denominator = parts(point)
    projects = denominator > 1e-6
    if fit.sphere > 0:
        distance = sqrt(dot(point, point))
        denominator += fit.sphere * distance
        projects = denominator > _MIN_DENOMINATOR * distance
    inverse = 1.0 / denominator
    x, y = x * inverse, y * inverse
    s, p = minimum(x * x + y * y, fit.limit), fit.polynomial
    column = fit.center[0] + x * (p[0, 0] + s * (p[0, 1] + s * (p[0, 2] + s * p[0, 3])))
    row = fit.center[1] + y * (p[1, 0] + s * (p[1, 1] + s * (p[1, 2] + s * p[1, 3])))
    return column, row, projects
