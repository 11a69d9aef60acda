"""`RealBravoEnv` against the emulator, in real time."""

import contextlib
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from uwsim.benchmarks.arm_travel import further_travel
from uwsim.control.clearance import clearance
from uwsim.hardware.bravo.moves import move_to
from uwsim.hardware.bravo_env import RealBravoEnv
from uwsim.hardware.emulators import Emulator
from uwsim.hardware.errors import SafetyStop
from uwsim.site import Site

HOME = np.array(Site().arm.home)
POST = [(0.44, 0.16, -0.2), (0.46, 0.18, 0.2)]
PATIENT = {"command_life": 1, "pause_after": 1.5, "stop_after": 1.5, "hang_after": 60}
HARDWARE = {
    "safety": PATIENT | {"needs_console": False},
    "arm": {"obstacles": [POST], "max_joint_speed": 0.78, "max_tool_speed": 1},
}
SWING = np.array([1, 0, 0, 0, 0, 0, 0, 0], np.float32)  # Away from the post.
STEPS = 200  # The most that anything is waited for.


@contextlib.contextmanager
def connected(folder, **quirks):
    arguments = {"obs_mode": "sensors", "recordings": folder, "max_steps": 10_000}
    with RealBravoEnv(emulate=quirks, hardware=HARDWARE, **arguments) as env:
        yield env


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with connected(tmp_path_factory.mktemp("udp"), wrapping=True) as env:
        yield env


@pytest.fixture
def env(shared):
    shared.stop()
    shared.emulator.inject()
    wait_until(lambda: shared.emulator.truth()["modes"][:6] == ["velocity"] * 6)
    put(shared, HOME)
    shared.reset(seed=0)
    return shared


def wait_until(is_so):
    deadline = time.monotonic() + 30
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def put(env, angles):
    def is_settled():
        state = env.robot.state
        is_well = not state["status"]["flags"] and time.monotonic() - state["sample_time"] < 0.2
        return is_well and np.allclose(state["readings"]["joint_positions"], angles, atol=0.01)

    env.emulator.place(angles=angles, opening=0.21)
    wait_until(is_settled)
    env.enable()


def step_until(env, action, is_so=lambda: False):
    for _ in range(STEPS):
        env.step(action)
        if is_so():
            return
    pytest.fail("it never happened")


def is_swinging(emulator):
    return emulator.truth()["velocities"][0] > 0.15


def check_each_joint(env):
    change = np.array([0.02, -0.04, 0.06, -0.08, 0.1, 0.12])
    move_to(env.robot, env.site, HOME + change, 0.19)
    truth, readings = env.emulator.truth(), env.robot.read()
    assert truth["angles"] == pytest.approx(HOME + change, abs=0.008)
    assert readings["joint_positions"][0] == pytest.approx(truth["angles"], abs=0.004)
    assert [truth["opening"], readings["jaw"][0, 0]] == pytest.approx([0.19] * 2, abs=0.005)
    assert truth["jaw_force_limit"] == pytest.approx(100)


def test_each_joint_arrives_over_a_bad_udp_link(env):
    env.emulator.inject(delay=0.03, loss=0.05, corruption=0.1)
    check_each_joint(env)
    assert env.robot.state["status"]["damaged_frames"] > 0


def test_each_joint_arrives_over_a_serial_port(tmp_path):
    with connected(tmp_path, link="serial", force_sensor=True) as env:
        env.enable()
        check_each_joint(env)
        assert env.robot.read()["wrist_force"].shape == (1, 3)


def test_an_obstacle_stops_a_policy_and_a_reset_goes_round_it(env):
    step_until(env, -SWING, lambda: "obstacle" in env.robot.state["limits"])
    env.stop()
    assert 0.002 < clearance(env.emulator.truth()["angles"], 0.21, [POST]) < 0.03
    put(env, beyond := HOME - (0.85, 0, 0, 0, 0, 0))
    assert clearance(np.linspace(beyond, HOME), 0.21, [POST]).min() < 0
    since = time.monotonic()
    env.reset(seed=0)
    targets = [entry["targets"][:6] for _, entry in env.emulator.history(since)]
    assert clearance([row for row in targets if None not in row], 0.21, [POST]).min() > 0.004
    assert env.emulator.truth()["angles"] == pytest.approx(HOME, abs=0.008)


@pytest.mark.parametrize(
    ("fault", "message"),
    [({"blocked": "base"}, "overload: the base"), ({"flags": "driver too hot"}, "elbow.*too hot")],
)
def test_a_fault_stops_the_arm_by_name(env, fault, message):
    env.emulator.inject(**fault)
    with pytest.raises(SafetyStop, match=message):
        step_until(env, SWING)
    wait_until(lambda: env.emulator.truth()["is_neutral"])


@pytest.mark.parametrize("way", [True, "readings"])
def test_a_cut_link_stops_the_arm_and_mending_it_moves_nothing(env, way):
    emulator = env.emulator
    step_until(env, SWING, lambda: is_swinging(emulator))
    emulator.inject(disconnected=way)
    assert further_travel(emulator, emulator.truth()) < 0.02
    with pytest.raises(SafetyStop, match="readings"):
        step_until(env, SWING)
    stopped = emulator.truth()
    emulator.inject()
    with pytest.raises(SafetyStop):
        env.step(SWING)
    assert further_travel(emulator, stopped) < 0.001


SCRIPT = f"""
import sys
from uwsim.hardware.bravo_env import RealBravoEnv
hardware = {HARDWARE}
env = RealBravoEnv(site=sys.argv[1], obs_mode="sensors", recordings=sys.argv[2], hardware=hardware)
env.enable()
print(env.robot.device.worker.process.pid, flush=True)
import numpy as np
while True:
    env.robot.execute({{"joint_velocities": np.eye(1, 6)}})
"""


def test_with_both_processes_killed_the_arm_travels_under_two_centimetres(tmp_path):
    with Emulator("BravoGrasp") as emulator:
        emulator.write_site(tmp_path / "site.yaml")
        command = [sys.executable, "-c", SCRIPT, tmp_path / "site.yaml", tmp_path]
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as user:
            try:
                device = int(user.stdout.readline())
                wait_until(lambda: is_swinging(emulator))
                user.send_signal(signal.SIGSTOP)  # So that neither can act on the other's death.
                os.kill(device, signal.SIGKILL)
            finally:
                user.kill()
            assert further_travel(emulator, emulator.truth()) < 0.02
        truth = emulator.truth()
        assert truth["modes"][0] == "position"  # No one halted it.
        assert np.abs(truth["velocities"]).max() < 0.01
