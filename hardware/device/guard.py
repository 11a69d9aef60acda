"""Who may move the robot, and when: the rules that hold for every driver."""

import contextlib
import sys
import time
from typing import Any

from uwsim.hardware.device.driver import Demand, Driver, Sample, Sent
from uwsim.hardware.device.journal import Journal
from uwsim.hardware.device.mailbox import Mailbox
from uwsim.hardware.device.parent import Fault

_HALT_PERIOD, _CATCHING_UP = 0.1, 5.0  # s.
_STILL = Sent({}, [])


class Guard:
    """It starts locked. A stop locks it again, and only "enable" unlocks it.

    Args:
        safety: The fields of `site.hardware.Safety`.
        state: Where it posts what the robot senses and does.
        pilot: From the console.
        feeds: What must stay fresh beside the robot's readings, by a name for messages.
        allowances: By those names, an age that is normal for the feed, s.
        stop: Why the process that it replaces ended.
    """

    def __init__(
        self,
        driver: Driver,
        journal: Journal,
        safety: dict[str, Any],
        state: Mailbox,
        pilot: Mailbox,
        feeds: dict[str, Mailbox],
        allowances: dict[str, float],
        stop: str | None = None,
    ) -> None:
        self._driver, self._journal, self._safety = driver, journal, safety
        self._state, self._pilot, self._feeds, self._allowances = state, pilot, feeds, allowances
        self._mode, self._stop = "locked", stop
        self._command: tuple[float, Demand] = (0.0, {})
        self._sample: Sample = driver.sample()
        self._sent, self._is_manual, self._is_asking = _STILL, False, False
        self._must_unlock, self._handled, self._stops = False, 0, 0
        self._halted = self._enabled = 0.0  # When it last was.
        self._logged: tuple[float, Any] = (0.0, None)
        if stop:
            journal.write("event", event="stopped", reason=stop)

    def handle(self, number: int, request: str, value: Any = None, when: float = 0.0) -> None:
        """The state tells the `number` of the last request, so its sender knows what it follows."""
        self._handled = number
        if request == "command" and self._mode == "enabled":
            self._command = when, value
        elif request == "enable" and self._mode == "locked":
            self._mode, self._stop, self._must_unlock = "enabling", None, True
            self._enabled = time.monotonic()
            self._stops = self._read_pilot().get("stops", 0)
        elif request == "settle" and self._mode == "enabled":
            self._mode, self._must_unlock, self._command = "enabling", True, (0.0, {})
            self._enabled = 0.0
        elif request == "stop":
            self._lock(value)
        elif request == "ask":
            self._is_asking = value
        elif request == "close":
            raise SystemExit("the env was closed")

    def tick(self) -> None:
        try:
            self._sample = self._driver.sample()
            if self._mode != "locked":
                self._drive()
        except Exception as error:  # Whatever an SDK raises, the robot must stop.
            self._lock(_described(error))
        if self._mode == "locked":
            self._halt()
        self._report()

    def _drive(self) -> None:
        pilot = self._read_pilot()
        if pilot.get("stops", 0) != self._stops:
            raise Fault(pilot["reason"])
        if self._journal.failure:
            raise Fault(self._journal.failure)
        # A stream that has just come back may need a moment. The robot stays locked meanwhile.
        is_patient = self._must_unlock and time.monotonic() < self._enabled + _CATCHING_UP
        late = self._late_feeds(is_patient)
        if late and is_patient:
            return self._halt()
        if self._must_unlock:
            self._driver.unlock(self._sample)
            self._must_unlock = False
        self._is_manual = pilot.get("is_manual", False)
        when, demand = self._command
        if self._is_manual:
            demand = {**self._driver.piloted(pilot["axes"]), "gripper": [pilot["gripper"]]}
        elif time.monotonic() - when > self._safety["command_life"]:
            demand = {}
        sent = self._driver.drive({} if late else demand, self._sample)
        self._sent = sent._replace(limits=[*sent.limits, *(f"waiting for {each}" for each in late)])
        if self._mode == "enabling" and sent.is_ready:
            self._mode = "enabled"
            self._journal.write("event", event="enabled", reason=None)

    def _late_feeds(self, is_patient: bool) -> list[str]:
        ages = {"the robot's readings": time.monotonic() - self._sample.time}
        for name, feed in self._feeds.items():
            ages[name] = feed.age() - self._allowances.get(name, 0)
        late = [name for name, age in ages.items() if age > self._safety["pause_after"]]
        if max(ages.values()) > self._safety["stop_after"] and not is_patient:
            detail = self._sample.status.get("error")
            raise Fault(
                f"nothing new from {' or '.join(late)} for over {self._safety['stop_after']:g} s"
                + f" ({detail})" * bool(detail)
            )
        return late

    def _read_pilot(self) -> dict[str, Any]:
        letter = self._pilot.latest()
        return letter.value if letter else {}

    def _lock(self, reason: str) -> None:
        """The first reason stands, as later ones tend to follow from it."""
        if self._mode != "locked":
            self._mode, self._stop, self._command = "locked", reason, (0.0, {})
            self._sent, self._is_manual, self._halted = _STILL, False, 0.0
            self._halt()
            self._journal.write("event", event="stopped", reason=reason)

    def _halt(self) -> None:
        if time.monotonic() - self._halted < _HALT_PERIOD:
            return
        self._halted = time.monotonic()
        try:
            self._driver.halt()
        except Exception as error:  # The link may come back, so it goes on trying.
            if (cause := _described(error)) not in (self._stop or ""):
                self._stop = f"{self._stop}; {cause}" if self._stop else cause
                self._journal.write("event", event="stopped", reason=cause)
                with contextlib.suppress(OSError):  # No step may come to tell the user.
                    print(f"uwsim: while halting the robot: {cause}", file=sys.stderr, flush=True)

    def _report(self) -> None:
        sample, sent = self._sample, self._sent
        doing = {"demand": dict(sent.demand), "limits": sent.limits, "is_manual": self._is_manual}
        sensing = {"readings": sample.readings, "status": sample.status}
        if sample.time != self._logged[0]:
            self._journal.write("sample", sample.time, **sensing)
        if doing != self._logged[1]:
            self._journal.write("sent", None, **doing)
        self._logged = sample.time, doing
        own = {"mode": self._mode, "stop": self._stop, "is_asking": self._is_asking}
        self._state.post(
            {**own, **doing, **sensing, "sample_time": sample.time, "handled": self._handled}
        )


def _described(error: Exception) -> str:
    if isinstance(error, Fault):
        return str(error)
    return f"the robot's driver raised {type(error).__name__}: {error}"
