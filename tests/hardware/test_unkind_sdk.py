"""The ROV's driver on an SDK that fails in ways of its own. A file tells it how, and logs calls."""

import json
import os
import signal
import time

import numpy as np
import pytest

from uwsim.benchmarks.rehearsal import Nobody, wait_for
from uwsim.hardware import RealROVEnv, SafetyStop

SDK = """
import json, os, random, time
from pathlib import Path
import numpy as np

HERE = Path(os.environ["FAKE_ROV"])

def mood():
    return json.loads((HERE / "mood.json").read_text())

def held(name, default):
    return (HERE / name).read_text() if (HERE / name).exists() else default

class Manage:
    def __getattr__(self, name):
        def call(*values):
            while mood().get("hung") == os.getpid():
                time.sleep(0.01)
            if mood().get("is_cut"):
                raise OSError("no route to the ROV")
            if values and name != mood().get("ignored"):
                (HERE / f".{name}").write_text(str(values[0]))
                (HERE / f".{name}").replace(HERE / name)
        return call

    def connect_to_rov(self):
        return {"text": "Connect Success"}

    def get_rov_status(self):
        lock = "unlock" if held("set_rc_lock_button", "1") == "0" else "lock"
        return {
            "status_code": "200", "Compass": mood().get("compass", 0) + random.random(),
            "Rov_Attitude_Angle": {"Pitch": -10, "Roll": 0}, "Depth": 0.5,
            "RC_Switch_Status": {"RC_Lock": lock, **mood().get("switches", {})},
        }

    def get_frame(self):
        return True, np.random.randint(0, 255, (48, 64, 3), np.uint8)

QYRovParameterManage = QYRovRealTimeStatusManage = QYRovControllerManage = Manage
QYCameraParameterManage = QYCameraMediaStreamManage = Manage
"""
AHEAD = np.array([0, 1, 0, 0, 0, 0])


class Vehicle:
    def __init__(self, folder):
        self.folder = folder
        self.feel()

    def feel(self, **mood):
        (self.folder / "new").write_text(json.dumps(mood))
        (self.folder / "new").replace(self.folder / "mood.json")

    def holds(self):
        """Its forward stick, and whether it is locked."""
        names = "set_right_joystick_up_down", "set_rc_lock_button"
        return tuple(int((self.folder / name).read_text()) for name in names)


@pytest.fixture
def driving(tmp_path, monkeypatch):
    package = tmp_path / "qysea/sdk/manage"
    package.mkdir(parents=True)
    for name in ("Rov", "RovController", "Camera"):
        (package / f"QY_{name}_Manage.py").write_text(SDK)
    monkeypatch.setenv("FAKE_ROV", str(tmp_path))
    vehicle = Vehicle(tmp_path)
    safety = {"needs_console": False, "command_life": 2, "pause_after": 2, "stop_after": 2}
    hardware = {"rov": {"sdk_path": tmp_path}, "safety": safety | {"hang_after": 60}}
    arguments = {"obs_mode": "sensors", "referee": Nobody(), "recordings": tmp_path}
    with RealROVEnv(hardware=hardware, **arguments) as env:
        env.enable()
        env.reset()
        wait_for(lambda: env.step(AHEAD) and vehicle.holds() == (1700, 0))
        yield env, vehicle


def test_a_changed_mode_centres_the_sticks_before_it_stops_the_rov(driving):
    env, vehicle = driving
    vehicle.feel(switches={"Rov_Operation_Mode": "ROV_USA"})
    wait_for(lambda: env.step(AHEAD) and vehicle.holds() == (1500, 0))
    with pytest.raises(SafetyStop, match="Rov_Operation_Mode is ROV_USA"):
        wait_for(lambda: not env.step(AHEAD))


def test_settling_does_not_undo_the_vehicles_own_lock(driving):
    env, vehicle = driving
    (vehicle.folder / "set_rc_lock_button").write_text("1")
    with pytest.raises(SafetyStop, match="RC_Lock is lock"):
        env.robot.settle()
    assert vehicle.holds() == (1500, 1)


def test_a_lock_that_does_not_take_is_told(driving):
    env, vehicle = driving
    vehicle.feel(ignored="set_rc_lock_button")
    env.stop()
    assert wait_for(lambda: "does not lock" in env.robot.state["stop"])


def test_closing_on_a_hung_driver_still_halts_the_rov(driving):
    env, vehicle = driving
    vehicle.feel(hung=env.robot.device.worker.process.pid)
    time.sleep(0.2)
    env.close()
    assert vehicle.holds() == (1500, 1)


def test_a_driver_that_dies_in_an_outage_is_replaced_when_it_ends_and_keeps_the_twist(driving):
    env, vehicle = driving
    for compass in (120, 240, 360):
        vehicle.feel(compass=compass)
        wait_for(lambda turns=-compass / 360: env.robot.state["status"]["turns"] < turns + 0.02)
    env.step(AHEAD)
    os.kill(env.robot.device.worker.process.pid, signal.SIGSTOP)
    vehicle.feel(is_cut=True)
    os.kill(env.robot.device.worker.process.pid, signal.SIGKILL)
    wait_for(lambda: "stop the robot by hand" in (env.robot.state["stop"] or ""))
    assert vehicle.holds() == (1700, 0)
    vehicle.feel()
    wait_for(lambda: env.robot.state["stop"] == "the device process ended")
    assert vehicle.holds() == (1500, 1)
    assert env.robot.state["status"]["turns"] == pytest.approx(-1, abs=0.02)
