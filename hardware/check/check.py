"""One run of a check."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from uwsim.envs.interface import CONTROL_RATE
from uwsim.hardware.check.people import Person
from uwsim.hardware.check.report import Report
from uwsim.hardware.recording import Recorder
from uwsim.hardware.rigs import Rig
from uwsim.hardware.robot import RealRobot
from uwsim.site import Site, load_site


class Check:
    """What its steps share.

    Attributes:
        site: With all that has been found so far.
        found: The same, as changes to the site file.
    """

    def __init__(self, site: Site, person: Person, recordings: Path) -> None:
        self.site, self.person, self.report = site, person, Report()
        self.found: dict[str, Any] = {}
        self._recordings = recordings

    def learn(self, *path: str, **values: Any) -> None:
        """Set these keys, under this path of the site."""
        level = self.found
        for key in path:
            level = level.setdefault(key, {})
        level |= values
        self.site = load_site(self.site, **self.found)

    @contextlib.contextmanager
    def connected(self, rig: Rig) -> Iterator[RealRobot]:
        """A driver takes its settings on connecting, so new findings need a new connection."""
        header = {
            "robot": rig.robot,
            "task": "check",
            "is_emulated": self.site.hardware.is_emulated,
        }
        header |= {"settings": {}, "action_names": []}
        self.robot = self.person.robot = RealRobot(self.site, rig, (), (8, 8))
        with contextlib.closing(Recorder(self._recordings, header)) as recorder:
            self.folder = recorder.folder
            self.robot.connect(self.folder)
            with contextlib.closing(self.robot):
                yield self.robot

    def hold(self, seconds: float, **channels: Any) -> None:
        """Keep up one command for a time."""
        self.robot.rest()
        command = {name: np.reshape(values, (1, -1)) for name, values in channels.items()}
        for _ in range(round(seconds * CONTROL_RATE)):
            self.robot.execute(command)

    def reading(self, name: str) -> np.ndarray:
        return self.robot.read()[name][0]
