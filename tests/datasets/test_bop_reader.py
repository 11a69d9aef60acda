import json
import pickle
import shutil

import numpy as np
import pytest
import trimesh
from PIL import Image

import uwsim
from uwsim.datasets.bop_reader import read_bop
from uwsim.errors import InputError

SCENE = "test_primesense/000003"
K = [100, 0, 31.5, 0, 100, 23.5, 0, 0, 1]
# The near face of the 100 mm cube is at 500 mm, so it spans 20 pixels.
POSE = {"obj_id": 5, "cam_R_m2c": [1, 0, 0, 0, 1, 0, 0, 0, 1], "cam_t_m2c": [-200, 0, 550]}
SQUARE = np.zeros((48, 64), bool)
SQUARE[14:34, 22:42] = True


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, np.ndarray):
        Image.fromarray(content).save(path)
    else:
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())


@pytest.fixture
def folder(tmp_path):
    """Pictures, cameras, poses and a model that is off its origin, and nothing else."""
    cube = trimesh.creation.box((100, 100, 100)).apply_translation((200, 0, 0))
    put(tmp_path / "models_cad/obj_000005.ply", cube.export(file_type="ply", encoding="ascii"))
    put(tmp_path / SCENE / "rgb/000007.jpg", np.full((48, 64, 3), 90, np.uint8))
    put(tmp_path / SCENE / "rgb/000120.png", np.full((48, 64, 3), 30, np.uint8))
    put(tmp_path / SCENE / "scene_camera.json", {"120": {"cam_K": K}, "7": {"cam_K": K}})
    put(tmp_path / SCENE / "scene_gt.json", {"7": [POSE], "120": []})
    return tmp_path


def test_a_written_set_reads_back_as_it_was_drawn(tmp_path):
    dataset = uwsim.Dataset(images=4, image_size=(96, 128), clean=True, splits=(0.5, 0.25, 0.25))
    dataset.write(tmp_path, formats=["bop"], image_format="png", workers=1)
    read = pickle.loads(pickle.dumps(read_bop(tmp_path)))
    assert {name: len(each) for name, each in read.splits.items()} == {
        "train": 2,
        "val": 1,
        "test": 1,
    }
    labels = 0
    for image, sample in zip(read.images(), read, strict=True):
        drawn = dataset[dataset.images_of(image.scene_id)[image.im_id]]
        assert (sample.rgb == drawn.rgb).all() and (sample.clean == drawn.clean).all()
        assert (sample.lens, sample.conditions) == (drawn.lens, drawn.conditions)
        np.testing.assert_allclose(sample.depth, drawn.depth, atol=0.00051)
        np.testing.assert_allclose(sample.camera_to_world, drawn.camera_to_world, atol=1e-6)
        for ours, theirs in zip(sample.labels, drawn.labels, strict=True):
            labels += 1
            for key, value in vars(theirs).items():
                assert getattr(ours, key) == pytest.approx(value, abs=1e-4), key
    assert labels
    assert sum(t.inst_count for t in read.targets) == sum(
        label.is_target for sample in dataset for label in sample.labels
    )
    for ours, theirs in zip(read.models, dataset.models, strict=True):
        assert (ours.obj_id, ours.name) == (theirs.obj_id, theirs.name)
        assert str(ours.symmetries) == str(theirs.symmetries)
        np.testing.assert_allclose(ours.symmetries.discrete, theirs.symmetries.discrete, atol=1e-7)
    assert read.diameter(1) == pytest.approx(0.2)
    assert np.abs(read.eval_points(1)).max() == pytest.approx(
        dataset.models[0].surface.vertices.max()
    )


def test_missing_masks_are_drawn_from_the_model(folder):
    first, second = read = read_bop(folder, "test")
    (label,) = first.labels
    assert (label.mask == SQUARE).all() and (label.visible_mask == SQUARE).all()
    assert (label.box, label.whole_box) == ((22, 14, 20, 20), (22, 14, 20, 20))
    assert (label.name, label.visible_fraction, label.whole_pixels) == ("obj_000005", 1, 400)
    np.testing.assert_allclose(label.cad_to_camera[:3, 3], (-0.2, 0, 0.55))
    assert not first.depth.any() and second.labels == () and (second.rgb == 30).all()
    assert read.targets == [("test_primesense", 3, 7, 5, 1)]
    assert read.diameter(5) == pytest.approx(0.1 * 3**0.5)
    np.testing.assert_allclose(read.eval_points(5).mean(axis=0), (0.2, 0, 0), atol=1e-3)
    np.testing.assert_allclose(
        read.model(5).surface_in_cad.vertices.max(axis=0), (0.25, 0.05, 0.05)
    )


def test_each_picture_has_its_own_camera_and_skew(folder):
    skewed = [100, 50, 31.5, 0, 100, 23.5, 0, 0, 1]
    put(folder / SCENE / "scene_camera.json", {"7": {"cam_K": skewed}, "120": {"cam_K": K}})
    first, second = read_bop(folder)
    assert (first.camera_matrix.ravel().tolist(), second.skew) == (skewed, 0)
    rows, columns = np.nonzero(first.labels[0].mask)
    assert np.polyfit(rows, columns, 1) == pytest.approx((0.5, 31.5 - 0.5 * 23.5), abs=0.1)


def test_stated_boxes_gain_a_pixel_and_hidden_objects_keep_only_their_pose(folder):
    rough = POSE | {"cam_R_m2c": [[1.005, 0, 0], [0, 1, 0], [0, 0, 1]], "obj_id": "5"}
    seen = {"bbox_obj": [22, 14, 19, 19], "bbox_visib": [30, 14, 11, 19], "visib_fract": 0.6}
    hidden = {"bbox_obj": [-1] * 4, "bbox_visib": [-1] * 4, "visib_fract": 0, "px_count_all": 0}
    put(folder / SCENE / "scene_gt.json", {"7": [POSE | {"obj_id": 9}, rough]})
    put(folder / SCENE / "scene_gt_info.json", {"7": [hidden, seen]})
    read = read_bop(folder)
    (label,) = read[0].labels
    assert (label.instance, label.box, label.visible_fraction) == (1, (30, 14, 12, 20), 0.6)
    assert label.visible_mask.sum() == 240 and label.cad_to_camera[0, 0] == 1.005
    assert [pose.obj_id for pose in read.image(0).poses] == [9, 5]
    assert [target.obj_id for target in read.targets] == [5]


def test_grey_tiffs_scaled_depth_and_masks_without_models(folder):
    shutil.rmtree(folder / SCENE / "rgb")
    shutil.rmtree(folder / "models_cad")
    put(folder / SCENE / "gray/000007.tif", np.full((48, 64), 70, np.uint8))
    put(folder / SCENE / "depth/000007.tif", SQUARE * np.uint16(5000))
    put(folder / SCENE / "scene_camera.json", {"7": {"cam_K": K, "depth_scale": 0.1}})
    (sample,) = read_bop(folder)
    assert sample.rgb.shape == (48, 64, 3) and (sample.rgb == 70).all()
    np.testing.assert_allclose(sample.depth, 0.5 * SQUARE)
    assert not sample.labels[0].mask.any() and sample.labels[0].is_target

    put(folder / SCENE / "mask_visib/000007_000000.png", SQUARE * np.uint8(255))
    (label,) = read_bop(folder)[0].labels
    assert (label.mask == SQUARE).all() and label.box == (22, 14, 20, 20)


def test_pictures_alone_with_one_camera_for_all(folder):
    for name in ("scene_gt.json", "scene_camera.json"):
        (folder / SCENE / name).unlink()
    with pytest.raises(InputError, match=r"scene_camera\.json, image 7: it has no camera"):
        read_bop(folder)[0]
    put(folder / "camera.json", {"fx": 100, "fy": 100, "cx": 31.5, "cy": 23.5})
    sample = read_bop(folder)[0]
    assert (sample.labels, sample.camera_matrix.ravel().tolist()) == ((), K)


def test_poses_need_no_pictures(folder):
    shutil.rmtree(folder / SCENE / "rgb")
    read = read_bop(folder)
    assert [(i.scene_id, i.im_id, len(i.poses)) for i in read.images()] == [(3, 7, 1), (3, 120, 0)]
    with pytest.raises(InputError, match=r"000007\.png"):
        read[0]


@pytest.mark.parametrize("within", ["", "test_primesense", SCENE])
def test_any_level_may_be_named_and_strays_are_passed_over(folder, within):
    for stray in (".DS_Store", "rgb/._000007.jpg", "rgb/Thumbs.db", "rgb/000007 copy.jpg"):
        put(folder / SCENE / stray, b"stray")
    shutil.copytree(folder / SCENE, folder / f"{SCENE} copy")
    rows = [{"scene_id": s, "im_id": 7, "obj_id": 5, "inst_count": 2} for s in (3, 4)]
    put(folder / "test_targets_bop19.json", rows)
    read = read_bop(folder / within)
    assert [image[:3] for image in read.images()] == [("test_primesense", 3, i) for i in (7, 120)]
    assert (read.root, len(read.models)) == (folder, 1)
    assert read.targets == [("test_primesense", 3, 7, 5, 2)]


def test_splits_and_sensors_are_chosen_by_name(folder):
    for name in ("train_pbr", "train_real"):
        shutil.copytree(folder / SCENE, folder / name / "000003")
    assert read_bop(folder).splits["train_real"] == range(4, 6)
    assert list(read_bop(folder, "train_pbr").splits) == ["train_pbr"]
    with pytest.raises(InputError, match="ambiguous; choose from: train_pbr, train_real"):
        read_bop(folder, "train")
    with pytest.raises(InputError, match="choose from: test_primesense, train_pbr"):
        read_bop(folder, "val")

    scene = folder / SCENE
    for path in list(scene.iterdir()):
        path.rename(path.with_stem(f"{path.stem}_left"))
    put(scene / "scene_camera_right.json", {})
    assert len(read_bop(scene, sensor="left")[0].labels) == 1
    with pytest.raises(InputError, match="left, right"):
        read_bop(scene)


def test_a_folder_that_is_no_set(tmp_path):
    with pytest.raises(InputError, match="no BOP scenes"):
        read_bop(tmp_path)
    with pytest.raises(InputError, match="No such file"):
        read_bop(tmp_path / "typo")


@pytest.mark.parametrize(
    ("path", "content", "cause"),
    [
        (f"{SCENE}/scene_gt.json", None, "not whole JSON"),
        (f"{SCENE}/scene_gt.json", [POSE], "not laid out"),
        (f"{SCENE}/scene_gt.json", {"7": [{"obj_id": 5}]}, "image 7: 'cam_R_m2c' is missing"),
        (f"{SCENE}/scene_gt.json", {"7": [POSE | {"cam_R_m2c": [1] * 9}]}, "not a rotation"),
        (f"{SCENE}/scene_gt.json", {"7": [POSE | {"cam_t_m2c": [1, 2]}]}, "3 numbers"),
        (f"{SCENE}/scene_gt_info.json", {"7": [{}, {}]}, "2 objects"),
        (
            f"{SCENE}/scene_camera.json",
            {"7": {"cam_K": [100, 0, 0, 0, 100, 0, 31, 23, 1]}},
            "cam_K",
        ),
        (f"{SCENE}/rgb/000007.jpg", None, "not a whole image"),
        (f"{SCENE}/depth/000007.png", b"", "not a whole image"),
        (f"{SCENE}/mask/000007_000000.png", np.zeros((4, 4), np.uint8), "4 x 4"),
        ("models_cad/obj_000005.ply", None, "truncated"),
        ("models_cad/models_info.json", {"5": {"symmetries_discrete": [[1]]}}, "16 numbers"),
        ("models_eval/obj_000005.ply", b"ply", "truncated"),
        ("test_targets_bop19.json", [{"scene_id": 3}], "'im_id' is missing"),
    ],
)
def test_a_broken_file_is_named_in_one_line(folder, path, content, cause):
    put(folder / path, (folder / path).read_bytes()[:-30] if content is None else content)
    with pytest.raises(InputError, match=cause) as caught:
        read = read_bop(folder)
        list(read), read.targets, read.eval_points(5)
    assert str(folder / path) in str(caught.value) and "\n" not in str(caught.value)
