"""Things from the kitchen."""

import dataclasses

import cv2
import numpy as np

from uwsim.scene import patterns, shapes
from uwsim.scene.objects.design import Design, hull_around, pick

_CREAM, _BLUE, _METAL = (0.95, 0.93, 0.86), (0.14, 0.30, 0.66), (0.80, 0.81, 0.83)
# Glaze and bands.
_PITCHER_COLORS = [
    (_CREAM, _BLUE),
    ((0.78, 0.16, 0.12), _CREAM),
    (_BLUE, _CREAM),
    ((0.78, 0.44, 0.24), (0.32, 0.18, 0.10)),
    ((0.30, 0.62, 0.50), _CREAM),
    ((0.96, 0.78, 0.22), (0.20, 0.36, 0.24)),
]
# Ground, wave and badge.
_CAN_COLORS = [
    ((0.82, 0.08, 0.10), (0.98, 0.80, 0.15), (0.20, 0.08, 0.08)),
    ((0.10, 0.56, 0.22), (0.86, 0.95, 0.30), (0.04, 0.24, 0.12)),
    ((0.98, 0.52, 0.06), (0.99, 0.95, 0.85), (0.12, 0.22, 0.55)),
    ((0.08, 0.22, 0.68), (0.35, 0.80, 0.95), (0.90, 0.30, 0.10)),
    ((0.44, 0.14, 0.56), (0.95, 0.50, 0.75), (0.14, 0.06, 0.22)),
    ((0.10, 0.10, 0.11), (0.95, 0.75, 0.20), (0.70, 0.12, 0.12)),
]
_CAN_WORDS = ("FIZZ", "KELP", "REEF", "BRINE", "SWELL")


def pitcher(rng: np.random.Generator, variant: int) -> Design:
    """A stoneware jug, full of water, with its spout towards +x."""
    glaze, band = pick(variant, _PITCHER_COLORS)
    height, belly = rng.uniform(0.105, 0.135), rng.uniform(0.036, 0.043)
    foot, neck, mouth = belly * rng.uniform((0.78, 0.62, 0.80), (0.92, 0.84, 0.92))
    waist = [(foot, 0), (belly, 0.27), (0.55 * belly + 0.45 * neck, 0.56), (neck, 0.8), (mouth, 1)]
    outer = shapes.spline(waist, 17) * (1, height)
    wall = 0.004
    inner = outer[:0:-2] - (wall, 0)
    lip = [outer[-1] + (-wall / 2, wall / 2)]
    # Rows given twice make the painted band's edges crisp.
    low = int(rng.integers(3, 6))
    high = low + int(rng.integers(1, 4))
    runs = [
        ([(0, 0), outer[0]], glaze),
        (outer[: low + 1], glaze),
        (outer[low : high + 1], band),
        (outer[high:], glaze),
        ([outer[-1], *lip, inner[0]], band),
        ([*inner, (0, 1.5 * wall)], 0.6 * glaze + 0.25),
    ]
    rings = shapes.circles(np.vstack([rows for rows, _ in runs]), 24)
    colors = np.vstack([np.tile(color, (len(rows), 1)) for rows, color in runs])
    ahead = np.maximum(shapes.outline(24)[:, 0], 0) ** 12
    pout = ahead * patterns.smoothstep(rings[..., 2], 0.7 * height, 1.1 * height)
    body = shapes.skin(rings + pout[..., None] * (0.019, 0, 0.005), colors[:, None])

    grip = belly + rng.uniform(0.016, 0.023)
    bow = [(neck - 0.001, 0.84), (grip - 0.012, 0.90), (grip, 0.72), (grip - 0.005, 0.46)]
    x, z = shapes.spline([*bow, (belly - 0.003, 0.28)], 17).T
    path = np.stack([-x, 0 * x, z * height], axis=1)
    handle = shapes.sweep(path, (0.007, 0.0042), glaze)
    arcs = [shapes.sweep(path[i : j + 1], (0.007, 0.0042), glaze) for i, j in ((0, 7), (7, 16))]
    shoulder = 0.56 * height
    hulls = [
        shapes.circles(outer[[0, 4, 10]], 10).reshape(-1, 3),
        hull_around(
            dataclasses.replace(body, vertices=body.vertices[body.vertices[:, 2] > shoulder])
        ),
        *map(hull_around, arcs),
    ]
    return Design([(body, 2300.0), (handle, 2300.0)], hulls, specular=0.55, shininess=0.6)


def can(rng: np.random.Generator, variant: int) -> Design:
    """A drinks can, filled with something a little denser than a drink."""
    radius, height = pick(variant, [(0.033, 0.115), (0.029, 0.140), (0.033, 0.096), (0.027, 0.110)])
    height *= rng.uniform(0.96, 1.04)
    rim = radius - 0.005
    foot = [(0, 0.006), (rim - 0.005, 0.003), (rim - 0.003, 0), (rim, 0), (radius, 0.006)]
    side = [(radius, z) for z in np.linspace(0.006, height - 0.016, 7)]
    neck = [(radius - 0.001, height - 0.012), (rim, height - 0.005), (rim, height - 0.003)]
    lid = [(rim + 0.001, -0.003), (rim + 0.001, 0), (rim - 0.001, 0), (rim - 0.002, -0.005)]
    top = np.add([*lid, (rim - 0.005, -0.003), (0, -0.003)], (0, height))
    body = shapes.lathe([*foot, *side, *neck, *top], 32)
    around = np.resize(np.linspace(0, 1, 33), len(body.vertices))
    down = np.clip(1 - body.vertices[:, 2] / height, 0.01, 0.99)
    body = dataclasses.replace(body, uv=np.stack([around, down], 1), texture=_label(rng, variant))
    tab = shapes.blob((-0.005, 0, height - 0.002), (0.012, 0.0065, 0.0009), (0.85,) * 3, 12, 3)
    holes = [
        shapes.blob((x, 0, height - z), (size, 1.2 * size, 0.0005), (0.35,) * 3)
        for x, z, size in ((-0.011, 0.0013, 0.0035), (0.013, 0.003, 0.007))
    ]
    hull = shapes.circles([(radius, 0), (radius, height)], 16).reshape(-1, 3)
    return Design([(body, 1260.0)], [hull], [tab, *holes], specular=0.7, shininess=0.55)


def _label(rng: np.random.Generator, variant: int) -> np.ndarray:
    """Half of the way round, twice, between margins of bare metal."""
    ground, wave, badge = (255 * pick(variant, _CAN_COLORS)).tolist()
    width, height, white = 192, 224, (250, 250, 250)
    image = np.full((height, width, 3), ground, np.uint8)
    x = np.arange(-2, width + 3)
    crest = 165 + rng.uniform(6, 16) * np.sin(2 * np.pi * (x / width + rng.random()))
    for drop, thickness, color in ((0, 22, wave), (24, 4, white)):
        line = np.stack([x, crest + drop], axis=1).astype(np.int32)
        cv2.polylines(image, [line], False, color, thickness, cv2.LINE_AA)
    for column, row, size in rng.integers((8, 24, 2), (width - 8, 150, 6), (16, 3)).tolist():
        cv2.circle(image, (column, row), size, wave, 1, cv2.LINE_AA)
    oval = (width // 2, 90), (70, 38), -8, 0, 360
    cv2.ellipse(image, *oval, badge, -1, cv2.LINE_AA)
    cv2.ellipse(image, *oval, white, 2, cv2.LINE_AA)
    word, font = _CAN_WORDS[variant % len(_CAN_WORDS)], cv2.FONT_HERSHEY_DUPLEX
    (text_width, text_height), _ = cv2.getTextSize(word, font, 1.15, 2)
    corner = (width - text_width) // 2, 90 + text_height // 2
    cv2.putText(image, word, corner, font, 1.15, white, 2, cv2.LINE_AA)
    image[:14] = image[-13:] = np.multiply(_METAL, 255)
    return np.tile(image, (1, 2, 1))
