"""An open-frame light work-class ROV of our own design, large enough to carry a Bravo 7.

The frame is forward-left-up, at its centre of mass. Every figure is an estimate: no such vehicle
exists. Its inertia is that of a solid box of its size. As water passes through the frame, its added
mass and quadratic drag are two thirds of that box's.
"""

import functools
import math

import mujoco
import numpy as np

from uwsim.cameras.lens import Lens
from uwsim.cameras.mount import CameraMount
from uwsim.control.autopilot import Autopilot
from uwsim.physics.hydro import Hydro
from uwsim.physics.thrusters import ThrustCurve, Thruster
from uwsim.scene import shapes
from uwsim.scene.shapes import rod
from uwsim.scene.surface import Surface
from uwsim.vehicles import parts
from uwsim.vehicles.model import Mount, VehicleModel
from uwsim.vehicles.parts import BLACK, CORNERS, GREY, STEEL, block

_MASS = 110.0
_BOUNDS = np.array([(-0.5, -0.39, -0.25), (0.5, 0.39, 0.25)])
_ORANGE, _WHITE = (0.97, 0.42, 0.07), (0.88, 0.89, 0.88)

# Opposite corners of the foam, which has notches for the upright thrusters.
_FOAM = [
    ((-0.46, -0.18, 0.11), (0.46, 0.18, 0.25)),
    ((-0.16, -0.385, 0.11), (0.16, 0.385, 0.24)),
    ((0.38, -0.385, 0.11), (0.5, 0.385, 0.24)),
    ((-0.5, -0.385, 0.11), (-0.38, 0.385, 0.24)),
]

_CURVE = ThrustCurve(forward=250, reverse=200, dead_band=0.02)
_THRUSTERS = tuple(
    Thruster(position, direction, _CURVE, time_constant=0.12, diameter=0.16)
    for position, direction in [
        *(((0.34 * x, 0.23 * y, -0.02), (1, -x * y, 0)) for x, y in CORNERS),
        *(((0.27 * x, 0.28 * y, 0.18), (0, 0, 1)) for x, y in CORNERS),
    ]
)


@functools.cache
def _look() -> Surface:
    thrusters = [parts.ducted(each, 0.095, BLACK, STEEL) for each in _THRUSTERS[1::2]]
    lamp = parts.lamp(CARRIER.lamp_positions[0], CARRIER.lamp_directions[0], 0.032)
    left = shapes.merge([*_side(), *thrusters, lamp])
    whole = [
        *(block(*corners, _ORANGE, bevel=0.022) for corners in _FOAM),
        *(block((x, -0.37, -0.248), (x + 0.05, 0.37, -0.22), GREY) for x in (-0.49, -0.2, 0.15)),
        block((0.44, -0.37, -0.248), (0.49, 0.37, -0.22), GREY),
        block((0.32, -0.1, -0.25), (0.5, 0.1, -0.215), STEEL, bevel=0.006),  # The arm's plate.
        rod((-0.25, 0, -0.12), (0.25, 0, -0.12), 0.095, STEEL, 16),
        *(rod((x, 0, -0.12), (x + 0.04, 0, -0.12), 0.102, BLACK, 16) for x in (-0.28, 0.24)),
        *(parts.camera(mount, 0.028) for mount in CARRIER.cameras.values()),
        rod((0.42, 0, 0.24), (0.675, 0, 0.29), 0.012, GREY, 6),
        rod((0.485, 0.38, -0.17), (0.55, 0.385, -0.2), 0.012, GREY, 6),
        parts.tether_stub(CARRIER.tether_point, 0.008),
        left,
        shapes.mirrored(left),
    ]
    return shapes.merge(whole, specular=0.35, shininess=0.5)


def _side() -> list[Surface]:
    """The left frame: two rails, the posts between them and a bumper round the foam."""
    posts = [(-0.5, -0.45), (-0.13, -0.08), (0.08, 0.13), (0.45, 0.5)]
    return [
        block((-0.5, 0.365, -0.25), (0.5, 0.39, -0.18), _WHITE, bevel=0.006),
        block((-0.5, 0.365, 0.06), (0.5, 0.39, 0.115), _WHITE, bevel=0.006),
        *(block((start, 0.368, -0.19), (end, 0.387, 0.07), _WHITE) for start, end in posts),
        rod((-0.4, 0.38, 0.18), (0.4, 0.38, 0.18), 0.01, BLACK, 6),
        rod((0.48, 0.38, 0.09), (0.52, 0.31, 0.09), 0.012, GREY, 6),
        *(rod((x, 0.23, 0.07), (x, 0.17, 0.12), 0.02, BLACK, 5) for x in (-0.34, 0.34)),
    ]


_LAMP_TILT = math.radians(65)
CARRIER = VehicleModel(
    name="carrier",
    mass=_MASS,
    center_of_mass=np.zeros(3),
    inertia=np.diag([7.9, 11.5, 14.7]),
    hydro=Hydro(
        volume=_MASS / Autopilot.density,
        center_of_buoyancy=(0, 0, 0.1),
        added_mass=(71, 109, 225, 2.6, 7.4, 1.0),
        linear_damping=(15, 20, 40, 3, 4, 3),
        quadratic_damping=(136, 175, 276, 1.4, 3.1, 2.2),
    ),
    thrusters=_THRUSTERS,
    contacts=({"type": mujoco.mjtGeom.mjGEOM_BOX, "size": _BOUNDS[1]},),
    bounds=_BOUNDS,
    look=_look,
    autopilot=Autopilot(
        0,
        yaw_rate=0.6,
        climb_rate=0.3,
        forward_thrust=80,
        lateral_thrust=80,
        attitude_bandwidth=12,
        depth_bandwidth=8,
    ),
    cameras={
        # At a corner, so that it sees past the arm to the jaws.
        "front": CameraMount(
            (0.56, 0.37, -0.24),
            math.radians(60),
            Lens.from_fov(640, 480, math.radians(80)),
            heading=math.radians(-52),
        ),
        "top": CameraMount(
            (0.7, 0, 0.22),
            math.radians(72),
            Lens.from_fov(640, 480, math.radians(120), fisheye=True),
        ),
    },
    lamp_positions=np.array([(0.55, 0.31, 0.02), (0.55, -0.31, 0.02)]),
    lamp_directions=np.array([(math.cos(_LAMP_TILT), 0, -math.sin(_LAMP_TILT))] * 2),
    lamp_beam_angle=math.radians(120),
    tether_point=np.array([-0.1, 0, 0.28]),
    # Upside down under the nose, where nothing of the hull is ahead of it or below it.
    arm=Mount(np.array([0.38, 0, -0.25]), np.diag([1.0, -1, -1])),
)
