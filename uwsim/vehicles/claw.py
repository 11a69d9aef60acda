"""The FIFISH's claw: two fingers that one screw drives sideways along a rail.

The claw frame is forward-left-up, with its origin where the pads hold a round object.
"""

import math

import mujoco
import numpy as np

from uwsim.physics.hydro import Hydro
from uwsim.scene import shapes
from uwsim.scene.normals import surface_from_triangles
from uwsim.scene.surface import Surface

# Published for the V6s claw.
MAX_OPENING = 0.140  # Between the fingertips, m.
GRIP_FORCE = 49.0  # Of each finger on the object, N.

# Estimates.
TRAVEL_TIME = 1.5  # From open to closed, s.
FRICTION = 0.8
FINGER_MASS = 0.04  # kg.
FINGER_HYDRO = Hydro(
    volume=FINGER_MASS / 998.0,  # It weighs nothing in fresh water.
    added_mass=(0.004, 0.06, 0.008, 0, 0, 0),
    linear_damping=(0, 0, 0, 0, 0, 0),
    quadratic_damping=(0.2, 1.7, 0.5, 0, 0, 0),
)
TIP_X, ROOT_X = 0.045, -0.060  # The ends of the jaws in the claw frame, m.
PAD_HALF_HEIGHT = 0.014

OPEN, IDLE, CLOSE = 1.0, 0.0, -1.0  # Controls of the actuator "claw".
FINGERS = {"left_finger": 1, "right_finger": -1}  # Body and joint names, and the sign of their y.
RAIL_CENTER = np.array([ROOT_X - 0.011, 0.0, 0.012])
GEARBOX_BACK = RAIL_CENTER + np.array([-0.022, 0.0, 0.006])  # Where the arm joins.

_RAIL_HALF_SIZE = np.array([0.011, 0.088, 0.012])
_THICKNESS = 0.010
# The left pad from root to tip: a shallow V, so that round things centre instead of squirting out.
_PAD_LINE = np.array([(ROOT_X, 0.001), (0.0, 0.008), (TIP_X, 0.0)])
_DRIVE_STIFFNESS = 2e4  # Grip force per metre of opening that the screw is held back by, N/m.
_DRIVE_INERTIA = 8.0  # Of motor and gears as each finger feels it, kg.
_DRIVE_DAMPING = 600.0  # N·s/m.
_SPEED = MAX_OPENING / TRAVEL_TIME
_OVERRUN_TIME = 2 * GRIP_FORCE / _DRIVE_STIFFNESS / _SPEED  # Twice what a full grip takes.
_RIGID = [0.99, 0.99, 0.001, 0.5, 2]
_PAD_SOLIMP = [0.95, 0.99, 0.001, 0.5, 2]

_BLACK, _RUBBER, _STEEL = (0.10, 0.10, 0.11), (0.30, 0.31, 0.33), (0.72, 0.74, 0.76)
_ORANGE = (0.95, 0.42, 0.08)


def add_claw(spec: mujoco.MjSpec, frame: mujoco.MjsFrame) -> None:
    """Add the claw, open, at a frame of the body that carries it."""
    frame.add_site(name="grasp", size=[0.005] * 3, group=4)
    frame.add_geom(
        name="rail", type=mujoco.mjtGeom.mjGEOM_BOX, pos=RAIL_CENTER, size=_RAIL_HALF_SIZE
    )
    screw = spec.add_tendon(name="claw")
    for name, side in FINGERS.items():
        _add_finger(frame, name, side)
        screw.wrap_joint(name, 1.0)
    left, right = FINGERS
    spec.add_exclude(bodyname1=left, bodyname2=right)
    spec.add_equality(type=mujoco.mjtEq.mjEQ_JOINT, name1=left, name2=right, solimp=_RIGID)
    _add_drive(spec)


def _add_drive(spec: mujoco.MjSpec) -> None:
    """A screw drive: the control is its speed, it stalls at the grip force and holds when idle.

    Its activation is the screw's position, in seconds of travel: zero when open, negative within.
    """
    drive = spec.add_actuator(
        name="claw",
        trntype=mujoco.mjtTrn.mjTRN_TENDON,
        target="claw",
        ctrlrange=[CLOSE, OPEN],
        forcerange=[-GRIP_FORCE, GRIP_FORCE],
        actrange=[-TRAVEL_TIME - _OVERRUN_TIME, 0],
        dyntype=mujoco.mjtDyn.mjDYN_INTEGRATOR,
        biastype=mujoco.mjtBias.mjBIAS_AFFINE,
    )
    drive.gainprm[0] = _DRIVE_STIFFNESS * _SPEED
    drive.biasprm[:2] = _DRIVE_STIFFNESS * MAX_OPENING, -_DRIVE_STIFFNESS


def stalled_activation(activation: np.ndarray, opening: np.ndarray) -> np.ndarray:
    """The drive's activation, kept from running on while an object stops the fingers.

    MuJoCo cannot do this itself. Apply it once per control step, or the claw will be late to let
    go, by the time that it would have taken to close the object's width.
    """
    reached = opening / _SPEED - TRAVEL_TIME
    return np.clip(activation, reached - _OVERRUN_TIME, reached + _OVERRUN_TIME)


def _add_finger(frame: mujoco.MjsFrame, name: str, side: int) -> None:
    """The joint's position is the fingertip's distance from the centre line."""
    travel = MAX_OPENING / 2
    finger = frame.add_body(name=name, pos=[0, side * travel, 0])
    joint = finger.add_joint(
        name=name,
        type=mujoco.mjtJoint.mjJNT_SLIDE,
        axis=[0, side, 0],
        ref=travel,
        range=[0, travel],
        armature=_DRIVE_INERTIA,
        solimp_limit=_RIGID,
    )
    joint.damping[0] = _DRIVE_DAMPING
    for part, start, end in zip(("root", "tip"), _PAD_LINE, _PAD_LINE[1:], strict=False):
        along = end - start
        angle = math.atan2(along[1], along[0])
        x, y = (start + end) / 2 + _THICKNESS / 2 * np.array([-math.sin(angle), math.cos(angle)])
        finger.add_geom(
            name=f"{name}_{part}",
            type=mujoco.mjtGeom.mjGEOM_BOX,
            pos=[x, side * y, 0],
            quat=[math.cos(angle / 2), 0, 0, side * math.sin(angle / 2)],
            size=[math.hypot(*along) / 2, _THICKNESS / 2, PAD_HALF_HEIGHT],
            mass=FINGER_MASS / 2,
            friction=[FRICTION, 0.005, 0.0001],
            condim=4,
            priority=1,
            solimp=_PAD_SOLIMP,
        )


def rail_surface() -> Surface:
    """The gearbox and guide rods, in the claw frame."""
    x, _, z = RAIL_CENTER
    reach = _RAIL_HALF_SIZE[1]
    end_plate = shapes.blob((x, reach - 0.002, z), (0.011, 0.002, 0.012), _BLACK, 8, 6)
    guides = [
        shapes.rod((x, -reach, z + dz), (x, reach, z + dz), 0.0035, _STEEL, 6)
        for dz in (-0.006, 0.006)
    ]
    gearbox = shapes.blob((x - 0.008, 0, z + 0.004), (0.019, 0.021, 0.019), _BLACK, 12, 4)
    return shapes.merge([gearbox, end_plate, shapes.mirrored(end_plate), *guides])


def finger_surface(side: int) -> Surface:
    """A finger in its own body's frame: a ribbed rubber pad on a backing, and its carriage."""
    x = np.linspace(ROOT_X, TIP_X, 22)
    face = np.interp(x, *_PAD_LINE.T)
    ribs = 0.0012 * (np.arange(len(x)) % 2 == 0)
    pad = _strip(x, face + ribs, face + 0.004, PAD_HALF_HEIGHT - 0.001, _RUBBER)
    x = np.array([ROOT_X - 0.002, 0.0, TIP_X - 0.018, TIP_X - 0.004, TIP_X])
    face = np.interp(x, *_PAD_LINE.T)
    back = face + _THICKNESS * np.array([1, 1, 1, 0.85, 0.5])
    backing = _strip(x[:3], face[:3] + 0.004, back[:3], PAD_HALF_HEIGHT, _BLACK)
    tip = _strip(x[2:], face[2:] + 0.004, back[2:], PAD_HALF_HEIGHT, _ORANGE)
    carriage = shapes.blob(
        RAIL_CENTER + np.array([0.001, 0.007, -0.004]), (0.013, 0.008, 0.018), _BLACK, 8, 6
    )
    left = shapes.merge([pad, backing, tip, carriage], specular=0.25, shininess=0.3)
    return left if side > 0 else shapes.mirrored(left)


def _strip(
    x: np.ndarray,
    inner: np.ndarray,
    outer: np.ndarray,
    half_height: float,
    color: tuple[float, ...],
) -> Surface:
    """A bar along x with square edges, between the curves y = inner and y = outer."""
    y = np.stack([inner, outer, outer, inner], axis=1)
    z = half_height * np.array([-1, -1, 1, 1])
    rings = np.stack(np.broadcast_arrays(x[:, None], y, z), axis=-1)[[0, *range(len(x)), -1]]
    rings[[0, -1]] = rings[[0, -1]].mean(axis=1, keepdims=True)
    bar = shapes.skin(rings)
    return surface_from_triangles(bar.vertices, bar.faces, math.radians(20), colors=color)
