"""A FIFISH, as the stand-in for its SDK reaches it."""

import dataclasses
import json
import math
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from uwsim.control.autopilot import Autopilot
from uwsim.envs.sim.parts.claw import Claw
from uwsim.envs.sim.parts.hull import Hull
from uwsim.errors import check_choice, check_numbers
from uwsim.frames import quaternion_of, roll_and_pitch_of
from uwsim.hardware.emulators import rov_status
from uwsim.hardware.emulators.device import Device
from uwsim.hardware.emulators.faults import Faults
from uwsim.hardware.emulators.link import Link, Message, Udp
from uwsim.hardware.emulators.rov_controller import (
    ACTION_LIMIT,
    ACTION_PULSES,
    FULL_ACTION,
    Controller,
)
from uwsim.hardware.emulators.sdk.qysea import line
from uwsim.hardware.emulators.stage import STEP, Stage
from uwsim.io.atomic import atomic_path
from uwsim.vehicles.model import BODY

_PITCH_RATE, _STEEPEST = 1.0, 1.2  # rad/s at the wheel's end with no limit, and rad. Estimates.
_NO_HOLD = 0.1  # rad/s: a depth loop too slow to matter.
_FARTHEST = 1000.0  # m.
_LISTENING = 2.0  # s that a stream goes on after it was last read.
_STEPS_PER_NAVIGATION = round(0.1 / STEP)
_CAMERA_WORDS = ("MAIN_CAMERA", "SUB_STREAM", "480P", "1M")


class Rov(Device):
    def __init__(self, stage: Stage, folder: Path, video_port: int) -> None:
        port = Udp()
        super().__init__(stage, Link(port, stage.seed))
        self._folder, self._ports = folder, {"port": port.port, "video_port": video_port}
        shutil.copytree(Path(line.__file__).parent, folder / "qysea")
        self._hull: Hull = stage.part(Hull)
        self._claw = next((part for part in stage.world.parts if isinstance(part, Claw)), None)
        self._sim, self._vehicle = stage.world.sim, stage.world.sim.vehicles[BODY]
        self._autopilot, self._tuned_for = self._at_full_output(), (math.nan, False)
        self._controller = self._meant = Controller()  # The latter includes what a cut link lost.
        self._pitch, self._cut_at, self._reports = 0.0, math.inf, 0
        self._listeners: dict[Any, tuple[str, float]] = {}
        self._status: dict[str, Any] = {}
        self.order(self._controller, 0.0)
        self.inject(Faults(), 0.0)

    def hardware(self, video: str) -> dict[str, Any]:
        quirks = self.quirks
        return {
            "rov": {
                "sdk_path": str(self._folder),
                "top_camera": f"{video}/top",
                "stick_range": ACTION_PULSES,
                "output_limit": ACTION_LIMIT,
                "compass_offset": 0.0,
                "has_imu_stream": quirks.imu_stream,
                "has_dvl": quirks.dvl,
                "stops_when_cut": quirks.link_timeout is not None,
            }
        }

    def inject(self, faults: Faults, now: float) -> None:
        super().inject(faults, now)
        self._cut_at = min(self._cut_at, now) if faults.cuts("commands") else math.inf
        misbehaving = {"sdk_raises": faults.sdk_raises, "sdk_hangs": faults.sdk_hangs}
        with atomic_path(self._folder / line.SETTINGS_FILE) as partial:
            partial.write_text(json.dumps(self._ports | misbehaving))

    def hear(self, message: Message, now: float) -> None:
        if not (request := line.opened(message.data)):
            return
        call, arguments = request["call"], request["arguments"]
        if not message.is_delivered:
            if (meant := self._meant.after(call, arguments)) and meant != self._meant:
                self._meant = meant
                self.history.append((now, meant.summary() | {"call": call, "is_delivered": False}))
            return
        answer = rov_status.success(self.quirks)
        if call == "get_rov_status":
            self._listeners[message.peer] = request["stream"], now + _LISTENING
        elif call == "disconnect_rov":
            self._listeners.pop(message.peer, None)
        elif call == "set_rov_posture_original":
            self._pitch = 0.0
        elif call.startswith("get_"):
            curve = getattr(self._controller, call.split("_")[1])
            answer |= dict(zip(("curvature", "limit"), curve, strict=True))
        elif "video" in call and any(word not in _CAMERA_WORDS for word in arguments):
            answer = line.failure(f"Only these are emulated: {', '.join(_CAMERA_WORDS)}")
        elif controller := self._controller.after(call, arguments):
            self._take(controller, call, now)
        else:
            answer = line.failure(f"Invalid arguments: {arguments}")
        if "number" in request:
            self.link.send(now, line.sealed(answer | {"number": request["number"]}), message.peer)

    def command(self, orders: Controller) -> dict[str, np.ndarray]:
        quirks = self.quirks
        sticks = [orders.demand(motion, quirks) for motion in ("turn_left", "ahead", "up", "left")]
        self._pitch += _PITCH_RATE * STEP * orders.demand("nose_down", quirks)
        self._pitch = min(max(self._pitch, -_STEEPEST), _STEEPEST)
        self._tune(bool(sticks[2]) or orders.depth_button == quirks.depth_hold_value)
        self._vehicle.gains[:] = self._gains * (not orders.is_locked)
        if orders.is_locked:
            self._vehicle.restart_autopilot()
        self.lamps = (self._hull.site.rov.lamps or 1.0) * bool(orders.lights)
        return {
            "sticks": np.array([sticks]),
            "gripper": np.array([[orders.demand("open", quirks)]]),
        }

    def report(self, now: float) -> None:
        quirks, faults, readings = self.quirks, self.link.faults, self.stage.readings
        if quirks.link_timeout is not None and now - self._cut_at >= quirks.link_timeout:
            stopped: dict[str, Any] = {"is_locked": True, "pulses": Controller().pulses}
            if (controller := dataclasses.replace(self._controller, **stopped)) != self._controller:
                self._take(controller, "link_timeout", now)
        self._listeners = {peer: each for peer, each in self._listeners.items() if each[1] > now}
        is_frozen, self._reports = "status" in faults.frozen, self._reports + 1
        if not (is_frozen and self._status):
            self._status = rov_status.status(
                readings, self._controller, faults.battery, bool(self._claw), quirks
            )
        for peer, (stream, _) in self._listeners.items():
            messages = [self._status] * (stream == "status")
            if stream == "fast" and quirks.imu_stream and not is_frozen:
                messages.append(rov_status.inertial(readings, now, quirks))
                if self._reports % _STEPS_PER_NAVIGATION == 0:
                    messages.append(rov_status.navigation(readings, now, quirks))
            for message in messages:
                self.link.send(now, line.sealed(message), peer)

    def on_arrange(self) -> None:
        self._gains = self._vehicle.gains.copy()
        self._hull.pose[:, 3:] = quaternion_of(self._hull.heading, self._pitch)

    def truth(self) -> dict[str, Any]:
        roll, pitch = roll_and_pitch_of(self._hull.pose[0, 3:])
        return self._controller.summary() | {
            "pose": self._hull.pose[0].copy(),
            "velocity": self._hull.velocity[0].copy(),
            "heading": float(self._hull.heading[0]),
            "pitch": float(pitch),
            "roll": float(roll),
            "held_pitch": self._pitch,
            "opening": float(self._claw.opening[0]) if self._claw else None,
        }

    def place(self, **where: Any) -> None:
        now = {"position": self._hull.pose[0, :3], "heading": self._hull.heading[0]}
        now |= {"pitch": self._pitch, "roll": 0.0}
        for key, value in where.items():
            check_choice("argument of place", key, now)
            now[key] = check_numbers(key, value, np.shape(now[key]), -_FARTHEST, _FARTHEST)
        self._pitch = float(check_numbers("pitch", now["pitch"], low=-_STEEPEST, high=_STEEPEST))
        attitude = Rotation.from_euler("ZYX", [now["heading"], self._pitch, now["roll"]])
        self._hull.pose[0] = *now["position"], *attitude.as_quat(scalar_first=True)
        self._hull.velocity[:] = self._hull.last_velocity[:] = 0
        self._vehicle.restart_autopilot()

    def _take(self, controller: Controller, call: str, now: float) -> None:
        if controller != self._controller:
            self.history.append((now, controller.summary() | {"call": call, "is_delivered": True}))
            self.order(controller, now)
        self._controller = self._meant = controller

    def _at_full_output(self) -> Autopilot:
        """The site's autopilot says what a full action does, and the sticks go well beyond that."""
        pilot = self._hull.site.rov.autopilot
        surge, sway = self._vehicle.allocator.limits()[:2] / 2
        usual = {"yaw_rate": 0, "climb_rate": 0, "forward_thrust": surge, "lateral_thrust": sway}
        usual |= {name: rate for name in usual if (rate := getattr(pilot, name)) is not None}
        rates: dict[str, Any] = {name: rate / FULL_ACTION for name, rate in usual.items()}
        return dataclasses.replace(pilot, **rates)

    def _tune(self, controls_depth: bool) -> None:
        if self._tuned_for != (self._pitch, controls_depth):
            if controls_depth != self._tuned_for[1]:
                self._vehicle.restart_autopilot()
            bandwidth = self._autopilot.depth_bandwidth if controls_depth else _NO_HOLD
            pilot = dataclasses.replace(
                self._autopilot, pitch=self._pitch, depth_bandwidth=bandwidth
            )
            self._sim.set_autopilot(BODY, pilot)
            self._tuned_for = self._pitch, controls_depth
