"""The newest of a stream of values, shared between processes."""

import mmap
import os
import pickle
import struct
import tempfile
import time
from typing import Any, NamedTuple

import numpy as np

SMALL = 1 << 16  # Bytes: any reading or state.
PICTURE = 4096 * 4096 * 3  # Only the pages that are written take memory.
_SLOTS = 3
_COUNT = struct.Struct("q")
_HEADER = struct.Struct("dqqq")  # Time, bytes, and a picture's height and width.


class Letter(NamedTuple):
    number: int  # Counts from 1.
    time: float  # Of `time.monotonic`, which all processes share.
    value: Any


class Mailbox:
    """One process posts, and any may read. Neither ever waits, so a frozen one blocks no other.

    A value is an (H, W, 3) uint8 picture, or plain Python data.
    """

    def __init__(self, capacity: int = SMALL, descriptor: int | None = None) -> None:
        self.capacity, self._stride = capacity, _HEADER.size + capacity
        if descriptor is None:
            with tempfile.TemporaryFile() as file:  # It has no name, so a crash leaves nothing.
                file.truncate(_COUNT.size + _SLOTS * self._stride)
                descriptor = os.dup(file.fileno())
        self.descriptor = descriptor
        self._memory = mmap.mmap(descriptor, 0)

    def __reduce__(self) -> tuple[type, tuple[int, int]]:
        return Mailbox, (self.capacity, self.descriptor)

    @property
    def number(self) -> int:
        """Of the newest letter, or 0."""
        return int(_COUNT.unpack_from(self._memory)[0])

    def post(self, value: Any, when: float | None = None) -> None:
        is_picture = isinstance(value, np.ndarray)
        data = value.tobytes() if is_picture else pickle.dumps(value, 4)
        if len(data) > self.capacity:
            raise ValueError(f"{len(data):,} bytes do not fit a mailbox of {self.capacity:,}")
        number = self.number + 1
        start, sides = self._start(number), value.shape[:2] if is_picture else (0, 0)
        when = time.monotonic() if when is None else when
        _HEADER.pack_into(self._memory, start, when, len(data), *sides)
        self._memory[start + _HEADER.size : start + _HEADER.size + len(data)] = data
        # pack_into would clear the count first, and a reader could see the zero.
        self._memory[: _COUNT.size] = _COUNT.pack(number)

    def latest(self) -> Letter | None:
        while number := self.number:
            start = self._start(number)
            when, size, height, width = _HEADER.unpack_from(self._memory, start)
            data = self._memory[start + _HEADER.size : start + _HEADER.size + size]
            if self.number - number >= _SLOTS - 1:  # The writer has come round to this slot.
                continue
            if height:
                picture = np.frombuffer(bytearray(data), np.uint8).reshape(height, width, 3)
                return Letter(number, when, picture)
            return Letter(number, when, pickle.loads(data))
        return None

    def age(self) -> float:
        """Of the newest letter, s. It is infinite before the first."""
        if not (number := self.number):
            return float("inf")
        return float(time.monotonic() - _HEADER.unpack_from(self._memory, self._start(number))[0])

    def close(self) -> None:
        if not self._memory.closed:
            self._memory.close()
            os.close(self.descriptor)

    def _start(self, number: int) -> int:
        return _COUNT.size + number % _SLOTS * self._stride
