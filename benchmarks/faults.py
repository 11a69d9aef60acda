"""How soon each fault brings an emulated robot to neutral, what is said, and what is recorded."""

import math
import os
import signal
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from uwsim.benchmarks.rehearsal import PATIENCE, Program, wait_for
from uwsim.hardware import Emulator, Recording
from uwsim.site import load_site

_QUIET, _ARM_PERIOD, _STUCK_AFTER = 0.3, 0.02, 2.0  # s.


class Fault(NamedTuple):
    cause: Callable[[Drill], Any]  # It may return when the fault began.
    words: str  # That the user must be told, on the screen or else in the recording.
    is_fatal: bool = False  # To the user's process.
    is_unheard: bool = False  # The link hides the driver's commands, so its log is asked instead.


class Outcome(NamedTuple):
    seconds: float  # From the fault to neutral.
    message: str
    stays_still: bool  # When the fault has gone.
    recording: Recording


def _blunder(name: str) -> Callable[[Drill], float]:
    return lambda drill: drill.program.blunder(name)


def _signal(number: int) -> Callable[[Drill], None]:
    return lambda drill: os.killpg(drill.program.process.pid or 0, number)


def _injected(**faults: Any) -> Callable[[Drill], None]:
    return lambda drill: drill.emulator.inject(**faults)


def _typed(keys: bytes) -> Callable[[Drill], None]:
    return lambda drill: drill.program.type(keys)


def _snag(drill: Drill) -> float:
    """It begins with a jerk, which is the last progress that the ROV makes."""
    began, pose = time.monotonic(), drill.emulator.truth()
    while "SafetyStop" not in drill.program.screen and time.monotonic() < began + PATIENCE:
        drill.emulator.place(position=pose["pose"][:3], heading=pose["heading"] + 0.6)
        time.sleep(0.03)
    return began + _STUCK_AFTER


def _twist(drill: Drill) -> float:
    """The fault begins as the true heading passes the limit, which counts from zero."""
    times = []
    for step in range(70):
        drill.emulator.place(heading=step / 50 * math.tau)
        times.append(time.monotonic())
        time.sleep(0.03)
    return times[50]


_SILENCE = "nothing new from the robot's readings"
_BOTH = {
    "stop()": Fault(_blunder("stop"), "stop() was called"),
    "hung policy": Fault(_blunder("hang"), "the policy hung"),
    "key": Fault(_typed(b" "), "the operator pressed Space"),
    "disconnection": Fault(_injected(disconnected=True), _SILENCE),
    "delay": Fault(_injected(delay=3), _SILENCE, is_unheard=True),
    "loss": Fault(_injected(loss=1), _SILENCE, is_unheard=True),
    "corruption": Fault(_injected(corruption=1), _SILENCE, is_unheard=True),
    "stale readings": Fault(_injected(frozen="status"), _SILENCE),
    "device process killed": Fault(
        lambda drill: os.kill(drill.program.device, signal.SIGKILL), "the device process ended"
    ),
    "close()": Fault(_blunder("close"), "the env is closed", True),
    "exception": Fault(_blunder("raise"), "the policy's own mistake", True),
    "NaN action": Fault(_blunder("nan"), "the action must be finite", True),
    "Ctrl-C": Fault(_typed(b"\x03"), "KeyboardInterrupt", True),
    "SIGTERM": Fault(_signal(signal.SIGTERM), "the user's process ended", True),
    "SIGKILL": Fault(_signal(signal.SIGKILL), "the user's process ended", True),
}
FAULTS = {
    "rov": {
        "frozen front camera": Fault(_injected(frozen="front"), "the front camera"),
        "frozen top camera": Fault(_injected(frozen="top"), "the top camera"),
        "SDK raises": Fault(_injected(sdk_raises="set_left_wave_left_right"), "raised"),
        "SDK hangs": Fault(_injected(sdk_hangs="get_rov_status"), _SILENCE),
        "too deep": Fault(lambda drill: drill.emulator.place(position=(0, 0, 0.12)), "max_depth"),
        **_BOTH,
    },
    "unattended rov": {
        "low battery": Fault(_injected(battery=15), "battery is at 15%"),
        "lost localisation": Fault(_injected(frozen="tracking"), "localisation"),
        "no progress": Fault(_snag, "no progress"),
        "tether turns": Fault(_twist, "the tether has"),
    },
    "arm": {
        "frozen scene camera": Fault(_injected(frozen="scene"), "the scene camera"),
        "hardware flag": Fault(_injected(flags="motor over-current"), "over-current"),
        "blocked joint": Fault(_injected(blocked="base"), "overload"),
        **_BOTH,
        "corruption": Fault(_injected(corruption=1), "frames are damaged", is_unheard=True),
    },
}


class Drill:
    """One emulator, and a program that is started again whenever a fault has ended it."""

    def __init__(self, rig: str, folder: Path, **safety: float) -> None:
        self.rig, self._robot = rig, rig.split()[-1]
        is_unattended = rig.startswith("unattended")
        quirks = {"tracking": True, "link_timeout": 1} if is_unattended else {"scene_scale": 0.5}
        self.emulator: Emulator = Emulator(
            "ROVGrasp" if self._robot == "rov" else "BravoGrasp", **quirks
        )
        if self._robot == "rov":  # The tether's turns count from here.
            self.emulator.place(heading=0)
        limits = {"max_depth": 0.6, "stuck_after": _STUCK_AFTER, "max_tether_turns": 1}
        limits["status_jitters"] = not is_unattended  # A snag's `place` repeats the sensors' noise.
        hardware = {"safety": safety | {"needs_console": True}, "rov": limits}
        home = {"home": list(self.emulator.site.arm.home)}
        self._site = load_site(self.emulator.site, hardware=hardware, arm=home)
        self._arguments = {"recordings": folder} | ({"unattended": True} if is_unattended else {})
        Image.new("RGB", (64, 48), "yellow").save(folder / "goal.png")
        self.program: Program = Program(self._robot, self._site, **self._arguments)

    def run(self, name: str) -> Outcome:
        fault, emulator = FAULTS[self.rig][name], self.emulator
        if self._robot == "rov":
            emulator.place(position=(0, 0, 0.55), heading=0)
        else:  # Or it would end up at a limit, where no fault has any motion to stop.
            emulator.place(angles=emulator.site.arm.home)
        if not self.program.process.is_alive():
            self.program.close()
            self.program = Program(self._robot, self._site, **self._arguments)
        time.sleep(emulator.settling_time + _QUIET)
        self.program.go()
        time.sleep(np.random.default_rng().uniform(0, 0.1))  # At any phase of the control period.
        began = time.monotonic()
        began = fault.cause(self) or began
        recording = Recording(self.program.recording)
        message = wait_for(lambda: self._told(fault, recording), lambda: self.program.screen)
        neutral = self._logged_neutral(recording) if fault.is_unheard else self._heard_neutral()
        emulator.inject()
        time.sleep(_QUIET + 3 * (name == "delay"))
        wait_for(lambda: emulator.truth()["is_neutral"])
        mended = time.monotonic()
        time.sleep(_QUIET)
        stays_still = all(entry["is_neutral"] for _, entry in emulator.history(mended))
        if name == "tether turns":  # Only a new env counts afresh.
            self.program.process.kill()
            self.program.process.join()
        return Outcome(neutral - began, message, stays_still, recording)

    def close(self) -> None:
        self.program.close()
        self.emulator.close()

    def _told(self, fault: Fault, recording: Recording) -> str:
        lines = self.program.screen.splitlines()
        if not fault.is_fatal:
            return next((line for line in lines if "SafetyStop: " in line), "")
        ends = [each["reason"] for each in recording.events() if each["event"] == "closed"]
        return "" if self.program.process.is_alive() or not ends else f"{lines[-1]}; {ends[-1]}"

    def _heard_neutral(self) -> float:
        """When the last command to move was replaced, or the arm's next target failed to come."""
        wait_for(lambda: self.emulator.history()[-1][1]["is_neutral"] or self._robot == "arm")
        times, entries = zip(*self.emulator.history(), strict=True)
        last = max(index for index, entry in enumerate(entries) if not entry["is_neutral"])
        return float(times[last + 1] if self._robot == "rov" else times[last] + _ARM_PERIOD)

    def _logged_neutral(self, recording: Recording) -> float:
        sent = recording.sent()
        moving = sent["sticks" if self._robot == "rov" else "joint_velocities"].any(axis=1)
        return float(sent["time"][np.flatnonzero(moving)[-1] + 1])


def time_to_neutral(repeats: int = 3) -> list[dict[str, Any]]:
    """With the default limits. The emulator's own clock gives the time of each command."""
    rows = []
    for rig, faults in FAULTS.items():
        with tempfile.TemporaryDirectory() as folder:
            drill = Drill(rig, Path(folder))
            for name in faults:
                outcomes = [drill.run(name) for _ in range(repeats)]
                worst = 1000 * max(each.seconds for each in outcomes)
                is_right = all(e.stays_still and faults[name].words in e.message for e in outcomes)
                rows.append({"robot": rig, "fault": name, "worst ms": worst, "told": is_right})
            drill.close()
    return rows
