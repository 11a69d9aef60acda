"""One of the Bravo's seven motor controllers, in the wire's units: rad, or mm for the jaw."""

import math
from typing import NamedTuple

from uwsim.hardware.bravo.codec import floats, to_floats
from uwsim.hardware.bravo.protocol import Mode, PacketId

Range = tuple[float, float]  # The least, then the greatest.

_DEAF = (Mode.DISABLE, Mode.PASSIVE)
_MODE_OF = {
    PacketId.POSITION: Mode.POSITION,
    PacketId.VELOCITY: Mode.VELOCITY,
    PacketId.CURRENT: Mode.CURRENT,
}
_MODES = frozenset(Mode)


class Orders(NamedTuple):
    """In any mode but POSITION and VELOCITY the axis stays where it is."""

    mode: int
    value: float
    limits: dict[int, Range]  # By packet id.


class Axis:
    """`wraps` makes its position run from 0 to a full turn, and its servo go the short way."""

    def __init__(self, travel: Range, speed: float, current: float, wraps: bool = False) -> None:
        self.wraps = wraps
        self._factory: dict[int, Range] = {
            PacketId.POSITION_LIMITS: _as_sent((0, math.tau) if wraps else travel),
            PacketId.VELOCITY_LIMITS: _as_sent((-speed, speed)),
            PacketId.CURRENT_LIMITS: _as_sent((-current, current)),
        }
        self.orders = Orders(Mode.STANDBY, 0.0, self._factory)

    def take(self, packet: int, payload: bytes, position: float) -> None:
        """Like the real one, it does not say when it ignores a packet."""
        orders, values = self.orders, to_floats(payload)
        if packet == PacketId.MODE and len(payload) == 1 and payload[0] in _MODES:
            held = position if payload[0] == Mode.POSITION else 0.0
            self.orders = orders._replace(mode=payload[0], value=held)
        elif not all(map(math.isfinite, values)):
            return
        elif packet in _MODE_OF and len(values) == 1 and orders.mode not in _DEAF:
            low, high = orders.limits[PacketId.POSITION_LIMITS]
            if packet != PacketId.POSITION or low <= values[0] <= high:
                self.orders = orders._replace(mode=_MODE_OF[PacketId(packet)], value=values[0])
        elif packet in self._factory and len(values) == 2 and values[0] >= values[1]:
            high, low = (clamp(value, self._factory[packet]) for value in values)
            self.orders = orders._replace(limits=orders.limits | {packet: (low, high)})

    def speed(self, orders: Orders, position: float, gain: float) -> float:
        """What its motor is asked for. A velocity lasts for ever, or until a limit."""
        low, high = orders.limits[PacketId.POSITION_LIMITS]
        wanted = 0.0
        if orders.mode == Mode.POSITION:
            wanted = gain * self.way(position, orders.value)
        elif orders.mode == Mode.VELOCITY:
            room = min(gain * (low - position), 0), max(gain * (high - position), 0)
            wanted = orders.value if self.wraps else clamp(orders.value, room)
        return clamp(wanted, orders.limits[PacketId.VELOCITY_LIMITS]) if wanted else 0.0

    def way(self, start: float, end: float) -> float:
        return math.remainder(end - start, math.tau) if self.wraps else end - start


def clamp(value: float, bounds: Range) -> float:
    return min(max(value, bounds[0]), bounds[1])


def _as_sent(bounds: Range) -> Range:
    """Rounded as on the wire, so that a limit that is sent back as a target is within itself."""
    low, high = to_floats(floats(*bounds))
    return low, high
