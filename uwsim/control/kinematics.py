"""The Bravo's kinematics, which need no simulation.

Arguments broadcast over leading axes: joint angles are (..., 6). Poses and twists are in the arm's
base frame, and a twist is the tool point's velocity followed by the angular velocity.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from uwsim.errors import InputError
from uwsim.kernels import inline, kernel
from uwsim.physics.vectors import (
    ZERO,
    Rotation,
    Vector,
    add,
    clip,
    compose,
    cross,
    dot,
    rotate,
    rotation_at,
    scale,
    store,
    sub,
    vector_at,
)
from uwsim.vehicles.bravo_data import DH_TABLE, LOWER_LIMITS, SPEED_AT_24_VOLTS, UPPER_LIMITS

_LEVER = 0.3  # A turn of one radian counts as much as a move this long, m.
_DAMPING = 0.015  # Motions of which a joint's radian gives less than this are given up, m.
_REFINEMENTS = 3  # Each takes most of the damping's error out of the other motions.
_IK_STEPS, _IK_STRIDE, _IK_TOLERANCE = 60, 0.5, 1e-6  # At most this many, of rad; m.
_TWISTS = np.c_[np.cos(DH_TABLE[:, 3]), np.sin(DH_TABLE[:, 3])]


class Pose(NamedTuple):
    """Positions (..., 3), and rotations (..., 3, 3) whose columns are the frame's axes."""

    position: np.ndarray
    rotation: np.ndarray


def link_poses(angles: ArrayLike) -> Pose:
    """(..., 8, ...) the frames of the mount and the six links, as in `LINKS`, and of the tool."""
    shape, (rows,) = _as_rows(angles=(angles, (6,)))
    frames = np.empty((len(rows), len(DH_TABLE), 12))
    _fill_frames(rows, frames)
    frames = frames.reshape(*shape, len(DH_TABLE), 4, 3)
    return Pose(frames[..., 0, :], frames[..., 1:, :])


def tool_pose(angles: ArrayLike) -> Pose:
    position, rotation = link_poses(angles)
    return Pose(position[..., -1, :], rotation[..., -1, :, :])


def jacobian(angles: ArrayLike) -> np.ndarray:
    """(..., 6, 6), which takes joint velocities to the tool's twist."""
    position, rotation = link_poses(angles)
    axes = rotation[..., 1:-1, :, 2]
    linear = np.cross(axes, position[..., -1:, :] - position[..., 1:-1, :])
    return np.concatenate([linear, axes], axis=-1).swapaxes(-1, -2)


def joint_velocities(
    angles: ArrayLike, twist: ArrayLike, duration: float, max_speeds: ArrayLike = SPEED_AT_24_VOLTS
) -> np.ndarray:
    """What gives the tool this twist on average over `duration`, s.

    Where a joint would be too fast or would pass its limit, all slow down together, so that the
    tool keeps its direction. Near a singularity, the motion that the arm cannot make is left out.
    """
    speeds = np.asarray(max_speeds) * np.ones(6)
    shape, rows = _as_rows(angles=(angles, (6,)), twist=(twist, (6,)), max_speeds=(speeds, (6,)))
    velocities = np.empty(rows[0].shape)
    _follow_twists(rows[0], rows[1], rows[2], float(duration), velocities, _workspace())
    return velocities.reshape(*shape, 6)


def solve_pose(
    position: ArrayLike, rotation: ArrayLike | None, seed: ArrayLike
) -> tuple[np.ndarray, np.ndarray]:
    """Angles within the limits that put the tool at a pose, and whether each was found.

    The search is local: it starts from the angles `seed`. Without a rotation, any will do.
    """
    lever, rotation = (0.0, np.eye(3)) if rotation is None else (_LEVER, rotation)
    shape, rows = _as_rows(
        position=(position, (3,)), rotation=(rotation, (3, 3)), seed=(seed, (6,))
    )
    angles, found = rows[2].clip(LOWER_LIMITS, UPPER_LIMITS), np.empty(len(rows[2]), bool)
    _solve_poses(rows[0], rows[1], lever, angles, found, _workspace())
    return angles.reshape(*shape, 6), found.reshape(shape)


def _as_rows(**given: tuple[ArrayLike, tuple[int, ...]]) -> tuple[Any, list[np.ndarray]]:
    """The common leading shape, and each array with one flat row for each item."""
    arrays = []
    for name, (value, item) in given.items():
        array = np.asarray(value, float)
        if array.shape[-len(item) :] != item:
            raise InputError(f"{name} must have a shape that ends in {item}, not {array.shape}")
        arrays.append(array.reshape(*array.shape[: -len(item)], math.prod(item)))
    shape = np.broadcast_shapes(*(array.shape[:-1] for array in arrays))
    rows = [np.empty((*shape, array.shape[-1])) for array in arrays]
    for copy, array in zip(rows, arrays, strict=True):
        copy[...] = array
    return shape, [copy.reshape(-1, copy.shape[-1]) for copy in rows]


def _workspace() -> tuple[np.ndarray, ...]:
    """Frames, the Jacobian's columns, a Cholesky factor, and three six-vectors."""
    return np.empty((len(DH_TABLE), 12)), np.empty((6, 6)), np.empty((6, 6)), *np.empty((3, 6))


@kernel
def _chain(angles: Any, frames: Any) -> None:
    position: Vector = ZERO
    axes: Rotation = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)
    for row in range(len(DH_TABLE)):
        has_joint = 0 < row <= len(angles)
        theta = DH_TABLE[row, 0] + (angles[row - 1] if has_joint else 0.0)
        cos, sin = math.cos(theta), math.sin(theta)
        turned = compose(axes, ((cos, -sin, 0.0), (sin, cos, 0.0), (0.0, 0.0, 1.0)))
        end = add(position, rotate(turned, (DH_TABLE[row, 2], 0.0, DH_TABLE[row, 1])))
        cos, sin = _TWISTS[row, 0], _TWISTS[row, 1]
        axes = compose(turned, ((1.0, 0.0, 0.0), (0.0, cos, -sin), (0.0, sin, cos)))
        store(frames[row], 0, position if has_joint else end)
        for i in range(3):
            store(frames[row], 3 + 3 * i, turned[i] if has_joint else axes[i])
        position = end


@kernel
def _fill_frames(angles: Any, frames: Any) -> None:
    for i in range(len(angles)):
        _chain(angles[i], frames[i])


@inline
def _fill_columns(frames: Any, lever: float, columns: Any) -> None:
    for joint in range(6):
        frame = frames[joint + 1]
        axis = frame[5], frame[8], frame[11]
        store(columns[joint], 0, cross(axis, sub(vector_at(frames[-1], 0), vector_at(frame, 0))))
        store(columns[joint], 3, scale(lever, axis))


@kernel
def _least_squares(columns: Any, wanted: Any, factor: Any, step: Any, result: Any) -> None:
    """Solve J x = wanted by damped least squares, refined so that only weak motions are lost."""
    for i in range(6):
        for j in range(i + 1):
            total = _DAMPING**2 * (i == j)
            for k in range(6):
                total += columns[i, k] * columns[j, k]
            for k in range(j):
                total -= factor[i, k] * factor[j, k]
            factor[i, j] = math.sqrt(total) if i == j else total / factor[j, j]
        result[i] = 0
    for _ in range(_REFINEMENTS):
        for i in range(6):
            total = _DAMPING**2 * result[i]
            for k in range(6):
                total += columns[i, k] * wanted[k]
            for k in range(i):
                total -= factor[i, k] * step[k]
            step[i] = total / factor[i, i]
        for i in range(5, -1, -1):
            total = step[i]
            for k in range(i + 1, 6):
                total -= factor[k, i] * result[k]
            result[i] = total / factor[i, i]


@kernel
def _follow_twists(
    angles: Any, twists: Any, speeds: Any, duration: float, velocities: Any, work: Any
) -> None:
    frames, columns, factor, wanted, step, midway = work
    for i in range(len(angles)):
        start, result = angles[i], velocities[i]
        store(wanted, 0, vector_at(twists[i], 0))
        store(wanted, 3, scale(_LEVER, vector_at(twists[i], 3)))
        # The second pass has the Jacobian halfway through the move, which keeps its path straight.
        for angles_now in (start, midway):
            _chain(angles_now, frames)
            _fill_columns(frames, _LEVER, columns)
            _least_squares(columns, wanted, factor, step, result)
            share = 1.0
            for j in range(6):
                room = UPPER_LIMITS[j] - start[j] if result[j] > 0 else start[j] - LOWER_LIMITS[j]
                allowed = clip(room / duration, 0.0, speeds[i, j])
                if abs(result[j]) * share > allowed + 1e-9:
                    share = allowed / abs(result[j])
            for j in range(6):
                result[j] *= share
                midway[j] = start[j] + result[j] * duration / 2


@inline
def _turn_between(now: Rotation, goal: Rotation) -> Vector:
    """The rotation vector that takes `now` to `goal`."""
    sine = (
        (dot(goal[2], now[1]) - dot(goal[1], now[2])) / 2,
        (dot(goal[0], now[2]) - dot(goal[2], now[0])) / 2,
        (dot(goal[1], now[0]) - dot(goal[0], now[1])) / 2,
    )
    cosine = (dot(goal[0], now[0]) + dot(goal[1], now[1]) + dot(goal[2], now[2]) - 1) / 2
    length = math.sqrt(dot(sine, sine))
    # A half turn shows no axis here. Any nudge reveals it.
    axis = scale(1 / length, sine) if length > 1e-12 else (0.6, 0.48, 0.64)
    return scale(math.atan2(length, cosine), axis)


@kernel
def _solve_poses(
    positions: Any, rotations: Any, lever: float, angles: Any, found: Any, work: Any
) -> None:
    frames, columns, factor, error, step, change = work
    for i in range(len(angles)):
        now = angles[i]
        for steps in range(_IK_STEPS + 1):
            _chain(now, frames)
            move = sub(vector_at(positions[i], 0), vector_at(frames[-1], 0))
            turn = _turn_between(rotation_at(frames[-1], 3), rotation_at(rotations[i], 0))
            found[i] = dot(move, move) + lever**2 * dot(turn, turn) < _IK_TOLERANCE**2
            if found[i] or steps == _IK_STEPS:
                break
            store(error, 0, move)
            store(error, 3, scale(lever, turn))
            _fill_columns(frames, lever, columns)
            _least_squares(columns, error, factor, step, change)
            for j in range(6):  # The others make up for a joint that is against its limit.
                if now[j] == (UPPER_LIMITS[j] if change[j] > 0 else LOWER_LIMITS[j]):
                    store(columns[j], 0, ZERO)
                    store(columns[j], 3, ZERO)
                    _least_squares(columns, error, factor, step, change)
            largest = _IK_STRIDE
            for j in range(6):
                largest = max(largest, abs(change[j]))
            for j in range(6):
                moved = now[j] + change[j] * _IK_STRIDE / largest
                now[j] = clip(moved, LOWER_LIMITS[j], UPPER_LIMITS[j])
