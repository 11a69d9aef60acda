"""Lens calibration, on corners that OpenCV projects."""

import dataclasses

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from uwsim.cameras.board import Board, View
from uwsim.cameras.intrinsics import fit_lens
from uwsim.cameras.lens import Lens
from uwsim.cameras.lens_review import focal_deviation, review_lens
from uwsim.errors import InputError
from uwsim.scene.shapes import aim

BOARD, SIZE = Board(), (1280, 800)
PINHOLE = Lens(*SIZE, 800, 803, 652, 391, (-0.2, 0.06, 1e-3, -5e-4))
NARROW = Lens(*SIZE, 2400, 2400, 630, 410, (0.1, 0, 0, 0))
FISHEYE = Lens(*SIZE, 450, 451, 633, 405, (-0.03, 0.004, 0, 0), fisheye=True)  # 175° across.


def views_of(lens, seed=0, count=24, tilt=35, reach=0.45, noise=0.15):
    random, views = np.random.default_rng(seed), []
    while len(views) < count:
        ray = lens.rays((0.5 + random.uniform(-reach, reach, 2)) * SIZE)
        turn = Rotation.from_euler("xyz", random.uniform(-1, 1, 3) * (tilt, tilt, 180), True)
        axes = (aim(ray) if tilt else np.eye(3)) @ turn.as_matrix()
        points = (BOARD.points - (*BOARD.size / 2, 0)) @ axes.T
        points += ray * random.uniform(0.4, 0.7) * lens.fx / 800
        if lens.port_index != 1:  # Snell's law, at a thin port.
            points /= np.linalg.norm(points, axis=1, keepdims=True)
            points[:, :2] *= lens.port_index
            points[:, 2] = np.sqrt((1 - (points[:, :2] ** 2).sum(axis=1)).clip(0))
        project = cv2.fisheye.projectPoints if lens.fisheye else cv2.projectPoints
        zero, distortion = np.zeros(3), np.array(lens.distortion)
        pixels = project(points[:, None], zero, zero, lens.matrix, distortion)[0][:, 0]
        pixels[((pixels < 0) | (pixels > SIZE)).any(axis=1) | (points[:, 2] <= 0)] = np.nan
        if np.isfinite(pixels[:, 0]).sum() >= 12:
            views.append(View(str(len(views)), pixels + random.normal(0, noise, pixels.shape)))
    return views


def worst_ray_degrees(lens, truth):
    grid = np.dstack(np.meshgrid(np.linspace(100, 1180, 9), np.linspace(60, 740, 7)))
    return np.degrees(np.linalg.norm(lens.rays(grid) - truth.rays(grid), axis=2).max())


@pytest.mark.parametrize("truth", [PINHOLE, NARROW, FISHEYE])
def test_a_lens_and_its_kind_are_recovered(truth):
    fit = fit_lens(BOARD, views_of(truth), SIZE)
    errors = [getattr(fit.lens, key) - getattr(truth, key) for key in ("fx", "fy", "cx", "cy")]
    assert (np.abs(errors) < 3.5 * fit.deviations).all()
    if truth is not NARROW:  # Its kind makes no difference, and its axis is hard to find.
        assert fit.lens.fisheye == truth.fisheye and worst_ray_degrees(fit.lens, truth) < 0.25
    assert not review_lens(fit).faults and not fit.dropped


def test_it_agrees_with_opencvs_calibration():
    views = views_of(PINHOLE)
    seen = [np.isfinite(view.pixels[:, 0]) for view in views]
    points = [BOARD.points[rows].astype("f4") for rows in seen]
    pixels = [view.pixels[rows].astype("f4") for view, rows in zip(views, seen, strict=True)]
    matrix = cv2.calibrateCamera(points, pixels, SIZE, None, None, flags=cv2.CALIB_FIX_K3)[1]
    assert fit_lens(BOARD, views, SIZE, False).lens.matrix == pytest.approx(matrix, abs=0.5)


def test_through_a_flat_port_it_finds_the_lens_in_air():
    truth = dataclasses.replace(PINHOLE, port_index=1.333)
    fit = fit_lens(BOARD, views_of(truth), SIZE, False, port_index=1.333)
    assert fit.lens.fx == pytest.approx(truth.fx, rel=0.004)


def test_the_stated_deviation_is_about_the_real_one():
    fits = [fit_lens(BOARD, views_of(PINHOLE, seed, 12), SIZE, False) for seed in range(10)]
    scores = [(fit.lens.fx / PINHOLE.fx - 1) / focal_deviation(fit) for fit in fits]
    assert 0.4 < np.sqrt(np.mean(np.square(scores))) < 1.6


def test_a_bad_view_is_dropped():
    views = views_of(PINHOLE)
    views[5].pixels[::2] += 6
    fit = fit_lens(BOARD, views, SIZE)
    assert fit.dropped == ["5"]
    assert worst_ray_degrees(fit.lens, PINHOLE) < 0.25


@pytest.mark.parametrize(
    ("how", "fault"),
    [
        ({"tilt": 0}, "faces much the same way|focal length is uncertain"),
        ({"reach": 0.02, "count": 8}, "covered only"),
        ({"noise": 2.5}, "misses the corners"),
    ],
)
def test_views_that_cannot_tell_are_refused(how, fault):
    faults = review_lens(fit_lens(BOARD, views_of(PINHOLE, **how), SIZE)).faults
    assert any(words in text for words in fault.split("|") for text in faults)


def test_bare_corners_are_named():
    views = [view for view in views_of(PINHOLE, count=60) if np.nanmin(view.pixels.sum(1)) > 450]
    assert "reached: top left" in " ".join(review_lens(fit_lens(BOARD, views, SIZE)).notes)


def test_few_views_are_refused():
    with pytest.raises(InputError, match="at least 6"):
        fit_lens(BOARD, views_of(PINHOLE, count=5), SIZE)
