"""Setting a FIFISH's held pitch with its wheel, which turns it at an unknown rate."""

import math
import time

from uwsim.hardware.device.driver import Sample
from uwsim.hardware.device.parent import Fault

TOLERANCE = math.radians(1)
_NEAR, _FULL_AT = math.radians(0.5), math.radians(15)
_WRONG_WAY, _UPSET = math.radians(8), math.radians(30)
_SETTLE, _PATIENCE, _UPSET_TIME = 0.4, 15.0, 1.0  # s.
_LEAST, _GROWTH = 0.1, 0.3  # Of the wheel, and per second while its dead band swallows that.


class PitchTrim:
    """Once the pitch is set it only watches: against the floor, the wheel would wind it up."""

    def __init__(self, pitch: float, sample: Sample) -> None:
        self.is_set, self._pitch = False, pitch
        self._began = self._turned = self._moved = self._was_upright = time.monotonic()
        self._first = self._mark = sample.readings["attitude"][1]
        self._is_turning = False

    def wheel(self, sample: Sample) -> float:
        """In [-1, 1], nose down."""
        (roll, pitch), now = sample.readings["attitude"], time.monotonic()
        error = self._pitch - pitch
        if self.is_set:
            if max(abs(error), abs(roll)) < _UPSET:
                self._was_upright = now
            elif now - self._was_upright > _UPSET_TIME:
                raise Fault(f"the ROV is upset: roll {_degrees(roll)}, pitch {_degrees(pitch)}")
            return 0.0
        if abs(error) > abs(self._pitch - self._first) + _WRONG_WAY:
            raise Fault("the ROV's pitch goes the wrong way; uwsim check finds the right signs")
        if now - self._began > _PATIENCE:
            raise Fault(
                f"the ROV's pitch is {_degrees(pitch)} and will not go to {_degrees(self._pitch)}; "
                "is it afloat, and clear of the floor?"
            )
        if abs(pitch - self._mark) > _NEAR or not self._is_turning:
            self._mark, self._moved = pitch, now
        self._is_turning = abs(error) > (_NEAR if self._is_turning else TOLERANCE)
        if not self._is_turning or now - sample.time > _SETTLE / 2:
            self.is_set = now - self._turned > _SETTLE and not self._is_turning
            return 0.0
        self._turned = now
        least = _LEAST + _GROWTH * max(now - self._moved - _SETTLE, 0)
        return math.copysign(min(least + abs(error) / _FULL_AT, 1), error)


def _degrees(angle: float) -> str:
    return f"{math.degrees(angle):.0f}°"
