"""The arm on the floating vehicle."""

import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from uwsim import InputError
from uwsim.agents import load_policy
from uwsim.benchmarks.success import successes
from uwsim.frames import roll_and_pitch_of

ENV = "uwsim/UVMSGrasp-v0"
ACTIONS = np.eye(12)


def started(**settings):
    env = gym.make(ENV, **{"obs_mode": "state", "randomize": False} | settings).unwrapped
    env.reset(seed=0)
    return env, env.task.referee


@pytest.mark.parametrize("settings", [{}, {"control": "tool", "object_count": 3, "tether": True}])
def test_the_expert_fetches_the_object(settings):
    assert successes("expert", 12, 5000, "UVMSGrasp", **settings) >= 11


@pytest.mark.parametrize("policy", ["random", "zero"])
def test_chance_does_not(policy):
    assert successes(policy, 6, 5000, "UVMSGrasp") == 0


@pytest.mark.parametrize("water", ["pool", "II"])
def test_the_foam_bears_the_arm_so_that_idle_thrusters_hold_it_level(water):
    env, truth = started(water=water)
    start = truth.rov.pose[0].copy()
    for _ in range(100):
        env.step(np.zeros(12))
    assert truth.rov.pose[0] == pytest.approx(start, abs=0.06)
    assert np.abs(truth.world.sim.vehicles["rov"].thrusts).max() < 2  # The arm weighs 52 N.


def test_swinging_the_arm_turns_and_tips_the_vehicle():
    env, truth = started()
    for _ in range(40):
        env.step(np.zeros(12))
    heading, turns, rolls = truth.rov.heading[0], [], []
    for _ in range(12):
        env.step(ACTIONS[4])  # The base joint swings the arm, upside down, to the left.
        turns.append(truth.rov.heading[0] - heading)
        rolls.append(roll_and_pitch_of(truth.rov.pose[0, 3:])[0])
    assert min(turns[:5]) < -0.002
    assert np.abs(rolls).max() > 0.002
    thrusts = truth.world.sim.vehicles["rov"].thrusts[0]
    left = np.array([each.position[1] * each.direction[2] for each in truth.rov.model.thrusters])
    assert thrusts @ left > 3  # N·m that hold the left side up.


def test_the_object_must_be_lifted_by_the_jaws():
    env, truth = started()
    expert = load_policy("expert", env)
    while not truth.is_gripped[0, 0]:
        env.step(expert(None))
    assert not any(env.step(ACTIONS[11])[2] for _ in range(20))
    assert any(env.step(ACTIONS[11] + 0.5 * ACTIONS[2])[4]["is_success"] for _ in range(30))
    assert truth.objects.pose[0, 0, 2] > 0.1


def test_the_target_starts_in_view_and_nothing_touches():
    envs = gym.make_vec(ENV, 30, obs_mode="rgbd", image_size=160, object_count=3)
    observation, _ = envs.reset(seed=0)
    is_seen = [(observation[f"{name}_mask"] == 1).any(axis=(1, 2)) for name in ("front", "top")]
    assert np.any(is_seen, axis=0).mean() > 0.9
    truth = envs.task.referee
    assert not (truth.arm.hits_itself | truth.arm.hits_surroundings).any()
    assert not truth.contacts.counts.any()


def test_a_users_vehicle_carries_the_arm_with_cameras_that_see_the_target(tmp_path):
    shutil.copytree(Path(__file__).parents[2] / "examples/my_rov", tmp_path, dirs_exist_ok=True)
    with (tmp_path / "my_rov.yaml").open("a") as file:
        file.write("arm: {position: [0.1, 0, 0]}\n")
    envs = gym.make_vec(ENV, 30, obs_mode="rgbd", vehicle=tmp_path / "my_rov.yaml")
    observation, _ = envs.reset(seed=0)
    assert ((observation["front_mask"] == 1) | (observation["top_mask"] == 1)).any(
        (1, 2)
    ).sum() > 27


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"vehicle": "fifish"}, "fifish has no mount"),
        ({"pool": {"depth": 1.5}}, "at least .* x 2.0"),
        ({"arm": {"home_deg": (180, 90, 90, 0, 90, 90)}}, "arm.home"),
        ({"arm": {"home_deg": (180, 90, 90, 0, 0, 0)}}, "hits the vehicle or itself"),
    ],
)
def test_a_site_that_will_not_do_is_refused(settings, words):
    with pytest.raises(InputError, match=words):
        started(**settings)
