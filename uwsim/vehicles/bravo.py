"""The Reach Bravo 7 as a MuJoCo model: six velocity servos, and a seventh for the jaws."""

import itertools

import mujoco
import numpy as np

from uwsim.physics.hydro import Hydro
from uwsim.physics.simulation import Simulation
from uwsim.vehicles import bravo_data as data

BASE, TOOL = "arm_base", "tool"  # A body with the base frame, and a site with the tool frame.
FINGERS = {"left_jaw": 1, "right_jaw": -1}  # Body and joint names, and the sign of their y.
BODIES = (*data.LINKS, *FINGERS)  # Those with mass and a shape.
SERVOS = (*data.JOINTS, "jaws")  # Actuators. Their controls are speeds, in rad/s and m/s.
WRIST_SENSORS = ("wrist_force", "wrist_torque")  # Of the hand on the jaws, in the tool's axes.

# Estimates.
JAW_FORCE = 100.0  # The default, of each finger on the object, N.
JAW_FRICTION = 0.8
_FINGER_MASS, _FINGER_VOLUME = 0.04, 2e-5  # Taken out of the jaws' published figures.
# Of each motor behind its gears, kg·m²; the last is the screw's as the opening feels it, kg.
_ARMATURES = np.array([1.5, 1.5, 1.0, 0.5, 0.5, 0.2, 8.0])
# Per unit of armature, which is the least inertia a servo can meet: so steps to 12 ms are stable.
_STIFFNESS, _DAMPING = 5000.0, 120.0
SERVO_LAG = _DAMPING / _STIFFNESS  # From a motor to its link, s.
_OVERRUN = 1.5  # How far a blocked servo's target may lead, in what its full force takes.
_RIGID = [0.99, 0.99, 0.001, 0.5, 2]
_PAD_SOLIMP = [0.98, 0.998, 0.001, 0.5, 2]

_JAWS = "arm_jaws"
HYDRO = {  # By body. Added mass and drag are estimated from the contact shapes.
    **{
        name: Hydro(link.volume - (name == _JAWS) * 2 * _FINGER_VOLUME, link.center_of_buoyancy)
        for name, link in data.LINKS.items()
    },
    **dict.fromkeys(FINGERS, Hydro(_FINGER_VOLUME)),
}


def add_bravo(spec: mujoco.MjSpec, frame: mujoco.MjsFrame, jaw_force: float = JAW_FORCE) -> None:
    """Add the arm with its base at a frame of the world or of a vehicle.

    It has contact shapes only; `bravo_look.bravo_surfaces` gives what is drawn. In the initial
    state it is folded through its mounting plane, so place it with `Servos.place`.
    """
    body, place = frame.add_body(name=BASE), _pose(*data.DH_TABLE[0])
    for index, (name, link) in enumerate(data.LINKS.items()):
        body = body.add_body(name=name, **place)
        _give_substance(body, link)
        place = {}
        if 0 < index <= len(data.JOINTS):
            _add_joint(spec, body, index - 1)
            theta, *offsets = data.DH_TABLE[index]
            body.quat = _product(body.quat, _pose(theta, 0, 0, 0)["quat"])
            place = _pose(0, *offsets)
    _add_jaws(spec, body, jaw_force)
    for (i, first), (j, second) in itertools.combinations(enumerate(BODIES), 2):
        if not data.can_meet(i, j):
            spec.add_exclude(bodyname1=first, bodyname2=second)


class Servos:
    """The arm's part of a batch's state. Arrays are live, with a row for each world.

    Attributes:
        angles, velocities: (N, 6) of the joints.
        controls: (N, 7) the speeds asked of the joints and of the opening. Zero holds.
        targets: (N, 7) where the motors have got to, which the joints and the opening follow.
    """

    def __init__(self, sim: Simulation) -> None:
        model, count = sim.model, len(data.JOINTS)
        joint, servo = model.joint(data.JOINTS[0]), model.actuator(SERVOS[0]).id
        positions = sim.qpos[:, joint.qposadr[0] :][:, : count + len(FINGERS)]
        velocities = sim.qvel[:, joint.dofadr[0] :][:, : count + len(FINGERS)]
        self.angles, self._fingers = np.split(positions, [count], axis=1)
        self.velocities, self._finger_speeds = np.split(velocities, [count], axis=1)
        self.controls = sim.ctrl[:, model.actuator_ctrladr[servo] :][:, : len(SERVOS)]
        self.targets = sim.batch.bind("act")[:, model.actuator_actadr[servo] :][:, : len(SERVOS)]
        forces = model.actuator_forcerange[servo:][: len(SERVOS), 1]
        self._leads = _OVERRUN * forces / (_STIFFNESS * _ARMATURES)

    @property
    def opening(self) -> np.ndarray:
        """(N,) between the fingertips, m."""
        return self._fingers[:, 0] + self._fingers[:, 1]

    @property
    def opening_speed(self) -> np.ndarray:
        return self._finger_speeds[:, 0] + self._finger_speeds[:, 1]

    def place(self, worlds: np.ndarray, angles: np.ndarray, opening: np.ndarray | float) -> None:
        """Put the arm at these angles and hold it there. Call it after the simulation's reset."""
        self.angles[worlds] = self.targets[worlds, :-1] = angles
        self.targets[worlds, -1] = opening
        self._fingers[worlds] = self.targets[worlds, -1:] / 2

    def stop_windup(self) -> None:
        """Keep blocked servos' targets from running on. Call it once per control step.

        MuJoCo cannot do this itself, and a servo would be as late to let go as it was blocked.
        """
        unloaded = np.empty(self.targets.shape)
        unloaded[:, :-1] = self.angles + SERVO_LAG * self.velocities
        unloaded[:, -1] = self.opening + SERVO_LAG * self.opening_speed
        np.clip(self.targets, unloaded - self._leads, unloaded + self._leads, out=self.targets)


def _pose(theta: float, d: float, a: float, alpha: float) -> dict[str, np.ndarray]:
    """A row of the table, as MuJoCo's `pos` and `quat`."""
    turn = np.array([np.cos(theta / 2), 0, 0, np.sin(theta / 2)])
    twist = np.array([np.cos(alpha / 2), np.sin(alpha / 2), 0, 0])
    position = np.array([a * np.cos(theta), a * np.sin(theta), d])
    return {"pos": position, "quat": _product(turn, twist)}


def _product(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    quat = np.empty(4)
    mujoco.mju_mulQuat(quat, first, second)
    return quat


def _give_substance(body: mujoco.MjsBody, link: data.Link) -> None:
    body.explicitinertial, body.mass, body.ipos = True, link.mass, link.center_of_mass
    body.fullinertia = 1e-6 * np.array(link.inertia)
    for start, end, radius in link.capsules:
        body.add_geom(type=mujoco.mjtGeom.mjGEOM_CAPSULE, fromto=start + end, size=[radius, 0, 0])


def _add_joint(spec: mujoco.MjSpec, body: mujoco.MjsBody, index: int) -> None:
    name, travel = data.JOINTS[index], np.array([data.LOWER_LIMITS, data.UPPER_LIMITS])[:, index]
    travel = np.nan_to_num(travel, posinf=0, neginf=0)  # To MuJoCo, no range means no limits.
    body.add_joint(
        name=name,
        axis=[0, 0, 1],
        range=np.degrees(travel) if spec.compiler.degree else travel,
        armature=_ARMATURES[index],
        solimp_limit=_RIGID,
    )
    servo = _add_servo(spec, index, data.SPEED_AT_48_VOLTS, data.MAX_TORQUES[index])
    servo.trntype, servo.actrange = mujoco.mjtTrn.mjTRN_JOINT, travel


def _add_servo(spec: mujoco.MjSpec, index: int, speed: float, force: float) -> mujoco.MjsActuator:
    """Its activation is a target that moves at the control's speed, and a spring follows that."""
    servo = spec.add_actuator(
        name=SERVOS[index],
        target=SERVOS[index],
        ctrlrange=[-speed, speed],
        forcerange=[-force, force],
        dyntype=mujoco.mjtDyn.mjDYN_INTEGRATOR,
        biastype=mujoco.mjtBias.mjBIAS_AFFINE,
        actearly=True,
    )
    servo.gainprm[0] = _STIFFNESS * _ARMATURES[index]
    servo.biasprm[1:3] = -_STIFFNESS * _ARMATURES[index], -_DAMPING * _ARMATURES[index]
    return servo


def _add_jaws(spec: mujoco.MjSpec, body: mujoco.MjsBody, force: float) -> None:
    """Each finger's joint gives its distance from the centre line."""
    body.mass -= len(FINGERS) * _FINGER_MASS
    tool, box = body.add_frame(**_pose(*data.DH_TABLE[-1])), mujoco.mjtGeom.mjGEOM_BOX
    tool.add_site(name=TOOL, size=[0.005] * 3, group=4)
    tool.add_site(name="wrist", pos=data.PALM_CENTER - data.PALM_HALF_SIZE * (1, 0, 0), group=4)
    tool.add_geom(name="palm", type=box, pos=data.PALM_CENTER, size=data.PALM_HALF_SIZE)
    kinds = mujoco.mjtSensor.mjSENS_FORCE, mujoco.mjtSensor.mjSENS_TORQUE
    for name, kind in zip(WRIST_SENSORS, kinds, strict=True):
        spec.add_sensor(name=name, type=kind, objtype=mujoco.mjtObj.mjOBJ_SITE, objname="wrist")

    screw = spec.add_tendon(name=SERVOS[-1])
    half_size = np.array([data.FINGER_LENGTH, data.FINGER_THICKNESS, data.FINGER_WIDTH]) / 2
    for name, side in FINGERS.items():
        finger = tool.add_body(name=name)
        finger.add_joint(
            name=name,
            type=mujoco.mjtJoint.mjJNT_SLIDE,
            axis=[0, side, 0],
            range=[0, data.MAX_OPENING / 2],
            armature=len(FINGERS) * _ARMATURES[-1],
            solimp_limit=_RIGID,
        )
        finger.add_geom(
            name=name,
            type=box,
            pos=half_size * (-1, side, 0),
            size=half_size,
            mass=_FINGER_MASS,
            friction=[JAW_FRICTION, 0.005, 0.0001],
            condim=4,
            priority=1,
            solimp=_PAD_SOLIMP,
        )
        screw.wrap_joint(name, 1.0)
    left, right = FINGERS
    spec.add_equality(type=mujoco.mjtEq.mjEQ_JOINT, name1=left, name2=right, solimp=_RIGID)
    servo = _add_servo(spec, -1, data.JAW_SPEED, force)
    servo.trntype = mujoco.mjtTrn.mjTRN_TENDON
    servo.actrange = -force / servo.gainprm[0], data.MAX_OPENING  # So thin things are gripped too.
