"""The camera's pose from an arm's, on corners that OpenCV projects."""

import dataclasses

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from uwsim.cameras.board import Board, View
from uwsim.cameras.hand_eye import fit_hand_eye
from uwsim.cameras.lens import Lens
from uwsim.cameras.mount import CameraMount
from uwsim.control.kinematics import Pose
from uwsim.errors import InputError
from uwsim.site import load_site

BOARD = Board()
LENS = Lens(1280, 800, 645, 644, 648, 392, (-0.05, 0.02, 0, 0))


def scene(seed, spread=(0.5, 0.5, 1.0), scale=1.0, slop=0.0):
    """Any camera and any grip; the board is put in view, and the tool follows from it."""
    random = np.random.default_rng(seed)
    camera = Pose(random.uniform(-1, 1, 3), Rotation.random(rng=random).as_matrix())
    grip = Pose(random.uniform(-0.1, 0.1, 3), Rotation.random(rng=random).as_matrix())
    turns = random.uniform(-1, 1, (20, 3)) * spread
    shifts = random.uniform((-0.3, -0.2, 0.6), (0.2, 0.1, 1.0), (20, 3))
    views = []
    for turn, shift in zip(turns, shifts, strict=True):
        pixels = cv2.projectPoints(BOARD.points * scale, turn, shift, LENS.matrix, LENS.distortion)
        views.append(View(str(len(views)), pixels[0][:, 0] + random.normal(0, 0.2, (24, 2))))
    rotations = camera.rotation @ Rotation.from_rotvec(turns).as_matrix() @ grip.rotation.T
    positions = camera.position + shifts @ camera.rotation.T - rotations @ grip.position
    return camera, views, Pose(positions + random.normal(0, slop, (20, 3)), rotations)


def miss(fit, camera):
    return np.linalg.norm(fit.camera.position - camera.position)


@pytest.mark.parametrize("seed", range(8))
def test_any_camera_is_found_with_no_guess_and_goes_into_a_site(seed):
    camera, views, tools = scene(seed)
    fit = fit_hand_eye(BOARD, LENS, views, tools)
    assert miss(fit, camera) < 1e-3 and fit.findings() == ([], [])
    mount = load_site(cameras={"scene": fit.pose_keys}).cameras.scene
    assert mount.camera_to_body == pytest.approx(camera.rotation, abs=1e-3)


def test_the_stated_deviation_allows_for_a_loose_arm():
    scores = []
    for seed in range(12):
        camera, views, tools = scene(seed, slop=0.001)
        fit = fit_hand_eye(BOARD, LENS, views, tools)
        scores.append(miss(fit, camera) / fit.position_deviation)
    assert 0.4 < np.sqrt(np.mean(np.square(scores))) < 1.5


def test_a_misprinted_board_is_measured_and_does_no_harm():
    camera, views, tools = scene(0, scale=0.97)
    fit = fit_hand_eye(BOARD, LENS, views, tools)
    assert miss(fit, camera) < 1e-3
    assert "97.0% of its stated size" in fit.findings().notes[0]


def test_pictures_of_the_wrong_pose_are_dropped():
    camera, views, tools = scene(1)
    views[3], views[4] = views[4], views[3]
    fit = fit_hand_eye(BOARD, LENS, views, tools)
    assert sorted(fit.dropped) == ["3", "4"] and miss(fit, camera) < 1e-3


@pytest.mark.parametrize("seed", range(4))
def test_a_lens_with_the_wrong_port_is_unsafe(seed):
    _, views, tools = scene(seed)
    lens = dataclasses.replace(LENS, fx=LENS.fx / 1.333, fy=LENS.fy / 1.333)
    assert "calibrated for water" in " ".join(fit_hand_eye(BOARD, lens, views, tools).findings()[0])


@pytest.mark.parametrize(
    ("spread", "message"), [((0, 0, 0), "hardly turns"), ((0, 0, 1), "turns only about")]
)
def test_degenerate_motion_is_named(spread, message):
    with pytest.raises(InputError, match=message):
        fit_hand_eye(BOARD, LENS, *scene(0, spread)[1:])


def test_a_lens_is_trusted_only_when_it_is_measured_for_water():
    mount = CameraMount((0, 0, 0), 0, LENS)
    with pytest.raises(InputError, match="not calibrated"):
        mount.check_lens("scene")
    with pytest.raises(InputError, match="port_index"):
        dataclasses.replace(mount, lens_calibration="air-flat").check_lens("scene")
    dataclasses.replace(mount, lens_calibration="water").check_lens("scene")
