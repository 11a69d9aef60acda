"""A Blue Robotics BlueROV2 Heavy, in a forward-left-up frame at its centre of mass.

Mass, inertia, hydrodynamics and thruster layout are from von Benzon et al. 2022, "An Open-Source
Benchmark Simulator: Control of a BlueROV2 Underwater Robot", JMSE 10:1898, Table A1. The shape and
the places of cameras, lamps and claw are our estimates.
"""

import functools
import math

import mujoco
import numpy as np

from uwsim.cameras.lens import Lens
from uwsim.cameras.mount import CameraMount
from uwsim.control.autopilot import Autopilot
from uwsim.physics.hydro import Hydro
from uwsim.physics.thrusters import Thruster
from uwsim.scene import shapes
from uwsim.scene.shapes import aim, lathe, placed, rod
from uwsim.scene.surface import Surface
from uwsim.vehicles import claw, parts
from uwsim.vehicles.model import Mount, VehicleModel
from uwsim.vehicles.parts import BLACK, CORNERS, GLASS, GREY, LENS, STEEL, block

_MASS = 13.5
# The paper's vehicle is 1 N heavy. An owner takes lead off until a dead one comes up.
_SPARE_BUOYANCY = 0.03  # kg.
_FRAME = np.array([(-0.2285, -0.2875, -0.179), (0.2285, 0.2875, 0.075)])
_GRASP = np.array([0.42, 0.0, -0.19])  # Low enough for the fingers to reach the floor first.
_CLAW_TUBE = np.array([(0.02, 0, -0.172), _GRASP + claw.GEARBOX_BACK])
_BLUE, _CYAN = (0.05, 0.42, 0.80), (0.10, 0.58, 0.88)

# The level ones, then the upright ones.
_THRUSTERS = (
    *(Thruster((0.156 * x, 0.111 * y, -0.085), (x, -y, 0)) for x, y in CORNERS),
    *(Thruster((0.12 * x, 0.218 * y, 0), (0, 0, 1)) for x, y in CORNERS),
)


@functools.cache
def _look() -> Surface:
    model = BLUEROV2_HEAVY
    thrusters = [parts.ducted(each, 0.049, BLACK, _BLUE) for each in _THRUSTERS[1::2]]
    lamp = parts.lamp(model.lamp_positions[0], model.lamp_directions[0], 0.018)
    left = shapes.merge([*_side(), *thrusters, lamp])
    top = [
        parts.camera(model.cameras["top"], 0.016),
        rod((0.17, 0, 0.05), (0.24, 0, 0.13), 0.006, BLACK, 6),
        parts.tether_stub(model.tether_point, 0.004),
    ]
    whole = [*_tubes(), *top, left, shapes.mirrored(left)]
    return shapes.merge(whole, specular=0.35, shininess=0.5)


def _side() -> list[Surface]:
    """The left side panel, with its thruster guard, decks and foam."""
    panel = [
        [(-0.2285, 0.005), (0.2285, 0.005), (0.19, 0.05), (-0.19, 0.05)],
        [(-0.19, -0.179), (0.19, -0.179), (0.2285, -0.14), (-0.2285, -0.14)],
        [(0.2, -0.14), (0.2285, -0.14), (0.2285, 0.005), (0.2, 0.005)],
        [(-0.2285, -0.14), (-0.2, -0.14), (-0.2, 0.005), (-0.2285, 0.005)],
        [(-0.06, -0.14), (0.06, -0.14), (0.03, 0.005), (-0.03, 0.005)],
    ]
    upright = shapes.rotation("x", math.pi / 2)
    panels = [placed(parts.prism(bar, -0.169, -0.159, 0, BLACK), matrix=upright) for bar in panel]
    rim = [(0.205, 0.165), (0.198, 0.24), (0.15, 0.279), (0.06, 0.279)]
    route = np.insert([*rim, *np.multiply(rim[::-1], (-1, 1))], 2, 0.012, axis=1)
    guard = shapes.sweep(shapes.spline(route, 15), (0.007, 0.011), BLACK, 4, across=(0, 0, 1))
    fairing = np.array([(0.03, 0.062), (0.2, 0.062), (0.212, 0.1), (0.18, 0.158), (0.03, 0.158)])
    foam = parts.prism(fairing, -0.004, 0.075, 0.014, _CYAN)
    return [
        *panels,
        guard,
        foam,
        placed(foam, matrix=np.diag([-1.0, 1, 1])),
        block((-0.02, 0.165, 0.006), (0.02, 0.279, 0.018), BLACK),
        block((-0.19, 0.05, -0.016), (0.19, 0.16, -0.004), BLACK),
        block((-0.11, 0, -0.177), (0.11, 0.16, -0.167), BLACK),
        *(rod((x, 0.111, -0.04), (x, 0.111, -0.01), 0.012, BLACK, 5) for x in (0.156, -0.156)),
    ]


def _tubes() -> list[Surface]:
    """The electronics behind their dome, and the battery under them."""
    runs = [
        ([(0, -0.185), (0.057, -0.185), (0.057, -0.16)], _BLUE),
        ([(0.056, -0.16), (0.056, 0.15)], (0.42, 0.50, 0.56)),
        ([(0.058, 0.15), (0.058, 0.175), (0.048, 0.175)], _BLUE),
        ([(0.048, 0.175), (0.043, 0.196), (0.03, 0.213), (0.014, 0.222)], GLASS),
        ([(0.014, 0.222), (0, 0.224)], LENS),
    ]
    profile = [row for rows, _ in runs for row in rows]
    electronics = lathe(profile, 16, [color for rows, color in runs for _ in rows])
    clamps = [rod((x, 0, 0.012), (x + 0.02, 0, 0.012), 0.061, BLACK, 16) for x in (-0.08, 0.06)]
    return [
        placed(electronics, (0, 0, 0.012), aim((1, 0, 0))),
        *clamps,
        rod((-0.14, 0, -0.122), (0.14, 0, -0.122), 0.044, GREY, 12),
        rod((-0.155, 0, -0.122), (0.155, 0, -0.122), 0.04, _BLUE, 12),
        rod(_CLAW_TUBE[0], _CLAW_TUBE[1], 0.01, STEEL, 8),
    ]


BLUEROV2_HEAVY = VehicleModel(
    name="bluerov2_heavy",
    mass=_MASS,
    center_of_mass=np.zeros(3),
    inertia=np.diag([0.26, 0.23, 0.37]),
    hydro=Hydro(
        volume=(_MASS + _SPARE_BUOYANCY) / Autopilot.density,
        center_of_buoyancy=(0, 0, 0.01),
        added_mass=(6.36, 7.12, 18.68, 0.189, 0.135, 0.222),
        linear_damping=(13.7, 0, 33.0, 0, 0.8, 0),
        quadratic_damping=(141, 217, 190, 1.19, 0.47, 1.5),
    ),
    thrusters=_THRUSTERS,
    contacts=(
        {
            "type": mujoco.mjtGeom.mjGEOM_BOX,
            "pos": _FRAME.mean(axis=0),
            "size": np.ptp(_FRAME, axis=0) / 2,
        },
        {"type": mujoco.mjtGeom.mjGEOM_CAPSULE, "fromto": _CLAW_TUBE.ravel(), "size": [0.01, 0, 0]},
    ),
    bounds=_FRAME + np.array([(0, 0, -0.003), (0.11, 0, 0)]),
    look=_look,
    # A current of 0.4 m/s drags 28 N from ahead and 35 N from the side.
    autopilot=Autopilot(0, yaw_rate=1.0, climb_rate=0.4, forward_thrust=60, lateral_thrust=60),
    cameras={
        "front": CameraMount((0.226, 0, 0.012), 0, Lens.from_fov(640, 480, math.radians(110))),
        "top": CameraMount(
            (0.265, 0, 0.115),
            math.radians(42),
            Lens.from_fov(640, 480, math.radians(120), fisheye=True),
        ),
    },
    lamp_positions=np.array([(0.235, 0.19, -0.15), (0.235, -0.19, -0.15)]),
    lamp_directions=np.array([(1.0, 0, 0)] * 2),
    lamp_beam_angle=math.radians(135),
    tether_point=np.array([-0.225, 0, 0.028]),
    claw=Mount(_GRASP, np.eye(3)),
)
