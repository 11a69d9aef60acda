"""The site file's `hardware.tracking` key."""

import dataclasses
from typing import Any


@dataclasses.dataclass(frozen=True)
class Tracking:
    """Fixed cameras that follow the ROV. With none, there is no tracking."""

    cameras: tuple[Any, ...] = ()
