import gymnasium as gym

from uwsim.benchmarks.drag_test import MISTAKES, trials


def test_the_drag_test_agrees_with_the_simulator_on_every_kind_of_episode():
    env = gym.make_vec("uwsim/ROVGrasp-v0", 2 * len(MISTAKES), image_size=64)
    result = trials(env, first_seed=0)
    assert result.fetched[result.plans == "expert"].all()
    assert (result.retreated & ~result.fetched).sum() >= 3  # Only the pictures can tell these.
    assert result.passed.tolist() == result.fetched.tolist()
