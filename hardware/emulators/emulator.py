"""Starting an emulator, and working it from outside."""

import os
import sys
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import cloudpickle
import numpy as np

from uwsim.envs.ids import task_class
from uwsim.envs.task import Settings, Task
from uwsim.errors import InputError, check_numbers, check_whole
from uwsim.hardware.device.mailbox import Mailbox
from uwsim.hardware.emulators import site_keys
from uwsim.hardware.emulators.faults import Faults
from uwsim.hardware.emulators.quirks import Quirks
from uwsim.hardware.errors import DeviceError
from uwsim.hardware.worker import Worker
from uwsim.settings import updated
from uwsim.site import Site, load_site

_PASSING_ON = 0.1  # s, for a driver to read a picture.


class Emulator:
    """A task's robot and world in a process of their own, behind the real robot's interface.

    It listens on loopback only, and ends with this process.

    Args:
        task: A registered task's name, or a `Task` class.
        site: A `Site`, or a site file.
        settings: The task's `SETTINGS`, or a mapping of them.
        seed: Of the quirks, the sensors' errors, the link's faults and the first episode.
        quirks: See `Quirks`.

    Attributes:
        site: The given one, with its `hardware` pointing here. It does not know the quirks.
        hardware: Those changes.
        quirks, faults: Those in force.
        verdict: Posted every 0.1 s: "episode", its first "success", "failure" or "aborted", and
            "totals", the sums of the referee's reward terms.
    """

    def __init__(
        self,
        task: str | type[Task] = "ROVGrasp",
        site: Site | str | os.PathLike[str] | None = None,
        settings: Settings | Mapping[str, Any] | None = None,
        seed: int = 0,
        **quirks: Any,
    ) -> None:
        self.task = kind = task if isinstance(task, type) else task_class(str(task))
        given = load_site(site, kind.site_defaults())
        self._site_file = (
            None if isinstance(site, Site | None) else Path(site).expanduser().absolute()
        )
        checked = updated(kind.SETTINGS(), settings or {}, "settings")
        updated(Quirks(), quirks, "emulator")  # A mistake need not wait for the process.
        arguments = {
            "seed": check_whole("seed", seed, 0),
            "quirks": quirks,
            "paths": sys.path,
            "setup": cloudpickle.dumps((kind, given, checked)),  # A script's task goes whole.
        }
        self.verdict, self.faults = Mailbox(), Faults()
        self._lock, self._requests, self._is_closed = threading.Lock(), 0, False
        target = "uwsim.hardware.emulators.service:serve"
        self._worker = Worker("the emulator", target, arguments | {"verdict": self.verdict})
        try:
            self.quirks: Quirks
            self.quirks, own = self._worker.receive()
            self.hardware = site_keys.hardware_keys(own)
            self.site = self.pointed_at(given)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._is_closed = True
        self._worker.close()
        self.verdict.close()

    @property
    def settling_time(self) -> float:
        """After a `reset` or a `place`, until every stream has brought the change, s."""
        return 2 / self.quirks.frame_rate + self.faults.delay + _PASSING_ON

    def pointed_at(self, site: Site) -> Site:
        """That site with `hardware`, which leaves nothing in it that reaches a real robot."""
        return load_site(site, hardware=self.hardware | {"safety": {"needs_console": False}})

    def write_site(self, path: str | os.PathLike[str]) -> None:
        """A site file that points here, with the keys of the file that it was given, if any."""
        changes: dict[str, Any] = {"hardware": self.hardware}
        if self.site.hardware.arm.address:
            changes["arm"] = {"home": list(self.site.arm.home)}
        site_keys.write_site(Path(path).expanduser(), self._site_file, changes)

    def inject(self, **faults: Any) -> None:
        """Replace the faults in force by these; see `Faults`. With none, all is well again."""
        checked = updated(Faults(), faults, "fault")
        self._ask("inject", checked)
        self.faults = checked

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> int:
        """Set up the episode that a simulated env would, and return its number.

        The ROV goes to its start at the pitch that it holds. The arm stays where it is.
        """
        if not isinstance(options, Mapping | None):
            raise InputError(f"options must be a mapping, not {options!r}")
        seed = None if seed is None else check_whole("seed", seed, 0)
        return int(self._ask("reset", seed, dict(options or {})))

    def place(self, **where: Any) -> None:
        """At rest: the ROV's position, heading, pitch and roll, or the arm's angles and opening."""
        self._ask("place", where)

    def goal(self) -> dict[str, np.ndarray]:
        """The referee's, with no axis of worlds."""
        return dict(self._ask("goal"))

    def goal_image(self, size: int | tuple[int, int] = 112) -> np.ndarray:
        """(H, W, 3) uint8 RGB, for a side or (height, width)."""
        return np.asarray(self._ask("goal_image", Settings(image_size=size).image_size))

    def truth(self) -> dict[str, Any]:
        """The robot's real state at "time", in the simulator's units."""
        return dict(self._ask("truth"))

    def history(self, since: float = 0.0) -> list[tuple[float, dict[str, Any]]]:
        """Each change in what was commanded, as it arrived, from this `time.monotonic` on."""
        return list(self._ask("history", float(check_numbers("since", since))))

    def _ask(self, name: str, *arguments: Any) -> Any:
        if self._is_closed:
            raise DeviceError("the emulator is closed")
        with self._lock:
            self._requests += 1
            self._worker.send((self._requests, name, arguments))
            number, answer = self._worker.receive()
            while number != self._requests:  # Ctrl-C left an earlier answer unread.
                number, answer = self._worker.receive()
        if isinstance(answer, InputError):
            raise answer
        return answer
