"""Moving the Bravo between poses without hitting anything. Nothing here reads a simulation."""

import numpy as np
from scipy.spatial.transform import Rotation

from uwsim.control.clearance import clearance
from uwsim.control.joint_paths import GAIN
from uwsim.control.kinematics import joint_velocities, tool_pose
from uwsim.envs.interface import CONTROL_RATE
from uwsim.frames import wrapped
from uwsim.vehicles.bravo_data import LOWER_LIMITS, MAX_OPENING, TURRET, UPPER_LIMITS

_MARGIN = 0.008  # That a path keeps from obstacles, m.
_SAMPLES = np.linspace(0, 1, 17)[1:, None]
_LIMIT_ROOM = 0.04  # rad.
_ROLLS = np.isinf(UPPER_LIMITS)


def facing(angles: np.ndarray, points: np.ndarray) -> np.ndarray:
    """These angles, with the base turned towards points (..., 3). It turns clockwise."""
    x, y, _ = np.moveaxis(points - TURRET, -1, 0)
    result = np.array(np.broadcast_to(angles, (*x.shape, 6)))
    result[..., 0] = np.pi - np.arctan2(y, x)
    return result


def nearest_turns(angles: np.ndarray, start: np.ndarray) -> np.ndarray:
    """The same poses, with the joints that roll freely within half a turn of `start`."""
    return np.where(_ROLLS, start + wrapped(angles - start), angles)


def nearest_grasp(angles: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Likewise, and as half a turn of the wrist gives the same grasp, that within a quarter."""
    nearest = nearest_turns(angles, start)
    nearest[..., 5] = start[5] + wrapped(2 * (nearest[..., 5] - start[5])) / 2
    return nearest


def is_inside_limits(angles: np.ndarray) -> np.ndarray:
    """With some room, since a tool motion stops altogether when a joint meets its limit."""
    return (np.minimum(angles - LOWER_LIMITS, UPPER_LIMITS - angles) > _LIMIT_ROOM).all(axis=-1)


def path_clearance(
    start: np.ndarray, end: np.ndarray, opening: float, boxes: np.ndarray
) -> np.ndarray:
    """The least along straight lines between joint angles (..., 6), m."""
    path = start[..., None, :] + _SAMPLES * (end - start)[..., None, :]
    return clearance(path, opening, boxes).min(axis=-1)


def clear_via(
    start: np.ndarray, end: np.ndarray, home: np.ndarray, boxes: np.ndarray
) -> np.ndarray | None:
    """Angles by way of which the open jaws get to `end`: `start` itself, if it will do."""
    raised = np.tile(nearest_turns(home, start), (3, 1))
    raised[:, 0], raised[:, 5] = np.linspace(end[0], start[0], 3), end[5]
    for via in (start, *raised):
        legs = np.array([start, via]), np.array([via, end])
        if path_clearance(*legs, MAX_OPENING, boxes).min() > _MARGIN:
            return via
    return None


def tool_towards(
    angles: np.ndarray, goals: np.ndarray, joint_speed: float, tool_speed: float
) -> np.ndarray:
    """(N, 6) joint velocities that take the tool straight to where the angles `goals` have it."""
    now, goal = tool_pose(angles), tool_pose(goals)
    turn = Rotation.from_matrix(goal.rotation @ now.rotation.swapaxes(1, 2)).as_rotvec()
    twist = GAIN * np.c_[goal.position - now.position, turn]
    twist *= tool_speed / np.maximum(np.linalg.norm(twist[:, :3], axis=1), tool_speed)[:, None]
    return joint_velocities(angles, twist, 1 / CONTROL_RATE, joint_speed)
