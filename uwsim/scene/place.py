"""The fixed surroundings of a task."""

import dataclasses

import mujoco
import numpy as np

from uwsim.errors import InputError
from uwsim.scene.surface import Surface


@dataclasses.dataclass(frozen=True, eq=False)
class Place:
    """Surroundings in world coordinates, with a level floor at z = 0 within `bounds`.

    Attributes:
        ground: Surfaces that shade nothing, and so need not cast shadows.
        scenery: The other surfaces.
        planes: The contact planes by geom name: a point on each, and its normal on the free side.
        surface_height: The default z of the water's surface, m.
        bounds: (2, 2) least and greatest x and y of the clear floor, m. Leave a body its own room.
    """

    ground: tuple[Surface, ...]
    scenery: tuple[Surface, ...]
    planes: dict[str, tuple[np.ndarray, np.ndarray]]
    surface_height: float
    bounds: np.ndarray

    @property
    def surfaces(self) -> tuple[Surface, ...]:
        return self.ground + self.scenery

    def check_size(self, length: float, width: float, depth: float) -> None:
        """Raise unless it has the room that a task needs, m."""
        own = (*np.ptp(self.bounds, axis=0), self.surface_height)
        if np.less(own, (length, width, depth)).any():
            raise InputError(
                f"the task needs water of at least {length:.3g} x {width:.3g} x {depth:.3g} m "
                "(length, width, depth), not {:g} x {:g} x {:g}".format(*own)
            )

    def add_contacts(self, spec: mujoco.MjSpec) -> None:
        """Add the contact planes to the world body."""
        for name, (point, normal) in self.planes.items():
            spec.worldbody.add_geom(
                name=name, type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1], pos=point, zaxis=normal
            )


FLOOR_PLANE = {"floor": (np.zeros(3), np.array([0.0, 0.0, 1.0]))}
