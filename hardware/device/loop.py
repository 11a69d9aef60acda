"""The device process: it alone talks to the robot, and it outlives the user's process."""

import contextlib
import hashlib
import pkgutil
import socket
import time
from pathlib import Path
from typing import Any

from uwsim.hardware.device.driver import Driver
from uwsim.hardware.device.guard import Guard
from uwsim.hardware.device.journal import Journal
from uwsim.hardware.device.parent import Fault, Parent

_LAST_HALTS, _BETWEEN_HALTS = 5, 0.02  # Any one message may be lost.
_HANDOVER = 3.0  # s, for the driver of a program that has just died to finish.


def serve(
    parent: Parent, name: str, driver: str, settings: dict[str, Any], folder: str, **guarding: Any
) -> None:
    """`name` is the robot's, `driver` a `Driver`'s "module:name", and `settings` its arguments."""
    with _claimed(name):
        _run(parent, pkgutil.resolve_name(driver)(**settings), folder, guarding)


def _claimed(name: str) -> socket.socket:
    """Two drivers would fight over one robot. Linux frees an abstract socket as its owner dies."""
    claim, deadline = socket.socket(socket.AF_UNIX), time.monotonic() + _HANDOVER
    while True:
        try:
            claim.bind(f"\0uwsim-{hashlib.sha256(name.encode()).hexdigest()}")
            return claim
        except OSError:
            if time.monotonic() > deadline:
                raise Fault("another env is connected to this robot; close it first") from None
            time.sleep(_BETWEEN_HALTS)


def _run(parent: Parent, robot: Driver, folder: str, guarding: dict[str, Any]) -> None:
    journal, reason = Journal(Path(folder) / "device.jsonl"), "unknown"
    try:
        guard = Guard(robot, journal, **guarding)
        guard.tick()
        parent.send(robot.facts)
        while True:
            for request in parent.receive(robot.period):
                guard.handle(**request)
            guard.tick()
    except BaseException as error:
        reason = str(error)
        raise
    finally:
        for _ in range(_LAST_HALTS):
            with contextlib.suppress(Exception):
                robot.halt()
            time.sleep(_BETWEEN_HALTS)
        journal.write("event", event="closed", reason=reason)
        journal.close()
        robot.close()
