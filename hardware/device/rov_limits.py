"""Where an ROV may go, and what ends an unattended run."""

import math
import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from uwsim.hardware.device.driver import Sample
from uwsim.hardware.device.mailbox import Mailbox
from uwsim.hardware.device.parent import Fault

FIX_LIFE = 1.0  # s. The fence does not steer by an older one.
_RAMP = 8.0  # Stick per metre from a limit.
_LOOK_AHEAD, _BRAKE = 0.7, 4.0  # s of coasting allowed for, and stick per m/s.
_BREACH = 0.25  # m past a limit.
_PUSHING, _MOVED, _TURNED = 0.2, 0.1, math.radians(15)  # Of a stick, m, and rad.
_SIDES = np.array([(1.0, 0), (-1, 0), (0, 1), (0, -1)])  # Outward normals.


class RovLimits:
    """Sticks are cut as the vehicle nears a limit, and it is stopped if it passes one anyway.

    Args:
        settings: The fields of `site.hardware.RealRov`, with `max_depth` filled in.
        fence: The least and greatest x and y that any of the `outline` may reach, m.
        outline: The hull's corners, (4, 2), m.
        fix: From the tracker.
        twist: It keeps the tether's, for a driver that takes this one's place.
    """

    def __init__(
        self,
        settings: dict[str, Any],
        fence: Sequence[Sequence[float]],
        outline: Sequence[Sequence[float]],
        fix: Mailbox,
        twist: Mailbox,
        is_unattended: bool,
    ) -> None:
        self._settings, self._fix, self._is_unattended = settings, fix, is_unattended
        (left, near), (right, far) = fence
        self._walls, self._outline = np.array([right, -left, far, -near]), np.array(outline)
        self._twist, last = twist, twist.latest()
        self._heading: float | None = last.value[0] if last else None
        self._turned: float = last.value[1] if last else 0.0
        self._least_excess: dict[str, float] = {}
        self._anchor = np.zeros(3), 0.0  # Where it last moved to, and `_turned` there.
        self._pushed = self._checked = 0.0  # For how long since then, and when that was counted.

    def count_turns(self, heading: float) -> float:
        """To the left, since the first call."""
        if self._heading is not None:
            self._turned += math.remainder(heading - self._heading, math.tau)
        self._heading = heading
        self._twist.post((heading, self._turned))
        return self._turned / math.tau

    def start(self, sample: Sample) -> None:
        """From outside a limit it may be enabled, to be brought back."""
        self._least_excess = {}
        self._pushed, self._checked = 0.0, time.monotonic()
        self.applied(None, sample)

    def applied(
        self, sticks: Sequence[float] | None, sample: Sample
    ) -> tuple[list[float], list[str]]:
        """The sticks to send, and the limits that cut them. None is neutral, and stays so."""
        yaw, forward, vertical, lateral = (clip(each, -1, 1) for each in sticks or (0, 0, 0, 0))
        depth, settings, limits = sample.readings["pressure"][0], self._settings, []
        self._check_inside("max_depth", depth - settings["max_depth"])
        if settings["min_depth"] > _BREACH:  # Otherwise the surface is the stop.
            self._check_inside("min_depth", settings["min_depth"] - depth)
        down, up = _RAMP * (settings["max_depth"] - depth), _RAMP * (depth - settings["min_depth"])
        if (allowed := clip(vertical, -max(down, 0), max(up, 0))) != vertical:
            limits.append("min_depth" if vertical > 0 else "max_depth")
        fix = self._fix.latest()
        if fix and time.monotonic() - fix.time < FIX_LIFE:
            level = self._fenced(np.array([forward, lateral]), fix.value)
            if sticks and not np.allclose(level, (forward, lateral)):
                forward, lateral = level.clip(-1, 1).tolist()
                limits.append("workspace")
        elif fix:
            limits.append("no fix, so no workspace")
        sent = [float(each) for each in (yaw, forward, allowed, lateral)]
        if self._is_unattended and fix:
            self._check_unattended(sample, sent, np.array(fix.value["position"]))
        return sent, limits

    def _fenced(self, level: np.ndarray, fix: dict[str, Any]) -> np.ndarray:
        cos, sin = math.cos(fix["heading"]), math.sin(fix["heading"])
        to_world = np.array([(cos, -sin), (sin, cos)])
        corners = fix["position"][:2] + self._outline @ to_world.T
        gaps, speeds = self._walls - (corners @ _SIDES.T).max(axis=0), _SIDES @ fix["velocity"][:2]
        self._check_inside("workspace", -gaps.min())
        # It brakes only against motion, so a wrong fix cannot drive a vehicle that is at rest.
        speeds = speeds.clip(0)
        most = np.maximum(_RAMP * (gaps - _LOOK_AHEAD * speeds), -_BRAKE * speeds)
        return (to_world @ level).clip(-most[1::2], most[::2]) @ to_world

    def _check_inside(self, limit: str, excess: float) -> None:
        least = self._least_excess[limit] = min(self._least_excess.get(limit, excess), excess)
        if excess > max(least, 0) + _BREACH:
            raise Fault(f"the ROV is {excess:.2f} m past its {limit}")

    def _check_unattended(self, sample: Sample, sticks: list[float], position: np.ndarray) -> None:
        settings, now = self._settings, time.monotonic()
        if (battery := sample.status["battery"]) is None:
            raise Fault(f"the ROV's status has no {settings['battery_key']}; see battery_key")
        if battery < settings["min_battery"]:
            raise Fault(f"the ROV's battery is at {battery:g}%, under {settings['min_battery']:g}%")
        if (turns := abs(self._turned) / math.tau) > settings["max_tether_turns"]:
            raise Fault(f"the tether has {turns:.1f} turns in it; untwist it, and make a new env")
        place, turned = self._anchor
        has_moved = (
            np.linalg.norm(position - place) > _MOVED or abs(self._turned - turned) > _TURNED
        )
        # A rest only winds the count back, or the pauses of a poor link would hide a snag.
        passed = (now - self._checked) * (1 if max(map(abs, sticks)) >= _PUSHING else -1)
        self._pushed, self._checked = max(self._pushed + passed, 0), now
        if has_moved or not self._pushed:
            self._anchor, self._pushed = (position, self._turned), 0.0
        elif self._pushed > settings["stuck_after"]:
            raise Fault(f"no progress: the ROV has pushed for {self._pushed:.0f} s without moving")


def clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
