"""The arm's two kinds of link. Neither waits, and once open, a broken one is only silent."""

import contextlib
import os
import socket
import time
from pathlib import Path

from uwsim.errors import InputError, require_extra
from uwsim.hardware.bravo.protocol import BAUD_RATE, UDP_PORT
from uwsim.hardware.device.parent import Fault
from uwsim.site.real_arm import udp_address

_READ_SIZE = 4096
_MOST_READS = 500  # At once, so that a flood cannot hold up the device loop.
_REOPEN_AFTER = 0.5  # s.


class UdpLink:
    period = 0.02  # Between polls, s.

    def __init__(self, host: str, port: int) -> None:
        family, kind, _, _, peer = socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM)[0]
        self._socket = socket.socket(family, kind)
        self._socket.setblocking(False)
        self._socket.connect(peer)  # So that only the arm is heard.

    def write(self, data: bytes) -> None:
        with contextlib.suppress(OSError):
            self._socket.send(data)

    def read(self) -> bytes:
        datagrams = []
        with contextlib.suppress(OSError):
            for _ in range(_MOST_READS):
                datagrams.append(self._socket.recv(_READ_SIZE))
        return b"".join(datagrams)

    def close(self) -> None:
        self._socket.close()


class SerialLink:
    """Full duplex, 8N1. An adapter that is unplugged and put back is opened again."""

    period = 0.025  # The replies to a poll fill at most 20 ms of it.

    def __init__(self, path: str) -> None:
        require_extra("hardware", "serial")
        import serial

        self._port = serial.Serial(str(Path(path).expanduser()), BAUD_RATE, exclusive=True)
        self._opened = time.monotonic()

    def write(self, data: bytes) -> None:
        try:
            if not self._port.is_open and time.monotonic() > self._opened + _REOPEN_AFTER:
                self._opened = time.monotonic()
                self._port.open()
            # pyserial's own write would wait for room. The zero ends a frame that was cut short.
            os.write(self._port.fileno(), b"\0" + data)
        except BlockingIOError:
            pass
        except OSError:
            self._port.close()

    def read(self) -> bytes:
        try:
            return os.read(self._port.fileno(), _READ_SIZE)
        except OSError:
            return b""

    def close(self) -> None:
        self._port.close()


Link = UdpLink | SerialLink


def open_link(address: str | None) -> Link:
    if address is None:
        raise InputError(
            "the arm has no default address; set hardware.arm.address in the site file to "
            "udp://HOST[:PORT] or a serial port"
        )
    udp = udp_address(address)
    try:
        return UdpLink(udp[0], udp[1] or UDP_PORT) if udp else SerialLink(address)
    except OSError as error:
        raise Fault(f"cannot open the arm's link {address}: {error.strerror or error}") from None
