"""The viewer without a browser."""

import io
import json
import signal
import socket
import subprocess
import sys
import urllib.request
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import trimesh

from uwsim import InputError
from uwsim.agents import load_policy
from uwsim.cli.main import main
from uwsim.envs.viewer import view
from uwsim.envs.viewer.glb import glb_of
from uwsim.envs.viewer.page import Page
from uwsim.envs.viewer.playback import Playback
from uwsim.envs.viewer.scene import Scene
from uwsim.envs.viewer.server import LocalServer
from uwsim.registration import BUILT_IN
from uwsim.scene.pool import make_pool

HOVER = "uwsim/ROVHover-v0"


def test_changed_water_acts_as_if_the_episode_had_begun_with_it():
    water, light = {"current": (0.0, 0.4, 0.0), "turbidity": 2.0, "swell_height": 0.5}, {"sun": 0.1}
    playback = Playback(gym.make(HOVER, obs_mode="state"), None, seed=3)
    before = playback.task.robot.watch("front", (48, 64)).rgb.copy()
    playback.fix(water, light)
    other = gym.make(HOVER, obs_mode="state")
    other.reset(seed=3, options={"water": water, "daylight": light})
    robots = playback.task.robot, other.unwrapped.task.robot
    pictures = [robot.watch("front", (48, 64)).rgb for robot in robots]
    assert np.array_equal(*pictures) and not np.array_equal(pictures[0], before)
    for _ in range(10):
        playback.step()
        other.step(np.zeros(4))
    assert np.array_equal(*(robot.world.sim.qpos for robot in robots))
    playback.reset(4)
    assert (playback.conditions.water.turbidity, playback.conditions.daylight.sun) == (2.0, 0.1)


def test_an_episode_is_the_one_that_gymnasium_gives():
    env = gym.make(HOVER, obs_mode="state")
    playback = Playback(env, load_policy("expert", env), seed=1)
    while not playback.outcome:
        playback.step()
    observation, _ = env.reset(seed=1)
    total, is_over = 0, False
    while not is_over:
        observation, reward, is_over, _, _ = env.step(playback.policy(observation))
        total += reward
    assert playback.outcomes == ["success"]
    assert playback.total == total == pytest.approx(sum(playback.returns.values()))


@pytest.mark.parametrize(("manual", "outcome"), [(False, "out of time"), (True, "")])
def test_only_a_policy_runs_out_of_time(manual, outcome):
    env = gym.make(HOVER, obs_mode="state", max_episode_steps=1)
    playback = Playback(env, lambda _: np.zeros(4), 0, manual)
    playback.step()
    assert playback.outcome == outcome


@pytest.mark.parametrize("action", [[0, 0], [0, 0, 0, np.nan], None])
def test_a_bad_action_hands_over_to_the_person(action):
    playback = Playback(gym.make(HOVER, obs_mode="state"), lambda _: action, 0)
    playback.step()
    assert playback.is_manual and "its action must be" in playback.error
    assert not playback.task.last_action.any()


def test_a_textured_surface_survives_the_file():
    floor = make_pool().ground[0]
    mesh = trimesh.load_mesh(io.BytesIO(glb_of(floor)), "glb", process=False)
    np.testing.assert_allclose(mesh.vertices, floor.vertices)
    np.testing.assert_allclose(mesh.visual.uv[:, 1], 1 - floor.uv[:, 1], atol=1e-5)
    assert np.array_equal(mesh.visual.material.baseColorTexture, floor.texture)


@pytest.fixture
def server():
    server = LocalServer(0)
    yield server
    server.close()


@pytest.mark.parametrize("env_id", BUILT_IN)
def test_every_task_makes_a_page(env_id, server):
    playback = Playback(gym.make(env_id, obs_mode="state"), None, 0)
    Page(server, playback)
    for index, pose in enumerate(playback.world.poses()[0]):
        node = server.scene.get_handle_by_name(f"/world/looks/{index}")
        np.testing.assert_allclose(np.r_[node.position, node.wxyz], pose, atol=1e-6)


def test_following_keeps_the_robot_at_the_pivot_between_steps(server):
    playback = Playback(gym.make(HOVER, obs_mode="state", place="pool"), None, 0)
    scene, start = Scene(server, playback.world), playback.world.poses()[0, 0, :3]
    playback.action[1], scene.is_following = 1, True
    for _ in range(10):
        playback.step()
    scene.advance()
    scene.show(0.5)
    root, robot = map(server.scene.get_handle_by_name, ("/world", "/world/looks/0"))
    np.testing.assert_allclose(robot.position, (start + playback.world.poses()[0, 0, :3]) / 2)
    np.testing.assert_allclose(root.position, -robot.position)


def test_it_opens_no_tunnel(server, monkeypatch):
    monkeypatch.setattr("viser._viser.ViserTunnel", lambda *_: pytest.fail("it tried to"))
    assert server.request_share_url() is None


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the kernel's table of sockets")
def test_it_listens_on_loopback_only(server):
    tables = [Path("/proc/net", name) for name in ("tcp", "tcp6")]
    rows = [line.split() for t in tables if t.exists() for line in t.read_text().splitlines()]
    port, listening = f":{server.get_port():04X}", "0A"
    assert [r[1] for r in rows if r[1].endswith(port) and r[3] == listening] == [f"0100007F{port}"]


def test_mistakes_give_one_line(capsys, monkeypatch):
    def complaint(*arguments):
        assert main(["view", *arguments]) == 2
        (line,) = capsys.readouterr().err.splitlines()
        return line

    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = str(busy.getsockname()[1])
        assert f"port {port} (address already in use)" in complaint("ROVHover", "--port", port)
        assert "did you mean 'ROVGrasp'" in complaint("ROVGrsp", "--port", port)
        assert "unknown policy" in complaint("ROVHover", "--policy", "best", "--port", port)
        assert "seed must be" in complaint("ROVHover", "--seed", "-1", "--port", "0")
        monkeypatch.setitem(sys.modules, "viser", None)
        assert 'pip install ".[viewer]"' in complaint("ROVHover", "--port", port)


def test_it_refuses_a_vector_env():
    with pytest.raises(InputError, match="one simulated uwsim env"):
        view(gym.make_vec(HOVER, 2, obs_mode="state"), port=0)


@pytest.mark.skipif(sys.platform == "win32", reason="it sends SIGINT")
def test_the_command_serves_a_users_task_until_ctrl_c():
    command = [sys.executable, "-m", "uwsim", "view", "add_task:Dive", "--port", "0", "--json"]
    with subprocess.Popen(
        command,
        cwd=Path(__file__).parents[2] / "examples",
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        try:
            url = process.stderr.readline().split()[1]
            assert url.startswith("http://127.0.0.1:")
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            assert direct.open(url).status == 200
            process.send_signal(signal.SIGINT)
            out, err = process.communicate(timeout=120)
        finally:
            process.kill()
    assert (process.returncode, err) == (0, "")
    assert json.loads(out) == {"episodes": 0, "successes": 0}
