"""Keeping all that a robot senses for a while, and what that says of its link and cameras."""

import threading
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from uwsim.hardware.check.report import Report
from uwsim.hardware.robot import RealRobot

_POLL, _LISTEN = 0.005, 2.0  # s.
_THUMBNAIL = (160, 120)
_LEAST_CONTRAST = 2.0  # Grey levels.


class Watch:
    """A context, in which a thread keeps each sample, and thumbnails from these cameras."""

    def __init__(self, robot: RealRobot, cameras: Iterable[str] = ()) -> None:
        self._robot, self._ending = robot, threading.Event()
        self.samples: dict[float, dict[str, Any]] = {}
        self.frames: dict[str, dict[float, np.ndarray]] = {name: {} for name in cameras}
        self._thread = threading.Thread(target=self._keep, daemon=True)

    def __enter__(self) -> Watch:
        self._thread.start()
        return self

    def __exit__(self, *_: Any) -> None:
        self._ending.set()
        self._thread.join()

    def series(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """The times and values of a reading. The compass is unwrapped."""
        values = np.array([readings[name] for readings in self.samples.values()])
        values = np.unwrap(values, axis=0) if name == "compass" else values
        return np.array(list(self.samples)), values

    def _keep(self) -> None:
        while True:
            state = self._robot.state
            self.samples[state["sample_time"]] = state["readings"]
            for name, frames in self.frames.items():
                if (letter := self._robot.picture(name)).time not in frames:
                    small = cv2.resize(letter.value, _THUMBNAIL, interpolation=cv2.INTER_AREA)
                    frames[letter.time] = small.mean(axis=2, dtype=np.float32)
            if self._ending.wait(_POLL):
                return


def check_link_and_cameras(robot: RealRobot, report: Report, folder: Path) -> Watch:
    with Watch(robot, robot.sizes) as watch:
        time.sleep(_LISTEN)
    ended, longest = time.monotonic(), robot.site.hardware.safety.pause_after
    streams: dict[str, Any] = {"link": watch.samples, **watch.frames}
    for name, times in streams.items():
        gap = np.diff([*times, ended]).max()
        report.add(
            name if name == "link" else f"{name} camera",
            gap < longest,
            f"{(len(times) - 1) / _LISTEN:.0f} a second, longest gap {1000 * gap:.0f} ms",
            f"the robot pauses after {longest:g} s of silence (hardware.safety.pause_after)",
        )
    for name, (height, width) in robot.sizes.items():
        path, lens = folder / f"{name}.png", getattr(robot.site.cameras, name).lens
        Image.fromarray(robot.picture(name).value).save(path)
        contrast = max(frame.std() for frame in watch.frames[name].values())
        report.add(f"{name} picture", contrast > _LEAST_CONTRAST, f"{path}", "it is blank")
        fits = abs(width * lens.height / (height * lens.width) - 1) < 0.02
        sizes = f"frames are {width} x {height}, and the site's lens {lens.width} x {lens.height}"
        report.add(f"{name} lens", fits, sizes, f"run uwsim calibrate camera {name}")
    return watch
