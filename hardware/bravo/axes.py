"""Between the wire's numbers and the model's. Rows of seven are the joints, then the opening."""

import math

import numpy as np

from uwsim.frames import wrapped
from uwsim.hardware.bravo.protocol import AXES, DEVICE_NAMES, PacketId
from uwsim.hardware.bravo.telemetry import LIMITS, Telemetry
from uwsim.hardware.device.parent import Fault
from uwsim.site.real_arm import RealArm
from uwsim.vehicles import bravo_data as data

_LOWER, _UPPER = np.r_[data.LOWER_LIMITS, 0], np.r_[data.UPPER_LIMITS, data.MAX_OPENING]
_ROLLS = np.isinf(_UPPER)
_INSIDE = 1e-5  # Of a limit, so that rounding to 32 bits leaves a target within it.
_OVERRUN = 0.005  # That a joint at its limit may read beyond it, rad.


class Axes:
    """Angles count on past a full turn, as the simulator's do, whether or not the wire's wrap.

    Attributes:
        lower, upper, speeds: The tighter of the arm's limits and the model's or the settings'.
        currents: The arm's own limits, mA.
        scales: The model's units in one of the wire's.
        reported, positions: Where the axes are, in the wire's units and in the model's.
    """

    def __init__(self, telemetry: Telemetry, settings: RealArm, home: tuple[float, ...]) -> None:
        (high, low), speeds, currents = (telemetry.values(id).T for id in LIMITS)
        is_free = _ROLLS & (high == low)  # Taken to mean that it has no stops.
        low, high = np.where(is_free, 0, low), np.where(is_free, math.tau, high)
        self._low, self._high, self._span = low, high, high - low
        self._wraps = np.isin([*data.JOINTS, "jaw"], settings.wrapping)
        closed, opened = settings.jaw_range or (low[6], high[6])
        self._check(np.isfinite([*[0] * 6, opened - closed]) & (high > low), "position limits")
        self._check((speeds[0] > 0) & (speeds[1] < 0), "velocity limits")
        self._check((currents[0] > 0) & (currents[1] < 0), "current limits")
        self._check(~self._wraps | (self._span > math.tau - 0.01), "limits, for one in `wrapping`")
        self._counts_on = self._span > math.tau + 0.1  # By itself, past a full turn.
        self._wraps &= ~self._counts_on

        signs = np.where(np.isin(data.JOINTS, settings.flipped), -1.0, 1.0)
        self.scales = np.r_[signs, data.MAX_OPENING / (opened - closed)]
        self._zeros = np.r_[settings.joint_zeros or np.zeros(6), closed]
        self.reported = telemetry.values(PacketId.POSITION)
        self._zeros[:6] -= signs * math.tau * self._turns(np.array(home))
        ends = np.sort(self.scales * ([low, high] - self._zeros), axis=0)
        self._ends = np.where(self._wraps, [[-np.inf], [np.inf]], ends)
        self.lower = np.maximum(self._ends[0], _LOWER)
        self.upper = np.minimum(self._ends[1], _UPPER)
        self._check(self.lower < self.upper, "position limits, by `joint_zeros` and `jaw_range`")
        wanted = np.r_[[settings.max_joint_speed] * 6, settings.jaw_speed]
        self.speeds = np.minimum(np.abs(speeds * self.scales).min(axis=0), wanted)
        self.currents = np.abs(currents).min(axis=0)
        self.positions = self.scales * (self.reported - self._zeros)
        self.update(self.reported)

    def update(self, reported: np.ndarray) -> None:
        plain = self.scales * (reported - self._zeros)
        counted = self.positions + wrapped(plain - self.positions)
        # Of the angles that are the same pose, the nearest to the last that the limits allow.
        choices = np.array([counted, plain, plain - math.tau, plain + math.tau])
        best = self._is_within(choices).argmax(axis=0)
        self.reported, self.positions = reported, np.r_[choices[best[:6], range(6)], plain[6]]

    def check_within_limits(self) -> None:
        for joint in np.flatnonzero(~self._is_within(self.positions)[:6]):
            raise Fault(
                f"{DEVICE_NAMES[AXES[joint]]} reads {self.reported[joint]:.3f} rad, outside its "
                f"limits of {self._low[joint]:.3f} to {self._high[joint]:.3f}, where it ignores "
                "targets; move it back with the maker's software"
            )

    def on_wire(self, targets: np.ndarray) -> np.ndarray:
        """Only a joint that wraps is ever sent across the seam between a full turn and zero."""
        wire = self._zeros + targets / self.scales
        # One that counts on may have lost whole turns, as when it was switched off.
        turns = np.round((self.reported - wire) / math.tau)
        wire[:6] += math.tau * (turns * self._counts_on)[:6]
        wraps = self._wraps
        wire[wraps] = self._low[wraps] + (wire - self._low)[wraps] % math.tau
        return wire.clip(self._low + _INSIDE, self._high - _INSIDE)

    def _is_within(self, positions: np.ndarray) -> np.ndarray:
        return (positions > self._ends[0] - _OVERRUN) & (positions < self._ends[1] + _OVERRUN)

    def _turns(self, home: np.ndarray) -> np.ndarray:
        """Whole turns that bring each joint's travel onto the model's, and a roll's round home."""
        wanted, now = home.copy(), self.reported[:6].copy()
        stops, is_short = ~_ROLLS[:6], ~(self._wraps | self._counts_on)[:6]
        wanted[stops] = (data.LOWER_LIMITS[stops] + data.UPPER_LIMITS[stops]) / 2
        now[is_short] = (self._low[:6][is_short] + self._high[:6][is_short]) / 2
        apart = wanted - self.scales[:6] * (now - self._zeros[:6])
        return np.round(0.999 * apart / math.tau)  # Half a turn exactly rounds to none.

    def _check(self, is_usable: np.ndarray, what: str) -> None:
        for axis in np.flatnonzero(~is_usable):
            raise Fault(f"{DEVICE_NAMES[AXES[axis]]} reports unusable {what}")
