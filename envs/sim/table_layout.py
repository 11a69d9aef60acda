"""Where objects lie on the bench: on an arc about the arm, each in a sector of its own."""

import math
from collections.abc import Sequence

import numpy as np

from uwsim.control.clearance import clearance
from uwsim.envs.sim.catalog import Catalog
from uwsim.envs.sim.parts.bench import Bench
from uwsim.errors import InputError
from uwsim.vehicles.bravo_data import MAX_OPENING, TURRET

_NEAREST, _FARTHEST = 0.40, 0.54  # From the base joint's axis, m.
_WIDEST = math.radians(75)  # To either side.
_LARGEST = 0.25  # The radius of an object that stays clear of the pedestal, m.
_GAP = 0.05  # Between an object and the edge of its sector, where there is room, m.


def draw_spots(radii: np.ndarray, randoms: Sequence[np.random.Generator]) -> np.ndarray:
    """(worlds, slots, 2) in the arm's base frame, for objects of these radii."""
    count = radii.shape[1]
    outward, aside, order = np.stack([each.random((3, count)) for each in randoms], axis=1)
    distances, half = _NEAREST + outward * (_FARTHEST - _NEAREST), _WIDEST / count
    play = np.maximum(half - np.arcsin((radii + _GAP) / distances), 0)
    bearings = (2 * order.argsort(axis=1) + 1) * half - _WIDEST + (2 * aside - 1) * play
    return TURRET[:2] + distances[..., None] * np.dstack([np.cos(bearings), np.sin(bearings)])


def check_table(bench: Bench, catalog: Catalog, count: int) -> None:
    """Raise unless every episode's objects lie on the table, clear of each other and the arm."""
    if count > len(catalog.names):
        raise InputError(
            f"object_count {count} needs as many kinds in objects, which has {len(catalog.names)}"
        )
    widest, largest = catalog.radii.argmax(), min(_LARGEST, _NEAREST * math.sin(_WIDEST / count))
    if catalog.radii[widest] > largest:
        raise InputError(
            f"{catalog.meshes[widest].name} is {2 * catalog.radii[widest]:.3g} m across, and with "
            f"object_count {count} the table has room for {2 * largest:.2f} m; check its units"
        )
    (low, high), side = bench.boxes[0], _FARTHEST * math.sin(_WIDEST)
    used = TURRET[:2] + np.array([(_NEAREST * math.cos(_WIDEST), -side), (_FARTHEST, side)])
    if (used[0] < low[:2]).any() or (used[1] > high[:2]).any():
        raise InputError(
            f"the table must reach from {used[0, 0]:.2f} to {used[1, 0]:.2f} m ahead of the arm's "
            f"base and {side:.2f} m to each side; change arm.table_size or arm.base_position"
        )
    tallest = catalog.extents[:, 2].argmax()
    filled = np.c_[used, (high[2], high[2] + catalog.extents[tallest, 2])]
    if clearance(bench.settings.home, MAX_OPENING, [filled]) < 0:
        raise InputError(
            f"{catalog.meshes[tallest].name}, {catalog.extents[tallest, 2]:.3g} m tall, could "
            "start inside the arm; check its units, or raise arm.home or arm.base_position"
        )
