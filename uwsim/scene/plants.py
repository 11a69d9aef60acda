"""Tufts of ribbon-like leaves."""

import numpy as np
from numpy.typing import ArrayLike

from uwsim.scene import patterns, shapes
from uwsim.scene.surface import Surface


def tuft(
    rng: np.random.Generator,
    blades: int,
    size: tuple[float, float, float],
    colors: ArrayLike,
    joints: int = 8,
) -> Surface:
    """Blades that rise from around the origin and arch outwards. Each shows from both sides.

    Args:
        size: How far the tips spread from the axis, their height, and a blade's width, m.
        colors: From root to tip.
        joints: Points along each blade.
    """
    spread, height, width = size
    t = np.linspace(0, 1, joints)
    rank = (np.arange(blades)[:, None] + 0.5) / blades
    heading = 2.4 * blades * rank + rng.normal(0, 0.3, rank.shape)  # The golden angle fills evenly.
    reach = spread * np.sqrt(rank) * rng.uniform(0.75, 1.0, rank.shape)
    length = height * (1 - 0.35 * rank) * rng.uniform(0.75, 1.0, rank.shape)
    radius = reach * (0.35 + 0.65 * t**2.5)
    sway = 0.16 * spread * t * np.sin(rng.uniform(4, 8, rank.shape) * t + 7 * heading)
    out, side = _level(heading), _level(heading + np.pi / 2)
    spine = radius[..., None] * out + sway[..., None] * side
    spine[..., 2] = length * t * (1 + 0.4 * rank * (1 - t))

    facing = heading + np.pi / 2 + rng.normal(0, 0.5, rank.shape) + rng.normal(0, 1, rank.shape) * t
    edge = _level(facing) * (width / 2 * (0.6 + 0.8 * t) * np.sqrt(1.01 - t**3))[..., None]
    normals = shapes.unit(np.cross(edge, np.gradient(spine, axis=1)))
    ripeness = 0.75 * t + rng.uniform(0, 0.25, rank.shape)
    painted = patterns.ramp(ripeness, *np.asarray(colors))
    # Front and back are separate faces, so that tufts can be merged with solids.
    vertices = np.stack([spine - edge, spine + edge], axis=2).reshape(-1, 3)
    faces = shapes.grid_faces(joints, 2) + 2 * joints * np.arange(blades)[:, None, None]
    front = Surface(
        vertices,
        faces.reshape(-1, 3),
        np.repeat(normals.reshape(-1, 3), 2, axis=0),
        np.repeat(painted.reshape(-1, 3), 2, axis=0),
    )
    back = Surface(vertices, front.faces[:, ::-1], -front.normals, front.colors)
    return shapes.merge([front, back], specular=0.1)


def _level(heading: np.ndarray) -> np.ndarray:
    return np.stack([np.cos(heading), np.sin(heading), 0 * heading], axis=-1)
