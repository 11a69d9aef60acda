"""The site file's `tether` key."""

import dataclasses
from typing import Any

import numpy as np

from uwsim.errors import InputError, check_field
from uwsim.physics.tether import Tether
from uwsim.scene.place import Place
from uwsim.settings import field_names, updated
from uwsim.vehicles.model import VehicleModel

_SLACK = 1.2  # The default length, over the longest way that it must span.


@dataclasses.dataclass(frozen=True)
class SiteTether(Tether):
    """A `Tether` that suits itself to the place and the vehicle, where it is not told otherwise.

    Attributes:
        anchor: Its far end, in the world, m. By default on the surface, at the place's -x end.
    """

    length: Any = None
    point: Any = None
    anchor: Any = None

    def __post_init__(self) -> None:
        if self.anchor is not None:
            check_field(self, "anchor", (3,))
        checked = self._cable()
        for name in field_names(checked):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, getattr(checked, name))

    def updated(self, changes: Any) -> SiteTether | None:
        """With changed fields. True keeps it, and False or None takes it away."""
        if isinstance(changes, bool | None):
            return self if changes else None
        if type(changes) is Tether:
            changes = dataclasses.asdict(changes)
        return updated(self, changes, "tether")

    def rigged(self, place: Place, vehicle: VehicleModel) -> tuple[Tether, np.ndarray]:
        """The cable and its anchor."""
        default = (place.bounds[0, 0], 0, place.surface_height)
        anchor = np.array(self.anchor or default, float)
        corners = np.c_[place.bounds, (0, place.surface_height)]
        span = float(np.linalg.norm(np.abs(corners - anchor).max(axis=0)))
        if self.length is not None and self.length < span:
            raise InputError(
                f"tether.length must reach the whole work area from the anchor, which takes "
                f"{span:.2f} m, not {self.length:g}"
            )
        return self._cable(length=_SLACK * span, point=vehicle.tether_point), anchor

    def _cable(self, **defaults: Any) -> Tether:
        own = {name: getattr(self, name) for name in field_names(Tether)}
        return Tether(**defaults | {name: each for name, each in own.items() if each is not None})
