"""The BlueROV2 Heavy and the carrier."""

import dataclasses
import itertools
import json
import pickle
from pathlib import Path

import mujoco
import numpy as np
import pytest

import uwsim
from uwsim.control.allocation import Allocator
from uwsim.frames import heading_of, roll_and_pitch_of
from uwsim.physics.shape import Shape
from uwsim.vehicles import claw
from uwsim.vehicles.registry import VEHICLE_NAMES, load_vehicle

BLUEROV2, CARRIER = load_vehicle("bluerov2_heavy"), load_vehicle("carrier")
ORACLE = json.loads((Path(__file__).parents[1] / "physics/fossen_bluerov2.json").read_text())
FLIP = np.array([1, -1, -1])  # Between z down and z up.
both = pytest.mark.parametrize("vehicle", [BLUEROV2, CARRIER], ids=lambda vehicle: vehicle.name)


def compiled(vehicle):
    spec = mujoco.MjSpec()
    vehicle.add_to(spec)
    return spec.compile()


def sees(mount, points):
    pixels = mount.lens.project((np.asarray(points) - mount.position) @ mount.camera_to_body)
    return ((pixels > 0) & (pixels < (mount.lens.width, mount.lens.height))).all()


@pytest.mark.parametrize("name", VEHICLE_NAMES)
def test_a_model_survives_pickling_and_has_a_light_look(name):
    vehicle = pickle.loads(pickle.dumps(load_vehicle(name)))
    assert vehicle.name == name
    assert 1000 < len(vehicle.look().faces) < 6500


@both
def test_bounds_hold_the_contact_shapes(vehicle):
    model = compiled(vehicle)
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    reach = np.einsum("gij,gj->gi", abs(data.geom_xmat.reshape(-1, 3, 3)), model.geom_aabb[:, 3:])
    box = (data.geom_xpos - reach).min(axis=0), (data.geom_xpos + reach).max(axis=0)
    np.testing.assert_allclose(box, vehicle.bounds, atol=0.002)


@both
def test_full_stick_makes_way_against_a_current_from_any_side(vehicle, launch):
    angles = np.linspace(0, 2 * np.pi, 8, endpoint=False)
    upstream = np.c_[np.cos(angles), np.sin(angles), 0 * angles]
    sim = launch(vehicle, len(angles))
    sim.set_water([uwsim.Water(surface_height=100, current=-0.4 * way) for way in upstream])
    sim.scale_hydro("rov", None, damping=1.3)
    sim.vehicles["rov"].gains[:] = 0.85
    sim.step(1500, sticks={"rov": np.c_[0 * angles, upstream[:, 0], 0 * angles, upstream[:, 1]]})
    assert ((sim.qvel[:, :3] * upstream).sum(axis=1) > 0.02).all()
    assert np.abs([*roll_and_pitch_of(sim.qpos[:, 3:]), heading_of(sim.qpos[:, 3:])]).max() < 0.01
    assert np.abs(sim.qpos[:, 2]).max() < 0.01


@both
def test_it_reaches_its_full_stick_rates(vehicle, launch):
    sim = launch(vehicle, 2)
    sim.step(500, sticks={"rov": [[1, 0, 0, 0], [0, 0, -1, 0]]})
    assert sim.qvel[0, 5] == pytest.approx(vehicle.autopilot.yaw_rate, rel=0.01)
    assert sim.qvel[1, 2] == pytest.approx(-vehicle.autopilot.climb_rate, rel=0.01)


@pytest.mark.parametrize("case", ORACLE["scenarios"], ids=lambda case: case["name"])
def test_bluerov2_follows_fossens_equations_with_the_papers_trim(case):
    figures, model = ORACLE["parameters"], compiled(BLUEROV2)
    model.opt.gravity[2] = -figures["gravity"]
    water = uwsim.Water(density=figures["rho"], current=FLIP * case["current"])
    hull = dataclasses.replace(BLUEROV2.hydro, volume=figures["volume"])
    sim = uwsim.Simulation(model, water, {"rov": hull})
    poses = np.c_[FLIP * case["position"], np.r_[1, FLIP] * case["quat_wxyz"]]
    sim.qpos[0] = poses[0]
    sim.step(5000, wrenches={"rov": np.tile(FLIP, 2) * case["tau"]})
    sim.qpos[0, 3:] *= np.sign(sim.qpos[0, 3:] @ poses[-1, 3:])
    np.testing.assert_allclose(sim.qpos[0], poses[-1], atol=0.001)


def test_bluerov2_has_the_papers_top_speed_with_its_thrusters(launch):
    curve = uwsim.ThrustCurve(30.4, 30.4)
    thrusters = [dataclasses.replace(each, curve=curve) for each in BLUEROV2.thrusters]
    sim = launch(dataclasses.replace(BLUEROV2, thrusters=thrusters), forward_thrust=200)
    sim.step(500, sticks={"rov": [0, 1, 0, 0]})
    assert sim.qvel[0, 0] == pytest.approx(0.72, abs=0.02)


def test_a_dead_bluerov2_comes_up_slowly():
    sim = uwsim.Simulation(
        compiled(BLUEROV2), uwsim.Water(surface_height=9), {"rov": BLUEROV2.hydro}
    )
    sim.step(2500)
    assert 0.003 < sim.qvel[0, 2] < 0.02


def test_bluerov2s_fingers_are_lowest_and_in_the_top_cameras_view():
    grasp = BLUEROV2.claw.position
    assert grasp[2] - claw.PAD_HALF_HEIGHT < BLUEROV2.bounds[0, 2] - 0.02
    jaws = itertools.product((claw.ROOT_X, claw.TIP_X), (-0.07, 0.07), (0,))
    assert sees(BLUEROV2.cameras["top"], grasp + list(jaws))


def test_the_carriers_figures_follow_from_its_box():
    box = Shape.from_hulls([list(itertools.product(*CARRIER.bounds.T))]).coefficients
    for name in ("added_mass", "quadratic_damping"):
        estimate = 2 / 3 * 998 * getattr(box, name)
        np.testing.assert_allclose(getattr(CARRIER.hydro, name), estimate, rtol=0.03)
    squares = np.ptp(CARRIER.bounds, axis=0) ** 2
    solid = CARRIER.mass / 12 * (squares.sum() - squares)
    np.testing.assert_allclose(CARRIER.inertia, np.diag(solid), rtol=0.01)


@pytest.mark.parametrize("way", [(1, 0, 0), (0, 1, 0)])
def test_the_carrier_holds_level_under_a_stretched_arm_with_a_load(way, launch):
    # The arm's whole 52 N, untrimmed, acts at half its reach, and the load's 30 N at all of it.
    places = CARRIER.arm.position + np.outer([0.48, 0.95], way)
    forces = np.outer([52, 30], (0, 0, -1))
    wrench = np.r_[forces.sum(axis=0), np.cross(places, forces).sum(axis=0)]
    assert np.abs(Allocator(CARRIER.thrusters).commands(wrench)).max() < 0.7
    sim = launch(CARRIER)
    sim.step(500, wrenches={"rov": wrench})
    assert np.abs([*roll_and_pitch_of(sim.qpos[0, 3:]), sim.qpos[0, 2]]).max() < 0.002


def test_the_carriers_arm_hangs_clear_in_view_of_both_cameras():
    arm = CARRIER.arm
    np.testing.assert_array_equal(arm.tool_to_body[:, 2], (0, 0, -1))
    assert arm.position[2] <= CARRIER.bounds[0, 2]
    workspace = list(itertools.product((0.15, 0.65), (-0.2, 0.2), (0.55, 0.9)))
    for mount in CARRIER.cameras.values():
        assert sees(mount, arm.position + workspace @ arm.tool_to_body.T)
