"""The examples run as they stand."""

import re
import runpy
import sys
from pathlib import Path

import gymnasium as gym
import pytest
from gymnasium.utils.env_checker import check_env

from uwsim import InputError
from uwsim.agents import load_policy
from uwsim.envs.observations import OBS_MODES

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    def printed_by(name):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", [name])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    return printed_by


def test_a_task_of_ones_own_gets_every_obs_mode_and_the_vector_env(run):
    assert "success: True" in run("add_task.py")
    for mode in OBS_MODES:
        check_env(gym.make("lab/Dive-v0", obs_mode=mode, image_size=16, render_size=16).unwrapped)
    envs = gym.make_vec("lab/Dive-v0", 3, obs_mode="state", control="thrusters")
    assert envs.reset(seed=0)[0].shape == (3, 1 + 12 + 8)
    with pytest.raises(InputError, match="only the built-in tasks have an expert, not Dive"):
        load_policy("expert", envs)


def test_a_vehicle_of_ones_own_keeps_station(run):
    assert "success: True" in run("add_vehicle.py")


def test_a_policy_is_trained_and_loaded(run):
    successes, episodes = map(int, re.search(r"(\d+) of (\d+)", run("train_policy.py")).groups())
    assert successes > episodes / 4  # Chance gets none.
