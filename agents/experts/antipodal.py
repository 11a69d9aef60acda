"""Where the Bravo's jaws can take an object: on two opposite faces, from any side."""

import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull

from uwsim.errors import InputError
from uwsim.kernels import kernel
from uwsim.scene.mesh import Mesh
from uwsim.scene.shapes import aim, outline, unit
from uwsim.vehicles.bravo_data import (
    FINGER_LENGTH,
    FINGER_THICKNESS,
    FINGER_WIDTH,
    MAX_OPENING,
    PALM_HALF_SIZE,
)

_POINTS, _ANCHORS, _APPROACHES = 5000, 300, 16
_DEPTHS = np.array([0.01, 0.02, 0.035, 0.055])  # Of the fingertips past the contact, m.
_ROOM = 0.008  # Between the object and the open jaws, or the palm, m.
_FLOOR_ROOM = 0.006
_HAND_RADIUS = 0.045
_SKIN = 0.0015  # Points this near a pad touch it, m.
_RIM = 0.008  # How far beyond a pad's edges the object is looked at, m.
_MOST_SLOPE = 0.4  # Of a face, or of the line between contacts, against the pads: half their grip.
_OUTER = MAX_OPENING / 2 + FINGER_THICKNESS
_CORNERS = np.array(  # Of the open jaws and the hand behind them, in the tool frame.
    [
        (x, side * y, up * z)
        for x, y, z in [
            (0, _OUTER, FINGER_WIDTH / 2),
            (-FINGER_LENGTH, _OUTER, FINGER_WIDTH / 2),
            (-FINGER_LENGTH, *PALM_HALF_SIZE[1:]),
            (-0.17, _HAND_RADIUS, _HAND_RADIUS),
        ]
        for side in (1, -1)
        for up in (1, -1)
    ]
)


class Grasps(NamedTuple):
    """Tool poses, best first. Half a turn about the tool's x gives the same grasp.

    The fully open jaws reach each by a straight move along the tool's x.
    """

    positions: np.ndarray  # (n, 3).
    rotations: np.ndarray  # (n, 3, 3).
    widths: np.ndarray  # Of the object between the pads, m.
    leads: np.ndarray  # How far back along x the fingertips are clear of the object, m.
    costs: np.ndarray  # 0 is ideal, and 1 is poor.

    def take(self, index: Any) -> Grasps:
        return Grasps(*(column[index] for column in self))


def rank_grasps(
    mesh: Mesh,
    position: ArrayLike,
    rotation: ArrayLike,
    floor: float = -np.inf,
    approach: ArrayLike = (0, 0, -1),
) -> Grasps:
    """The grasps of an object at this pose, in the frame that the pose is given in.

    Args:
        floor: The z of what it lies on, which the jaws must stay above.
        approach: The direction from which a grasp is preferred: where the tool's x would point.
    """
    own, turn = grasps_in_object(mesh), np.asarray(rotation)
    positions, rotations = own.positions @ turn.T + position, turn @ own.rotations
    lowest = positions[:, 2] + (rotations[:, 2] @ _CORNERS.T).min(axis=1)
    costs = own.costs + 0.8 * (1 - rotations[:, :, 0] @ unit(approach))
    clear = np.flatnonzero(lowest > floor + _FLOOR_ROOM)
    placed = own._replace(positions=positions, rotations=rotations, costs=costs)
    return placed.take(clear[costs[clear].argsort(kind="stable")])


def check_fits_jaws(mesh: Mesh) -> None:
    """For an object in the frame in which it rests."""
    if not len(rank_grasps(mesh, np.zeros(3), np.eye(3), -mesh.extents[2] / 2).costs):
        size = " x ".join(f"{1000 * side:.0f}" for side in mesh.extents)
        raise InputError(
            f"{mesh.name}, of {size} mm, has no two opposite faces that the "
            f"{MAX_OPENING * 1000:.0f} mm jaws can reach; check its units and size"
        )


@functools.lru_cache(maxsize=256)
def grasps_in_object(mesh: Mesh) -> Grasps:
    """Each tried grasp lays a pad flat on a point of the surface, its anchor."""
    points, normals = _skin(mesh)
    distances = np.linalg.norm(points - mesh.center_of_mass, axis=1)
    nearness = (distances.min() / distances + 0.05) ** 2
    anchors = np.random.default_rng(0).choice(len(points), _ANCHORS, p=nearness / nearness.sum())
    ring = np.c_[outline(_APPROACHES), np.zeros(_APPROACHES)]
    closing = np.repeat(normals[anchors], _APPROACHES, axis=0)
    forward = np.vstack([ring @ aim(normal).T for normal in normals[anchors]])
    rotations = np.stack([forward, closing, np.cross(forward, closing)], axis=2)
    rotations = np.repeat(rotations, len(_DEPTHS), axis=0)
    depths = np.tile(_DEPTHS, len(forward))
    contacts = np.repeat(points[anchors], _APPROACHES * len(_DEPTHS), axis=0)
    tips = contacts + depths[:, None] * rotations[:, :, 0]

    measures = np.empty((len(tips), 5))
    _measure(points, tips, rotations, np.empty(points.shape), measures)
    middles, widths, spans, leads, slopes = measures.T
    shifts = middles[:, None] * rotations[:, :, 1]
    levers = np.linalg.norm(contacts + shifts - mesh.center_of_mass, axis=1)
    room = np.maximum((MAX_OPENING - spans) / 2, _ROOM)
    costs = 8 * levers + 1.5 * slopes + 0.004 / room + 0.003 / depths + 0.003 / (widths + 1e-3)
    good = np.flatnonzero((slopes < _MOST_SLOPE) & (spans < MAX_OPENING - 2 * _ROOM))
    return Grasps(tips + shifts, rotations, widths, leads, costs).take(good[costs[good].argsort()])


def _skin(mesh: Mesh) -> tuple[np.ndarray, np.ndarray]:
    """Points spread over the outside of the contact shape, and their normals."""
    hulls = [ConvexHull(hull) for hull in mesh.hulls]
    triangles = np.vstack([hull.points[hull.simplices] for hull in hulls])
    normals = np.vstack([hull.equations[:, :3] for hull in hulls])
    edges = triangles[:, 1:] - triangles[:, :1]
    areas = np.linalg.norm(np.cross(edges[:, 0], edges[:, 1]), axis=1)
    random = np.random.default_rng(0)
    chosen = random.choice(len(areas), _POINTS, p=areas / areas.sum())
    points = np.einsum("ni,nij->nj", random.dirichlet((0.7,) * 3, _POINTS), triangles[chosen])
    probes, is_outside = np.c_[points + 1e-4 * normals[chosen], np.ones(_POINTS)], True
    for hull in hulls:
        is_outside &= (probes @ hull.equations.T).max(axis=1) > 0
    return points[is_outside], normals[chosen][is_outside]


@kernel
def _measure(points: Any, tips: Any, rotations: Any, near: Any, measures: Any) -> None:
    """Of each grasp: the middle and width of what the pads close on, the span that the open jaws
    must pass, the lead, and the worst slope. A grasp that the hand cannot reach slopes by 1."""
    for grasp in range(len(tips)):
        tip, axes = tips[grasp], rotations[grasp]
        count, back = 0, 0.0
        low, high, rim_low, rim_high = np.inf, -np.inf, np.inf, -np.inf
        for point in points:
            a, b, c = point[0] - tip[0], point[1] - tip[1], point[2] - tip[2]
            x = a * axes[0, 0] + b * axes[1, 0] + c * axes[2, 0]
            z = a * axes[0, 2] + b * axes[1, 2] + c * axes[2, 2]
            if x > _RIM or abs(z) > _HAND_RADIUS + _ROOM:
                continue
            back = max(back, -x)
            if back > FINGER_LENGTH - _ROOM:
                break
            if abs(z) < FINGER_WIDTH / 2 + _RIM:
                y = a * axes[0, 1] + b * axes[1, 1] + c * axes[2, 1]
                rim_low, rim_high = min(rim_low, y), max(rim_high, y)
                if x < 0 and abs(z) < FINGER_WIDTH / 2:
                    low, high = min(low, y), max(high, y)
                    near[count, 0], near[count, 1], near[count, 2] = x, y, z
                    count += 1
        row = measures[grasp]
        if back > FINGER_LENGTH - _ROOM or count < 2:
            row[0], row[1], row[2], row[3], row[4] = 0.0, 0.0, 0.0, 0.0, 1.0
            continue
        # A shape that still widens at a pad's edge is squeezed out, like a wedge.
        swell = max(rim_high - high, low - rim_low)
        skew = _patch_gap(near[:count], low, high) / max(high - low, 0.005)
        row[0], row[1], row[2] = (low + high) / 2, high - low, high - low + 2 * swell
        row[3], row[4] = back, max(swell / _RIM, skew)


@kernel
def _patch_gap(points: Any, low: float, high: float) -> float:
    """How far the two pads' contacts are from lying opposite each other."""
    gap = 0.0
    for axis in (0, 2):
        start, end, other_start, other_end = np.inf, -np.inf, np.inf, -np.inf
        for point in points:
            if point[1] < low + _SKIN:
                start, end = min(start, point[axis]), max(end, point[axis])
            if point[1] > high - _SKIN:
                other_start, other_end = min(other_start, point[axis]), max(other_end, point[axis])
        gap = max(gap, start - other_end, other_start - end)
    return gap
