"""Labels after an augmenter, against the picture itself and against the model's geometry."""

import dataclasses
import functools
import inspect
import json
import pickle
import random
import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import imgaug
import imgaug.augmenters as iaa
import numpy as np
import pytest
from scipy.spatial import KDTree

import uwsim
from uwsim.cameras.lens import Lens
from uwsim.cli.main import main
from uwsim.datasets.augment import Augmenter
from uwsim.datasets.view import Thing
from uwsim.errors import InputError
from uwsim.scene import shapes

LENS = Lens(320, 240, 300, 285, 150.3, 126.8)
SEEDS = range(3)
PAPERS = """
import imgaug.augmenters as iaa

augmenter = iaa.Sequential([
    iaa.Sometimes(0.5, iaa.CropAndPad(percent=(-0.05, 0.1))),
    iaa.Sometimes(0.5, iaa.Affine(scale=(1.0, 1.2))),
    iaa.Sometimes(0.5, iaa.CoarseDropout(p=0.2, size_percent=0.05)),
    iaa.Sometimes(0.5, iaa.GaussianBlur((0, 1.2))),
    iaa.Sometimes(0.5, iaa.Add((-25, 25), per_channel=0.3)),
    iaa.Sometimes(0.3, iaa.Invert(0.2, per_channel=True)),
    iaa.Sometimes(0.5, iaa.Multiply((0.6, 1.4), per_channel=0.5)),
    iaa.Sometimes(0.5, iaa.LinearContrast((0.5, 2.2), per_channel=0.3)),
])
"""
TURN = iaa.Affine(rotate=(-30, 30))
POSSIBLE = {
    "turn": TURN,
    "zoom": iaa.Affine(scale={"x": (0.6, 1.5), "y": (0.6, 1.5)}),
    "shift": iaa.Affine(translate_percent=(-0.3, 0.3)),
    "shear": iaa.Affine(shear={"x": (-20, 20), "y": (-10, 10)}),
    "fitted turn": iaa.Affine(rotate=(20, 160), fit_output=True),
    "turn by skimage": iaa.Affine(rotate=(-30, 30), backend="skimage", order=0),
    "crop": iaa.Crop(percent=(0.05, 0.3)),
    "smaller crop": iaa.Crop(percent=(0.05, 0.3), keep_size=False),
    "pad": iaa.Pad(px=(5, 60)),
    "larger pad": iaa.Pad(px=(5, 60), keep_size=False),
    "crop and pad": iaa.CropAndPad(percent=(-0.2, 0.2)),
    "smaller": iaa.Resize((0.4, 0.7), interpolation="area"),
    "larger": iaa.Resize({"height": 300, "width": 700}),
    "nearest": iaa.Resize((0.6, 1.6), interpolation="nearest"),
    "kept size": iaa.KeepSizeByResize(iaa.CropToFixedSize(220, 200)),
    "quarter turns": iaa.Rot90((1, 3), keep_size=False),
    "squeezed turns": iaa.Rot90([1, 3]),
    "both flips": iaa.Sequential([iaa.Fliplr(1), iaa.Flipud(1)]),
    "perspective": iaa.PerspectiveTransform(0.1),
    "fitted perspective": iaa.PerspectiveTransform(0.1, keep_size=False, fit_output=True),
    "pooling": iaa.AveragePooling(2, keep_size=False),
    "one of": iaa.OneOf([TURN, iaa.Pad(px=30), iaa.Rot90(2)]),
    "some of": iaa.SomeOf(2, [TURN, iaa.Pad(px=30), iaa.Crop(px=20)], random_order=True),
    "sometimes": iaa.Sometimes(0.5, TURN, iaa.PerspectiveTransform(0.05)),
    "blend": iaa.BlendAlpha([0.1, 0.9], TURN),
}
IMPOSSIBLE = {
    "mirror": iaa.Fliplr(1),
    "upside down": iaa.Sequential([iaa.Flipud(1), TURN]),
    "elastic": iaa.ElasticTransformation(alpha=60, sigma=8),
    "piecewise": iaa.PiecewiseAffine(0.04, nb_rows=4, nb_cols=4),
    "polar": iaa.WithPolarWarping(iaa.TranslateX(px=10)),
    "jigsaw": iaa.Jigsaw(7, 7, 3),
    "patchwork": iaa.BlendAlphaCheckerboard(2, 2, iaa.TranslateX(px=15)),
}


@functools.cache
def studio(lens=LENS):
    return uwsim.Dataset("box", camera=lens, images=1, places="dry", clean=True)


@functools.cache
def sample_of(lens=LENS, across=0.04):
    """A box, partly behind a ball."""
    dataset, turn = studio(lens), shapes.rotation("x", 0.7) @ shapes.rotation("y", 0.5)
    (model,), ball = dataset.models, shapes.blob((0, 0, 0), (0.02,) * 3, (1, 1, 1), 16, 2)
    things = (
        Thing(model.surface, np.array([across, 0.02, 0.5]), turn, model=model),
        Thing(ball, np.array([0.0, 0.0, 0.35])),
    )
    view = dataclasses.replace(dataset.view(0), things=things, camera_to_world=np.eye(4))
    return dataset.take(view)


def keyed(sample):
    """Its picture is its masks: the whole in red, and what is visible in green."""
    (label,) = sample.labels
    rgb = 255 * np.dstack([label.mask, label.visible_mask, label.mask]).astype(np.uint8)
    return dataclasses.replace(sample, rgb=rgb, clean=rgb)


def projected(sample):
    """Points all over the model, as pixels and depths."""
    surface, pose = studio().models[0].surface_in_cad, sample.labels[0].cad_to_camera
    corners = surface.vertices[surface.faces]
    areas = np.linalg.norm(np.cross(*(corners[:, 1:] - corners[:, :1]).swapaxes(0, 1)), axis=1)
    rng, count = np.random.default_rng(0), 100_000
    chosen = corners[rng.choice(len(areas), count, p=areas / areas.sum())]
    points = np.einsum("ni,nij->nj", rng.dirichlet((1, 1, 1), count), chosen)
    points = np.vstack([points, surface.vertices]) @ pose[:3, :3].T + pose[:3, 3]
    if not sample.lens.is_pinhole:
        matrix, distortion = sample.camera_matrix, np.array(sample.lens.distortion)
        pixels = cv2.projectPoints(points, np.zeros(3), np.zeros(3), matrix, distortion)[0]
        return pixels[:, 0], points[:, 2]
    return (points @ sample.camera_matrix.T)[:, :2] / points[:, 2:], points[:, 2]


def assert_model_fits(sample, box_within=2.0):
    (label,), (pixels, depths) = sample.labels, projected(sample)
    rotation = label.cad_to_camera[:3, :3]
    np.testing.assert_allclose(rotation @ rotation.T, np.eye(3), atol=1e-9)
    assert np.linalg.det(rotation) > 0
    hull = cv2.convexHull(pixels.astype(np.float32))
    assert label.whole_pixels == pytest.approx(cv2.contourArea(hull), rel=0.05)
    first, size = np.reshape(label.whole_box, (2, 2))
    ends = [pixels.min(axis=0), pixels.max(axis=0)]
    np.testing.assert_allclose([first - 0.5, first + size - 0.5], ends, atol=box_within)

    seen = np.argwhere(label.visible_mask)[::7]
    gaps, near = KDTree(pixels).query(seen[:, ::-1], k=12)
    assert gaps[:, 0].max() < 2
    misses = abs(depths[near] - sample.depth[*seen.T][:, None]).min(axis=1)
    assert np.median(misses) < 3e-4


@pytest.mark.parametrize("name", POSSIBLE | IMPOSSIBLE)
def test_masks_follow_the_picture(name):
    augmenter = Augmenter((POSSIBLE | IMPOSSIBLE)[name])
    for seed in SEEDS:
        sample = augmenter(keyed(sample_of()), seed)
        (label,) = sample.labels
        for mask, channel in ((label.mask, 0), (label.visible_mask, 1)):
            truth = sample.rgb[..., channel] > 127
            assert (mask & truth).sum() / (mask | truth).sum() > 0.95
            assert not (mask & ~cv2.dilate(truth.view(np.uint8), np.ones((5, 5))).view(bool)).any()
        assert np.mean((sample.clean > 127) != (sample.rgb > 127)) < 0.004
        assert label.box == cv2.boundingRect(label.visible_mask.view(np.uint8))
        assert label.visible_fraction == label.visible_mask.sum() / label.whole_pixels
        assert sample.depth.shape == (sample.lens.height, sample.lens.width) == label.mask.shape
        assert sample.depth[label.visible_mask].all()
        assert (label.cad_to_camera is None) == (name in IMPOSSIBLE)


@pytest.mark.parametrize("name", POSSIBLE)
def test_the_model_lands_on_its_mask_at_its_depth(name):
    for seed in SEEDS:
        sample = Augmenter(POSSIBLE[name])(sample_of(), seed)
        assert_model_fits(sample, box_within=2.5)
        in_world = sample.camera_to_world @ sample.labels[0].cad_to_camera
        np.testing.assert_allclose(in_world, sample_of().labels[0].cad_to_camera, atol=1e-9)


@pytest.mark.parametrize("across", [0.04, 0.27])
@pytest.mark.parametrize("scale", [0.5, 1.0, 1.5])
def test_a_crop_gives_the_labels_of_a_camera_that_saw_no_more(across, scale):
    """The second box is already cut off by the frame."""
    steps = [iaa.Crop(px=(120, 10, 20, 170), keep_size=False), iaa.Resize(scale, "linear")]
    sample = Augmenter(iaa.Sequential(steps))(sample_of(across=across), 0)
    lens = dataclasses.replace(LENS, width=140, height=100, cx=LENS.cx - 170, cy=LENS.cy - 120)
    lens = lens.resized(round(140 * scale), round(100 * scale))
    (label,), (truth,) = sample.labels, sample_of(lens, across).labels

    np.testing.assert_allclose(sample.camera_matrix, lens.matrix, atol=0.05)
    np.testing.assert_allclose(label.cad_to_camera, truth.cad_to_camera, atol=1e-12)
    assert sample.skew == 0
    assert truth.visible_fraction < 0.75
    assert label.visible_fraction == pytest.approx(truth.visible_fraction, abs=0.02)
    assert label.whole_pixels == pytest.approx(truth.whole_pixels, rel=0.02)
    np.testing.assert_allclose(label.whole_box, truth.whole_box, atol=2 * (scale != 1))


def test_what_is_cropped_off_still_counts_when_no_camera_fits():
    crop, (before,) = iaa.Crop(px=(0, 0, 0, 180), keep_size=False), sample_of().labels
    steps = iaa.Sequential([crop, iaa.ElasticTransformation(alpha=30, sigma=8)])
    (label,) = Augmenter(steps)(sample_of(), 0).labels
    assert label.cad_to_camera is None
    share = before.visible_mask[:, 180:].sum() / before.whole_pixels
    assert label.visible_fraction == pytest.approx(share, abs=0.04)


def test_an_object_that_leaves_the_picture_loses_its_label():
    for augmenter in (iaa.TranslateX(px=250), iaa.TranslateX(px=400), iaa.TotalDropout(1)):
        assert Augmenter(augmenter)(sample_of(), 0).labels == ()


def test_a_distorted_lens_keeps_its_poses_through_a_crop_but_not_a_turn():
    sample = sample_of(dataclasses.replace(LENS, distortion=(-0.25, 0.08, 0.004, -0.003)))
    assert_model_fits(Augmenter(iaa.CropAndPad(px=(-30, 20, 10, -40)))(sample, 0))
    assert Augmenter(iaa.Rotate(20))(sample, 0).labels[0].cad_to_camera is None


@pytest.mark.parametrize(
    "augmenter",
    [
        iaa.CoarseDropout(0.3),
        iaa.BlendAlphaSimplexNoise(iaa.Add(80)),
        iaa.MaxPooling(4),
        iaa.Sequential([iaa.Fog(), iaa.Sometimes(0, TURN)]),
        iaa.Lambda(lambda images, *_: [255 - image for image in images]),
    ],
)
def test_changing_only_colours_leaves_the_labels_alone(augmenter):
    before = sample_of()
    rgb, after = before.rgb.copy(), Augmenter(augmenter)(before, 1)
    assert (after.labels, after.lens) == (before.labels, before.lens)
    assert after.depth is before.depth
    assert (after.rgb != rgb).any()
    assert (before.rgb == rgb).all()


def every_augmenter():
    child, pair = {"foreground": iaa.Add(40)}, (5, 7)
    needed = {"children": [iaa.Add(9)], "to_colorspace": "HSV", "mask": 0.1, "replacement": 0}
    needed |= {"aspect_ratio": 2.0, "size": 0.7, "width": 70, "height": 50, "fraction": 0.5}
    needed |= {"shape": (None, None, None, 3), "labels": None, "class_ids": 1}
    needed |= {"mask_generator": iaa.HorizontalLinearGradientMaskGen()}
    needed |= {"points_sampler": iaa.UniformPointsSampler(20)}
    for names in (("nb_rows", "nb_cols"), ("width_multiple", "height_multiple")):
        needed |= dict(zip(names, pair, strict=True))
    needed |= {"width_base": 2, "height_base": 3}
    members = (
        inspect.getmembers(m, inspect.isclass) for m in (iaa, iaa.pillike, iaa.imgcorruptlike)
    )
    for name, kind in (each for module in members for each in module):
        if issubclass(kind, iaa.Augmenter) and name[0] != "_" and not inspect.isabstract(kind):
            parameters = inspect.signature(kind).parameters
            required = [key for key, each in parameters.items() if each.default is each.empty]
            if needed.keys() >= set(required):  # Not the weather's layers, which others hold.
                given = {key: needed[key] for key in required}
                given |= child if "foreground" in parameters else {}
                yield (
                    f"{kind.__module__.rpartition('.')[2]}.{name}",
                    functools.partial(kind, **given),
                )


@pytest.mark.filterwarnings("ignore:.*AffineCv2")
def test_every_augmenter_of_imgaug_repeats_itself_or_says_why_not():
    sample, refused, count = sample_of(LENS.resized(80, 60)), set(), 0
    for name, make in every_augmenter():
        try:
            first, second = (Augmenter(make())(sample, 3) for _ in range(2))
        except InputError:
            refused.add(name)
            continue
        assert np.array_equal(first.rgb, second.rgb), name
        assert first.rgb.shape[:2] == first.depth.shape, name
        assert Augmenter(make()).digest == Augmenter(make()).digest, name
        count += 1
    assert count > 170
    assert refused == {
        "blend.BlendAlphaBoundingBoxes",
        "blend.BlendAlphaSegMapClassIds",
        "collections.RandAugment",
        "imgcorruptlike.ElasticTransform",
        "pillike.Affine",
    }


@pytest.mark.parametrize(
    ("augmenter", "words"),
    [
        ([iaa.Add(1)], "must be an imgaug augmenter"),
        (iaa.Add, "must be an imgaug augmenter"),
        (iaa.Sometimes(0.01, iaa.pillike.Affine()), "use Affine"),
        (iaa.Lambda(lambda images, *_: [each / 255 for each in images]), "uint8 RGB"),
        (iaa.Lambda(lambda images, *_: [each[9:] for each in images]), "labels cannot follow"),
        (iaa.AssertShape((None, 5, 5, 3)), "failed with AssertionError"),
    ],
)
def test_mistakes_get_one_line(augmenter, words):
    with pytest.raises(InputError, match=words) as caught:
        Augmenter(augmenter)(sample_of(), 0)
    assert "\n" not in str(caught.value)


def test_a_missing_imaug_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "imgaug", None)
    with pytest.raises(InputError, match=r"pip install .*\[imgaug\]"):
        uwsim.Dataset(augment=TURN)


def test_a_seed_decides_the_picture_in_any_thread_and_no_generator_is_disturbed():
    def states():
        own = imgaug.random.get_global_rng().state
        return repr((np.random.get_state(), random.getstate(), own))  # noqa: NPY002

    steps = iaa.Sequential([TURN, iaa.imgcorruptlike.ShotNoise(), iaa.AdditiveGaussianNoise(0, 9)])
    sample, before = sample_of(), states()
    alone = [Augmenter(steps)(sample, seed).rgb.tobytes() for seed in range(16)]
    assert states() == before
    assert len(set(alone)) == 16

    steps(images=[sample.rgb] * 3)  # A user tries it out first.
    shared = pickle.loads(pickle.dumps(Augmenter(steps)))
    with ThreadPoolExecutor(4) as threads:
        assert alone == list(
            threads.map(lambda seed: shared(sample, seed).rgb.tobytes(), range(16))
        )


def test_the_digest_tells_augmenters_apart():
    def darker(by):
        return iaa.Lambda(lambda images, *_: [each // by for each in images])

    augmenters = [
        *(iaa.Sometimes(share, TURN) for share in (0.5, 0.501)),
        *(iaa.CropToFixedSize(width, 400) for width in (600, 601)),
        *(iaa.Affine(rotate=9, mode=mode) for mode in ("constant", "edge")),
        *(iaa.Sequential([TURN, iaa.Add(1)][::way]) for way in (1, -1)),
        *(iaa.Convolve(np.full((3, 3), value)) for value in (0.1, 0.11)),
        *(iaa.MotionBlur(k) for k in (3, 5)),
        *(iaa.Rotate((0, 9), seed=seed).to_deterministic() for seed in (1, 2)),
        *map(darker, (2, 3)),
        iaa.imgcorruptlike.Fog(),
        iaa.imgcorruptlike.Snow(),
    ]
    assert len({Augmenter(each).digest for each in augmenters}) == len(augmenters)


def test_the_papers_augmenters_give_one_set_from_any_process(tmp_path):
    def contents(name):
        files = (path for path in (tmp_path / name).rglob("*") if path.is_file())
        return {path.relative_to(tmp_path / name): path.read_bytes() for path in files}

    (tmp_path / "papers.py").write_text(PAPERS)
    options = "--images 12 --width 160 --height 120 --places dry --augment papers:augmenter"
    command = [sys.executable, "-m", "uwsim", "dataset", "many", "--workers", "2", *options.split()]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    augmenter = runpy.run_path(tmp_path / "papers.py")["augmenter"]
    dataset = uwsim.Dataset(images=12, image_size=(120, 160), places="dry", augment=augmenter)
    dataset.write(tmp_path / "one", workers=1)

    assert contents("one") == contents("many")
    cameras = [json.loads(p.read_text())["0"] for p in tmp_path.glob("one/**/scene_camera.json")]
    assert len({tuple(camera["cam_K"]) for camera in cameras}) > 3


def test_a_mirrored_set_has_no_bop(tmp_path, capsys, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "mirror.py").write_text("import imgaug\naugmenter = imgaug.augmenters.Fliplr(1)")
    options = "--images 3 --width 160 --height 120 --places dry --augment mirror:augmenter"
    command = ["dataset", str(tmp_path / "set"), *options.split()]
    assert main(command) == 2
    assert "a new set without bop" in capsys.readouterr().err
    assert main([*command, "--formats", "yolo", "coco"]) == 0
    coco = json.loads((tmp_path / "set/coco/annotations/instances_train.json").read_text())
    assert {each["cad_to_camera"] for each in coco["annotations"]} == {None}
