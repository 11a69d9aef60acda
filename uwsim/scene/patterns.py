"""Seamless square fields and colour ramps, from which textures are made."""

import numpy as np
from numpy.typing import ArrayLike


def pixel_centers(size: int) -> tuple[np.ndarray, np.ndarray]:
    """u as a row and v as a column, in 0..1 across the tile."""
    u = (np.arange(size, dtype=np.float32) + 0.5) / size
    return u[None, :], u[:, None]


def noise(
    rng: np.random.Generator, size: int, cycles: float, roughness: float = 0.0, stretch: float = 1.0
) -> np.ndarray:
    """Tiling noise of unit variance, with about `cycles` blotches across.

    `roughness` in 0..1 adds ever finer detail, and `stretch` draws the blotches out along u.
    """
    along_v = np.fft.fftfreq(size, 1 / size).astype(np.float32)[:, None]
    along_u = np.arange(size // 2 + 1, dtype=np.float32) * stretch
    amplitude = (1 + (along_u**2 + along_v**2) / cycles**2) ** (1.1 * roughness - 2)
    amplitude[0, 0] = 0
    white = rng.standard_normal((size, 2 * len(along_u)), np.float32).view(np.complex64)
    field = np.fft.irfft2(white * amplitude, (size, size))
    return field / field.std()


def cells(rng: np.random.Generator, size: int, count: int) -> tuple[np.ndarray, ...]:
    """Tiling Voronoi cells, `count` across.

    Returns:
        For each pixel: the distance to its cell's seed and how much further the next seed is,
        both in cell widths, and a random number in 0..1 that is the same throughout a cell.
    """
    seeds = rng.uniform(0.1, 0.9, (2, count, count)).astype(np.float32)
    shades = rng.random((count, count), np.float32)
    position = pixel_centers(size)[0][0] * count
    index, within = position.astype(int), position % 1
    nearest = second = shade = np.full((size, size), np.inf, np.float32)
    for row, column in np.ndindex(3, 3):
        tables = np.roll([*seeds, shades], (1 - row, 1 - column), axis=(1, 2))
        x, y, its_shade = tables.take(index, axis=2).take(index, axis=1)
        distance = (x + (column - 1 - within)) ** 2 + (y + (row - 1 - within[:, None])) ** 2
        shade = np.where(distance < nearest, its_shade, shade)
        second = np.minimum(second, np.maximum(nearest, distance))
        nearest = np.minimum(nearest, distance)
    return np.sqrt(nearest), np.sqrt(second) - np.sqrt(nearest), shade


def smoothstep(value: np.ndarray, low: float, high: float) -> np.ndarray:
    """0 up to `low` and 1 from `high`, with no kink at either."""
    t = np.clip((value - low) / (high - low), 0, 1)
    return t * t * (3 - 2 * t)


def ramp(value: np.ndarray, *colors: ArrayLike) -> np.ndarray:
    """Colours, (..., 3), that pass evenly through `colors` as `value` goes from 0 to 1."""
    steps = np.linspace(0, len(colors) - 1, 256)
    table = [np.interp(steps, np.arange(len(colors)), channel) for channel in np.array(colors).T]
    return np.array(table, np.float32).T.take((np.clip(value, 0, 1) * 255).astype(int), axis=0)


def blend(under: ArrayLike, over: ArrayLike, amount: np.ndarray) -> np.ndarray:
    """Paint `over` on `under`, where `amount` has one value for each pixel or vertex."""
    base = np.asarray(under, np.float32)
    return base + (np.asarray(over, np.float32) - base) * amount[..., None]


def to_texture(colors: np.ndarray, shade: ArrayLike = 1.0) -> np.ndarray:
    """A read-only uint8 image from colours in 0..1, each darkened by `shade`."""
    levels = colors * (255 * np.asarray(shade, np.float32)[..., None]) + 0.5
    texture = np.clip(levels, 0, 255).astype(np.uint8)
    texture.flags.writeable = False
    return texture
