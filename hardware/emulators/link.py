"""A robot's link to its clients, with what can go wrong on it."""

import collections
import contextlib
import os
import random
import socket
import tty
from collections.abc import Iterator
from typing import Any, NamedTuple

from uwsim.hardware.bravo.protocol import BAUD_RATE
from uwsim.hardware.emulators.faults import Faults
from uwsim.hardware.emulators.sdk.qysea.line import HOST

_BACKLOG = 1.0  # s of bytes waiting for a serial line, beyond which they are dropped.


class Message(NamedTuple):
    time: float  # When it reaches the other end.
    data: bytes
    peer: Any
    is_delivered: bool = True  # False for one that a client sent into a cut link.


class Udp:
    byte_time = 0.0

    def __init__(self) -> None:
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.bind((HOST, 0))
        self._socket.setblocking(False)
        self.descriptor, self.port = self._socket.fileno(), self._socket.getsockname()[1]
        self.address = f"udp://{HOST}:{self.port}"

    def read(self) -> tuple[bytes, Any]:
        return self._socket.recvfrom(65536)

    def write(self, data: bytes, peer: Any) -> None:
        self._socket.sendto(data, peer)


class Serial:
    """A pseudo-terminal. Its far end is kept open, so that it outlives its clients."""

    byte_time = 10 / BAUD_RATE  # With a start and a stop bit.

    def __init__(self) -> None:
        self.descriptor, far_end = os.openpty()
        tty.setraw(far_end)
        os.set_blocking(self.descriptor, False)
        self.address = os.ttyname(far_end)

    def read(self) -> tuple[bytes, Any]:
        return os.read(self.descriptor, 4096), self.address

    def write(self, data: bytes, peer: Any) -> None:
        os.write(self.descriptor, data)


class Link:
    """Messages keep their order each way, also when the delay changes."""

    def __init__(self, port: Udp | Serial, seed: int) -> None:
        self.port, self.faults, self._random = port, Faults(), random.Random(seed)
        self._incoming: collections.deque[Message] = collections.deque()
        self._outgoing: collections.deque[Message] = collections.deque()
        self._busy_until = 0.0

    @property
    def next_due(self) -> float:
        queues = self._incoming, self._outgoing
        return min((queue[0].time for queue in queues if queue), default=float("inf"))

    def receive(self, now: float) -> Iterator[Message]:
        with contextlib.suppress(BlockingIOError):
            while True:
                data, peer = self.port.read()
                if self.faults.cuts("commands"):
                    yield Message(now, data, peer, is_delivered=False)
                else:
                    self._enqueue(self._incoming, now, data, peer)
        while self._incoming and self._incoming[0].time <= now:
            yield self._incoming.popleft()._replace(is_delivered=not self.faults.cuts("commands"))

    def send(self, now: float, data: bytes, peer: Any) -> None:
        if self._busy_until < now + _BACKLOG:
            self._busy_until = max(self._busy_until, now) + len(data) * self.port.byte_time
            self._enqueue(self._outgoing, self._busy_until, data, peer)

    def flush(self, now: float) -> None:
        while self._outgoing and self._outgoing[0].time <= now:
            message = self._outgoing.popleft()
            if not self.faults.cuts("readings"):
                with contextlib.suppress(BlockingIOError):  # No one is reading.
                    self.port.write(message.data, message.peer)

    def _enqueue(
        self, queue: collections.deque[Message], now: float, data: bytes, peer: Any
    ) -> None:
        if not data or self._random.random() < self.faults.loss:
            return
        if self._random.random() < self.faults.corruption:
            damaged = bytearray(data)
            damaged[self._random.randrange(len(data))] ^= 1 << self._random.randrange(8)
            data = bytes(damaged)
        queue.append(Message(now + self.faults.delay, data, peer))
