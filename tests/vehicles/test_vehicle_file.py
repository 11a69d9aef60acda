"""What a vehicle file's numbers mean, and that its vehicle flies."""

import itertools
import pickle

import numpy as np
import pytest
import trimesh

import uwsim
from uwsim.control.allocation import AXES
from uwsim.frames import heading_of, roll_and_pitch_of
from uwsim.physics.thrusters import thruster_table

BLUEROV2 = uwsim.load_vehicle("bluerov2_heavy")
SAME, FLIP = np.eye(3), np.array([1, -1, -1])
SIDES = np.array([0.46, 0.34, 0.25])


def eight_thrusters(to_file=SAME, offset=0):
    return [
        {
            "position": (to_file @ each.position + offset).tolist(),
            "direction": (to_file @ each.direction).tolist(),
        }
        for each in BLUEROV2.thrusters
    ]


def save_box(path, sides=SIDES, to_file=SAME, offset=0):
    box = trimesh.creation.box(sides)
    trimesh.Trimesh(1000 * (box.vertices @ to_file.T + offset), box.faces).export(path)
    return {"mesh": path.name, "center_of_mass": None}


def wrenches(vehicle):
    return thruster_table(vehicle.thrusters)["wrench"]


def test_the_shortest_file_gives_a_neutral_level_vehicle(load, launch):
    vehicle = pickle.loads(pickle.dumps(load(center_of_mass=None)))
    assert set(vehicle.autopilot.axes) == set(AXES) - {"pitch"}
    assert (vehicle.name, vehicle.claw, vehicle.arm) == ("rov", None, None)
    np.testing.assert_allclose(np.ptp(vehicle.bounds, axis=0), (0.44, 0.34, 0.24), atol=1e-3)
    np.testing.assert_allclose(vehicle.look().vertices.max(axis=0), vehicle.bounds[1], atol=1e-3)
    assert all(mount.position[0] > vehicle.bounds[1, 0] for mount in vehicle.cameras.values())
    sim = launch(vehicle)
    sim.step(300)
    np.testing.assert_allclose(sim.qpos[0], (0, 0, 0, 1, 0, 0, 0), atol=1e-5)
    assert np.abs(sim.vehicles["rov"].thrusts).max() < 1e-3


def test_six_thrusters_follow_each_stick_without_tipping(load, launch):
    vehicle = load()
    sim = launch(vehicle, 5)
    sim.step(1500, sticks={"rov": np.r_[np.eye(4), [(0, 1, 1, 0)]]})
    assert sim.qvel[0, 5] == pytest.approx(vehicle.autopilot.yaw_rate, rel=0.01)
    assert sim.qvel[2, 2] == pytest.approx(vehicle.autopilot.climb_rate, rel=0.01)
    assert min(sim.qvel[1, 0], sim.qvel[3, 1]) > 0.5
    tilts = np.degrees(np.abs(roll_and_pitch_of(sim.qpos[:, 3:]))).max(axis=0)
    np.testing.assert_array_less(tilts, [8, 8, 8, 8, 30])  # Climbing at speed tips it most.


def test_a_paper_in_marine_axes_gives_the_built_in_vehicle(load, tmp_path):
    vehicle = load(
        **save_box(tmp_path / "box.stl"),
        frame="forward-right-down",
        mass=13.5,
        inertia=[0.26, 0.23, 0.37],
        center_of_buoyancy=[0, 0, -0.01],
        quadratic_damping=[141, 217, 190, 1.19, 0.47, 1.5],
        added_mass=(5 * np.eye(6) + np.eye(6, k=4) + np.eye(6, k=-4)).tolist(),
        thrusters=eight_thrusters(np.diag(FLIP)),
    )
    np.testing.assert_allclose(wrenches(vehicle), wrenches(BLUEROV2), atol=1e-9)
    np.testing.assert_allclose(vehicle.inertia, BLUEROV2.inertia)
    np.testing.assert_allclose(vehicle.hydro.center_of_buoyancy, (0, 0, 0.01), atol=1e-9)
    assert vehicle.hydro.quadratic_damping == BLUEROV2.hydro.quadratic_damping
    # Surge with pitch changes sign; sway with yaw does not.
    assert (vehicle.hydro.added_mass[0][4], vehicle.hydro.added_mass[1][5]) == (-1, 1)
    assert set(vehicle.autopilot.axes) == set(AXES)


def test_the_vehicle_is_the_same_however_it_lies_in_cad(load, tmp_path):
    axes = dict(zip(["x", "y", "z", "-x", "-y", "-z"], [*np.eye(3), *-np.eye(3)], strict=True))
    rng = np.random.default_rng(0)
    solid = 11 / 12 * (np.square(SIDES).sum() - np.square(SIDES))
    for forward, up in itertools.product(axes, axes):
        if forward[-1] == up[-1]:
            continue
        to_file = np.c_[axes[forward], np.cross(axes[up], axes[forward]), axes[up]]
        offset = rng.uniform(-3, 3, 3)
        ahead = (to_file @ (0.4, 0.1, -0.1) + offset).tolist()
        vehicle = load(
            **save_box(tmp_path / "box.stl", SIDES, to_file, offset),
            forward=forward,
            up=up,
            frame="cad",
            thrusters=eight_thrusters(to_file, offset),
            claw={"position": ahead},
            cameras={"top": {"position": ahead}},
        )
        np.testing.assert_allclose(wrenches(vehicle), wrenches(BLUEROV2), atol=1e-5)
        np.testing.assert_allclose(vehicle.bounds, np.outer([-0.5, 0.5], SIDES), atol=1e-4)
        np.testing.assert_allclose(vehicle.inertia, np.diag(solid), atol=1e-5)
        places = vehicle.claw.position, vehicle.cameras["top"].position
        np.testing.assert_allclose(places, [(0.4, 0.1, -0.1)] * 2, atol=1e-5)


def test_a_gltf_is_upright_as_its_format_says(load, tmp_path):
    y_up = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])
    box = save_box(tmp_path / "box.glb", SIDES, y_up, y_up @ (0, 0.01, 0.1))
    vehicle = load(**box, frame="forward-left-up", tether_point=[0, 0, 0])
    np.testing.assert_allclose(np.ptp(vehicle.bounds, axis=0), SIDES, atol=1e-4)
    np.testing.assert_allclose(vehicle.tether_point, (0, -0.01, -0.1), atol=1e-6)


def test_given_settings_are_kept(load):
    thrusters = eight_thrusters(offset=np.array([0, 0, 0.12]))
    thrusters[1] |= {"curve": {"forward": 30, "reverse": 20}, "time_constant": 0.2}
    vehicle = load(
        name="Nemo",
        volume=0.0112,
        thrusters=thrusters,
        thruster_defaults={"voltage": 12, "time_constant": 0.05},
        autopilot={"pitch_deg": 10, "forward_thrust": 33, "yaw_rate_deg": 90},
        cameras={"front": {"tilt_deg": 30, "lens": {"port_index": 1.33}}},
        lamps=[{"position": [0.2, 0, 0.2], "direction": [1, 0, -1]}],
        lamp_beam_angle_deg=90,
        claw={"position": [0.4, 0, 0]},
        arm={"position": [0.2, 0, 0]},
    )
    first, second = vehicle.thrusters[:2]
    assert (first.curve, first.time_constant) == (uwsim.ThrustCurve.t200(12), 0.05)
    assert (second.curve, second.time_constant) == (uwsim.ThrustCurve(30, 20), 0.2)
    assert (vehicle.name, vehicle.hydro.volume) == ("Nemo", 0.0112)
    assert vehicle.autopilot.forward_thrust == 33
    angles = vehicle.autopilot.yaw_rate, vehicle.cameras["front"].tilt, vehicle.lamp_beam_angle
    np.testing.assert_allclose(np.degrees(angles), (90, 30, 90))
    np.testing.assert_allclose(vehicle.lamp_positions, [(0.2, 0, 0.08)])
    np.testing.assert_allclose(vehicle.lamp_directions, [(0.5**0.5, 0, -(0.5**0.5))])
    assert vehicle.claw.tool_to_body[2, 0] == pytest.approx(np.sin(np.radians(10)))  # Nose up.
    np.testing.assert_allclose(vehicle.arm.tool_to_body, np.diag(FLIP))


def test_three_thrusters_fly_once_sway_is_left_out(load, refusal, launch):
    thrusters = [{"position": [-0.2, y, 0.12], "direction": [1, 0, 0]} for y in (0.1, -0.1)]
    thrusters.append({"position": [0, 0, 0.2], "direction": [0, 0, 1]})
    message = refusal(thrusters=thrusters)
    assert message.startswith("thrusters cannot control sway")
    assert message.endswith("set autopilot.axes to [surge, heave, yaw]")
    sim = launch(load(thrusters=thrusters, autopilot={"axes": ["surge", "heave", "yaw"]}))
    sim.step(500, sticks={"rov": [0, 1, 0, 1]})
    assert sim.qvel[0, 0] > 0.4
    assert np.abs(sim.qpos[0, 1:3]).max() < 0.01


@pytest.mark.parametrize("seed", range(12))
def test_vehicles_of_any_size_settle_after_random_sticks(seed, load, launch, tmp_path):
    rng = np.random.default_rng(seed)
    stretch = np.exp(rng.uniform(-0.8, 1.6)) * rng.uniform(0.8, 1.25, 3)
    mass = float(rng.uniform(100, 700) * (SIDES * stretch).prod())
    thrusters = eight_thrusters(np.diag(stretch * (1, 0.75, 0.3)))
    if seed % 2:
        thrusters[4:] = [each | {"position": [0, *each["position"][1:]]} for each in thrusters[4:6]]
    motor = {
        "curve": {"forward": mass ** (2 / 3) * rng.uniform(2, 10)},
        "time_constant": rng.uniform(0.02, 0.3),
    }
    box = save_box(tmp_path / "box.stl", SIDES * stretch)
    sim = launch(load(**box, mass=mass, thrusters=thrusters, thruster_defaults=motor), 4)
    for _ in range(10):
        sim.step(200, sticks={"rov": rng.uniform(-1, 1, (4, 4))})
        assert np.degrees(np.abs(roll_and_pitch_of(sim.qpos[:, 3:]))).max() < 30
    sim.step(2000, sticks={"rov": np.zeros(4)})
    held = np.c_[sim.qpos[:, 2], np.sin(heading_of(sim.qpos[:, 3:]))]
    sim.step(130)
    now = np.c_[sim.qpos[:, 2], np.sin(heading_of(sim.qpos[:, 3:]))]
    np.testing.assert_allclose(now, held, atol=0.01)
    assert np.abs(sim.qvel[:, [2, 5]]).max() < 0.02
