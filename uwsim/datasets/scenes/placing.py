"""Where the camera goes, and what floats in front of it."""

import math

import numpy as np

from uwsim.cameras.lens import Lens
from uwsim.datasets.view import looking_at
from uwsim.scene import shapes

Range = tuple[float, float]

_TRIES = 48
_CLEARANCE = 0.04  # Of the camera from walls, floor and surface, as a share of its range.
_ROLL = 0.12  # rad, standard deviation.
_LATTICE = 96


class Sight:
    """The directions that a lens sees, spread evenly over its picture.

    Attributes:
        half_view: The greatest angle from the axis, rad.
    """

    def __init__(self, lens: Lens) -> None:
        steps = np.linspace(0, 1, _LATTICE)
        pixels = np.dstack(np.meshgrid(steps * (lens.width - 1), steps * (lens.height - 1)))
        rays = lens.rays(pixels).reshape(-1, 3)
        self._rays = rays[~np.isnan(rays).any(axis=1)]
        self.half_view = math.acos(self._rays[:, 2].min(initial=1))

    def rays(self, rng: np.random.Generator, count: int) -> np.ndarray:
        chosen = self._rays[rng.integers(len(self._rays), size=count)]
        return shapes.unit(chosen + rng.normal(0, self.half_view / _LATTICE, (count, 3)))


def roaming_camera(rng: np.random.Generator, room: np.ndarray, reach: float) -> np.ndarray:
    """Somewhere in the room, with a clear `reach` ahead if it can have that."""
    low, high = _inset(room, _CLEARANCE * reach)
    eyes = rng.uniform(low, high, (_TRIES, 3))
    tilts = rng.uniform(-0.3, 0.9, _TRIES)
    ahead = _directions(rng.uniform(0, 2 * np.pi, _TRIES), -tilts)
    clear = np.where(ahead > 0, room[1] - eyes, room[0] - eyes) / ahead
    best = np.minimum(clear.min(axis=1), reach).argmax()
    return looking_at(eyes[best], eyes[best] + ahead[best], rng.normal(0, _ROLL))


def camera_on(
    rng: np.random.Generator, sight: Sight, room: np.ndarray, point: np.ndarray, distance: Range
) -> np.ndarray:
    """With `point` somewhere in its picture, from above and within the room."""
    ranges = _preferring_the_first(rng, distance)
    elevations = np.arcsin(rng.uniform(0.05, 1, _TRIES))
    eyes = point + ranges[:, None] * _directions(rng.uniform(0, 2 * np.pi, _TRIES), elevations)
    inside = eyes.clip(*_inset(room, _CLEARANCE * distance[1]))
    eye = inside[np.linalg.norm(eyes - inside, axis=1).argmin()]
    pose = looking_at(eye, point, rng.normal(0, _ROLL))
    pose[:3, :3] = pose[:3, :3] @ shapes.aim(sight.rays(rng, 1)[0] * (0.6, 0.6, 1)).T
    return pose


class Space:
    """What a camera sees of a room, as it fills with spheres."""

    def __init__(self, sight: Sight, camera_to_world: np.ndarray, room: np.ndarray) -> None:
        self._sight, self._room = sight, room
        self._axes, self.eye = camera_to_world[:3, :3], camera_to_world[:3, 3]
        self._spheres = np.array([(*self.eye, 0.0)])

    def occupy(self, center: np.ndarray, radius: float) -> None:
        self._spheres = np.vstack([self._spheres, (*center, radius)])

    def find(self, rng: np.random.Generator, radius: float, distance: Range) -> np.ndarray | None:
        """Occupy a free spot anywhere in the picture, if there is one."""
        offsets = self._sight.rays(rng, _TRIES) * _preferring_the_first(rng, distance)[:, None]
        return self._first_free(self.eye + offsets @ self._axes.T, radius)

    def find_before(
        self, rng: np.random.Generator, center: np.ndarray, radius: float
    ) -> tuple[np.ndarray, float] | None:
        """A free spot and a radius for something that hides a part of that sphere."""
        share, offset = rng.uniform(0.4, 0.85), center - self.eye
        own = share * radius * rng.uniform(0.5, 1.3)
        aside = shapes.unit(np.cross(offset, rng.normal(size=(_TRIES, 3))))
        spots = self.eye + share * (offset + aside * radius * rng.uniform(0.3, 0.9, (_TRIES, 1)))
        spot = self._first_free(spots, own)
        return None if spot is None else (spot, own)

    def _first_free(self, spots: np.ndarray, radius: float) -> np.ndarray | None:
        margins = np.minimum(spots - self._room[0], self._room[1] - spots).min(axis=1)
        gaps = np.linalg.norm(spots[:, None] - self._spheres[:, :3], axis=2) - self._spheres[:, 3]
        free = np.flatnonzero(np.minimum(margins, gaps.min(axis=1)) >= radius)
        if not len(free):
            return None
        self.occupy(spots[free[0]], radius)
        return spots[free[0]]


def _preferring_the_first(rng: np.random.Generator, distance: Range) -> np.ndarray:
    """Most tries share one range, or the near ones, which fit more often, would be favoured."""
    ranges = rng.uniform(*distance, _TRIES)
    ranges[: 3 * _TRIES // 4] = ranges[0]
    return ranges


def _directions(headings: np.ndarray, elevations: np.ndarray) -> np.ndarray:
    level = np.cos(elevations)
    return np.c_[level * np.cos(headings), level * np.sin(headings), np.sin(elevations)]


def _inset(room: np.ndarray, margin: float) -> np.ndarray:
    margins = np.minimum(margin, np.ptp(room, axis=0) / 3)
    return room + np.array([margins, -margins])
