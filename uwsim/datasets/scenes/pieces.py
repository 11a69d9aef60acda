"""What can be put in a scene: the objects, their look-alikes, and odds and ends."""

import dataclasses
import functools
from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from uwsim.datasets.model import Model
from uwsim.datasets.scenes.paint import mean_albedo, random_color, random_tint
from uwsim.datasets.scenes.stages import random_weed
from uwsim.datasets.view import Thing
from uwsim.scene import shapes
from uwsim.scene.cad.formats.part import PLAIN_COLOR
from uwsim.scene.cad.hulls import small_hull
from uwsim.scene.normals import surface_from_triangles
from uwsim.scene.objects import VARIED_OBJECT_NAMES, make_object
from uwsim.scene.surface import Surface
from uwsim.scene.wallpapers import WALLPAPER_NAMES, load_wallpaper

_PLAIN_SHAPES, _VARIANTS, _LOOK_ALIKES = 120, 4, 6
_LOOK_ALIKE_SHARE = 1 / 3


@dataclasses.dataclass(frozen=True, eq=False)
class Body:
    """A surface about its own middle, with what placing it needs to know."""

    surface: Surface
    model: Model | None = None

    @functools.cached_property
    def hull(self) -> np.ndarray:
        """A few points round it. What has no label can do with fewer."""
        return small_hull(self.surface.vertices, self.radius * (0.01 if self.model else 0.06))

    @functools.cached_property
    def radius(self) -> float:
        return float(np.linalg.norm(self.surface.vertices, axis=1).max())

    @functools.cached_property
    def albedo(self) -> np.ndarray:
        return mean_albedo(self.surface)

    @functools.cached_property
    def is_unpainted(self) -> bool:
        return self.surface.texture is None and np.allclose(self.surface.colors, PLAIN_COLOR)


@dataclasses.dataclass(frozen=True)
class Piece:
    """A body at some size. It takes the colour of the one that it `imitates`."""

    body: Body
    scale: float = 1.0
    imitates: Body | None = None
    instance: int | None = None

    @property
    def radius(self) -> float:
        return self.body.radius * self.scale


class Pieces:
    """`recolor` is the share of the objects that get a random colour; None for the unpainted."""

    def __init__(self, models: Sequence[Model], recolor: float | None) -> None:
        self._bodies = [Body(model.surface, model) for model in models]
        self._recolor, names = recolor, {model.name for model in models}
        self._clutter = [name for name in VARIED_OBJECT_NAMES if name not in names]
        self._look_alikes: dict[tuple[Body, int], Body] = {}

    def objects(self, rng: np.random.Generator, count: int, first_instance: int) -> list[Piece]:
        kinds = enumerate(rng.integers(len(self._bodies), size=count), first_instance)
        return [Piece(self._bodies[kind], instance=instance) for instance, kind in kinds]

    def distractor(self, rng: np.random.Generator) -> Piece:
        like, kind = self._bodies[rng.integers(len(self._bodies))], rng.random()
        if kind >= _LOOK_ALIKE_SHARE:
            body = self._odd_body(rng)
            return Piece(body, like.radius * rng.uniform(0.5, 1.6) / body.radius)
        key = like, int(rng.integers(_LOOK_ALIKES))
        if key not in self._look_alikes:
            self._look_alikes[key] = _look_alike(*key)
        body = self._look_alikes[key] if kind < _LOOK_ALIKE_SHARE / 2 else self._odd_body(rng)
        return Piece(body, like.radius * rng.uniform(0.8, 1.25) / body.radius, like)

    def occluder(self, rng: np.random.Generator, radius: float) -> Piece:
        body = _centered(random_weed(rng)) if rng.random() < 0.35 else self._odd_body(rng)
        return Piece(body, radius / body.radius)

    def painted(
        self, rng: np.random.Generator, piece: Piece, position: np.ndarray, rotation: np.ndarray
    ) -> Thing:
        body, like = piece.body, piece.imitates or piece.body
        share = like.is_unpainted if self._recolor is None or not like.model else self._recolor
        color = random_color(rng) if rng.random() < share else like.albedo * random_tint(rng, 0.15)
        gloss = float(np.exp(rng.uniform(-1.6, 1.0)))
        thing = Thing(body.surface, position, rotation, piece.scale, color / body.albedo, gloss)
        return thing._replace(model=body.model, instance=piece.instance)

    def _odd_body(self, rng: np.random.Generator) -> Body:
        if rng.random() < 0.6 or not self._clutter:
            return _plain_shape(int(rng.integers(_PLAIN_SHAPES)))
        name = self._clutter[rng.integers(len(self._clutter))]
        return _built_in(name, int(rng.integers(_VARIANTS)))


def random_rotations(rng: np.random.Generator, count: int) -> np.ndarray:
    """(count, 3, 3), uniform."""
    return Rotation.from_quat(rng.normal(size=(count + 1, 4))).as_matrix()[:count]


@functools.cache
def _built_in(name: str, variant: int) -> Body:
    return Body(make_object(name, variant).surface)


@functools.cache
def _centered(surface: Surface) -> Body:
    return Body(_about_its_middle(surface))


def _about_its_middle(surface: Surface) -> Surface:
    return shapes.placed(surface, -(surface.vertices.min(0) + surface.vertices.max(0)) / 2)


@functools.cache
def _plain_shape(variant: int) -> Body:
    """A turned part, a rounded block or a bent pipe, some with a pattern."""
    rng = np.random.default_rng([2, variant])
    if variant % 3 == 0:
        heights = np.sort(rng.uniform(0, rng.uniform(1, 6), rng.integers(3, 8)))
        profile = np.c_[rng.uniform(0.25, 1, len(heights)), heights]
        ends = (0, heights[0]), (0, heights[-1])
        sides = int(rng.choice([4, 6, 16, 24]))
        surface = shapes.lathe(np.vstack([ends[0], profile, ends[1]]), sides, PLAIN_COLOR)
    elif variant % 3 == 1:
        radii = rng.uniform(0.08, 1, 3)
        surface = shapes.blob((0, 0, 0), radii, PLAIN_COLOR, 16, rng.uniform(1.6, 5))
    else:
        knots = np.cumsum(rng.normal((0.8, 0, 0), rng.uniform(0.1, 0.9), (4, 3)), axis=0)
        surface = shapes.sweep(shapes.spline(knots, 20), rng.uniform(0.04, 0.3), PLAIN_COLOR)
    if rng.random() < 0.4:
        texture = load_wallpaper(str(rng.choice(WALLPAPER_NAMES))).texture
        uv = surface.vertices @ rng.normal(0, 0.3, (3, 2))
        surface = dataclasses.replace(surface, uv=uv, texture=texture, colors=np.ones(3))
    return Body(_about_its_middle(surface))


def _look_alike(like: Body, variant: int) -> Body:
    """The object stretched, tapered and bent, so far that it is plainly another part."""
    rng, radius = np.random.default_rng([3, variant]), like.radius
    surface = like.model.detail.at(radius / 30) if like.model else like.surface
    order = np.argsort(np.ptp(surface.vertices, axis=0))
    points = surface.vertices[:, order] / radius  # The longest side is now the last.
    taper, bend = rng.uniform(0.5, 0.8, 2) * rng.choice((-1, 1), 2)
    points[:, :2] *= (1 + taper * points[:, 2:]) * (1, rng.choice((0.6, 1.5)))
    points[:, variant % 2] += bend * points[:, 2] ** 2
    points[:, 2] *= rng.uniform(0.5, 0.65) if variant < _LOOK_ALIKES / 2 else rng.uniform(1.5, 1.9)
    look = {key: getattr(surface, key) for key in ("colors", "uv", "texture", "two_sided")}
    reshaped = surface_from_triangles(points[:, np.argsort(order)], surface.faces, **look)
    return Body(_about_its_middle(reshaped))
