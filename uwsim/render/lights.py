"""Daylight and lamps. Brightness 1 shows a white surface that faces the light as white."""

import dataclasses
import math

import numpy as np

from uwsim.errors import check_field
from uwsim.water import Triple

LAMP = np.dtype(
    [
        ("position", "f4", 3),
        ("direction", "f4", 3),
        ("color", "f4", 3),  # Linear light at 1 m. Black lamps cost nothing.
        ("cos_edge", "f4"),  # Cosine of the angle off the axis at which the beam has faded out.
    ],
    align=True,
)


@dataclasses.dataclass(frozen=True)
class Daylight:
    """The light above the surface.

    Attributes:
        sun: Brightness of direct sunlight, which casts the shadows and caustics.
        sky: Brightness of the diffuse light.
        sun_elevation: Above the horizon, rad.
        sun_azimuth: Anticlockwise from world x, rad.
        sun_color, sky_color: Linear red, green and blue.
    """

    sun: float = 0.65
    sky: float = 0.35
    sun_elevation: float = math.radians(60)
    sun_azimuth: float = math.radians(130)
    sun_color: Triple = (1.0, 0.98, 0.92)
    sky_color: Triple = (0.85, 0.95, 1.1)

    def __post_init__(self) -> None:
        for name in ("sun", "sky"):
            check_field(self, name, low=0)
            check_field(self, f"{name}_color", (3,), low=0)
        check_field(self, "sun_elevation", low=0.01, high=math.pi / 2)
        check_field(self, "sun_azimuth")

    def toward_sun(self, refractive_index: float = 1.0) -> np.ndarray:
        """The unit direction of the sun, as seen from under a flat surface."""
        level = math.cos(self.sun_elevation) / refractive_index
        x, y = level * math.cos(self.sun_azimuth), level * math.sin(self.sun_azimuth)
        return np.array([x, y, math.sqrt(1 - level**2)])
