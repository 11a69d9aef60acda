"""Things from the seabed."""

import numpy as np

from uwsim.scene import shapes
from uwsim.scene.objects.design import Design, hull_around, pick
from uwsim.scene.plants import tuft
from uwsim.scene.stones import stone

# Dark mineral, light mineral and growth.
_ROCK_COLORS = [
    [(0.42, 0.40, 0.38), (0.78, 0.74, 0.68), (0.46, 0.50, 0.28)],
    [(0.55, 0.33, 0.22), (0.86, 0.66, 0.46), (0.90, 0.82, 0.68)],
    [(0.22, 0.23, 0.25), (0.46, 0.46, 0.48), (0.66, 0.64, 0.54)],
    [(0.66, 0.60, 0.48), (0.95, 0.91, 0.80), (0.60, 0.50, 0.30)],
    [(0.44, 0.28, 0.26), (0.72, 0.56, 0.52), (0.36, 0.36, 0.34)],
]
# From root to tip.
_LEAF_COLORS = [
    [(0.06, 0.28, 0.08), (0.16, 0.58, 0.14), (0.52, 0.82, 0.24)],
    [(0.04, 0.22, 0.12), (0.06, 0.46, 0.24), (0.26, 0.72, 0.42)],
    [(0.16, 0.30, 0.06), (0.42, 0.60, 0.12), (0.80, 0.82, 0.28)],
    [(0.08, 0.30, 0.10), (0.28, 0.52, 0.16), (0.72, 0.30, 0.22)],
]


def rock(rng: np.random.Generator, variant: int) -> Design:
    size = rng.uniform((0.072, 0.058, 0.046), (0.098, 0.084, 0.072))
    body = stone(rng, size, pick(variant, _ROCK_COLORS) * rng.uniform(0.9, 1.05))
    density = rng.uniform(1850, 2100)
    return Design([(body, density)], [hull_around(body)], specular=0.06, shininess=0.15)


def seagrass(rng: np.random.Generator, variant: int) -> Design:
    """A stiff plastic aquarium plant on a ceramic foot."""
    width, foot_height = rng.uniform(0.058, 0.072), rng.uniform(0.026, 0.034)
    foot = stone(rng, (width, width, foot_height), pick(variant + 3, _ROCK_COLORS), level=2)
    size = rng.uniform(0.042, 0.052), rng.uniform(0.105, 0.128), rng.uniform(0.007, 0.011)
    leaves = tuft(rng, int(rng.integers(30, 44)), size, pick(variant, _LEAF_COLORS))
    leaves = shapes.placed(leaves, (0, 0, 0.6 * foot_height))
    hulls = [hull_around(foot), hull_around(leaves)]
    return Design([(foot, 2700.0)], hulls, [leaves], specular=0.12, shininess=0.3)
