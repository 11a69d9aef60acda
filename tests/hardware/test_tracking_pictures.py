"""Rendered pictures through the detectors, the tracker's process and the calibration."""

import json
import math
import sys
import time
import types

import cv2
import numpy as np
import pytest
import yaml

from uwsim import InputError
from uwsim.benchmarks import localization
from uwsim.cli.main import main
from uwsim.hardware.tracking.detection import make_detector
from uwsim.hardware.tracking.emulated import PoolCameras
from uwsim.hardware.tracking.service import as_rgb
from uwsim.hardware.tracking.sights import Surface, cast
from uwsim.hardware.tracking.survey import landmarks
from uwsim.site import load_site
from uwsim.site.tracking import CORNERS, Tracking

SURFACE, POSE = Surface(1.0, 1.333), np.array([0.9, 0.3, 0.2, 1, 0, 0, 0])
MARKS = "rim_ne", "rim_nw", "rim_sw", "rim_se", "floor_nw", "floor_sw", "floor_se"


@pytest.fixture(scope="module")
def flat():
    return PoolCameras(load_site(water={"wave_height": 0}))


def misses(pool, detect, pose, when=0.0):
    """Of each camera's one candidate from the ball, m."""
    for index, camera in enumerate(Tracking(**pool.tracking(range(4))).cameras.values()):
        (found,) = detect(pool.take(index, pose, when))
        rays, ball = camera.lens.rays(found[None, :2]), np.add(pose[:3], (0, 0, 0.13))
        sights = cast(
            np.array(camera.position), rays @ camera.camera_to_world.T, SURFACE, ball[2] < 1
        )
        yield np.linalg.norm(sights.misses(ball))


def test_through_flat_water_every_ray_meets_the_ball(flat):
    places = np.random.default_rng(0).uniform((-1.7, -0.7, 0.1), (1.7, 0.7, 0.8), (8, 3))
    for place in [*places, (0, 0, 0.95)]:
        assert max(misses(flat, make_detector(Tracking()), np.r_[place, POSE[3:]])) < 0.008


@pytest.mark.parametrize(
    ("tracking", "background"),
    [({}, "brick"), ({}, "stripes"), ({"detector": "brightest"}, "checks")],
)
def test_detectors_pass_over_the_duck_the_hull_and_glints(tracking, background):
    site = load_site(background=background, hardware={"tracking": tracking})
    assert max(misses(PoolCameras(site), make_detector(site.hardware.tracking), POSE)) < 0.08


def test_a_detector_of_ones_own(monkeypatch):
    monkeypatch.setitem(sys.modules, "mine", types.SimpleNamespace(echo=lambda found: found))
    detect = make_detector(Tracking(detector="mine:echo"))
    assert [detect(each).shape for each in (None, [], (1, 2))] == [(0, 2), (0, 2), (1, 2)]
    with pytest.raises(InputError, match="column, row"):
        detect([(1, 2, 3, 4)])
    with pytest.raises(InputError, match="cannot load"):
        make_detector(Tracking(detector="mine:other"))


def test_a_picture_of_another_size_than_its_lens_is_refused(flat):
    camera = Tracking(**flat.tracking(range(4))).cameras["ne"]
    with pytest.raises(InputError, match="gives 320 x 240"):
        as_rgb("ne", camera, np.zeros((240, 320, 3), np.uint8))


def test_a_flight_is_followed_to_3_cm_and_only_with_refraction():
    site, flight = load_site(), localization.fly(0, 6.0)
    found = localization.film(site, flight)
    known = localization.calibrated(site, 0)
    bent, straight = (
        localization.errors(localization.tracker_for(known, CORNERS, each), flight, found, True)
        for each in (True, False)
    )
    assert np.sqrt(np.mean(bent**2)) < 0.03
    assert not (straight < 0.03).any()


def test_the_env_tracks_an_emulated_rov_and_records_it(real):
    with real("ROVGrasp", emulate={"tracking": True}) as env:
        for place in [(1.0, 0.3, 0.4), (-1.0, -0.2, 0.6)]:
            env.emulator.place(position=place)
            deadline = time.monotonic() + 60
            while not (fix := env.robot.fix()) or (
                math.dist(fix.value["position"], env.emulator.truth()["pose"][:3]) > 0.03
            ):
                assert time.monotonic() < deadline
                time.sleep(0.05)
    lines = (env.recording / "tracking.jsonl").read_text().splitlines()
    assert json.loads(lines[0])["kind"] == "fix"


@pytest.fixture(scope="module")
def surveyed(flat):
    entry = flat.tracking(range(4))["cameras"]["ne"]
    true, known = Tracking({"ne": entry}).cameras["ne"], landmarks(load_site())
    return (
        true,
        entry["lens"],
        {
            mark: localization.pixel_of(true, known[mark], SURFACE).round().tolist()
            for mark in MARKS
        },
    )


def calibrate(folder, camera, *flags):
    path = folder / "lab.yaml"
    text = "# Ours.\n" + yaml.safe_dump({"hardware": {"tracking": {"cameras": {"ne": camera}}}})
    path.write_text(text)
    return main(["calibrate", "tracking", "--site", str(path), *flags]), path, text


def test_calibration_finds_the_pose_from_the_corners(tmp_path, surveyed):
    true, lens, pixels = surveyed
    status, path, _ = calibrate(tmp_path, {"lens": lens, "pixels": pixels})
    found = load_site(path).hardware.tracking.cameras["ne"]
    assert status == 0
    assert path.read_text().startswith("# Ours.")
    assert math.dist(found.position, true.position) < 0.02
    assert np.abs(found.camera_to_world - true.camera_to_world).max() < math.radians(0.3)


@pytest.mark.parametrize(
    ("spoil", "status", "message"),
    [
        (lambda p: {k: [639 - u, v] for k, (u, v) in p.items()}, 1, "mirrored"),
        (lambda p: p | {"rim_sw": [p["rim_sw"][0] + 20, p["rim_sw"][1]]}, 1, "off its ray"),
        (lambda p: dict(list(p.items())[:3]), 2, "at least 4"),
        (lambda p: p | {"rim_north": [1, 1]}, 2, "unknown landmark"),
        (lambda p: p | {"rim_ne": [900, 1]}, 2, "outside"),
        (lambda p: dict.fromkeys(p, (5, 5)), 1, "unchanged"),
    ],
)
def test_calibration_refuses_bad_landmarks(tmp_path, capsys, surveyed, spoil, status, message):
    _, lens, pixels = surveyed
    pixels = {mark: list(pixel) for mark, pixel in spoil(pixels).items()}
    result, path, text = calibrate(tmp_path, {"lens": lens, "pixels": pixels})
    assert (result, path.read_text()) == (status, text)
    assert message in "".join(capsys.readouterr())


def test_calibration_first_saves_a_snapshot(tmp_path, capsys, flat, monkeypatch):
    monkeypatch.setattr("uwsim.cli.calibrate_tracking._FRAMES", 1)
    video, picture = str(tmp_path / "ne.avi"), flat.take(0, POSE, 0.0)[..., ::-1]
    writer = cv2.VideoWriter(video, cv2.VideoWriter.fourcc(*"MJPG"), 10, (640, 480))
    writer.write(picture)
    writer.release()
    calibrate(tmp_path, {"source": video})
    assert "pixels:" in capsys.readouterr().out
    assert np.abs(cv2.imread(str(tmp_path / "ne-view.png")) - picture.astype(int)).mean() < 5
    assert calibrate(tmp_path, {"source": str(tmp_path / "missing.avi")})[0] == 2
