"""Recordings: written, cut off anywhere, read back and replayed."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path

import av
import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from uwsim.cameras.pictures import cropped_to
from uwsim.cli.main import main
from uwsim.errors import InputError
from uwsim.hardware.device.journal import Journal
from uwsim.hardware.recording import Recorder, Recording, ReplayEnv
from uwsim.hardware.recording.filming import Filming
from uwsim.hardware.recording.movie import Movie
from uwsim.hardware.recording.summary import summarize

VERSION_1 = Path(__file__).with_name("recording_v1")  # `record` made it. Never make it again.
TEXT = 'Zoë\'s "0123"\n[red]{0} %s \u2028 水'
HEADER = {"robot": "rov", "task": "Toy-v0", "action_names": ("yaw", "up"), "is_emulated": True}
PICTURE_SPACE = gym.spaces.Box(0, 255, (16, 16, 3), np.uint8)
SPACE = gym.spaces.Dict(
    front_rgb=PICTURE_SPACE,
    goal_rgb=PICTURE_SPACE,
    depth=gym.spaces.Box(np.float32([0, -np.inf]), np.float32([1000, np.inf])),
)


def frame(number):
    picture = np.full((48, 64, 3), (40, 90, 120), np.uint8)
    picture[8:40, 8:56] += np.uint8(8 * (number % 16))
    return picture


def observation(number, episode):
    return {
        "front_rgb": cropped_to(frame(number), (16, 16)),
        "goal_rgb": np.full((16, 16, 3), episode % 256, np.uint8),
        "depth": np.float32([number / 7, -1]),
    }


def record(root, lengths=(6, 0, 4), pause=0.0):
    """Two frames to a step. The first episode succeeds, and the last is stopped."""
    recorder = Recorder(root, HEADER | {"note": TEXT}, None, SPACE)
    film, device = Filming(recorder.folder, "front"), Journal(recorder.folder / "device.jsonl")
    tracker, number = Journal(recorder.folder / "tracking.jsonl"), 0
    device.write("event", event="enabled", reason=None)
    for episode, length in enumerate(lengths):
        for step in range(length + 1):
            for number in (number + 1, number + 2):  # noqa: B020
                while film._frames.qsize() > 5:
                    time.sleep(0.001)
                time.sleep(0.003 + pause)
                film.add(frame(number), when := time.monotonic())
            readings = {"pressure": [number / 7]} | ({"gyro": [1, 2, 3]} if step else {})
            device.write("sample", readings=readings, status={"battery": 80})
            demand = {"sticks": [0.1, 0, 0, 0]} if step else {}
            device.write("sent", demand=demand, limits=[], is_manual=step == 3)
            tracker.write("fix", position=[step, 2, 3], heading=0.5)
            info = {"front_time": when, "overrun": step == 2, "is_manual": step == 3, "note": "007"}
            if step:
                info["is_success"] = is_done = (episode, step) == (0, length)
                seen = observation(number, episode)
                recorder.step(np.float32([step / 10, -1]), seen, step / 4, is_done, False, info)
            else:
                recorder.reset(observation(number, episode), info)
    device.write("event", event="stopped", reason=TEXT)
    for each in (film, device, tracker, recorder):
        each.close()
    return recorder.folder


def check_readable(folder):
    """Whatever is there is right. Returns how many observations have their own pictures."""
    count = number = 0
    with Recording(folder) as recording:
        for episode in recording.episodes():
            assert episode.actions.tolist() == [
                np.float32([(step + 1) / 10, -1]).tolist() for step in range(len(episode))
            ]
            for index, found in enumerate(episode.observations()):
                number += 2
                expected = observation(number, episode.number)
                assert found in SPACE
                assert np.array_equal(found["depth"], expected["depth"])
                if episode.has_pictures(index):
                    count += 1
                    assert np.array_equal(found["goal_rgb"], expected["goal_rgb"])
                    assert abs(found["front_rgb"] - 1.0 * expected["front_rgb"]).mean() < 2
        depths = recording.samples().get("pressure", np.zeros((0, 1)))
        assert depths[:, 0] == pytest.approx(np.arange(1, len(depths) + 1) * 2 / 7)
        assert len(list(recording.footage("front"))) == len(recording.footage("front"))
        assert list(Movie(recording))
        json.dumps(summarize(recording))
    return count


@pytest.fixture(scope="module", params=["new", "version 1"])
def folder(request, tmp_path_factory):
    return record(tmp_path_factory.mktemp("runs")) if request.param == "new" else VERSION_1


def test_everything_is_read_back(folder):
    assert check_readable(folder) == 13
    with Recording(folder) as recording:
        assert recording.is_closed
        assert recording.observation_space == SPACE
        assert recording.header["note"] == recording.events()[-1]["reason"] == TEXT
        assert [len(each) for each in recording.episodes()] == [6, 0, 4]
        episode = recording.episode(0)
        assert episode.rewards.tolist() == [0.25, 0.5, 0.75, 1, 1.25, 1.5]
        assert episode.terminated.tolist() == [False] * 5 + [True]
        assert episode.infos[1]["note"] == "007"
        samples, sent = recording.samples(), recording.sent()
        assert np.isnan(samples["gyro"][0]).all()
        assert samples["gyro"][1].tolist() == [1, 2, 3]
        assert sent["sticks"][:2, 0].tolist() == [0, 0.1]
        assert np.flatnonzero(sent["is_manual"]).tolist() == [3, 11]
        assert recording.fixes()["position"][2].tolist() == [2, 2, 3]


@pytest.mark.filterwarnings("ignore:.*infinity")
def test_the_replay_env_gives_the_run_back(folder):
    with ReplayEnv(folder) as env:
        check_env(env, skip_render_check=True)
        assert env.reset(seed=0)[1]["episode_number"] == 0
        steps = [env.step(np.zeros(2)) for _ in range(6)]
        assert [step[1:4] for step in steps[-2:]] == [(1.25, False, False), (1.5, True, False)]
        assert steps[2][0]["depth"][0] == np.float32(8 / 7)
        assert steps[2][4]["action"] == pytest.approx([0.3, -1])
        with pytest.raises(gym.error.ResetNeeded):
            env.step(np.zeros(2))
        assert env.reset()[1]["episode_number"] == 2
        assert [env.step(np.zeros(2))[3] for _ in range(4)] == [False, False, False, True]
        assert env.reset(options={"episode": 2})[1]["episode_number"] == 2
        with pytest.raises(InputError, match="episode must be a whole number from 0 to 2"):
            env.reset(options={"episode": 3})


@pytest.mark.parametrize("tail", [b"", bytes(300)], ids=["killed", "power cut"])
def test_files_that_are_cut_at_any_byte_give_what_came_before(tail, tmp_path):
    random, counts = np.random.default_rng(0), set()
    for trial in range(25):
        copy = shutil.copytree(VERSION_1, tmp_path / str(trial))
        for path in sorted(copy.iterdir()):
            if path.name != "run.json" and random.random() < 0.7:
                data = path.read_bytes()
                path.write_bytes(data[: random.integers(len(data))] + tail)
        counts.add(check_readable(copy))
    assert len(counts) > 4


@pytest.mark.parametrize("size", [3_000, 20_000])
def test_a_killed_run_is_read_up_to_its_end(size, tmp_path):
    code = f"import runpy; runpy.run_path({__file__!r})['record']({str(tmp_path)!r}, [5] * 9999)"
    with subprocess.Popen([sys.executable, "-c", code]) as run:
        while sum(each.stat().st_size for each in tmp_path.glob("*/steps.jsonl")) < size:
            assert run.poll() is None
            time.sleep(0.01)
        os.kill(run.pid, signal.SIGKILL)
    (folder,) = tmp_path.iterdir()
    with Recording(folder) as recording:
        assert not recording.is_closed
        total = sum(len(each) + 1 for each in recording.episodes())
    assert check_readable(folder) >= total - 5 > 0


def test_frames_are_found_in_any_order_in_a_video_that_was_never_closed(tmp_path):
    folder = Recorder(tmp_path, HEADER).folder
    film = Filming(folder, "top")
    for number in range(100):
        while film._frames.qsize() > 5:
            time.sleep(0.001)
        film.add(frame(number), 1e6 + number / 9)
    film.close()
    os.truncate(film._path, film._path.stat().st_size * 9 // 10)
    with Recording(folder) as recording:
        footage = recording.footage("top")
        assert 80 < len(footage) < 100
        for number in np.random.default_rng(0).permutation(len(footage)):
            assert footage.index_at(1e6 + (number + 0.9) / 9) == number
            assert abs(footage[number] - 1.0 * frame(number)).mean() < 2


def test_memory_does_not_grow_with_the_runs_length(tmp_path):
    def peak(episodes):
        recorder = Recorder(tmp_path, HEADER, None, SPACE)
        shutil.copy(VERSION_1 / "front.mkv", recorder.folder)
        seen, info = observation(0, 0), {"front_time": 0.0}
        for _ in range(episodes):
            recorder.reset(seen, info)
            for _ in range(30):
                recorder.step([0, 0], seen, 0.0, False, False, info)
        recorder.close()
        tracemalloc.start()
        with Recording(recorder.folder) as recording:
            for episode in recording.episodes():
                for _ in episode.observations():
                    pass
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    assert peak(3) * 1.5 > peak(30)


def test_runs_never_share_a_folder_and_keep_their_own_copies(tmp_path):
    (site := tmp_path / "lab.yaml").write_text(f"# {TEXT!r}", "utf-8")
    recorders = [Recorder(tmp_path / "a: b", HEADER, site, SPACE) for _ in range(3)]
    assert len({each.folder for each in recorders}) == 3
    action, seen, info = np.ones(2), observation(7, 0), {"overrun": False}
    recorders[0].reset(seen, info)
    recorders[0].step(action, seen, 0.0, False, False, info)
    action[:], seen["depth"][:], info["overrun"] = 0, 0, True
    for each in recorders:
        each.close()
        assert (each.folder / "site.yaml").read_bytes() == site.read_bytes()
    episode = Recording(recorders[0].folder).episode(0)
    assert episode.actions.tolist() == [[1, 1]]
    assert episode.signals["depth"].tolist() == [[1, -1]] * 2
    assert episode.infos[1] == {"overrun": False}
    with pytest.raises(InputError, match="cannot start a recording in"):
        Recorder(site, HEADER)


def test_the_command_prints_a_summary_and_draws_the_stop(tmp_path, capsys):
    assert main(["replay", str(VERSION_1), "--out", str(tmp_path / "replay.mp4")]) == 0
    printed = capsys.readouterr().out
    for part in ("ended cleanly", "success, return 5.25; steps 6, overruns 1, manual 1", TEXT):
        assert part in printed
    with av.open(tmp_path / "replay.mp4") as video:
        banners = [each.to_ndarray(format="rgb24")[362, 4] for each in video.decode(video=0)]
    assert (banners[2].argmax(), banners[-1].argmax()) == (1, 0)  # Green, then red.
    assert main(["replay", str(VERSION_1), "--no-video", "--json"]) == 0
    outcomes = [each["outcome"] for each in json.loads(capsys.readouterr().out)["episodes"]]
    assert outcomes == ["success", "unfinished", "unfinished"]


def test_mistakes_are_named_and_lose_nothing(tmp_path, capsys):
    copy = shutil.copytree(VERSION_1, tmp_path / "run")

    def refusal(*arguments):
        assert main(["replay", *map(str, arguments)]) == 2
        return capsys.readouterr().err

    assert "no such folder" in refusal(tmp_path / "none")
    assert f"the newest one in it is {copy}" in refusal(tmp_path)
    assert "would pass for one of the cameras" in refusal(copy, "--out", copy / "front.mkv")
    assert "from 0 to 2, not 5" in refusal(copy, "--episode", 5, "--out", tmp_path / "a.mp4")
    (copy / "run.json").write_text('{"format_version": 2}')
    assert "format version 2" in refusal(copy)
    (copy / "run.json").write_text('{"form')
    assert "damaged" in refusal(copy)


def test_the_docs_examples_run():
    page = (Path(__file__).parents[2] / "docs/recordings.md").read_text("utf-8")
    blocks = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {"folder": VERSION_1})
