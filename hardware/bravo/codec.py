"""The Reach protocol's framing: COBS(payload, packet id, device id, length, CRC-8), then a zero."""

import struct
from typing import NamedTuple

from uwsim.errors import require_extra

require_extra("hardware", "cobs")

from cobs import cobs  # noqa: E402

MAX_PAYLOAD = 58  # Bytes. The maker's own software damages or rejects longer ones.
_FOOTER = 4
_MAX_STUFFED = MAX_PAYLOAD + _FOOTER + 1
_HAS_OPTION = 0x80  # In the length: one more byte comes before the packet id.
_POLYNOMIAL = 0xB2  # 0x4D, reflected.


class Packet(NamedTuple):
    device: int
    id: int
    payload: bytes


def floats(*values: float) -> bytes:
    return struct.pack(f"<{len(values)}f", *values)


def to_floats(payload: bytes) -> tuple[float, ...]:
    """Empty, unless the payload is a whole number of floats."""
    count, rest = divmod(len(payload), 4)
    return () if rest else struct.unpack(f"<{count}f", payload)


def _crc_of_byte(register: int) -> int:
    for _ in range(8):
        register = register >> 1 ^ _POLYNOMIAL * (register & 1)
    return register


_CRC_TABLE = bytes(map(_crc_of_byte, range(256)))


def crc(data: bytes) -> int:
    register = 0
    for byte in data:
        register = _CRC_TABLE[register ^ byte]
    return register ^ 0xFF


def encode(packet: Packet) -> bytes:
    if len(packet.payload) > MAX_PAYLOAD:
        raise ValueError(f"a payload holds {MAX_PAYLOAD} bytes at most, not {len(packet.payload)}")
    body = packet.payload + bytes([packet.id, packet.device, len(packet.payload) + _FOOTER])
    return cobs.encode(body + bytes([crc(body)])) + b"\0"


class Decoder:
    """Finds the packets in a stream of bytes, however it is cut up.

    Attributes:
        damaged: How many frames it has thrown away.
    """

    def __init__(self) -> None:
        self.damaged = 0
        self._unfinished = b""

    def feed(self, data: bytes) -> list[Packet]:
        *frames, rest = (self._unfinished + data).split(b"\0")
        self._unfinished = rest[: _MAX_STUFFED + 1]  # Enough to know that it is too long.
        packets = [_decode(frame) for frame in frames if frame]
        self.damaged += packets.count(None)
        return [packet for packet in packets if packet]


def _decode(frame: bytes) -> Packet | None:
    if not _FOOTER < len(frame) <= _MAX_STUFFED:
        return None
    try:
        body = cobs.decode(frame)
    except cobs.DecodeError:
        return None
    payload, (packet_id, device, length, check) = body[:-_FOOTER], body[-_FOOTER:]
    if length & ~_HAS_OPTION != len(body) or check != crc(body[:-1]):
        return None
    if not length & _HAS_OPTION:
        return Packet(device, packet_id, payload)
    # The option byte's upper bits lengthen the id, so it cannot pass for one that we know.
    return Packet(device, payload[-1] >> 3 << 8 | packet_id, payload[:-1]) if payload else None
