"""How the water acts on one body."""

import dataclasses
from typing import Any

import numpy as np

from uwsim.errors import InputError, check_field
from uwsim.physics.shape import Shape
from uwsim.scene.mesh import Mesh


@dataclasses.dataclass(frozen=True)
class Hydro:
    """A body's hydrodynamics, in its own axes and about its origin.

    Six-vectors run surge, sway, heave, roll, pitch, yaw, as positive magnitudes. A field left out
    is estimated from the shape, and follows the water's density; a given one is used as it is.

    Attributes:
        volume: Displaced when fully under water, m³.
        center_of_buoyancy: m.
        added_mass: 6 or 6 x 6, symmetric and positive semi-definite; kg, kg·m and kg·m².
        linear_damping: 6 or 6 x 6 likewise; N·s/m and N·m·s.
        quadratic_damping: 6; each axis resists with `d * abs(v) * v`; N·s²/m² and N·m·s².
        shape: For the estimates and the waterline. By default, that of the body's geoms.
    """

    volume: float | None = None
    center_of_buoyancy: Any = None
    added_mass: Any = None
    linear_damping: Any = None
    quadratic_damping: Any = None
    shape: Shape | None = None

    def __post_init__(self) -> None:
        if self.volume is not None:
            check_field(self, "volume", low=0)
        if self.center_of_buoyancy is not None:
            check_field(self, "center_of_buoyancy", (3,))
        if self.quadratic_damping is not None:
            check_field(self, "quadratic_damping", (6,), low=0)
        for name in ("added_mass", "linear_damping"):
            if getattr(self, name) is not None:
                self._check_matrix(name)
        if not isinstance(self.shape, Shape | None):
            raise InputError(f"Hydro.shape must be a Shape, not {type(self.shape).__name__}")

    def _check_matrix(self, name: str) -> None:
        is_full = np.array(getattr(self, name), object).ndim == 2
        check_field(self, name, (6, 6) if is_full else (6,))
        matrix = as_matrix(getattr(self, name))
        tolerance = 1e-6 * np.abs(matrix).max()
        mismatch = np.abs(matrix - matrix.T)
        if mismatch.max() > tolerance:
            i, j = np.unravel_index(mismatch.argmax(), (6, 6))
            raise InputError(
                f"Hydro.{name} must be symmetric, but [{i}, {j}] is {matrix[i, j]:g} "
                f"and [{j}, {i}] is {matrix[j, i]:g}"
            )
        lowest = np.linalg.eigvalsh(matrix)[0]
        if lowest < -1e-3 * tolerance:
            raise InputError(
                f"Hydro.{name} must be positive semi-definite, but has the eigenvalue {lowest:g}; "
                "give magnitudes, not the negative derivatives of Fossen's notation"
            )


def estimate_hydro(mesh: Mesh) -> Hydro:
    """A mesh's own buoyancy, with all else estimated from its hulls. Keep it for reuse."""
    return Hydro(mesh.volume, mesh.center_of_buoyancy, shape=Shape.from_hulls(mesh.hulls))


def as_matrix(values: Any) -> np.ndarray:
    """6 x 6, from itself or from its diagonal."""
    array = np.array(values, float)
    return np.diag(array) if array.ndim == 1 else array


def twist_transform(axes: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """The 6 x 6 that takes a twist into the frame with these axes (columns) and this origin."""
    transform = np.zeros((6, 6))
    transform[:3, :3] = transform[3:, 3:] = axes.T
    transform[:3, 3:] = axes.T @ np.cross(origin, np.eye(3))
    return transform
