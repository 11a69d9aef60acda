"""Polling the arm, and keeping what is believable of its replies, in the wire's units."""

import collections
import itertools
import math
import time
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from uwsim.hardware.bravo import protocol
from uwsim.hardware.bravo.codec import Decoder, Packet, encode, to_floats
from uwsim.hardware.bravo.links import Link
from uwsim.hardware.bravo.protocol import AXES, JAW, ROUTER, PacketId

LIMITS = PacketId.POSITION_LIMITS, PacketId.VELOCITY_LIMITS, PacketId.CURRENT_LIMITS
_EVERY_POLL = PacketId.POSITION, PacketId.VELOCITY
_IN_TURN = PacketId.CURRENT, PacketId.HARDWARE_STATUS, PacketId.MODE  # Of two axes in each poll.
# One of these goes in every third poll. Frames have no numbers, so their replies time the link.
_SLOW = PacketId.TEMPERATURE, PacketId.SUPPLY, PacketId.HUMIDITY

_BYTE_COUNTS: dict[int, int] = {
    PacketId.MODE: 1,
    PacketId.HARDWARE_STATUS: 4,
    PacketId.SOFTWARE_VERSION: 3,
}
_FLOATS: dict[int, tuple[int, float]] = {  # How many, and the largest that can be true.
    PacketId.POSITION: (1, 1e4),
    PacketId.VELOCITY: (1, 5.0),
    PacketId.CURRENT: (1, 1e5),
    PacketId.FORCE_TORQUE: (6, 1e4),
    **dict.fromkeys(_SLOW, (1, 200.0)),
    **dict.fromkeys(LIMITS, (2, math.inf)),
}
_JAW_SCALE = 100  # Its millimetres may change this many times as fast as a joint's radians.
_FASTEST = 2.0  # rad/s.
_BUNCHING, _LONGEST_GAP = 0.03, 0.1  # That a change of position may have taken, s.
_RECENT = 200  # Frames: about 0.2 s.
_FLAG_LIFE = 2.5  # s. A device that is not polled repeats its flags each second.


class Reading(NamedTuple):
    value: Any  # A float, a tuple of them, or bytes.
    time: float
    previous: Any  # The value before it.


class Telemetry:
    """Eight bits of CRC pass one in 256 badly damaged frames. So a position that jumps is believed
    only when the next agrees with it, and limits only when they come twice.

    Attributes:
        round_trips: The last few, s.
        were_damaged: For each of the last frames.
    """

    def __init__(self, link: Link, has_force_sensor: bool) -> None:
        self.round_trips = collections.deque([link.period], maxlen=4)
        self.were_damaged = collections.deque([False] * _RECENT, maxlen=_RECENT)
        self._link, self._decoder, self._has_force_sensor = link, Decoder(), has_force_sensor
        self._readings: dict[tuple[int, int], Reading] = {}
        self._doubted: dict[tuple[int, int], Reading] = {}
        self._asked: dict[tuple[int, int], float] = {}
        self._polls, self._due, self._implausible = 0, 0.0, 0
        self._turns = itertools.cycle(AXES)
        self._slow = itertools.cycle([(axis, id) for id in _SLOW for axis in AXES])

    @property
    def damaged(self) -> int:
        return self._decoder.damaged + self._implausible

    def get(self, device: int, id: int) -> Reading | None:
        return self._readings.get((device, id))

    def __getitem__(self, key: tuple[int, int]) -> Reading:
        return self._readings[key]

    def values(self, id: int) -> np.ndarray:
        """Of the six joints and the jaw."""
        return np.array([self[axis, id].value for axis in AXES])

    def oldest(self, *ids: int) -> float:
        """When the oldest of these arrived, over all axes."""
        return min(self[axis, id].time for axis in AXES for id in ids)

    def flags(self) -> dict[int, list[str]]:
        """By device, where any is set."""
        since = self.oldest(PacketId.POSITION) - _FLAG_LIFE
        return {
            device: protocol.flag_names(reading.value)
            for device in protocol.DEVICE_NAMES
            if (reading := self.get(device, PacketId.HARDWARE_STATUS))
            and reading.time > since
            and any(reading.value)
        }

    def send(self, packets: Iterable[Packet]) -> None:
        self._link.write(b"".join(map(encode, packets)))

    def poll(self, also: Iterable[tuple[int, int]] = ()) -> None:
        """Take in the replies so far, and ask again, though at no more than the link's rate."""
        before = self.damaged
        packets, now = self._decoder.feed(self._link.read()), time.monotonic()
        for packet in packets:
            self._take(packet, now)
        self.were_damaged += [False] * len(packets) + [True] * (self.damaged - before)
        if now < self._due - self._link.period / 2:
            return
        self._due, self._polls = max(self._due, now) + self._link.period, self._polls + 1
        wanted: dict[int, list[int]] = {axis: [*_EVERY_POLL] for axis in AXES}
        for axis in itertools.islice(self._turns, 2):
            wanted[axis] += _IN_TURN
        if self._polls % 3 == 0:
            axis, slow = next(self._slow)
            wanted[axis].append(slow)
            self._asked[axis, slow] = now
        for device, id in also:
            wanted[device].append(id)
        if self._has_force_sensor:
            wanted[ROUTER] = [PacketId.FORCE_TORQUE]
        self.send(Packet(device, PacketId.REQUEST, bytes(ids)) for device, ids in wanted.items())

    def _take(self, packet: Packet, now: float) -> None:
        key = packet.device, packet.id
        if packet.id not in _BYTE_COUNTS and packet.id not in _FLOATS:
            return
        if (value := _parsed(packet)) is None:
            self._implausible += 1
            return
        last, doubted = self._readings.get(key), self._doubted.pop(key, None)
        if packet.id == PacketId.POSITION:
            is_believed = any(_can_follow(each, packet, value, now) for each in (last, doubted))
        else:
            twice = any(each and each.value == value for each in (last, doubted))
            is_believed = twice or packet.id not in LIMITS
        reading = Reading(value, now, earlier.value if (earlier := last or doubted) else value)
        (self._readings if is_believed else self._doubted)[key] = reading
        if key in self._asked:
            self.round_trips.append(now - self._asked.pop(key))


def _parsed(packet: Packet) -> Any:
    if packet.id in _BYTE_COUNTS:
        return packet.payload if len(packet.payload) == _BYTE_COUNTS[packet.id] else None
    values, (count, largest) = to_floats(packet.payload), _FLOATS[packet.id]
    if (packet.device, packet.id) == (JAW, PacketId.VELOCITY):
        largest *= _JAW_SCALE
    if len(values) != count or not all(abs(value) <= largest for value in values):
        return None
    return values[0] if count == 1 else values


def _can_follow(earlier: Reading | None, packet: Packet, position: float, now: float) -> bool:
    if earlier is None:
        return False
    change, most = position - earlier.value, min(now - earlier.time + _BUNCHING, _LONGEST_GAP)
    change = change / _JAW_SCALE if packet.device == JAW else math.remainder(change, math.tau)
    return abs(change) <= _FASTEST * most
