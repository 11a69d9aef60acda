"""The user's end of the device process."""

import contextlib
import subprocess
import threading
import time
from typing import Any

from uwsim.errors import InputError
from uwsim.hardware.device.mailbox import Mailbox
from uwsim.hardware.errors import DeviceError
from uwsim.hardware.worker import Worker

_LOOK_PERIOD, _POLL, _RETRY = 0.02, 0.002, 0.2  # s.
_CLOSE_TIME, _SDK_TIME = 3.0, 30.0  # s: to halt and end, and for an SDK to connect.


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
        self._replacing = threading.Lock()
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

    def await_replacement(self) -> None:
        """If a new process is starting, until it is ready or has failed."""
        with self._replacing:
            pass

    def close(self) -> None:
        """It raises if no process could halt the robot."""
        if self._ending.is_set():
            return
        self._ending.set()
        if threading.current_thread() is not self._watcher:  # Garbage is collected on any.
            self._watcher.join()
        if not self._has_finished():
            self._replace()
            if self._failure:
                raise DeviceError(self._failure)
            self._has_finished()

    def _has_finished(self) -> bool:
        """Tell it to halt the robot and end. False if it did not live to."""
        was_alive = not self._failure and self.worker.process.poll() is None
        self.send("close")
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.worker.process.wait(_CLOSE_TIME)
        if has_finished := was_alive and self.worker.process.returncode == 0:
            self.worker.close()
        return has_finished

    def _started(self, stop: str | None) -> Worker:
        target, arguments = "uwsim.hardware.device.loop:serve", self._arguments | {"stop": stop}
        worker = Worker("the robot's driver", target, arguments, self._python)
        try:
            self.facts: dict[str, Any] = worker.receive(*[_SDK_TIME] * bool(self._python))
        except BaseException:
            worker.close()
            raise
        return worker

    def _watch(self) -> None:
        """It never gives up, as a link that comes back may find the robot still moving."""
        while not self._ending.wait(_LOOK_PERIOD):
            is_silent = self._states.age() > self._hung_after
            if self._failure or is_silent or self.worker.process.poll() is not None:
                self._replace()

    def _replace(self) -> None:
        process = self.worker.process
        cause = f"the device process {'hung' if process.poll() is None else 'ended'}"
        try:
            with self._replacing:
                self._failure = self._failure or cause
                process.kill()
                self.worker.close()
                self.worker, self._failure = self._started(cause), ""
        except (DeviceError, InputError) as error:
            self._failure = f"{cause}, and a new one failed: {error}; stop the robot by hand"
            self._ending.wait(_RETRY)
