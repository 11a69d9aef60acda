"""Attitudes, for whole batches at once. Bodies are forward-left-up, and world z is up."""

import numpy as np
from scipy.spatial.transform import Rotation


def rotation_matrices(quaternions: np.ndarray) -> np.ndarray:
    """(..., 3, 3) from wxyz (..., 4), which need not be of unit length."""
    flat = Rotation.from_quat(quaternions.reshape(-1, 4), scalar_first=True)
    return flat.as_matrix().reshape(*quaternions.shape[:-1], 3, 3)


def rigid(rotation: np.ndarray, position: np.ndarray) -> np.ndarray:
    """The (4, 4) transform that turns and then shifts."""
    transform = np.eye(4)
    transform[:3, :3], transform[:3, 3] = rotation, position
    return transform


def heading_of(quaternions: np.ndarray) -> np.ndarray:
    """Of the body's x axis, anticlockwise from world x."""
    w, x, y, z = (quaternions[..., i] for i in range(4))
    return np.arctan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)


def roll_and_pitch_of(quaternions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Positive with the left side up, and with the nose down."""
    w, x, y, z = (quaternions[..., i] for i in range(4))
    left_up, up_up = 2 * (w * x + y * z), w * w - x * x - y * y + z * z
    return np.arctan2(left_up, up_up), np.arctan2(2 * (w * y - x * z), np.hypot(left_up, up_up))


def quaternion_of(heading: np.ndarray, pitch: float = 0.0) -> np.ndarray:
    cos, sin = np.cos(heading / 2), np.sin(heading / 2)
    level, down = np.cos(pitch / 2), np.sin(pitch / 2)
    return np.stack([cos * level, -sin * down, cos * down, sin * level], axis=-1)


def turned(vectors: np.ndarray, angle: np.ndarray | float) -> np.ndarray:
    """Vectors (..., 2 or 3) turned anticlockwise about z. Negate a heading to enter its frame."""
    cos, sin, result = np.cos(angle), np.sin(angle), vectors.copy()
    result[..., 0] = cos * vectors[..., 0] - sin * vectors[..., 1]
    result[..., 1] = sin * vectors[..., 0] + cos * vectors[..., 1]
    return result


def shortened(vectors: np.ndarray, limit: float | np.ndarray) -> np.ndarray:
    """Vectors (N, 3), each no longer than its limit."""
    return vectors * (limit / np.maximum(np.linalg.norm(vectors, axis=1), limit))[:, None]


def wrapped(angle: np.ndarray) -> np.ndarray:
    """Into -pi to pi."""
    return (angle + np.pi) % (2 * np.pi) - np.pi
