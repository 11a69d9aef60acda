"""Recording real runs, and reading them back."""

from uwsim.hardware.recording.recorder import Recorder

__all__ = ["Recorder"]
