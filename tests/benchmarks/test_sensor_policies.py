import gymnasium as gym
import numpy as np

from uwsim.agents.evaluation import evaluate
from uwsim.benchmarks.sensor_policies import FetchYellow, Hover, Reach, Stage
from uwsim.control.clearance import clearance
from uwsim.scene.objects import make_object

DUCK = {"objects": [make_object("duck", 0)]}


def on_another_vehicle(policy, gains):
    """With a dead band of 10%, and other gains."""

    def act(observation):
        action = policy(observation)
        sticks = action[:, :4]
        sticks[:] = gains * np.sign(sticks) * (np.abs(sticks) - 0.1).clip(0) / 0.9
        return action

    return act


def test_the_duck_is_fetched_despite_delay_dead_band_and_other_gains():
    unlike = {"rov": {"sensor_latency": 0.3}, "randomize": {"latency": (1, 1)}}
    unlike["sensors"] = {"compass": {"bias": 0.3}, "pressure": {"bias": 0.1}}
    env = gym.make_vec("uwsim/ROVGrasp-v0", 4, **DUCK, **unlike)
    gains = np.random.default_rng(0).choice([0.7, 1.3], (4, 4))
    policy = on_another_vehicle(FetchYellow(env.unwrapped.task.site, 4), gains)
    assert evaluate(policy, env, first_seed=0).succeeded.all()


def test_a_missed_duck_is_tried_again_in_a_single_env():
    env = gym.make("uwsim/ROVGrasp-v0", **DUCK)
    policy, has_missed, ends = FetchYellow(env.unwrapped.task.site), False, ()
    observation, _ = env.reset(seed=1)
    while not any(ends):
        action = policy(observation)
        has_missed |= policy._stage[0] == Stage.LET_GO
        if not has_missed:
            action[4:] = 1, 0  # The claw is stuck open.
        observation, _, *ends, info = env.step(action)
    assert has_missed and info["is_success"]


def test_a_slow_arm_reaches_and_keeps_clear_of_the_bench():
    env = gym.make_vec("uwsim/BravoReach-v0", 16, obs_mode="sensors", arm={"joint_speed": 0.35})
    task, gaps = env.unwrapped.task, []
    policy = Reach(task.site, 16)

    def act(observation):
        gaps.append(clearance(task.referee.arm.angles, 0, task.site.arm.bench_boxes))
        return policy(observation)

    result = evaluate(act, env, first_seed=0)
    assert result.succeeded.all()
    assert np.min(gaps[: result.lengths.min()]) > 0.02
    assert evaluate(policy, env, first_seed=100).succeeded.all()  # A reset makes it plan afresh.


def test_a_station_is_kept_despite_dead_band_and_other_gains():
    env = gym.make_vec("uwsim/ROVHover-v0", 8, obs_mode="sensors", vehicle="fifish", place="pool")
    gains = np.random.default_rng(0).uniform(0.7, 1.3, (8, 4))
    policy = on_another_vehicle(Hover(env.unwrapped.task.site, 8), gains)
    assert evaluate(policy, env, first_seed=0).succeeded.all()
