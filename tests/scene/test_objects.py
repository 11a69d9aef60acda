import subprocess
import sys

import mujoco
import numpy as np
import pytest
import trimesh
from scipy.spatial import ConvexHull, KDTree
from scipy.spatial.distance import pdist

from uwsim.errors import InputError
from uwsim.physics.hydro import estimate_hydro
from uwsim.physics.simulation import Simulation
from uwsim.scene.objects import OBJECT_NAMES, POSE_OBJECT_NAMES, VARIED_OBJECT_NAMES, make_object
from uwsim.scene.shapes import circles
from uwsim.scene.topology import weld
from uwsim.water import Water

VARIANTS = range(8)
each_kind = pytest.mark.parametrize("name", OBJECT_NAMES)
each_varied_kind = pytest.mark.parametrize("name", VARIED_OBJECT_NAMES)
each_pose_object = pytest.mark.parametrize("name", POSE_OBJECT_NAMES)


def variants(name):
    return list(dict.fromkeys(make_object(name, variant) for variant in VARIANTS))


def row_on_a_floor(meshes):
    spec = mujoco.MjSpec()
    spec.option.timestep, spec.option.cone = 0.01, mujoco.mjtCone.mjCONE_ELLIPTIC
    spec.option.impratio = 10
    spec.default.geom.solimp[:3] = 0, 0.95, 0.003
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1])
    for index, mesh in enumerate(meshes):
        body = spec.worldbody.add_body(
            name=str(index),
            pos=[0, 0.3 * index, mesh.extents[2] / 2 + 0.002],
            euler=[3, 3, 0],
            mass=mesh.mass,
            ipos=mesh.center_of_mass,
            fullinertia=mesh.inertia[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]],
            explicitinertial=True,
        )
        body.add_freejoint()
        for piece, hull in enumerate(mesh.hulls):
            spec.add_mesh(name=f"{index}_{piece}", uservert=hull.ravel())
            body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=f"{index}_{piece}")
    return spec.compile()


@each_varied_kind
def test_size_and_weight_suit_the_claw(name):
    headings = circles([(1, 0)], 24)[0]
    for mesh in variants(name):
        points = mesh.surface.vertices
        assert points.min(axis=0) == pytest.approx(-points.max(axis=0))
        assert 0.03 < mesh.extents[2] < 0.15
        assert 1000 <= len(mesh.surface.faces) <= 3000
        assert 0.3 < 9.81 * (mesh.mass - 998 * mesh.volume) < 3
        assert mesh.mass > 1030 * mesh.volume
        at_claw_height = points[points[:, 2] < points[:, 2].min() + 0.03]
        assert np.ptp(at_claw_height @ headings.T, axis=0).max() < 0.105


@each_kind
def test_hulls_hug_the_look(name):
    directions = np.random.default_rng(0).normal(size=(3, 300))
    directions /= np.linalg.norm(directions, axis=0)
    for mesh in variants(name):
        assert 1 <= len(mesh.hulls) <= 6
        assert max(map(len, mesh.hulls)) <= 32
        points = mesh.surface.vertices
        planes = [ConvexHull(hull).equations for hull in mesh.hulls]
        outside = np.min([(points @ p[:, :3].T + p[:, 3]).max(axis=1) for p in planes], axis=0)
        assert np.percentile(outside, 95) < 0.004
        excess = (np.vstack(mesh.hulls) @ directions).max(axis=0) - (points @ directions).max(
            axis=0
        )
        assert np.abs(excess).max() < 0.006


@each_kind
def test_settles_upright_after_a_tilted_drop(name):
    meshes = variants(name)
    model = row_on_a_floor(meshes)
    data = mujoco.MjData(model)
    mujoco.mj_step(model, data, 300)
    assert data.xmat[1:, 8].min() > np.cos(np.radians(1.5))
    assert data.xpos[1:, 2] == pytest.approx([mesh.extents[2] / 2 for mesh in meshes], abs=0.002)
    assert np.abs(data.qvel).max() < 0.001


@each_kind
def test_stays_put_in_a_gentle_current(name):
    meshes = variants(name)[:4]
    hydro = {str(index): estimate_hydro(mesh) for index, mesh in enumerate(meshes)}
    sim = Simulation(row_on_a_floor(meshes), Water(density=1025, current=(0.05, 0, 0)), hydro)
    sim.step(200)
    settled = sim.xpos.copy()
    sim.step(300)
    assert np.abs(sim.xpos - settled).max() < 0.002
    assert np.abs(sim.xquat[0, 1:, 1:3]).max() < 0.01


@each_varied_kind
def test_variants_differ_in_size_and_colour(name):
    meshes = variants(name)
    assert np.ptp([mesh.extents for mesh in meshes], axis=0).max() > 0.008
    assert len({mesh.mass for mesh in meshes}) == len(meshes)
    looks = [mesh.surface for mesh in meshes]
    tints = [1 if look.texture is None else look.texture.mean(axis=(0, 1)) / 255 for look in looks]
    colors = [look.colors.mean(axis=0) * tint for look, tint in zip(looks, tints, strict=True)]
    assert np.ptp(colors, axis=0).max() > 0.1


@pytest.mark.parametrize(
    ("name", "diameter"), [("box", 0.2), ("cup", 0.15), ("jug", 0.25), ("hotstab", 0.3)]
)
def test_pose_objects_have_their_diameters(name, diameter):
    assert pdist(make_object(name).surface.vertices).max() == pytest.approx(diameter, abs=1e-12)


@each_pose_object
def test_pose_objects_are_plain_and_fixed_and_sink(name):
    (mesh,) = variants(name)
    assert mesh.surface.texture is None
    assert np.ptp(mesh.surface.colors, axis=0).max() == 0
    assert 1.5 < mesh.weight_in_water(Water(density=1030)) < mesh.weight_in_water() < 3
    assert mesh.extents[1] < 0.125


@each_pose_object
def test_pose_objects_are_one_closed_surface(name):
    mesh = make_object(name)
    points, index = weld(mesh.surface.vertices)
    solid = trimesh.Trimesh(points, index[mesh.surface.faces], process=False)
    assert solid.is_volume
    assert solid.body_count == 1
    assert solid.euler_number == (0 if name in ("cup", "jug") else 2)  # A handle is one hole.
    assert solid.area_faces.min() > 1e-8
    assert solid.volume == pytest.approx(mesh.volume)


@pytest.mark.parametrize(
    ("name", "axes"), [("box", "xyz"), ("cup", ""), ("jug", ""), ("hotstab", "x")]
)
def test_half_turns_are_exact_symmetries_or_far_from_it(name, axes):
    points = make_object(name).surface.vertices
    for axis, signs in zip("xyz", 2 * np.eye(3) - 1, strict=True):
        moved = KDTree(points).query(points * signs)[0].max()
        assert moved < 1e-9 if axis in axes else moved > 0.02


def test_another_process_makes_the_same_objects():
    total = "[make_object(name, 3).surface.vertices.sum().hex() for name in OBJECT_NAMES]"
    script = f"from uwsim.scene.objects import *; print({total})"
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    here = [make_object(name, 3).surface.vertices.sum().hex() for name in OBJECT_NAMES]
    assert printed.stdout.strip() == str(here)


def test_unknown_name_lists_the_valid_ones():
    with pytest.raises(InputError, match=r"'duck'.*rock, seagrass, duck, pitcher, can, drill"):
        make_object("dukc")


@pytest.mark.parametrize("variant", [-1, 1.5, "2"])
def test_bad_variant_is_refused(variant):
    with pytest.raises(InputError, match="whole number"):
        make_object("rock", variant)
