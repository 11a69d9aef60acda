"""Choosing a grasp that the Bravo can reach, and the way there. Nothing here reads a simulation."""

from typing import NamedTuple

import numpy as np

from uwsim.agents.experts import arm_paths
from uwsim.agents.experts.antipodal import Grasps
from uwsim.control.kinematics import solve_pose
from uwsim.scene.mesh import Mesh
from uwsim.vehicles.bravo_data import MAX_OPENING

_STANDOFF = 0.04  # Between fingertips and object, before closing in, m.
_BATCH, _MOST = 64, 1024  # Grasps that are tried at once, and in all.
_ROLLS = np.radians([0, 70, -70])  # Of the forearm, in the poses that the search starts from.
_TRAVEL_COST = 0.05  # Per radian, in the units of a grasp's cost.


class GraspPlan(NamedTuple):
    """Joint angles. Move the joints straight to `via` and `ready`, and from there the tool."""

    via: np.ndarray
    ready: np.ndarray
    grasp: np.ndarray
    lifted: np.ndarray


def hull_boxes(mesh: Mesh, position: np.ndarray, rotation: np.ndarray) -> np.ndarray:
    """(pieces, 2, 3) boxes around an object at this pose, for use as obstacles."""
    pieces = [hull @ rotation.T + position for hull in mesh.hulls]
    return np.array([(piece.min(axis=0), piece.max(axis=0)) for piece in pieces])


def plan_grasp(
    grasps: Grasps,
    start: np.ndarray,
    home: np.ndarray,
    lift: np.ndarray,
    target: np.ndarray,
    obstacles: np.ndarray,
) -> GraspPlan | None:
    """The best of the ranked grasps that can be made from the angles `start`, if any can.

    Everything is in the arm's base frame.

    Args:
        home: Angles that are clear of everything, whichever way the base turns.
        lift: (3,) how the tool is to move once it has the object, m.
        target, obstacles: Boxes around the object, and around all else; see `clearance`.
    """
    for first in range(0, min(len(grasps.costs), _MOST), _BATCH):
        batch = grasps.take(slice(first, first + _BATCH))
        ready, grasp, lifted, costs = _reachable(batch, start, home, lift)
        for i in (costs + _TRAVEL_COST * np.abs(ready - start).max(axis=1)).argsort():
            legs = np.array([ready[i], grasp[i]]), np.array([grasp[i], lifted[i]])
            if arm_paths.path_clearance(*legs, MAX_OPENING, obstacles).min() > 0:
                via = arm_paths.clear_via(start, ready[i], home, np.vstack([target, obstacles]))
                if via is not None:
                    return GraspPlan(via, ready[i], grasp[i], lifted[i])
    return None


def _reachable(
    grasps: Grasps, start: np.ndarray, home: np.ndarray, lift: np.ndarray
) -> tuple[np.ndarray, ...]:
    """The angles before, at and after each grasp that the joints allow, and its cost."""
    rolls = np.tile(_ROLLS, len(grasps.costs))
    positions, rotations, _, leads, costs = grasps.take(np.arange(len(rolls)) // len(_ROLLS))
    seeds = arm_paths.facing(home, positions)
    seeds[:, 3] += rolls
    grasp, will_do = solve_pose(positions, rotations, seeds)
    standoffs = positions - (leads + _STANDOFF)[:, None] * rotations[..., 0]
    others, found = solve_pose([standoffs, positions + lift], rotations, grasp)
    angles = np.array([others[0], grasp, others[1]])
    will_do &= found.all(axis=0) & arm_paths.is_inside_limits(angles).all(axis=0)
    will_do &= np.abs(others - grasp).max(axis=(0, 2)) < 1.2  # Or it passes near a singularity.
    nearest = arm_paths.nearest_grasp(angles[0], start)
    return *(angles + nearest - angles[0])[:, will_do], costs[will_do]
