"""The emulator's process. Threads keep time and film, so that no request holds up the robot."""

import concurrent.futures
import dataclasses
import gc
import pickle
import select
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from uwsim.envs.task import Task
from uwsim.errors import InputError
from uwsim.hardware.device.mailbox import Mailbox
from uwsim.hardware.device.parent import Parent
from uwsim.hardware.emulators.device import Device
from uwsim.hardware.emulators.faults import Faults
from uwsim.hardware.emulators.filming import Crew
from uwsim.hardware.emulators.quirks import draw_quirks, true_site
from uwsim.hardware.emulators.rov import Rov
from uwsim.hardware.emulators.stage import STEP, Stage, is_rov_task
from uwsim.hardware.emulators.video import VideoServer
from uwsim.site import Site

_MOST_BEHIND = 0.25  # s. Time that a starved process has lost beyond this is skipped.


def serve(
    parent: Parent, paths: list[str], setup: bytes, seed: int, quirks: dict, verdict: Mailbox
) -> None:
    """`setup` is the pickled task, site and settings, which may need the user's import `paths`."""
    sys.path += paths
    with tempfile.TemporaryDirectory(prefix="uwsim-emulator-") as folder:
        task, site, settings = pickle.loads(setup)
        service = Service(task, site, settings, seed, quirks, verdict, Path(folder))
        gc.freeze()  # A full collection of what is loaded by now would stall the clock.
        jobs = list(map(_in_thread, service.jobs))
        parent.send((service.device.quirks, service.hardware))
        while True:
            for number, name, arguments in parent.receive(0.1):
                try:
                    parent.send((number, getattr(service, name)(*arguments)))
                except InputError as mistake:
                    parent.send((number, mistake))
            for job in jobs:
                if job.done():
                    job.result()


def _in_thread(work: Callable[[], None]) -> concurrent.futures.Future[None]:
    return concurrent.futures.ThreadPoolExecutor(1).submit(work)


class Service:
    """Its public methods answer those of `Emulator`."""

    def __init__(
        self,
        task: type[Task],
        site: Site,
        settings: Any,
        seed: int,
        given: Mapping[str, Any],
        verdict: Mailbox,
        folder: Path,
    ) -> None:
        is_rov = is_rov_task(task, site, settings)
        sensors = task.sensors(site, dataclasses.replace(settings, obs_mode="sensors"))
        quirks = draw_quirks(site, is_rov, sensors, seed, given)
        self.stage = stage = Stage(task, true_site(site, quirks), settings, quirks, seed, verdict)
        server = VideoServer()
        self.device: Device
        if is_rov:
            self.device = Rov(stage, folder, server.server_port)
        else:
            from uwsim.hardware.emulators.bravo import Arm  # Its codec needs the hardware extra.

            self.device = Arm(stage)
        stage.reset(seed, {})
        for _ in range(5):  # As far as a verdict, to load the kernels.
            self.device.step(time.monotonic())
        self.device.report(time.monotonic())
        crew = Crew(self.device, server)
        self.hardware = self.device.hardware(server.address) | crew.hardware
        self.jobs = self._keep_time, crew.run, server.serve_forever
        self._time = time.monotonic()

    def inject(self, faults: Faults) -> None:
        with self.stage.lock:
            self.device.inject(faults, time.monotonic())

    def reset(self, seed: int | None, options: Mapping[str, Any]) -> int:
        with self.stage.scenery, self.stage.lock:
            self.stage.reset(seed, options)
            return self.stage.episode

    def place(self, where: dict[str, Any]) -> None:
        with self.stage.lock:
            self.device.place(**where)
            self.stage.forget()

    def goal(self) -> dict[str, Any]:
        with self.stage.lock:
            return self.stage.goal()

    def goal_image(self, size: tuple[int, int]) -> Any:
        return self.stage.goal_image(size)

    def truth(self) -> dict[str, Any]:
        with self.stage.lock:
            return {"time": self._time} | self.device.truth()

    def history(self, since: float) -> list[tuple[float, dict[str, Any]]]:
        with self.stage.lock:
            return [entry for entry in self.device.history if entry[0] >= since]

    def _keep_time(self) -> None:
        device, link = self.device, self.device.link
        while True:
            wait = min(self._time + STEP, link.next_due) - time.monotonic()
            select.select([link.port.descriptor], [], [], max(wait, 0))
            with self.stage.lock:
                now = time.monotonic()
                for message in link.receive(now):
                    device.hear(message, now)
                self._time = max(self._time, now - _MOST_BEHIND)
                if self._time + STEP <= now:
                    while self._time + STEP <= now:
                        self._time += STEP
                        device.step(self._time)
                    device.report(now)
                link.flush(now)
