"""Convex pieces, as MuJoCo sees them."""

import mujoco
import numpy as np
import pytest
import trimesh

from uwsim import load_mesh
from uwsim.scene.cad import decomposition
from uwsim.scene.cad.hulls import MAX_HULL_VERTICES, convex_hull, small_hull

RING = trimesh.creation.torus(40, 10, major_sections=24, minor_sections=8)


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setenv("UWSIM_CACHE", str(tmp_path))

    def write_and_load(shape, units="mm", **options):
        shape.export(tmp_path / "shape.stl")
        return load_mesh(tmp_path / "shape.stl", units, **options)

    return write_and_load


@pytest.fixture
def coacd_runs(monkeypatch):
    runs, run_native = [], decomposition.run_native

    def counted(*args, **settings):
        runs.append(settings)
        return run_native(*args, **settings)

    monkeypatch.setattr(decomposition, "run_native", counted)
    return runs


def compile_with_ball(hulls):
    spec = mujoco.MjSpec()
    for number, hull in enumerate(hulls):
        assert len(hull) <= MAX_HULL_VERTICES
        spec.add_mesh(name=str(number), uservert=hull.ravel())
        spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=str(number))
    ball = spec.worldbody.add_body()
    ball.add_freejoint()
    ball.add_geom(size=(0.005, 0, 0))
    return spec.compile()


def ball_passes(mesh, start_mm, end_mm):
    """Whether a 10 mm ball moves freely along this line of the CAD frame."""
    model = compile_with_ball(mesh.hulls)
    data = mujoco.MjData(model)
    for point in np.linspace(start_mm, end_mm, 60) / 1000:
        data.qpos[:3] = (mesh.transform_cad_to_mesh @ [*point, 1])[:3]
        mujoco.mj_forward(model, data)
        if data.ncon:
            return False
    return True


def test_a_ring_keeps_its_hole(load, capfd):
    ring = load(RING)
    assert ball_passes(ring, (15, 0, -30), (15, 0, 30))
    for angle in np.arange(0, 6.28, 0.5):
        x, y = 40 * np.cos(angle), 40 * np.sin(angle)
        assert not ball_passes(ring, (x, y, -30), (x, y, 30))
    assert capfd.readouterr() == ("", "")


def test_a_mug_keeps_its_handle_and_its_hollow(load):
    cup = trimesh.creation.revolve(
        [(0, 0), (40, 0), (40, 90), (35, 90), (35, 6), (0, 6)], sections=20
    )
    handle = trimesh.creation.torus(20, 5, major_sections=16, minor_sections=6)
    handle.apply_transform(trimesh.transformations.rotation_matrix(np.pi / 2, (1, 0, 0)))
    mug = load(cup + handle.apply_translation((60, 0, 45)))
    assert len(mug.hulls) <= 20
    assert ball_passes(mug, (60, -50, 45), (60, 50, 45))
    assert ball_passes(mug, (0, 0, 120), (0, 0, 25))
    assert not ball_passes(mug, (80, -50, 45), (80, 50, 45))
    assert not ball_passes(mug, (0, 0, 25), (0, 0, -20))


def test_a_tube_without_thickness_stays_open(load):
    tube = trimesh.creation.cylinder(25, 10, sections=4)
    tube.update_faces(np.abs(tube.face_normals[:, 2]) < 0.5)
    mesh = load(tube)
    assert ball_passes(mesh, (0, 0, -50), (0, 0, 50))
    assert not ball_passes(mesh, (0, 0, 0), (50, 0, 0))


def test_hulls_are_lazy_cached_and_the_same_when_recomputed(load, tmp_path, coacd_runs):
    ring = load(RING, max_hulls=5)
    assert not coacd_runs
    first = np.concatenate(ring.hulls)
    assert 1 < len(ring.hulls) <= 5
    np.testing.assert_allclose(np.concatenate(load(RING, "cm", max_hulls=5).hulls), 10 * first)
    assert len(coacd_runs) == 1

    [entry] = (tmp_path / "hulls").iterdir()
    entry.write_bytes(entry.read_bytes()[:-40])
    np.testing.assert_array_equal(np.concatenate(load(RING, max_hulls=5).hulls), first)
    assert len(coacd_runs) == 2
    assert len(load(RING, max_hulls=1).hulls) == 1


def test_a_slow_decomposition_says_so_once(load, monkeypatch, caplog):
    monkeypatch.setattr(decomposition, "_QUIET_SECONDS", 0)
    for _ in range(2):
        assert len(load(RING).hulls) > 1
    assert caplog.text.count("convex pieces") == 1


def test_convex_parts_are_not_decomposed(load, coacd_runs):
    ball = trimesh.creation.icosphere(5, radius=50)
    mesh = load(ball + trimesh.creation.box((20, 20, 20)).apply_translation((80, 0, 0)))
    volumes = sorted(convex_hull(hull).volume for hull in mesh.hulls)
    assert volumes == [pytest.approx(0.02**3), pytest.approx(4 / 3 * np.pi * 0.05**3, rel=0.09)]
    assert not coacd_runs


def test_a_failed_decomposition_is_reported_and_not_cached(load, tmp_path, monkeypatch):
    monkeypatch.setattr(decomposition, "run_native", lambda *args, **settings: (b"", ""))
    with pytest.warns(UserWarning, match="one hull"):
        assert len(load(RING).hulls) == 1
    assert not list((tmp_path / "hulls").iterdir())


def test_a_lone_triangle_makes_contact(load):
    sheet = load(trimesh.Trimesh([(0, 0, 0), (90, 0, 0), (0, 90, 0)], [(0, 1, 2)]))
    assert not ball_passes(sheet, (20, 20, -20), (20, 20, 20))


@pytest.mark.parametrize("spread", [(1, 1, 0), (1, 0, 0), (0, 0, 0), (1e-9, 1e-9, 1e-9)])
@pytest.mark.parametrize("count", [3, 500])
@pytest.mark.parametrize("size", [0.001, 0.1, 15])
def test_flat_and_tiny_pieces_compile(spread, count, size):
    points = np.random.default_rng(0).random((count, 3)) * spread * size
    assert compile_with_ball([small_hull(points, decomposition.MIN_THICKNESS_METERS)]).nmesh == 1
