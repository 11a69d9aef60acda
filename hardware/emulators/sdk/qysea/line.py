"""The stand-in's line to the emulator: datagrams of a checksum and JSON, on loopback."""

import contextlib
import json
import socket
import time
import uuid
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

HOST = "127.0.0.1"
SETTINGS_FILE = "emulator.json"  # Beside the package: the ports, and which calls misbehave.
TIMEOUT = 0.3  # s.
_TRIES = 4


def sealed(message: Any) -> bytes:
    text = json.dumps(message).encode()
    return zlib.crc32(text).to_bytes(4, "big") + text


def opened(data: bytes) -> Any:
    """None if it is damaged."""
    is_whole = data[4:] and data[:4] == zlib.crc32(data[4:]).to_bytes(4, "big")
    return json.loads(data[4:]) if is_whole else None


def failure(text: str) -> dict[str, Any]:
    return {"status": "error", "status_code": "", "text": text}


def settings() -> dict[str, Any]:
    """Empty once the emulator has closed."""
    try:
        return dict(json.loads((Path(__file__).parents[1] / SETTINGS_FILE).read_bytes()))
    except FileNotFoundError:
        return {}


def enter(call: str) -> dict[str, Any]:
    """Every call starts here, so that it can be made to hang or raise."""
    while _is_named(call, (now := settings()).get("sdk_hangs")):
        time.sleep(0.02)
    if _is_named(call, now.get("sdk_raises")):
        raise RuntimeError(f"an emulated error in {call}")
    return now


def _is_named(call: str, calls: Any) -> bool:
    return calls is True or call in (calls or ())


class Line:
    def __init__(self) -> None:
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.bind((HOST, 0))

    def __del__(self) -> None:
        self._socket.close()

    def tell(self, call: str, *arguments: Any, **more: Any) -> None:
        """Nothing says whether it arrived."""
        if port := enter(call).get("port"):
            message = {"call": call, "arguments": arguments, **more}
            self._socket.sendto(sealed(message), (HOST, port))

    def ask(self, call: str, *arguments: Any, **more: Any) -> dict[str, Any]:
        number = uuid.uuid4().hex
        for _ in range(_TRIES):
            self.tell(call, *arguments, number=number, **more)
            for message in self.heard(TIMEOUT / 2):
                if message and message.pop("number", None) == number:
                    return dict(message)
        return failure("No answer from the ROV")

    def heard(self, timeout: float) -> Iterator[Any]:
        """Each message until then, or None for a damaged one."""
        end = time.monotonic() + timeout
        with contextlib.suppress(TimeoutError, BlockingIOError):
            while True:
                self._socket.settimeout(max(end - time.monotonic(), 0))
                yield opened(self._socket.recv(65536))
