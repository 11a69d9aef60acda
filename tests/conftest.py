import ctypes.util
import os
from pathlib import Path

import pytest

# MuJoCo reads this on import. Only the comparisons with its own renderer need OpenGL.
HAS_EGL = ctypes.util.find_library("EGL") is not None
if HAS_EGL:
    os.environ.setdefault("MUJOCO_GL", "egl")


@pytest.fixture
def opengl():
    if not HAS_EGL and not os.environ.get("CI"):
        pytest.skip("mujoco.Renderer needs EGL")


@pytest.fixture
def toy(monkeypatch):
    """The id of a task that trains in seconds, as a user would name one of their own."""
    monkeypatch.syspath_prepend(Path(__file__).parent)
    return "toy_task:Point-v0"
