"""A QYSEA FIFISH V6-class ROV with its claw: figures, sensors and MuJoCo model.

The body frame is forward-left-up, with its origin at the centre of the hull's bounding box.
"""

import math

import mujoco
import numpy as np

from uwsim.cameras.lens import Lens
from uwsim.cameras.mount import CameraMount
from uwsim.control.autopilot import Autopilot
from uwsim.physics.hydro import Hydro
from uwsim.physics.thrusters import ThrustCurve, Thruster
from uwsim.scene.shapes import rotation
from uwsim.scene.surface import Surface
from uwsim.vehicles import claw
from uwsim.vehicles.model import BODY, Mount, VehicleModel

# Published for the V6 family.
SIZE = (0.383, 0.331, 0.143)  # Without claw and top camera, m.
TOP_SPEED = 1.5  # m/s.
FRONT_FIELD_OF_VIEW = math.radians(96)  # In water. The maker names no axis; we take the width.
LAMP_BEAM_ANGLE = math.radians(120)

FLIGHT_PITCH = math.radians(10)  # Nose down, as flown in UMI-Underwater.

# Everything below is an estimate.
MASS = 4.5  # The V6's published 3.9 kg and a claw.
MAX_THRUST = 20.0  # Of each thruster, N.
_FRESH_WATER_DENSITY = 998.0
_SPARE_BUOYANCY = 0.010  # kg, so that a dead vehicle comes up.

_HULL_MASS = MASS - len(claw.FINGERS) * claw.FINGER_MASS
_CENTER_OF_MASS = (0.0, 0.0, -0.004)
_INERTIA = (0.024, 0.048, 0.062)  # About the centre of mass, kg·m².
_LINEAR_SURGE_DRAG = 3.0
# What holds the two stern thrusters to the published top speed, less the fingers' share.
_QUADRATIC_SURGE_DRAG = (2 * MAX_THRUST - _LINEAR_SURGE_DRAG * TOP_SPEED) / TOP_SPEED**2
_QUADRATIC_SURGE_DRAG -= len(claw.FINGERS) * claw.FINGER_HYDRO.quadratic_damping[0]

# By body.
HYDRO = {
    BODY: Hydro(
        volume=(_HULL_MASS + _SPARE_BUOYANCY) / _FRESH_WATER_DENSITY,
        center_of_buoyancy=(0.0, 0.0, 0.004),
        added_mass=(1.6, 3.2, 6.0, 0.014, 0.030, 0.018),
        linear_damping=(_LINEAR_SURGE_DRAG, 5.0, 7.0, 0.10, 0.15, 0.12),
        quadratic_damping=(_QUADRATIC_SURGE_DRAG, 28.0, 45.0, 0.06, 0.12, 0.10),
    ),
    **dict.fromkeys(claw.FINGERS, claw.FINGER_HYDRO),
}


def _with_twins(on_left: list[tuple[float, float, float]]) -> np.ndarray:
    """Each vector followed by its mirror image on the right."""
    return (np.array(on_left)[:, None] * [(1, 1, 1), (1, -1, 1)]).reshape(-1, 3)


# Front, middle and stern pairs. The vectored pairs lean opposite ways, which parts sway from roll.
_LEAN = math.radians(35)
THRUSTER_POSITIONS = _with_twins([(0.058, 0.123, 0), (-0.062, 0.123, 0), (-0.158, 0.066, -0.008)])
THRUSTER_DIRECTIONS = _with_twins(
    [(0, math.sin(_LEAN), math.cos(_LEAN)), (0, -math.sin(_LEAN), math.cos(_LEAN)), (1, 0, 0)]
)
_CURVE = ThrustCurve(forward=MAX_THRUST, reverse=0.8 * MAX_THRUST, dead_band=0.03)
THRUSTERS = tuple(
    Thruster(position, direction, _CURVE, time_constant=0.05)
    for position, direction in zip(THRUSTER_POSITIONS, THRUSTER_DIRECTIONS, strict=True)
)

LAMP_POSITIONS = _with_twins([(0.166, 0.066, 0.0)])
LAMP_DIRECTIONS = _with_twins([(1.0, 0.0, 0.0)])

# The claw is mounted nose up, so that its fingers lie level with the floor in flight.
GRASP_POSITION = np.array([0.345, 0.0, -0.100])
CLAW_TO_BODY = rotation("y", -FLIGHT_PITCH)
ARM_ENDS = np.array([(0.02, 0, -0.078), GRASP_POSITION + CLAW_TO_BODY @ claw.GEARBOX_BACK])
ARM_RADIUS = 0.015

CAMERAS = {
    "front": CameraMount((0.192, 0.0, 0.0), 0.0, Lens.from_fov(640, 480, FRONT_FIELD_OF_VIEW)),
    "top": CameraMount(
        (0.165, 0.0, 0.100),
        math.radians(12),
        Lens.from_fov(640, 480, math.radians(120), fisheye=True),
    ),
}


_CAPSULE, _BOX = mujoco.mjtGeom.mjGEOM_CAPSULE, mujoco.mjtGeom.mjGEOM_BOX
_RADIUS = SIZE[2] / 2
_SPINE = np.outer([-1, 1], (SIZE[0] / 2 - _RADIUS, 0, 0))


def _look() -> Surface:
    from uwsim.vehicles.fifish_look import hull_surface  # It is drawn from the figures above.

    return hull_surface()


FIFISH = VehicleModel(
    name="fifish",
    mass=_HULL_MASS,
    center_of_mass=np.array(_CENTER_OF_MASS),
    inertia=np.diag(_INERTIA),
    hydro=HYDRO[BODY],
    thrusters=THRUSTERS,
    contacts=(
        {"name": "hull", "type": _CAPSULE, "fromto": _SPINE.ravel(), "size": [_RADIUS, 0, 0]},
        {"name": "ducts", "type": _BOX, "pos": [-0.045, 0, 0], "size": [0.145, SIZE[1] / 2, 0.04]},
        {"name": "arm", "type": _CAPSULE, "fromto": ARM_ENDS.ravel(), "size": [ARM_RADIUS, 0, 0]},
    ),
    bounds=np.array([(-0.192, -SIZE[1] / 2, -0.11), (0.27, SIZE[1] / 2, _RADIUS)]),
    look=_look,
    autopilot=Autopilot(
        FLIGHT_PITCH, yaw_rate=0.8, climb_rate=0.25, forward_thrust=5.0, lateral_thrust=5.0
    ),
    cameras=CAMERAS,
    lamp_positions=LAMP_POSITIONS,
    lamp_directions=LAMP_DIRECTIONS,
    lamp_beam_angle=LAMP_BEAM_ANGLE,
    tether_point=np.array([-0.073, 0.0, 0.072]),
    claw=Mount(GRASP_POSITION, CLAW_TO_BODY),
)


def add_fifish(spec: mujoco.MjSpec) -> mujoco.MjsBody:
    """Add the free body "rov" at the origin, with its claw open, and return it.

    It has contact shapes only; `fifish_look.fifish_surfaces` gives what is drawn.
    """
    body = FIFISH.add_to(spec)
    claw.add_claw(spec, Mount(GRASP_POSITION, CLAW_TO_BODY).add_to(body))
    return body
