"""What holds for each built-in task."""

import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from stable_baselines3.common.env_checker import check_env as check_env_for_sb3

from uwsim.agents import load_policy
from uwsim.envs.observations import OBS_MODES
from uwsim.registration import BUILT_IN

pytestmark = pytest.mark.parametrize("env_id", BUILT_IN)


def row(batch, index):
    return {k: v[index] for k, v in batch.items()} if isinstance(batch, dict) else batch[index]


@pytest.mark.parametrize("obs_mode", OBS_MODES)
def test_both_checkers_pass_without_warnings(env_id, obs_mode):
    env = gym.make(env_id, obs_mode=obs_mode, image_size=36, render_size=(24, 32)).unwrapped
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(env)
        # SB3's advice on depth and masks is for its own extractor; uwsim brings another.
        check_env_for_sb3(env, warn=obs_mode != "rgbd")


@pytest.mark.parametrize("obs_mode", ["sensors", "state"])
def test_world_i_of_a_batch_is_a_single_env_with_that_seed(env_id, obs_mode):
    """Through the expert's episode, and into the next."""
    batch = gym.make_vec(env_id, 3, obs_mode=obs_mode, threads=2)
    single = gym.make(env_id, obs_mode=obs_mode)
    observations, _ = batch.reset(seed=10)
    observation, _ = single.reset(seed=12)
    expert, is_over = load_policy("expert", batch), False
    while not is_over:
        assert data_equivalence(row(observations, 2), observation, exact=True)
        assert observation in single.observation_space
        action = expert(observations)
        observations, rewards, *_ = batch.step(action)
        observation, reward, terminated, truncated, info = single.step(action[2])
        is_over = terminated or truncated
        assert rewards[2] == reward
        assert reward == pytest.approx(sum(v for k, v in info.items() if k.startswith("reward_")))
    assert info["is_success"]
    assert data_equivalence(row(batch.step(action)[0], 2), single.reset()[0], exact=True)
    action = expert(observations)
    assert data_equivalence(row(batch.step(action)[0], 2), single.step(action[2])[0], exact=True)


def test_the_obs_mode_does_not_change_the_episode(env_id):
    def rewards(obs_mode):
        env = gym.make(env_id, obs_mode=obs_mode, image_size=16)
        env.reset(seed=5), env.action_space.seed(5)
        return [env.step(env.action_space.sample())[1] for _ in range(10)]

    first, *others = map(rewards, OBS_MODES)
    assert np.ptp(first) > 0
    assert all(each == first for each in others)


def test_rgb_adds_only_pictures_to_the_sensors_and_rgbd_only_their_truth(env_id):
    sensors, rgb, rgbd = (
        set(gym.make(env_id, obs_mode=mode, image_size=16).observation_space)
        for mode in ("sensors", "rgb", "rgbd")
    )
    assert sensors < rgb < rgbd
    assert all(key.endswith("_rgb") for key in rgb - sensors)
    assert all(key.endswith(("_depth", "_mask")) for key in rgbd - rgb)
