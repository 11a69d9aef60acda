"""The tracker, on pixels from Fermat's principle, which shares nothing with its use of Snell's."""

import dataclasses
import math

import numpy as np
import pytest
from scipy.optimize import brentq

from uwsim import InputError
from uwsim.cameras.lens import Lens
from uwsim.hardware.tracking.sights import Surface, cast, joined, triangulate
from uwsim.hardware.tracking.tracker import Tracker
from uwsim.site import load_site
from uwsim.site.tracking import CORNERS, Ball, FixedCamera, Tracking

SURFACE, LATENCY, PERIOD = Surface(1.0, 1.333), 0.2, 0.02
LENS = Lens.from_fov(640, 480, math.radians(90))
LEVER = np.array([0, 0, 0.13])


def corner(east, north, height=2.9, tilt=1.0):
    x, y = 1.95 * east, 0.95 * north
    return FixedCamera(0, LENS, (x, y, height), math.atan2(-y, -x), tilt)


FOUR = {name: corner(*signs) for name, signs in CORNERS.items()}
TWO = {name: FOUR[name] for name in ("ne", "sw")}


def pixel_of(camera, point):
    eye, point = np.array(camera.position), np.array(point, float)
    above, below = eye[2] - SURFACE.height, SURFACE.height - point[2]
    if above > 0 and below > 0:
        span = math.dist(eye[:2], point[:2])

        def slowing(x):
            return x / math.hypot(x, above) - 1.333 * (span - x) / math.hypot(span - x, below)

        point = np.r_[(eye + (point - eye) * brentq(slowing, 0, span) / span)[:2], SURFACE.height]
    return camera.lens.project((point - eye) @ camera.camera_to_world)


def still(*position):
    return lambda t: np.array(position)


def circling(t):
    return np.array(
        [0.6 * math.cos(0.6 * t), 0.5 * math.sin(0.6 * t), 0.45 + 0.2 * math.sin(0.4 * t)]
    )


def run(path, duration, cameras=FOUR, others=lambda t: [], sees=lambda name, t: True, **faults):
    """Each reading's time, error (NaN with no fix), and fix."""
    tracker, random = Tracker(Tracking(cameras, LATENCY), SURFACE), np.random.default_rng(0)
    times, errors, fixes = np.arange(0, duration, PERIOD), [], []
    for step, t in enumerate(times):
        depth = SURFACE.height - path(t)[2] + faults.get("depth", 0) + random.normal(0, 0.002)
        readings = {"compass": [faults.get("compass", 0)], "attitude": [0, 0], "pressure": [depth]}
        if faults.get("has_imu"):
            felt = (path(t + 0.01) - 2 * path(t) + path(t - 0.01)) / 1e-4 + (0, 0, 9.81)
            readings["accelerometer"] = random.normal(felt + 0.05, 0.02)
        tracker.feel(t, readings, [0] * 4)
        for name in list(cameras)[step % 5 :][:1]:
            points = [path(t - LATENCY) + LEVER] * bool(sees(name, t - LATENCY)) + others(
                t - LATENCY
            )
            pixels = np.reshape([pixel_of(cameras[name], each) for each in points], (-1, 2))
            tracker.see(name, t, random.normal(pixels, 1.0))
        fixes.append(fix := tracker.fix(t))
        errors.append(math.dist(fix[1]["position"], path(t)) if fix else np.nan)
    return times, np.array(errors), fixes


def test_rays_above_and_under_the_water_meet_at_the_point():
    random = np.random.default_rng(0)
    cameras = [FOUR["ne"], FOUR["sw"], corner(-1, 1, 0.5, 0.0)]
    for point in random.uniform((-1, -0.7, 0.05), (1.5, 0.7, 1.1), (30, 3)):
        sights = []
        for each in cameras:
            rays = LENS.rays(pixel_of(each, point)[None]) @ each.camera_to_world.T
            sights.append(cast(np.array(each.position), rays, SURFACE, point[2] < 1))
        found, misfit = triangulate(joined(sights), 0.05, 0.0, 1e6)
        assert math.dist(found, point) < 1e-6
        assert misfit < 1e-6


@pytest.mark.parametrize("has_imu", [True, False])
def test_it_makes_up_for_latency_and_a_biased_depth(has_imu):
    times, errors, fixes = run(circling, 8, depth=0.05, has_imu=has_imu)
    assert np.isfinite(errors[times > 1]).all()
    assert np.sqrt(np.mean(errors[times > 2] ** 2)) < 0.025  # It covers 7 cm during the latency.
    assert fixes[-1][1]["cameras"] == 4
    assert LATENCY <= times[-1] - fixes[-1][0] < LATENCY + 0.1


def test_it_learns_the_compass_error_from_the_accelerometer():
    def weaving(t):
        return np.array([0.4 * math.sin(1.3 * t), 0.3 * math.sin(0.9 * t), 0.5])

    heading = run(weaving, 12, compass=math.radians(12), has_imu=True)[2][-1][1]["heading"]
    assert abs(heading) < math.radians(2)


@pytest.mark.parametrize(
    "cameras", [TWO, {"ne": corner(1, 1, 0.5, 0), "sw": corner(-1, -1, 0.5, 0)}]
)
def test_one_camera_and_the_depth_carry_on_but_none_do_not(cameras):
    ends = {"ne": 3, "sw": 4}
    times, errors, fixes = run(circling, 6, cameras, sees=lambda n, t: t < ends[n], has_imu=True)
    assert fixes[round(3.9 / PERIOD)][1]["cameras"] == 1
    assert all(e < 3 * fix[1]["error"] for e, fix in zip(errors, fixes, strict=True) if fix)
    assert np.isnan(errors[times > 5]).all()


@pytest.mark.parametrize("end", [(-1.2, 0.4, 0.3), (-1.2, 0.4, 0.7), (0.7, 0, 0.3)])
def test_it_finds_the_vehicle_again_after_a_jump(end):
    times, errors, _ = run(lambda t: np.array((1, 0, 0.3) if t < 2 else end), 4)
    assert (errors[times > 3.2] < 0.05).all()


def test_a_knocked_camera_is_outvoted():
    knocked = dataclasses.replace(FOUR["nw"], heading=FOUR["nw"].heading + 0.1)
    tracker = Tracker(Tracking(FOUR | {"nw": knocked}, 0.0), SURFACE)
    for step in range(100):
        tracker.feel(
            step * PERIOD, {"compass": [0], "attitude": [0, 0], "pressure": [0.6]}, [0] * 4
        )
        name = list(FOUR)[step % 4]
        tracker.see(name, step * PERIOD, pixel_of(FOUR[name], (0.5, 0.2, 0.53))[None])
    fix = tracker.fix(2.0)[1]
    assert fix["cameras"] == 3
    assert math.dist(fix["position"], (0.5, 0.2, 0.4)) < 0.01


@pytest.mark.parametrize("names", [FOUR, TWO, ("ne", "se")])
def test_a_look_alike_on_the_floor_is_never_taken(names):
    cameras, random = {name: FOUR[name] for name in names}, np.random.default_rng(0)
    for thing in random.uniform((-1.7, -0.7, 0.04), (1.7, 0.7, 0.06), (5, 3)):
        seen = {"others": lambda t, thing=thing: [thing], "sees": lambda name, t: t > 2}
        times, errors, _ = run(still(0, 0, 0.12), 4, cameras, **seen)
        assert np.isnan(errors[times < 2]).all()
        assert errors[-1] < 0.05


def test_of_two_balls_at_its_depth_it_waits_for_the_one_that_moves():
    def path(t):
        return np.array([-1 + 0.2 * np.clip(t - 2, 0, 3), 0, 0.4])

    seen = {"others": lambda t: [(1, 0.3, 0.53)], "sees": lambda name, t: t < 7}
    times, errors, _ = run(path, 10, **seen)
    assert np.isnan(errors[times < 2]).all()
    assert (errors[(times > 3.5) & (times < 7)] < 0.08).all()
    assert np.isnan(errors[times > 8]).all()  # Though only the look-alike is left.


def test_a_ball_that_has_come_off_is_given_up_when_the_depth_changes():
    def rising(t):
        return np.array([0.5, 0, 0.2 + 0.1 * max(t - 2, 0)])

    times, errors, _ = run(rising, 7, others=lambda t: [(0.5, 0, 0.33)], sees=lambda name, t: False)
    assert np.nanmax(errors) < 0.2
    assert np.isnan(errors[times > 4.5]).all()


def test_flashes_never_give_a_wrong_fix():
    random = np.random.default_rng(1)

    def flashes(t):
        return list(random.uniform((-2, -1, 0.99), (2, 1, 0.99), (5, 3)))

    times, errors, _ = run(circling, 10, others=flashes, sees=lambda name, t: t > 5)
    assert np.isnan(errors[times < 5]).all()
    assert (errors[times > 7] < 0.08).all()


@pytest.mark.parametrize(
    ("tracking", "message"),
    [
        ({"cameras": [{"source": 0}]}, "go by name"),
        ({"cameras": {"a": {"sorce": 0}}}, r"cameras\.a: unknown camera key 'sorce'"),
        ({"cameras": {"a": {"lens": {"fx": 300}}}}, "whole calibration"),
        ({"cameras": {"a": {"pixels": {"rim_ne": [1]}}}}, "pixels.rim_ne must be 2 numbers"),
        ({"cameras": {"a/b": {}}}, "letters, digits"),
        ({"cameras": {name: {} for name in "abcde"}}, "at most 4"),
        ({"ball": {"color": [1, 0, 1]}}, "0 to 255"),
        ({"ball": {"color": "pinkish"}}, "magenta"),
        ({"detector": "colour"}, "did you mean 'color'"),
    ],
)
def test_mistakes_in_the_site_are_named(tracking, message):
    with pytest.raises(InputError, match=message):
        load_site(hardware={"tracking": tracking})


def test_new_cameras_replace_the_old_and_keep_the_ball():
    site = load_site(hardware={"tracking": {"cameras": FOUR, "ball": {"color": "red"}}})
    changes = {"cameras": {"a": {"source": "1", "tilt_deg": 90}}}
    tracking = load_site(site, hardware={"tracking": changes}).hardware.tracking
    assert tracking.cameras == {"a": FixedCamera(1, tilt=math.pi / 2)}
    assert tracking.ball == Ball("red")


@pytest.mark.parametrize(
    ("cameras", "message"),
    [
        ({"ne": FOUR["ne"]}, "at least two"),
        (TWO | {"nw": FixedCamera(0)}, "uwsim calibrate camera nw"),
        (TWO | {"nw": FixedCamera(0, LENS)}, "uwsim calibrate tracking"),
    ],
)
def test_it_refuses_cameras_that_are_not_ready(cameras, message):
    with pytest.raises(InputError, match=message):
        Tracker(Tracking(cameras), SURFACE)
