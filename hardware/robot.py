"""A real robot behind the `Robot` interface, with the processes that serve it."""

import contextlib
import dataclasses
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from uwsim.envs.interface import CONTROL_RATE, Command, Readings
from uwsim.errors import InputError
from uwsim.hardware.console.terminal import lent_terminal
from uwsim.hardware.device.mailbox import PICTURE, Letter, Mailbox
from uwsim.hardware.device_process import DeviceProcess
from uwsim.hardware.errors import DeviceError, SafetyStop
from uwsim.hardware.rigs import Rig
from uwsim.hardware.worker import Worker, mailboxes
from uwsim.site import Site

PERIOD = 1 / CONTROL_RATE
_POLL, _DEAF = 0.02, 0.4  # s.


class RealRobot:
    """`look` gives those of the rig's cameras that are in `cameras`, at `image_size`.

    Attributes:
        deadline: When the last control period was due to end, by `time.monotonic`.
        overrun: How late its command was for that period, s.
        times: When the last "command" left, and the last "sensor" readings and each camera's last
            picture arrived.
        sizes: By camera, the (height, width) of its frames.
    """

    def __init__(self, site: Site, rig: Rig, cameras: Sequence[str], image_size: Any) -> None:
        self.site, self.rig, self._observed, self._image_size = site, rig, cameras, image_size
        self.deadline: float | None = None
        self.overrun, self.is_closed = 0.0, True
        self.times: dict[str, float] = {}
        self._pictures = {name: Mailbox(PICTURE) for name in rig.sources}
        self._originals = {name: Mailbox(PICTURE) for name in rig.sources}
        self._pilot, self._lights = Mailbox(), [float(site.rov.lamps > 0)]
        self._workers: list[Worker] = []

    def connect(self, folder: Path) -> None:
        """Start the processes, which lock the robot and record into this folder."""
        with contextlib.ExitStack() as stack:
            self._start(stack, str(folder))
            self._stack, self.is_closed = stack.pop_all(), False

    @property
    def state(self) -> dict[str, Any]:
        """Its mode, why it stopped, what it was last sent, its readings and its status."""
        self._check_open()
        return self.device.state

    @property
    def facts(self) -> dict[str, Any]:
        return self.device.facts

    @property
    def is_enabled(self) -> bool:
        return self.state["mode"] != "locked"

    @property
    def consoles(self) -> list[str]:
        """Of "keyboard" and "gamepad", those that are there."""
        return list(self._latest(self._pilot).value["devices"])

    def enable(self) -> None:
        self._check_open()
        for worker in self._workers:
            worker.check()
        needs_console = self.site.hardware.safety.needs_console and not self.rig.is_unattended
        if needs_console and not self.consoles:
            raise InputError(
                "nothing could stop the robot: run from a terminal or plug in a gamepad; with an "
                "emergency stop of your own, set hardware.safety.needs_console to false"
            )
        self.device.await_replacement()
        self._get_ready("enable")

    def settle(self) -> None:
        """Set an ROV's pitch again."""
        self._get_ready("settle")

    def stop(self, reason: str = "stop() was called") -> None:
        if not self.is_closed:
            self.device.call("stop", reason)

    @contextlib.contextmanager
    def stopping_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self.stop(str(error) or type(error).__name__)
            raise

    def check_enabled(self) -> None:
        if (state := self.state)["mode"] != "locked":
            return
        if not state["stop"]:
            raise SafetyStop("the motors are locked; call enable() when it is safe to move")
        reasons = [state["stop"]]
        if time.monotonic() - state["sample_time"] > self.site.hardware.safety.pause_after:
            reasons.append("the stop may not have reached the robot, so look at it")
        for worker in self._workers:
            try:
                worker.check()
            except DeviceError as error:
                reasons.append(str(error))
        raise SafetyStop(f"stopped: {'; '.join(reasons)}. It stays locked until enable()")

    def execute(self, command: Command) -> None:
        """Periods follow one another on the clock, so the policy's time is part of each."""
        demand = {channel: rows[0].tolist() for channel, rows in command.items()}
        if not all(np.isfinite(rows).all() for rows in command.values()):
            raise InputError(f"a command must be finite, not {demand}")
        self._check_open()
        self.device.send("command", demand | {"lights": self._lights})
        self.times["command"] = now = time.monotonic()
        self.check_enabled()
        due = (self.deadline or now) + PERIOD
        # A command that has missed its period still gets half of one, or it would never act.
        self.overrun, self.deadline = max(now - due, 0.0), now + PERIOD / 2 if now > due else due
        time.sleep(max(self.deadline - time.monotonic(), 0))
        self.check_enabled()

    def rest(self) -> None:
        """Go to neutral now, and begin the clock afresh at the next command."""
        self.device.send("command", {"lights": self._lights})
        self.deadline = None

    def set_lights(self, is_on: bool) -> None:
        """It takes effect with the next command."""
        self._lights = [float(bool(is_on))]

    def read(self) -> Readings:
        state = self.state
        self.times["sensor"] = state["sample_time"]
        return {name: np.array([values]) for name, values in state["readings"].items()}

    def look(self) -> dict[str, np.ndarray]:
        letters = {name: self._latest(self._pictures[name]) for name in self._observed}
        self.times |= {name: letter.time for name, letter in letters.items()}
        return {name: letter.value[None] for name, letter in letters.items()}

    def picture(self, camera: str) -> Letter:
        """Its newest frame, at full size."""
        return self._latest(self._originals[camera])

    def fix(self) -> Letter | None:
        """From external tracking. It is for referees and people, never for the policy."""
        return self.rig.fix.latest() if self.rig.fix else None

    def answers(self) -> tuple[int, bool]:
        """How often the operator has pressed yes or no, and which last."""
        pilot = self._latest(self._pilot).value
        return pilot["answers"], pilot["answer"]

    def ask(self, question: str) -> bool:
        """Wait at neutral for the operator's yes or no. They may take over meanwhile."""
        if not self.consoles:
            raise InputError(f"there is no terminal or gamepad to ask the operator: {question}")
        self.rest()
        was_enabled = self.is_enabled
        self.device.call("ask", True)
        try:
            time.sleep(_DEAF)  # A key that is held, or typed ahead, must not answer it.
            before = self.answers()[0]
            print(f"{question} [y/n]", file=sys.stderr, flush=True)
            while self.answers()[0] == before:
                time.sleep(_POLL)
                self._workers[0].check()
                if was_enabled:
                    self.check_enabled()
        finally:
            self.device.send("ask", False)
        return self.answers()[1]

    def close(self) -> None:
        if not self.is_closed:
            self.is_closed = True
            self._stack.close()

    def _start(self, stack: contextlib.ExitStack, folder: str) -> None:
        rig, site, state = self.rig, self.site, Mailbox()

        def start(name: str, module: str, arguments: Any, files: Sequence[int] = ()) -> Worker:
            worker = Worker(name, f"uwsim.hardware.{module}:serve", arguments, descriptors=files)
            stack.callback(worker.close)
            self._workers.append(worker)
            return worker

        feeds = {f"the {name} camera": box for name, box in self._pictures.items()}
        feeds["the console"] = self._pilot
        if rig.is_unattended and rig.fix:
            feeds["localisation"] = rig.fix
        for box in (state, self._pilot, *self._pictures.values(), *self._originals.values()):
            stack.callback(box.close)
        for box in mailboxes(rig.settings):
            stack.callback(box.close)
        terminal = stack.enter_context(lent_terminal())
        console = {"terminal": terminal, "robot": rig.robot, "state": state, "pilot": self._pilot}
        start("the console", "console", console, [terminal] if terminal else [])
        loop = {"driver": rig.driver, "settings": rig.settings, "folder": folder, "state": state}
        loop |= {"name": rig.name, "pilot": self._pilot, "feeds": feeds}
        loop["allowances"] = {"localisation": site.hardware.tracking.latency}
        loop["safety"] = dataclasses.asdict(site.hardware.safety)
        self.device = DeviceProcess(loop, rig.python)
        stack.callback(self.device.close)
        if rig.fix:
            water = {"surface_height": site.surface_height}
            water["refractive_index"] = site.water.refractive_index
            boxes = {"state": state, "fix": rig.fix, "folder": folder}
            tracking = {"tracking": site.hardware.tracking}
            start("the tracker", "tracking.service", tracking | water | boxes)
        if rig.sources:
            boxes = {"pictures": self._pictures, "originals": self._originals, "folder": folder}
            cameras = {"sources": rig.sources, "size": self._image_size}
            start("the cameras", "cameras", cameras | boxes)
        stack.callback(self.device.close)  # Again, so that the robot stops before all else.
        replies = [worker.receive() for worker in self._workers]
        self.sizes: dict[str, tuple[int, int]] = replies[-1] if rig.sources else {}

    def _get_ready(self, request: str) -> None:
        with self.stopping_on_error():
            self.device.call(request)
            while self.state["mode"] == "enabling":
                time.sleep(_POLL)
            self.check_enabled()
            self.rest()

    def _latest(self, box: Mailbox) -> Letter:
        self._check_open()
        while (letter := box.latest()) is None:  # Its worker has only just said that it is ready.
            time.sleep(_POLL)
        return letter

    def _check_open(self) -> None:
        if self.is_closed:
            raise DeviceError("the env is closed")
