"""The env as Gymnasium's users rely on it."""

import copy
import pickle
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

from uwsim import InputError
from uwsim.agents import load_policy

MODES = ["rgb", "rgbd", "state"]


def row(batch, index):
    return {k: v[index] for k, v in batch.items()} if isinstance(batch, dict) else batch[index]


def actions(steps, *shape):
    return np.random.default_rng(1).uniform(-1, 1, (steps, *shape, 6)).astype(np.float32)


@pytest.mark.parametrize("obs_mode", MODES)
def test_the_checker_passes_without_warnings(make, obs_mode):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(make(obs_mode=obs_mode, render_size=(24, 32)).unwrapped)


def test_a_seed_replays_bit_for_bit_whatever_came_before(make):
    def run(env, seed):
        return [env.reset(seed=seed), *map(env.step, actions(25))]

    used, fresh = make(obs_mode="rgbd"), make(obs_mode="rgbd")
    other = run(used, 3)
    assert data_equivalence(run(used, 7), run(fresh, 7), exact=True)
    assert not np.array_equal(other[0][0]["top_rgb"], fresh.reset(seed=7)[0]["top_rgb"])


@pytest.mark.parametrize("obs_mode", ["rgbd", "state"])
@pytest.mark.parametrize("threads", [1, 3])
def test_world_i_of_a_batch_is_a_single_env_with_that_seed(make, obs_mode, threads):
    """Through a grasp, a success and the episode after it."""
    objects = ["rock", "duck", "drill", "pitcher"]
    batch = make(5, obs_mode=obs_mode, threads=threads, objects=objects)
    single = make(obs_mode=obs_mode, objects=objects)
    observations, _ = batch.reset(seed=10)
    observation, _ = single.reset(seed=13)
    expert, is_over, successes = load_policy("expert", batch), False, 0
    for _ in range(170):
        assert data_equivalence(row(observations, 3), observation, exact=True)
        action = expert(observations)
        observations, rewards, terminated, _, infos = batch.step(action)
        if is_over:
            (observation, info), reward, is_over = single.reset(), 0, False
        else:
            observation, reward, is_over, _, info = single.step(action[3])
        assert (rewards[3], terminated[3]) == (reward, is_over)
        assert all(infos[key][3] == value for key, value in info.items())
        successes += info["is_success"]
    assert successes == 1


@pytest.mark.parametrize("context", ["fork", "spawn"])
def test_async_workers_match_the_native_batch(make, context):
    native = make(2, obs_mode="rgb")
    expected = [native.reset(seed=4)[0], *(native.step(each)[0] for each in actions(3, 2))]
    # The parent has threads running by now, which a fork must survive.
    workers = gym.make_vec(
        "uwsim:uwsim/ROVGrasp-v0", 2, "async", {"context": context}, obs_mode="rgb", image_size=32
    )
    found = [workers.reset(seed=4)[0], *(workers.step(each)[0] for each in actions(3, 2))]
    workers.close()
    assert data_equivalence(found, expected, exact=True)


def test_the_vector_env_truncates_then_resets_on_the_next_step(make):
    envs = make(2, max_episode_steps=3)
    envs.reset(seed=0)
    steps = [envs.step(np.ones((2, 6))) for _ in range(8)]
    assert [bool(step[3].all()) for step in steps] == [False, False, True, False] * 2
    assert not steps[3][1].any()
    assert not steps[3][0][:, -6:].any()
    assert envs.observation_space.contains(steps[3][0])


def test_a_reset_mask_leaves_the_other_worlds_alone(make):
    envs = make(3, obs_mode="rgb")
    envs.reset(seed=0)
    before = envs.step(np.ones((3, 6)))[0]
    after, _ = envs.reset(options={"reset_mask": np.array([False, True, False])})
    same = [data_equivalence(row(before, i), row(after, i), exact=True) for i in range(3)]
    assert same == [True, False, True]


def test_a_copy_keeps_the_settings(make):
    env = make(water="3C", target="center").unwrapped
    for twin in (copy.deepcopy(env), pickle.loads(pickle.dumps(env))):
        assert np.array_equal(twin.reset(seed=2)[0], env.reset(seed=2)[0])


def test_render_modes(make):
    color, depth = (make(render_mode=m, render_size=(30, 50)) for m in ("rgb_array", "depth_array"))
    envs = make(2, render_mode="rgb_array", render_camera="front", render_size=20)
    for each in (color, depth, envs):
        each.reset(seed=0)
    assert (color.render().shape, color.render().dtype) == ((30, 50, 3), np.uint8)
    assert 0.2 < depth.render().min() < 1
    assert [frame.shape for frame in envs.render()] == [(20, 20, 3)] * 2
    assert color.metadata["render_fps"] == 10


@pytest.mark.parametrize(
    ("action", "words"),
    [
        ([0, np.nan, 0, 0, 0, 0], r"finite, but holds nan at \[1\]"),
        ([0, 0, np.inf, 0, 0, 0], "finite"),
        (np.zeros(5), r"shape \(6,\), not \(5,\)"),
        (np.zeros((1, 6)), "shape"),
        (None, "shape"),
        ("forward", "numbers"),
    ],
)
def test_a_bad_action_is_refused_and_changes_nothing(make, action, words):
    env, twin = make().unwrapped, make().unwrapped
    env.reset(seed=0), twin.reset(seed=0)
    with pytest.raises(InputError, match=words):
        env.step(action)
    assert np.array_equal(env.step(np.ones(6))[0], twin.step(np.ones(6))[0])


def test_step_before_reset_is_refused(make):
    for env in (make(), make().unwrapped, make(2)):
        with pytest.raises(gym.error.ResetNeeded, match="reset"):
            env.step(env.action_space.sample())


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"obs_mode": "pixels"}, "choose from: rgb, rgbd, sensors, state"),
        ({"watter": "3C"}, "did you mean 'water'"),
        ({"water": "4C"}, "3C, 5C"),
        ({"water": "air"}, "needs water"),
        ({"water": {"surface_height": 2}}, "pool.depth"),
        ({"objects": ["rock", "ducks"]}, "did you mean 'duck'"),
        ({"objects": []}, "empty"),
        ({"background": "tyles"}, "did you mean 'tiles'"),
        ({"background": "wood", "place": "seabed"}, "takes none"),
        ({"target": "left"}, "goal, center"),
        ({"image_size": 0}, "image_size"),
        ({"pool": {"length": 1.5}}, "at least 2.4"),
        ({"rov": {"claw_friction": 1.5}}, "between 0.01 and 0.8"),
    ],
)
def test_bad_settings_are_named(make, settings, words):
    with pytest.raises(InputError, match=words):
        make(**settings)


@pytest.mark.parametrize(
    "options", [{"wter": "3C"}, {"drag": -1}, {"target": "can"}, {"thruster_gains": [1, 1]}]
)
def test_a_bad_reset_option_leaves_the_episode_running(make, options):
    env, twin = make().unwrapped, make().unwrapped
    env.reset(seed=0), twin.reset(seed=0)
    with pytest.raises(InputError):
        env.reset(options=options)
    assert np.array_equal(env.step(np.ones(6))[0], twin.step(np.ones(6))[0])


@pytest.mark.parametrize("obs_mode", ["rgb", "state"])
def test_a_diverged_world_is_reported_and_reset_without_harming_the_others(make, obs_mode):
    broken, sound = make(3, obs_mode=obs_mode), make(3, obs_mode=obs_mode)
    broken.reset(seed=0), sound.reset(seed=0)
    broken.unwrapped.task.robot.world.sim.qvel[1, 0] = np.nan
    with pytest.warns(Warning, match=r"worlds \[1\] diverged"):
        observation, reward, terminated, truncated, info = broken.step(np.ones((3, 6)))
    assert truncated.tolist() == info["aborted"].tolist() == [False, True, False]
    assert broken.observation_space.contains(observation)
    assert (reward[1], terminated[1]) == (0, False)
    sound.step(np.ones((3, 6)))
    for action in actions(3, 3):
        after, expected = broken.step(action), sound.step(action)
        assert not after[3].any()
        assert all(
            data_equivalence(row(after[0], i), row(expected[0], i), exact=True) for i in (0, 2)
        )
