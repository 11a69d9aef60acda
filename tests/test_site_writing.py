"""Editing a user's site file."""

import math

import numpy as np
import pytest

from uwsim.cameras.lens import Lens
from uwsim.errors import InputError
from uwsim.site import load_site
from uwsim.site.writing import update_site_file

LAB = """\
# Our lab
---
version: 1
pool: {length: 5.0, width: 2.5, depth: 1.2}  # Measured in May
objects:
    - rock   # The grey one
    - "can"

rov:
    thrust: 0.9  # New propellers
    autopilot: {pitch_deg: 10}

# Cameras come next
cameras:
    scene:
        tilt_deg: 30  # By eye
        lens:
            width: 640
            height: 480
            fx: 400
            fy: 400
            cx: 320
            cy: 240
            fisheye: true

# The end
"""


@pytest.fixture
def lab(tmp_path):
    def write(text=LAB):
        (tmp_path / "lab.yaml").write_bytes(text.encode())
        return tmp_path / "lab.yaml"

    return write


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_the_changed_lines_change(lab, newline):
    path = lab(LAB.replace("\n", newline))
    rov = {"thrust": np.float32(0.8), "drag": 1 / 3}
    update_site_file(path, {"rov": rov, "pool": {"depth": np.int64(2)}})
    expected = LAB.replace("0.9", "0.8").replace("depth: 1.2}  ", "depth: 2}    ")
    expected = expected.replace("10}\n", "10}\n    drag: 0.3333333\n")
    assert path.read_bytes().decode() == expected.replace("\n", newline)


def test_a_lens_is_replaced_whole_and_an_angle_replaces_its_twin(lab):
    path = lab()
    lens = {"width": 64, "height": 48, "fx": 50, "fy": 50, "cx": 32, "cy": 24}
    update_site_file(path, {"cameras": {"scene": {"lens": lens, "tilt": 0.25}}})
    scene = load_site(path).cameras.scene
    assert (scene.lens, scene.tilt) == (Lens(**lens), 0.25)
    assert "# By eye" in path.read_text() and path.read_text().endswith("\n\n# The end\n")
    lens = Lens(64, 48, 50, 50, 32, 24, (1e-5, -2e-7, 0, 0))
    update_site_file(path, {"cameras": {"scene": {"lens": lens, "tilt_deg": 45}}})
    scene = load_site(path).cameras.scene
    assert (scene.lens, scene.tilt) == (lens, math.pi / 4)


@pytest.mark.parametrize("text", [None, "", "# To do", "rov:\n  # thrust: 2\n", "rov: {}"])
def test_missing_and_empty_files_and_keys_are_filled(tmp_path, lab, text):
    path = tmp_path / "lab.yaml" if text is None else lab(text)
    update_site_file(path, {"rov": {"drag": 2}})
    assert load_site(path).rov.drag == 2
    assert ("version: 1" in path.read_text()) == ("rov" not in (text or ""))
    assert path.read_text().count("#") == (text or "").count("#")


@pytest.mark.parametrize(
    ("text", "changes"),
    [
        ("water: 3C  # Murky", {"water": {"turbidity": 0.5}}),
        ("randomize: false", {"randomize": {"thrust": [0.9, 1.1]}}),
        ("randomize: true", {"randomize": {"thrust": [0.9, 1.1]}}),
        ("sensors: false", {"sensors": {"compass": {"noise": 0.01}}}),
        ("sensors: {compass: no}", {"sensors": {"compass": {"noise": 0.01}}}),
        ("tether: true", {"tether": {"length": 30}}),
        ("cameras:\n  front: &a {tilt: 0.1}\n  top: *a", {"cameras": {"front": {"tilt": 0.2}}}),
        ("cameras:\n  front: &a {tilt: 0.1}\n  top: *a", {"cameras": {"top": {"tilt": 0.2}}}),
        (
            "cameras:\n  front: &a\n    tilt_deg: 5\n  top:\n    <<: *a\n    roll: 1",
            {"cameras": {"top": {"tilt": 0.2}}},
        ),
        (
            "cameras:\n  front: &a\n    tilt_deg: 5\n  top:\n    <<: *a\n    roll: 1",
            {"cameras": {"front": {"tilt": 0.2}}},
        ),
        ("rov: {drag: &a 2, thrust: *a}", {"rov": {"drag": 3}}),
    ],
)
def test_a_change_means_what_the_same_keyword_would(lab, text, changes):
    path = lab(text)
    expected = load_site(path, **changes)
    update_site_file(path, changes)
    site = load_site(path)
    for key in ("water", "randomize", "sensors", "tether", "cameras", "rov"):
        assert getattr(site, key) == getattr(expected, key)


def test_a_list_is_replaced_and_none_takes_a_key_away(lab):
    path = lab()
    update_site_file(path, {"objects": ["rock", "duck"], "rov": {"thrust": None}})
    site = load_site(path)
    assert (site.objects, site.rov.thrust) == (("rock", "duck"), 1)
    assert "# The grey one" in path.read_text()


def test_a_link_stays_a_link_and_the_file_keeps_its_permissions(lab, tmp_path):
    path = lab()
    path.chmod(0o640)
    (tmp_path / "here").mkdir()
    (link := tmp_path / "here" / "link.yaml").symlink_to(path)
    update_site_file(link, {"rov": {"drag": 2}})
    assert link.is_symlink() and load_site(path).rov.drag == 2
    assert path.stat().st_mode & 0o777 == 0o640
    assert list(link.parent.iterdir()) == [link]


@pytest.mark.parametrize(
    ("text", "changes", "message"),
    [
        (LAB, {"rov": {"drag": np.nan}}, r"lab.yaml.*drag must be finite"),
        (LAB, {"rov": {"darg": 1}}, "did you mean 'drag'"),
        ("rov: [", {"rov": {"drag": 1}}, "line 1"),
        ("- rov", {"rov": {"drag": 1}}, "key: value"),
        ("version: 2", {"rov": {"drag": 1}}, "version 1"),
    ],
)
def test_bad_input_loses_nothing(lab, text, changes, message):
    path = lab(text)
    with pytest.raises(InputError, match=message):
        update_site_file(path, changes)
    assert path.read_text() == text
    assert list(path.parent.iterdir()) == [path]
