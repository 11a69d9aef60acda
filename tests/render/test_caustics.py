import math

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter, map_coordinates

from uwsim import Daylight
from uwsim.render import waves

NOON = Daylight(sun=0.25, sky=0, sun_elevation=math.pi / 2, sun_color=(1, 1, 1))
FLOOR = '<geom type="plane" size="9 9 1" material="matt"/>'
CLEAR = {"absorption": (1e-6,) * 3, "scattering": (0, 0, 0), "diffuse_attenuation": (0, 0, 0)}


def under_a_sine_wave(depth):
    """Gain along one wavelength of 0.5 m, from the crest, for an amplitude of 5 mm."""
    wavenumber, x = 2 * math.pi / 0.5, np.arange(512) / 512 * 0.5
    slope = -0.005 * wavenumber * np.sin(wavenumber * x)
    shift = np.tile(depth * (1 - 1 / 1.34) * slope * 128 / 0.5, (512, 1))
    return waves.light_gain(shift, np.zeros_like(shift), 128)[0]


@pytest.mark.parametrize(
    ("depth", "crest", "trough"), [(0, 1, 1), (1, 1.25, 0.833), (2, 1.67, 0.714)]
)
def test_gain_under_a_sine_wave(depth, crest, trough):
    gain = under_a_sine_wave(depth)
    assert (gain[0], gain[64], gain.mean()) == pytest.approx((crest, trough, 1), rel=0.01)


def test_a_sine_wave_first_focuses_at_five_metres():
    assert 1 / under_a_sine_wave(2)[0] == pytest.approx(1 - 2 / 4.99, rel=0.01)
    assert under_a_sine_wave(4.5).argmax() == 0
    assert under_a_sine_wave(4.99)[0] > 15
    assert under_a_sine_wave(6.5).argmax() != 0  # Past its focus, the line has split in two.


@pytest.mark.parametrize("depth", [0.4, 1.0, 1.7])
def test_rendered_caustics_are_those_of_snells_law_on_the_ripples(stage, still, depth):
    height, wavelength, period = 0.004, 0.3, 0.3 * waves.WAVELENGTHS
    fovy = 2 * math.degrees(math.atan(period / 2 / 0.35))
    scene = stage(FLOOR, "0 0 .35", stage.DOWN, fovy)
    flat, rippled = (
        scene.light(256, daylight=NOON, water=still(surface_height=depth, wave_height=h, **CLEAR))[
            ..., 1
        ]
        for h in (0, height)
    )

    surface = height * waves.ripples(0, 1024)[0]
    slopes = [(np.roll(surface, -1, a) - np.roll(surface, 1, a)) * 512 / period for a in (1, 0)]
    normal = np.dstack([-slopes[0], -slopes[1], np.ones_like(surface)])
    normal /= np.linalg.norm(normal, axis=2, keepdims=True)
    eta, cosine = 1 / 1.333, normal[..., 2:]
    ray = (0, 0, -eta) + (eta * cosine - np.sqrt(1 - eta**2 * (1 - cosine**2))) * normal
    start = np.dstack(np.meshgrid(*[np.arange(1024) / 1024 * period] * 2))
    x, y = (
        ((start - ray[..., :2] / ray[..., 2:] * (depth + surface[..., None])) % period)
        .reshape(-1, 2)
        .T
    )
    traced = gaussian_filter(np.histogram2d(y, x, 512, [(0, period)] * 2)[0] / 4, 2.6, mode="wrap")
    across = (np.arange(256) - 127.5) * 2 - 0.5
    expected = map_coordinates(
        traced, np.meshgrid(-across - 1, across, indexing="ij"), mode="grid-wrap"
    )

    assert wavelength == still().wavelength
    gain = rippled / flat
    assert gain.mean() == pytest.approx(1, abs=0.02)
    assert np.corrcoef(gain.ravel(), expected.ravel())[0, 1] > 0.93
    assert gain.std() == pytest.approx(expected.std(), rel=0.15)


def test_flat_water_lights_the_floor_evenly(stage, still):
    light = stage(FLOOR, "0 0 .5", stage.DOWN).light(
        daylight=NOON, water=still(surface_height=1, **CLEAR)
    )
    assert np.ptp(light) < 0.003


def test_caustics_move_and_stay_out_of_the_shade(stage, still):
    roof = '<geom type="box" size="1 2 .01" pos="1 0 .9"/>'
    scene = stage(FLOOR + roof, "0 0 .6", stage.DOWN, fovy=90)
    settings = {
        "daylight": Daylight(0.3, 0.2, math.pi / 2),
        "water": still(surface_height=1, wave_height=0.004),
    }
    first = scene.light(128, **settings)[..., 1]
    scene.data.time = 0.2
    change = np.abs(scene.light(128, **settings)[..., 1] - first)
    assert change[:, :56].mean() > 0.02
    assert change[:, 76:].max() < 0.003
    assert first[:, 76:].max() < first[:, :56].min()
