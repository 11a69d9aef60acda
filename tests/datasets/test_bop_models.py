import dataclasses
import io
import json

import numpy as np
import pytest
import trimesh
from PIL import Image
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist
from scipy.spatial.transform import Rotation

from uwsim.datasets.formats.bop_models import model_files
from uwsim.datasets.model import Model
from uwsim.frames import rigid
from uwsim.scene.nearest import TriangleTree
from uwsim.scene.normals import surface_from_triangles
from uwsim.scene.objects import make_object

CAD_TO_SURFACE = rigid(Rotation.random(rng=0).as_matrix(), np.array([2.0, -1.0, 0.5]))


def model_of(mesh, obj_id=1):
    surface = surface_from_triangles(mesh.vertices, mesh.faces, colors=(1, 0.2, 0))
    return Model(obj_id, 'pièce "A"', surface, CAD_TO_SURFACE)


def opened(content):
    return trimesh.load(io.BytesIO(content), "ply", process=False)


def test_a_model_is_in_millimetres_in_its_cad_frame():
    brick = trimesh.creation.box((0.1, 0.2, 0.3))
    files = dict(model_files([model_of(brick, 7), model_of(brick, 2)]))
    mesh, infos = (
        opened(files["models/obj_000007.ply"]),
        json.loads(files["models/models_info.json"]),
    )
    back = trimesh.transform_points(mesh.triangles.reshape(-1, 3) / 1000, CAD_TO_SURFACE)
    np.testing.assert_allclose(back, brick.triangles.reshape(-1, 3), atol=1e-6)
    np.testing.assert_allclose(mesh.vertex_normals[mesh.faces[:, 0]], mesh.face_normals, atol=1e-4)
    assert (mesh.visual.vertex_colors == (255, 51, 0, 255)).all()

    info = infos["7"]
    assert [(key, each["name"]) for key, each in infos.items()] == [(k, 'pièce "A"') for k in "27"]
    assert info["diameter"] == pytest.approx(pdist(mesh.vertices).max(), abs=1e-3)
    np.testing.assert_allclose([info[f"min_{a}"] for a in "xyz"], mesh.bounds[0], atol=1e-3)
    np.testing.assert_allclose([info[f"size_{a}"] for a in "xyz"], mesh.extents, atol=1e-3)
    assert len(info["symmetries_discrete"]) == 3 and "symmetries_continuous" not in info
    for each in np.reshape(info["symmetries_discrete"], (-1, 4, 4)):
        assert (
            KDTree(mesh.vertices).query(trimesh.transform_points(mesh.vertices, each))[0].max()
            < 0.01
        )
    assert files["models_eval/models_info.json"] == files["models/models_info.json"]


def test_a_continuous_axis_is_in_millimetres_too():
    files = dict(model_files([model_of(trimesh.creation.cone(0.05, 0.2))]))
    (spin,) = json.loads(files["models/models_info.json"])["1"]["symmetries_continuous"]
    point = CAD_TO_SURFACE @ (*np.divide(spin["offset"], 1000), 1)
    np.testing.assert_allclose(np.abs(CAD_TO_SURFACE[:3, :3] @ spin["axis"]), (0, 0, 1), atol=1e-3)
    np.testing.assert_allclose(point[:2], 0, atol=1e-4)


def test_another_reader_finds_the_same_texels(tmp_path):
    texture = np.random.default_rng(0).integers(0, 256, (4, 8, 3), np.uint8)
    triangle = surface_from_triangles(np.eye(3) / 10, [(0, 1, 2)], colors=(1, 0.5, 1))
    rows, columns = np.array([(0, 1, 3), (1, 6, 2)])
    uv = np.c_[columns + 0.5, rows + 0.5] / (8, 4)
    model = Model(1, "a", dataclasses.replace(triangle, uv=uv, texture=texture), np.eye(4))
    for path, content in model_files([model]):
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_bytes(content)
    visual = trimesh.load(tmp_path / "models/obj_000001.ply", process=False).visual
    image = np.asarray(Image.open(tmp_path / "models/obj_000001.png"))
    assert visual.material.image.size == (8, 4)
    across, up = (visual.uv * (8, 4)).astype(int).T
    np.testing.assert_allclose(
        image[::-1][up, across], texture[rows, columns] * (1, 0.5, 1), atol=0.5
    )


@pytest.mark.parametrize(
    "mesh",
    [
        trimesh.creation.box((0.1, 0.2, 0.001)),
        trimesh.creation.cylinder(0.01, 0.2, sections=500),
        trimesh.creation.icosphere(6, 0.1),
        trimesh.creation.box((0.1, 0.1, 0.1)) + trimesh.creation.cylinder(0.0005, 0.3, sections=12),
    ],
    ids=["thin plate", "slivers", "fine ball", "aerial"],
)
def test_the_model_for_errors_is_even_and_close_to_the_surface(mesh):
    files = dict(model_files([model_of(mesh)]))
    true, even = (opened(files[f"{each}/obj_000001.ply"]) for each in ("models", "models_eval"))
    cell = np.sqrt(true.area / 5000)
    assert 4000 < len(even.vertices) < 10_000
    assert TriangleTree(true.triangles).nearest(even.vertices).distances.max() < 0.01
    assert TriangleTree(even.triangles).nearest(true.vertices).distances.max() < cell
    # Equal areas hold about as many vertices.
    spots, _ = trimesh.sample.sample_surface(true, 30_000, seed=0)
    halves = [
        (each[:, 0] > np.quantile(spots[:, 0], 0.3)).mean() for each in (spots, even.vertices)
    ]
    assert halves[0] == pytest.approx(halves[1], abs=0.03)
    assert KDTree(even.vertices).query(spots)[0].max() < 1.5 * cell


def test_the_bytes_are_the_same_each_time():
    def files():
        return list(model_files([Model(1, "a", make_object("hotstab").surface, CAD_TO_SURFACE)]))

    assert files() == files()
