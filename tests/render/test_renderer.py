"""Shading, the sensor and the interface."""

import math
from concurrent.futures import ThreadPoolExecutor

import mujoco
import numpy as np
import pytest

import uwsim
from uwsim import Daylight, InputError, Lens, Sensor
from uwsim.benchmarks.scenes import scene_model
from uwsim.render.batch import BatchRenderer
from uwsim.render.library import Library
from uwsim.render.scenes import Scenes
from uwsim.scene.pool import make_pool

NIGHT = Daylight(sun=0, sky=0)
WALL = '<geom type="box" size=".01 9 9" pos="2 0 0" material="glow"/>'


def test_a_shadow_falls_along_the_refracted_sun(stage, still):
    scene = stage(
        '<geom type="plane" size="9 9 1"/><geom size=".08" pos="0 0 1"/>', "0 0 .8", stage.DOWN, 100
    )
    sun = Daylight(sun=1, sky=0, sun_elevation=math.radians(50), sun_azimuth=0)
    light = scene.light(200, water=still("I", surface_height=2), daylight=sun)[..., 2]
    rows, columns = np.nonzero(light < 0.5 * np.median(light))
    offset = -math.tan(math.asin(math.cos(math.radians(50)) / 1.34))
    expected = Lens.from_fov(200, 200, math.radians(100)).project([offset, 0, 0.8])
    assert (columns.mean(), rows.mean()) == pytest.approx(expected, abs=1)
    unshadowed = scene.light(200, water=still("I", surface_height=2), daylight=sun, shadow_range=0)
    assert unshadowed[..., 2].min() > 0.8 * np.median(light)


def test_a_sphere_is_smooth_with_a_highlight_at_the_halfway_normal(stage):
    shiny = '<material name="shiny" rgba=".3 .3 .3 1" specular="1" shininess="1"/>'
    scene = stage('<geom size="1" pos="20 0 0" material="shiny"/>', fovy=6, assets=shiny)
    sun = Daylight(sun=1, sky=0, sun_elevation=math.radians(60), sun_azimuth=math.pi)
    column = scene.light(200, water="air", daylight=sun)[10:110, 100, 1]
    height = (99.5 - 10 - column.argmax()) / 100 * math.tan(math.radians(3)) * 19.1
    assert height == pytest.approx(math.sin(math.radians(30)), abs=0.04)
    assert column.max() > 4 * column[-5]
    assert np.abs(np.diff(column, 2)).max() < 0.025


@pytest.mark.parametrize("angle", [3, 20, 45, 80])
def test_edges_are_antialiased_in_colour_only(stage, angle):
    plate = f'<geom type="box" size=".001 .4 .4" pos="2 0 0" euler="{angle} 0 0" material="glow"/>'
    scene, settings = stage(plate), {"water": "air", "daylight": NIGHT}
    coverage = (
        (scene.frame(512, **settings).segmentation == 0).reshape(64, 8, 64, 8).mean(axis=(1, 3))
    )
    frame, light = scene.frame(**settings), scene.light(**settings)[..., 1] / 0.5
    aliased = np.abs((frame.segmentation == 0) - coverage).sum()
    assert np.abs(light - coverage).sum() < 0.35 * aliased
    assert set(np.round(frame.depth, 3).ravel().tolist()) == {np.float32(1.999).item(), 100}


def test_a_fine_texture_averages_out_in_linear_light(stage):
    assets = """<texture name="t" type="2d" builtin="checker" width="64" height="64"
        rgb1="1 1 1" rgb2="0 0 0"/>
        <material name="t" texture="t" texrepeat="111 111" emission="1" specular="0"/>"""
    floor = '<geom type="plane" size="2 2 1" material="t"/>'
    near, far = (
        stage(floor, f"0 0 {z}", stage.DOWN, assets=assets).light(water="air", daylight=NIGHT)
        for z in (0.1, 4)
    )
    assert np.ptp(near) > 0.95
    assert far == pytest.approx(0.5, abs=0.06)


def test_every_grey_level_comes_out_as_it_went_in(stage):
    scene = stage(WALL)
    scene.model.mat_emission[0] = 1
    renderer = uwsim.Renderer(scene.model, 8, 8, water="air", daylight=NIGHT)
    for level in range(256):
        scene.model.mat_rgba[0, :3] = level / 255
        assert abs(int(renderer.render(scene.data, "eye").rgb[4, 4, 0]) - level) <= 1


def test_exposure_vignetting_and_noise(stage):
    def light(**sensor):
        return stage(WALL).light(water="air", daylight=NIGHT, sensor=Sensor(**sensor))

    assert light(exposure=0.5) == pytest.approx(0.25, abs=0.005)
    assert light(auto_exposure=True) == pytest.approx(0.34, abs=0.005)
    vignetted = light(vignetting=0.4)
    assert (vignetted[32, 32, 0], vignetted[0, 0, 0]) == pytest.approx((0.5, 0.3), abs=0.01)
    noisy = stage(WALL).frame(water="air", daylight=NIGHT, sensor=Sensor(noise=0.02)).rgb / 255
    assert noisy.std() == pytest.approx(0.02, rel=0.08)
    assert abs(np.corrcoef(noisy[:, 1:].ravel(), noisy[:, :-1].ravel())[0, 1]) < 0.05


@pytest.mark.parametrize("size", [(224, 224), (131, 203), (1, 1)])
def test_any_number_of_threads_gives_the_same_bytes(size):
    model = scene_model(make_pool())
    data, sensor = mujoco.MjData(model), Sensor(1, True, 0.3, 0.01)
    renderers = [uwsim.Renderer(model, *size, sensor=sensor, threads=n) for n in (1, 2, 4)]
    for camera in ("overview", "top", "overview"):
        first, *others = (renderer.render(data, camera) for renderer in renderers)
        assert first.rgb.shape == (*size, 3)
        assert all(
            np.array_equal(a, b) for other in others for a, b in zip(first, other, strict=True)
        )


def test_a_kept_view_of_a_picture_is_never_overwritten(stage):
    scene = stage(WALL)
    renderer, kept = uwsim.Renderer(scene.model, 32, 32, water="air", daylight=NIGHT), []
    for level in np.linspace(0.1, 1, 6):
        scene.model.mat_rgba[0, :3] = level
        kept.append(renderer.render(scene.data, "eye").rgb[3:, ::2][0, 0])
        renderer.render(scene.data, -1)
    assert (np.diff([int(pixel[0]) for pixel in kept]) > 0).all()


def test_changes_to_the_model_and_the_water_show_in_the_next_picture(stage):
    scene = stage('<geom size=".2" pos="2 0 0"/>')
    renderer = uwsim.Renderer(scene.model, 64, 64, water="air")

    def area():
        return (renderer.render(scene.data, "eye").segmentation == 0).sum()

    before = area()
    scene.model.geom_size[0, 0] = 0.4
    assert area() == pytest.approx(4 * before, rel=0.08)
    scene.model.cam_fovy[0] = 2 * math.degrees(math.atan(2 * math.tan(math.radians(20))))
    assert area() == pytest.approx(before, rel=0.08)
    in_air = renderer.render(scene.data, "eye").rgb
    renderer.water = "3C"
    assert np.abs(renderer.render(scene.data, "eye").rgb - in_air.astype(int)).mean() > 20
    scene.model.geom_rgba[0, 3] = 0
    assert area() == 0


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e30])
@pytest.mark.parametrize("field", ["geom_xpos", "geom_xmat", "cam_xpos", "cam_xmat", "time"])
def test_a_diverged_state_does_no_lasting_harm(field, value):
    model = scene_model(make_pool())
    data, renderer = mujoco.MjData(model), uwsim.Renderer(model, 48, 64)
    before = renderer.render(data, "overview")
    if field == "time":
        data.time = value
    else:
        getattr(data, field)[2::3] = value
    renderer.render(data, "overview")
    assert np.array_equal(renderer.render(mujoco.MjData(model), "overview").rgb, before.rgb)


def test_a_swapped_texture_and_a_new_free_view_show_in_the_next_picture(stage):
    assets = """<texture name="red" type="2d" builtin="flat" width="4" height="4" rgb1="1 0 0"/>
        <texture type="2d" builtin="flat" width="4" height="4" rgb1="0 0 1" name="blue"/>
        <material name="paper" texture="red"/>"""
    scene = stage('<geom size=".5" material="paper"/>', assets=assets)
    renderer = uwsim.Renderer(scene.model, 32, 32, water="air", geom_groups={0})
    before = renderer.render(scene.data)
    scene.model.mat_texid[scene.model.mat_texid == 0] = 1
    scene.model.vis.global_.fovy = 90
    after = renderer.render(scene.data)
    assert (before.rgb[16, 16].argmax(), after.rgb[16, 16].argmax()) == (0, 2)
    assert (after.segmentation == 0).sum() < 0.3 * (before.segmentation == 0).sum()


@pytest.mark.parametrize(("floor", "height"), [(60, 1), (60, 30), (2, 1)])
def test_shadows_stay_sharp_on_a_wide_floor_and_from_afar(stage, floor, height):
    geoms = f"""<geom type="box" size="{floor} {floor} .1" pos="0 0 -.1"/>
        <geom size="{0.1 * height}" pos="{0.2 * height} 0 {0.2 * height}"/>"""
    scene = stage(geoms, f"0 0 {height}", stage.DOWN, 70)
    sun = Daylight(sun=1, sky=0, sun_elevation=math.radians(30), sun_azimuth=0)
    light = scene.light(400, water="air", daylight=sun)[:, :228, 1]
    ellipse = math.pi * 0.1 * 0.2 * (200 / math.tan(math.radians(35))) ** 2
    assert (light < 0.5 * np.median(light)).sum() == pytest.approx(ellipse, rel=0.1)


def test_threads_may_share_a_renderer():
    model = scene_model(make_pool())
    data, renderer = mujoco.MjData(model), uwsim.Renderer(model, 96, 96)
    expected = [renderer.render(data, camera).rgb for camera in range(3)]
    with ThreadPoolExecutor(3) as pool:
        found = pool.map(lambda i: renderer.render(data, i % 3).rgb, range(90))
    assert all(np.array_equal(rgb, expected[i % 3]) for i, rgb in enumerate(found))


def test_bad_input_is_named(stage):
    scene = stage(WALL)
    renderer = uwsim.Renderer(scene.model)
    for call, words in [
        (lambda: renderer.render(scene.data, "eey"), "did you mean 'eye'"),
        (lambda: renderer.render(scene.data, 1), "camera must be"),
        (lambda: renderer.render(stage("").data), "another model"),
        (lambda: uwsim.Renderer(scene.model, 0, 10), "height"),
        (lambda: uwsim.Renderer(scene.model, water="4C"), "choose from: air, pool, I,"),
        (lambda: uwsim.Renderer(scene.model, lens=Lens.from_fov(64, 48, 1)), "resized"),
    ]:
        with pytest.raises(InputError, match=words):
            call()
    scenes = Scenes(1, 1)
    scenes.instances["surface"] = 0
    with pytest.raises(InputError, match="not in the library"):
        BatchRenderer(Library(), Lens.from_fov(8, 8, 1)).render(
            scenes, np.zeros((1, 3)), np.eye(3)[None]
        )
