"""From a demand to the next targets, through every limit. Rows of seven end with the opening."""

import time

import numpy as np

from uwsim.hardware.bravo.axes import Axes
from uwsim.hardware.bravo.fence import Fence
from uwsim.hardware.bravo.health import LoadWatch
from uwsim.hardware.bravo.leash import Leash, Levers
from uwsim.hardware.bravo.protocol import PacketId
from uwsim.hardware.bravo.telemetry import Telemetry
from uwsim.hardware.device.driver import Demand, Sent
from uwsim.hardware.device.parent import Fault
from uwsim.site.real_arm import RealArm

_JAW_LEAD = 0.012  # Of the opening's target, m. It is what makes blocked jaws squeeze.
_LONGEST_STEP = 0.06  # s. Time that a late loop lost is not made up.
_JITTER = 0.03  # Allowed on top of the round trips that were measured, s.


def warm_up(fence: Fence) -> None:
    """Compiling a kernel takes seconds, which a moving arm cannot spare."""
    fence.cut_move(np.zeros(6), np.zeros(6), 0.0)
    Levers(np.zeros(7))


class Steering:
    """Lasts from one enabling to the next halt.

    The targets are the demand's integral, so the arm keeps its speed whatever its servos' lag.

    Args:
        grip: The target that the jaws may still be pressing towards.

    Attributes:
        has_moved_jaw: Until then the jaw is sent nothing, so it keeps an earlier grip.
    """

    def __init__(
        self, settings: RealArm, telemetry: Telemetry, axes: Axes, fence: Fence, grip: float | None
    ) -> None:
        self._settings, self._telemetry, self._axes, self._fence = settings, telemetry, axes, fence
        targets, opening = axes.positions.copy(), axes.positions[6]
        if grip is not None:
            targets[6] = min(max(grip, opening - _JAW_LEAD, axes.lower[6]), opening)
        self._leash = Leash(targets)
        self._load = LoadWatch(telemetry, settings, axes.currents)
        self._time, self.has_moved_jaw = time.monotonic(), False

    @property
    def targets(self) -> np.ndarray:
        return self._leash.targets

    def steer(self, demand: Demand) -> Sent:
        now, positions, levers = (
            time.monotonic(),
            self._axes.positions,
            Levers(self._axes.positions),
        )
        duration, self._time = float(np.clip(now - self._time, 1e-6, _LONGEST_STEP)), now
        self._load.check_currents()
        self._load.check_following(self.targets, positions, levers)
        wanted = np.r_[demand.get("joint_velocities", np.zeros(6)), demand.get("gripper", 0.0)]
        if not np.isfinite(wanted).all():
            raise Fault("a command to the arm was not finite")
        limits: list[str] = []
        turn = self._joint_step(wanted[:6], duration, levers, limits)
        step = np.r_[turn, self._jaw_step(wanted[6], duration, turn, limits)]
        measured = self._telemetry.oldest(PacketId.POSITION) - max(self._telemetry.round_trips)
        if (share := self._leash.share(step, positions, measured - _JITTER, levers)) < 1:
            limits.append("lead")
        self._leash.advance(share * step, now)
        self.has_moved_jaw |= bool(share * step[6])
        gripper = float(wanted[6].clip(-1, 1)) if share * step[6] else 0.0
        velocities = (share * turn / duration).tolist()
        return Sent({"joint_velocities": velocities, "gripper": [gripper]}, sorted(set(limits)))

    def _joint_step(
        self, velocities: np.ndarray, duration: float, levers: Levers, limits: list[str]
    ) -> np.ndarray:
        angles, axes = self.targets[:6], self._axes
        if not velocities.any():
            return velocities
        # As in the simulator, a joint stops at its limit and the others carry on.
        least, most = np.minimum(axes.lower[:6] - angles, 0), np.maximum(axes.upper[:6] - angles, 0)
        free = np.where(np.where(velocities > 0, most, -least) > 1e-9, velocities, 0)
        excesses = {
            "joint speed": np.max(np.abs(free) / axes.speeds[:6]),
            "tool speed": levers.tool_speed(free) / self._settings.max_tool_speed,
        }
        name = max(excesses, key=excesses.__getitem__)
        limits += [name] * bool(excesses[name] > 1 + 1e-6)
        wanted = velocities * duration / max(excesses[name], 1)
        step = wanted.clip(least, most) * (free != 0)
        limits += ["joint limit"] * bool((step != wanted).any())
        share, names = self._fence.cut_move(angles, step, max(self.targets[6], axes.positions[6]))
        limits += names
        return share * step

    def _jaw_step(
        self, gripper: float, duration: float, turn: np.ndarray, limits: list[str]
    ) -> float:
        axes, target, opening = self._axes, self.targets[6], self._axes.positions[6]
        change = np.clip(gripper, -1, 1) * axes.speeds[6] * duration
        if change > 0:  # From the opening itself, so that a grip is let go at once.
            end = min(max(target, opening) + change, opening + _JAW_LEAD, axes.upper[6])
            step = max(end - target, 0.0)
        elif change < 0:
            step = min(max(target + change, opening - _JAW_LEAD, axes.lower[6]) - target, 0.0)
        else:
            return 0.0
        names = self._fence.against_jaws(self.targets[:6] + turn, target, step)
        limits += names
        return 0.0 if names else float(step)
