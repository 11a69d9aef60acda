"""The water that physics and rendering share."""

import csv
import dataclasses
import functools
import math
from collections.abc import Mapping
from typing import Any

from uwsim.assets import ASSETS
from uwsim.errors import InputError, check_choice, check_field
from uwsim.settings import updated

Triple = tuple[float, float, float]

GRAVITY = 9.81  # m/s², as in MuJoCo.
JERLOV_TYPES = ("I", "IA", "IB", "II", "III", "1C", "3C", "5C", "7C", "9C")
PRESETS = ("air", "pool", *JERLOV_TYPES)
SILT_ABSORPTION = (0.07, 0.10, 0.20)  # As a share of its scattering; it absorbs blue most.
_RGB_WAVELENGTHS_NM = ("600", "525", "450")
_STEEPEST_SWELL = 0.1  # Significant height over the peak's wavelength in deep water.


@dataclasses.dataclass(frozen=True)
class Water:
    """A body of water below a level surface. The defaults are a lightly clouded fresh pool.

    Attributes:
        density: kg/m³. Zero is air: no water forces and no water optics.
        surface_height: World z of the surface, m.
        current: Steady flow in world axes, m/s.
        gust_speed: Standard deviation of the random flow along each level axis, m/s.
        gust_time: How long a gust lasts (its correlation time), s.
        absorption: Red, green and blue, 1/m.
        scattering: Red, green and blue, 1/m.
        diffuse_attenuation: How fast daylight fades with depth (Kd), red, green and blue, 1/m.
        turbidity: Silt added to the above, as its scattering coefficient in 1/m.
        backscatter_ratio: Share of the light scattered by particles that turns back.
        marine_snow: Visible particles per m³.
        refractive_index: Of the water, against air.
        wave_height: Root-mean-square height of the surface ripples, m. They bend light only.
        wavelength: Of the strongest ripples, m.
        swell_height: Significant height of the waves that move the water, m. They are not drawn.
        swell_period: At the peak of their spectrum, s.
        swell_heading: Where they travel to, anticlockwise from world x, rad.
    """

    density: float = 998.0
    surface_height: float = 1.0
    current: Triple = (0.0, 0.0, 0.0)
    gust_speed: float = 0.0
    gust_time: float = 3.0
    absorption: Triple = (0.26, 0.06, 0.035)
    scattering: Triple = (0.20, 0.22, 0.25)
    diffuse_attenuation: Triple = (0.29, 0.075, 0.05)
    turbidity: float = 0.0
    backscatter_ratio: float = 0.02
    marine_snow: float = 10.0
    refractive_index: float = 1.333
    wave_height: float = 0.004
    wavelength: float = 0.3
    swell_height: float = 0.0
    swell_period: float = 6.0
    swell_heading: float = 0.0

    def __post_init__(self) -> None:
        check_field(self, "surface_height")
        check_field(self, "current", (3,))
        for name in ("density", "gust_speed", "turbidity", "wave_height"):
            check_field(self, name, low=0)
        for name in ("absorption", "scattering", "diffuse_attenuation"):
            check_field(self, name, (3,), low=0)
        check_field(self, "gust_time", low=0.01)
        check_field(self, "backscatter_ratio", low=0, high=0.5)
        check_field(self, "marine_snow", low=0, high=1000)
        check_field(self, "refractive_index", low=1, high=2)
        check_field(self, "wavelength", low=0.01)
        check_field(self, "swell_height", low=0)
        check_field(self, "swell_period", low=0.3, high=100)
        check_field(self, "swell_heading")
        highest = _STEEPEST_SWELL * GRAVITY * self.swell_period**2 / (2 * math.pi)
        if self.swell_height > highest:
            raise InputError(
                f"Water.swell_height must be at most {highest:.3g} at a swell_period of "
                f"{self.swell_period:g} s, or the waves would break, not {self.swell_height:g}"
            )

    @classmethod
    def preset(cls, name: str, **overrides: Any) -> Water:
        """Water by name: "air", "pool" or a Jerlov type, "I" to "9C", with any field replaced."""
        check_choice("water preset", name, PRESETS)
        return updated(cls(**_preset_fields(name)), overrides, "Water")

    def updated(self, changes: Water | str | Mapping[str, Any]) -> Water:
        """Other water: itself, a preset's name, or changed fields, among them perhaps "preset"."""
        if not isinstance(changes, Mapping):
            return as_water(changes)
        fields = dict(changes)
        base = Water.preset(fields.pop("preset")) if "preset" in fields else self
        return updated(base, fields, "water")

    @property
    def attenuation(self) -> list[float]:
        """Of a sharp image, in red, green and blue, with the silt's share, 1/m."""
        parts = zip(self.absorption, self.scattering, SILT_ABSORPTION, strict=True)
        return [a + b + self.turbidity * (1 + silt) for a, b, silt in parts]

    @property
    def is_air(self) -> bool:
        return self.density == 0


def as_water(water: Water | str) -> Water:
    return water if isinstance(water, Water) else Water.preset(water)


@functools.cache
def _preset_fields(name: str) -> dict[str, Any]:
    if name == "pool":
        return {}
    if name == "air":
        return {"density": 0.0, "refractive_index": 1.0}
    with (ASSETS / "water" / "jerlov.csv").open(encoding="utf-8") as file:
        table = {(row["water_type"], row["wavelength_nm"]): row for row in csv.DictReader(file)}
    rows = [table[name, wavelength] for wavelength in _RGB_WAVELENGTHS_NM]
    # Measured coefficients where they exist; the others were inferred from Kd.
    source = "wh2022" if rows[0]["a_wh2022"] else "sm2015"
    scattering = tuple(float(row[f"b_{source}"]) for row in rows)
    return {
        "density": 1025.0,
        "surface_height": 3.0,
        "absorption": tuple(float(row[f"a_{source}"]) for row in rows),
        "scattering": scattering,
        "diffuse_attenuation": tuple(float(row["kd_jerlov1976"]) for row in rows),
        "marine_snow": round(40 * math.sqrt(scattering[1])),
        "refractive_index": 1.34,
        "wave_height": 0.007,
        "wavelength": 0.6,
    }
