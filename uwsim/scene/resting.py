"""Standing an object on a level floor."""

import dataclasses
import itertools

import numpy as np
from scipy.spatial import ConvexHull

from uwsim.scene import shapes
from uwsim.scene.mesh import Mesh

_FLAT = 1e-4  # m. Corners this near the floor are on it.
_FOOT_HEIGHT = 0.002
_STEADY_TILT = 0.12  # rad. An object that tips over at less is not left upright.
_MOST_FEET_TRIED = 16


def at_rest(mesh: Mesh, water_density: float) -> Mesh:
    """The object in a frame in which it stays put: as modelled if it can, else lying lowest."""
    points = np.vstack(mesh.hulls)
    lift = water_density * mesh.volume
    # Weight and buoyancy together act like one weight at this point.
    center = (mesh.mass * mesh.center_of_mass - lift * mesh.center_of_buoyancy) / (mesh.mass - lift)
    faces = ConvexHull(points).equations
    heights = -(faces[:, :3] @ center + faces[:, 3])
    rotation = np.eye(3)
    if not _stands(points, center):
        rotation = shapes.aim(-faces[heights.argmin(), :3]).T

    turned = mesh.surface.vertices @ rotation.T
    shift = -(turned.min(axis=0) + turned.max(axis=0)) / 2
    floor = np.array([0, 0, (points @ rotation[2]).min()])
    transform = np.block([[rotation, shift[:, None]], [np.zeros(3), 1]])
    return dataclasses.replace(
        mesh,
        surface=shapes.placed(mesh.surface, shift, rotation),
        hulls=tuple(on_four_feet(hull @ rotation.T - floor) + floor + shift for hull in mesh.hulls),
        center_of_mass=rotation @ mesh.center_of_mass + shift,
        center_of_buoyancy=rotation @ mesh.center_of_buoyancy + shift,
        inertia=rotation @ mesh.inertia @ rotation.T,
        transform_cad_to_mesh=transform @ mesh.transform_cad_to_mesh,
    )


def _stands(points: np.ndarray, center: np.ndarray) -> bool:
    """Whether the object, tipped a little any way, has a corner on that side to push it back."""
    low = points[points[:, 2] < points[:, 2].min() + _FOOT_HEIGHT] - center
    # The corner must lie beyond where the tilted line of the weight meets the floor.
    beyond = low[:, :2] @ shapes.outline(16).T + low[:, 2:] * _STEADY_TILT
    return bool((beyond.max(axis=0) > 0).all())


def on_four_feet(hull: np.ndarray) -> np.ndarray:
    """Lift all of a flat underside at z = 0 but its widest four corners.

    MuJoCo rests a face on four of its corners. Given more, it chooses anew at each step, and the
    object rocks and creeps for ever.
    """
    sole = np.flatnonzero(hull[:, 2] < _FLAT)
    if len(sole) <= 4:
        return hull
    plan = hull[:, 0] + 1j * hull[:, 1]
    in_order = sole[np.angle(plan[sole] - plan[sole].mean()).argsort()]
    tried = in_order[:: 1 + (len(sole) - 1) // _MOST_FEET_TRIED]
    quads = np.array(list(itertools.combinations(tried.tolist(), 4)))
    a, b, c, d = plan[quads.T]
    feet = quads[((c - a).conj() * (d - b)).imag.argmax()]
    lifted = hull.copy()
    lifted[:, 2] = np.maximum(hull[:, 2], min(_FOOT_HEIGHT, hull[:, 2].max() / 2))
    lifted[feet, 2] = 0
    return lifted
