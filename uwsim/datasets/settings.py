"""What decides a set's pictures. The same fields are keyword arguments and command-line flags."""

import dataclasses
import math
from collections.abc import Iterable
from typing import Any

from uwsim.errors import InputError, check_choice, check_field, check_numbers, check_whole
from uwsim.water import JERLOV_TYPES

PLACES = ("pool", "seabed", "vegetation", "night", "dry", "photos", "site")
WATERS = ("pool", *JERLOV_TYPES)
FORMATS = ("yolo", "yolo-seg", "darknet", "coco", "bop")
USUAL_FORMATS = ("yolo", "coco", "bop")
SPLITS = ("train", "val", "test")
IMAGES_OF_PRESET = {"default": 1000, "paper": 33_920}
MAX_IMAGES = 10_000_000  # BOP numbers its scenes with six digits.
MOST_PER_IMAGE = 50


@dataclasses.dataclass(frozen=True, kw_only=True)
class SceneSettings:
    preset: str = "default"
    """default is 1,000 images, and paper is 33,920."""
    images: int | None = None
    """How many, in place of the preset's."""
    seed: int = 0
    """The same seed and settings give the same set."""
    splits: tuple[float, float, float] = (0.8, 0.1, 0.1)
    """Shares of the scenes for train, val and test."""
    distance: tuple[float, float] = (0.5, 3.0)
    """Least and greatest, from the camera to an object's centre, m."""
    per_image: tuple[int, int] = (1, 8)
    """Fewest and most objects that are placed."""
    places: tuple[str, ...] = ()
    """From pool, seabed, vegetation, night, dry, photos and site. By default, all there are."""
    water: tuple[str, ...] = WATERS
    """From pool and the Jerlov types I to 9C."""
    turbidity: tuple[float, float] = (0.0, 0.5)
    """Least and most silt that is added, 1/m."""
    min_transmission: float = 0.1
    """An object is lost in the murk, and left out, if less of its light reaches the camera."""
    settled: float = 0.5
    """Share of the scenes whose objects lie on the floor; in the rest they float."""
    occluded: float = 0.25
    """Share of the objects that something is put in front of."""
    distractors: int = 6
    """Most unlabelled things in a picture. A third of them look like the objects."""
    empty: float = 0.05
    """Share of the pictures with no objects."""
    recolor: float | None = None
    """Share of the objects in a random colour. By default, those whose files have none."""
    clean: bool = False
    """Also make each picture's twin with no water."""

    def __post_init__(self) -> None:
        check_choice("preset", self.preset, IMAGES_OF_PRESET)
        images = IMAGES_OF_PRESET[self.preset] if self.images is None else self.images
        self._set("images", check_whole("images", images, 1, MAX_IMAGES))
        self._set("seed", check_whole("seed", self.seed, 0))
        self._set("distractors", check_whole("distractors", self.distractors, 0, MOST_PER_IMAGE))
        self._set("clean", bool(self.clean))
        for name in ("min_transmission", "settled", "occluded", "empty", "recolor"):
            if name != "recolor" or self.recolor is not None:
                check_field(self, name, low=0, high=1)
        self._set("splits", checked_splits(self.splits))

        limits = {"distance": (0.02, 30), "turbidity": (0, 20), "per_image": (1, MOST_PER_IMAGE)}
        for name, (least, most) in limits.items():
            check_field(self, name, (2,), least, most)
            low, high = getattr(self, name)
            if low > high:
                raise InputError(f"{name} must run from low to high, not {low:g} to {high:g}")
        self._set("per_image", tuple(map(round, self.per_image)))

        for name, kind, choices in (("places", "place", PLACES), ("water", "water", WATERS)):
            self._set(name, as_tuple(getattr(self, name)))
            for each in getattr(self, name):
                check_choice(kind, each, choices)
        if not self.water:
            raise InputError(f"water needs at least one of: {', '.join(WATERS)}")

    def _set(self, name: str, value: Any) -> None:
        object.__setattr__(self, name, value)


def checked_splits(splits: Any) -> tuple[float, ...]:
    shares = check_numbers("splits", splits, (3,), low=0, high=1)
    if not math.isclose(shares.sum(), 1, abs_tol=0.011):
        raise InputError(f"splits must add up to 1, not {shares.sum():g}")
    return tuple(shares.tolist())


def as_tuple(value: Any) -> tuple[Any, ...]:
    """One item stands for a list of it, and None for an empty one. A set is put in order."""
    if isinstance(value, set | frozenset):
        return tuple(sorted(value, key=str))
    if isinstance(value, Iterable) and not isinstance(value, str):
        return tuple(value)
    return () if value is None else (value,)
