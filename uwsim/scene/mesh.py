"""A rigid object: its look, its contact shape and its weight."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from uwsim.scene.surface import Surface
from uwsim.scene.units import format_extents, format_number
from uwsim.water import GRAVITY, Water


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Mesh:
    """A rigid object, in metres, in a frame at the centre of its bounding box.

    Attributes:
        name: For messages and labels.
        surface: What is drawn.
        hulls: The vertices, (n, 3) each, of the convex pieces that make contact. A loaded mesh
            finds them on first use.
        mass: kg.
        volume: Of the water it displaces, m³.
        center_of_mass: (3,), m.
        center_of_buoyancy: (3,), m.
        inertia: (3, 3) about the centre of mass, kg·m².
        transform_cad_to_mesh: (4, 4) rigid, from the source file's frame, taken in metres.
        meters_per_cad_unit: The length of one unit of the source file, m.
        assumptions: What was done to find the volume, if it was not a plain solid.
    """

    name: str
    surface: Surface
    hulls: Sequence[np.ndarray]
    mass: float
    volume: float
    center_of_mass: np.ndarray
    center_of_buoyancy: np.ndarray
    inertia: np.ndarray
    transform_cad_to_mesh: np.ndarray = dataclasses.field(default_factory=lambda: np.eye(4))
    meters_per_cad_unit: float = 1.0
    assumptions: tuple[str, ...] = ()

    @property
    def extents(self) -> np.ndarray:
        """Sides of the bounding box, m."""
        return np.ptp(self.surface.vertices, axis=0)

    def weight_in_water(self, water: Water | None = None) -> float:
        """Weight less buoyancy when fully immersed, N; negative if it floats. Default: a pool."""
        return float((self.mass - (water or Water()).density * self.volume) * GRAVITY)

    def __repr__(self) -> str:
        weight = self.weight_in_water()
        how = f" ({', '.join(self.assumptions)})" if self.assumptions else ""
        return (
            f"{self.name}: {format_extents(self.extents)}, {format_number(self.mass)} kg, "
            f"displaces {format_number(self.volume * 1000)} L{how}, "
            f"weighs {format_number(weight)} N in fresh water{' (floats)' if weight < 0 else ''}"
        )
