"""Hand-eye calibration of a simulated arm, from rendered pictures."""

import dataclasses
import json
import math
import shutil

import numpy as np
import pytest

from uwsim.cameras.board import Board
from uwsim.cli.main import main
from uwsim.control.kinematics import Pose
from uwsim.envs.simulated import SimulatedEnv
from uwsim.errors import InputError
from uwsim.hardware.calibration import hand_eye
from uwsim.hardware.calibration.board_pictures import BoardPictures
from uwsim.hardware.calibration.board_poses import ideal_grip
from uwsim.hardware.calibration.held_board import HoldBoard, displaced, pose_error
from uwsim.hardware.errors import SafetyStop
from uwsim.site import load_site

GUESS = load_site(None, HoldBoard.site_defaults())
TRUTH = displaced(GUESS, 1)
LAB = "cameras:\n  scene:\n    lens_calibration: water  # By the maker\n"


class Watched:
    """The simulated robot, with the latest video that a site allows, and a note of any touch."""

    def __init__(self, grip=1):
        env = SimulatedEnv(HoldBoard, site=TRUTH, grip=grip, image_size=(800, 1280))
        env.reset(seed=0)
        self.robot, self.referee, self.has_hit = env.task.robot, env.task.referee, False
        self.read = self.robot.read

    def execute(self, command):
        self.robot.execute(command)
        self.has_hit |= bool(self.referee.score().failure[0])

    def picture(self):
        return self.robot.watch("scene", (800, 1280), seconds_ago=1.0).rgb[0]

    def capture(self, folder, site=GUESS):
        pictures = BoardPictures(folder, Board(), is_emulated=False)
        return hand_eye.Capture(self, site, pictures, self.picture)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder, robot = tmp_path_factory.mktemp("run"), Watched()
    return folder, robot, robot.capture(folder).run(14)


@pytest.fixture
def lab(tmp_path):
    (tmp_path / "lab.yaml").write_text(LAB)
    return tmp_path / "lab.yaml"


def refit(folder, lab, *more):
    return main(["calibrate", "hand-eye", "--refit", str(folder), "--site", str(lab), *more])


def edited(run, tmp_path, edit):
    folder = shutil.copytree(run[0], tmp_path / "run")
    index = json.loads((folder / "poses.json").read_text())
    edit(index)
    (folder / "poses.json").write_text(json.dumps(index))
    return folder


def test_the_arm_finds_a_displaced_camera_touches_nothing_and_goes_back(run):
    _, robot, fit = run
    distance, angle = pose_error(fit.camera, TRUTH.cameras.scene)
    assert distance < 0.005 and angle < math.radians(0.5)
    assert fit.board.position == pytest.approx(robot.referee.board.pose.position, abs=0.003)
    assert not robot.has_hit and not fit.dropped
    assert robot.read()["joint_positions"][0] == pytest.approx(GUESS.arm.home, abs=0.01)


def test_a_refit_needs_no_arm_and_writes_the_pose(run, lab, tmp_path, capsys):
    folder = shutil.copytree(run[0], tmp_path / "run")
    (folder / "05.png").unlink()
    assert refit(folder, lab) == 0
    assert "Note" not in capsys.readouterr().out and (folder / "fit.png").exists()
    mount = load_site(lab).cameras.scene
    found = Pose(np.array(mount.position), mount.camera_to_body)
    assert max(pose_error(found, TRUTH.cameras.scene)) < 0.005
    assert mount.is_pose_calibrated and "# By the maker" in lab.read_text()


def test_a_wrong_joint_zero_is_named(run, lab, tmp_path, capsys):
    def bend(index):
        for row in index["angles"].values():
            row[2] += math.radians(2)

    assert refit(edited(run, tmp_path, bend), lab) == 1
    words = capsys.readouterr().out.partition("elbow joint reads ")[2].split()
    assert float(words[0]) == pytest.approx(2, abs=0.2) and lab.read_text() == LAB


def test_a_lens_that_ignores_the_port_is_refused(run):
    lens = GUESS.cameras.scene.lens
    pictures = BoardPictures.read(run[0])
    fit = pictures.fit_views(dataclasses.replace(lens, fx=480, fy=480), run[2].views)
    assert "focal length is 133" in " ".join(pictures.review(fit).faults)


def test_an_emulated_run_never_reaches_the_users_site(run, lab, tmp_path):
    folder = edited(run, tmp_path, lambda index: index.update(is_emulated=True))
    assert refit(folder, lab, "--out", str(lab)) == 2
    assert refit(folder, lab, "--out", str(tmp_path / "rehearsal.yaml")) == 0
    assert lab.read_text() == LAB
    assert load_site(tmp_path / "rehearsal.yaml").cameras.scene.is_pose_calibrated


@pytest.mark.parametrize(
    ("text", "edit", "message"),
    [
        ("version: 1", dict.keys, "not calibrated"),
        (LAB + "    lens: {width: 8, height: 6, fx: 4, fy: 4, cx: 4, cy: 3}", dict.keys, "8 x 6"),
        (LAB, lambda index: index.update(version=2), "version is 2"),
        (LAB, lambda index: index.pop("board"), "lacks 'board'"),
        (LAB, lambda index: index.update(angles={}), "shows in 0 poses"),
    ],
)
def test_mistakes_get_one_line(run, lab, tmp_path, capsys, text, edit, message):
    lab.write_text(text)
    assert refit(edited(run, tmp_path, edit), lab) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line and lab.read_text() == text


def test_it_will_not_move_without_room_or_a_sight_of_the_board(tmp_path):
    robot = Watched()
    blocked = load_site(GUESS, hardware={"arm": {"obstacles": [[(0.4, -1, -1), (0.8, 1, -0.05)]]}})
    with pytest.raises(InputError, match="no room"):
        robot.capture(tmp_path, blocked)
    with pytest.raises(InputError, match="sees no pose"):
        robot.capture(tmp_path, load_site(GUESS, cameras={"scene": {"heading": 0}})).run(10)
    position, axes = ideal_grip(Board(), 1)
    with pytest.raises(InputError, match="out of the room"):
        robot.capture(tmp_path).poses.check_held(Pose(np.add(position, (0, 0, 0.1)), axes))
    robot.referee.arm.place(np.zeros(1, int), GUESS.arm.home, opening=0.1)
    robot.robot.start(np.zeros(1, int))
    with pytest.raises(InputError, match="close them"):
        robot.capture(tmp_path)


def test_a_move_that_forgets_the_board_is_stopped_short_of_the_table(tmp_path):
    robot = Watched()
    laden = hand_eye._Laden(robot, robot.capture(tmp_path).poses)
    with pytest.raises(SafetyStop, match="about to touch"):
        for _ in range(40):
            laden.execute({"joint_velocities": np.array([[0, -0.3, 0, 0, 0, 0]])})
    assert not robot.has_hit


def test_a_rehearsal_drives_the_emulated_arm_to_a_pose(lab, tmp_path, monkeypatch, capsys):
    """A whole run takes minutes, so the search gives up after its first pose."""
    monkeypatch.setattr(hand_eye, "_MOST_SEARCHES", 1)
    text = LAB + "hardware:\n  arm: {max_joint_speed: 0.7, max_tool_speed: 0.4}\n"
    lab.write_text(text := text + "  safety: {pause_after: 2, stop_after: 5, command_life: 2}\n")
    options = ["--emulate", "--site", str(lab), "--recordings", str(tmp_path / "runs")]
    assert main(["calibrate", "hand-eye", *options]) == 2
    assert "showed in 1 of 1 poses" in capsys.readouterr().err
    (folder,) = tmp_path.glob("runs/*/hand-eye")
    assert BoardPictures.read(folder).is_emulated and lab.read_text() == text
