"""Written sets, against pyrender. Nothing here skips: without EGL it fails."""

import json

import cv2
import numpy as np
import pytest
from pycocotools.coco import COCO

import uwsim
from uwsim.benchmarks import dataset_peer
from uwsim.benchmarks.dataset_agreement import LENSES, compare

NEAR = {"images": 8, "distance": (0.5, 1.5), "places": "dry", "empty": 0}


@pytest.mark.parametrize("name", LENSES)
def test_pyrender_reproduces_masks_and_depth_from_the_bop_folder(name, tmp_path):
    uwsim.Dataset(camera=LENSES[name].resized(320, 240), **NEAR).write(tmp_path, formats="bop")
    found = compare(tmp_path / "bop")
    assert found["objects"] > 15
    assert found["mean IoU %"] > 99.5
    assert found["worst IoU %"] > 97
    assert found["depth within 1 mm %"] > 99.5


def test_the_comparison_notices_half_a_pixel(tmp_path):
    uwsim.Dataset(image_size=(240, 320), **NEAR).write(tmp_path, formats="bop")
    for path in tmp_path.glob("bop/*/*/scene_camera.json"):
        cameras = json.loads(path.read_text())
        for camera in cameras.values():
            camera["cam_K"][2] += 0.5
        path.write_text(json.dumps(cameras))
    assert compare(tmp_path / "bop")["mean IoU %"] < 99


def test_the_speed_benchmarks_peer_writes_the_same_labels(tmp_path):
    dataset = uwsim.Dataset(images=10, image_size=(240, 320), distance=(0.5, 1.5), empty=0)
    dataset.write(ours := tmp_path / "ours")
    for part in range(2):
        dataset_peer.write_part(theirs := tmp_path / "theirs", dataset, part, 2)
    dataset_peer.write_index(theirs)

    paths = [path.relative_to(ours) for path in ours.glob("bop/*/0*/**/*.*")]
    assert {path.name for path in paths if not (theirs / path).exists()} == {
        "scene_conditions.json"
    }
    masks = [path for path in paths if "mask" in path.parent.name]
    assert len(masks) > 30
    for path in masks:
        a, b = (cv2.imread(folder / path, cv2.IMREAD_UNCHANGED) for folder in (ours, theirs))
        assert np.count_nonzero(a != b) <= 3 + 0.01 * np.count_nonzero(a)
    for path in (path for path in paths if path.name == "scene_gt_info.json"):
        own, peers = (json.loads((folder / path).read_text())["0"] for folder in (ours, theirs))
        for a, b in zip(own, peers, strict=True):
            assert a["px_count_all"] == pytest.approx(b["px_count_all"], rel=0.01)
            np.testing.assert_allclose(a["bbox_obj"], b["bbox_obj"], atol=1)
    a, b = (COCO(folder / "coco/annotations/instances_train.json") for folder in (ours, theirs))
    assert len(a.anns) == len(b.anns)
