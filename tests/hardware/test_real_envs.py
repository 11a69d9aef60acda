"""What the real envs refuse, and how they keep time."""

import subprocess
import sys
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from PIL import Image

from uwsim.agents import load_policy
from uwsim.errors import InputError
from uwsim.hardware import DeviceError, Emulator, RealBravoEnv, RealROVEnv, SafetyStop
from uwsim.site import load_site

GOAL = Path(__file__).parents[2] / "docs/media/tasks.jpg"
BLIND = {"obs_mode": "sensors"}
CAMERAS = {"tracking": {"cameras": {"a": {"source": "a.mp4"}, "b": {"source": "b.mp4"}}}}
ARM = {"address": "udp://127.0.0.1:9"}
HOME = {"home_deg": [180, 155, 125, 0, 95, 90]}


@pytest.fixture
def no_process(monkeypatch, tmp_path):
    """A refusal must come before anything could reach a robot."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: pytest.fail("a process was started"))


@pytest.mark.parametrize(
    ("kind", "arguments", "words"),
    [
        (RealROVEnv, {"obs_mode": "state"}, "only a simulator can give obs_mode 'state'"),
        (RealBravoEnv, {"obs_mode": "rgbd", "emulate": True}, "choose from: rgb, sensors"),
        (RealROVEnv, {}, "give its file as goal_image"),
        (RealROVEnv, {"goal_image": "gone.png"}, "cannot read the goal image 'gone.png'"),
        (RealROVEnv, {"goal_image": GOAL}, "hardware.rov.top_camera"),
        (RealROVEnv, {"task": "ROVHover"}, "ROVHover needs accelerometer, altitude, dvl, gyro"),
        (RealROVEnv, {"task": "ROVHover", "control": "thrusters"}, "single thrusters"),
        (RealROVEnv, {"task": "BravoReach"}, "not a task for a FIFISH"),
        (RealROVEnv, {"task": "Hover"}, "did you mean 'ROVHover'"),
        (RealROVEnv, {"recordings": None}, "recordings must be a folder"),
        (RealROVEnv, {"hardware": {"rov": {"min_depth": 2}}, **BLIND}, "leaves no room"),
        (RealROVEnv, {"emulate": "no"}, "emulate must be True, False"),
        (RealROVEnv, {"emulated": True}, "did you mean 'emulate'"),
        (RealROVEnv, {"referee": "emulator", **BLIND}, "choose from: operator, tracking"),
        (RealROVEnv, {"unattended": True, **BLIND}, "needs external cameras"),
        (RealROVEnv, {"unattended": True, "hardware": CAMERAS, **BLIND}, "when its link is cut"),
        (RealROVEnv, {"hardware": CAMERAS, **BLIND}, "compass_offset"),
        (RealROVEnv, {"hardware": {"rov": {"stops_when_cut": "false"}}}, "true or false"),
        (RealBravoEnv, {"task": "UVMSGrasp", **BLIND}, "not a task for an arm on a bench"),
        (RealBravoEnv, {"task": "BravoHotstab"}, "has_force_sensor"),
        (RealBravoEnv, BLIND, "no default address"),
        (RealBravoEnv, {"hardware": {"arm": ARM}, **BLIND}, "arm.home"),
        (RealBravoEnv, {"hardware": {"arm": ARM}, "arm": HOME, **BLIND}, "joint_zeros"),
    ],
)
def test_what_is_unsafe_or_impossible_is_refused_first(no_process, kind, arguments, words):
    with pytest.raises(InputError, match=words):
        kind(**arguments)


def test_a_missing_sdk_is_named(tmp_path):
    sdk = {"rov": {"sdk_path": tmp_path}}
    (tmp_path / "qysea.py").write_text("raise ImportError('no licence')")
    with pytest.raises(DeviceError, match=r"cannot import QYSEA's SDK \(no licence\)"):
        RealROVEnv(hardware=sdk, recordings=tmp_path, **BLIND)


def test_the_sdks_paths_count_from_the_site_file(tmp_path):
    file = tmp_path / "lab.yaml"
    file.write_text(
        "hardware:\n  rov: {sdk_path: sdk, sdk_python: env/bin/python, top_camera: '2'}"
    )
    rov = load_site(file).hardware.rov
    assert (rov.sdk_path, rov.sdk_python) == (f"{tmp_path}/sdk", f"{tmp_path}/env/bin/python")
    assert rov.top_camera == 2
    file.write_text("hardware:\n  arm: {joint_zeros_deg: [0, 90, 0, 0, 0, 0]}")
    assert load_site(file).hardware.arm.joint_zeros[1] == np.pi / 2
    file.write_text("hardware:\n  rov: {sdk_python: python3.10}")
    assert load_site(file).hardware.rov.sdk_python == "python3.10"


def test_the_device_process_needs_only_numpy(real, tmp_path):
    """Its interpreter here sees the standard library and a copy of NumPy's folder, and no more."""
    (tmp_path / "numpy").symlink_to(np.__path__[0])
    python = tmp_path / "python"
    python.write_text(f'#!/bin/sh\nPYTHONPATH="{tmp_path}" exec "{sys.executable}" -S "$@"\n')
    python.chmod(0o755)
    with real("ROVGrasp", {"rov": {"sdk_python": python}}, **BLIND) as env:
        assert env.reset()[0] in env.observation_space


@pytest.mark.parametrize("env_id", ["uwsim/RealROV-v0", "uwsim/RealBravo-v0"])
def test_nothing_moves_before_enable(env_id, tmp_path):
    env = gym.make(env_id, emulate=True, recordings=tmp_path, **BLIND)
    with env:
        env.reset(seed=0)
        with pytest.raises(SafetyStop, match=r"call enable\(\)"):
            env.step(np.ones(env.action_space.shape, np.float32))
        emulator = env.unwrapped.emulator
        assert all(entry["is_neutral"] for _, entry in emulator.history())
        assert emulator.truth().get("is_locked", True)
        with pytest.raises(InputError, match="simulator's truth"):
            load_policy("expert", env)


@pytest.fixture(scope="module")
def rov(real, tmp_path_factory):
    goal = tmp_path_factory.mktemp("goal") / "a goal.jpg"
    picture, exif = Image.new("RGB", (60, 40), "blue"), Image.Exif()
    picture.paste("red", (0, 0, 30, 40))
    exif[0x0112] = 6  # As a phone held upright saves it: the left side is the top.
    picture.save(goal, exif=exif)
    with real("ROVGrasp", goal_image=goal, max_steps=8, render_mode="rgb_array") as env:
        env.enable()
        yield env


def test_the_goal_picture_comes_upright_from_its_file(rov, tmp_path):
    goal = rov.reset(seed=0)[0]["goal_rgb"]
    assert (goal[5, 56].argmax(), goal[-5, 56].argmax()) == (0, 2)
    Image.new("L", (9, 9), 77).save(tmp_path / "grey.png")
    assert np.all(rov.reset(options={"goal_image": tmp_path / "grey.png"})[0]["goal_rgb"] == 77)
    assert rov.render().shape == (480, 640, 3)


def test_periods_follow_the_clock_and_a_late_step_reports_its_overrun(rov):
    rov.reset(seed=0)
    action = np.array([0.3, 0, 0, 0, 0, 0])
    first = rov.step(action)[-1]
    for _ in range(5):
        deadline = rov.robot.deadline
        info = rov.step(action)[-1]
        assert info["overrun"] > 0 or rov.robot.deadline == deadline + 0.1
    assert first["front_time"] < info["front_time"] < time.monotonic()
    time.sleep(0.35)
    assert rov.step(action)[-1]["overrun"] >= 0.25
    assert rov.step(action)[3]
    rov.robot.device.call("ask", False)  # Any request, so that the state follows the last step.
    assert not any(rov.robot.state["demand"]["sticks"])


def test_the_lights_follow_and_the_output_is_limited(rov):
    rov.reset(seed=0)
    rov.set_lights(True)
    for _ in range(4):
        rov.step([-7, 0, 0, 0, 0, 0])
    truth = rov.emulator.truth()
    assert (truth["lights"], truth["pulses"]["yaw"], truth["throttle"]) == (1, 1700, (0, 50))


def test_a_second_env_is_refused_and_leaves_the_first_running(rov, real):
    with pytest.raises(DeviceError, match="another env is connected"):
        real("ROVGrasp", emulate=rov.emulator, **BLIND)
    rov.reset(seed=0)
    rov.step(np.zeros(6))
    assert not rov.emulator.truth()["is_locked"]


def test_an_env_that_is_dropped_closes(real):
    with Emulator() as emulator:
        env = real("ROVGrasp", emulate=emulator, render_mode="rgb_array", **BLIND)
        env.enable()
        assert env.render().shape == (480, 640, 3)
        del env
        assert not emulator.truth()["has_control"]


def test_a_depth_that_cannot_be_true_keeps_the_rov_locked(real):
    with real("ROVGrasp", emulate={"depth_offset": 1.1}, **BLIND) as env:
        with pytest.raises(SafetyStop, match=r"depth reads 1\.\d+ m"):
            env.enable()
        assert all(entry["is_locked"] for _, entry in env.emulator.history())


def test_a_pitch_wheel_that_turns_the_wrong_way_stops_the_rov(real):
    with real("ROVGrasp", emulate={"flipped": "pitch_wheel"}, **BLIND) as env:
        with pytest.raises(SafetyStop, match="pitch goes the wrong way"):
            env.enable()
        assert env.robot.state["mode"] == "locked"
