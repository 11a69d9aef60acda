"""Thrusters, measured by what they do to a body."""

import numpy as np
import pytest

from uwsim import Hydro, InputError, Simulation, ThrustCurve, Thruster, Water

INERT = Hydro(0, None, [0] * 6, [0] * 6, [0] * 6)


@pytest.fixture
def rig(lone):
    def simulate(thruster, water="pool", num_worlds=1, integrator="Euler"):
        model = lone('size="1" mass="1000"', option=f'gravity="0 0 0" integrator="{integrator}"')
        return Simulation(model, water, {"body": INERT}, num_worlds, thrusters={"body": [thruster]})

    return simulate


@pytest.mark.parametrize(
    ("voltage", "newtons"),
    [
        (12, [-28.5, -19.1, -10.0, -3.1, 3.9, 12.5, 24.2, 36.4]),
        (16, [-39.9, -26.6, -14.1, -4.7, 5.9, 17.9, 33.5, 51.4]),
        (20, [-49.4, -30.6, -15.5, -5.2, 6.3, 18.8, 38.9, 65.9]),
    ],
)
def test_t200_matches_its_makers_figures(rig, voltage, newtons):
    sim = rig(Thruster((0, 0, 0), (1, 0, 0), ThrustCurve.t200(voltage)), num_worlds=8)
    sim.step(200, commands={"body": np.c_[[-1, -0.75, -0.5, -0.25, 0.25, 0.5, 0.75, 1]]})
    np.testing.assert_allclose(sim.vehicles["body"].thrusts[:, 0], newtons, atol=2)


def test_dead_band_saturation_gain_and_lever(rig):
    sim = rig(Thruster((0, 0.5, 0), (2, 0, 0), ThrustCurve(10, 8, 0.1), 0), num_worlds=4)
    sim.vehicles["body"].gains[3] = 0.7
    sim.step(commands={"body": np.c_[[0.099, 5, -5, 1]]})
    np.testing.assert_allclose(sim.qvel[:, 0] * 1000 / 0.01, [0, 10, -8, 7], atol=1e-6)
    np.testing.assert_allclose(sim.qvel[:, 5] * 400 / 0.01, [0, -5, 4, -3.5], atol=1e-6)


@pytest.mark.parametrize("integrator", ["Euler", "RK4", "discrete"])
def test_lag_advances_once_a_step(rig, integrator):
    sim = rig(Thruster((0, 0, 0), (1, 0, 0), ThrustCurve(10, 8), 0.1), integrator=integrator)
    sim.step(4, commands={"body": [1]})
    sim.forward()
    sim.step(6)
    assert sim.vehicles["body"].thrusts[0, 0] == pytest.approx(10 * (1 - np.exp(-1)), rel=1e-3)
    sim.reset()
    sim.step(10)
    assert not sim.qvel.any()


def test_no_thrust_out_of_the_water(rig):
    waters = [Water(surface_height=0.19), Water.preset("air"), Water(surface_height=0.3)]
    sim = rig(Thruster((0, 0, 0.2), (1, 0, 0)), waters, num_worlds=3)
    sim.step(10, commands={"body": [1]})
    assert sim.qvel.any(axis=1).tolist() == [False, False, True]


def test_thruster_at_a_site(build):
    model = build(
        '<body><freejoint/><geom size="1"/><site name="aft" pos="1 2 3" zaxis="0 1 0"/></body>'
    )
    thruster = Thruster.at_site(model, "aft")
    np.testing.assert_allclose(
        [thruster.position, thruster.direction], [[1, 2, 3], [0, 1, 0]], atol=1e-9
    )
    with pytest.raises(InputError, match="choose from: aft"):
        Thruster.at_site(model, "bow")


def test_bad_settings():
    with pytest.raises(InputError, match="direction"):
        Thruster((0, 0, 0), (0, 0, 0))
    with pytest.raises(InputError, match="between 10 and 20"):
        ThrustCurve.t200(24)
