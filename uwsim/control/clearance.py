"""How near the Bravo is to hitting itself or an obstacle, without a simulation.

The arm is taken as overlapping balls, which follow its contact shapes to about a centimetre.
"""

import functools
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from uwsim.control.kinematics import link_poses
from uwsim.kernels import inline, kernel
from uwsim.physics.vectors import Vector, add, clip, dot, rotate, rotation_at, store, sub, vector_at
from uwsim.vehicles import bravo_data as data

_SPACING = 0.8  # Between the balls of a capsule, in radii.
_FIRST_FREE = 2  # The links before it stay on the arm's mounting.
_PALM_RADIUS, _FINGER_RADIUS = 0.040, 0.017


class Balls(NamedTuple):
    links: np.ndarray
    centers: np.ndarray  # In the frames of `link_poses`, with the jaws closed.
    radii: np.ndarray
    sides: np.ndarray  # How far each moves along the tool's y, per metre of opening.
    pairs: np.ndarray  # (n, 2) those that can meet.


def clearance(angles: ArrayLike, opening: float, boxes: ArrayLike = ()) -> np.ndarray:
    """The least gap between two links, or a link and a box, m. It is negative where they overlap.

    Args:
        angles: (..., 6).
        opening: Of the jaws, m.
        boxes: (n, 2, 3) the least and greatest corner of each, in the arm's base frame.
    """
    return gaps(angles, opening, boxes).min(axis=-1)


def gaps(angles: ArrayLike, opening: float, boxes: ArrayLike = ()) -> np.ndarray:
    """(..., 1 + n) the same apart: between the links, and then to each box."""
    positions, rotations = link_poses(angles)
    frames = np.concatenate([positions[..., None, :], rotations], axis=-2)
    balls, corners = arm_balls(), np.array(boxes, float).reshape(-1, 6)
    rows = frames.reshape(-1, len(data.DH_TABLE), 12)
    least, centers = np.full((len(rows), 1 + len(corners)), np.inf), np.empty(balls.centers.shape)
    _fill_gaps(rows, float(opening), corners, tuple(balls), centers, least)
    return least.reshape(*frames.shape[:-3], 1 + len(corners))


@kernel
def _fill_gaps(
    frames: Any, opening: float, boxes: Any, balls: Any, centers: Any, least: Any
) -> None:
    links, own_centers, radii, sides, pairs = balls
    for row in range(len(frames)):
        gap = least[row]
        for i in range(len(links)):
            frame = frames[row, links[i]]
            own = add(vector_at(own_centers[i], 0), (0.0, opening * sides[i], 0.0))
            x, y, z = add(vector_at(frame, 0), rotate(rotation_at(frame, 3), own))
            store(centers[i], 0, (x, y, z))
            if links[i] >= _FIRST_FREE:
                for k, box in enumerate(boxes):
                    on = clip(x, box[0], box[3]), clip(y, box[1], box[4]), clip(z, box[2], box[5])
                    gap[k + 1] = min(gap[k + 1], _distance((x, y, z), on) - radii[i])
        for pair in range(len(pairs)):
            i, j = pairs[pair, 0], pairs[pair, 1]
            apart = _distance(vector_at(centers[i], 0), vector_at(centers[j], 0))
            gap[0] = min(gap[0], apart - radii[i] - radii[j])


@inline
def _distance(a: Vector, b: Vector) -> float:
    return math.sqrt(dot(sub(a, b), sub(a, b)))


@functools.cache
def arm_balls() -> Balls:
    tool, palm = len(data.LINKS) - 1, data.PALM_CENTER
    capsules = [
        (index, *capsule, 0.0)
        for index, link in enumerate(data.LINKS.values())
        for capsule in link.capsules
    ]
    across = np.array([0, data.PALM_HALF_SIZE[1] - _PALM_RADIUS / 2, 0])
    capsules.append((tool, palm - across, palm + across, _PALM_RADIUS, 0.0))
    for side in (0.5, -0.5):
        y = side * data.FINGER_THICKNESS
        ends = (-data.FINGER_LENGTH, y, 0), (-0.7 * _FINGER_RADIUS, y, 0)
        capsules.append((tool, *ends, _FINGER_RADIUS, side))
    rows = [
        (link, center, radius, side)
        for link, start, end, radius, side in capsules
        for center in np.linspace(start, end, _count(start, end, radius))
    ]
    links, centers, radii, sides = map(np.array, zip(*rows, strict=True))
    pairs = np.argwhere([[data.can_meet(first, second) for second in links] for first in links])
    return Balls(links, centers, radii, sides, pairs)


def _count(start: ArrayLike, end: ArrayLike, radius: float) -> int:
    return 2 + int(np.linalg.norm(np.subtract(end, start)) / (_SPACING * max(radius, 0.03)))
