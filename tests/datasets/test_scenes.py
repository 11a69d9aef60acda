import collections
import itertools
import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import ConvexHull

import uwsim
from uwsim import Dataset, InputError
from uwsim.datasets.splits import divide

SMALL = {"image_size": (60, 80)}


def in_world(thing):
    return thing.surface.vertices @ thing.rotation.T * thing.scale + thing.position


@pytest.fixture(scope="module")
def views():
    data = Dataset(images=400, **SMALL)
    return [data.view(index) for index in range(len(data))]


def test_objects_are_spread_over_the_stated_range(views):
    ranges = [math.dist(t.position, v.camera_to_world[:3, 3]) for v in views for t in v.targets]
    assert min(ranges) >= 0.5 - 1e-6 and max(ranges) <= 3 + 1e-6
    assert np.histogram(ranges, 5, (0.5, 3))[0].min() > 0.08 * len(ranges)


def test_every_kind_of_scene_occurs(views):
    kinds = {(view.conditions["place"], view.conditions["settled"]) for view in views}
    places = "pool", "seabed", "vegetation", "night", "dry"
    assert kinds == set(itertools.product(places, (False, True)))
    assert len({view.conditions["water"] for view in views}) == 12
    assert 8 <= sum(not view.targets for view in views) <= 40
    for view in views:
        assert view.water.is_air == (view.conditions["place"] == "dry")
        assert view.water.is_air or 0 < view.camera_to_world[2, 3] < view.water.surface_height
        assert view.daylight.sun > 0 or len(view.lamps)


def test_no_object_is_in_the_floor_or_out_of_the_water_or_in_another(views):
    for view in views[::10]:
        points = [in_world(thing) for thing in view.targets]
        for each in points:
            assert each[:, 2].min() > -0.001
            assert view.water.is_air or each[:, 2].max() < view.water.surface_height
        for first, second in itertools.permutations(points, 2):
            planes = ConvexHull(first).equations
            assert (second[::7] @ planes[:, :3].T + planes[:, 3]).max(axis=1).min() > -0.006


@pytest.mark.parametrize("size", [0.02, 0.2, 1.5])
def test_a_lone_box_of_any_size_settles_flat_on_one_of_its_faces(size, tmp_path):
    trimesh.creation.box((3, 2, 1.5)).export(tmp_path / "block.stl")
    mesh = uwsim.load_mesh(tmp_path / "block.stl", size=size)
    lone = {"per_image": (1, 1), "distractors": 0, "settled": 1, "empty": 0, "places": "dry"}
    data, ups = Dataset(mesh, images=19, distance=(2 * size, 4 * size), **lone, **SMALL), set()
    for (thing,) in (data.view(index).targets for index in range(len(data))):
        assert np.abs(thing.rotation[2]).max() > 0.999
        assert abs(in_world(thing)[:, 2].min()) < 0.005 * size
        ups.add(np.abs(thing.rotation[2]).argmax())
    assert len(ups) > 1


def test_an_instance_is_one_object_in_one_place_throughout_its_scene():
    data, places = Dataset(images=100, distance=(0.8, 1.2), **SMALL), {}
    for index in range(100):
        sample = data[index]
        for label in sample.labels:
            pose = sample.camera_to_world @ label.cad_to_camera
            assert places.setdefault((index // 10, label.instance), pose) == pytest.approx(pose)


def test_a_sample_depends_on_nothing_but_its_seed_and_index():
    data = Dataset(images=100, **SMALL)
    forwards = [data[index].rgb for index in range(0, 100, 7)]
    with ThreadPoolExecutor(3) as threads:
        copy = pickle.loads(pickle.dumps(data))
        backwards = list(threads.map(lambda index: copy[index].rgb, range(98, -1, -7)))
    assert np.array_equal(forwards, backwards[::-1])
    assert np.array_equal(data[-2].rgb, forwards[-1])
    assert not np.array_equal(Dataset(images=100, seed=1, **SMALL)[0].rgb, forwards[0])
    with pytest.raises(IndexError):
        data[100]


def test_only_unpainted_objects_change_their_hue_by_default(bracket_mesh):
    def hue_spreads(**settings):
        data, tints = Dataset([bracket_mesh, "jug"], **settings), collections.defaultdict(list)
        for thing in (thing for index in range(40) for thing in data.view(index).targets):
            tints[thing.model.name].append(math.log(thing.tint[0] / thing.tint[2]))
        return np.std(tints["bracket"]) > 0.6, np.std(tints["jug"]) > 0.6

    assert hue_spreads() == (True, False)
    assert hue_spreads(recolor=1) == (True, True) and hue_spreads(recolor=0) == (False, False)


def test_photos_show_unchanged_and_no_photo_is_in_two_splits(tmp_path):
    for index in range(20):
        cv2.imwrite(
            str(tmp_path / f"{index}.PNG"), np.full((50, 90, 3), (10 * index, 7, 201), "u1")
        )
    (tmp_path / "._0.png").write_bytes(b"a Mac's")
    data = Dataset(backgrounds=tmp_path, places="photos", images=300, **SMALL)
    used = {}
    for split, indices in data.splits.items():
        samples = [data[index] for index in indices[::10]]
        colors = {tuple(color) for each in samples for color in each.rgb[each.depth == 0]}
        assert {color[:2] for color in colors} == {(201, 7)}
        used[split] = colors
    assert all(not a & b for a, b in itertools.combinations(used.values(), 2))


def test_a_damaged_photo_is_skipped_unless_there_is_no_other(tmp_path):
    (tmp_path / "a.jpg").write_bytes(b"\xff\xd8 cut short")
    with pytest.raises(InputError, match=r"a\.jpg"):
        Dataset(backgrounds=tmp_path, **SMALL)[0]
    cv2.imwrite(str(tmp_path / "b.jpg"), np.zeros((8, 8), "u1"))
    with pytest.warns(UserWarning, match=r"a\.jpg"):
        assert len(list(Dataset(backgrounds=tmp_path, places="photos", images=9, **SMALL))) == 9


def test_a_split_whose_only_photo_is_damaged_borrows_one(tmp_path):
    for index in range(9):
        cv2.imwrite(str(tmp_path / f"{index}.png"), np.zeros((3, 4000), "u1"))
    (tmp_path / "9.png").touch()
    with pytest.warns(UserWarning, match=r"9\.png"):
        sample = Dataset(backgrounds=tmp_path, places="photos", **SMALL)[-1]
    assert not sample.rgb[sample.depth == 0].any()


def test_a_site_brings_its_pool_its_objects_and_its_camera(tmp_path):
    file = tmp_path / "lab.yaml"
    file.write_text("pool: {length: 3, width: 2, depth: 0.8}\nobjects: [duck, can]\nwater: 3C")
    data = Dataset(site=file, images=10)
    assert [model.name for model in data.models] == ["duck", "can"]
    assert data.lens == uwsim.load_vehicle("fifish").cameras["front"].lens
    for view in map(data.view, range(0, 10, 2)):
        assert (view.conditions["place"], view.water.surface_height) == ("site", 0.8)
        assert all((np.abs(thing.position[:2]) < (1.5, 1)).all() for thing in view.targets)


def test_the_papers_preset_has_its_size():
    data = Dataset(preset="paper")
    assert (len(data), data.lens.width, data.lens.height) == (33_920, 640, 480)
    assert [model.name for model in data.models] == ["box", "cup", "jug", "hotstab"]


@settings(derandomize=True, max_examples=200)
@given(st.integers(1, 10**6), st.tuples(*[st.integers(0, 20)] * 3).filter(any))
def test_splits_cover_every_scene_once_and_none_that_is_wanted_is_empty(count, weights):
    shares = np.divide(weights, sum(weights)).tolist()
    runs = divide(count, shares)
    assert [run.start for run in runs.values()] == [0, *(run.stop for run in runs.values())][:-1]
    assert sum(map(len, runs.values())) == count and all(runs.values())
    assert len(runs) == min(count, np.count_nonzero(weights))
    for name, share in zip(("train", "val", "test"), shares, strict=True):
        assert abs(len(runs.get(name, ())) - share * count) <= 2


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"image": 3}, "did you mean 'images'"),
        ({"images": 0}, "images must be a whole number"),
        ({"images": 10**9}, "to 10000000"),
        ({"distance": (3, 1)}, "from low to high"),
        ({"distance": (0.02, 0.1)}, "hotstab is 0.3.* m across"),
        ({"splits": (80, 10, 10)}, "splits must be between 0 and 1"),
        ({"splits": (0.5, 0.1, 0.1)}, "add up to 1"),
        ({"water": "3c"}, "did you mean '3C'"),
        ({"places": "photos"}, "needs backgrounds"),
        ({"backgrounds": "nowhere"}, "no background 'nowhere'"),
        ({"objects": ["cup", "cup"]}, "two objects are called"),
        ({"objects": "part.stl"}, "a mesh from load_mesh"),
        ({"objects": []}, "1 to 1,000 objects"),
        ({"symmetries": {"mug": "z"}}, "choose from: box"),
        ({"port": "dome"}, "choose from: flat, none"),
        ({"camera": np.eye(3)}, "camera must be"),
    ],
)
def test_a_mistake_is_named(arguments, words):
    with pytest.raises(InputError, match=words):
        Dataset(**arguments)
