"""From a vehicle file's coordinates to the body frame: forward-left-up, at the centre of mass."""

import numpy as np

from uwsim.errors import InputError
from uwsim.scene.shapes import unit
from uwsim.scene.units import format_extents, format_number
from uwsim.vehicles.custom.hull import Hull
from uwsim.vehicles.custom.section import Section

_AXES = dict(zip(("x", "y", "z", "-x", "-y", "-z"), np.r_[np.eye(3), -np.eye(3)], strict=True))
_FRAMES = {"forward-left-up": np.eye(3), "forward-right-down": np.diag([1.0, -1, -1])}


class Coordinates:
    """Reads positions, which count from the origin of the hull's own file.

    Attributes:
        hull_to_body, given_to_body: Rotations from the hull's axes, and from those of the numbers.
        signs: (6,) from the file's surge, sway, heave, roll, pitch and yaw to ours.
        origin: The hull file's origin, in the body frame.
        box: (2, 3) the corners of the hull's bounding box, in the body frame.
    """

    def __init__(self, file: Section, hull: Hull) -> None:
        self.hull_to_body = _hull_axes(file, hull)
        frames = _FRAMES | {"cad": self.hull_to_body}
        if "frame" not in file and not np.array_equal(self.hull_to_body, np.eye(3)):
            raise InputError(
                "frame is missing; the hull is not drawn with x forward and z up, so say which "
                f"axes this file's positions and directions use: {', '.join(frames)}"
            )
        frame = file.choice("frame", list(frames), "forward-left-up")
        self.given_to_body = frames[frame]
        self.signs = np.tile(np.diag(_FRAMES.get(frame, np.eye(3))), 2)

        points = hull.surface.vertices @ self.hull_to_body.T
        self.origin, self.box = np.zeros(3), np.array([points.min(axis=0), points.max(axis=0)])
        centroid = self.hull_to_body @ hull.center_of_mass
        self.origin = -self.position(file, "center_of_mass", centroid, margin=0)
        self.box += self.origin

    @property
    def extents(self) -> np.ndarray:
        return self.box[1] - self.box[0]

    def position(
        self, section: Section, name: str, default: np.ndarray | None = None, margin: float = 0.5
    ) -> np.ndarray:
        """It may lie outside the hull's box by `margin` times its longest side."""
        if default is not None and name not in section:
            return default
        section.require(name, "[x, y, z] in metres")
        given = section.numbers(name, (3,))
        position = self.given_to_body @ given + self.origin
        if np.abs(position - position.clip(*self.box)).max() > margin * self.extents.max():
            low, high = np.sort((self.box - self.origin) @ self.given_to_body, axis=0)
            raise InputError(
                f"{section.key(name)} is {_listed(given)}, off a hull of "
                f"{format_extents(self.extents)} that spans {_listed(low)} to {_listed(high)}; "
                "give metres from the hull file's origin, and check the mesh's units"
            )
        return position

    def direction(self, section: Section, default: np.ndarray | None = None) -> np.ndarray:
        if default is not None and "direction" not in section:
            return default
        section.require("direction", "[x, y, z], of any length")
        given = section.numbers("direction", (3,))
        if np.abs(given).max() < 1e-9:
            raise InputError(f"{section.key('direction')} must not be zero")
        return unit(self.given_to_body @ given)


def _hull_axes(file: Section, hull: Hull) -> np.ndarray:
    names = file.choice("forward", list(_AXES), "x"), file.choice("up", list(_AXES), hull.up)
    forward, up = (_AXES[name] for name in names)
    if forward @ up:
        raise InputError(f"forward is {names[0]} and up is {names[1]}; give two different axes")
    return np.array([forward, np.cross(up, forward), up])


def _listed(vector: np.ndarray) -> str:
    return f"[{', '.join(format_number(value + 0.0) for value in vector.round(6))}]"
