"""Rendered light against the formulae of underwater optics."""

import math

import numpy as np
import pytest
from scipy.integrate import quad

import uwsim
from uwsim import Daylight, Lens, Water
from uwsim.render.optics import optics_of

NIGHT = Daylight(sun=0, sky=0)
OVERCAST = Daylight(sun=0, sky=1, sky_color=(1, 1, 1))
MIDDLE = np.s_[30:34, 30:34]


def wall(distance, material="glow", half_side=30):
    shape = f'size=".01 {half_side} {half_side}" pos="{distance + 0.01} 0 0"'
    return f'<geom type="box" {shape} material="{material}"/>'


@pytest.mark.parametrize(
    ("name", "absorption", "scattering", "kd"),
    [
        ("I", (0.228, 0.046, 0.018), (0.00122, 0.00205, 0.00381), (0.235, 0.043, 0.019)),
        ("III", (0.241, 0.0821, 0.112), (0.278, 0.292, 0.309), (0.295, 0.116, 0.135)),
        ("5C", (0.285, 0.174, 0.313), (1.16, 1.21, 1.27), (0.4, 0.31, 0.56)),
        ("9C", (0.39, 0.43, 0.943), (2.69, 3.38, 4.39), (0.6, 0.78, 1.6)),
    ],
)
def test_jerlov_types_have_their_published_coefficients(name, absorption, scattering, kd):
    water = Water.preset(name)
    assert (water.absorption, water.scattering, water.diffuse_attenuation) == (
        absorption,
        scattering,
        kd,
    )


def test_light_falls_with_the_true_range_and_not_the_depth(stage, still):
    water = still(absorption=(0.6, 0.2, 0.05), scattering=(0, 0, 0))
    light = stage(wall(2), fovy=90).light(water=water, daylight=NIGHT)
    ranges = 2 / Lens.from_fov(64, 64, math.pi / 2).rays()[..., 2:]
    assert light == pytest.approx(0.5 * np.exp(-ranges * water.absorption), rel=0.04)


def test_forward_scatter_returns_light_to_a_wide_target_but_not_to_a_small_one(stage, still):
    water = still("3C")
    a, b = np.array(water.absorption), np.array(water.scattering)
    wide = stage(wall(2), fovy=10).light(water=water, daylight=NIGHT)[32, 32]
    small = stage(wall(2, half_side=0.006), fovy=10).light(water=water, daylight=NIGHT)[32, 32]
    assert wide == pytest.approx(0.5 * np.exp(-(a + 0.3 * b) * 2), rel=0.03)
    assert small == pytest.approx(0.5 * np.exp(-(a + b) * 2), rel=0.06)


def test_blur_grows_with_range_as_an_angle_at_any_resolution(stage, still):
    def spread(distance, size):
        edge = f'<geom type="box" size=".01 30 30" pos="{distance} 30 0" material="glow"/>'
        water = still(absorption=(0, 0, 0), scattering=(1 / distance,) * 3)
        row = stage(edge, fovy=30).light(size, water=water, daylight=NIGHT)[size // 2, :, 1]
        return row[size // 2 + 1 :].sum() / size

    assert spread(4, 256) == pytest.approx(2 * spread(2, 256), rel=0.25)
    assert spread(4, 128) == pytest.approx(spread(4, 384), rel=0.2)


@pytest.mark.parametrize("elevation", [-60, 0, 25])
@pytest.mark.parametrize("name", ["IB", "3C"])
def test_veiling_light_is_the_integral_along_the_ray(stage, still, name, elevation):
    water, angle = still(name, surface_height=2.5), math.radians(elevation)
    ahead = np.array([math.cos(angle), 0, math.sin(angle)])
    at = " ".join(map(str, 3 * ahead))
    black = f'<geom type="box" size="2 2 .001" pos="{at}" zaxis="{at}" material="black"/>'
    assets = '<material name="black" rgba="0 0 0 1" specular="0"/>'
    scene = stage(black, axes=f"0 -1 0 {-ahead[2]} 0 {ahead[0]}", fovy=8, assets=assets)
    light = scene.light(water=water, daylight=OVERCAST, sensor=uwsim.Sensor(exposure=3)) / 3
    for channel, veil in enumerate(optics_of(water, OVERCAST)["veil"]):
        loss = water.absorption[channel] + 0.3 * water.scattering[channel]
        kd = water.diffuse_attenuation[channel]
        path = quad(lambda r, g=loss, kd=kd: g * math.exp(-kd * (2.5 - r * ahead[2]) - g * r), 0, 3)
        assert light[MIDDLE][..., channel].mean() == pytest.approx(veil * path[0], rel=0.04)


def test_daylight_fades_with_depth(stage, still):
    floor = stage('<geom type="plane" size="9 9 1" material="matt"/>', "0 0 .05", stage.DOWN)
    shallow, deep = (
        floor.light(water=still("II", surface_height=depth), daylight=OVERCAST)[32, 32]
        for depth in (1, 5)
    )
    assert deep / shallow == pytest.approx(np.exp(-4 * np.array([0.26, 0.076, 0.068])), rel=0.03)


def test_turbidity_lowers_contrast(stage, still):
    scene = stage('<geom size=".3" pos="2 0 0" rgba="0 0 0 1"/>')
    pictures = [scene.light(water=still(turbidity=t, surface_height=1))[..., 1] for t in (0, 1, 4)]
    clear, cloudy, murky = (1 - each[32, 32] / each[32, 2] for each in pictures)
    assert clear > 1.4 * cloudy > 4 * murky


def test_snells_window_and_the_mirror_round_it(stage, still):
    floor = '<geom type="plane" size="0 0 1" pos="0 0 -1" material="glow"/>'
    scene, lens = (
        stage(floor, axes=stage.UP),
        Lens.from_fov(480, 480, math.radians(130), fisheye=True),
    )
    clear = {"absorption": (1e-6,) * 3, "scattering": (0, 0, 0), "diffuse_attenuation": (0, 0, 0)}
    water = still("I", surface_height=1, **clear)
    frame = scene.frame(480, water=water, daylight=NIGHT, lens=lens)
    reflectance = scene.light(480, water=water, daylight=NIGHT, lens=lens)[240, 240:, 1] / 0.5
    angles = np.degrees(np.arccos(lens.rays()[240, 240:, 2]))
    assert reflectance[0] == pytest.approx(0.021, abs=0.001)
    assert angles[np.argmax(reflectance > 0.98)] == pytest.approx(48.3, abs=0.3)
    assert reflectance[angles > 49] == pytest.approx(1, abs=0.02)
    assert (frame.segmentation[240] == -1).all()
    assert frame.depth[240] == pytest.approx(1, abs=1e-4)


def test_an_objects_reflection_is_where_its_mirror_image_would_be(stage, still):
    scene = stage('<geom size=".08" pos="3 .4 0" material="glow"/>', fovy=60)
    calm = scene.light(128, water=still("I", surface_height=0.5), daylight=NIGHT)[:56, :, 2]
    rows, columns = np.nonzero(calm > 0.2)
    expected = Lens.from_fov(128, 128, math.radians(60)).project([-0.4, -1, 3])
    assert (columns.mean(), rows.mean()) == pytest.approx(expected, abs=0.5)
    rippled = scene.light(
        128, water=still("I", surface_height=0.5, wave_height=0.01), daylight=NIGHT
    )
    assert np.abs(rippled[:56, :, 2] - calm).max() > 0.2


def test_from_above_only_the_wet_part_of_the_path_counts(stage, still):
    floor = stage('<geom type="plane" size="9 9 1" material="glow"/>', "0 0 3", stage.DOWN, fovy=5)
    water = still(surface_height=1, absorption=(0.6, 0.2, 0.05), scattering=(0, 0, 0))
    light = floor.light(water=water, daylight=NIGHT)[32, 32]
    assert light == pytest.approx(0.5 * np.exp(-np.array(water.absorption)), rel=0.02)


def test_a_lamp_obeys_the_inverse_square_and_loses_light_both_ways(stage, still):
    lamp = '<light dir="1 0 0" diffuse="1 1 1" cutoff="30"/>'
    water = still(absorption=(0.3, 0.1, 0.02), scattering=(0, 0, 0))
    near, far = (
        stage(wall(d, "matt") + lamp, fovy=80).light(water=water, daylight=NIGHT) for d in (1, 2)
    )
    haze = stage(lamp, fovy=80).light(water=water, daylight=NIGHT)
    assert (far - haze)[32, 32] / (near - haze)[32, 32] == pytest.approx(
        np.exp(-2 * np.array(water.absorption)) / 4, rel=0.06
    )
    assert near[32, 1].max() < 0.005


def test_lamp_backscatter_is_the_integral_along_the_ray(stage, still):
    scene = stage('<light pos="0 .2 0" type="point" diffuse="4 4 4"/>', fovy=4)
    water = still("3C")
    loss = water.absorption[1] + 0.3 * water.scattering[1]

    def scattered(r):
        to_lamp = math.hypot(r, 0.2)
        phase = 0.51 / 4 / (1.49 + 1.4 * r / to_lamp) ** 1.5
        return 4 / (to_lamp**2 + 0.01) * phase * math.exp(-loss * (r + to_lamp))

    expected = optics_of(water, NIGHT)["lamp_scatter"][1] * quad(scattered, 0, 50)[0]
    assert scene.light(water=water, daylight=NIGHT)[32, 32, 1] == pytest.approx(expected, rel=0.05)


def test_ripples_do_not_smear_the_snow_in_front_of_them(stage, still):
    def specks(wave_height):
        water = {"surface_height": 0.5, "wave_height": wave_height}
        snowy, clean = (
            stage("", fovy=70).light(200, water=still(marine_snow=n, **water))[50:]
            for n in (300, 0)
        )
        return (snowy - clean).max(axis=2) > 0.05

    flat, rippled = specks(0), specks(0.004)
    assert (flat ^ rippled).sum() < 0.1 * flat.sum()


def test_marine_snow_drifts_and_leaves_the_labels_alone(stage, still):
    scene = stage(wall(3, "matt"), fovy=70)
    clean = scene.frame(200, water=still("1C", surface_height=1))
    water = still("1C", surface_height=1, marine_snow=400, current=(0, 0.1, 0))
    first = scene.frame(200, water=water)
    scene.data.time = 1
    later = scene.frame(200, water=water)
    specks = [(frame.rgb.astype(int) - clean.rgb).max(axis=2) > 8 for frame in (first, later)]
    assert 20 < specks[0].sum() < 4000
    assert (specks[0] & specks[1]).sum() < 0.3 * specks[0].sum()
    assert np.array_equal(first.segmentation, clean.segmentation)
    assert np.array_equal(first.depth, clean.depth)
