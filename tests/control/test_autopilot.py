"""The autopilot flies the FIFISH, and other vehicles, whose dynamics it knows to within 30%."""

import dataclasses

import mujoco
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import uwsim
from uwsim import Autopilot, Hydro, InputError, Simulation, ThrustCurve, Thruster, Water
from uwsim.vehicles import fifish

WORLDS = 16
WATER = Water(surface_height=50, gust_speed=0.03)


def launch(model, hydro, thrusters, autopilot, worlds=range(WORLDS), water=WATER):
    sim = Simulation(
        model,
        water,
        hydro,
        len(worlds),
        thrusters={"rov": thrusters},
        autopilot={"rov": autopilot},
    )
    rng = np.random.default_rng(0)
    added, damping, gain = rng.choice([0.7, 1.3], (3, WORLDS))[:, worlds]
    volume = rng.uniform(0.98, 1.02, WORLDS)[worlds]
    sim.scale_hydro("rov", added_mass=added, damping=damping, volume=volume)
    sim.vehicles["rov"].gains[:] = (
        gain[:, None] * rng.uniform(0.9, 1.1, (WORLDS, len(thrusters)))[worlds]
    )
    sim.reset(seeds=list(worlds))
    sim.qpos[:, 3:7] = Rotation.from_euler("z", 3.0).as_quat(scalar_first=True)
    return sim


@pytest.fixture(scope="module")
def model():
    spec = mujoco.MjSpec()
    spec.option.timestep, spec.option.integrator = 0.01, mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    fifish.add_fifish(spec)
    return spec.compile()


@pytest.fixture
def sim(model):
    sim = launch(
        model, fifish.HYDRO, fifish.THRUSTERS, Autopilot(forward_thrust=10, lateral_thrust=8)
    )
    sim.step(300)
    return sim


def fly(sim, seconds, sticks=(0, 0, 0, 0), **inputs):
    """Heading, pitch and roll in degrees, and positions, by time and world."""
    poses = []
    for _ in range(round(10 * seconds)):
        sim.step(10, sticks={"rov": sticks}, **inputs)
        poses.append(sim.qpos[:, :7].copy())
    poses = np.array(poses)
    angles = Rotation.from_quat(poses[..., 3:].reshape(-1, 4), scalar_first=True).as_euler("ZYX")
    return np.degrees(np.unwrap(angles.reshape(len(poses), -1, 3), axis=0)), poses[..., :3]


def test_holds_heading_pitch_roll_and_depth(sim):
    angles, positions = fly(sim, 3)
    assert np.abs(angles - [np.degrees(3), 10, 0]).max() < 0.2
    assert np.abs(positions[..., 2]).max() < 0.002


@pytest.mark.parametrize(
    ("stick", "bearing"), [((0, 1, 0, 0), 0), ((0, -1, 0, 0), 180), ((0, 0, 0, 1), 90)]
)
def test_level_sticks_move_it_level_along_the_heading(sim, stick, bearing):
    angles, positions = fly(sim, 5, stick)
    moved = Rotation.from_euler("z", -3 - np.radians(bearing)).apply(positions[-1] - positions[0])
    assert (moved[:, 0] > 1).all() and (np.abs(moved[:, 1]) < 0.25 * moved[:, 0]).all()
    assert np.abs(positions[..., 2]).max() < 0.02
    assert np.abs(angles - [np.degrees(3), 10, 0]).max() < 3


def test_yaw_and_vertical_sticks_set_rates_then_hold(sim):
    angles, positions = fly(sim, 3, (0.5, 0, 0.5, 0))
    np.testing.assert_allclose(angles[-1, :, 0] - angles[-11, :, 0], np.degrees(0.5), rtol=0.03)
    np.testing.assert_allclose(positions[-1, :, 2] - positions[-11, :, 2], 0.2, rtol=0.03)
    later_angles, later = fly(sim, 4)
    assert np.abs(later[..., 2] - positions[-1, :, 2]).max() < 0.1
    assert np.ptp(later[-15:, :, 2], axis=0).max() < 0.002
    assert np.ptp(later_angles[-15:], axis=0).max() < 0.2


def test_carries_a_payload_in_the_claw(sim):
    weight = np.array([0, 0, -4.0])
    load = {"rov": np.r_[weight, np.cross(fifish.GRASP_POSITION, weight)]}
    angles, positions = fly(sim, 4, wrenches=load)
    assert np.abs(angles[..., 1] - 10).max() < 10
    assert np.abs(angles[-1, :, 1:] - [10, 0]).max() < 0.2
    assert np.abs(positions[-1, :, 2]).max() < 0.002


def test_stays_upright_at_full_and_wild_sticks(model):
    sim = launch(model, fifish.HYDRO, fifish.THRUSTERS, Autopilot())
    sim.step(100)
    assert np.abs(fly(sim, 8, (0, 1, 0, 0))[0][..., 1:] - [10, 0]).max() < 5
    for sticks in np.random.default_rng(1).choice([-1, 0, 1], (30, WORLDS, 4)):
        assert np.abs(fly(sim, 0.5, sticks)[0][..., 1:] - [10, 0]).max() < 15


def test_dives_at_once_after_pushing_against_the_surface(model):
    sim = launch(
        model, fifish.HYDRO, fifish.THRUSTERS, Autopilot(), water=Water(surface_height=0.3)
    )
    fly(sim, 10, (0, 0, 1, 0))
    angles, positions = fly(sim, 3, (0, 0, -1, 0))
    assert positions[-1, :, 2].max() < -0.4
    assert np.abs(angles[-1, :, 1:] - [10, 0]).max() < 2


def test_replays_exactly_alone_and_from_a_saved_state(model):
    batch, single = (
        launch(model, fifish.HYDRO, fifish.THRUSTERS, Autopilot(), w) for w in (range(WORLDS), [5])
    )
    for each in (batch, single):
        fly(each, 1, (0.3, 0.5, -0.2, 0.1))
    saved = single.state.copy()
    fly(single, 1, (1, 1, 1, 1))
    single.state = saved
    np.testing.assert_array_equal(fly(batch, 1)[1][:, 5], fly(single, 1)[1][:, 0])


def test_flies_a_large_vehicle_that_cannot_pitch():
    model = mujoco.MjModel.from_xml_string("""
        <mujoco><option timestep="0.01"/><worldbody><body name="rov"><freejoint/>
        <geom type="box" size=".6 .4 .3" density="990"/></body></worldbody></mujoco>""")
    curve, hull = ThrustCurve(500, 400), {"rov": Hydro(center_of_buoyancy=(0, 0, 0.1))}
    thrusters = [
        Thruster((x / 2, y / 3, 0), (1, -x * y, 0), curve, 0.2) for x in (1, -1) for y in (1, -1)
    ]
    thrusters += [Thruster((0, y, 0), (0, 0, 1), curve, 0.2) for y in (0.4, -0.4)]
    autopilot = Autopilot(forward_thrust=100, attitude_bandwidth=6, depth_bandwidth=4)
    with pytest.raises(InputError, match="cannot control pitch"):
        launch(model, hull, thrusters, autopilot)
    axes = ("surge", "sway", "heave", "roll", "yaw")
    sim = launch(model, hull, thrusters, dataclasses.replace(autopilot, axes=axes))
    angles, positions = fly(sim, 12, (0, 1, 0, 0))
    assert np.abs(angles[-1] - [np.degrees(3), 0, 0]).max() < 1
    assert np.abs(positions[-1, :, 2]).max() < 0.01 and positions[-1, :, 0].max() < -2


def test_bad_sticks(sim):
    with pytest.raises(InputError, match="finite"):
        sim.step(sticks={"rov": [0, np.nan, 0, 0]})
    with pytest.raises(InputError, match="give it sticks"):
        sim.step(commands={"rov": [0] * 6})


def test_an_axis_that_it_cannot_control_does_not_wind_up_into_the_others():
    """Out of trim in pitch, which added mass couples to surge."""
    rov = uwsim.load_vehicle("bluerov2_heavy")
    added = np.diag(rov.hydro.added_mass)
    added[0, 4] = added[4, 0] = 0.5
    hydro = dataclasses.replace(rov.hydro, added_mass=added, center_of_buoyancy=(0.002, 0, 0.03))
    pilot = Autopilot(0, axes=("surge", "sway", "heave", "roll", "yaw"))
    spec = mujoco.MjSpec()
    rov.add_to(spec)
    sim = Simulation(
        spec.compile(),
        Water(),
        {"rov": hydro},
        thrusters={"rov": rov.thrusters},
        autopilot={"rov": pilot},
    )
    sim.step(15_000)
    assert np.abs(sim.qvel).max() < 0.01
