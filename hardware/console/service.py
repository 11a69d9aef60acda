"""The console's worker."""

import importlib.util
import time
from typing import Any

import numpy as np

from uwsim.hardware.console.keyboard import Keyboard
from uwsim.hardware.console.pilot import AXES, GRIPPER, Pilot
from uwsim.hardware.console.terminal import Terminal
from uwsim.hardware.device.mailbox import Mailbox
from uwsim.hardware.device.parent import Parent

_PERIOD = 0.02  # s.
_CONTROL_LINES = {
    True: "You have control. Tab, or the gamepad's Start, hands it back.",
    False: "The program has control.",
}


def serve(parent: Parent, terminal: int | None, robot: str, state: Mailbox, pilot: Mailbox) -> None:
    """Post what the operator wants in `pilot`. It sends the devices that it found at the start."""
    console = Console(terminal, robot)
    try:
        pilot.post(first := console.poll(None))
        parent.send(first["devices"])
        while True:
            letter = state.latest()
            pilot.post(console.poll(letter.value if letter else None))
            parent.receive(0)
    finally:
        console.close()


class Console:
    """The keyboard is the user's own while the robot is locked and nothing is being asked."""

    def __init__(self, terminal: int | None, robot: str) -> None:
        self._pilot = Pilot()
        self._keyboard = Keyboard(robot, self._pilot)
        self._terminal = None if terminal is None else Terminal(terminal)
        self._gamepads = None
        self._shown = False, 0
        if importlib.util.find_spec("pygame"):
            from uwsim.hardware.console.gamepad import Gamepads

            self._gamepads = Gamepads(robot, self._pilot)

    def poll(self, state: dict[str, Any] | None) -> dict[str, Any]:
        """It returns after one period, or at once on a key."""
        is_live = state is not None and state["mode"] != "locked"
        is_asking = state is not None and state["is_asking"]
        if self._terminal and self._terminal.is_open:
            self._follow(self._terminal, is_live or is_asking)
            self._keyboard.press(self._terminal.keys(_PERIOD), is_asking)
            if not self._terminal.is_open:
                self._pilot.stop("the terminal closed")
        else:
            time.sleep(_PERIOD)
        demand = self._keyboard.demand()
        if self._gamepads is not None:
            demand += self._gamepads.poll(is_live)
        demand = np.clip(demand * (self._pilot.is_manual and is_live), -1, 1)
        found = {"keyboard": self._terminal and self._terminal.is_open, "gamepad": self._gamepads}
        return vars(self._pilot) | {
            "axes": demand[:AXES].tolist(),
            "gripper": int(demand[GRIPPER]),
            "devices": [name for name, is_there in found.items() if is_there],
        }

    def close(self) -> None:
        if self._terminal:
            self._terminal.release()

    def _follow(self, terminal: Terminal, is_wanted: bool) -> None:
        """Capture or release it, and tell the operator what has changed."""
        if not is_wanted:
            if terminal.is_captured:
                terminal.release()
            return
        if not terminal.is_captured:
            terminal.capture()
            terminal.say(self._keyboard.guide)
            self._shown = False, 0
        now = self._pilot.is_manual, len(self._gamepads or ())
        if self._gamepads and now[1] > self._shown[1]:
            terminal.say(self._gamepads.guide)
        if now[0] != self._shown[0]:
            terminal.say(_CONTROL_LINES[now[0]])
        self._shown = now
