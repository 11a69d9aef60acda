"""Floating, capsizing and drifting, against hydrostatics."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from uwsim import Hydro, Simulation, Water

STILL = Water(density=1000, surface_height=0)
NONE = (0,) * 6


def tilt(sim):
    return np.arccos(Rotation.from_quat(sim.qpos[0, 3:], scalar_first=True).as_matrix()[2, 2])


def heel(sim, angle):
    sim.qpos[0, 3:] = Rotation.from_euler("x", angle).as_quat(scalar_first=True)


@pytest.mark.parametrize("density", [20, 300, 900])
def test_wide_box_rights_itself_at_its_draught(lone, density):
    sim = Simulation(lone(f'type="box" size=".3 .2 .05" density="{density}"', 0.2), STILL)
    heel(sim, 0.3)
    sim.step(2000)
    assert 0.05 - sim.qpos[0, 2] == pytest.approx(0.1 * density / 1000, abs=1e-5)
    assert tilt(sim) < 1e-3


def test_ball_floats_at_the_depth_of_its_cap(lone):
    cap = 0.06**2 * (3 * 0.1 - 0.06) / (4 * 0.1**3)
    sim = Simulation(lone(f'size=".1" density="{1000 * cap}"'), STILL)
    sim.step(1000)
    assert 0.1 - sim.qpos[0, 2] == pytest.approx(0.06, abs=0.001)


@pytest.mark.parametrize(("beam", "is_stable"), [(1.26, True), (1.19, False), (0.3, False)])
def test_box_capsizes_when_its_metacentre_is_too_low(lone, beam, is_stable):
    # Half under water, it is stable if beam / height exceeds sqrt(3/2) = 1.225.
    sim = Simulation(lone(f'type="box" size=".5 {0.1 * beam} .1" density="500"'), STILL)
    heel(sim, 0.02)
    sim.step(3000)
    assert tilt(sim) < 0.01 if is_stable else tilt(sim) > 0.2


@settings(derandomize=True, deadline=None, max_examples=15, database=None)
@given(st.tuples(*[st.floats(-3, 3)] * 3), st.floats(-0.2, 0.2))
def test_buoyancy_acts_at_the_centroid_of_the_wet_part(lone, turn, height):
    model = lone('type="box" size=".3 .2 .1" mass="10"', height)
    sim = Simulation(model, STILL, {"body": Hydro(None, None, NONE, NONE, NONE)})
    rotation, passive = Rotation.from_rotvec(turn), sim.batch.bind("qfrc_passive")
    sim.qpos[0, 3:] = rotation.as_quat(scalar_first=True)
    sim.forward()
    points = np.random.default_rng(0).uniform(-1, 1, (200_000, 3)) * [0.3, 0.2, 0.1]
    up = rotation.as_matrix()[2]
    lifts = (points @ up + height < 0) * 1000 * 9.81 * 0.048 / len(points)
    np.testing.assert_allclose(passive[0, :3], [0, 0, lifts.sum()], atol=2)
    np.testing.assert_allclose(passive[0, 3:], np.cross(lifts @ points, up), atol=0.4)


def test_neutral_body_moves_with_gusting_water(lone, record):
    # Without drag, only the pressure that accelerates the water can carry it along.
    water = Water(density=1000, current=(0.2, 0, 0), gust_speed=0.1, gust_time=1)
    geom = 'type="ellipsoid" size=".2 .1 .05" density="1000"'
    free = Simulation(
        lone(geom, timestep=0.002), water, {"body": Hydro(None, None, None, NONE, NONE)}
    )
    tracer = Simulation(
        lone(geom, timestep=0.002), water, {"body": Hydro(linear_damping=[1e5] * 6)}
    )
    tracer.step(10)
    free.state = tracer.state
    flow = record(tracer, 10, "qvel")
    assert np.ptp(flow[:, :2], axis=0).min() > 0.1
    np.testing.assert_allclose(record(free, 10, "qvel"), flow, atol=0.002)


def test_gusts_have_their_size_duration_and_seed(lone):
    water = Water(density=1000, current=(0.2, 0, 0), gust_speed=0.1, gust_time=2)
    model, tracer = lone('size=".1" density="1000"', timestep=0.05), Hydro(linear_damping=[1e5] * 6)
    sim, flows = Simulation(model, water, {"body": tracer}, num_worlds=100), []
    for _ in range(100):
        sim.step(10)
        flows.append(sim.qvel[:, :3] - water.current)
    flows = np.array(flows)
    np.testing.assert_allclose(flows.mean(axis=(0, 1)), 0, atol=0.01)
    np.testing.assert_allclose(flows.std(axis=(0, 1)), [0.1, 0.1, 0], atol=0.005)
    assert 0.3 < np.mean(flows[4:] * flows[:-4]) / np.mean(flows**2) < 0.6

    last = sim.qvel.copy()
    sim.reset([1, 0], seeds=[7, 1])
    sim.step(1000, worlds=[0, 1])
    np.testing.assert_array_equal(sim.qvel[:2], last[[1, 7]])


BARE = """<body name="body"><freejoint/>
    <inertial pos=".3 0 0" mass="5" diaginertia=".1 .1 .1"/></body>"""


def test_a_body_without_geoms_is_a_ball_at_its_centre_of_buoyancy(build):
    sim = Simulation(build(BARE), hydro={"body": Hydro(0.004, (0.3, 0, 0))})
    sim.step(100)
    assert sim.qvel[0, 2] < -0.5
    np.testing.assert_allclose(sim.qpos[0, 3:], [1, 0, 0, 0], atol=1e-3)


def test_a_body_without_geoms_or_a_volume_draws_a_warning(build):
    with pytest.warns(UserWarning, match="'body' has no geoms and no Hydro.volume"):
        Simulation(build(BARE), hydro={"body": Hydro(added_mass=[1] * 6)})
