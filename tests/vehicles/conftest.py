import dataclasses

import mujoco
import pytest

import uwsim


@pytest.fixture(scope="session")
def launch():
    """A vehicle in deep water, flown by its autopilot with any settings changed."""

    def simulation(vehicle, num_worlds=1, current=(0, 0, 0), **autopilot):
        spec = mujoco.MjSpec()
        spec.option.timestep = 0.01
        vehicle.add_to(spec)
        return uwsim.Simulation(
            spec.compile(),
            uwsim.Water(surface_height=100, current=current),
            {"rov": vehicle.hydro},
            num_worlds,
            thrusters={"rov": vehicle.thrusters},
            autopilot={"rov": dataclasses.replace(vehicle.autopilot, **autopilot)},
        )

    return simulation
