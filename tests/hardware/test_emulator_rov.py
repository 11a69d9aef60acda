"""The emulated ROV, through the stand-in SDK alone. Expected signs are the SDK's, written out."""

import contextlib
import importlib
import math
import subprocess
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import cv2
import gymnasium as gym
import numpy as np
import pytest

from uwsim import InputError
from uwsim.envs.rov_grasp import RovGrasp
from uwsim.hardware.device.mailbox import Mailbox
from uwsim.hardware.emulators import Emulator
from uwsim.hardware.emulators.quirks import Quirks
from uwsim.hardware.emulators.stage import Stage
from uwsim.hardware.errors import DeviceError
from uwsim.site import load_site

CALM = {"randomize": False, "sensors": False, "pool": {"length": 8, "width": 6, "depth": 3}}
MIDDLE = {"position": (0, 0, 1.5), "heading": 0, "pitch": 0}
SETTERS = {
    "yaw": "set_left_joystick_left_right",
    "forward": "set_right_joystick_up_down",
    "vertical": "set_left_joystick_up_down",
    "lateral": "set_right_joystick_left_right",
    "pitch_wheel": "set_left_wave_left_right",
    "claw": "set_right_wave_left_right",
}


def until(condition):
    deadline = time.monotonic() + 30
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return value


class Pilot:
    """Each emulator has its own copy of the package."""

    def __init__(self, emulator):
        self.emulator = emulator
        emulator.inject()
        with pytest.MonkeyPatch.context() as patch:
            patch.syspath_prepend(emulator.site.hardware.rov.sdk_path)
            names = "QY_Rov_Manage", "QY_RovController_Manage", "QY_Camera_Manage"
            modules = [importlib.import_module(f"qysea.sdk.manage.{name}") for name in names]
        for name in [name for name in sys.modules if name.startswith("qysea")]:
            del sys.modules[name]
        self.sdk = sdk = SimpleNamespace(**{k: v for m in modules for k, v in vars(m).items()})
        self.settings, self.remote = sdk.QYRovParameterManage(), sdk.QYRovControllerManage()
        self.stream = sdk.QYRovRealTimeStatusManage()
        until(lambda: "Success" in self.stream.connect_to_rov()["text"])

    def take_off(self):
        self.push(**dict.fromkeys(SETTERS, 1500))
        self.settings.set_rov_controller_operation("UAV_USA")
        self.settings.set_throttle_curvature_and_limit(0, 50)
        self.settings.set_rotate_curvature_and_limit(0, 50)
        self.remote.set_keep_depth_button(self.emulator.quirks.depth_hold_value)
        self.remote.set_right_switch(0)
        self.remote.set_rc_lock_button(0)
        self.remote.set_remote_control_status("ON")
        self.wait(0.1)
        self.emulator.place(**MIDDLE)
        return self

    def push(self, **pulses):
        for channel, pulse in pulses.items():
            getattr(self.remote, SETTERS[channel])(pulse)

    def truth(self, condition=bool):
        return until(lambda: condition(truth := self.emulator.truth()) and truth)

    def wait(self, seconds):
        """Of the vehicle's time."""
        start = self.emulator.truth()["time"]
        return self.truth(lambda truth: truth["time"] >= start + seconds)

    def status(self, condition=bool):
        def good():
            status = self.stream.get_rov_status()
            return status["Depth"] != "" and condition(status) and status

        return until(good)

    def fast(self, kind, condition=bool):
        stream = self.sdk.QyRovHighFreqRealTimeStatusManage()
        until(lambda: "Success" in stream.connect_to_rov()["text"])

        def good():
            message = stream.get_rov_status()
            return message["type"] == kind and condition(message["data"]) and message["data"]

        return until(good)

    @contextlib.contextmanager
    def video(self):
        camera = self.sdk.QYCameraMediaStreamManage()
        until(lambda: camera.capture_video("MAIN_CAMERA", "SUB_STREAM") is True)
        until(lambda: camera.get_frame()[0])
        yield lambda: camera.get_frame()[1]
        camera.close_video()


@pytest.fixture(scope="module")
def plain():
    with Emulator(site=load_site(**CALM), mismatch=False, dvl=True) as emulator:
        emulator.at_start = Pilot(emulator).status()
        yield emulator


@pytest.fixture
def pilot(plain):
    return Pilot(plain).take_off()


@pytest.fixture(scope="module")
def odd():
    quirks = {
        "flipped": ["forward", "depth"],
        "depth_offset": 0.4,
        "depth_hold_value": 0,
        "success_form": "status",
        "link_timeout": 0.2,
        "dead_band": 0.2,
        "video_delay": 0.6,
        "tracking": True,
    }
    with Emulator(site=load_site(**CALM), seed=4, **quirks) as emulator:
        yield emulator


def test_it_starts_locked_level_and_in_the_mode_that_drivers_must_change(plain):
    switches = plain.at_start["RC_Switch_Status"]
    assert (switches["RC_Lock"], switches["Rov_Operation_Mode"]) == ("lock", "ROV_USA")
    assert plain.at_start["status_code"] == "200"
    assert abs(plain.at_start["Rov_Attitude_Angle"]["Pitch"]) < 2


@pytest.mark.parametrize("call", [("set_rc_lock_button", 1), ("set_remote_control_status", "OFF")])
def test_nothing_moves_unless_it_is_unlocked_and_in_remote_control(pilot, call):
    getattr(pilot.remote, call[0])(call[1])
    pilot.push(forward=2000, yaw=2000, pitch_wheel=2000)
    truth = pilot.wait(0.4)
    assert np.abs(truth["velocity"][[0, 1, 5]]).max() < 0.005
    assert truth["held_pitch"] == 0


def test_200_pulses_are_a_full_simulated_action(pilot):
    env = gym.make("uwsim/ROVGrasp-v0", obs_mode="state", **CALM)
    env.reset(seed=0)
    hull, path = env.unwrapped.task.referee.rov, [np.zeros(3)]
    hull.place(np.array([0]), [MIDDLE["position"]], [0.0])
    for _ in range(40):
        env.step(np.array([0, 1, 0.5, -0.5, 0, 0]))
        path.append(hull.pose[0, :3] - MIDDLE["position"])

    pilot.emulator.place(pitch=math.radians(10))
    pilot.push(forward=1700, vertical=1600, lateral=1600)
    moved = pilot.truth(lambda truth: truth["pose"][0] > 0.25)["pose"][:3] - MIDDLE["position"]
    # The climb is steady, so it serves as a clock that a busy machine cannot upset.
    x, y, z = np.transpose(path)
    expected = [np.interp(moved[2], z, axis) for axis in (x, y)]
    assert moved[:2] == pytest.approx(expected, rel=0.1)


def test_turning_right_is_clockwise_and_follows_limit_and_curvature(pilot):
    pilot.push(yaw=1700)
    pilot.fast("50hz", lambda data: abs(data["gyroscope"]["z"] - math.degrees(0.8)) < 1)
    assert pilot.emulator.truth()["velocity"][5] < 0
    pilot.settings.set_rotate_curvature_and_limit(100, 100)
    assert pilot.settings.get_rotate_curvature_and_limit()["limit"] == 100
    pilot.truth(lambda truth: abs(truth["velocity"][5] + 0.8 * 0.4**3 / 0.2) < 0.005)


def test_readings_have_the_sdks_units_and_signs(pilot):
    pilot.emulator.place(position=(0, 0, 1), heading=math.radians(30), pitch=math.radians(10))
    status = pilot.status(lambda status: abs(status["Compass"] - 330) < 1)
    assert status["Rov_Attitude_Angle"]["Pitch"] == pytest.approx(-10, abs=1)
    assert status["Depth"] == pytest.approx(2, abs=0.02)
    pilot.wait(0.3)
    data = pilot.fast("50hz")
    assert data["depth"] == pytest.approx(200, abs=2)
    up = [-math.sin(math.radians(10)), 0, -math.cos(math.radians(10))]
    assert list(data["acceleration"].values()) == pytest.approx(9.81 * np.array(up), abs=0.1)
    pilot.push(lateral=1700, vertical=1300)
    pilot.fast("10hz", lambda data: data["velocity"]["y"] > 10 and data["velocity"]["z"] > 20)


def test_the_pitch_stays_where_the_wheel_leaves_it_until_it_is_levelled(pilot):
    pilot.push(pitch_wheel=1300)
    pilot.truth(lambda truth: truth["held_pitch"] > 0.06)
    pilot.push(pitch_wheel=1500)
    pilot.truth(lambda truth: truth["is_neutral"])
    held = pilot.wait(0.1)["held_pitch"]
    pilot.emulator.reset(1)
    assert pilot.wait(0.2)["pitch"] == pytest.approx(held, abs=0.01)
    pilot.settings.set_rov_posture_original()
    pilot.truth(lambda truth: abs(truth["pitch"]) < 0.01)


def test_in_the_other_mode_the_vertical_stick_pitches_and_the_claw_wheel_moves_right(pilot):
    pilot.settings.set_rov_controller_operation("ROV_USA")
    pilot.push(vertical=1700, claw=2000)
    pilot.truth(lambda truth: truth["held_pitch"] > 0.05 and truth["velocity"][1] < -0.1)
    assert pilot.settings.set_rov_controller_operation("UAV")["status"] == "error"


def test_only_depth_hold_resists_extra_weight(pilot):
    pilot.emulator.reset(0, {"buoyancy": -3})
    pilot.emulator.place(**MIDDLE)
    assert pilot.wait(0.6)["pose"][2] == pytest.approx(1.5, abs=0.02)
    pilot.remote.set_keep_depth_button(0)
    pilot.truth(lambda truth: truth["pose"][2] < 1.45)
    pilot.emulator.reset(0)


def test_the_claw_closes_at_1000_and_opens_at_2000(pilot):
    pilot.push(claw=1000)
    pilot.truth(lambda truth: truth["opening"] < 0.12)
    pilot.push(claw=2000)
    pilot.truth(lambda truth: truth["opening"] > 0.135)
    with pytest.raises(ValueError, match="from 1000 to 2000"):
        pilot.push(claw=1500.0)
    with pytest.raises(TypeError):
        pilot.remote.set_rc_lock_button(value=0)


def test_pictures_are_those_of_the_simulated_env_in_bgr(pilot):
    env = gym.make("uwsim/ROVGrasp-v0", image_size=(120, 160), **CALM)
    expected, _ = env.reset(seed=5, options=(still := {"water": {"wave_height": 0}}))
    pilot.emulator.place(pitch=math.radians(10))
    episode = pilot.emulator.reset(5, still)
    assert pilot.emulator.verdict.latest().value["episode"] == episode
    assert np.array_equal(pilot.emulator.goal_image((120, 160)), expected["goal_rgb"])
    assert isinstance(pilot.sdk.QYCameraMediaStreamManage().get_frame(), str)
    top = cv2.VideoCapture(pilot.emulator.site.hardware.rov.top_camera)
    with pilot.video() as front:
        for name, bgr in {"front": front(), "top": top.read()[1]}.items():
            assert bgr.shape == (480, 640, 3)
            coarse = [
                cv2.resize(rgb, (16, 12), interpolation=cv2.INTER_AREA).astype(int)
                for rgb in (bgr[..., ::-1], expected[f"{name}_rgb"])
            ]
            assert np.abs(coarse[0] - coarse[1]).mean() < 4
    top.release()


def test_lights_brighten_the_night(pilot):
    pilot.emulator.reset(0, {"daylight": {"sun": 0, "sky": 0}})
    with pilot.video() as front:
        dark = until(lambda: front().mean() < 30 and front().mean() + 1)
        pilot.remote.set_right_switch(1)
        until(lambda: front().mean() > dark + 30)
    pilot.emulator.reset(0)


def test_a_cut_link_holds_the_last_command_and_logs_what_was_lost(pilot):
    emulator, start = pilot.emulator, time.monotonic()
    pilot.push(yaw=1600)
    pilot.truth(lambda truth: not truth["is_neutral"])
    emulator.inject(disconnected=True)
    pilot.push(yaw=1500)
    failed = pilot.stream.get_rov_status()
    assert failed["status"] == "error"
    assert failed["Compass"] == failed["Rov_Attitude_Angle"]["Pitch"] == ""
    assert pilot.wait(0.2)["velocity"][5] < -0.3
    emulator.inject()
    pilot.push(yaw=1500)
    pilot.status()
    log = [(entry["is_neutral"], entry["is_delivered"]) for _, entry in emulator.history(start)]
    assert log == [(False, True), (True, False), (True, True)]


def test_frozen_streams_repeat_themselves(pilot):
    pilot.push(yaw=1700)
    with pilot.video() as front:
        pilot.emulator.inject(frozen=("front", "status"))

        def is_frozen():
            before = front(), pilot.status()
            pilot.wait(0.25)
            return np.array_equal(front(), before[0]) and pilot.status() == before[1]

        until(is_frozen)
        still = front()
        pilot.emulator.inject(battery=12)
        until(lambda: not np.array_equal(front(), still))
    pilot.status(lambda status: status["Battery"] == "Left: 12, Right: 12")


def test_sdk_calls_can_raise_and_hang(pilot):
    pilot.emulator.inject(sdk_raises="get_rov_status", sdk_hangs="set_right_switch")
    with pytest.raises(RuntimeError, match="get_rov_status"):
        pilot.stream.get_rov_status()
    call = threading.Thread(target=pilot.remote.set_right_switch, args=[1], daemon=True)
    call.start()
    assert pilot.wait(0.1)["lights"] == 0
    pilot.emulator.inject()
    pilot.truth(lambda truth: truth["lights"] == 1)


def test_a_damaged_command_is_never_obeyed(pilot):
    pilot.emulator.inject(corruption=1)
    start = time.monotonic()
    for pulse in range(1600, 1700):
        pilot.push(forward=pulse)
    pilot.wait(0.1)
    assert pilot.emulator.history(start) == []


def test_it_outlives_a_client_that_needs_only_numpy(pilot):
    code = """if True:
        import os, sys, time
        sys.modules["uwsim"] = None
        from qysea.sdk.manage import QY_Camera_Manage, QY_RovController_Manage
        camera = QY_Camera_Manage.QYCameraMediaStreamManage()
        while camera.capture_video("MAIN_CAMERA", "SUB_STREAM") is not True:
            pass
        while not camera.get_frame()[0]:
            time.sleep(0.01)
        QY_RovController_Manage.QYRovControllerManage().set_right_joystick_up_down(1600)
        os.kill(os.getpid(), 9)
    """
    folder = pilot.emulator.site.hardware.rov.sdk_path
    assert subprocess.run([sys.executable, "-c", code], cwd=folder, timeout=60).returncode == -9
    pilot.truth(lambda truth: truth["pulses"]["forward"] == 1600 and truth["velocity"][0] > 0.05)
    with Pilot(pilot.emulator).video() as front:
        assert front().any()


def test_a_world_that_diverges_is_aborted_and_goes_on():
    verdict, site = Mailbox(), load_site()
    stage = Stage(RovGrasp, site, RovGrasp.SETTINGS(), Quirks(), 0, verdict)
    stage.reset(0, {})
    stage.world.sim.qvel[0, 0] = math.nan
    with pytest.warns(Warning, match="diverged"):
        for _ in range(5):
            stage.advance({"sticks": np.zeros((1, 4)), "gripper": np.zeros((1, 1))}, 0.0)
    assert verdict.latest().value["aborted"]
    assert 0 < stage.readings["pressure"][0] < site.pool.depth
    verdict.close()


def test_mistakes_leave_it_running(plain):
    for mistake, words in [
        (lambda: plain.inject(lose=0.1), "did you mean 'loss'"),
        (lambda: plain.inject(frozen="back"), "front, top"),
        (lambda: plain.inject(sdk_hangs="get_status"), "get_rov_status"),
        (lambda: plain.reset(0, {"target": "anvil"}), "rock"),
        (lambda: plain.place(angles=[0] * 6), "position, heading, pitch"),
        (lambda: plain.place(position=(0, math.nan, 1)), "finite"),
    ]:
        with pytest.raises(InputError, match=words):
            mistake()
    assert np.isfinite(plain.truth()["pose"]).all()


def test_by_default_the_vehicle_differs_from_the_site_and_stays_the_same(odd):
    pilot, quirks = Pilot(odd).take_off(), odd.quirks
    assert 0.02 < abs(quirks.yaw_rate - 1) <= 0.3
    assert 7 <= abs(math.degrees(quirks.compass_offset)) <= 9
    assert (odd.site.rov.thrust, odd.site.hardware.rov.compass_offset) == (1, 0)
    pilot.status(lambda s: abs(s["Compass"] - math.degrees(quirks.compass_offset) % 360) < 0.5)
    pilot.push(yaw=1540)
    assert abs(pilot.wait(0.3)["velocity"][5]) < 0.005
    pilot.push(yaw=1620)  # Halfway from the dead band's edge to a full action.
    for seed in range(2):
        odd.reset(seed)
        assert pilot.wait(0.7)["velocity"][5] == pytest.approx(-0.4 * quirks.yaw_rate, rel=0.03)


def test_conventions_can_be_other_than_expected(odd):
    pilot = Pilot(odd).take_off()
    status = pilot.status(lambda status: abs(status["Depth"] - (0.4 - 1.5)) < 0.02)
    assert (status["status"], status["status_code"]) == ("ok", "")
    assert status["RC_Switch_Status"]["Depth_Keeping"] == "ON"
    pilot.push(forward=1700)
    pilot.truth(lambda truth: truth["velocity"][0] < -0.05)
    odd.inject(disconnected="commands")
    pilot.truth(lambda truth: truth["is_locked"] and truth["is_neutral"])
    assert odd.history()[-1][1]["call"] == "link_timeout"


def test_video_shows_the_past(odd):
    pilot = Pilot(odd).take_off()
    odd.reset(0)
    with pilot.video() as front:

        def claws():
            """Where their orange tips are."""
            blue, _, red = front()[300:].astype(int).transpose(2, 0, 1)
            return np.abs(np.nonzero(red - blue > 80)[1] - 320).mean()

        pilot.wait(odd.settling_time)
        apart, start = claws(), time.monotonic()
        pilot.push(claw=1000)
        until(lambda: claws() < apart - 10)
        assert time.monotonic() - start > 0.6  # No load can make it early.


def test_the_pools_cameras_see_the_ball_where_the_site_says(odd):
    Pilot(odd).take_off()
    tracking = odd.site.hardware.tracking
    odd.place(position=(1, 0.5, 2.8))
    camera = tracking.cameras["ne"]
    capture = cv2.VideoCapture(camera.source)
    blue, green, red = capture.read()[1].astype(int).transpose(2, 0, 1)
    capture.release()
    seen = np.argwhere(np.minimum(red, blue) - green > 40).mean(axis=0)[::-1]
    ball = np.add((1, 0.5, 2.8), tracking.ball.position)
    assert seen == pytest.approx(
        camera.lens.project((ball - camera.position) @ camera.camera_to_world), abs=4
    )


def test_a_task_without_a_claw_is_judged_and_closing_leaves_nothing():
    with Emulator("ROVHover", seed=1) as emulator:
        rov = emulator.site.hardware.rov
        assert rov.has_dvl
        assert emulator.site.vehicle.name == "bluerov2_heavy"
        env = gym.make("uwsim/ROVHover-v0", obs_mode="state")
        env.reset(seed=1)
        station = env.unwrapped.task.referee.goal()["station"][0]
        assert emulator.goal()["station"] == pytest.approx(station)
        with pytest.raises(InputError, match="no goal picture"):
            emulator.goal_image()
        start = emulator.truth()["pose"][:3]
        emulator.place(position=start + np.array([4, 0, 0]))
        until(lambda: emulator.verdict.latest().value["failure"])
        assert emulator.verdict.latest().value["totals"]["approach"] < -2
        emulator.place(position=start)
        Pilot(emulator).wait(0.2)
        assert emulator.verdict.latest().value["failure"]
        emulator.reset()
        assert not emulator.verdict.latest().value["failure"]
    assert not Path(rov.sdk_path).exists()
    with pytest.raises(DeviceError, match="closed"):
        emulator.truth()
