"""Units, weight and repair of loaded meshes, against analytic solids."""

import copy
import pickle
import subprocess
import sys

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from uwsim import InputError, Water, load_mesh
from uwsim.scene.mass import mass_properties
from uwsim.scene.normals import surface_from_triangles


def box(sides=(100, 100, 100), at=(0, 0, 0), inverted=False):
    """Triangles, (12, 3, 3)."""
    triangles = trimesh.creation.box(sides).triangles + at
    return triangles[:, ::-1] if inverted else triangles


def box_inertia(mass, sides):
    return mass / 12 * np.diag(np.sum(np.square(sides)) - np.square(sides))


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("meshes") / "part.obj"

    def write_and_load(*groups, units="mm", **options):
        rows = np.concatenate(groups).reshape(-1, 9).tolist()
        path.write_text("".join(("v {} {} {}\n" * 3 + "f -3 -2 -1\n").format(*r) for r in rows))
        return load_mesh(path, units, **options)

    return write_and_load


def test_a_file_without_units_shows_its_size_under_each(load):
    with pytest.raises(InputError) as error:
        load(box((5, 2.5, 1)), units=None)
    for text in ("5 x 2.5 x 1 mm if 'mm'", "127 x 63.5 x 25.4 mm if 'in'", "1 m if 'm'", "size"):
        assert text in str(error.value)
    assert "\n" not in str(error.value)


def test_units_or_size_set_the_scale(load):
    np.testing.assert_allclose(
        load(box((5, 2, 1)), units="Inches").extents, (0.127, 0.0508, 0.0254)
    )
    np.testing.assert_allclose(
        load(box((5, 2, 1)), units=None, size=0.2).extents, (0.2, 0.08, 0.04)
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"units": "m"}, "units 'm' make it 100 x 100 x 100 m.*if 'mm'"),
        ({"units": "um"}, "must be 1 mm to 15 m"),
        ({"units": "yd"}, "choose from: um, mm"),
        ({"size": 0.2}, "only one"),
        ({"units": None, "size": 200}, "in metres"),
        ({"mass": 1, "density": 1000}, "only one"),
        ({"mass": 0}, "mass"),
        ({"mass": float("nan")}, "finite"),
        ({"density": 2.7}, "not g/cm³"),
        ({"up": "w"}, "choose from: x, y, z"),
        ({"max_hulls": 0}, "max_hulls"),
    ],
)
def test_bad_arguments_are_named(load, options, cause):
    with pytest.raises(InputError, match=cause):
        load(box(), **options)


def test_paths(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    trimesh.creation.box().export(tmp_path / "a b.stl")
    assert load_mesh("~/a b.stl", "cm").name == "a b"
    for path, cause in {tmp_path: "folder", "~/gone.stl": "no such file", None: "path"}.items():
        with pytest.raises(InputError, match=cause):
            load_mesh(path, "cm")


def test_weight_in_water(load):
    aluminium = load(box(), density=2700)
    assert aluminium.weight_in_water(Water(density=1025)) == pytest.approx(1.675 * 9.81)
    assert str(aluminium) == (
        "part: 100 x 100 x 100 mm, 2.7 kg, displaces 1 L, weighs 16.7 N in fresh water"
    )
    assert str(load(box(), mass=0.5)).endswith("-4.89 N in fresh water (floats)")
    assert 0 < load(box()).weight_in_water(Water.preset("3C")) < 1


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.tuples(*[st.floats(5, 500)] * 3), st.integers(0, 2**32), st.sampled_from("xyz"))
def test_a_box_is_exact_whatever_its_pose_and_winding(load, sides, seed, up):
    rng = np.random.default_rng(seed)
    rotation, center = Rotation.random(None, rng).as_matrix(), rng.uniform(-1e7, 1e7, 3)
    triangles = box(sides) @ rotation.T + center
    triangles = np.where(rng.random((12, 1, 1)) < 0.5, triangles, triangles[:, ::-1])
    mesh = load(triangles, triangles[:3], triangles[:2, [0, 0, 1]], mass=2, up=up)

    transform, surface = mesh.transform_cad_to_mesh, mesh.surface
    axes = transform[:3, :3] @ rotation
    expected = axes @ box_inertia(2, np.divide(sides, 1000)) @ axes.T
    assert mesh.volume == pytest.approx(np.prod(sides) * 1e-9)
    np.testing.assert_allclose(mesh.inertia, expected, atol=1e-6 * expected.max())
    np.testing.assert_allclose(
        transform @ [*center * mesh.meters_per_cad_unit, 1], [*mesh.center_of_mass, 1], atol=1e-8
    )
    assert transform[2, "xyz".index(up)] == np.linalg.det(transform) == 1
    assert len(surface.faces) == 12
    assert (np.einsum("ij,ij->i", surface.normals, surface.vertices) > 0).all()


@pytest.mark.parametrize("shift", [60, 100])
def test_overlapping_and_touching_parts_count_once(load, shift):
    mesh = load(box(), box(at=(shift, 0, 0)), density=1000)
    length = 0.1 + shift / 1000
    assert mesh.volume == pytest.approx(length * 0.01, rel=2e-3)
    np.testing.assert_allclose(mesh.center_of_buoyancy, 0, atol=1e-4)
    np.testing.assert_allclose(mesh.inertia, box_inertia(mesh.mass, (length, 0.1, 0.1)), atol=1e-5)


@pytest.mark.parametrize("inverted", [False, True])
def test_a_sealed_cavity_displaces_water_but_has_no_mass(load, inverted):
    cavity = box((50, 50, 50), (20, 0, 0), not inverted)
    mesh = load(box(inverted=inverted), cavity, density=1000)
    assert (mesh.volume, mesh.mass) == pytest.approx((1e-3, 0.875))
    np.testing.assert_allclose(mesh.center_of_mass, (-0.02 / 7, 0, 0), atol=1e-9)
    np.testing.assert_allclose(mesh.center_of_buoyancy, 0, atol=1e-9)
    assert mesh.assumptions == ("sealed cavities hold air",)


def test_a_buried_part_is_no_cavity_and_nor_is_an_inverted_neighbour(load):
    mesh = load(box(), box((50, 50, 50)), box(at=(200, 0, 0), inverted=True), density=1000)
    assert (mesh.volume, mesh.mass) == pytest.approx((2e-3, 2), rel=1e-3)


def test_a_double_sided_export_is_one_solid(load):
    mesh = load(box(), box(inverted=True))
    assert (mesh.volume, len(mesh.surface.faces)) == (pytest.approx(1e-3), 12)


def test_an_open_tube_is_capped(load):
    cylinder = trimesh.creation.cylinder(20, 100, sections=128)
    mesh = load(cylinder.triangles[np.abs(cylinder.face_normals[:, 2]) < 0.5])
    assert mesh.volume == pytest.approx(np.pi * 0.02**2 * 0.1, rel=1e-3)
    assert mesh.surface.two_sided
    assert "holes capped" in str(mesh)


def test_cracks_between_faces_do_not_drain_a_solid(load):
    cracked = box() + np.random.default_rng(0).uniform(-0.01, 0.01, (12, 1, 3))
    assert load(cracked).volume == pytest.approx(1e-3, rel=2e-3)


def test_a_sheet_gets_a_thickness(load):
    top = box()[(box()[:, :, 2] > 0).all(axis=1)]
    mesh = load(top)
    assert mesh.volume == pytest.approx(0.1 * 0.1 * 0.0005)
    assert mesh.assumptions == ("sheets thickened",)


def test_a_mesh_survives_pickling_and_copying(load):
    mesh = load(box())
    for twin in (pickle.loads(pickle.dumps(mesh)), copy.deepcopy(mesh)):
        assert str(twin) == str(mesh)
        np.testing.assert_array_equal(twin.hulls[0], mesh.hulls[0])


def test_importing_the_loader_imports_no_mesh_library():
    code = "import sys, uwsim.scene.cad.loading; print({'trimesh', 'coacd'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_mass_properties_of_a_far_off_sphere():
    sphere = trimesh.creation.icosphere(5, radius=2)
    volume, centroid, inertia = mass_properties(sphere.vertices + 1e6, sphere.faces)
    assert volume == pytest.approx(4 / 3 * np.pi * 8, rel=1e-3)
    np.testing.assert_allclose(centroid, 1e6, rtol=0, atol=1e-6)
    np.testing.assert_allclose(inertia / volume, 0.4 * 4 * np.eye(3), atol=1e-3)


def test_normals_are_smooth_across_seams_and_sharp_at_creases():
    corners = trimesh.creation.cylinder(1, 2).triangles.reshape(-1, 3)
    surface = surface_from_triangles(
        corners, np.arange(len(corners)).reshape(-1, 3), uv=corners[:, :2]
    )
    on_side = np.abs(surface.normals[:, 2]) < 0.5
    np.testing.assert_allclose(surface.normals[on_side, :2], surface.uv[on_side], atol=1e-9)
    np.testing.assert_allclose(surface.normals[~on_side, 2], surface.vertices[~on_side, 2])
