import dataclasses
import math

import cv2
import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from uwsim import InputError, Lens
from uwsim.site import Site, load_site
from uwsim.vehicles.registry import load_vehicle

LAB = """\
version: 1
pool: {length: 5, width: 3, depth: 1.4}
water:
  preset: 3C
  turbidity: 2e-1  # Vendée silt
daylight: {sun_elevation_deg: 30}
rov:
  command_latency: 0.1
  autopilot: {pitch_deg: 15}
cameras:
  top:
    lens: {width: 64, height: 48, fx: 30, fy: 31, cx: 32, cy: 24, distortion: [0.01, 0, 0, 0]}
  front:
    lens: {port_index: 1.33}
    sensor:
randomize: false
"""


def site_from(content, folder):
    path = folder / "lab.yaml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_site(path)


def test_a_file_changes_only_what_it_names(tmp_path):
    site, default = site_from(LAB, tmp_path), Site()
    assert (site.water.turbidity, site.water.density, site.water.surface_height) == (0.2, 1025, 1.4)
    assert site.daylight.sun_elevation == pytest.approx(math.pi / 6)
    assert site.rov.autopilot.pitch == pytest.approx(math.radians(15))
    assert site.rov.autopilot.forward_thrust == default.rov.autopilot.forward_thrust
    assert site.cameras.top.lens == Lens(64, 48, 30, 31, 32, 24, (0.01, 0, 0, 0), fisheye=False)
    assert site.cameras.front.lens.fx == default.cameras.front.lens.fx
    assert (site.randomize.thrust, site.randomize.current) == ((1, 1), (0, 0))
    assert load_site(site, water="I", pool={"depth": 2}).water.surface_height == 2
    assert load_site(site, place="seabed").water.surface_height == 4


@pytest.mark.parametrize(
    "content",
    [
        LAB.replace("\n", "\r\n"),
        LAB.encode("utf-8-sig"),
        LAB.encode("utf-16"),
        f"---\n{LAB}objects:\n\n",
    ],
    ids=["CRLF", "BOM", "UTF-16", "empty key"],
)
def test_a_file_as_people_save_it_reads_the_same(content, tmp_path):
    assert site_from(content, tmp_path) == site_from(LAB, tmp_path)


def test_paths_count_from_the_files_folder(tmp_path):
    (tmp_path / "my parts").mkdir()
    trimesh.creation.box((40, 50, 60)).export(tmp_path / "my parts" / "pièce.stl")
    cv2.imwrite(str(tmp_path / "wall.png"), np.full((8, 8, 3), 200, np.uint8))
    text = (
        "background: [wood, wall.png]\nobjects:\n- duck\n- {mesh: my parts\\pièce.stl, units: mm}"
    )
    site = site_from(text, tmp_path)
    assert site.objects[1].extents == pytest.approx((0.04, 0.05, 0.06))
    assert site.background[1].texture[0, 0, 0] == 200


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("pool: {lenght: 5}", "did you mean 'length'"),
        ("pool:\n\tlength: 5", "line 2"),
        ("pool:\n  depth: 1,5", "depth must be a number, not '1,5'"),
        ("pool: {depth: 1.5 m}", "depth must be a number"),
        ("water: 3C\nwater: 5C", "line 2: water is given twice"),
        ("rov: {autopilot: {pitch: 10}}", "pitch must be between"),
        ("pool: {depth:1.5}", "'depth:1.5' .did you mean 'depth'"),
        ("pool: {depth: 1,5}", "unknown pool key 5"),
        ("tether: {lenght: 20}", "did you mean 'length'"),
        ("vehicle: bluerov", "did you mean 'bluerov2_heavy'"),
        ("vehicle: gone.yaml", "gone.yaml"),
        ("sensors: {dvl: {nois: 1}}", "did you mean 'noise'"),
        ("version: 2", "version 1, not 2"),
        ("- pool", "key: value"),
        ("", "empty"),
        ("seabed_depth: 2027-13-01", "month"),
        ("cameras: {top: {lens: {width: 1920, height: 1080}}}", "add fx, fy, cx, cy"),
        ("water: 3c", "did you mean '3C'"),
        ("objects: [{mesh: gone.stl, units: mm}]", "gone.stl"),
        ("randomize: {light: [2, 1]}", "low to high"),
        ("a: !!python/object/apply:os.getcwd []", "line 1"),
        (b"\x89PNG\x00\xff", "not YAML text"),
        (b"#" * 2_000_000, "too large"),
    ],
    ids=lambda value: repr(value[:24]),
)
def test_a_mistake_is_named_with_its_file(content, words, tmp_path):
    with pytest.raises(InputError, match=words) as error:
        site_from(content, tmp_path)
    assert "lab.yaml" in str(error.value)
    assert "\n" not in str(error.value)


def test_a_vehicle_brings_its_autopilot_and_cameras_and_the_site_adjusts_them(tmp_path):
    (tmp_path / "lab.yaml").write_text("rov: {autopilot: {yaw_rate: 0.3}}")
    carrier = load_vehicle("carrier")
    for site in (
        load_site(tmp_path / "lab.yaml", vehicle="carrier"),
        load_site(tmp_path / "lab.yaml", {"vehicle": "carrier"}),
        load_site(
            Site(vehicle="bluerov2_heavy"), vehicle=carrier, rov={"autopilot": {"yaw_rate": 0.3}}
        ),
    ):
        assert site.rov.autopilot == dataclasses.replace(carrier.autopilot, yaw_rate=0.3)
        assert site.cameras.top == carrier.cameras["top"]


def test_a_tasks_defaults_give_way_to_the_file_and_the_file_to_arguments(tmp_path):
    defaults = {"place": "seabed", "water": "II", "randomize": {"current": (0.1, 0.3)}}
    (tmp_path / "lab.yaml").write_text("pool: {depth: 3}\nrandomize: false\ntether: {length: 9}")
    from_file = load_site(tmp_path / "lab.yaml", defaults, tether={"segments": 5})
    assert (from_file.place, from_file.water.density) == ("pool", 1025)
    assert (from_file.tether.length, from_file.tether.segments) == (9, 5)
    changed = load_site(tmp_path / "lab.yaml", defaults, randomize=True, tether=False)
    assert (changed.randomize.current, changed.tether) == ((0.1, 0.3), None)


WORDS = ["pool", "water", "top", "lens", "depth", "preset", "mesh", "fx", "tilt_deg", "3C", "light"]
VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers(-3, 3) | st.sampled_from(WORDS),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(WORDS), inner, max_size=2)
    ),
    max_leaves=5,
)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.sampled_from(list(Site.__dataclass_fields__)), VALUES)
def test_any_value_gives_a_site_or_a_clear_error(key, value):
    try:
        assert isinstance(load_site(**{key: value}), Site)
    except InputError as error:
        assert "\n" not in str(error)
