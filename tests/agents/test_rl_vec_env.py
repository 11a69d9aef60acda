import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv

from uwsim import InputError
from uwsim.agents.rl import make_vec_env
from uwsim.agents.rl.aids import Aided, Aids, HoldActions

GRASP = "uwsim/ROVGrasp-v0"


def stock(env_id, count, **arguments):
    return DummyVecEnv([lambda: Monitor(gym.make(env_id, **arguments))] * count)


def same(ours, theirs):
    pair = (dict(each) if isinstance(each, dict) else each for each in (ours, theirs))
    return data_equivalence(*pair, exact=True)


def compare(env_id, count, steps, options=None, **arguments):
    """The kinds of ending that were seen, by whether they were truncated."""
    envs = make_vec_env(env_id, count, **arguments), stock(env_id, count, **arguments)
    for env in envs:
        env.seed(7)
        env.set_options(options)
    assert same(*(env.reset() for env in envs))
    random, endings = np.random.default_rng(0), set()
    for _ in range(steps):
        actions = random.uniform(-1, 1, (count, *envs[0].action_space.shape)).astype(np.float32)
        ours, theirs = (env.step(actions) for env in envs)
        assert all(map(same, ours[:3], theirs[:3], strict=False))
        for world in np.flatnonzero(ours[2]):
            info, expected = ours[3][world], theirs[3][world]
            episode, monitored = info.pop("episode"), expected.pop("episode")
            assert same(info, expected)
            assert episode["l"] == monitored["l"]
            terms = sum(value for key, value in episode.items() if key.startswith("reward_"))
            assert [episode["r"], terms] == pytest.approx([monitored["r"]] * 2, abs=1e-6)
            endings.add(info["TimeLimit.truncated"])
        assert not any(ours[3][world] for world in np.flatnonzero(~ours[2]))
    assert same(*(env.reset() for env in envs))  # The seeds and options served only once.
    return endings


@pytest.mark.parametrize(
    "options", [None, {"goal": (0.2, 0)}, [{"goal": (0.2, 0)}, {}, {"goal": (0, 1)}, {}, {}]]
)
def test_it_equals_dummy_vec_env_through_both_kinds_of_ending(toy, options):
    assert compare(toy, 5, 200, options, max_episode_steps=6) == {True, False}


@pytest.mark.parametrize("obs_mode", ["state", "rgbd"])
def test_it_equals_dummy_vec_env_in_the_simulator(obs_mode):
    assert compare(GRASP, 2, 9, obs_mode=obs_mode, image_size=16, max_episode_steps=4) == {True}


def test_sb3_trains_the_same_weights_through_either(toy):
    models = [
        PPO("MlpPolicy", make(toy, 4), n_steps=32, n_epochs=2, seed=3).learn(256)
        for make in (make_vec_env, stock)
    ]
    assert same(*(model.policy.parameters_to_vector() for model in models))
    assert same(*(list(model.ep_success_buffer) for model in models))
    results = [evaluate_policy(model, model.get_env(), 8) for model in models]
    assert results[0] == pytest.approx(results[1], abs=1e-5)


def test_attributes_are_the_batchs():
    env = make_vec_env("ROVGrasp", 2, obs_mode="state", render_mode="rgb_array", render_size=16)
    env.reset()
    assert env.get_attr("action_space", 1) == [env.action_space]
    assert not env.has_attr("missing")
    assert env.render().shape == (32, 16, 3)
    env.set_attr("note", 3)
    assert env.get_attr("note") == [3, 3]
    assert len(env.env_method("render")) == 2
    with pytest.raises(InputError, match="one batch"):
        env.set_attr("note", 4, indices=0)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("ROVGrap", "did you mean 'ROVGrasp'"),
        ("Pendulum-v1", "not a uwsim task"),
        ("CartPole-v1", "not a uwsim task"),
        ("no_such_module:Task-v0", "cannot import"),
    ],
)
def test_other_envs_are_refused(name, words):
    with pytest.raises(InputError, match=words):
        make_vec_env(name, 2)


def test_staggering_shortens_only_the_running_episodes(toy):
    env = make_vec_env(toy, 4, speed=0)
    env.seed(0)
    env.reset()
    env.stagger(20)
    ends = np.array([env.step(np.zeros((4, 2)))[2] for _ in range(40)])
    assert [(np.flatnonzero(world) + 1).tolist() for world in ends.T] == [
        [5, 25],
        [10, 30],
        [15, 35],
        [20, 40],
    ]


def test_held_actions_and_shaping_stop_at_an_episodes_end(toy):
    aids = Aids(lambda state: state[:, :1] / 100 - 5, lambda a, b, _: (a - b)[:, 0] / 100)
    env = Aided(HoldActions(make_vec_env(toy, 2), 3), aids, 0.3)
    env.set_options([{"goal": (0.4, 0)}, {"goal": (1, 0)}])
    env.reset()
    features, reward, is_done, infos = env.step(np.array([[1.0, 0], [1, 0]]))
    assert is_done.tolist() == [True, False]
    assert reward == pytest.approx([0.4 + 1 + 0.4, 0.6 + 0.6], abs=1e-5)
    assert [*infos[0]["terminal_observation"], *features[1]] == pytest.approx([0, 0.4], abs=1e-5)
