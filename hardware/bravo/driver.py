"""The Bravo's `Driver`. It turns velocities into position targets that are never far ahead."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from uwsim.frames import wrapped
from uwsim.hardware.bravo import health
from uwsim.hardware.bravo.axes import Axes
from uwsim.hardware.bravo.codec import Packet, floats
from uwsim.hardware.bravo.connecting import PATIENCE, connect, zero_velocities
from uwsim.hardware.bravo.fence import Fence
from uwsim.hardware.bravo.links import open_link
from uwsim.hardware.bravo.protocol import AXES, DEVICE_NAMES, JAW, JOINTS, ROUTER, Mode, PacketId
from uwsim.hardware.bravo.steering import Steering, warm_up
from uwsim.hardware.bravo.telemetry import Telemetry
from uwsim.hardware.device.driver import Demand, Sample, Sent
from uwsim.hardware.device.parent import Fault
from uwsim.site.real_arm import RealArm
from uwsim.vehicles.bravo_settings import Arm

_STILL = 0.002  # The most between two readings of an axis at rest, rad and m.
_JAW_STILL = 0.01  # m/s.
_GAUGES = {  # Each is that of the worst axis.
    "temperature": (PacketId.TEMPERATURE, max),
    "humidity": (PacketId.HUMIDITY, max),
    "supply": (PacketId.SUPPLY, min),
}


class BravoDriver:
    """See `Driver`. `boxes` are the obstacles, as `moves.obstacle_boxes` gives them."""

    def __init__(self, model: Arm, settings: RealArm, boxes: ArrayLike) -> None:
        self._settings, self._fence = settings, Fence(settings, boxes)
        warm_up(self._fence)
        self._link = open_link(settings.address)
        self.period = self._link.period
        self._telemetry = telemetry = Telemetry(self._link, settings.has_force_sensor)
        try:
            connect(telemetry, settings, self.period)
            self._axes = axes = Axes(telemetry, settings, model.home)
        except Fault:
            self._link.close()
            raise
        self._jaw_current = min(settings.jaw_current, axes.currents[6])
        self._steering: Steering | None = None
        self._unlocked: float | None = None
        # A jaw that an earlier run left pressing on its target may be holding something.
        is_still = abs(telemetry[JAW, PacketId.VELOCITY].value * axes.scales[6]) < _JAW_STILL
        may_grip = is_still and telemetry[JAW, PacketId.MODE].value[0] == Mode.POSITION
        self._grip = -np.inf if may_grip else None  # The target of jaws that last closed.
        versions = [telemetry.get(axis, PacketId.SOFTWARE_VERSION) for axis in AXES]
        self.facts: dict[str, Any] = {
            "address": settings.address,
            "firmware": sorted({".".join(map(str, each.value)) for each in versions if each}),
            "lower_limits": axes.lower[:6].tolist(),
            "upper_limits": axes.upper[:6].tolist(),
            "max_speeds": axes.speeds[:6].tolist(),
            "jaw_limits": [float(axes.lower[6]), float(axes.upper[6])],
            "jaw_current": float(self._jaw_current),
            "reported_limits": {
                kind: telemetry.values(PacketId[f"{kind.upper()}_LIMITS"])[:, ::-1].tolist()
                for kind in ("position", "velocity", "current")
            },
        }
        self.halt()

    def sample(self) -> Sample:
        telemetry, axes = self._telemetry, self._axes
        is_settling = self._unlocked is not None and not self._steering
        telemetry.poll([(JAW, PacketId.CURRENT_LIMITS)] * is_settling)
        axes.update(telemetry.values(PacketId.POSITION))
        when = telemetry.oldest(PacketId.POSITION, PacketId.VELOCITY)
        readings = {
            "joint_positions": axes.positions[:6].tolist(),
            "joint_velocities": (axes.scales * telemetry.values(PacketId.VELOCITY))[:6].tolist(),
            "jaw": axes.positions[6:].tolist(),
        }
        if self._settings.has_force_sensor:
            wrench, arrival, _ = telemetry[ROUTER, PacketId.FORCE_TORQUE]
            readings |= {"wrist_force": list(wrench[:3]), "wrist_torque": list(wrench[3:])}
            when = min(when, arrival)
        return Sample(when, readings, self._status())

    def unlock(self, sample: Sample) -> None:
        health.check_flags_and_link(self._telemetry)
        self._axes.check_within_limits()
        self._steering, self._unlocked = None, time.monotonic()

    def drive(self, demand: Demand, sample: Sample) -> Sent:
        health.check_flags_and_link(self._telemetry)
        if not self._steering:
            self._settle()
            return Sent({}, [], is_ready=bool(self._steering))
        for axis in health.limp_axes(self._telemetry):
            raise Fault(f"{DEVICE_NAMES[axis]} has been disabled, and ignores commands")
        sent = self._steering.steer(demand)
        if gripper := sent.demand["gripper"][0]:
            self._grip = self._steering.targets[6] if gripper < 0 else None
        targets = self._axes.on_wire(self._steering.targets)
        self._telemetry.send(
            Packet(axis, PacketId.POSITION, floats(target))
            for axis, target in zip(AXES, targets, strict=True)
            if axis != JAW or self._steering.has_moved_jaw
        )
        return sent

    def piloted(self, axes: Sequence[float]) -> Demand:
        return {"joint_velocities": (self._axes.speeds[:6] * axes).tolist()}

    def halt(self) -> None:
        """Disabled joints may fall, so they hold. Jaws that last closed keep their target."""
        self._steering = self._unlocked = None
        self._telemetry.send(zero_velocities(AXES if self._grip is None else JOINTS))

    def close(self) -> None:
        self._link.close()

    def _settle(self) -> None:
        """Wake limp axes and limit the jaw. Steering starts once the arm has confirmed both."""
        if self._unlocked is None:
            raise Fault("the arm is locked")
        telemetry, limp = self._telemetry, health.limp_axes(self._telemetry)
        packets = [
            Packet(JAW, PacketId.CURRENT_LIMITS, floats(self._jaw_current, -self._jaw_current))
        ]
        packets += [Packet(axis, PacketId.MODE, bytes([Mode.STANDBY])) for axis in limp]
        telemetry.send(packets + zero_velocities(AXES if JAW in limp else JOINTS))
        jaw_limits, confirmed, _ = telemetry[JAW, PacketId.CURRENT_LIMITS]
        heard = min(confirmed, telemetry.oldest(PacketId.MODE, PacketId.POSITION))
        readings = [telemetry[axis, PacketId.POSITION] for axis in AXES]
        changes = self._axes.scales * [each.value - each.previous for each in readings]
        is_moving = np.abs(wrapped(changes)) > _STILL
        if heard < self._unlocked + min(telemetry.round_trips):
            delay = "the arm does not answer"
        elif limp:
            delay = f"{DEVICE_NAMES[limp[0]]} stays disabled or passive"
        elif max(map(abs, jaw_limits)) > 1.01 * self._jaw_current:
            delay = f"the jaw does not take its current limit of {self._jaw_current:g} mA"
        elif is_moving.any():
            delay = f"{DEVICE_NAMES[AXES[is_moving.argmax()]]} does not come to rest"
        else:
            self._steering = Steering(
                self._settings, telemetry, self._axes, self._fence, self._grip
            )
            return
        if time.monotonic() > self._unlocked + PATIENCE:
            raise Fault(delay)

    def _status(self) -> dict[str, Any]:
        telemetry = self._telemetry
        status: dict[str, Any] = {
            "raw_angles": self._axes.reported[:6].tolist(),
            "raw_jaw": float(self._axes.reported[6]),
            "currents": telemetry.values(PacketId.CURRENT).round().tolist(),
            "flags": [
                f"{DEVICE_NAMES[device]}: {flag}"
                for device, flags in telemetry.flags().items()
                for flag in flags
            ],
            "round_trip": round(telemetry.round_trips[-1], 4),
            "damaged_frames": telemetry.damaged,
        }
        for name, (id, worst) in _GAUGES.items():
            if values := [each.value for axis in AXES if (each := telemetry.get(axis, id))]:
                status[name] = round(worst(values), 1)
        return status
