"""Features and extra rewards for ROVGrasp, computed from its state observation alone."""

import numpy as np

from uwsim.vehicles import claw

# Columns of the state. Vectors are ahead, left and up.
_TO_TARGET, _TO_OTHERS = slice(0, 3), slice(3, 9)
_X_AXIS, _Z_AXIS, _EXTENTS = slice(9, 12), slice(12, 15), slice(31, 34)
_TARGET_VELOCITY, _VELOCITY = slice(15, 18), slice(18, 21)
_YAW_RATE, _PITCH, _CLAW_HEIGHT, _OPENING, _HELD_SHARE = 23, 25, 30, 34, 37
_TOUCH, _LAST_ACTION = slice(35, 38), slice(38, 44)


def features(state: np.ndarray) -> np.ndarray:
    """Each is of the order of 1. The target's offset is given at three scales, since the last
    centimetre matters as much as the first metre. Where the vehicle is in the pool is left out.
    """
    offset, x, z = state[:, _TO_TARGET], state[:, _X_AXIS], state[:, _Z_AXIS]
    others = state[:, _TO_OTHERS].reshape(-1, 2, 3)[..., :2]
    distances = np.linalg.norm(others, axis=2, keepdims=True)
    obstacles = others / (distances + 0.05) * np.exp(-distances / 0.3)
    obstacles = np.take_along_axis(obstacles, distances.argsort(axis=1), axis=1)
    axes = np.stack([x, np.cross(z, x), z], axis=1)
    sizes = np.linalg.norm(axes * state[:, _EXTENTS, None], axis=1)  # As the claw meets it.
    columns = [
        *(2 * offset, 1.5 * np.tanh(offset / 0.15), np.tanh(offset / 0.04)),
        3 * obstacles.reshape(-1, 4),
        # Of twice the target's heading, as a half turn leaves its width the same.
        *(2 * x[:, 0] * x[:, 1], x[:, 0] ** 2 - x[:, 1] ** 2),
        z,
        5 * state[:, _TARGET_VELOCITY],
        6 * state[:, _VELOCITY],
        3 * state[:, _YAW_RATE],
        5 * (state[:, _PITCH] - 0.17),
        np.tanh(state[:, _CLAW_HEIGHT] / 0.1),
        20 * (sizes - 0.1),
        20 * (state[:, _OPENING] - claw.MAX_OPENING / 2),
        2 * state[:, _TOUCH],
        0.5 * state[:, _LAST_ACTION],
    ]
    return np.column_stack(columns).astype(np.float32)


def shaping(before: np.ndarray, after: np.ndarray, seconds: float) -> np.ndarray:
    """Progress, plus pay for backing away with the target, less a fine for pushing it about."""
    retreat = 5 * np.clip(-after[:, _VELOCITY][:, 0], -0.2, 0.2)
    pushing = 1.7 * np.linalg.norm(after[:, _TARGET_VELOCITY][:, :2], axis=1)
    rate = np.where(after[:, _HELD_SHARE] > 0, retreat, -pushing)
    return _progress(after) - _progress(before) + seconds * rate


def _progress(state: np.ndarray) -> np.ndarray:
    """Rises on lining up, on closing in, on closing round the target, and while holding it."""
    ahead, left, up = state[:, _TO_TARGET].T
    off_line, is_held = np.hypot(left, up), state[:, _HELD_SHARE] > 0
    funnel = np.hypot(ahead, 2 * off_line)
    nearness = np.where(is_held, 3, 2 * np.exp(-funnel / 0.25) + np.exp(-funnel / 0.06))
    between_jaws = np.where(is_held, 1, np.exp(-(ahead**2 + off_line**2) / 0.05**2))
    closed = 1 - state[:, _OPENING] / claw.MAX_OPENING
    return nearness - 2 * off_line + closed * (4 * between_jaws - 1.5) + 2 * state[:, _HELD_SHARE]
