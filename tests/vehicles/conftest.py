import dataclasses
import shutil
from pathlib import Path

import mujoco
import pytest
import yaml

import uwsim

EXAMPLE = Path(__file__).parents[2] / "examples/my_rov"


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


@pytest.fixture
def load(tmp_path):
    """Load the example's vehicle file, with keys replaced; None removes one."""
    shutil.copy(EXAMPLE / "hull.obj", tmp_path)

    def load_changed(**changes):
        fields = yaml.safe_load((EXAMPLE / "my_rov.yaml").read_text()) | changes
        (tmp_path / "rov.yaml").write_text(yaml.safe_dump(fields))
        return uwsim.load_vehicle(tmp_path / "rov.yaml")

    return load_changed


@pytest.fixture
def refusal(load, tmp_path):
    """The message for that file, after its name."""

    def message(**changes):
        with pytest.raises(uwsim.InputError) as error:
            load(**changes)
        file, _, cause = str(error.value).partition(": ")
        assert file == str(tmp_path / "rov.yaml")
        assert "\n" not in cause
        return cause

    return message
