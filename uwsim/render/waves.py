"""Surface ripples and the caustics that they cast, traced once into a table.

For small slopes, a ray that enters at x lands at x + depth (1 - 1/n) grad h. The pattern thus
depends on one number, the focus: depth (1 - 1/n) H k², for ripples of height H and wavenumber k.
One table over time and focus serves every depth and sea state.
"""

import functools
import itertools

import numpy as np

from uwsim.io.atomic import atomic_path
from uwsim.io.cache import cache_folder
from uwsim.kernels import inline, kernel, source_digest
from uwsim.render.simd.lanes import Floats, Ints, floor, truncate
from uwsim.render.simd.maths import clamp, mix
from uwsim.render.simd.memory import gather

SIDE = 128  # Texels along the square after which the ripples repeat.
WAVELENGTHS = 5  # Along that square.
TEXELS_PER_WAVELENGTH = SIDE / WAVELENGTHS
PERIODS = 8  # Of the strongest ripples, after which time repeats.
FRAMES_PER_PERIOD = 10
FRAMES = PERIODS * FRAMES_PER_PERIOD

_LAST_LEVEL = 11  # Levels of focus run from none to endless, where the light is even again.
_MIDDLE_FOCUS = 0.8
_STEP = 1 / 40  # In a byte: of slope, and of the root of the gain.
_RAYS_PER_TEXEL = 3


def ripples(frame: int, side: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Height and its slopes along x and y, (side, side) each, for H = 1 and k = 1."""
    spectrum, kx, ky = _spectrum()
    # Deep-water dispersion, rounded to whole turns so that the loop closes.
    turns = np.round(PERIODS * np.hypot(kx, ky) ** 0.5)
    modes = spectrum * np.exp(-2j * np.pi * turns * frame / FRAMES)
    along = np.exp(2j * np.pi * WAVELENGTHS * np.outer(np.arange(side) / side, kx[0]))
    height, slope_x, slope_y = ((along @ (modes * d) @ along.T).real for d in (1, 1j * kx, 1j * ky))
    return height, slope_x, slope_y


@functools.cache
def _spectrum() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    kx, ky = np.meshgrid(*[np.arange(-3 * WAVELENGTHS, 3 * WAVELENGTHS + 1) / WAVELENGTHS] * 2)
    wavenumber = np.maximum(np.hypot(kx, ky), 1e-3)
    amplitude = np.exp(-0.5 * (np.log(wavenumber) / 0.4) ** 2) / wavenumber
    amplitude *= np.sqrt(2 / np.sum(amplitude**2))
    return amplitude * np.exp(2j * np.pi * np.random.default_rng(0).random(kx.shape)), kx, ky


def light_gain(shift_x: np.ndarray, shift_y: np.ndarray, side: int) -> np.ndarray:
    """Light on a (side, side) floor that wraps, against flat water's. `side` is a power of two.

    A square grid of rays of equal energy is moved by the shifts, in texels.
    """
    gain = np.zeros((side, side))
    _add_rays(shift_x, shift_y, gain)
    return gain


@inline
def _shares(offset: float) -> tuple[float, float, float]:
    """A quadratic B-spline over three texels: a blur of about the sun's disc, and no moiré."""
    return 0.5 * (0.5 - offset) ** 2, 0.75 - offset**2, 0.5 * (0.5 + offset) ** 2


@kernel
def _add_rays(shift_x: np.ndarray, shift_y: np.ndarray, gain: np.ndarray) -> None:
    side = len(gain)
    spacing = side / len(shift_x)
    for row, column in np.ndindex(shift_x.shape):
        x, y = column * spacing + shift_x[row, column], row * spacing + shift_y[row, column]
        i, j = int(np.floor(x + 0.5)), int(np.floor(y + 0.5))
        for down, share_y in enumerate(_shares(y - j)):
            for across, share_x in enumerate(_shares(x - i)):
                texel = (j + down - 1) & (side - 1), (i + across - 1) & (side - 1)
                gain[texel] += share_x * share_y * spacing**2


@functools.cache
def wave_table() -> np.ndarray:
    """(frame, layer, y, x) of four bytes: two maps, at rows y and y + 1. Each row wraps round.

    A layer's maps are the gains at neighbouring levels of focus, or in the last the two slopes.
    """
    path = cache_folder("waves") / f"{source_digest(__name__)}.npy"
    if not path.exists():
        maps = np.array([_trace(frame) for frame in range(FRAMES)])
        maps = np.pad(maps, [(0, 0), (0, 0), (0, 1), (0, 1), (0, 0)], "wrap")
        with atomic_path(path) as partial:
            np.save(partial, np.concatenate([maps[:, :, :-1], maps[:, :, 1:]], -1).view("<i4"))
    return np.asarray(np.load(path, mmap_mode="r"))


def _trace(frame: int) -> np.ndarray:
    _, *slopes = ripples(frame, SIDE * _RAYS_PER_TEXEL)
    gains = []
    for level in range(_LAST_LEVEL):
        focus = _MIDDLE_FOCUS * level / (_LAST_LEVEL - level)
        reach = focus * TEXELS_PER_WAVELENGTH / (2 * np.pi)
        gains.append(np.sqrt(light_gain(slopes[0] * reach, slopes[1] * reach, SIDE)) / _STEP)
    gains.append(np.full((SIDE, SIDE), 1 / _STEP))
    coarse = [slope[::_RAYS_PER_TEXEL, ::_RAYS_PER_TEXEL] / _STEP + 128 for slope in slopes]
    layers = [np.dstack(pair) for pair in (*itertools.pairwise(gains), coarse)]
    return np.clip(np.round(layers), 0, 255).astype(np.uint8)


@inline
def _sample(
    table: np.ndarray, frame: int, layer: Ints, x: Floats, y: Floats, squared: bool
) -> tuple[Floats, Floats]:
    left, top = floor(x), floor(y)
    row = (frame * (_LAST_LEVEL + 1) + layer) * SIDE + (truncate(top) & (SIDE - 1))
    on_left, on_right = gather(table, row * (SIDE + 1) + (truncate(left) & (SIDE - 1)), 2)

    def byte(shift: int) -> Floats:
        a, b = ((on_left >> shift) & 255) * 1.0, ((on_right >> shift) & 255) * 1.0
        return mix(a * a, b * b, x - left) if squared else mix(a, b, x - left)

    return mix(byte(0), byte(16), y - top), mix(byte(8), byte(24), y - top)


@inline
def caustic_gain(table: np.ndarray, frame: int, x: Floats, y: Floats, focus: Floats) -> Floats:
    """Sunlight against flat water's, below the point (x, y) in texels."""
    level = clamp(_LAST_LEVEL * focus / (focus + _MIDDLE_FOCUS), 0.0, _LAST_LEVEL - 0.001)
    lower, upper = _sample(table, frame, truncate(level), x, y, True)
    return mix(lower, upper, level - floor(level)) * _STEP**2


@inline
def wave_slopes(table: np.ndarray, frame: int, x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Slopes along x and y at a point in texels, for H k = 1."""
    along_x, along_y = _sample(table, frame, _LAST_LEVEL, x, y, False)
    return (along_x - 128) * _STEP, (along_y - 128) * _STEP
