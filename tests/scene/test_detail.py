import numpy as np
import pytest
import trimesh

from uwsim.scene import shapes
from uwsim.scene.detail import Detail, clustered
from uwsim.scene.normals import surface_from_triangles


def test_a_finely_cut_box_keeps_its_faces_edges_and_corners():
    box = trimesh.creation.box((0.2, 0.1, 0.06))
    for _ in range(6):
        box = box.subdivide()
    turn = shapes.rotation("x", 0.4) @ shapes.rotation("z", 0.9)
    coarse = clustered(surface_from_triangles(box.vertices @ turn.T, box.faces), 0.008)
    assert len(coarse.faces) < len(box.faces) / 3
    beyond = np.abs(coarse.vertices @ turn) - (0.1, 0.05, 0.03)
    assert np.abs(beyond.max(axis=1)).max() < 1e-4
    assert (np.abs(beyond).max(axis=1) < 1e-4).any()
    volume = trimesh.Trimesh(coarse.vertices, coarse.faces).volume
    assert volume == pytest.approx(0.2 * 0.1 * 0.06, rel=0.01)


def test_a_dense_sphere_is_drawn_coarser_from_afar_and_a_small_mesh_never_is():
    points, faces = shapes.icosphere(6)
    sphere = surface_from_triangles(0.1 * points, faces, colors=np.abs(points))
    detail = Detail(sphere)
    assert all(detail.at(size) is sphere for size in (1e-4, 1e-9, -1))
    far = detail.at(0.005)
    assert len(far.faces) < len(faces) / 10 and detail.at(0.0051) is far
    assert np.abs(np.linalg.norm(far.vertices, axis=1) - 0.1).max() < 0.1 * 0.005
    assert np.abs(far.colors - np.abs(far.vertices) / 0.1).max() < 0.1
    small = surface_from_triangles(*shapes.icosphere(3))
    assert Detail(small).at(1) is small


def test_a_wire_thinner_than_a_cell_keeps_its_thickness():
    ring = trimesh.creation.torus(0.1, 0.0015, major_sections=800, minor_sections=48)
    coarse = clustered(surface_from_triangles(ring.vertices, ring.faces), 0.006)
    assert len(coarse.faces) < len(ring.faces) / 2
    from_core = np.hypot(np.hypot(*coarse.vertices[:, :2].T) - 0.1, coarse.vertices[:, 2])
    assert np.abs(from_core - 0.0015).max() < 0.05 * 0.006
