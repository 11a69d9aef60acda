import mujoco
import numpy as np
import pytest

from uwsim.control.autopilot import Autopilot
from uwsim.physics.simulation import Simulation
from uwsim.vehicles import fifish
from uwsim.water import Water

DEEP = Water(surface_height=100)


def free_vehicle(**control):
    spec = mujoco.MjSpec()
    spec.option.timestep = 0.01
    fifish.add_fifish(spec)
    return Simulation(spec.compile(), DEEP, fifish.HYDRO, **control)


def test_top_speed_is_the_published_one():
    pilot = {"rov": Autopilot(pitch=0, forward_thrust=2 * fifish.MAX_THRUST)}
    sim = free_vehicle(thrusters={"rov": fifish.THRUSTERS}, autopilot=pilot)
    sim.step(500, sticks={"rov": [0, 1, 0, 0]})
    assert sim.qvel[0, 0] == pytest.approx(1.5, abs=0.05)


def test_a_dead_vehicle_rights_itself_and_drifts_up():
    sim = free_vehicle()
    sim.qpos[0, 3:7] = 0.9, 0.3, 0.3, 0.1
    sim.step(2000)
    assert np.abs(sim.qpos[0, 4:6]).max() < 0.01
    assert 0.005 < sim.qvel[0, 2] < 0.03
