"""Ids and depth, against MuJoCo's renderer and its ray caster."""

import math

import mujoco
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import uwsim
from uwsim import Lens
from uwsim.benchmarks.agreement import GYMNASIUM_MODELS, compare
from uwsim.benchmarks.scenes import scene_model
from uwsim.scene.pool import make_pool
from uwsim.scene.seabed import make_seabed

SHAPES = ["sphere", "box", "cylinder", "capsule", "ellipsoid"]


def every_shape(material="", camera='fovy="40"'):
    geoms = "".join(
        f'<geom type="{shape}" size=".35 .3 .25" pos="{i - 2} 0 .6" {material}/>'
        for i, shape in enumerate(SHAPES)
    )
    model = mujoco.MjModel.from_xml_string(f"""<mujoco>
        <visual><headlight ambient="1 1 1" diffuse="0 0 0" specular="0 0 0"/></visual>
        <asset>
          <hfield name="h" nrow="3" ncol="4" size=".6 .4 .3 .1"
            elevation="0 1 0 .5 .2 .3 1 0 1 0 0 .3"/>
          <mesh name="wedge" vertex="0 0 0 .8 0 0 0 .6 0 0 0 .7 .5 .5 .4"/>
          <texture name="2d" type="2d" builtin="flat" width="64" height="64"/>
          <texture name="cube" type="cube" builtin="flat" width="64"/>
          <material name="2d" texture="2d" specular="0"/>
          <material name="cube" texture="cube" specular="0"/>
          <material name="tiled" texture="2d" texrepeat="1.5 .7" texuniform="true" specular="0"/>
        </asset><worldbody>{geoms}
          <geom type="plane" size="3 2 .1" {material}/>
          <geom type="plane" size="0 0 1" pos="0 0 -1" {material}/>
          <geom type="hfield" hfield="h" pos="0 -1.4 .2" {material}/>
          <geom type="mesh" mesh="wedge" pos="1.2 -1.6 0"/>
          <geom size=".3" pos="-1 -1.5 .4" group="3"/>
          <geom size=".3" pos="-2 -1.5 .4" rgba="1 1 1 0"/>
          <camera name="c" pos="1.5 -5 4" xyaxes="1 .25 0 -.15 .6 .8" {camera}/>
        </worldbody></mujoco>""")
    # Red grows along u and green along v, so that a colour tells where on the texture it lies.
    ramp = np.arange(64) * 4
    model.tex_data[:] = np.tile(
        np.dstack([*np.meshgrid(ramp, ramp), np.zeros((64, 64))]).ravel(), 7
    )
    return model


def assert_agrees(model):
    result = compare(model)
    assert result["ids equal %"] > 99.5
    assert result["depth within 1 mm %"] > 99.9


@pytest.mark.parametrize("path", GYMNASIUM_MODELS, ids=lambda path: path.stem)
def test_gymnasium_models_agree_with_mujoco(opengl, path):
    assert_agrees(mujoco.MjModel.from_xml_path(str(path)))


@pytest.mark.parametrize("place", [make_pool, make_seabed])
def test_our_scenes_agree_with_mujoco(opengl, place):
    assert_agrees(scene_model(place()))


@pytest.mark.parametrize(
    "camera",
    [
        'fovy="40"',
        'resolution="320 240" sensorsize=".4 .3" focalpixel="300 340" principalpixel="21 -13"',
    ],
)
def test_every_shape_agrees_with_mujoco(opengl, camera):
    assert_agrees(every_shape(camera=camera))


@pytest.mark.parametrize("material", ["2d", "cube", "tiled"])
def test_textures_lie_as_in_mujoco(opengl, material):
    model = every_shape(f'material="{material}"')
    model.mat_emission[:] = 1
    data = mujoco.MjData(model)
    dark = uwsim.Daylight(sun=0, sky=0)
    frame = uwsim.Renderer(model, 360, 480, water="air", daylight=dark).render(data, "c")
    with mujoco.Renderer(model, 360, 480) as stock:
        stock.update_scene(data, "c")
        error = np.abs(stock.render() - frame.rgb.astype(int)).max(axis=2)
    # MuJoCo wraps a cube map round each part of a capsule separately, which we do not.
    for geom in {"2d": range(8), "cube": [0, 1, 2, 4], "tiled": [1, 5, 6, 7]}[material]:
        assert np.median(error[frame.segmentation == geom]) < 12, geom


LENSES = [
    Lens.from_fov(75, 50, math.radians(110)),
    Lens(80, 60, 60, 55, 47.3, 22.8, (-0.3, 0.1, 0.004, -0.003, -0.02)),
    Lens(80, 60, 70, 70, 39.5, 29.5, (0.25, 0.05, 0, 0)),
    Lens(80, 60, 35, 35, 41, 28, (0.05, -0.01, 0, 0), fisheye=True),
    Lens.from_fov(64, 64, math.radians(220), fisheye=True),
    Lens.from_fov(80, 60, math.radians(120), port_index=1.34),
    Lens.from_fov(80, 60, math.radians(166), fisheye=True, port_index=1.34),
    Lens.from_fov(300, 20, math.radians(100), fisheye=True),
]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.sampled_from(LENSES), st.integers(0, 10_000))
def test_labels_follow_the_lens(lens, seed):
    """Boxes of every size, all round the camera, against a ray cast through each pixel."""
    random, spec = np.random.default_rng(seed), mujoco.MjSpec()
    spec.stat.extent, spec.visual.map.znear = 10, 1e-4
    for scale in np.geomspace(0.01, 1.5, 60):
        direction = Rotation.random(rng=random).apply([0, 0, 1])
        spec.worldbody.add_geom(
            type=mujoco.mjtGeom.mjGEOM_BOX,
            size=scale * random.uniform(0.05, 1, 3),
            pos=direction * (2 * scale + random.uniform(0, 1)),
            quat=random.normal(size=4),
        )
    spec.worldbody.add_camera(xyaxes=[1, 0, 0, 0, -1, 0])  # OpenCV's axes are then the world's.
    model = spec.compile()
    data = mujoco.MjData(model)
    frame = uwsim.Renderer(model, lens.height, lens.width, water="air", lens=lens).render(data, 0)

    valid = ~np.isnan(lens.rays()).any(axis=-1)
    rays = lens.rays()[valid]
    ranges, ids = mujoco.batch.Batch(model, 1, 1).ray(np.zeros(3), rays)
    assert (frame.segmentation[valid] != ids[0]).sum() <= 1
    hit = (ids[0] >= 0) & (frame.segmentation[valid] == ids[0])
    assert frame.depth[valid][hit] == pytest.approx((ranges[0] * rays[:, 2])[hit], abs=5e-4)
    assert (frame.segmentation[~valid] == -1).all()
    assert not frame.rgb[~valid].any()


def test_a_models_own_distortion_is_used(stage):
    scene = stage('<geom size=".02" pos="2 .9 .5"/>', fovy=70)
    scene.model.cam_distortion[0, :2] = -0.3, 0.1
    renderer = uwsim.Renderer(scene.model, 240, 320, water="air")
    rows, columns = np.nonzero(renderer.render(scene.data, "eye").segmentation == 0)
    x, y, focal = -0.45, -0.25, 120 / math.tan(math.radians(35))
    radial = 1 - 0.3 * (x * x + y * y) + 0.1 * (x * x + y * y) ** 2
    expected = 159.5 + focal * x * radial, 119.5 + focal * y * radial
    assert (columns.mean(), rows.mean()) == pytest.approx(expected, abs=0.4)
