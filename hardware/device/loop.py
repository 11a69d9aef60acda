"""The device process: it alone talks to the robot, and it outlives the user's process."""

import contextlib
import pkgutil
import time
from pathlib import Path
from typing import Any

from uwsim.hardware.device.guard import Guard
from uwsim.hardware.device.journal import Journal
from uwsim.hardware.device.parent import Parent

_LAST_HALTS, _BETWEEN_HALTS = 5, 0.02  # Any one message may be lost.


def serve(
    parent: Parent, driver: str, settings: dict[str, Any], folder: str, **guarding: Any
) -> None:
    """`driver` is a `Driver`'s "module:name", and `settings` its arguments."""
    robot = pkgutil.resolve_name(driver)(**settings)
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
