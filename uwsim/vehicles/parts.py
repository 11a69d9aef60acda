"""Parts that open-frame vehicles are drawn from."""

import math

import numpy as np
from numpy.typing import ArrayLike

from uwsim.cameras.mount import CameraMount
from uwsim.physics.thrusters import Thruster
from uwsim.scene import shapes
from uwsim.scene.normals import surface_from_triangles
from uwsim.scene.shapes import aim, lathe, placed, rod
from uwsim.scene.surface import Surface

CORNERS = [(1, -1), (1, 1), (-1, -1), (-1, 1)]  # Front right and left, then rear right and left.

BLACK, GREY, STEEL = (0.14, 0.14, 0.15), (0.30, 0.31, 0.33), (0.72, 0.74, 0.76)
GLASS, LENS = (0.04, 0.06, 0.09), (0.12, 0.22, 0.42)
_LED, _YELLOW = (1.0, 0.98, 0.88), (0.98, 0.80, 0.10)


def prism(corners: ArrayLike, bottom: float, top: float, bevel: float, color: ArrayLike) -> Surface:
    """A convex outline, anticlockwise in x and y, raised with flat faces and bevelled edges."""
    loop = np.asarray(corners, float)
    middle = loop.mean(axis=0)
    inset = 1 - 2 * bevel / np.ptp(loop, axis=0)
    levels = [(0, bottom), (inset, bottom), (1, bottom + bevel)]
    levels += [(1, top - bevel), (inset, top), (0, top)]
    rings = [np.insert(middle + (loop - middle) * size, 2, z, axis=1) for size, z in levels]
    solid = shapes.skin(np.array(rings))
    return surface_from_triangles(solid.vertices, solid.faces, math.radians(20), colors=color)


def block(low: ArrayLike, high: ArrayLike, color: ArrayLike, bevel: float = 0.0) -> Surface:
    """A box between two corners."""
    (x0, y0, z0), (x1, y1, z1), b = np.asarray(low), np.asarray(high), bevel
    near = [(x0, y0 + b), (x0 + b, y0), (x1 - b, y0), (x1, y0 + b)]
    far = [(x1, y1 - b), (x1 - b, y1), (x0 + b, y1), (x0, y1 - b)]
    return prism(near + far, z0, z1, bevel, color)


def ducted(thruster: Thruster, radius: float, duct: ArrayLike, blades: ArrayLike) -> Surface:
    """A thruster in place, with its motor at the intake and a three-bladed propeller."""
    nozzle = [(0.88, -0.5), (0.98, 0.1), (1.0, 0.42), (0.9, 0.5), (0.8, 0.2), (0.84, -0.5)]
    motor = [(0, -0.9), (0.3, -0.45), (0.4, -0.1), (0.4, 0.65), (0.25, 1.0), (0, 1.1)]
    span = [(reach, 0, -0.2) for reach in (0.3, 0.62, 0.79)]
    chords = [(chord, 0.025) for chord in (0.2, 0.36, 0.16)]
    blade = shapes.sweep(span, chords, blades, sides=4, across=(0, 0.85, 0.5))
    vane = rod((0, 0.35, 0.35), (0, 0.85, 0.35), 0.06, BLACK, 3)
    third = shapes.merge([blade, vane])
    thirds = [placed(third, matrix=shapes.rotation("z", 2 * np.pi * k / 3)) for k in range(3)]
    whole = shapes.merge([lathe([*nozzle, nozzle[0]], 14, duct), lathe(motor, 7, GREY), *thirds])
    return placed(whole, thruster.position, radius * aim(thruster.direction))


def lamp(position: ArrayLike, direction: ArrayLike, radius: float) -> Surface:
    """Its light is at `position`, just ahead of its face."""
    housing = [(0, -3.4), (0.85, -3.4), (1, -1), (1, -0.1), (0.8, -0.1)]
    reflector, led = [(0.8, -0.1), (0.6, -0.25)], [(0.6, -0.25), (0, -0.15)]
    body = lathe(housing + reflector + led, 8, [BLACK] * 5 + [STEEL] * 2 + [_LED] * 2)
    return placed(body, position, radius * aim(direction))


def camera(mount: CameraMount, radius: float) -> Surface:
    """A bullet camera, four radii long, which ends just behind its viewpoint."""
    case, lens = [(0, -4), (1, -4), (1, -0.15), (0.7, -0.15)], [(0.7, -0.15), (0, -0.05)]
    body = lathe(case + lens, 10, [GREY] * 4 + [LENS] * 2)
    return placed(body, mount.position, radius * mount.camera_to_body)


def tether_stub(point: np.ndarray, radius: float) -> Surface:
    """A plug, and enough cable to show which way it leaves."""
    route = point + radius * np.array([(0, 0, 0), (-9, 0, 4), (-20, 0, 10), (-36, 0, 16)])
    cable = shapes.sweep(shapes.spline(route, 6), radius, _YELLOW, sides=5)
    return shapes.merge([rod(2 * point - route[1], point, 2.4 * radius, STEEL, 6), cable])
