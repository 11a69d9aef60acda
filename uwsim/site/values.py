"""Checks for the hardware's settings, where a misread value could move a robot."""

import os
from pathlib import Path
from typing import Any

from uwsim.errors import InputError

# As `cv2.VideoCapture` takes it: a device's number, a path, a URL or a GStreamer pipeline.
Source = int | str


def check_flags(settings: Any, *names: str) -> None:
    """The text "false" would otherwise count as true."""
    for name in names:
        if not isinstance(value := getattr(settings, name), bool):
            raise InputError(
                f"{type(settings).__name__}.{name} must be true or false, not {value!r}"
            )


def check_text(settings: Any, *names: str) -> None:
    """Each is None, or text. A path is stored as text."""
    for name in names:
        value = getattr(settings, name)
        if isinstance(value, os.PathLike) or (isinstance(value, str) and value.startswith("~")):
            object.__setattr__(settings, name, str(Path(value).expanduser()))
        elif value is not None and not (isinstance(value, str) and value.strip()):
            raise InputError(f"{type(settings).__name__}.{name} must be text, not {value!r}")


def check_source(settings: Any, name: str) -> None:
    value = getattr(settings, name)
    if type(value) in (int, str) and str(value).isdecimal():
        object.__setattr__(settings, name, int(value))
    else:
        check_text(settings, name)
