"""Where the vehicle and the objects start."""

import math
from typing import NamedTuple

import numpy as np

from uwsim.errors import InputError
from uwsim.scene.place import Place
from uwsim.scene.shapes import rotation
from uwsim.site import Site

SMALLEST_PLACE = (2.4, 1.2, 0.6)  # Length, width and depth of water, m.
_GAP = 0.14  # Between objects, so that an open claw fits round any of them, m.
_WALL_GAP = 0.25
_TRIES = 64


class Layout(NamedTuple):
    rov_position: np.ndarray
    rov_heading: float
    object_positions: np.ndarray  # (objects, 2)
    object_headings: np.ndarray


def check_room(place: Place, radii: np.ndarray) -> None:
    """Refuse a place in which objects of these radii might find no room."""
    place.check_size(*SMALLEST_PLACE)
    width = np.ptp(place.bounds[:, 1])
    if radii.max() > min(0.5, width / 2 - 0.05):
        raise InputError(
            f"an object {2 * radii.max():.2f} m across is too large for this task, which takes up "
            f"to {min(1.0, width - 0.1):.2f} m; check its units or give a smaller size"
        )


def draw_layout(place: Place, radii: np.ndarray, random: np.random.Generator) -> Layout:
    """The vehicle at either end, facing objects that are all in its view."""
    half_length, half_width = np.minimum(place.bounds[1], (2.0, 1.0))
    positions = _scatter(np.array([half_length, half_width]), radii, random)
    along, across, height, aim, end = random.random(5)
    rov = np.array(
        [
            max((positions[:, 0] - radii).min() - 0.8 - 0.3 * along, 0.3 - half_length),
            positions[:, 1].mean() / 2 + (across - 0.5) * 0.4 * half_width,
            min(0.33 + 0.22 * height, place.surface_height - 0.2),
        ]
    )
    bearings = np.arctan2(*(positions - rov[:2]).T[::-1])
    heading = (bearings.min() + bearings.max()) / 2 + (aim - 0.5) * 0.25
    if end < 0.5:
        rov[:2], positions, heading = -rov[:2], -positions, heading + math.pi
    return Layout(rov, heading, positions, random.uniform(-math.pi, math.pi, len(radii)))


def nearest_to_center_first(site: Site, layout: Layout, heights: np.ndarray) -> np.ndarray:
    """The objects' order by how near they lie to the middle of the top camera's picture."""
    mount = site.cameras.top
    to_world = rotation("z", layout.rov_heading) @ rotation("y", site.rov.autopilot.pitch)
    in_body = (np.c_[layout.object_positions, heights] - layout.rov_position) @ to_world
    pixels = mount.lens.project((in_body - mount.position) @ mount.camera_to_body)
    middle = np.array([mount.lens.width - 1, mount.lens.height - 1]) / 2
    return np.linalg.norm(pixels - middle, axis=1).argsort()


def _scatter(half: np.ndarray, radii: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The first of many tries in which the objects keep apart. Later tries spread wider."""
    room = np.maximum(half - _WALL_GAP - radii[:, None], 0)
    center = np.array([0.35 * half[0], 0])
    spread = np.minimum((0.25, 0.36), 0.36 * half) * np.geomspace(1, 5, _TRIES)[:, None, None]
    spread[: _TRIES // 4] = spread[0]
    tries = np.clip(center + spread * random.uniform(-1, 1, (_TRIES, len(radii), 2)), -room, room)
    tries[..., 0] = np.maximum(tries[..., 0], radii + 0.8 - half[0])
    apart = np.linalg.norm(tries[:, :, None] - tries[:, None], axis=-1) - radii - radii[:, None]
    gaps = (apart + np.diag(np.full(len(radii), np.inf))).min(axis=(1, 2))
    best = np.minimum(gaps, _GAP).argmax()
    if gaps[best] < 0:
        raise InputError("the objects are too large to lie apart on this floor; use fewer")
    return tries[best]
