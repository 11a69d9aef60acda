import dataclasses

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist
from scipy.spatial.transform import Rotation

from uwsim.errors import InputError
from uwsim.scene import shapes
from uwsim.scene.nearest import TriangleTree, diameter
from uwsim.scene.normals import surface_from_triangles
from uwsim.scene.objects import make_object
from uwsim.scene.symmetry import Symmetries, find_symmetries, parse_symmetries

make = trimesh.creation
SEEDS = st.integers(0, 2**32 - 1)


def surface_of(*meshes):
    whole = trimesh.util.concatenate(meshes)
    return surface_from_triangles(whole.vertices, whole.faces)


def askew(surface, seed):
    return shapes.placed(surface, (30, -4, 5), Rotation.random(rng=seed).as_matrix())


def counts(symmetries):
    return len(symmetries.discrete) + 1, len(symmetries.continuous)


def studded(count, flips=False):
    """A drum with small studs near one end, or at both ends with each row ahead of the other."""
    studs = [make.box((0.1, 0.1, 0.1)).apply_translation((1, 0, 0.5)) for _ in range(count)]
    for index, stud in enumerate(studs):
        stud.apply_transform(turn(2 * np.pi * index / count + 0.3, (0, 0, 1)))
    twins = [stud.copy().apply_transform(turn(np.pi, (1, 0.1, 0))) for stud in studs * flips]
    return [make.cylinder(1, 2.5, sections=40), *studs, *twins]


def turn(angle, axis):
    return trimesh.transformations.rotation_matrix(angle, axis)


TETRAHEDRON = np.array([(1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1.0)])
SHAPES = {
    "brick": ([make.box((1, 2, 3))], (4, 0)),
    "square bar": ([make.box((1, 1, 2))], (8, 0)),
    "cube": ([make.box()], (24, 0)),
    "tetrahedron": ([trimesh.convex.convex_hull(TETRAHEDRON)], (12, 0)),
    "icosahedron": ([make.icosahedron()], (60, 0)),
    "pyramid": ([make.cone(1, 2, sections=5)], (5, 0)),
    "pencil": ([make.cylinder(1, 40, sections=6)], (12, 0)),
    "cone": ([make.cone(1, 2, sections=32)], (1, 1)),
    "drum with a ball's moments": ([make.cylinder(1, 1.8, sections=24)], (2, 1)),
    "ball": ([make.icosphere(3)], (1, 3)),
    "one stud": (studded(1), (1, 0)),
    "seven studs": (studded(7), (7, 0)),
    "two studs, end for end": (studded(1, flips=True), (2, 0)),
    "two rows of studs": (studded(3, flips=True), (6, 0)),
}


@pytest.mark.parametrize("name", SHAPES)
def test_finds_the_group_in_any_frame(name):
    meshes, expected = SHAPES[name]
    assert counts(find_symmetries(askew(surface_of(*meshes), len(name)))) == expected


@pytest.mark.parametrize("name", ["brick", "cube", "tetrahedron", "pyramid", "pencil"])
def test_turns_take_corners_to_corners_however_uneven_the_faces(name):
    (mesh,), expected = SHAPES[name]
    uneven = mesh.subdivide([0]).subdivide([1, 2])
    found = find_symmetries(askew(surface_of(uneven), 1))
    corners = askew(surface_of(mesh), 1).vertices
    assert counts(found) == expected
    for each in found.discrete:
        assert KDTree(corners).query(corners @ each[:3, :3].T + each[:3, 3])[0].max() < 1e-3


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("box", "half turns about x, y and z"),
        ("hotstab", "half turn about x"),
        ("cup", "none"),
        ("jug", "none"),
    ],
)
def test_built_in_objects(name, words):
    assert str(find_symmetries(make_object(name).surface)) == words


@pytest.mark.parametrize("name", ["brick", "square bar", "cube", "cone"])
def test_a_scan_with_slight_noise_keeps_its_group(name):
    (mesh,), expected = SHAPES[name]
    for _ in range(4):
        mesh = mesh.subdivide()
    noise = np.random.default_rng(0).normal(0, 0.001, mesh.vertices.shape)
    scan = surface_from_triangles(mesh.vertices + noise, mesh.faces)
    assert counts(find_symmetries(askew(scan, 2))) == expected


def test_open_surfaces():
    bowl = shapes.lathe([(0, 0), (0.5, 0.1), (1, 0.6)], 32)
    sheet = surface_from_triangles(
        [(0, 0, 0), (2, 0, 0), (2, 1, 0), (0, 1, 0)], [(0, 1, 2), (0, 2, 3)]
    )
    assert str(find_symmetries(bowl)) == "any turn about z"
    assert str(find_symmetries(sheet)) == "half turns about x, y and z"


def test_a_mirror_is_no_symmetry():
    corners = np.array([(0, 1, 0), (0, -1, 0), (3, 0, 0), (0.5, 0, 2.0)])
    assert str(find_symmetries(surface_of(trimesh.convex.convex_hull(corners)))) == "none"


@pytest.mark.parametrize(("height", "expected"), [(0.01, (2, 1)), (0.04, (1, 0))])
def test_a_feature_counts_once_it_passes_a_hundredth_of_the_width(height, expected):
    key = make.box((2 * height, 0.06, 0.3)).apply_translation((1, 0, 1))
    assert counts(find_symmetries(surface_of(make.cylinder(1, 4, sections=96), key))) == expected


@pytest.mark.parametrize(("shade", "expected"), [(0.9, 24), (0.2, 4)])
def test_a_plain_difference_of_colour_counts(shade, expected):
    cube = surface_of(make.box())
    colors = np.where(cube.normals[:, 1:2] > 0.5, (1, shade, shade), 1)
    painted = askew(dataclasses.replace(cube, colors=colors), 3)
    assert counts(find_symmetries(painted)) == (expected, 0)


@pytest.mark.parametrize(("patch", "expected"), [(np.s_[:9], (1, 1)), (np.s_[4:12, 4:12], (1, 0))])
def test_a_band_keeps_any_turn_and_a_label_does_not(patch, expected):
    drum, texture = (
        surface_of(make.cylinder(1, 3, sections=32)),
        np.full((32, 32, 3), 250, np.uint8),
    )
    texture[patch] = 20
    uv = drum.vertices[:, [0, 2]] / (2.1, 3.1) + 0.5
    textured = dataclasses.replace(drum, uv=uv, texture=texture)
    assert counts(find_symmetries(textured)) == expected


def test_the_same_surface_gives_the_same_bytes():
    surface = askew(surface_of(*studded(3)), 4)
    assert (
        find_symmetries(surface).discrete.tobytes() == find_symmetries(surface).discrete.tobytes()
    )


STATED = {
    "none": (1, 0),
    "z": (1, 1),
    "x": (1, 1),
    "z,x2": (2, 1),
    "x,y": (1, 3),
    "y2": (2, 0),
    "z4": (4, 0),
    "x4": (4, 0),
    "z2,z3": (6, 0),
    "x2,y2": (4, 0),
    "x2,z4": (8, 0),
    "x4,z2": (8, 0),
    "x2,z3": (6, 0),
    "y2,z3": (6, 0),
    "x2,y2,z3": (12, 0),
    "x4,y4": (24, 0),
}


def test_stated_turns_close_into_groups_that_read_differently():
    cube = shapes.placed(surface_of(make.box()), (1, 2, 3))
    groups = {text: parse_symmetries(text, cube) for text in STATED}
    assert {text: counts(group) for text, group in groups.items()} == STATED
    assert len({str(group) for group in groups.values()}) == len(STATED)
    for text, group in groups.items():
        if len(group.continuous) or text == "none":
            continue
        members = group.transforms()
        stated = [
            turn(2 * np.pi / int(t[1]), np.eye(3)["xyz".index(t[0])]) for t in text.split(",")
        ]
        products = [a[:3, :3] @ b[:3, :3] for a in members for b in stated]
        assert (
            KDTree(members[:, :3, :3].reshape(-1, 9)).query(np.reshape(products, (-1, 9)))[0].max()
            < 1e-9
        )


def test_stated_turns_may_be_typed_loosely():
    cube = surface_of(make.box())
    assert str(parse_symmetries(" Z4, x2, ", cube)) == str(parse_symmetries("x2,z4", cube))


def test_a_stated_axis_passes_through_the_true_centre():
    wedge = shapes.placed(surface_of(make.cylinder(1, 1, sections=3)), (5, 7, 0))
    for each in parse_symmetries("z3", wedge).discrete:
        np.testing.assert_allclose(each @ (5, 7, 0, 1), (5, 7, 0, 1), atol=1e-9)

    cup = make_object("cup").surface
    base = cup.vertices[cup.vertices[:, 2] < cup.vertices[:, 2].min() + 1e-6, :2]
    ((axis, point),) = parse_symmetries("z", cup).continuous
    np.testing.assert_allclose(axis, (0, 0, 1))
    np.testing.assert_allclose(point[:2], (base.min(axis=0) + base.max(axis=0)) / 2, atol=1e-4)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x3,z3", "endlessly many"),
        ("z,x4", "endlessly many"),
        ("z0", "2 to 360"),
        ("z1000", "2 to 360"),
        ("w", "cannot read"),
        ("", "cannot read"),
        ("none,z", "cannot read"),
        (4, "cannot read"),
    ],
)
def test_refuses_what_is_no_group(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_symmetries(text, surface_of(make.box()))


def test_a_continuous_axis_becomes_315_turns_after_each_discrete_one():
    flip, point = turn(np.pi, (1, 0, 0)), (0.1, 0, 0)
    every = Symmetries(flip[None], np.array([[(0, 0, 1), point]])).transforms()
    step = trimesh.transformations.rotation_matrix(2 * np.pi / 315, (0, 0, 1), point)
    assert len(every) == 630
    np.testing.assert_allclose(every[[0, 1, 316]], [np.eye(4), step, step @ flip], atol=1e-12)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(SEEDS, st.integers(1, 70))
def test_the_nearest_point_is_that_of_a_search_of_every_triangle(seed, count):
    rng = np.random.default_rng(seed)
    corners, points = rng.normal(size=(count, 3, 3)), 2 * rng.normal(size=(20, 3))
    hits = TriangleTree(corners).nearest(points)
    for point, distance, face, weights in zip(points, *hits, strict=True):
        nearest = trimesh.triangles.closest_point(corners, np.tile(point, (count, 1)))
        assert distance == pytest.approx(np.linalg.norm(nearest - point, axis=1).min())
        assert distance == pytest.approx(np.linalg.norm(weights @ corners[face] - point))


@settings(derandomize=True, deadline=None, max_examples=50)
@given(SEEDS, st.integers(2, 300), st.booleans(), st.sampled_from([0, 0.3, 1]))
def test_the_diameter_is_the_largest_of_all_distances(seed, count, is_round, height):
    points = np.random.default_rng(seed).normal(size=(count, 3)) * (1, 1, height)
    points = 100 + (shapes.unit(points) if is_round else points)
    assert diameter(points) == pytest.approx(pdist(points).max(), abs=1e-12)
