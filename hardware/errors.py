"""The errors of a real robot."""


class DeviceError(OSError):
    """A robot or a camera cannot be reached, or has failed. The message names the cause."""


class SafetyStop(DeviceError):
    """The robot is at neutral and locked, and stays so until it is enabled."""
