"""The hands and eyes that a check needs: the operator's, or an emulator's in a rehearsal."""

import contextlib
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from uwsim.hardware.emulators import Emulator
from uwsim.hardware.errors import DeviceError
from uwsim.hardware.robot import RealRobot

Truth = dict[str, Any]
_STEADYING = 0.4  # s.


class Person:
    """Each request comes with what it means in an emulator, which a real person does without."""

    robot: RealRobot

    def agrees(self, question: str) -> bool:
        return self.robot.ask(question)

    def warn(self, of_what: str) -> None:
        if not self.agrees(f"{of_what} Ready?"):
            raise DeviceError("the operator ended the check, and nothing was written")

    def tell(self, instruction: str, **faults: Any) -> None:
        print(instruction, file=sys.stderr, flush=True)

    @contextlib.contextmanager
    def holding(self, instruction: str, **pose: Any) -> Iterator[None]:
        self.warn(instruction)
        yield

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        """Round a motion that `saw` will ask about."""
        yield

    def saw(self, question: str, happened: Callable[[Truth, Truth], Any]) -> bool:
        return self.robot.ask(question)


class EmulatedPerson(Person):
    def __init__(self, emulator: Emulator) -> None:
        self._emulator, self._truths = emulator, (emulator.truth(),) * 2

    def agrees(self, question: str) -> bool:
        print(f"{question} y", file=sys.stderr)
        return True

    def tell(self, instruction: str, **faults: Any) -> None:
        super().tell(instruction)
        self._emulator.inject(**faults)

    @contextlib.contextmanager
    def holding(self, instruction: str, **pose: Any) -> Iterator[None]:
        def hold() -> None:
            while not letting_go.wait(0.02):
                self._emulator.place(**pose)

        self.warn(instruction)
        letting_go, hands = threading.Event(), threading.Thread(target=hold)
        hands.start()
        try:
            time.sleep(_STEADYING)
            yield
        finally:
            letting_go.set()
            hands.join()

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        before = self._emulator.truth()
        yield
        self._truths = before, self._emulator.truth()

    def saw(self, question: str, happened: Callable[[Truth, Truth], Any]) -> bool:
        answer = bool(happened(*self._truths))
        print(f"{question} {'ny'[answer]}", file=sys.stderr)
        return answer
