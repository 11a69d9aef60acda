"""What stops the arm by itself: hardware flags, a slow link, and overload."""

import numpy as np

from uwsim.hardware.bravo.leash import REACH, Levers
from uwsim.hardware.bravo.protocol import AXES, DEVICE_NAMES, JOINTS, Mode, PacketId
from uwsim.hardware.bravo.telemetry import Telemetry
from uwsim.hardware.device.parent import Fault
from uwsim.site.real_arm import RealArm

# A damaged frame is dropped and the next replaces it, and a service can wait for the day's end.
WARNINGS = ("CRC error", "serial error", "service due")
_SLOWEST_LINK = 0.5  # Round trip, s.
_MOST_DAMAGED = 0.15  # Of frames. Commands suffer too, and one in 256 would pass the CRC.
_SATURATED = 0.95  # Of the arm's own limit on a current.
_HIGH_READINGS = 3  # In a row, about 0.2 s. Fewer may be a joint speeding up.
_STALL_TIME = 0.3  # s.
_PROGRESS = 0.25  # Of its lag, that a joint must cover in that time.
_LONGEST_GAP = 0.06  # s. More between two readings is silence, and not a stall.


def check_flags_and_link(telemetry: Telemetry) -> None:
    reports = [
        f"{DEVICE_NAMES[device]} reports {', '.join(flags)}"
        for device, flags in telemetry.flags().items()
        if set(flags).difference(WARNINGS)
    ]
    if reports:
        raise Fault("; ".join(reports))
    if (share := np.mean(telemetry.were_damaged)) > _MOST_DAMAGED:
        raise Fault(f"{share:.0%} of the arm's frames are damaged; check its link")
    if (round_trip := min(telemetry.round_trips)) > _SLOWEST_LINK:
        raise Fault(f"the arm's replies are delayed by {round_trip:.1f} s; check its link")


def limp_axes(telemetry: Telemetry) -> list[int]:
    """Those that ignore commands."""
    limp = Mode.DISABLE, Mode.PASSIVE
    return [axis for axis in AXES if telemetry[axis, PacketId.MODE].value[0] in limp]


class LoadWatch:
    """Watches the six joints from one enabling. The jaw is meant to stall."""

    def __init__(self, telemetry: Telemetry, settings: RealArm, own_limits: np.ndarray) -> None:
        self._telemetry, self._max_lag = telemetry, settings.max_lag
        self._limits = np.minimum(settings.max_currents, _SATURATED * own_limits[:6])
        # A joint that stopped while pressing on something must be able to back away.
        self._allowed = np.maximum(self._limits, 1.1 * abs(telemetry.values(PacketId.CURRENT)[:6]))
        self._counts, self._counted = np.zeros((2, 6))
        self._marks, self._stalled_for = np.full(6, np.inf), np.zeros(6)
        self._heard = telemetry.oldest(PacketId.POSITION)

    def check_currents(self) -> None:
        for i, joint in enumerate(JOINTS):
            current, when, _ = self._telemetry[joint, PacketId.CURRENT]
            if when == self._counted[i]:
                continue
            if abs(current) < self._limits[i]:
                self._allowed[i] = self._limits[i]
            sign = np.sign(current) * (abs(current) > self._allowed[i])
            self._counts[i] = self._counts[i] * (sign * self._counts[i] > 0) + sign
            self._counted[i] = when
            if abs(self._counts[i]) >= _HIGH_READINGS:
                raise Fault(
                    f"overload: {DEVICE_NAMES[joint]} draws {abs(current):.0f} mA, over its limit "
                    f"of {self._limits[i]:.0f} (hardware.arm.max_currents)"
                )

    def check_following(self, targets: np.ndarray, positions: np.ndarray, levers: Levers) -> None:
        errors, angles = (targets - positions)[:6], positions[:6]
        lags = levers.travel(np.eye(6, 7) * errors[:, None])
        before, self._heard = self._heard, self._telemetry.oldest(PacketId.POSITION)
        self._stalled_for += min(self._heard - before, _LONGEST_GAP)
        is_well = (lags < self._max_lag) | (abs(angles - self._marks) > _PROGRESS * abs(errors))
        self._marks[is_well], self._stalled_for[is_well] = angles[is_well], 0
        is_stalled = self._stalled_for > _STALL_TIME + max(self._telemetry.round_trips)
        if (is_lost := is_stalled | (lags > 2 * REACH)).any():
            i = np.argmax(lags * is_lost)
            raise Fault(
                f"overload: {DEVICE_NAMES[JOINTS[i]]} does not follow its target, and is "
                f"{np.degrees(abs(errors[i])):.1f} degrees from it; is it blocked, or pushed?"
            )
