"""`uwsim emulate`, the site that it writes, and tasks of one's own."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from uwsim import InputError
from uwsim.cli.main import main
from uwsim.envs.rov_hover import HoverReferee, RovHover
from uwsim.hardware.emulators import Emulator
from uwsim.hardware.emulators.quirks import GAINS, draw_quirks, true_site
from uwsim.site import load_site

# Nothing here is ever opened: each is replaced before a driver could see it.
LAB = """
background: walls/paper.png
pool: {length: 5}
hardware:
  rov: {sdk_path: real/sdk, top_camera: real/top, flipped: [yaw], compass_offset_deg: 40,
        min_battery: 35}
  arm: {address: /real/port, scene_camera: real/scene, joint_zeros: [1, 1, 1, 1, 1, 1]}
  tracking:
    cameras: {north: {source: real/north}, south: {source: real/south}}
"""


@pytest.fixture
def lab(tmp_path):
    (tmp_path / "lab" / "walls").mkdir(parents=True)
    cv2.imwrite(str(tmp_path / "lab/walls/paper.png"), np.full((64, 64, 3), 200, np.uint8))
    (path := tmp_path / "lab" / "lab.yaml").write_text(LAB)
    return path


def test_it_writes_a_whole_site_and_takes_typed_faults(lab, tmp_path):
    command = [sys.executable, "-m", "uwsim", "emulate", "--site", "lab/lab.yaml", "--json"]
    command += ["--quirks", "thrust=0.8", "tracking=true"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, cwd=tmp_path, text=True, **pipes) as process:
        try:
            process.stdin.write("los=1\nloss=0.5 frozen=top\nreset 3\nclear\n")
            process.stdin.close()  # It runs on without input.
            said = ""
            while "none" not in said and (line := process.stderr.readline()):
                said += line
            site = load_site(tmp_path / "emulated.yaml")
            assert (Path(site.hardware.rov.sdk_path) / "qysea").is_dir()
        finally:
            process.send_signal(signal.SIGINT)
        result = json.loads(process.stdout.read())
    assert (process.returncode, result["quirks"]["thrust"]) == (0, 0.8)
    for words in ("site='emulated.yaml'", "did you mean 'loss'", "force: loss=0.5", "Episode 1"):
        assert words in said
    assert (site.pool.length, site.background[0].texture.max()) == (5, 200)
    rov = site.hardware.rov
    assert (rov.min_battery, rov.flipped, rov.compass_offset) == (35, (), 0)
    assert "real/" not in (tmp_path / "emulated.yaml").read_text()
    assert len(site.hardware.tracking.cameras) == 4
    assert cv2.imread(str(tmp_path / "emulated.goal.png")).shape == (480, 640, 3)
    assert lab.read_text() == LAB


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--site lab.yaml --out lab.yaml", "is being emulated"),
        ("--out lab.yaml", "no emulator wrote it"),
        ("--out nowhere/site.yaml", "no folder"),
        ("--quirks trust=1", "did you mean 'thrust'"),
        ("--quirks seed=1", "unknown quirk"),
        ("--faults loss=2", "between 0 and 1"),
        ("ROVGrsp", "did you mean 'ROVGrasp'"),
    ],
)
def test_mistakes_get_one_line_and_change_nothing(lab, monkeypatch, capsys, arguments, words):
    monkeypatch.chdir(lab.parent)
    assert main(["emulate", *arguments.split()]) == 2
    assert words in capsys.readouterr().err
    assert lab.read_text() == LAB
    assert not Path("emulated.yaml").exists()


def test_a_task_defined_in_a_script_runs_and_no_real_address_is_left(lab):
    class Referee(HoverReferee):
        def goal(self):
            return {"answer": np.array([[42.0]])}

    class Own(RovHover):
        REFEREE = Referee

    site = load_site(lab)
    with Emulator(Own, site) as emulator:
        assert emulator.goal() == {"answer": [42]}
        assert "real/" not in repr(emulator.site.hardware)
        assert emulator.site.hardware.arm.joint_zeros is None


def test_a_robot_that_has_no_driver_is_refused():
    with pytest.raises(InputError, match="one ROV or one arm"):
        Emulator("UVMSGrasp")


def test_quirks_are_seeded_and_one_that_is_given_leaves_the_others_alone():
    site = load_site(rov={"thrust": 2})
    for seed in range(20):
        drawn = draw_quirks(site, True, [], seed, {})
        assert all(0.7 <= getattr(drawn, name) <= 1.3 for name in GAINS)
        assert (drawn.video_delay, drawn.dead_band > 0) == (0.2, True)
        other = draw_quirks(site, True, [], seed, {"thrust": 0.5, "compass_offset_deg": 90})
        assert (other.drag, other.compass_offset) == (drawn.drag, pytest.approx(np.pi / 2))
        assert true_site(site, other).rov.thrust == 1
    same = draw_quirks(site, True, [], 0, {"mismatch": False, "scene_shift": (0, 0, 0.1)})
    assert true_site(site, same).rov == site.rov
    assert true_site(site, same).cameras.scene.position[2] == pytest.approx(0.7)
