"""All that decides one picture but the lens: what is where, the water, the light and the camera."""

import dataclasses
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from uwsim.cameras.mount import camera_axes
from uwsim.cameras.sensor import Sensor
from uwsim.datasets.model import Model
from uwsim.errors import InputError, check_numbers
from uwsim.frames import rigid
from uwsim.render.lights import LAMP, Daylight
from uwsim.scene import shapes
from uwsim.scene.surface import Surface
from uwsim.water import Water

_DUSK = 0.1  # Of full daylight.


class Thing(NamedTuple):
    """A surface in the world. With a `model`, whose surface it must be, it is labelled."""

    surface: Surface
    position: np.ndarray = np.zeros(3)
    rotation: np.ndarray = np.eye(3)
    scale: float = 1.0
    tint: np.ndarray = np.ones(3)  # Multiplies its colour, in linear light.
    gloss: float = 1.0
    casts_shadow: bool = True
    model: Model | None = None
    instance: int | None = None  # For its label. By default, its place among the things.


@dataclasses.dataclass(frozen=True, eq=False)
class View:
    """Change any field with `dataclasses.replace`.

    Attributes:
        camera_to_world: (4, 4), from OpenCV's camera axes.
        lamps: (L,) of `LAMP`, in the camera's axes, so that they move with it.
        photo: (H, W, 3) uint8, seen wherever nothing else is.
        time: s. It moves the ripples and marine snow, and renews the noise.
        seed: Of the marine snow, the noise and any augmenter.
        conditions: What the sample will say of it.
    """

    things: tuple[Thing, ...]
    camera_to_world: np.ndarray
    water: Water
    daylight: Daylight
    sensor: Sensor = dataclasses.field(default_factory=Sensor)
    lamps: np.ndarray = dataclasses.field(default_factory=lambda: np.zeros(0, LAMP))
    photo: np.ndarray | None = None
    time: float = 0.0
    seed: int = 0
    conditions: dict[str, Any] = dataclasses.field(default_factory=dict)

    def __post_init__(self) -> None:
        pose = check_numbers("camera_to_world", self.camera_to_world, (4, 4))
        axes = pose[:3, :3]
        if np.abs(axes.T @ axes - np.eye(3)).max() > 1e-4 or np.linalg.det(axes) < 0:
            raise InputError("camera_to_world must be a rotation and a shift, from OpenCV's axes")
        object.__setattr__(self, "camera_to_world", pose)
        if any(thing.scale != 1 for thing in self.targets):
            raise InputError("a pose cannot hold a scale; load the mesh at the size that you want")

    @property
    def targets(self) -> list[Thing]:
        return [thing for thing in self.things if thing.model]

    def seen_from(self, eye: ArrayLike, aim: ArrayLike, time: float | None = None) -> View:
        """The same things from an upright camera at `eye` that looks at `aim`, both in m."""
        pose = looking_at(check_numbers("eye", eye, (3,)), check_numbers("aim", aim, (3,)))
        seconds = self.time if time is None else float(check_numbers("time", time, low=0))
        return dataclasses.replace(self, camera_to_world=pose, time=seconds)


def looking_at(eye: np.ndarray, aim: np.ndarray, roll: float = 0.0) -> np.ndarray:
    x, y, z = aim - eye
    axes = camera_axes(math.atan2(y, x), math.atan2(-z, math.hypot(x, y)))
    return rigid(axes @ shapes.rotation("z", roll), eye)


def light_loss(water: Water, daylight: Daylight) -> float:
    """Of a sharp image in the clearest channel, per metre of range.

    Without daylight it is twice as much, as the lamps' light must first go out.
    """
    is_night = daylight.sun + daylight.sky < _DUSK
    return 0.0 if water.is_air else min(water.attenuation) * (1 + is_night)
