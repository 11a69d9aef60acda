import gymnasium as gym
import numpy as np

from uwsim.benchmarks.drag_test import MISTAKES, trials
from uwsim.envs.grip_check import GripCheck


def test_the_drag_test_agrees_with_the_simulator_on_every_kind_of_episode():
    env = gym.make_vec("uwsim/ROVGrasp-v0", 2 * len(MISTAKES), image_size=64)
    result = trials(env, first_seed=0)
    assert result.fetched[result.plans == "expert"].all()
    assert (result.retreated & ~result.fetched).sum() >= 3  # Only the pictures can tell these.
    assert result.passed.tolist() == result.fetched.tolist()


def test_a_dark_claw_over_dark_squares_is_not_taken_for_a_full_one():
    env = gym.make_vec("uwsim/ROVGrasp-v0", 12, background="checks", water="II")
    env.reset(seed=5000)
    task, check = env.unwrapped.task, GripCheck(env.unwrapped.task.site, 112, 12)
    backing, ahead, diving = (0, -0.2, 0, 0, 0, 1), (0, 0.1, 0, 0, 0, 1), (0, 0.25, -0.7, 0, 0, 1)
    for step, action in enumerate([backing] * 8 + [ahead] * 20 + [diving] * 15 + [backing] * 30):
        task.step(np.tile(action, (12, 1)), (12, 6))
        if 18 <= step < 28:
            check.learn_empty(task.robot.look())
        elif step >= 43:
            assert not check.holds(task.robot.look()).any()
