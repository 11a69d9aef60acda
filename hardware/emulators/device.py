"""What the two emulated robots share."""

import abc
import collections
from typing import Any

import numpy as np

from uwsim.hardware.emulators.faults import Faults
from uwsim.hardware.emulators.link import Link, Message
from uwsim.hardware.emulators.stage import STEP, Stage

_KEPT_COMMANDS = 100_000


class Device(abc.ABC):
    """It turns what arrives on its link into commands for the stage, and readings into replies.

    Attributes:
        history: Pairs of a time and what was commanded.
        lamps: Their brightness.
    """

    def __init__(self, stage: Stage, link: Link) -> None:
        self.stage, self.link, self.quirks, self.lamps = stage, link, stage.quirks, 0.0
        self.history: collections.deque[tuple[float, dict[str, Any]]]
        self.history = collections.deque(maxlen=_KEPT_COMMANDS)
        self._orders: collections.deque[tuple[float, Any]] = collections.deque()
        stage.on_arrange = self.on_arrange

    def inject(self, faults: Faults, now: float) -> None:
        self.link.faults = faults

    def order(self, orders: Any, now: float) -> None:
        """They take effect after the robot's own delay."""
        self._orders.append((now + self.quirks.command_delay, orders))

    def step(self, end: float) -> None:
        """Advance the world to this time, under the orders in force halfway through the step."""
        while len(self._orders) > 1 and self._orders[1][0] <= end - STEP / 2:
            self._orders.popleft()
        self.stage.advance(self.command(self._orders[0][1]), end)

    @abc.abstractmethod
    def hardware(self, video: str) -> dict[str, Any]:
        """Its keys of the site's `hardware`, given the address of the video's server."""

    @abc.abstractmethod
    def hear(self, message: Message, now: float) -> None: ...

    @abc.abstractmethod
    def command(self, orders: Any) -> dict[str, np.ndarray]:
        """For the parts, over the next step."""

    @abc.abstractmethod
    def report(self, now: float) -> None:
        """Send what is due unasked. It is called after stepping."""

    @abc.abstractmethod
    def on_arrange(self) -> None: ...

    @abc.abstractmethod
    def truth(self) -> dict[str, Any]: ...

    @abc.abstractmethod
    def place(self, **where: Any) -> None: ...
