"""A viser server that only this computer can reach."""

import contextlib
import io
import os
import queue
import socket
from collections.abc import Callable
from typing import Any

import viser

from uwsim.errors import InputError, check_whole

HOST = "127.0.0.1"


class LocalServer(viser.ViserServer):
    """It queues what browsers ask for, so that one thread alone touches the simulation."""

    def __init__(self, port: int) -> None:
        try:  # viser would move on to another port.
            socket.create_server((HOST, check_whole("port", port, 0, 65535))).close()
        except OSError as error:
            cause = os.strerror(error.errno or 0).lower()
            raise InputError(
                f"cannot serve on port {port} ({cause}); choose another, or 0 for any"
            ) from None
        with contextlib.redirect_stdout(io.StringIO()):  # Its banner would spoil --json.
            super().__init__(HOST, port, verbose=False)
        self.url = f"http://{HOST}:{self.get_port()}"
        self.requests: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()

    def on_change(self, control: Any, act: Callable[[Any], object]) -> None:
        """Queue `act(value)` whenever a person, and not this program, changes the control."""

        async def enqueue(event: Any) -> None:  # A coroutine, so that changes keep their order.
            if event.client is not None:
                value = control.value
                self.requests.put(lambda: act(value))

        control.on_update(enqueue)

    def queued(self, act: Callable[[], object]) -> Callable[[Any], Any]:
        """A callback for a click or a key."""

        async def enqueue(event: Any) -> None:
            self.requests.put(act)

        return enqueue

    def request_share_url(self, verbose: bool = True) -> None:
        """Open no tunnel. Hiding the share button is not enough, as any client may ask for one."""

    def close(self) -> None:
        with contextlib.redirect_stdout(io.StringIO()):
            self.stop()
