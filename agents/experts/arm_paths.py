"""Moving the Bravo between poses without hitting anything. Nothing here reads a simulation."""

import numpy as np

from uwsim.control.clearance import clearance
from uwsim.frames import wrapped
from uwsim.vehicles.bravo_data import LOWER_LIMITS, TURRET, UPPER_LIMITS

MARGIN = 0.008  # That a path keeps from obstacles, m.
_SAMPLES = np.linspace(0, 1, 17)[1:, None]
_LIMIT_ROOM = 0.04  # rad.
_GAIN = 3.0  # 1/s.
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


def is_inside_limits(angles: np.ndarray) -> np.ndarray:
    """With some room, since a tool motion stops altogether when a joint meets its limit."""
    return (np.minimum(angles - LOWER_LIMITS, UPPER_LIMITS - angles) > _LIMIT_ROOM).all(axis=-1)


def path_clearance(
    start: np.ndarray, end: np.ndarray, opening: float, boxes: np.ndarray
) -> np.ndarray:
    """The least along straight lines between joint angles (..., 6), m."""
    path = start[..., None, :] + _SAMPLES * (end - start)[..., None, :]
    return clearance(path, opening, boxes).min(axis=-1)


def velocities_towards(angles: np.ndarray, goals: np.ndarray, speed: float) -> np.ndarray:
    """(N, 6) along straight lines between joint angles, slowing down near their ends."""
    wanted = _GAIN * (goals - angles)
    return wanted * speed / np.abs(wanted).max(axis=1, keepdims=True, initial=speed)
