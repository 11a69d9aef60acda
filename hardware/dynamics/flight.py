"""Flying the manoeuvre in a real env, and reading it back from the recording."""

import dataclasses
import json
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from uwsim.errors import InputError
from uwsim.hardware.dynamics.manoeuvre import Manoeuvre
from uwsim.hardware.dynamics.run import Run, Series
from uwsim.hardware.errors import DeviceError
from uwsim.hardware.recording import Recording
from uwsim.io.atomic import atomic_path
from uwsim.site.real_rov import RealRov

if TYPE_CHECKING:
    from uwsim.hardware.rov_env import RealROVEnv

MARK, FORMAT_VERSION = "manoeuvre.json", 1
# A fit holds only for the values that these had, as they change what a stick does.
SCALING = ("stick_range", "output_limit", "flipped")
_STALE = 0.5  # s since the tracker saw the vehicle.
_FIRST_FIX_TIME = 10.0  # s.
_LEAST_TRACKED = 0.5  # Of the run.


def fly(env: RealROVEnv, seed: int = 0, watch: Callable[[Any], Iterable[Any]] = iter) -> None:
    """Unlock the vehicle, fly the manoeuvre and lock it again. `watch` may show the progress."""
    robot, is_tracked = env.robot, bool(env.site.hardware.tracking.cameras)

    def locate() -> Mapping[str, Any] | None:
        fix = robot.fix()
        return fix.value if fix and time.monotonic() - fix.time < _STALE else None

    manoeuvre = Manoeuvre(robot, env.site, seed, locate if is_tracked else None)
    env.enable()
    with robot.stopping_on_error():
        deadline = time.monotonic() + _FIRST_FIX_TIME
        while is_tracked and locate() is None:
            if time.monotonic() > deadline:
                raise DeviceError("the tracking cameras do not find the ROV; see uwsim check")
            robot.execute({"sticks": np.zeros((1, 4))})
        wire = dataclasses.asdict(env.site.hardware.rov)
        mark = {
            "format_version": FORMAT_VERSION,
            "start": time.monotonic(),
            "is_tracked": is_tracked,
            "wire": {key: wire[key] for key in (*SCALING, "dead_band", "compass_offset")},
        }
        with atomic_path(env.recording / MARK) as partial:
            partial.write_text(json.dumps(mark, indent=1))
        for _ in watch(manoeuvre):
            pass
    robot.stop("the manoeuvre is over")


def read_run(folder: Path) -> Run:
    """From the manoeuvre's start until the vehicle was locked."""
    with Recording(folder) as recording:
        start, is_tracked, wire = _read_mark(recording.folder)
        sent, samples, fixes = recording.sent(), recording.samples(), recording.fixes()
        stops = [each["time"] for each in recording.events() if each["time"] > start]
        is_emulated = recording.header["is_emulated"]
    if "sticks" not in sent or "compass" not in samples:
        raise InputError(f"the recording {folder} has no commands or readings of an ROV")
    end = min([*stops, samples["time"][-1]])

    def series(times: np.ndarray, values: np.ndarray) -> Series:
        kept = (times > start) & (times < end) & np.isfinite(values).all(axis=1)
        return Series(times[kept] - start, values[kept])

    # A policy finds each reading half an interval old, and that is part of its latency.
    found = samples["time"] + np.median(np.diff(samples["time"])) / 2
    signals = {
        "heading": series(found, np.unwrap(samples["compass"], axis=0)),
        "depth": series(found, samples["pressure"]),
    }
    moments, sticks = series(sent["time"], sent["sticks"])
    sticks = np.r_[np.zeros((1, 4)), sticks, np.zeros((1, 4))]
    faults = []
    if (taken := series(sent["time"], sent["is_manual"][:, None])).values.any():
        faults.append(f"someone took over at {taken.time[taken.values.argmax()]:.0f} s")
    if is_tracked:
        is_seen = fixes["time"] - fixes["seen"] < _STALE if "seen" in fixes else np.zeros(0, bool)
        positions = fixes.get("position", np.zeros((0, 3)))[is_seen, :2]
        track = series(fixes.get("time", np.zeros(0))[is_seen], positions)
        tracked = np.minimum(np.diff(track.time), _STALE).sum()
        if tracked > _LEAST_TRACKED * (end - start):
            signals["position"] = track
        else:
            faults.append(f"the tracker saw the ROV for only {tracked:.0f} s")
    commands = Series(np.r_[0, moments, end - start], sticks)
    return Run(commands, signals, wire, is_emulated, tuple(faults))


def _read_mark(folder: Path) -> tuple[float, bool, RealRov]:
    path = folder / MARK
    if not path.is_file():
        raise InputError(f"{folder} has no {MARK}, so uwsim calibrate dynamics did not fly it")
    try:
        mark = json.loads(path.read_bytes())
        if (version := mark["format_version"]) == FORMAT_VERSION:
            return float(mark["start"]), mark["is_tracked"], RealRov(**mark["wire"])
    except ValueError, KeyError, TypeError:
        raise InputError(f"{path} is damaged") from None
    raise InputError(f"{path} has format version {version}, and this uwsim reads {FORMAT_VERSION}")
