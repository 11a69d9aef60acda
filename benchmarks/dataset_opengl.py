"""pyrender with no display, and our cameras in its terms."""

import os
import sys
from typing import Any

import numpy as np

from uwsim.errors import require_extra

require_extra("peers", "pyrender")
if sys.platform == "linux":
    os.environ.setdefault("PYOPENGL_PLATFORM", "egl")

import OpenGL  # noqa: E402

OpenGL.ERROR_CHECKING = False  # It would follow every call.

import pyrender  # noqa: E402

# OpenGL's camera looks down its -z, with y up.
OPENGL_TO_OPENCV = np.diag([1.0, -1.0, -1.0, 1.0])


def camera_of(matrix: np.ndarray, near: float, far: float) -> Any:
    """From OpenCV's matrix, whose pixel centres are at integers; OpenGL's are at halves."""
    (fx, _, cx), (_, fy, cy) = matrix[:2]
    return pyrender.IntrinsicsCamera(fx, fy, cx + 0.5, cy + 0.5, near, far)


def both_ways(faces: np.ndarray) -> np.ndarray:
    """pyrender always culls back faces from a segmentation."""
    return np.vstack([faces, faces[:, ::-1]])
