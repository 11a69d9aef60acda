import itertools
import json
from pathlib import Path

import mujoco
import numpy as np
import pytest

from uwsim import Simulation, Water
from uwsim.control import kinematics
from uwsim.envs.sim.world import grasping_spec
from uwsim.vehicles import bravo, bravo_data
from uwsim.vehicles.bravo_data import JAW_SPEED, LOWER_LIMITS, MAX_TORQUES, UPPER_LIMITS
from uwsim.vehicles.bravo_look import bravo_surfaces

# Worked out independently from the maker's table.
CASES = json.loads(Path(__file__).with_name("bravo_poses.json").read_text())
FORWARD = np.array([np.pi, np.pi / 2, np.pi, 0, np.pi, 0])
BENT = np.array([np.pi, 2.3, 1.7, 0, 2.0, 0])
DEEP = Water(surface_height=10.0)
BOX = mujoco.mjtGeom.mjGEOM_BOX


def arm_spec():
    spec = grasping_spec()
    bravo.add_bravo(spec, spec.worldbody.add_frame())
    return spec


class Rig:
    def __init__(self, angles, opening=0.1, spec=None, water=DEEP):
        self.sim = Simulation((spec or arm_spec()).compile(), water, bravo.HYDRO)
        self.servos = bravo.Servos(self.sim)
        self.servos.place(np.arange(1), angles, opening)
        self.angles = self.servos.angles[0]

    def run(self, seconds, joints=0.0, jaws=0.0):
        self.servos.controls[0, :6], self.servos.controls[0, 6] = joints, jaws * JAW_SPEED
        for _ in range(round(seconds * 10)):
            self.servos.stop_windup()
            self.sim.step(10)
        return self.angles.copy()

    @property
    def torques(self):
        return self.sim.batch.bind("actuator_force")[0, :6]


@pytest.mark.parametrize("case", CASES)
def test_model_and_kinematics_match_the_published_table(case):
    model = arm_spec().compile()
    data = mujoco.MjData(model)
    data.qpos[:6] = case["q"]
    mujoco.mj_kinematics(model, data)
    site = data.site(bravo.TOOL)
    for position, rotation in (site.xpos, site.xmat), kinematics.tool_pose(case["q"]):
        np.testing.assert_allclose(position, case["position"], atol=1e-8)
        np.testing.assert_allclose(rotation.reshape(3, 3), case["rotation"], atol=1e-8)


@pytest.mark.parametrize(
    ("water", "weight"), [("air", 10.95), (DEEP, 10.95 - 5.62 * DEEP.density / 1e3)]
)
def test_it_weighs_what_its_mass_and_volume_say(water, weight):
    spec = grasping_spec()
    scales = spec.worldbody.add_body(mass=1e-6, inertia=[1e-9] * 3)
    spring = scales.add_joint(type=mujoco.mjtJoint.mjJNT_SLIDE, axis=[0, 0, 1])
    spring.stiffness[0], spring.damping[0] = 1e4, 600
    bravo.add_bravo(spec, scales.add_frame())
    rig = Rig(BENT, spec=spec, water=water)
    rig.run(3)
    assert -1e4 * rig.sim.qpos[0, 0] / 9.81 == pytest.approx(weight, abs=1e-3)


@pytest.mark.parametrize(("water", "weight"), [("air", 0.64), (DEEP, 0.64 - 0.16)])
def test_the_wrist_sensor_weighs_the_jaws(water, weight):
    rig = Rig(FORWARD, water=water)
    rig.run(2)
    np.testing.assert_allclose(rig.sim.sensordata[0, :3], [0, weight * 9.81, 0], atol=0.1)


def test_it_holds_still_at_full_reach():
    rig = Rig(FORWARD)
    settled = rig.run(1)
    assert np.abs(settled - FORWARD).max() < 0.003
    np.testing.assert_allclose(rig.run(20), settled, atol=1e-7)


def test_it_lifts_the_published_load_at_full_reach():
    rig = Rig(FORWARD)
    rig.sim.xfrc_applied[0, rig.sim.model.body("arm_jaws").id, 2] = -10 * 9.81
    start = rig.run(1)
    assert (rig.run(1, [0, 0.2, 0, 0, 0, 0]) - start)[1] == pytest.approx(0.2, abs=0.01)


def test_joints_follow_their_speeds_up_to_the_limit():
    rig = Rig(BENT)
    speeds = np.array([0.5, 0.2, 0.3, -0.4, 0.6, -9.0])
    start = rig.run(0.5, speeds)
    np.testing.assert_allclose(
        (rig.run(0.5, speeds) - start) / 0.5, speeds.clip(-np.radians(80)), atol=0.004
    )
    rig.run(0.5)
    assert np.abs(rig.servos.velocities).max() < 1e-3


@pytest.mark.parametrize(("joint", "speed"), [(0, 2), (0, -2), (1, 2), (2, 2), (4, 2)])
def test_a_joint_stops_at_its_limit_and_leaves_it_at_once(joint, speed):
    rig, speeds = Rig([np.pi, 2.3, 3.0, 0, 2.0, 0]), speed * np.eye(6)[joint]
    limit = (UPPER_LIMITS if speed > 0 else LOWER_LIMITS)[joint]
    path = [rig.run(0.1, speeds)[joint] for _ in range(40)]
    assert (np.sign(speed) * (np.array(path) - limit)).max() < 0.01
    assert path[-1] == pytest.approx(limit, abs=0.002)
    assert abs(rig.run(0.1, -speeds)[joint] - limit) > 0.08


def test_a_blocked_joint_stalls_at_its_torque_and_does_not_wind_up():
    spec = arm_spec()
    spec.worldbody.add_geom(type=BOX, pos=[0.7, -0.25, 0.2], size=[0.05, 0.1, 0.2])
    rig, turn = Rig(FORWARD, spec=spec), np.array([0.5, 0, 0, 0, 0, 0])
    torques = rig.torques
    blocked = rig.run(3, turn)
    assert abs(blocked[0] - np.pi) < 0.3
    assert torques[0] == pytest.approx(MAX_TORQUES[0])
    assert rig.run(0.3, -turn)[0] < blocked[0] - 0.1


def test_every_pair_of_links_that_can_meet_collides():
    spec = arm_spec()
    excluded = {frozenset((each.bodyname1, each.bodyname2)) for each in spec.excludes}
    for each in list(spec.excludes):
        spec.delete(each)
    model = spec.compile()
    data, rng, met = mujoco.MjData(model), np.random.default_rng(0), set()
    for shares in rng.uniform(-0.2, 1.2, (3000, 8)).clip(0, 1):
        data.qpos = shares * np.r_[UPPER_LIMITS.clip(max=2 * np.pi), 0.105, 0.105]
        mujoco.mj_fwdPosition(model, data)
        pairs = model.geom_bodyid[data.contact.geom[data.contact.dist < -0.001]]
        met |= {frozenset(model.body(body).name for body in pair) for pair in pairs}
    neighbours = set(map(frozenset, itertools.pairwise(bravo.BODIES)))
    assert len(met) > 15
    assert met & excluded <= neighbours


def test_jaws_open_and_close_fully():
    rig = Rig(BENT)
    rig.run(2, jaws=1)
    assert rig.servos.opening[0] == pytest.approx(0.210, abs=3e-4)
    rig.run(2, jaws=-1)
    assert rig.servos.opening[0] == pytest.approx(0, abs=3e-4)


@pytest.mark.parametrize("mass", [0.05, 0.5, 1.5])
@pytest.mark.parametrize("shape", [BOX, mujoco.mjtGeom.mjGEOM_CYLINDER])
def test_a_grip_holds_by_friction_alone_and_lets_go_at_once(mass, shape):
    spec, level = arm_spec(), [*FORWARD[:5], np.pi / 2]
    body = spec.worldbody.add_body(pos=kinematics.tool_pose(level).position - (0.04, 0, 0))
    body.add_freejoint()
    body.add_geom(type=shape, size=[0.025, 0.025, 0.025], mass=mass)
    rig = Rig(level, opening=0.05, spec=spec)

    def in_jaws():
        position, rotation = kinematics.tool_pose(rig.angles)
        return (rig.sim.qpos[0, 8:11] - position) @ rotation

    forces = rig.sim.batch.bind("actuator_force")[0]
    rig.run(1, jaws=-1)
    rig.run(0.5)
    start = in_jaws()
    rig.run(30)
    assert np.abs(in_jaws() - start).max() < 1e-5
    # On a curve, MuJoCo's contacts slip outwards at half a timestep times the acceleration.
    for sign in (1, -1):
        rig.run(1, sign * np.array([0.25, 0.2, -0.2, 0.3, -0.2, 0.3]))
    assert np.abs(in_jaws() - start).max() < 1e-3
    assert forces[6] == pytest.approx(-bravo.JAW_FORCE)
    assert rig.servos.opening[0] == pytest.approx(0.05, abs=0.0025)
    rig.run(0.2, jaws=1)
    assert rig.servos.opening[0] > 0.06


def test_the_look_fits_the_contact_shapes():
    surfaces = bravo_surfaces()
    assert sum(len(surface.faces) for surface in surfaces.values()) < 6000
    for name, link in list(bravo_data.LINKS.items())[1:-1]:
        gaps = []
        for start, end, radius in link.capsules:
            axis = np.linspace(start, end, 50)
            gaps.append(
                np.linalg.norm(surfaces[name].vertices[:, None] - axis, axis=2).min(1) - radius
            )
        assert np.min(gaps, axis=0).max() < 0.016, name
