"""A Reach Bravo 7 at the far end of its wire protocol."""

import collections
import contextlib
import copy
import math
from typing import Any

import numpy as np

from uwsim.errors import check_choice
from uwsim.hardware.bravo import protocol
from uwsim.hardware.bravo.codec import Decoder, Packet, encode, floats
from uwsim.hardware.bravo.protocol import Mode, PacketId
from uwsim.hardware.emulators.bravo_axis import Axis, Orders
from uwsim.hardware.emulators.bravo_body import Body
from uwsim.hardware.emulators.device import Device
from uwsim.hardware.emulators.faults import AXES, Faults
from uwsim.hardware.emulators.link import Link, Message, Serial, Udp
from uwsim.hardware.emulators.stage import Stage

_HEARTBEAT_PACKETS, _HEARTBEAT_RATE = 0x91, 0x92
_DEVICES = (*protocol.AXES, protocol.ROUTER, protocol.COMPUTE)
_CONSTANTS: dict[int, bytes] = {
    PacketId.HUMIDITY: floats(20),
    PacketId.TEMPERATURE: floats(30),
    PacketId.SUPPLY: floats(24),
    PacketId.SOFTWARE_VERSION: bytes([1, 12, 5]),
}
_ARRIVED = (0.002,) * 6 + (1.0,)  # rad and mm from its target, at which an axis counts as held.


class Arm(Device):
    def __init__(self, stage: Stage) -> None:
        port = Udp() if stage.quirks.link == "udp" else Serial()
        super().__init__(stage, Link(port, stage.seed))
        self._body = Body(stage)
        self._axes = self._body.axes
        self._meant: list[Axis] | None = None  # What a client has sent into a cut link.
        self._decoders: dict[Any, Decoder] = collections.defaultdict(Decoder)
        self._client: Any = None  # The last to speak gets what is sent unasked.
        self._heartbeats = {
            device: {_HEARTBEAT_PACKETS: bytes(10), _HEARTBEAT_RATE: bytes(1)}
            for device in _DEVICES
        }
        self._reported, self._tare = 0.0, np.zeros(6)
        self._measured: dict[int, list[float]] = {}
        self._give_orders(0.0)

    def hardware(self, video: str) -> dict[str, Any]:
        keys = {
            "address": self.link.port.address,
            "scene_camera": f"{video}/scene",
            "joint_zeros": [0.0] * 6,
            "wrapping": [name for name, axis in zip(AXES, self._axes, strict=True) if axis.wraps],
            "has_force_sensor": self.quirks.force_sensor,
        }
        return {"arm": keys}

    def inject(self, faults: Faults, now: float) -> None:
        super().inject(faults, now)
        self._body.block(faults.blocked)

    def hear(self, message: Message, now: float) -> None:
        self._meant = None if message.is_delivered else self._meant or copy.deepcopy(self._axes)
        for packet in self._decoders[message.peer].feed(message.data):
            for device in _DEVICES if packet.device == protocol.BROADCAST else (packet.device,):
                if device in protocol.AXES and packet.id != PacketId.REQUEST:
                    self._control(protocol.AXES.index(device), packet, now)
                if device in _DEVICES and message.is_delivered:
                    self._client = message.peer
                    self._answer(device, packet, now)

    def step(self, end: float) -> None:
        super().step(end)
        self._body.remember()

    def command(self, orders: list[Orders]) -> dict[str, np.ndarray]:
        return self._body.command(orders)

    def report(self, now: float) -> None:
        self._measured = self._body.measure()

        def is_due(rate: float) -> bool:
            return math.floor(now * rate) > math.floor(self._reported * rate)

        for device, heartbeat in self._heartbeats.items():
            if is_due(heartbeat[_HEARTBEAT_RATE][0]):
                self._send(device, heartbeat[_HEARTBEAT_PACKETS], now)
            if is_due(1) and any(self._status(device)):
                self._send(device, bytes([PacketId.HARDWARE_STATUS]), now)
        self._reported = now

    def on_arrange(self) -> None:
        self._body.put_back()

    def truth(self) -> dict[str, Any]:
        arm, orders = self._body.arm, [axis.orders for axis in self._axes]
        origin = self.stage.world.base.origin  # type: ignore[attr-defined]
        return self._summary(self._axes) | {
            "angles": arm.angles[0].copy(),
            "velocities": arm.velocities[0].copy(),
            "opening": float(arm.opening[0]),
            "tool": arm.tool.position[0] - origin,
            "tool_rotation": arm.tool.rotation[0].copy(),
            "jaw_force_limit": float(-self._body.force_limits(orders)[6, 0]),
        }

    def place(self, **where: Any) -> None:
        """The axes are left in standby, or they would go back to their targets."""
        for key in where:
            check_choice("argument of place", key, ("angles", "opening"))
        self._body.place(**where)
        for axis in self._axes:
            axis.orders = axis.orders._replace(mode=Mode.STANDBY, value=0.0)
        self._orders.clear()
        self._give_orders(0.0)

    def _give_orders(self, now: float) -> None:
        self.order([axis.orders for axis in self._axes], now)

    def _control(self, index: int, packet: Packet, now: float) -> None:
        axes = self._meant or self._axes
        before = axes[index].orders
        axes[index].take(packet.id, packet.payload, self._measured[PacketId.POSITION][index])
        if axes[index].orders != before:
            entry = {"axis": AXES[index], "packet": PacketId(packet.id).name.lower()}
            entry |= self._summary(axes)
            self.history.append((now, entry | {"is_delivered": not self._meant}))
            self._give_orders(now)

    def _summary(self, axes: list[Axis]) -> dict[str, Any]:
        """A target is in the simulator's units, and None in any mode but POSITION."""
        targets, is_neutral, positions = [], True, self._measured[PacketId.POSITION]
        for index, axis in enumerate(axes):
            mode, value, _ = axis.orders
            targets.append(self._body.from_wire(index, value) if mode == Mode.POSITION else None)
            if mode == Mode.POSITION:
                is_neutral &= abs(axis.way(positions[index], value)) < _ARRIVED[index]
            else:
                is_neutral &= value == 0
        modes = [Mode(axis.orders.mode).name.lower() for axis in axes]
        return {"modes": modes, "targets": targets, "is_neutral": is_neutral}

    def _answer(self, device: int, packet: Packet, now: float) -> None:
        size = len(packet.payload)
        if packet.id == PacketId.REQUEST and size <= protocol.MAX_REQUESTED:
            self._send(device, packet.payload, now)
        elif size == len(self._heartbeats[device].get(packet.id, ())) > 0:
            self._heartbeats[device][packet.id] = packet.payload
        elif packet == (protocol.ROUTER, PacketId.FORCE_TORQUE, bytes(24)):  # Six zeros.
            self._tare = self._wrench()

    def _send(self, device: int, ids: bytes, now: float) -> None:
        """One device's frames go out together."""
        frames = []
        for packet in ids:
            with contextlib.suppress(KeyError):  # It has no such reading.
                frames.append(encode(Packet(device, packet, self._reading(device, packet))))
        if self._client and "status" not in self.link.faults.frozen:
            self.link.send(now, b"".join(frames), self._client)

    def _reading(self, device: int, packet: int) -> bytes:
        if device in protocol.AXES:
            index = protocol.AXES.index(device)
            orders = self._axes[index].orders
            if packet in self._measured:
                return floats(self._measured[packet][index])
            if packet in orders.limits:
                return floats(*orders.limits[packet][::-1])
            if packet == PacketId.MODE:
                return bytes([orders.mode])
        if packet == PacketId.HARDWARE_STATUS:
            return self._status(device)
        if (device, packet) == (
            protocol.ROUTER,
            PacketId.FORCE_TORQUE,
        ) and self.quirks.force_sensor:
            return floats(*self._wrench() - self._tare)
        return (_CONSTANTS | self._heartbeats[device])[packet]

    def _status(self, device: int) -> bytes:
        faults, status = self.link.faults, bytearray(4)
        if device == protocol.AXES[AXES.index(faults.flagged)]:
            for byte, bit in map(protocol.FLAGS.__getitem__, faults.flags):
                status[byte] |= bit
        return bytes(status)

    def _wrench(self) -> np.ndarray:
        return np.r_[self.stage.readings["wrist_force"], self.stage.readings["wrist_torque"]]
