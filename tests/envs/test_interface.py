"""The task needs nothing but a Robot and a Referee, so a real vehicle can stand in."""

import numpy as np
import pytest

from uwsim.envs.gym_envs import TaskEnv
from uwsim.envs.interface import Verdict
from uwsim.envs.rov_grasp import GraspSettings, RovGrasp
from uwsim.errors import InputError
from uwsim.site import Site

PICTURE = np.full((1, 32, 32, 3), 7, np.uint8)


class Bench:
    """Both sides at once: it records commands, and declares success at the second step."""

    def __init__(self):
        self.commands, self.is_closed = [], False

    def execute(self, command):
        self.commands.append(np.r_[command["sticks"][0], command["gripper"][0]])

    def read(self):
        readings = {"compass": [np.pi / 2], "attitude": [0.01, 0.17], "pressure": [0.6]}
        return {name: np.array([values]) for name, values in readings.items()}

    def look(self):
        return {"front": PICTURE, "top": PICTURE}

    def close(self):
        self.is_closed = True

    def reset(self, worlds, randoms, options):
        self.commands.clear()

    def judge(self):
        success, never = np.array([len(self.commands) == 2]), np.array([False])
        terms = dict.fromkeys(RovGrasp.REWARD_WEIGHTS, never)
        return Verdict(success, never, never, terms)

    def goal(self):
        return {}

    def goal_images(self):
        return PICTURE


def test_the_task_runs_on_any_robot_with_the_simulators_spaces(make):
    bench, simulated = Bench(), make(obs_mode="rgb")
    env = TaskEnv(RovGrasp(bench, bench, Site(), GraspSettings(image_size=32)), "rgb_array")
    assert env.observation_space == simulated.observation_space
    assert env.action_space == simulated.action_space

    observation, _ = env.reset()
    assert observation in env.observation_space
    assert observation["compass"] == pytest.approx((0, 1), abs=1e-6)
    assert env.step([0.5, -3, 0, 0.25, 1, 0])[1:4] == (0, False, False)
    assert env.step([0, 0, 0, 0, -1, 0.6])[1:4] == (10, True, False)
    assert np.array_equal(bench.commands, [[0.5, -1, 0, 0.25, 1], [0, 0, 0, 0, -1]])
    assert np.array_equal(env.render(), PICTURE[0])
    env.close()
    assert bench.is_closed


@pytest.mark.parametrize("obs_mode", ["state", "rgbd"])
def test_what_only_a_simulator_knows_is_refused(obs_mode):
    with pytest.raises(InputError, match="only a simulator"):
        RovGrasp(Bench(), Bench(), Site(), GraspSettings(obs_mode=obs_mode))
