import mujoco
import numpy as np
import pytest

from uwsim.errors import InputError
from uwsim.scene.pool import PoolSize, make_pool
from uwsim.scene.seabed import make_seabed
from uwsim.scene.wallpapers import load_wallpaper


def free_distances(place, origin):
    """To the contact geoms along +x, -x, +y, -y and -z; -1 where there is none."""
    spec = mujoco.MjSpec()
    place.add_contacts(spec)
    model = spec.compile()
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    rays = np.array([(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, -1)], float)
    return [mujoco.mj_ray(model, data, origin, ray, None, 1, -1, None) for ray in rays]


def test_default_pool_is_4_by_2_by_1_metres():
    pool = make_pool()
    assert free_distances(pool, [0.5, 0.25, 0.4]) == pytest.approx([1.5, 2.5, 0.75, 1.25, 0.4])
    assert pool.surface_height == 1
    assert pool.bounds.tolist() == [[-2, -1], [2, 1]]


def test_drawn_walls_face_inwards_from_the_contact_planes():
    pool = make_pool(size=PoolSize(length=6, width=3, depth=1.5))
    walls = pool.scenery[0]
    assert free_distances(pool, [0, 0, 1]) == pytest.approx([3, 3, 1.5, 1.5, 1])
    assert np.unique(np.abs(walls.vertices), axis=0).tolist() == [[3, 1.5, 0], [3, 1.5, 1.65]]
    assert ((walls.normals * walls.vertices).sum(axis=1) < 0).all()


def test_wallpaper_is_upright_and_true_to_scale():
    paper = load_wallpaper("brick", width=0.5)
    pool = make_pool(paper)
    floor, walls = pool.ground[0], pool.scenery[0]
    assert floor.texture is walls.texture is paper.texture
    assert np.ptp(floor.uv, axis=0) == pytest.approx([8, 4])
    assert walls.uv[:, 1] == pytest.approx(-walls.vertices[:, 2] / 0.5)


@pytest.mark.parametrize("seed", range(3))
def test_seabed_is_wide_and_keeps_its_clearing_flat_and_free(seed):
    seabed = make_seabed(seed)
    (sand,), reach = seabed.ground, seabed.bounds.max()
    corners = sand.vertices[sand.faces]
    in_clearing = np.abs(corners[..., :2]).max(axis=2).min(axis=1) < reach
    assert np.abs(corners[in_clearing, :, 2]).max() < 1e-9
    assert np.ptp(sand.vertices, axis=0)[:2].min() >= 80
    assert sand.vertices[:, 2].std() > 0.1
    assert min(np.abs(s.vertices[:, :2]).max(axis=1).min() for s in seabed.scenery) > reach
    assert sum(len(surface.faces) for surface in seabed.surfaces) <= 15_000
    assert free_distances(seabed, [1, 1, 0.5]) == pytest.approx([-1, -1, -1, -1, 0.5])


def test_seed_changes_the_seabed():
    first, second = (make_seabed(seed).scenery[0].vertices.mean(axis=0) for seed in (0, 1))
    assert np.linalg.norm(first - second) > 0.05


def test_impossible_sizes_are_refused():
    with pytest.raises(InputError, match=r"PoolSize\.depth"):
        PoolSize(depth=-1)
    with pytest.raises(InputError, match="depth"):
        make_seabed(depth=float("nan"))
