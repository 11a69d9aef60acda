"""What each key means."""

import time

import numpy as np

from uwsim.hardware.console.pilot import AXES, GRIPPER, Pilot

KEY_LIFE = 0.2  # s. A terminal tells of a key's repeats, but not of its release.
_ENTER_TIME = 1.0  # s.
_ROV_PAIRS = {"ad": 0, "ws": 1, "rf": 2, "qe": 3}  # The first of each is positive.
_JOINT_KEYS = "123456"
_NAMES = {" ": "Space", "\x1b": "Esc", "\n": "Enter", "\r": "Enter"}
_DRIVING = {
    "rov": "w/s forward, a/d turn, r/f up, q/e sideways, o/c claw",
    "arm": "1-6 choose a joint, w/s move it, o/c jaws",
}


class Keyboard:
    """Any key without a meaning stops the robot, so a hand slapped down anywhere does."""

    def __init__(self, robot: str, pilot: Pilot) -> None:
        self._robot, self._pilot, self._joint = robot, pilot, 0
        self._values, self._pressed_at = np.zeros(AXES + 1), np.zeros(AXES + 1)
        self._answered_at = -np.inf
        self.guide = (
            f"Keys: Space or any other key STOPS; y/n answer; Tab takes over ({_DRIVING[robot]})"
        )

    def demand(self) -> np.ndarray:
        """The axes, then the gripper."""
        return np.where(time.monotonic() - self._pressed_at < KEY_LIFE, self._values, 0)

    def press(self, keys: str, is_asking: bool) -> None:
        for key in keys:
            answered_at, self._answered_at = self._answered_at, -np.inf
            if key in "\r\n" and (is_asking or time.monotonic() - answered_at < _ENTER_TIME):
                continue  # People end an answer with Enter, which must not answer the next one.
            if key in "yn":
                self._pilot.reply(key == "y")
                self._answered_at = time.monotonic()
            elif key == "\t":
                self._pilot.is_manual = not self._pilot.is_manual
                self._values[:] = 0
            elif not (self._pilot.is_manual and self._drive(key)):
                self._pilot.stop(f"the operator pressed {_NAMES.get(key, ascii(key))}")
                self._values[:] = 0
                return  # What follows may be the rest of an arrow key's sequence.

    def _drive(self, key: str) -> bool:
        """Whether it is a key that drives."""
        if self._robot == "arm" and key in _JOINT_KEYS:
            self._joint, self._values[:AXES] = _JOINT_KEYS.index(key), 0
            return True
        pairs = _ROV_PAIRS if self._robot == "rov" else {"ws": self._joint}
        for pair, index in (pairs | {"oc": GRIPPER}).items():
            if key in pair:
                self._values[index] = 1 if key == pair[0] else -1
                self._pressed_at[index] = time.monotonic()
                return True
        return False
