"""A rigid object: its look, its contact shape and its weight."""

import dataclasses

import numpy as np

from uwsim.scene.surface import Surface


@dataclasses.dataclass(frozen=True, eq=False)
class Mesh:
    """A rigid object, in metres, in a frame at the centre of its bounding box.

    Attributes:
        name: For messages and labels.
        surface: What is drawn.
        hulls: The vertices, (n, 3) each, of the convex pieces that make contact.
        mass: kg.
        volume: Of the water it displaces, m³.
        center_of_mass: (3,), m.
        center_of_buoyancy: (3,), m.
        inertia: (3, 3) about the centre of mass, kg·m².
    """

    name: str
    surface: Surface
    hulls: tuple[np.ndarray, ...]
    mass: float
    volume: float
    center_of_mass: np.ndarray
    center_of_buoyancy: np.ndarray
    inertia: np.ndarray

    @property
    def extents(self) -> np.ndarray:
        """Sides of the bounding box, m."""
        return np.ptp(self.surface.vertices, axis=0)
