"""The user's end of the device process."""

import contextlib
import subprocess
import threading
import time
from typing import Any

from uwsim.hardware.device.mailbox import Mailbox
from uwsim.hardware.errors import DeviceError
from uwsim.hardware.worker import Worker

_LOOK_PERIOD, _POLL = 0.02, 0.002  # s.


class DeviceProcess:
    """If the process dies or hangs, a new one takes its place, to halt the robot and lock it.

    Args:
        arguments: Of `device.loop.serve`.
        python: The SDK's interpreter, for a driver that imports nothing else of uwsim.

    Attributes:
        facts: What the driver learnt on connecting.
    """

    def __init__(self, arguments: dict[str, Any], python: str | None) -> None:
        self._arguments, self._python = arguments, python
        self._states: Mailbox = arguments["state"]
        self._hung_after = 2 * arguments["safety"]["stop_after"]
        self._requests, self._failure = 0, ""
        self._ending, self._sending = threading.Event(), threading.RLock()
        self.worker = self._started(None)
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()

    @property
    def state(self) -> dict[str, Any]:
        """The newest that the loop has posted; see `device.guard`."""
        letter = self._states.latest()
        assert letter is not None  # The loop posts one before it says that it is ready.
        return letter.value | ({"mode": "locked", "stop": self._failure} if self._failure else {})

    def send(self, request: str, value: Any = None) -> None:
        with self._sending:  # Any thread may stop the robot.
            self._requests += 1
            self.worker.send(
                {"number": self._requests, "request": request, "value": value}
                | {"when": time.monotonic()}
            )

    def call(self, request: str, value: Any = None) -> None:
        """Send a request, and wait until the state follows from it."""
        self.send(request, value)
        number, worker = self._requests, self.worker
        while self.state["handled"] < number and not self._failure and self.worker is worker:
            time.sleep(_POLL)

    def close(self) -> None:
        self._ending.set()
        self._watcher.join()
        self.send("close")
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.worker.process.wait(1)  # Or it would record a signal as the reason.
        self.worker.close()

    def _started(self, stop: str | None) -> Worker:
        target, arguments = "uwsim.hardware.device.loop:serve", self._arguments | {"stop": stop}
        worker = Worker("the robot's driver", target, arguments, self._python)
        try:
            self.facts: dict[str, Any] = worker.receive()
        except BaseException:
            worker.close()
            raise
        return worker

    def _watch(self) -> None:
        while not self._ending.wait(_LOOK_PERIOD):
            process: subprocess.Popen[bytes] = self.worker.process
            if process.poll() is None and self._states.age() < self._hung_after:
                continue
            self._failure = f"the device process {'hung' if process.poll() is None else 'ended'}"
            process.kill()
            self.worker.close()
            try:
                self.worker = self._started(self._failure)
            except (DeviceError, ValueError) as error:
                self._failure += f", and a new one failed: {error}. Stop the robot by hand"
                return
            self._failure = ""
