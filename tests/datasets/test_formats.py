"""The files, as other libraries read them, against the samples that they came from."""

import dataclasses
import json

import cv2
import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from uwsim import Dataset, InputError, Lens
from uwsim.datasets.formats.yolo import polygon_of
from uwsim.datasets.settings import FORMATS
from uwsim.scene.objects import make_object

NAMES = ['clé à "molette": #1', "no", "1e3", "阀门 [a, b]'s"]
LENS = Lens(200, 150, 190, 200, 91.4, 80.2)


def named(*names):
    meshes = map(make_object, ("box", "cup", "jug", "hotstab"))
    return [dataclasses.replace(mesh, name=name) for mesh, name in zip(meshes, names, strict=False)]


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    data = Dataset(named(*NAMES), camera=LENS, images=30, clean=True, empty=0.2)
    out = tmp_path_factory.mktemp("set")
    totals = data.write(out, formats=FORMATS, image_format="png")
    samples = [
        (data.split_of(scene), scene, number, data[index])
        for scene in range(data.scene_count)
        for number, index in enumerate(data.images_of(scene))
    ]
    return out, samples, totals


def read(path):
    return np.array(Image.open(path))


def targets(sample):
    return [label for label in sample.labels if label.visible_fraction >= 0.1]


def rows_of(path):
    return [np.array(line.split(), float) for line in path.read_text().splitlines()]


def test_yolo_rows_are_the_boxes_of_the_masks(written):
    out, samples, totals = written
    index = yaml.safe_load((out / "yolo/data.yaml").read_text("ascii"))
    assert list(index["names"].values()) == NAMES
    for split, scene, number, sample in samples:
        stem = f"{scene:06d}_{number:06d}"
        assert np.array_equal(read(out / "yolo" / index[split] / f"{stem}.png"), sample.rgb)
        assert np.array_equal(read(out / "clean" / split / f"{stem}.png"), sample.clean)
        rows = rows_of(out / "yolo/labels" / split / f"{stem}.txt")
        for (kind, x, y, width, height), label in zip(rows, targets(sample), strict=True):
            ys, xs = np.nonzero(label.visible_mask)
            edges = np.array([x - width / 2, x + width / 2, y - height / 2, y + height / 2])
            expected = xs.min(), xs.max() + 1, ys.min(), ys.max() + 1
            assert edges * (200, 200, 150, 150) == pytest.approx(expected, abs=1e-3)
            assert NAMES[int(kind)] == label.name
    assert totals["empty_images"] == sum(not targets(sample) for *_, sample in samples) > 0
    assert sum(totals["objects"].values()) == sum(len(targets(s)) for *_, s in samples) > 40


def test_yolo_polygons_fill_the_masks(written):
    out, samples, _ = written
    overlaps = []
    for split, scene, number, sample in samples:
        rows = rows_of(out / "yolo-seg/labels" / split / f"{scene:06d}_{number:06d}.txt")
        for row, label in zip(rows, targets(sample), strict=True):
            assert len(row) >= 7 and row[1:].min() > 0 and row[1:].max() < 1
            points = (row[1:].reshape(-1, 2) * (200, 150)).astype(np.int32)
            filled, mask = cv2.fillPoly(np.zeros((150, 200), "u1"), [points], 1), label.visible_mask
            assert cv2.boundingRect(points) == label.box
            overlaps.append((filled & mask).sum() / (filled | mask).sum())
    assert np.mean(overlaps) > 0.98


@settings(derandomize=True, max_examples=150, deadline=None)
@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=6)).filter(np.any))
def test_a_polygon_holds_every_piece_and_leaves_holes_open(cells):
    mask = np.kron(cells, np.ones((8, 8), bool))
    filled = cv2.fillPoly(np.zeros(mask.shape, "u1"), [polygon_of(mask)], 1) > 0
    assert not (mask & ~filled).any()
    assert not cv2.erode((filled & ~mask).view("u1"), np.ones((3, 3)), borderValue=0).any()


def test_darknet_lists_every_picture_with_its_labels_beside_it(written):
    out, samples, _ = written
    folder = out / "darknet"
    keys = dict(line.split(" = ") for line in (folder / "obj.data").read_text().splitlines())
    assert (folder / keys["names"]).read_text("utf-8").splitlines() == NAMES
    assert keys["classes"] == "4"
    for key, split in (("train", "train"), ("valid", "val")):
        listed = (folder / keys[key]).read_text().splitlines()
        assert len(listed) == sum(each[0] == split for each in samples)
        for picture in (folder / line for line in listed):
            twin = out / "yolo/labels" / split / f"{picture.stem}.txt"
            assert picture.is_file() and picture.with_suffix(".txt").read_text() == twin.read_text()


@pytest.mark.filterwarnings("ignore:__array__ implementation")
def test_pycocotools_finds_the_masks_and_scores_them_perfectly(written):
    out, samples, _ = written
    coco = COCO(out / "coco/annotations/instances_train.json")
    assert [category["name"] for category in coco.cats.values()] == NAMES
    train = [sample for split, *_, sample in samples if split == "train"]
    for image, sample in zip(coco.imgs.values(), train, strict=True):
        assert np.array_equal(read(out / "coco/train" / image["file_name"]), sample.rgb)
        for found, label in zip(coco.imgToAnns[image["id"]], targets(sample), strict=True):
            assert np.array_equal(coco.annToMask(found), label.visible_mask)
            assert (found["area"], found["category_id"]) == (label.visible_mask.sum(), label.obj_id)
            assert found["cad_to_camera"] == pytest.approx(label.cad_to_camera.ravel(), abs=1e-7)
    guesses = [
        {key: each[key] for key in ("image_id", "category_id", "segmentation")} | {"score": 1}
        for each in coco.anns.values()
    ]
    evaluation = COCOeval(coco, coco.loadRes(guesses), "bbox")  # It boxes the masks itself.
    evaluation.evaluate(), evaluation.accumulate(), evaluation.summarize()
    assert evaluation.stats[0] == pytest.approx(1)


def test_bop_files_hold_millimetres_short_boxes_and_the_targets(written):
    out, samples, _ = written
    expected = []
    for split, scene, number, sample in samples:
        folder, key = out / f"bop/{split}/{scene:06d}", str(number)
        camera, poses, details = (
            json.loads((folder / f"scene_{name}.json").read_text())[key]
            for name in ("camera", "gt", "gt_info")
        )
        assert camera["cam_K"] == [190, 0, 91.4, 0, 200, 80.2, 0, 0, 1]
        depth = read(folder / f"depth/{number:06d}.png") * camera["depth_scale"]
        assert np.abs(depth - 1000 * sample.depth).max() <= 0.51
        for i, (label, pose, info) in enumerate(zip(sample.labels, poses, details, strict=True)):
            assert pose["cam_t_m2c"] == pytest.approx(1000 * label.cad_to_camera[:3, 3], abs=1e-4)
            assert pose["cam_R_m2c"] == pytest.approx(label.cad_to_camera[:3, :3].ravel(), abs=1e-9)
            whole, seen = (
                read(folder / f"{k}/{number:06d}_{i:06d}.png") for k in ("mask", "mask_visib")
            )
            assert np.array_equal(whole, 255 * label.mask)
            ys, xs = np.nonzero(seen)
            assert info["bbox_visib"] == [xs.min(), ys.min(), np.ptp(xs), np.ptp(ys)]
            assert info["visib_fract"] == len(xs) / info["px_count_all"]
        if split == "test":
            expected += [(scene, number, label.obj_id) for label in targets(sample)]
    listed = json.loads((out / "bop/test_targets_bop19.json").read_text())
    ids = [(t["scene_id"], t["im_id"], t["obj_id"]) for t in listed for _ in range(t["inst_count"])]
    assert ids == sorted(expected) != []


def test_with_a_distorted_lens_bop_alone_is_rectified(tmp_path):
    lens = dataclasses.replace(LENS, distortion=(-0.3, 0.1, 0, 0))
    data = Dataset(camera=lens, images=3, places="dry", splits=(1, 0, 0))
    data.write(tmp_path, image_format="png")
    raw = read(tmp_path / "yolo/images/train/000000_000000.png")
    rectified = read(tmp_path / "bop/train/000000/rgb/000000.png")
    assert np.array_equal(raw, data[0].rgb)
    assert yaml.safe_load((tmp_path / "yolo/data.yaml").read_text())["val"] == "images/train"

    def difference(picture):
        return np.abs(cv2.blur(picture.astype(float) - rectified, (5, 5))).mean()

    undistorted = cv2.undistort(raw, lens.matrix, np.array(lens.distortion))
    assert difference(undistorted) < 0.5 * difference(raw)


def test_a_bop_name_keeps_its_id_and_yolo_still_counts_from_zero(tmp_path):
    data = Dataset(named("obj_000005", "mug", "obj_000001"), camera=LENS, images=5)
    assert [model.obj_id for model in data.models] == [5, 2, 1]
    data.write(tmp_path, formats="yolo")
    assert {row[0] for f in tmp_path.rglob("0*.txt") for row in rows_of(f)} == {0, 1, 2}


@pytest.mark.parametrize("name", ["two\nlines", " ", "a\0b", "\udcff"])
def test_a_name_that_no_format_can_hold_is_refused(name):
    with pytest.raises(InputError, match="one line of text"):
        Dataset(named(name))


def test_a_model_in_survey_coordinates_is_refused_for_bop_alone(tmp_path):
    far = np.eye(4)
    far[0, 3] = 6e6
    mesh = dataclasses.replace(make_object("cup"), transform_cad_to_mesh=far)
    data = Dataset(mesh, camera=LENS, images=1, symmetries={"cup": "none"})
    with pytest.raises(InputError, match="6,000,000 m from its file's origin"):
        data.write(tmp_path)
    assert data.write(tmp_path, formats="yolo")["complete"]
