"""Bath toys, filled so that they sink."""

import numpy as np

from uwsim.scene import shapes
from uwsim.scene.objects.design import Design, hull_around, pick
from uwsim.scene.shapes import blob, mirrored, placed, rotation
from uwsim.scene.surface import Surface

_YELLOW, _ORANGE, _RED = (1.0, 0.82, 0.06), (1.0, 0.42, 0.04), (0.90, 0.16, 0.08)
# Body and beak.
_DUCK_COLORS = [
    (_YELLOW, _ORANGE),
    ((1.0, 0.90, 0.22), _RED),
    ((0.98, 0.50, 0.66), _ORANGE),
    ((1.0, 0.72, 0.05), _RED),
    ((0.96, 0.95, 0.90), _ORANGE),
    (_YELLOW, _RED),
    ((0.45, 0.80, 0.30), _ORANGE),
]


def duck(rng: np.random.Generator, variant: int) -> Design:
    """A rubber duck facing +x, with sand in its body."""
    color, beak_color = pick(variant, _DUCK_COLORS)
    body = _duck_body(color, tail_rise=rng.uniform(0.012, 0.024))
    wing = blob((0, 0, 0), (0.023, 0.0065, 0.0125), color * (0.97, 0.92, 0.85))
    wing = placed(wing, (-0.004, 0.0295, 0.027), rotation("z", 0.10) @ rotation("y", 0.3))
    wings = [wing, mirrored(wing)]

    radius = rng.uniform(0.0205, 0.025)
    neck = (0.018, 0, 0.040 + 0.8 * radius)
    turn = radius * rotation("z", rng.uniform(-0.4, 0.4)) @ rotation("y", rng.uniform(-0.2, 0.1))
    head, *face = (placed(part, neck, turn) for part in _duck_head(color, beak_color))
    return Design(
        solids=[(body, rng.uniform(1500, 1700)), (head, 950.0)],
        hulls=[hull_around(body, *wings), hull_around(head, *face)],
        trim=[*wings, *face],
        scale=rng.uniform(0.85, 1.05) * rng.uniform(0.94, 1.06, 3),
        specular=0.35,
        shininess=0.45,
    )


def _duck_body(color: np.ndarray, tail_rise: float) -> Surface:
    flank = [(0.72, 0), (0.93, 0.008), (1.0, 0.021), (0.90, 0.035), (0.56, 0.045), (0, 0.048)]
    profile = np.vstack([(0, 0), flank[0], shapes.spline(flank, 13)])
    rings = shapes.circles(profile, 28)
    # Drawing the upper back out, up and together makes the tail.
    rear = np.maximum(-rings[..., 0], 0) ** 4 * (rings[..., 2] / 0.03).clip(0, 1.3) ** 2
    rings[..., 1] *= 0.034 * (1 - 0.4 * rear)
    rings[..., 0] = 0.040 * rings[..., 0] - 0.018 * rear
    rings[..., 2] += tail_rise * 1.3 * rear
    return shapes.skin(rings, color)


def _duck_head(color: np.ndarray, beak_color: np.ndarray) -> list[Surface]:
    """Of unit radius."""
    eye = shapes.merge(
        [
            blob((0, 0, 0.93), (0.24, 0.19, 0.10), (0.98, 0.98, 0.98), 8),
            blob((0, 0, 0.99), (0.16, 0.13, 0.07), (0.03, 0.03, 0.04), 8),
        ]
    )
    eye = placed(eye, matrix=rotation("z", 0.68) @ rotation("y", 1.25))
    upper = placed(
        blob((0, 0, 0), (0.62, 0.52, 0.17), beak_color), (0.95, 0, -0.14), rotation("y", -0.14)
    )
    lower = blob((0.86, 0, -0.33), (0.52, 0.42, 0.14), 0.9 * beak_color)
    return [blob((0, 0, 0), (1, 0.96, 0.98), color, 20), upper, lower, eye, mirrored(eye)]
