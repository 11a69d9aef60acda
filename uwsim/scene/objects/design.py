"""From an object's parts to a `Mesh`."""

import dataclasses
import functools
from collections.abc import Sequence

import numpy as np

from uwsim.scene import shapes
from uwsim.scene.mass import mass_properties
from uwsim.scene.mesh import Mesh
from uwsim.scene.normals import surface_from_triangles
from uwsim.scene.resting import on_four_feet
from uwsim.scene.surface import Surface

MAX_HULL_VERTICES = 32
_ON_FLOOR = 1e-9


@dataclasses.dataclass(frozen=True)
class Design:
    """An object standing on z = 0.

    Attributes:
        solids: Closed parts that barely overlap, each with its density in kg/m³.
        hulls: Vertices of the convex pieces that make contact.
        trim: Parts too small or thin to weigh.
        scale: Enlarges everything.
    """

    solids: Sequence[tuple[Surface, float]]
    hulls: Sequence[np.ndarray]
    trim: Sequence[Surface] = ()
    scale: float | np.ndarray = 1.0
    specular: float = 0.3
    shininess: float = 0.4


def finish(name: str, design: Design) -> Mesh:
    """Join the parts, centre them and add up their weight."""
    parts = [*(part for part, _ in design.solids), *design.trim]
    surface = shapes.merge(parts, specular=design.specular, shininess=design.shininess)
    scale = design.scale * np.ones(3)
    center = scale * (surface.vertices.min(axis=0) + surface.vertices.max(axis=0)) / 2

    solids = [
        mass_properties(part.vertices * scale - center, part.faces) for part, _ in design.solids
    ]
    volumes, centroids, inertias = (np.array(values) for values in zip(*solids, strict=True))
    densities = np.array([density for _, density in design.solids])
    masses = densities * volumes
    center_of_mass = np.average(centroids, axis=0, weights=masses)
    arms = centroids - center_of_mass
    spread = (arms.T * masses) @ arms
    return Mesh(
        name=name,
        surface=shapes.placed(surface, -center, np.diag(scale)),
        hulls=tuple(on_four_feet(hull) * scale - center for hull in design.hulls),
        mass=float(masses.sum()),
        volume=float(volumes.sum()),
        center_of_mass=center_of_mass,
        center_of_buoyancy=np.average(centroids, axis=0, weights=volumes),
        inertia=np.tensordot(densities, inertias, 1) + np.trace(spread) * np.eye(3) - spread,
    )


def welded(parts: Sequence[Surface], color: np.typing.ArrayLike) -> Surface:
    """One surface in one colour from parts that meet edge to edge, shaded across the joins."""
    whole = shapes.merge(parts)
    return surface_from_triangles(whole.vertices, whole.faces, colors=color)


def hull_around(*parts: Surface) -> np.ndarray:
    """A few of the parts' vertices, whose convex hull is close to that of them all.

    A flat underside at z = 0 keeps its outline, so that the object stands level.
    """
    points = np.vstack([part.vertices for part in parts])
    directions, around = _probe_directions()
    outermost = points[np.unique((directions @ points.T).argmax(axis=1))]
    sole = points[points[:, 2] < _ON_FLOOR]
    chosen = list(sole[np.unique((around @ sole.T).argmax(axis=1))] if len(sole) else outermost[:1])
    reach = outermost @ directions.T
    shortfall = reach.max(axis=0) - (np.array(chosen) @ directions.T).max(axis=0)
    farthest, lack = reach.argmax(axis=0), reach.max(axis=0) - reach
    while len(chosen) < MAX_HULL_VERTICES and shortfall.max() > 5e-4:
        best = farthest[shortfall.argmax()]
        chosen.append(outermost[best])
        shortfall = np.minimum(shortfall, lack[best])
    return np.array(chosen)


@functools.cache
def _probe_directions() -> tuple[np.ndarray, np.ndarray]:
    return shapes.icosphere(2)[0], shapes.circles([(1, 0)], 8)[0]


def pick(variant: int, options: Sequence[np.typing.ArrayLike]) -> np.ndarray:
    """Take turns, so that the first few variants all differ and variant 0 is the classic one."""
    return np.array(options[variant % len(options)], float)
