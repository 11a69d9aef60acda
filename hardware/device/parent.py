"""A worker process's end of its line to the process that started it."""

import contextlib
import os
import pkgutil
import signal
import sys
import traceback
from multiprocessing.connection import Connection
from typing import Any


class Fault(Exception):
    """Something is wrong with a device. The message is one line naming the cause."""


class Parent:
    def __init__(self, connection: Connection) -> None:
        self._connection, self._id = connection, os.getppid()
        self._is_signalled = False
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, self._note_signal)

    def send(self, value: Any = None) -> None:
        """The first value says that the worker is ready."""
        self._connection.send((None, value))

    def receive(self, timeout: float) -> list[Any]:
        """Messages, as soon as there are any. It raises SystemExit when it is time to end."""
        messages: list[Any] = []
        try:
            while self._connection.poll(0 if messages else max(timeout, 0)):
                messages.append(self._connection.recv())
        except (EOFError, OSError):
            if not messages:
                raise SystemExit("the user's process ended") from None
        # A child that the parent forked keeps the line open, so its closing is not enough.
        if os.getppid() != self._id:
            raise SystemExit("the user's process ended")
        if self._is_signalled:
            raise SystemExit("it was told to end by a signal")
        return messages

    def _note_signal(self, *_: Any) -> None:
        """Raising here could interrupt the very clean-up that stops the robot."""
        self._is_signalled = True


def serve(descriptor: int) -> None:
    """Call the function that the parent names, with a `Parent` and its keyword arguments."""
    connection = Connection(descriptor)
    parent = Parent(connection)
    try:
        target, arguments = connection.recv()
        pkgutil.resolve_name(target)(parent, **arguments)
    except (SystemExit, EOFError, BrokenPipeError):
        pass
    except Exception as error:
        kind = type(error).__name__
        if kind not in ("Fault", "InputError"):
            traceback.print_exc()
        with contextlib.suppress(OSError):
            connection.send((kind, str(error)))
    sys.stdout.flush()
    os._exit(0)  # A thread that is stuck in an SDK or a camera must not keep it alive.
