"""The operator's keyboard and gamepad, in a process that works while the policy is hung."""

from uwsim.hardware.console.service import serve

__all__ = ["serve"]
