"""What the Bravo looks like: black anodised drums and tubes, with bright rings at the joints."""

import functools

import numpy as np
from numpy.typing import ArrayLike

from uwsim.scene import shapes
from uwsim.scene.shapes import aim, blob, lathe, placed, rod, sweep
from uwsim.scene.surface import Surface
from uwsim.vehicles import bravo
from uwsim.vehicles import bravo_data as data

_BLACK, _GREY, _STEEL = (0.11, 0.115, 0.13), (0.27, 0.28, 0.31), (0.74, 0.76, 0.78)
_BLUE, _RUBBER = (0.08, 0.42, 0.85), (0.20, 0.20, 0.21)
_SIDES = 18
_OFFSET = data.DH_TABLE[3, 2]  # Between each bending axis and the rolling ones beside it.


@functools.cache
def bravo_surfaces() -> dict[str, Surface]:
    """The surface of each of `bravo.BODIES`, by name, in that body's frame."""
    turret = _shoulder(-0.042, data.DH_TABLE[1, 2], data.DH_TABLE[1, 1], 0.045)
    forearm = _shoulder(-0.090, _OFFSET, data.DH_TABLE[4, 1], 0.040)
    hand = [
        _housing((0, 0, -0.090), (0, 0, -0.168), 0.040),
        placed(lathe([(0.034, 0.168), (0.024, 0.196)], _SIDES, _GREY), matrix=aim((0, 0, -1))),
    ]
    left = _finger()
    parts = [_mount(), turret, _upper_arm(), _knuckle(), forearm, _knuckle(), hand, _palm()]
    parts += [left, [shapes.mirrored(part) for part in left]]
    return {
        name: shapes.merge(each, specular=0.55, shininess=0.5)
        for name, each in zip(bravo.BODIES, parts, strict=True)
    }


def _housing(start: ArrayLike, end: ArrayLike, radius: float) -> Surface:
    """A chamfered can, with a blue ring and a steel rim at its far end."""
    span = np.subtract(end, start)
    length = float(np.linalg.norm(span))
    ring, rim = length - 0.011, length - 0.005
    can = [(0, 0), (radius - 0.004, 0), (radius, 0.004), (radius, ring)]
    trim = [(radius, ring), (radius, rim), (radius, rim), (radius - 0.002, length), (0, length)]
    colors = [_BLACK] * 4 + [_BLUE] * 2 + [_STEEL] * 3
    return placed(lathe(can + trim, _SIDES, colors), start, aim(span))


def _drum(center: ArrayLike, axis: ArrayLike, radius: float) -> Surface:
    """A bending joint's motor, with a ringed cap on each side."""
    half = 0.88 * radius
    cap = [(radius, half - 0.004), (radius - 0.004, half), (0.7 * radius, half)]
    cap += [(0.7 * radius, half), (0.58 * radius, half), (0.58 * radius, half), (0, half + 0.002)]
    colors = [_BLACK] * 3 + [_STEEL] * 2 + [_GREY] * 2
    profile = [(r, -z) for r, z in cap[::-1]] + cap
    return placed(lathe(profile, _SIDES, colors[::-1] + colors), center, aim(axis))


def _mount() -> list[Surface]:
    """The base's motor on a bolted plate, and the connectors behind. Its frame has z down."""
    floor = data.DH_TABLE[0, 1]
    plate = blob((-0.02, 0, floor - 0.004), (0.075, 0.058, 0.004), _GREY, 12, 8)
    bolts = [
        rod((x, y, floor - 0.007), (x, y, floor - 0.013), 0.005, _STEEL, 6)
        for x in (-0.078, 0.038)
        for y in (-0.044, 0.044)
    ]
    plugs = [rod((-0.08, y, 0), (-0.102, y, 0), 0.009, _STEEL, 8) for y in (-0.015, 0.015)]
    motor = _housing((0, 0, floor - 0.006), (0, 0, -0.042), 0.045)
    return [
        plate,
        motor,
        blob((-0.04, 0, 0.003), (0.046, 0.034, 0.032), _BLACK, 12, 5),
        *bolts,
        *plugs,
    ]


def _shoulder(start: float, x: float, z: float, radius: float) -> list[Surface]:
    """A neck from a rolling joint at `start` along z, to the drum of a bending one at (x, z)."""
    path = [(0, 0, start), (0, 0, start - 0.012), (0.3 * x, 0, (start + z) / 2 - 0.008), (x, 0, z)]
    radii = radius * np.array([[0.98], [0.98], [0.84], [0.72]])
    return [sweep(path, radii, _BLACK, _SIDES), _drum((x, 0, z), (0, 1, 0), radius)]


def _upper_arm() -> list[Surface]:
    """The tube is set to one side, so that the forearm can fold against it."""
    length, side = data.DH_TABLE[2, 2], 0.04
    root = [(0, 0.012, 0), (0.022, 0.033, 0), (0.052, side, 0), (0.07, side, 0)]
    radii = [[0.030], [0.036], [0.039], [0.039]]
    tip = [(length - x, y, z) for x, y, z in root]
    return [
        *(sweep(path, radii, _BLACK, _SIDES, across=(0, 0, 1)) for path in (root, tip)),
        _housing((length / 2 + 0.005, side, 0), (0.066, side, 0), 0.04),
        _housing((length / 2 - 0.005, side, 0), (length - 0.066, side, 0), 0.04),
        _drum((length, 0, 0), (0, 0, 1), 0.044),
    ]


def _knuckle() -> list[Surface]:
    """What a bending joint carries: the motor of the next rolling one."""
    return [
        blob((_OFFSET - 0.004, -0.012, 0), (0.042, 0.046, 0.034), _BLACK, 16, 2.5),
        _housing((_OFFSET, -0.022, 0), (_OFFSET, -0.090, 0), 0.040),
    ]


def _palm() -> list[Surface]:
    """The gearbox that the fingers slide out of, in the flange's frame."""
    theta, _, length, _ = data.DH_TABLE[-1]
    center = data.PALM_CENTER + np.array([length, 0, 0])
    case = blob(center, data.PALM_HALF_SIZE, _BLACK, 16, 8)
    return [placed(case, matrix=shapes.rotation("z", theta))]


def _finger() -> list[Surface]:
    """The left one: a tapered steel blade with a rubber pad, on a rack."""
    length, thickness, width = data.FINGER_LENGTH, data.FINGER_THICKNESS, data.FINGER_WIDTH
    x = np.array([-length - 0.022, -length, -0.04, -0.008, 0.0])
    half = np.c_[thickness * np.array([0.42, 0.42, 0.42, 0.32, 0.16]), np.full(5, width / 2)]
    half[-1, 1] *= 0.8
    blade = sweep(np.c_[x, half[:, 0] + 0.002, 0 * x], half, _STEEL, 12, squareness=8)
    pad = blob((-length / 2, 0.0015, 0), (length / 2, 0.0015, width / 2 - 0.001), _RUBBER, 8, 10)
    racks = [
        rod((-length - 0.014, -0.056, z), (-length - 0.014, 0.008, z), 0.005, _STEEL, 8)
        for z in (-0.009, 0.009)
    ]
    return [blade, pad, *racks]
