"""The tracker's process."""

import contextlib
import math
import sys
import time
from pathlib import Path

import cv2
import numpy as np

from uwsim.errors import InputError
from uwsim.hardware.capture import Capture
from uwsim.hardware.device.journal import Journal
from uwsim.hardware.device.mailbox import Mailbox
from uwsim.hardware.device.parent import Parent
from uwsim.hardware.recording.layout import TRACKING
from uwsim.hardware.tracking.detection import make_detector
from uwsim.hardware.tracking.sights import Surface
from uwsim.hardware.tracking.tracker import Tracker
from uwsim.site.tracking import FixedCamera, Tracking

PERIOD = 0.02  # s between fixes.
_PICTURE_PERIOD = 0.06  # s at least. Pictures that are closer see much the same ripples.
_RECORD_PERIOD = 0.095
_STALE = 0.5  # s, of a sample.


def serve(
    parent: Parent,
    tracking: Tracking,
    surface_height: float,
    refractive_index: float,
    state: Mailbox,
    fix: Mailbox,
    folder: str | None,
) -> None:
    """Post fixes, each stamped with the time at which the ball was last pictured."""
    cv2.setNumThreads(1)
    tracker = Tracker(tracking, Surface(surface_height, refractive_index))
    sys.path.append(str(Path.cwd()))  # For the user's own detector.
    detect = make_detector(tracking)
    with contextlib.ExitStack() as stack:
        captures = {
            name: stack.enter_context(contextlib.closing(open_camera(name, camera)))
            for name, camera in tracking.cameras.items()
        }
        journal = Journal(Path(folder) / TRACKING) if folder else None
        if journal:
            stack.callback(journal.close)
        parent.send()
        felt, recorded, looked = 0, -math.inf, dict.fromkeys(captures, -math.inf)
        while True:
            start = time.monotonic()
            if (letter := state.latest()) and letter.number != felt:
                felt, news = letter.number, letter.value
                if news["readings"] and letter.time - news["sample_time"] < _STALE:
                    sticks = (news["demand"] or {}).get("sticks") or [0.0] * 4
                    tracker.feel(letter.time, news["readings"], sticks)
            due = [name for name in captures if start - looked[name] >= _PICTURE_PERIOD]
            frames = {name: frame for name in due if (frame := captures[name].next(0))}
            for name, frame in sorted(frames.items(), key=lambda each: each[1].time):
                looked[name] = frame.time
                picture = as_rgb(name, tracking.cameras[name], frame.value)
                tracker.see(name, frame.time, detect(picture))
            if found := tracker.fix(now := time.monotonic()):
                seen, value = found
                fix.post(value, seen)
                if journal and now - recorded > _RECORD_PERIOD:
                    journal.write("fix", recorded := now, seen=seen, **value)
            parent.receive(start + PERIOD - time.monotonic())


def open_camera(name: str, camera: FixedCamera) -> Capture:
    if camera.source is None:
        raise InputError(f"hardware.tracking.cameras.{name} needs a source")
    return Capture(f"{name} tracking", camera.source)


def as_rgb(name: str, camera: FixedCamera, frame: np.ndarray) -> np.ndarray:
    """Another size often means another crop of the sensor, so it is refused."""
    height, width = frame.shape[:2]
    if (lens := camera.lens) and (lens.width, lens.height) != (width, height):
        raise InputError(
            f"the tracking camera {name} gives {width} x {height} pixels, but its lens is for "
            f"{lens.width} x {lens.height}; run: uwsim calibrate camera"
        )
    return cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)
