"""What the renderer is given: N scenes as plain arrays, which need no MuJoCo model."""

import numpy as np

from uwsim.render.lights import LAMP, Daylight
from uwsim.render.optics import OPTICS, optics_of
from uwsim.water import Water

INSTANCE = np.dtype(
    [
        ("surface", "i4"),  # A number from the library, or -1 to hide the instance.
        ("label", "i4"),  # What the segmentation shows.
        ("position", "f4", 3),
        ("rotation", "f4", (3, 3)),  # Surface to world.
        ("scale", "f4"),
        ("tint", "f4", 3),  # Multiplies the surface's colour, in linear light.
        ("emission", "f4"),
        ("gloss", "f4"),  # Multiplies the strength and the tightness of the surface's highlights.
        ("casts_shadow", "?"),  # Switch it off for the ground, to spend the shadow map better.
    ],
    align=True,
)


class Scenes:
    """N scenes, to be filled in place. They start empty, in air.

    Attributes:
        instances: (N, K) of `INSTANCE`.
        lamps: (N, L) of `LAMP`, in world axes.
        optics: (N,) of `OPTICS`; see `set_water`.
        time: (N,) seconds, which move the ripples and marine snow and renew the noise.
        seed: (N,) for marine snow and noise.
    """

    def __init__(self, count: int, instances: int, lamps: int = 0) -> None:
        self.instances = np.zeros((count, instances), INSTANCE)
        self.instances[:] = (-1, -1, 0, np.eye(3), 1, 1, 0, 1, True)
        self.lamps = np.zeros((count, lamps), LAMP)
        self.optics = np.zeros(count, OPTICS)
        self.time = np.zeros(count)
        self.seed = np.zeros(count, np.int32)
        self.set_water(slice(None), Water.preset("air"), Daylight())

    def __len__(self) -> int:
        return len(self.instances)

    def set_water(self, scenes: int | slice | np.ndarray, water: Water, daylight: Daylight) -> None:
        self.optics[scenes] = optics_of(water, daylight)
