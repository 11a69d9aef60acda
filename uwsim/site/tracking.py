"""The site file's `hardware.tracking` key."""

import dataclasses
import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from uwsim.cameras.lens import Lens
from uwsim.cameras.mount import camera_axes
from uwsim.errors import InputError, check_choice, check_field, check_numbers
from uwsim.scene.shapes import rotation
from uwsim.settings import updated
from uwsim.site.values import Source, check_source
from uwsim.water import Triple

MAX_CAMERAS = 4
CORNERS = {"ne": (1, 1), "nw": (-1, 1), "sw": (-1, -1), "se": (1, -1)}  # East is x, north is y.
DETECTORS = ("color", "brightest")
COLORS = {"magenta": (255, 30, 200), "red": (240, 25, 25)}
_LEAST_CHROMA = 60  # Of 255, between a colour's strongest channel and its weakest.


@dataclasses.dataclass(frozen=True)
class FixedCamera:
    """A camera above the water or under it. `uwsim calibrate tracking` finds its pose.

    Attributes:
        source: Its OpenCV source.
        position: In the world frame: from the middle of the pool's floor, z up, m.
        heading, tilt, roll: Anticlockwise from x, down, and right side down, rad.
        pixels: For calibration, the column and row at which it sees each landmark, by name.
    """

    source: Source | None = None
    lens: Lens | None = None
    position: Triple | None = None
    heading: float = 0.0
    tilt: float = 0.0
    roll: float = 0.0
    pixels: Any = dataclasses.field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        check_source(self, "source")
        if self.lens is not None and not isinstance(self.lens, Lens):
            if not isinstance(self.lens, Mapping) or self.lens.keys() <= {"port_index"}:
                raise InputError("a lens needs its width, height, fx, fy, cx and cy")
            object.__setattr__(self, "lens", Lens.from_fov(1, 1, 1.0).updated(self.lens))
        if self.position is not None:
            check_field(self, "position", (3,), low=-100, high=100)
        for name in ("heading", "tilt", "roll"):
            check_field(self, name, low=-2 * math.pi, high=2 * math.pi)
        object.__setattr__(self, "pixels", _points("pixels", self.pixels, 2))

    @property
    def camera_to_world(self) -> np.ndarray:
        return camera_axes(self.heading, self.tilt) @ rotation("z", self.roll)


@dataclasses.dataclass(frozen=True)
class Ball:
    """What the cameras look for on the vehicle.

    Attributes:
        color: A name, or red, green and blue from 0 to 255.
        radius: m.
        position: Of its centre, in the vehicle's frame, m.
    """

    color: Any = "magenta"
    radius: float = 0.035
    position: Triple = (0.0, 0.0, 0.13)

    def __post_init__(self) -> None:
        if isinstance(self.color, str):
            check_choice("Ball.color", self.color, [*COLORS, "[red, green, blue]"])
            object.__setattr__(self, "color", COLORS.get(self.color, self.color))
        check_field(self, "color", (3,), low=0, high=255)
        if np.ptp(self.color) < _LEAST_CHROMA:
            raise InputError(
                f"Ball.color {list(self.color)} is too grey or dark to find; "
                "give a vivid colour, as red, green and blue from 0 to 255"
            )
        check_field(self, "radius", low=0.005, high=0.5)
        check_field(self, "position", (3,), low=-2, high=2)


@dataclasses.dataclass(frozen=True)
class Tracking:
    """Fixed cameras that follow the ROV. With none, there is no tracking.

    Attributes:
        cameras: By name. New ones replace all of the old.
        latency: From a camera's exposure to its frame's arrival, s.
        detector: "color", "brightest" for a lamp at night, or "module:function".
        landmarks: For calibration, the positions of points besides the pool's corners, by name, m.
    """

    cameras: Any = dataclasses.field(default_factory=dict, hash=False)
    latency: float = 0.1
    ball: Ball = dataclasses.field(default_factory=Ball)
    detector: str = "color"
    landmarks: Any = dataclasses.field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        entries = _by_name("cameras", self.cameras, "{north: {source: 0}, south: {source: 1}}")
        if len(entries) > MAX_CAMERAS:
            raise InputError(f"tracking takes at most {MAX_CAMERAS} cameras, not {len(entries)}")
        cameras = {name: _as_camera(name, entry) for name, entry in entries.items()}
        object.__setattr__(self, "cameras", cameras)
        check_field(self, "latency", low=0, high=1)
        if not re.fullmatch(r"[\w.]+:[\w.]+", str(self.detector)):
            check_choice("detector", self.detector, [*DETECTORS, "module:function"])
        object.__setattr__(self, "landmarks", _points("landmarks", self.landmarks, 3))


def _as_camera(name: str, entry: Any) -> FixedCamera:
    if not re.fullmatch(r"[\w-]+", name):  # Files are named after it.
        raise InputError(f"name a tracking camera with letters, digits, _ and -, not {name!r}")
    try:
        return updated(FixedCamera(), entry, "camera")
    except InputError as error:
        raise InputError(f"hardware.tracking.cameras.{name}: {error}") from None


def _points(key: str, value: Any, size: int) -> dict[str, tuple[float, ...]]:
    entries = _by_name(key, value, f"{{drain: {[0] * size}}}").items()
    return {n: tuple(check_numbers(f"{key}.{n}", point, (size,)).tolist()) for n, point in entries}


def _by_name(key: str, value: Any, example: str) -> dict[str, Any]:
    if isinstance(value, list | tuple) and not value:
        return {}
    if not isinstance(value, Mapping):
        raise InputError(f"tracking's {key} go by name, as in {example}, not {value!r}")
    return {str(name): entry for name, entry in value.items()}
