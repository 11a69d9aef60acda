"""Waves against the closed forms of linear theory."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.optimize import brentq

from uwsim import Hydro, InputError, Simulation, Thruster, Water
from uwsim.physics.swell import FREQUENCIES

G = 9.81
NONE = (0,) * 6


def sea(height=0.4, period=5.0, **fields):
    return Water(1000, 0, swell_height=height, swell_period=period, **fields)


def history(sim, point, times):
    """Of world 0: velocity, surface height and pressure depth."""
    rows = []
    for sim.time in times:
        rows.append([field[0] for field in sim.water_at(point)])
    sim.time = 0
    return [np.array(column) for column in zip(*rows, strict=True)]


class Airy:
    """The textbook's flow under the waves that a simulation's surface shows at the origin."""

    def __init__(self, sim, period, depth):
        self.w, self.h = 2 * np.pi / period * FREQUENCIES, depth
        self.k = np.array(
            [brentq(lambda k, w=w: G * k * np.tanh(k * depth) - w * w, 1e-6, 99) for w in self.w]
        )
        times = np.linspace(0, 40 * period, 300)
        waves = np.exp(-1j * np.outer(times, self.w))
        heights = history(sim, (0, 0, 0), times)[1]
        parts = np.linalg.lstsq(np.hstack([waves.real, -waves.imag]), heights)[0]
        self.a = parts[:5] + 1j * parts[5:]

    def at(self, x, z, t):
        """Level and upward velocity, elevation and pressure head."""
        k, h = self.k, self.h
        waves = self.a * np.exp(1j * (k * x - np.multiply.outer(t, self.w)))
        cosh, sinh = np.cosh(k * (z + h)), np.sinh(k * (z + h))
        u, w = waves.real @ (self.w * cosh / np.sinh(k * h)), self.w * sinh / np.sinh(k * h)
        return u, waves.imag @ w, waves.real.sum(-1), waves.real @ (cosh / np.cosh(k * h))


@pytest.mark.parametrize(("depth", "z"), [(3, -1), (3, -3), (12, -5), (None, -2), (None, -20)])
def test_flow_and_pressure_decay_with_depth_as_airy_says(build, depth, z):
    floor = f'<geom type="plane" size="1 1 1" pos="0 0 -{depth}"/>' if depth else ""
    sim, heading = Simulation(build(floor), sea(swell_heading=2.0)), np.r_[np.cos(2), np.sin(2)]
    airy, times = Airy(sim, 5, depth or 300), np.linspace(0, 30, 50)
    assert 4 * np.sqrt(np.sum(np.abs(airy.a) ** 2) / 2) == pytest.approx(0.4)
    point = np.r_[7 * heading + 3 * heading[::-1] * (1, -1), z]
    velocity, surface, pressure_depth = history(sim, point, times)
    u, w, elevation, head = airy.at(7, z, times)
    np.testing.assert_allclose(velocity, np.c_[np.outer(u, heading), w], atol=1e-8)
    np.testing.assert_allclose(surface, elevation, atol=1e-8)
    np.testing.assert_allclose(pressure_depth, head - z, atol=1e-8)


def test_a_current_carries_the_waves(build):
    still, moving = (Simulation(build(""), sea(current=(u, 0, 0))) for u in (0, 0.5))
    still.time = moving.time = 8
    here, there = still.water_at((1, 0, -1)), moving.water_at((5, 0, -1))
    np.testing.assert_allclose(there.velocity - (0.5, 0, 0), here.velocity, atol=1e-12)


@pytest.mark.parametrize("drag", [None, NONE])
def test_a_neutral_ball_orbits_and_drifts_with_the_water(lone, record, drag):
    hydro = {"body": Hydro(linear_damping=drag, quadratic_damping=drag)}
    model = lone('size=".05" density="1000"', height=-1.5, timestep=0.002)
    sim = Simulation(model, sea(), hydro, floor_height=-6)
    airy, times = Airy(sim, 5, 6), np.arange(1, 301) * 0.05
    sim.qvel[0, :3] = sim.water_at(sim.qpos[0, :3]).velocity[0]
    path = solve_ivp(lambda t, p: airy.at(*p, t)[:2], (0, 15), [0, -1.5], t_eval=times, rtol=1e-8)
    assert np.ptp(path.y, axis=1).min() > 0.15
    np.testing.assert_allclose(record(sim, 15)[:, [0, 2]], path.y.T, atol=0.004)


def test_a_held_ball_feels_morisons_force(build):
    ball = '<body pos="0 0 -2"><joint type="slide" axis="1 0 0" armature="1e9"/><geom size=".2"/>'
    volume, hydro = 4 / 3 * np.pi * 0.2**3, Hydro(None, None, (15,) * 6, NONE, (30,) * 6)
    sim = Simulation(
        build(ball.replace("<body", '<body name="b"') + "</body>"), sea(0.1), {"b": hydro}
    )
    airy, qacc = Airy(sim, 5, 300), sim.batch.bind("qacc")
    for sim.time in np.arange(6.0):
        sim.forward()
        before, u, after = airy.at(0, -2, sim.time[0] + np.array([-1e-4, 0, 1e-4]))[0]
        force = (1000 * volume + 15) * (after - before) / 2e-4 + 30 * abs(u) * u
        assert 1e9 * qacc[0, 0] == pytest.approx(force, abs=0.02)  # Of some 3 N.


def test_a_small_raft_rides_the_surface_and_its_slope(lone):
    sim = Simulation(lone('type="box" size=".15 .15 .03" density="500"'), sea(0.5, 4.0))
    sim.qpos[0, 2] = sim.water_at((0, 0, 0)).surface_height[0]
    sim.step(300)
    rows = []
    for _ in range(150):
        sim.step(10)
        behind, here, ahead = (
            sim.water_at(sim.qpos[0, :3] + (x, 0, 0)).surface_height[0] for x in (-0.01, 0, 0.01)
        )
        rows.append([sim.qpos[0, 2], here, -2 * sim.qpos[0, 5], (ahead - behind) / 0.02])
    height, surface, tilt, slope = np.array(rows).T
    assert np.ptp(surface) > 0.3 and np.abs(height - surface).max() < 0.01
    assert np.std(tilt - slope) < 0.15 * np.std(slope)


def test_a_thruster_runs_dry_in_a_trough(build):
    body = '<body name="b"><joint type="slide" axis="0 1 0"/><geom size=".1" mass="1"/></body>'
    thrusters = {"b": [Thruster((0, 0, 0), (0, 1, 0))]}
    sim = Simulation(build(body), sea(1.0), {"b": None}, 16, thrusters=thrusters)
    surface = sim.water_at((0, 0, 0)).surface_height
    sim.step(commands={"b": [1]})
    np.testing.assert_array_equal(sim.qvel[:, 0] > 0, surface > 0)
    assert 0 < np.sum(surface > 0) < 16


def test_each_world_has_the_sea_of_its_own_water_and_seed(lone):
    model, waters = lone('size=".1"', height=-1), [sea(), sea(0), sea(0.3, 3.0), sea()]
    batch = Simulation(model, waters, num_worlds=4, seed=5, threads=2, floor_height=-4)
    batch.step(50)
    for world, water in enumerate(waters):
        single = Simulation(model, water, seed=5 + world, floor_height=-4)
        single.step(50)
        np.testing.assert_array_equal(batch.state[world], single.state[0])
    assert batch.qpos[0, 0] != batch.qpos[3, 0] and batch.qpos[1, 0] == 0


def test_calm_water_and_air_at_a_point(build):
    waters = [Water(current=(0.2, 0, 0)), Water(), Water.preset("air", swell_height=1)]
    sample = Simulation(build(""), waters, num_worlds=3).water_at([[0, 0, -1], [0, 0, 2], [0] * 3])
    assert sample.velocity[:, 0].tolist() == [0.2, 0, 0]
    assert sample.surface_height.tolist() == [1] * 3 and sample.pressure_depth.tolist() == [2, 0, 0]


def test_waves_that_would_break_are_refused(build):
    with pytest.raises(InputError, match=r"swell_height must be at most 0\.156"):
        sea(0.5, 1.0)
    sim = Simulation(build(""), floor_height=-1)
    with pytest.raises(InputError, match="1 m of water over the floor"):
        sim.set_water(sea(0.7))
    assert sim.water_at((0, 0, 0)).surface_height == 1
