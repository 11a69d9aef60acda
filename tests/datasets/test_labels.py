"""Labels against the CAD file itself, OpenCV's projection and rays cast in NumPy."""

import dataclasses
import math

import cv2
import numpy as np
import pytest
import trimesh

import uwsim
from uwsim import Dataset, Lens
from uwsim.datasets.view import Thing, View
from uwsim.scene import shapes

PLAIN = Lens(320, 240, 300, 300, 159.5, 119.5)
LENSES = {
    "off-centre": Lens(322, 243, 290, 315, 131.3, 140.8),
    "barrel": Lens(320, 240, 260, 262, 165.2, 114.9, (-0.28, 0.09, 0.001, -0.002, -0.01)),
    "fisheye": Lens(320, 240, 150, 150, 158, 122, (0.03, -0.01, 0.002, 0), fisheye=True),
    "port": Lens(320, 240, 230, 230, 162, 118, (-0.1, 0.02, 0, 0), port_index=1.333),
}
AIR = uwsim.Water.preset("air")


def ray_of_each_pixel(lens):
    """By OpenCV, and Snell's law."""
    pixels = np.dstack(np.meshgrid(np.arange(lens.width), np.arange(lens.height))).astype(float)
    pixels, k = pixels.reshape(-1, 1, 2), np.array(lens.distortion or (0.0,) * 4)
    if lens.fisheye:
        flat = cv2.fisheye.undistortPoints(pixels, lens.matrix, k)
    else:
        criteria = (cv2.TERM_CRITERIA_COUNT, 100, 0)
        flat = cv2.undistortPoints(pixels, lens.matrix, k, criteria=criteria)
    rays = shapes.unit(np.c_[flat.reshape(-1, 2), np.ones(len(pixels))])
    across = rays[:, :2] / lens.port_index
    return np.c_[across, np.sqrt(1 - (across**2).sum(axis=1))]


def depth_by_rays(triangles, rays):
    """Infinite where nothing is hit."""
    nearest = np.full(len(rays), np.inf)
    for corners in triangles:
        weights = rays @ np.linalg.inv(corners)
        hit = (weights >= 0).all(axis=1)
        nearest[hit] = np.minimum(nearest[hit], rays[hit, 2] / weights[hit].sum(axis=1))
    return nearest


@pytest.mark.parametrize("lens", LENSES.values(), ids=LENSES)
def test_the_cad_file_in_the_labelled_pose_covers_the_mask_at_the_labelled_depth(
    lens, bracket, bracket_mesh
):
    triangles, rays = trimesh.load(bracket).triangles / 1000, ray_of_each_pixel(lens)
    data = Dataset([bracket_mesh], camera=lens, images=6, per_image=(2, 4), distance=(0.4, 1.5))
    checked = 0
    for sample in data:
        for label in sample.labels:
            pose = label.cad_to_camera
            depth = depth_by_rays(triangles @ pose[:3, :3].T + pose[:3, 3], rays)
            depth = depth.reshape(label.mask.shape)
            assert np.count_nonzero(np.isfinite(depth) != label.mask) <= 2
            errors = np.abs(depth - sample.depth)[label.visible_mask]
            assert np.percentile(errors, 99) < 1e-4
            assert (sample.depth < depth + 1e-4)[label.mask & ~label.visible_mask].all()
            checked += 1
    assert checked >= 8


def test_boxes_counts_and_masks_agree():
    occluded = 0
    for sample in Dataset(camera=PLAIN, images=30, occluded=0.6):
        assert np.max(sum(label.visible_mask for label in sample.labels)) <= 1
        for label in sample.labels:
            rows, columns = np.nonzero(label.visible_mask)
            assert label.box == (columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1)
            assert not (label.visible_mask & ~label.mask).any()
            assert label.visible_fraction == len(rows) / label.whole_pixels <= 1
            occluded += len(rows) < label.mask.sum()
    assert occluded > 15


def test_what_lies_beyond_the_frame_is_counted_as_on_a_canvas_three_times_as_large():
    lens = Lens(160, 120, 200, 210, 70.2, 65.7)
    canvas = Lens(480, 360, 200, 210, 70.2 + 160, 65.7 + 120)
    data, wide = (Dataset(camera=c, images=20, distance=(0.3, 1)) for c in (lens, canvas))
    cut = 0
    for view in map(data.view, range(20)):
        whole = {label.instance: label.mask for label in wide.take(view).labels}
        for label in data.take(view).labels:
            left, top, width, height = cv2.boundingRect(whole[label.instance].view(np.uint8))
            assert label.whole_box == (left - 160, top - 120, width, height)
            assert label.whole_pixels == pytest.approx(whole[label.instance].sum(), abs=2)
            cut += label.whole_pixels > label.mask.sum()
    assert cut > 10


def alone(data, position, water=AIR, **fields):
    """The first model before a camera at the origin that looks along world z."""
    thing = Thing(data.models[0].surface, np.array(position), model=data.models[0])
    return View((thing,), np.eye(4), water, **{"daylight": uwsim.Daylight()} | fields)


@pytest.mark.parametrize("name", ["barrel", "fisheye", "port"])
def test_an_object_on_the_edge_of_a_distorted_picture_is_about_half_visible(name):
    lens = LENSES[name]
    data = Dataset("box", camera=lens)
    edge = 3 * lens.rays(np.array([-0.5, lens.cy]))
    assert data.take(alone(data, edge)).labels[0].visible_fraction == pytest.approx(0.5, abs=0.1)
    assert data.take(alone(data, (0, 0, 1))).labels[0].visible_fraction == 1


def test_a_mask_of_one_pixel_has_a_box_of_one_pixel():
    data = Dataset("box", camera=Lens(32, 24, 30, 30, 16, 12))
    (label,) = data.take(alone(data, (0, 0, 6))).labels
    assert (label.box, label.whole_box, label.whole_pixels) == ((16, 12, 1, 1), (16, 12, 1, 1), 1)


def test_an_object_that_is_lost_in_the_murk_is_neither_drawn_nor_labelled():
    data = Dataset("box", camera=PLAIN)
    water = uwsim.Water(absorption=(2, 0.4, 1), scattering=(1, 0.6, 1), surface_height=9)
    limit = math.log(10)  # At a loss of 1 per metre in green, a tenth is left.
    near, far = (data.take(alone(data, (0, 0, limit + step), water)) for step in (-0.01, 0.01))
    assert near.labels[0].transmission == pytest.approx(0.101, abs=1e-4)
    assert (far.labels, far.conditions["lost_objects"]) == ((), 1)
    empty = data.take(dataclasses.replace(alone(data, (0, 0, 1), water), things=()))
    assert np.array_equal(far.rgb, empty.rgb) and np.array_equal(far.depth, empty.depth)

    night = alone(data, (0, 0, 1), water, daylight=uwsim.Daylight(sun=0, sky=0))
    assert data.take(night).labels[0].transmission == pytest.approx(math.exp(-2))


def test_the_clean_twin_does_not_depend_on_the_water_and_changes_nothing_else():
    plain, twinned = (Dataset(camera=PLAIN, places="seabed", clean=c) for c in (False, True))
    view = twinned.view(0)
    sample = twinned.take(view)
    assert plain[0].clean is None and np.array_equal(plain[0].rgb, sample.rgb)
    water = dataclasses.replace(view.water, scattering=np.multiply(view.water.scattering, 0.5))
    clearer = twinned.take(dataclasses.replace(view, water=water))
    assert not np.array_equal(clearer.rgb, sample.rgb)
    assert sample.conditions["lost_objects"] == 0 and np.array_equal(clearer.clean, sample.clean)
    assert sample.clean.std() > 1.3 * sample.rgb.std(axis=(0, 1)).mean()


def test_a_free_camera_sees_the_same_objects_in_the_same_places():
    data = Dataset(camera=PLAIN, places="dry", settled=1, empty=0, occluded=0)
    view = data.view(0)
    aim, seen = view.targets[0].position, {}
    for angle in np.linspace(0, 6, 5):
        sample = data.take(view.seen_from(aim + np.r_[np.cos(angle), np.sin(angle), 2] / 2, aim))
        for label in sample.labels:
            in_world = sample.camera_to_world @ label.cad_to_camera
            assert seen.setdefault(label.instance, in_world) == pytest.approx(in_world)
        assert sample.labels[0].cad_to_camera[:2, 3] == pytest.approx(0)
    with pytest.raises(uwsim.InputError, match="a rotation and a shift"):
        dataclasses.replace(view, camera_to_world=np.diag([1, -1, 1, 1]))
