"""From a seed to a view.

The pictures of one scene share a place, a background and any heap on the floor. Each has its own
camera, water, light, colours and floating things. No view depends on which were drawn before it.
"""

import dataclasses
import itertools
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from uwsim.cameras.lens import Lens
from uwsim.cameras.sensor import Sensor
from uwsim.datasets import photos
from uwsim.datasets.model import Model
from uwsim.datasets.scenes import weather
from uwsim.datasets.scenes.pieces import Piece, Pieces, random_rotations
from uwsim.datasets.scenes.placing import Range, Sight, Space, camera_on, roaming_camera
from uwsim.datasets.scenes.settling import settle
from uwsim.datasets.scenes.stages import Stage, draw_stage, stage_of
from uwsim.datasets.settings import MOST_PER_IMAGE, SceneSettings
from uwsim.datasets.view import Thing, View, light_loss
from uwsim.errors import InputError
from uwsim.scene.place import Place
from uwsim.water import Water

_USUAL_RANGE = 3.0  # m, which the built-in places have room for.
_STANDOFF = 1.3  # Radii, from the camera to an object's centre.
_LAMPS_BY_DAY = 0.2
_WATERS_TRIED = 6
_SCENE, _VIEW = 0, 1

Placed = tuple[Piece, np.ndarray, np.ndarray]  # With its position and rotation.


class Lab(NamedTuple):
    """A site file's own place, in each of its wallpapers, and its water."""

    places: list[Place]
    water: Water

    def as_bytes(self) -> bytes:
        """Enough of it to tell it from another."""
        surfaces = [surface for place in self.places for surface in place.surfaces]
        textures = [each.texture.tobytes() for each in surfaces if each.texture is not None]
        sizes = [np.rint(1e4 * np.ptp(each.vertices, axis=0)).tolist() for each in surfaces]
        return repr((self.water, sizes)).encode() + b"".join(textures)


class Scene(NamedTuple):
    number: int
    place: str
    stage: Stage
    heap: list[Placed]  # The objects come first.
    photo: np.ndarray | None


class Composer:
    """Scenes take `places` in turn."""

    def __init__(
        self,
        settings: SceneSettings,
        models: Sequence[Model],
        lens: Lens,
        places: Sequence[str],
        lab: Lab | None,
    ) -> None:
        self._settings, self._lens, self._places, self._lab = settings, lens, places, lab
        self._pieces, self._sight = Pieces(models, settings.recolor), Sight(lens)
        largest, far = max(models, key=lambda model: model.radius), settings.distance[1]
        if _STANDOFF * largest.radius > far:
            size = 2 * largest.radius
            raise InputError(
                f"{largest.name} is {size:.3g} m across, too large to see from {far:g} m; check "
                f"its units, or set the distance to about {size:.2g} {min(6 * size, 30):.2g}"
            )
        self._scale = max(1, far / _USUAL_RANGE, 3 * largest.radius)

    def scene(self, number: int, backgrounds: Sequence[Path], own: range) -> Scene:
        """`own` are the backgrounds of its split."""
        rng = np.random.default_rng([self._settings.seed, _SCENE, number])
        place, photo, heap = self._places[number % len(self._places)], None, []
        if place == "site" and self._lab:
            stage = stage_of(self._lab.places[rng.integers(len(self._lab.places))], 1, np.ones(3))
        else:
            stage = draw_stage(rng, place, self._scale)
        if place == "photos":
            side = 2 * max(self._lens.width, self._lens.height)
            photo = photos.read_photo(backgrounds, own, int(rng.integers(len(own))), side)
        elif rng.random() < self._settings.settled:
            heap = self._heap(rng, stage)
        return Scene(number, place, stage, heap, photo)

    def view(self, scene: Scene, number: int) -> View:
        rng = np.random.default_rng([self._settings.seed, _VIEW, scene.number, number])
        (near, far), room = self._settings.distance, scene.stage.room.copy()
        most_loss = -math.log(max(self._settings.min_transmission, 1e-99))
        for _ in range(_WATERS_TRIED):  # Water in which nothing can be seen teaches nothing.
            look = self._look(rng, scene)
            sighting = most_loss / max(light_loss(look["water"], look["daylight"]), 1e-9)
            if sighting > min(1.5 * near, far):
                break
        distance = near, max(near, min(far, sighting))
        if scene.stage.open_above:
            room[1, 2] = min(room[1, 2], look["water"].surface_height)

        if objects := [each for each in scene.heap if each[0].body.model]:
            piece, center, _ = objects[rng.integers(len(objects))]
            pose = camera_on(rng, self._sight, room, center, _clear_of(piece, distance))
        else:
            pose = roaming_camera(rng, room, distance[1])
        space = Space(self._sight, pose, room)
        things = self._things(rng, scene, number, space, distance)
        weeds = [w for w in scene.stage.weeds if _is_clear_of_weed(w, space.eye)]
        time, seed = rng.uniform(0, 100), int(rng.integers(2**31))
        return View((*things, *scene.stage.things, *weeds), pose, time=time, seed=seed, **look)

    def _loose_pieces(self, rng: np.random.Generator, first_instance: int = 0) -> list[Piece]:
        count = int(rng.integers(*self._settings.per_image, endpoint=True))
        others = range(rng.integers(self._settings.distractors, endpoint=True))
        objects = self._pieces.objects(rng, count, first_instance)
        return objects + [self._pieces.distractor(rng) for _ in others]

    def _heap(self, rng: np.random.Generator, stage: Stage) -> list[Placed]:
        pieces = self._loose_pieces(rng)
        positions, rotations = settle(rng, pieces)
        radii = np.array([[piece.radius] for piece in pieces])
        low = stage.room[0] - (positions - radii).min(axis=0)
        high = stage.room[1] - (positions + radii).max(axis=0)
        positions[:, :2] += (low + (high - low) * rng.uniform(0.1, 0.9, 3))[:2]
        # In a pool too small for the heap, what would stand in a wall is left out.
        margins = np.minimum(positions - stage.room[0], stage.room[1] - positions)
        fits = (margins[:, :2] >= radii).all(axis=1)
        return list(itertools.compress(zip(pieces, positions, rotations, strict=True), fits))

    def _things(
        self, rng: np.random.Generator, scene: Scene, number: int, space: Space, distance: Range
    ) -> list[Thing]:
        placed: list[Placed] = []
        for piece, center, rotation in scene.heap:
            allowed = _clear_of(piece, self._settings.distance if piece.body.model else (0, np.inf))
            if allowed[0] - 1e-9 <= math.dist(center, space.eye) <= allowed[1] + 1e-9:
                placed.append((piece, center, rotation))
                space.occupy(center, piece.radius)
        pieces = [] if scene.heap else self._loose_pieces(rng, number * MOST_PER_IMAGE)
        for piece, rotation in zip(pieces, random_rotations(rng, len(pieces)), strict=True):
            if (spot := space.find(rng, piece.radius, _clear_of(piece, distance))) is not None:
                placed.append((piece, spot, rotation))

        for piece, center, _ in list(placed):
            is_hidden = piece.body.model and rng.random() < self._settings.occluded
            if is_hidden and (found := space.find_before(rng, center, piece.radius)):
                occluder = self._pieces.occluder(rng, found[1])
                placed.append((occluder, found[0], random_rotations(rng, 1)[0]))
        if rng.random() < self._settings.empty:
            placed = [each for each in placed if not each[0].body.model]
        return [self._pieces.painted(rng, *each) for each in placed]

    def _look(self, rng: np.random.Generator, scene: Scene) -> dict[str, Any]:
        """The fields of a view that say how things look."""
        name, water = self._water(rng, scene)
        is_night, cast = scene.place == "night", 1.0
        look: dict[str, Any] = {"water": water, "sensor": weather.draw_sensor(rng)}
        if scene.photo is not None:
            look["photo"] = photos.random_crop(
                rng, scene.photo, self._lens.width, self._lens.height
            )
            color = photos.mean_color(look["photo"]) + 0.02
            cast = (color / color.max()) ** rng.uniform(0, 0.8) * color.max() ** 0.3 * 1.5
            look["sensor"] = Sensor(noise=look["sensor"].noise)
        look["daylight"] = weather.draw_daylight(rng, is_night, cast)
        if is_night or rng.random() < _LAMPS_BY_DAY:
            brightness = self._scale**2 * (2.0 if is_night else rng.uniform(0.05, 0.5))
            look["lamps"] = weather.draw_lamps(rng, self._sight.half_view, brightness)
        conditions = {"place": scene.place, "water": name, "settled": bool(scene.heap)}
        return look | {"conditions": conditions}

    def _water(self, rng: np.random.Generator, scene: Scene) -> tuple[str, Water]:
        names, stage = self._settings.water, scene.stage
        name = names[rng.integers(len(names))]
        if scene.place == "dry":
            return "air", Water.preset("air")
        if scene.place == "pool" and "pool" in names and rng.random() < 0.4:
            name = "pool"
        own = self._lab.water if self._lab and scene.place == "site" else None
        water = weather.draw_water(rng, own or Water.preset(name), self._settings.turbidity)
        height = stage.room[1, 2]
        if stage.open_above and scene.photo is None:
            height = weather.draw_depth(rng, water, 1.5 * self._scale)
        return "site" if own else name, dataclasses.replace(water, surface_height=float(height))


def _clear_of(piece: Piece, distance: Range) -> Range:
    near = max(distance[0], _STANDOFF * piece.radius)
    return near, max(near, distance[1])


def _is_clear_of_weed(weed: Thing, eye: np.ndarray) -> bool:
    return eye[2] > weed.scale or math.dist(weed.position[:2], eye[:2]) > 0.2 + 0.5 * weed.scale
