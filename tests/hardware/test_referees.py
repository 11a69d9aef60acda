"""Who resets and judges a real episode: the operator, the encoders, or tracking."""

import os
import threading

import numpy as np
import pytest

from uwsim.benchmarks.rehearsal import wait_for
from uwsim.benchmarks.sensor_policies import FetchYellow, Reach
from uwsim.errors import InputError
from uwsim.hardware import SafetyStop
from uwsim.hardware.console import terminal
from uwsim.scene.objects import make_object

TURN, NOTHING = np.array([0.5, 0, 0, 0, 0, 0]), np.zeros(6)


@pytest.fixture
def keys(monkeypatch):
    """Types at the terminal of the envs that are made after it."""
    ours, theirs = os.openpty()
    monkeypatch.setattr(terminal, "foreground_terminal", lambda: os.dup(theirs))
    yield lambda text: os.write(ours, text)
    os.close(ours)
    os.close(theirs)


def step_until(env, action, condition):
    return wait_for(lambda: condition(outcome := env.step(action)) and outcome)


def test_the_operator_starts_takes_over_hands_back_and_judges(real, keys):
    with real("ROVGrasp", referee="operator", obs_mode="sensors") as env:
        env.enable()

        def start():
            wait_for(lambda: env.robot.state["is_asking"])
            while env.robot.state["is_asking"]:
                keys(b"y\n")
                threading.Event().wait(0.6)

        def pulses():
            return env.emulator.truth()["pulses"]

        operator = threading.Thread(target=start)
        operator.start()
        env.reset(seed=0)
        operator.join()
        step_until(env, TURN, lambda _: pulses()["yaw"] == 1400)
        keys(b"\t")
        step_until(env, TURN, lambda out: out[-1]["is_manual"] and pulses()["yaw"] == 1500)
        step_until(env, TURN, lambda _: keys(b"w") and pulses()["forward"] > 1500)
        keys(b"\t")
        step_until(env, TURN, lambda out: not out[-1]["is_manual"] and pulses()["yaw"] == 1400)
        keys(b"y")
        _, reward, _, _, info = step_until(env, NOTHING, lambda out: out[2])
        assert (reward, info["is_success"]) == (10, True)


def test_a_robot_that_no_one_could_stop_is_not_enabled(real, monkeypatch):
    monkeypatch.setattr(terminal, "foreground_terminal", lambda: None)
    with real("ROVGrasp", obs_mode="sensors") as env:
        object.__setattr__(env.site.hardware.safety, "needs_console", True)
        with pytest.raises(InputError, match="nothing could stop the robot"):
            env.enable()
        assert env.emulator.truth()["is_locked"]


def test_the_encoders_judge_a_reach_by_the_tasks_own_rules(real):
    with real("BravoReach", referee="operator", obs_mode="sensors") as env:
        env.enable()
        goal, policy = np.array([0.5, 0.1, 0.3]), Reach(env.site)
        observation, _ = env.reset(seed=7, options={"goal": goal})
        start, approach, is_over = env.emulator.truth()["tool"], 0.0, False
        while not is_over:
            observation, _, terminated, truncated, info = env.step(policy(observation))
            approach, is_over = approach + info["reward_approach"], terminated or truncated
        end = env.emulator.truth()["tool"]
    assert info["is_success"]
    before, after = np.linalg.norm([start - goal, end - goal], axis=1)
    assert after < 0.022
    assert approach == pytest.approx(2 * (before - after), abs=0.02)


def test_tracking_resets_the_rov_and_the_drag_test_sees_its_catch(real):
    quirks, ducks = {"tracking": True, "link_timeout": 1, "frame_rate": 10}, [make_object("duck")]
    safety = {"safety": {"pause_after": 2, "stop_after": 5, "max_failed_episodes": 1}}
    with real("ROVGrasp", safety, emulate=quirks, referee="tracking", objects=ducks) as env:
        env.enable()
        observation, _ = env.reset(seed=0)
        start, policy = env.emulator.truth(), FetchYellow(env.site)
        assert abs(start["pose"][0]) == pytest.approx(1.4, abs=0.15)
        assert np.cos(start["heading"]) * np.sign(start["pose"][0]) < -0.9
        assert start["opening"] > 0.13
        is_over = False
        while not is_over:
            observation, _, terminated, truncated, info = env.step(policy(observation))
            is_over = terminated or truncated
        assert not {"position", "fix"} & {*observation, *info}
        assert info["is_success"]
        assert 0.005 < env.emulator.truth()["opening"] < 0.12  # The duck keeps the fingers apart.

        env.referee._is_failing = True
        with pytest.raises(SafetyStop, match="no progress: 1 episodes in a row"):
            env.reset()
