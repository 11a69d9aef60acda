"""The built-in wallpapers' pictures. Each tiles without a seam."""

import cv2
import numpy as np
from numpy.random import Generator

from uwsim.scene.patterns import blend, cells, noise, pixel_centers, ramp, smoothstep, to_texture

_SIZE = 256
_LARGE = 512


def _slabs(
    rng: Generator, size: int, columns: int, rows: int, stagger: float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """Pixels to the nearest joint, and a random number in 0..1 for each slab."""
    u, v = pixel_centers(size)
    y = v * rows
    x = (u * columns + stagger * np.floor(y)) % columns
    to_joint = np.minimum((0.5 - abs(x % 1 - 0.5)) / columns, (0.5 - abs(y % 1 - 0.5)) / rows)
    return size * to_joint, rng.random((rows, columns), np.float32)[y.astype(int), x.astype(int)]


def tiles(rng: Generator) -> np.ndarray:
    to_joint, shade = _slabs(rng, _LARGE, 8, 8)
    clouding = noise(rng, _LARGE, 14, 0.5)
    glaze = ramp(0.15 + 0.7 * shade + 0.06 * clouding, (0.50, 0.72, 0.86), (0.66, 0.84, 0.93))
    colors = blend((0.86, 0.89, 0.89), glaze, smoothstep(to_joint, 1.0, 2.2))
    return to_texture(colors, 1 - 0.13 * smoothstep(abs(to_joint - 2.5), 1.6, 0))


def liner(rng: Generator) -> np.ndarray:
    wrinkles = noise(rng, _SIZE, 7, 0.3, stretch=4) + noise(rng, _SIZE, 3, 0.9)
    return to_texture(ramp(0.5 + 0.09 * wrinkles, (0.22, 0.50, 0.78), (0.36, 0.66, 0.90)))


def mosaic(rng: Generator) -> np.ndarray:
    to_joint, shade = _slabs(rng, _SIZE, 16, 16)
    blues = (0.06, 0.20, 0.52), (0.12, 0.46, 0.74), (0.30, 0.70, 0.80), (0.82, 0.92, 0.95)
    return to_texture(
        blend((0.80, 0.82, 0.80), ramp(shade, *blues), smoothstep(to_joint, 0.5, 1.7))
    )


def wood(rng: Generator) -> np.ndarray:
    to_joint, shade = _slabs(rng, _LARGE, 1, 8, stagger=0.375)
    rings = np.sin(7 * noise(rng, _LARGE, 6, stretch=7) + 40 * shade)
    fibres = noise(rng, _LARGE, 90, 0.6, stretch=24)
    tone = 0.3 + 0.4 * shade + 0.12 * rings + 0.08 * fibres
    colors = ramp(tone, (0.36, 0.20, 0.09), (0.64, 0.42, 0.22), (0.84, 0.66, 0.42))
    return to_texture(colors, 0.35 + 0.65 * smoothstep(to_joint, 0.3, 2.0))


def brick(rng: Generator) -> np.ndarray:
    to_joint, shade = _slabs(rng, _LARGE, 4, 12, stagger=0.5)
    grit = noise(rng, _LARGE, 20, 0.9)
    clay = ramp(shade + 0.1 * grit, (0.46, 0.18, 0.13), (0.68, 0.30, 0.19), (0.78, 0.46, 0.30))
    colors = blend((0.76, 0.73, 0.67), clay, smoothstep(to_joint + 0.5 * grit, 2.0, 3.6))
    return to_texture(colors, 1 + 0.05 * grit)


def pebbles(rng: Generator) -> np.ndarray:
    to_seed, to_edge, shade = cells(rng, _LARGE, 14)
    stones = (0.34, 0.35, 0.38), (0.66, 0.64, 0.60), (0.66, 0.50, 0.36), (0.90, 0.86, 0.78)
    height = smoothstep(to_edge - 0.5 * to_seed**3, -0.06, 0.2) * (1 - 0.35 * to_seed**2)
    grit = 1 + 0.05 * noise(rng, _LARGE, 40, 0.9)
    return to_texture(ramp(shade, *stones), (0.25 + 0.75 * height) * grit)


def sand(rng: Generator) -> np.ndarray:
    u, v = pixel_centers(_LARGE)
    # Two trains of ripples take over from each other in patches, so that crests fork and end.
    bend = 2.0 * noise(rng, _LARGE, 1.6)
    phases = [2 * np.pi * (a * u + b * v) + bend for a, b in ((12, 5), (14, 3))]
    first, second = (np.sin(phase + 0.6 * np.sin(phase)) for phase in phases)
    ripples = first + (second - first) * smoothstep(noise(rng, _LARGE, 2), -0.7, 0.7)
    grains = noise(rng, _LARGE, 120, 1.0)
    tone = 0.56 + 0.15 * ripples + 0.05 * noise(rng, _LARGE, 8, 0.7) + 0.07 * grains
    colors = ramp(tone, (0.50, 0.44, 0.34), (0.76, 0.70, 0.56), (0.92, 0.88, 0.76))
    debris = noise(rng, _LARGE, 60)
    colors = blend(colors, (0.97, 0.95, 0.90), smoothstep(debris, 2.6, 3.0))
    return to_texture(colors, 1 - 0.45 * smoothstep(-debris - 0.4 * ripples, 2.4, 3.1))


def marble(rng: Generator) -> np.ndarray:
    u, v = pixel_centers(_LARGE)
    colors = ramp(0.6 + 0.2 * noise(rng, _LARGE, 3, 0.7), (0.78, 0.78, 0.80), (0.96, 0.95, 0.93))
    for across, down, color in ((1, 2, (0.34, 0.35, 0.40)), (3, -1, (0.64, 0.58, 0.50))):
        vein = abs(np.sin(np.pi * (across * u + down * v) + 0.7 * noise(rng, _LARGE, 1.5, 0.62)))
        colors = blend(colors, color, 0.8 * np.exp(-9 * vein))
    return to_texture(colors)


def checks(rng: Generator) -> np.ndarray:
    u, v = pixel_centers(_SIZE)
    is_light = (np.floor(4 * u + 0.5) + np.floor(4 * v + 0.5)) % 2
    colors = ramp(is_light, (0.14, 0.14, 0.16), (0.92, 0.91, 0.86))
    return to_texture(colors, 1 + 0.02 * noise(rng, _SIZE, 8, 0.8))


def stripes(rng: Generator) -> np.ndarray:
    u, _ = pixel_centers(_SIZE)
    cream, coral, teal = (0.96, 0.92, 0.80), (0.90, 0.34, 0.24), (0.10, 0.50, 0.52)
    bands = np.array([coral, coral, cream, (0.96, 0.72, 0.20), cream, teal, teal, cream])
    colors = bands[(8 * u + 1).astype(int) % 8]
    return to_texture(colors, 1 + 0.025 * noise(rng, _SIZE, 60, 1.0))


def foliage(rng: Generator) -> np.ndarray:
    image = np.full((_LARGE, _LARGE, 3), (10, 30, 14), np.uint8)
    t = np.linspace(-1, 1, 9)
    edge = t + 0.42j * (1 - t**2) * (1 - 0.3 * t)
    leaf = np.concatenate([edge, edge[::-1].conj()])
    shifts = _LARGE * np.array([x + 1j * y for x in (-1, 0, 1) for y in (-1, 0, 1)])
    greens = (0.05, 0.20, 0.08), (0.16, 0.46, 0.14), (0.50, 0.72, 0.22)
    tones = np.linspace(0, 0.8, 700) + rng.uniform(-0.15, 0.25, 700)  # Upper leaves are lighter.
    for color in 255 * ramp(tones, *greens):
        center = complex(*rng.uniform(0, _LARGE, 2))
        points = center + leaf * rng.uniform(20, 36) * np.exp(2j * np.pi * rng.random())
        for copy in (points + shifts[:, None]).view(float).reshape(9, -1, 2).astype(np.int32):
            cv2.fillConvexPoly(image, copy, color.tolist())
            cv2.fillConvexPoly(image, copy[: len(edge)], (0.8 * color).tolist())
    return to_texture(image / 255, 1 + 0.05 * noise(rng, _LARGE, 30, 0.6))


def concrete(rng: Generator) -> np.ndarray:
    tone = 0.5 + 0.14 * noise(rng, _LARGE, 3, 0.95)
    pores = smoothstep(noise(rng, _LARGE, 70), 2.3, 3.0)
    return to_texture(ramp(tone, (0.46, 0.46, 0.45), (0.76, 0.75, 0.72)), 1 - 0.45 * pores)
