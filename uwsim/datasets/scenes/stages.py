"""The surroundings of a scene."""

import dataclasses
import functools

import numpy as np

from uwsim.datasets.scenes.paint import random_tint
from uwsim.datasets.view import Thing
from uwsim.scene import shapes
from uwsim.scene.place import Place
from uwsim.scene.plants import tuft
from uwsim.scene.pool import PoolSize, make_pool
from uwsim.scene.seabed import make_seabed
from uwsim.scene.surface import Surface
from uwsim.scene.wallpapers import WALLPAPER_NAMES

_POOLS = PoolSize(), PoolSize(5, 3.5, 1.6), PoolSize(7, 5, 2.4)
_ROOMS = PoolSize(5, 4, 2.5), PoolSize(8, 6, 3)
_SEABEDS, _WEEDS = 4, 12
_WEED_COLORS = (
    [(0.10, 0.20, 0.06), (0.26, 0.44, 0.12), (0.58, 0.62, 0.22)],
    [(0.20, 0.14, 0.05), (0.45, 0.34, 0.12), (0.66, 0.56, 0.24)],
    [(0.22, 0.08, 0.08), (0.48, 0.20, 0.18), (0.62, 0.40, 0.30)],
    [(0.06, 0.16, 0.08), (0.16, 0.40, 0.20), (0.40, 0.64, 0.30)],
)


@dataclasses.dataclass(frozen=True)
class Stage:
    """Its floor is at z = 0.

    Attributes:
        room: (2, 3) corners of the box in which a camera or an object may be, m. Its top is the
            water's surface, unless it is `open_above`.
        weeds: Plants that stand within the room.
    """

    things: tuple[Thing, ...]
    room: np.ndarray
    open_above: bool = False
    weeds: tuple[Thing, ...] = ()


def draw_stage(rng: np.random.Generator, place: str, scale: float) -> Stage:
    """`scale` enlarges it, for objects that are seen from further than 3 m."""
    if place == "photos":
        return Stage((), scale * np.array([(-4, -4, -3), (4, 4, 3)]), open_above=True)
    if place == "night":
        place = ("pool", "seabed", "vegetation")[rng.integers(3)]
    scale *= rng.uniform(1, 1.5)
    if place in ("pool", "dry"):
        sizes = _POOLS if place == "pool" else _ROOMS
        size = sizes[rng.integers(len(sizes))]
        floor, walls = (_pool(str(name), size) for name in rng.choice(WALLPAPER_NAMES, 2))
        if place == "dry" or rng.random() < 0.4:
            floor = dataclasses.replace(floor, scenery=walls.scenery)
        return stage_of(floor, scale, random_tint(rng, 0.25))
    seabed = _seabed(int(rng.integers(_SEABEDS)))
    stage = dataclasses.replace(stage_of(seabed, scale, random_tint(rng, 0.2)), open_above=True)
    return dataclasses.replace(stage, weeds=_meadow(rng, stage)) if place != "seabed" else stage


def stage_of(place: Place, scale: float, tint: np.ndarray) -> Stage:
    things = [
        Thing(surface, scale=scale, tint=tint, casts_shadow=index >= len(place.ground))
        for index, surface in enumerate(place.surfaces)
    ]
    return Stage(tuple(things), scale * np.c_[place.bounds, (0, place.surface_height)])


@functools.cache
def weed(variant: int) -> Surface:
    """About 1 m tall, from its root at the origin."""
    rng = np.random.default_rng([1, variant])
    size = rng.uniform(0.2, 0.5), 1.0, rng.uniform(0.02, 0.07)
    return tuft(rng, int(rng.integers(8, 20)), size, _WEED_COLORS[variant % 4], joints=6)


def random_weed(rng: np.random.Generator) -> Surface:
    return weed(int(rng.integers(_WEEDS)))


def _meadow(rng: np.random.Generator, stage: Stage) -> tuple[Thing, ...]:
    kinds, height = [random_weed(rng) for _ in range(3)], rng.uniform(0.25, 0.9)
    low, high = stage.room * (1.2, 1.2, 0)
    weeds = []
    for index in range(rng.integers(40, 120)):
        turn, size = shapes.rotation("z", rng.uniform(0, 7)), height * rng.uniform(0.4, 1.4)
        weeds.append(Thing(kinds[index % 3], rng.uniform(low, high), turn, size))
    return tuple(weeds)


# A renderer knows the surfaces that it has packed by their identity, so none is ever made twice.
@functools.cache
def _pool(wallpaper: str, size: PoolSize) -> Place:
    return make_pool(wallpaper, size)


@functools.cache
def _seabed(seed: int) -> Place:
    return make_seabed(seed, depth=3.0)
