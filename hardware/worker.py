"""Running a function in a process of its own."""

import contextlib
import socket
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from uwsim.errors import InputError
from uwsim.hardware.device.mailbox import Mailbox
from uwsim.hardware.errors import DeviceError

_LAUNCH = Path(__file__).with_name("device") / "launch.py"
_START_TIME = 300.0  # s. A first run compiles kernels.
_CLOSE_TIME = 5.0


class Worker:
    """Calls `target(parent, **arguments)`; see `device.parent.Parent`. It ends with this process.

    It has a session of its own, so Ctrl-C or a kill of the whole job leaves it time to clean up.

    Args:
        name: For messages, such as "the top camera".
        target: "module:function".
        arguments: They are pickled. A `Mailbox` may be one of them, or in a dict that is.
        python: An interpreter without uwsim, for a target in `uwsim.hardware.device`.
        descriptors: Open files that it inherits.
    """

    def __init__(
        self,
        name: str,
        target: str,
        arguments: Mapping[str, Any],
        python: str | None = None,
        descriptors: Sequence[int] = (),
    ) -> None:
        self.name, self._failure = name, ""
        (ours, theirs), boxes = socket.socketpair(), mailboxes(arguments)
        with ours, theirs:
            command = [python or sys.executable, str(_LAUNCH), str(theirs.fileno())]
            try:
                self.process = subprocess.Popen(
                    command + ["bare"] * bool(python),
                    stdin=subprocess.DEVNULL,
                    stdout=2,  # What an SDK prints must not mix with a command's JSON.
                    pass_fds=[theirs.fileno(), *descriptors, *(box.descriptor for box in boxes)],
                    start_new_session=True,
                )
            except OSError as error:
                raise InputError(f"cannot run {command[0]}: {error.strerror}") from None
            self._connection = Connection(ours.detach())
        self.send((target, dict(arguments)))

    def send(self, message: Any) -> None:
        """To a worker that has ended, it does nothing; `check` tells."""
        with contextlib.suppress(OSError):
            self._connection.send(message)

    def receive(self, timeout: float = _START_TIME) -> Any:
        """The next value that it sends, or else the error that it ended with."""
        if self._failure:
            raise DeviceError(self._failure)
        try:
            if not self._connection.poll(timeout):
                raise TimeoutError
            kind, value = self._connection.recv()
        except TimeoutError:
            raise DeviceError(f"{self.name} has not answered in {timeout:g} s") from None
        except EOFError, OSError:
            kind, value = "Fault", f"the process of {self.name} has ended"
        if kind is None:
            return value
        is_foreseen = kind in ("Fault", "InputError")
        self._failure = value if is_foreseen else f"{self.name} failed: {kind}: {value}"
        raise (InputError if kind == "InputError" else DeviceError)(self._failure)

    def check(self) -> None:
        """Raise if it has ended."""
        while self.process.poll() is not None:
            self.receive(0)

    def close(self) -> None:
        self._connection.close()
        self.process.terminate()
        try:
            self.process.wait(_CLOSE_TIME)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()


def mailboxes(arguments: Mapping[str, Any]) -> Iterator[Mailbox]:
    for value in arguments.values():
        if isinstance(value, Mailbox):
            yield value
        elif isinstance(value, dict):
            yield from mailboxes(value)
