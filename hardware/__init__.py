"""The robot interface's real side. It has run against its emulators only."""

import importlib
from typing import TYPE_CHECKING, Any

# Loaded on first use, as each worker process imports this package.
_MODULE_OF = {
    "DeviceError": "errors",
    "Emulator": "emulators",
    "RealBravoEnv": "bravo_env",
    "RealROVEnv": "rov_env",
    "Recording": "recording",
    "ReplayEnv": "recording",
    "SafetyStop": "errors",
}
__all__ = [
    "DeviceError",
    "Emulator",
    "RealBravoEnv",
    "RealROVEnv",
    "Recording",
    "ReplayEnv",
    "SafetyStop",
]

if TYPE_CHECKING:
    from uwsim.hardware.bravo_env import RealBravoEnv
    from uwsim.hardware.emulators import Emulator
    from uwsim.hardware.errors import DeviceError, SafetyStop
    from uwsim.hardware.recording import Recording, ReplayEnv
    from uwsim.hardware.rov_env import RealROVEnv


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
