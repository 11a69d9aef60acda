"""Tethers against closed forms, and under abuse."""

import numpy as np
import pytest
from scipy.optimize import brentq

from uwsim import Hydro, InputError, Simulation, Tether, Water

NONE = (0,) * 6
HULL = Hydro(0.0135, None, (6, 7, 18, 0.2, 0.2, 0.2), (14, 14, 30, 1, 1, 1), (140,) * 3 + (1,) * 3)
ROV = 'type="box" size=".23 .2 .12" mass="13.5"'
DEEP = Water(1000, surface_height=50)


def tied(model, tether, anchor, water=DEEP, hydro=HULL, **settings):
    sim = Simulation(model, water, {"body": hydro}, tethers={"body": tether}, **settings)
    sim.tethers["body"].anchor = anchor
    sim.forward()
    return sim, sim.tethers["body"]


@pytest.fixture(scope="module")
def post(build):
    """A body at the origin that cannot be moved."""
    joint = '<joint type="slide" armature="1e12"/>'
    return build(f'<body name="body">{joint}<geom size=".1"/></body>')


def lengths(points):
    return np.linalg.norm(np.diff(points, axis=-2), axis=-1)


@pytest.mark.parametrize("weight", [0.5, -0.2])
def test_it_hangs_or_floats_in_a_catenary(post, weight):
    sim, cable = tied(post, Tether(10, weight=weight, segments=24), (8, 0, 0))
    sim.step(12000)
    a = brentq(lambda a: 2 * a * np.sinh(4 / a) - 10, 1, 99)
    x, _, z = cable.points[0].T
    sag = a * (np.cosh(4 / a) - np.cosh((x - 4) / a))
    np.testing.assert_allclose(z, -np.sign(weight) * sag, atol=0.01)
    np.testing.assert_allclose(cable.force[0], [abs(weight) * a, 0, -5 * weight], 5e-3, 1e-9)
    assert cable.tension[0] == pytest.approx(abs(weight) * a * np.cosh(4 / a), rel=5e-3)


def test_across_a_current_it_bows_as_the_cross_flow_principle_says(post):
    """Under normal drag alone the tension is even, and the shape is a catenary."""
    water = Water(1000, 50, current=(0, 0.5, 0))
    sim, cable = tied(post, Tether(10, tangential_drag=0, segments=24), (9, 0, 0), water)
    sim.step(4000)
    a, drag = brentq(lambda a: 2 * a * np.sinh(4.5 / a) - 10, 1, 99), 500 * 1.2 * 0.0076 * 0.5**2
    assert cable.tension[0] == pytest.approx(drag * a, rel=0.01)
    assert cable.force[0, 1] == pytest.approx(drag * a * np.tanh(4.5 / a), rel=0.01)
    assert cable.points[0, 12, 1] == pytest.approx(a * (np.cosh(4.5 / a) - 1), rel=0.01)


def test_along_a_current_it_feels_skin_friction(post):
    water = Water(1000, 50, current=(1, 0, 0))
    sim, cable = tied(post, Tether(10), (10, 0, 0), water)
    sim.step(300)
    # The body is upstream. Both ends are held, but the half that would be pushed goes slack.
    assert 0.5 < cable.force[0, 0] / (500 * 0.01 * np.pi * 0.0076 * 10) <= 1


@pytest.mark.parametrize("integrator", ["Euler", "implicitfast", "RK4"])
def test_a_vehicle_that_runs_out_its_tether_is_held_at_its_length(lone, record, integrator):
    model = lone(ROV, option=f'integrator="{integrator}"')
    sim, cable = tied(model, Tether(5, point=(-0.23, 0, 0)), (-2, 0, 0))
    ahead = record(sim, 30, wrenches={"body": [80, 0, 0, 0, 0, 0]})[:, 0]
    assert cable.tension[0] == pytest.approx(80, rel=0.01) and ahead.max() < 3.3
    assert np.linalg.norm(np.ptp(cable.points[0], axis=0)) == pytest.approx(5.008, abs=0.003)
    np.testing.assert_allclose(cable.points[0, -1], sim.qpos[0, :3] - (0.23, 0, 0), atol=0.02)


def test_a_weight_bounces_on_it_at_the_springs_period(lone, record):
    model = lone('size=".1" mass="20"', timestep=0.001)
    tether = Tether(4, stiffness=2e3, damping_time=0)
    sim, _ = tied(model, tether, (0, 0, 4), "air")
    height = record(sim, 1, interval=0.002)[:, 2]
    mass = 20 + 4 * 0.0454 / 3  # A third of a spring's own mass moves with its load.
    assert 0.002 * (height.argmin() + 1) == pytest.approx(np.pi * np.sqrt(mass / 500), rel=0.01)
    assert -height.min() == pytest.approx(2 * mass * 9.81 / 500, rel=0.02)


def test_it_floats_at_the_surface_and_rests_on_the_floor(post):
    for weight, level in ((-0.2, 1.0), (0.5, -1.0)):
        tether = Tether(12, weight=weight, segments=24)
        sim, cable = tied(post, tether, (6, 0, 0), Water(), floor_height=-1)
        for _ in range(40):
            sim.step(100)
            assert np.abs(cable.points[0, :, 2]).max() < 1.02
        np.testing.assert_allclose(cable.points[0, 8:17, 2], level, atol=0.03)


def test_dragged_along_the_floor_it_rubs(build):
    sled = '<body name="body"><joint type="slide" axis="1 0 0" armature="1e9"/><geom size=".1"/>'
    tether = Tether(10, weight=1, tangential_drag=0, friction=0.4, segments=40)
    sim, cable = tied(build(sled + "</body>"), tether, (-9.99, 0, 0), floor_height=-0.0038)
    sim.qvel = 0.1
    for _ in range(300):
        cable.anchor[0, 0] += 0.00105  # A little faster, so that the anchor holds nothing back.
        sim.step()
    assert cable.force[0, 0] == pytest.approx(-0.4 * 10, rel=0.06)


def test_a_slack_neutral_tether_moves_with_the_swell(post):
    water = Water(1000, 2, swell_height=0.3)
    sim, cable = tied(post, Tether(14, segments=20), (0, 8, 0), water)
    sim.step(500)
    found, expected = [], []
    for _ in range(100):
        before = cable.points[0, 10].copy()
        expected.append(sim.water_at(before).velocity[0, 2])
        sim.step(10)
        found.append((cable.points[0, 10, 2] - before[2]) / 0.1)
    assert np.std(np.subtract(found, expected)) < 0.25 * np.std(expected)


@pytest.mark.parametrize("seed", range(12))
def test_snapping_taut_adds_no_energy_and_keeps_the_length(lone, seed):
    random = np.random.default_rng(seed)
    mass, length, stiffness = 10 ** random.uniform((-1, 0, 3), (2.3, 1.7, 6))
    size = (mass / 8000) ** (1 / 3)
    model = lone(f'type="box" size="{size} {size} {size}" mass="{mass}"')
    tether = Tether(length, stiffness=stiffness, segments=4 + 2 * seed, point=(size, 0, size))
    hydro = Hydro(added_mass=NONE, linear_damping=NONE, quadratic_damping=NONE)
    sim, cable = tied(model, tether, (-0.8 * length, 0, 0), hydro=hydro, num_worlds=8)
    directions = random.normal((2, 0, 0), 1, (8, 3))
    sim.qvel[:, :3] = 2 * directions / np.linalg.norm(directions, axis=1, keepdims=True)
    for _ in range(100):
        sim.step(10)
        squares = sim.qvel**2
        energy = mass * squares[:, :3].sum(1) + model.body_inertia[1, 0] * squares[:, 3:].sum(1)
        assert not sim.diverged.any() and energy.max() <= 1.01 * mass * 2**2
        reach = 2 * np.sqrt(mass * length / stiffness)  # With all the energy in the cable.
        assert lengths(cable.points).sum(axis=1).max() < length + reach + 0.05


def test_it_is_laid_out_after_a_reset_and_saved_with_its_world(lone):
    water, tether = Water(current=(0, 0.2, 0), gust_speed=0.1, swell_height=0.2), Tether(6)
    sim = Simulation(lone(ROV), water, num_worlds=3, tethers={"body": tether}, threads=2)
    cable = sim.tethers["body"]
    np.testing.assert_array_equal(cable.anchor, [[0, 0, 1]] * 3)
    sim.step(30)
    sim.reset(1)
    sim.qpos[1, :3], cable.anchor[1] = (2, 0, -1), (-2, 0, 0)
    sim.forward(1)
    np.testing.assert_allclose(cable.points[1, [0, -1]], [(-2, 0, 0), (2, 0, -1)])
    np.testing.assert_allclose(lengths(cable.points[1]), 0.5)
    assert cable.points[1, 6, 1] > 1 and cable.tension[1] == 0
    saved = sim.state.copy()
    sim.step(40)
    later, sim.state = sim.state.copy(), saved
    sim.forward()
    sim.step(40)
    np.testing.assert_array_equal(sim.state, later)

    single = Simulation(lone(ROV), water, tethers={"body": tether}, seed=1)
    single.qpos[0, :3], single.tethers["body"].anchor = (2, 0, -1), (-2, 0, 0)
    single.step(40)
    np.testing.assert_array_equal(single.state[0], later[1])


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda model: Tether(length=0), "Tether.length"),
        (lambda model: Tether(weight=-1), r"Tether.weight must be at least -0\.4"),
        (lambda model: Tether(segments=2.5), "whole number"),
        (lambda model: Simulation(model, tethers={"body": 10}), "must be a Tether"),
        (lambda model: Simulation(model, tethers={"bdy": Tether()}), "did you mean 'body'"),
        (lambda model: Simulation(model, floor_height="low"), "floor_height"),
    ],
)
def test_mistakes_are_named(post, mistake, words):
    with pytest.raises(InputError, match=words):
        mistake(post)
