import math

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from uwsim import InputError, Lens

POINTS = np.random.default_rng(0).uniform((-0.5, -0.4, 0.8), (0.5, 0.4, 2), (200, 3))
NO_MOTION = np.zeros(3), np.zeros(3)
COEFFICIENTS = (-0.25, 0.08, 0.002, -0.001, -0.01, 0.02, 0.01, 0.003, 0.001, -0.002, 0.002, 0.001)


@pytest.mark.parametrize("count", [4, 5, 8, 12])
def test_projection_is_opencvs(count):
    lens = Lens(640, 480, 500, 510, 330.2, 228.7, np.array([COEFFICIENTS[:count]]))
    expected, _ = cv2.projectPoints(POINTS, *NO_MOTION, lens.matrix, np.array(lens.distortion))
    assert lens.project(POINTS) == pytest.approx(expected[:, 0], abs=1e-6)


def test_fisheye_projection_is_opencvs():
    lens = Lens(640, 480, 300, 305, 322, 236, (0.05, -0.01, 0.004, -0.001), fisheye=True)
    arguments = lens.matrix, np.array(lens.distortion)
    expected, _ = cv2.fisheye.projectPoints(POINTS[:, None], *NO_MOTION, *arguments)
    assert lens.project(POINTS) == pytest.approx(expected[:, 0], abs=1e-6)


@pytest.mark.parametrize(("in_air", "in_water"), [(60, 43.8), (90, 63.7), (120, 80.5)])
def test_flat_port_narrows_the_view(in_air, in_water):
    lens = Lens.from_fov(640, 480, math.radians(in_air), port_index=1.34)
    edge = lens.rays(np.array([-0.5, lens.cy]))
    assert 2 * math.degrees(math.acos(edge[2])) == pytest.approx(in_water, abs=0.05)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.floats(-0.4, 0.4), st.floats(-0.1, 0.1), st.booleans(), st.sampled_from([1, 1.34]))
def test_each_ray_projects_back_onto_its_pixel(k1, k2, fisheye, port_index):
    lens = Lens(40, 30, 32, 33, 21, 14, (k1, k2, 0.002, -0.003), fisheye, port_index)
    rays, pixels = lens.rays(), np.dstack(np.meshgrid(np.arange(40), np.arange(30)))
    valid = ~np.isnan(rays).any(axis=-1)
    assert valid[8:22, 12:30].all()
    assert lens.project(rays[valid]) == pytest.approx(pixels[valid], abs=1e-5)


def test_pixels_past_a_fold_in_the_distortion_have_no_ray():
    rays = Lens(100, 100, 50, 50, 49.5, 49.5, (-0.3, 0, 0, 0)).rays()
    assert np.isnan(rays[0, 0]).any()
    assert np.isfinite(rays[50, 20]).all()


def test_resized_and_cropped_lenses_follow_the_picture():
    lens = Lens(640, 480, 500, 510, 330, 228)
    pixel = lens.project(POINTS)
    assert lens.resized(320, 120).project(POINTS) == pytest.approx((pixel + 0.5) / (2, 4) - 0.5)
    assert lens.cropped_to(120, 120).project(POINTS) == pytest.approx(
        (pixel - (79.5, -0.5)) / 4 - 0.5
    )


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"distortion": (0.1, 0.2)}, "takes 0, 4, 5, 8, 12"),
        ({"fx": 0}, "fx"),
        ({"width": 64.5}, "whole number"),
        ({"cx": math.nan}, "finite"),
    ],
)
def test_bad_calibration_is_refused(change, words):
    with pytest.raises(InputError, match=words):
        Lens(**{"width": 64, "height": 48, "fx": 50, "fy": 50, "cx": 32, "cy": 24} | change)
