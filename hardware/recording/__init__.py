"""Recording real runs, and reading them back."""

import importlib
from typing import TYPE_CHECKING, Any

from uwsim.hardware.recording.reader import Recording
from uwsim.hardware.recording.recorder import Recorder

if TYPE_CHECKING:
    from uwsim.hardware.recording.replay_env import ReplayEnv

__all__ = ["Recorder", "Recording", "ReplayEnv"]


def __getattr__(name: str) -> Any:
    """`ReplayEnv` brings Numba with it, which the cameras' worker should not wait for."""
    if name != "ReplayEnv":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return importlib.import_module(f"{__name__}.replay_env").ReplayEnv
