"""A QYSEA FIFISH, through the calls of its SDK that are known to work on a real vehicle."""

import importlib
import math
import sys
import time
import types
from collections.abc import Sequence
from typing import Any

from uwsim.hardware.device.driver import Demand, Sample, Sent
from uwsim.hardware.device.mailbox import Mailbox
from uwsim.hardware.device.parent import Fault
from uwsim.hardware.device.pitch import PitchTrim
from uwsim.hardware.device.qysea_streams import Imu, Status, Stream, Video
from uwsim.hardware.device.rov_limits import RovLimits, clip

_MODULES = "QY_Rov_Manage", "QY_RovController_Manage", "QY_Camera_Manage"
_MODE, _CENTER, _FULL, _UNLOCKED, _LOCKED = "UAV_USA", 1500, 500, 0, 1
# In that mode: each channel's setter, and the sign of our positive direction.
_CHANNELS = {
    "yaw": ("set_left_joystick_left_right", -1),
    "forward": ("set_right_joystick_up_down", 1),
    "vertical": ("set_left_joystick_up_down", 1),
    "lateral": ("set_right_joystick_left_right", -1),
    "pitch_wheel": ("set_left_wave_left_right", -1),  # Nose down.
    "claw": ("set_right_wave_left_right", 1),  # Open.
}
_RESEND, _DEPTH_ERROR = 0.1, 0.25  # s, and m.
_CONNECT_TIME, _SWITCH_TIME = 10.0, 1.5  # s.
# What the switches must read while it is enabled, if the vehicle reports them.
_SWITCHES = {
    "RC_Lock": ("unlock", "unlock it only through enable()"),
    "Rov_Operation_Mode": (_MODE, "the sticks would move the wrong axes"),
    "Rov_Ctrl_Mode": ("A", "set the controller's mode switch to A"),
    "Depth_Keeping": ("ON", "uwsim check finds the right depth_hold_value"),
}


class QyseaDriver:
    """A `Driver`. Beside sticks and gripper, a demand may have "lights" and "pitch_wheel".

    Args:
        settings: The fields of `site.hardware.RealRov`.
        frames: For the front camera's.
        pitch: To set on unlocking, rad. None leaves the attitude and depth hold unverified.
        floor_depth: m.
        limits: The arguments of `RovLimits`.
    """

    period = 0.02

    def __init__(
        self,
        settings: dict[str, Any],
        frames: Mailbox,
        pitch: float | None,
        floor_depth: float,
        limits: dict[str, Any],
    ) -> None:
        self._settings, self._pitch, self._floor_depth = settings, pitch, floor_depth
        sdk = _import_sdk(settings["sdk_path"])
        self._sticks = sdk.QY_RovController_Manage.QYRovControllerManage()
        self._pulses: dict[str, tuple[float, int]] = {}
        self._lights: int | None = None
        self._streams: list[Stream] = []
        self._is_halted, self._switches_were_right = False, 0.0
        self.facts: dict[str, Any] = {"python": sys.version.split()[0]}
        try:
            self._connect(sdk, frames)
        except Exception as error:
            raise Fault(f"cannot connect to the ROV: {error}") from None
        self._limits = RovLimits(settings, **limits)
        self._trim: PitchTrim | None = None

    def sample(self) -> Sample:
        when, (readings, status) = self._streams[0].latest["status"]
        readings = dict(readings)
        for stream in self._streams[2:]:
            for name, (arrived, values) in stream.latest.items():
                readings[name], when = values, min(when, arrived)
        if "dvl" in readings:  # The SDK gives no altitude, so the floor is taken as flat.
            readings["altitude"] = [self._floor_depth - readings["pressure"][0]]
        errors = [stream.error for stream in self._streams if stream.error and stream.is_silent]
        turns = self._limits.count_turns(readings["compass"][0])
        return Sample(when, readings, {**status, "turns": turns, "error": next(iter(errors), None)})

    def unlock(self, sample: Sample) -> None:
        if self._is_halted:  # Otherwise this could undo a lock that the vehicle has set itself.
            self._check_depth(sample.readings["pressure"][0])
            self._limits.start(sample)
            self._sticks.set_remote_control_status("ON")
            self._center()
            self._sticks.set_rc_lock_button(_UNLOCKED)
            self._sticks.set_keep_depth_button(self._settings["depth_hold_value"])
            self._is_halted, self._switches_were_right = False, time.monotonic()
        self._trim = None if self._pitch is None else PitchTrim(self._pitch, sample)

    def drive(self, demand: Demand, sample: Sample) -> Sent:
        is_ready = self._check_switches(sample)
        demand = demand if is_ready else {}
        wheel = demand.get("pitch_wheel", [0.0])[0]
        if self._trim:
            wheel = self._trim.wheel(sample) if is_ready else 0.0
            is_ready = is_ready and self._trim.is_set
        sticks, limits = self._limits.applied(demand.get("sticks"), sample)
        claw = demand.get("gripper", [0.0])[0]
        for name, value in zip(_CHANNELS, [*sticks, wheel, claw], strict=True):
            self._set(name, value)
        if "lights" in demand and (lights := int(demand["lights"][0])) != self._lights:
            self._sticks.set_right_switch(lights)
            self._lights = lights
        return Sent({"sticks": sticks, "gripper": [claw]}, limits, is_ready)

    def piloted(self, axes: Sequence[float]) -> Demand:
        return {"sticks": axes[:4]}

    def halt(self) -> None:
        was_halted, self._is_halted = self._is_halted, True
        try:
            self._center()
        finally:
            self._sticks.set_rc_lock_button(_LOCKED)
        # The SDK's setters do not tell of failure, so only the status can.
        latest, now = self._streams[0].latest if self._streams else {}, time.monotonic()
        when, (_, status) = latest.get("status", (0.0, ({}, {"switches": {}})))
        is_unlocked = (
            status["switches"].get("RC_Lock") == "unlock" and now - when < _SWITCH_TIME / 3
        )
        if not (was_halted and is_unlocked):
            self._switches_were_right = now
        elif now - self._switches_were_right > _SWITCH_TIME:
            raise Fault("the ROV does not lock, and may be moving; cut its power")

    def close(self) -> None:
        self._sticks.set_remote_control_status("OFF")
        for stream in self._streams:
            stream.close()

    def _connect(self, sdk: Any, frames: Mailbox) -> None:
        """The halt comes first, as a process that died may have left the vehicle moving."""
        self._sticks.set_remote_control_status("ON")
        self.halt()
        try:
            parameters, limit = (
                sdk.QY_Rov_Manage.QYRovParameterManage(),
                self._settings["output_limit"],
            )
            parameters.set_rov_controller_operation(_MODE)
            parameters.set_throttle_curvature_and_limit(0, limit)
            parameters.set_rotate_curvature_and_limit(0, limit)
            self.facts["output_limits"] = [  # Their form is not known.
                str(parameters.get_throttle_curvature_and_limit()),
                str(parameters.get_rotate_curvature_and_limit()),
            ]
            parameters.set_rov_posture_original()
            self._streams += Status(sdk, self._settings), Video(sdk, self._settings, frames)
            wanted = {"status": self._streams[0], "video": self._streams[1]}
            if self._settings["has_imu_stream"]:
                self._streams.append(Imu(sdk, self._settings))
                parts = ["gyro"] + ["dvl"] * self._settings["has_dvl"]
                wanted.update(dict.fromkeys(parts, self._streams[2]))
            deadline = time.monotonic() + _CONNECT_TIME
            for part, stream in wanted.items():
                while part not in stream.latest:
                    if time.monotonic() > deadline:
                        raise TimeoutError(stream.error or f"no {part} in {_CONNECT_TIME:g} s")
                    self.halt()
                    time.sleep(self.period)
        except BaseException:
            self.close()  # So that the hand controller works again.
            raise

    def _check_depth(self, depth: float) -> None:
        """The limits rely on it, and until it is zeroed it may be a metre out."""
        deepest = max(self._floor_depth, self._settings["max_depth"])
        if self._pitch is not None and abs(depth - clip(depth, 0, deepest)) > _DEPTH_ERROR:
            raise Fault(
                f"the ROV's depth reads {depth:.2f} m, in {deepest:g} m of water; set pool.depth "
                "in the site file, and run uwsim check to zero it"
            )

    def _check_switches(self, sample: Sample) -> bool:
        """Whether they are right. They may take a moment to follow a command."""
        read = sample.status["switches"]
        for name, (wanted, advice) in _SWITCHES.items():
            if read.get(name, wanted) != wanted and (self._trim or name != "Depth_Keeping"):
                if time.monotonic() - self._switches_were_right > _SWITCH_TIME:
                    raise Fault(f"the ROV's {name} is {read[name]}, not {wanted}; {advice}")
                return False
        self._switches_were_right = time.monotonic()
        return True

    def _center(self) -> None:
        """A setter that raises must not keep the others from being centred."""
        self._pulses.clear()
        errors = []
        for name in _CHANNELS:
            try:
                self._set(name, 0.0)
            except Exception as error:
                errors.append(error)
        if errors:
            raise errors[0]

    def _set(self, name: str, value: float) -> None:
        (setter, sign), settings = _CHANNELS[name], self._settings
        value = clip(value, -1, 1) * sign * (-1 if name in settings["flipped"] else 1)
        if abs(value) <= 1e-3:
            offset = 0.0
        elif name == "claw":
            offset = _FULL * value
        else:
            share = settings["dead_band"] + (1 - settings["dead_band"]) * abs(value)
            offset = math.copysign(settings["stick_range"] * share, value)
        pulse, now = _CENTER + round(offset), time.monotonic()
        when, last = self._pulses.get(name, (0.0, None))
        if pulse != last or now - when > _RESEND:
            getattr(self._sticks, setter)(pulse)
            self._pulses[name] = now, pulse


def _import_sdk(folder: str | None) -> Any:
    if folder:
        sys.path.insert(0, folder)
    try:
        modules = {name: importlib.import_module(f"qysea.sdk.manage.{name}") for name in _MODULES}
    except ImportError as error:
        raise Fault(
            f"{sys.executable} cannot import QYSEA's SDK ({error}); set hardware.rov.sdk_path to "
            "the folder that holds qysea and sdk_python to a Python 3.10, or pass emulate=True"
        ) from None
    return types.SimpleNamespace(**modules)
