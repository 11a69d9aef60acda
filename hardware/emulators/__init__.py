"""The real robots' interfaces, backed by the simulator in real time; see docs/emulators.md."""

from uwsim.hardware.emulators.emulator import Emulator

__all__ = ["Emulator"]
