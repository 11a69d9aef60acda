"""Meeting the arm: halt it, and wait until it has said all that the driver needs."""

import itertools
import time

from uwsim.hardware.bravo.codec import Packet, floats
from uwsim.hardware.bravo.protocol import AXES, DEVICE_NAMES, JOINTS, ROUTER, PacketId
from uwsim.hardware.bravo.telemetry import LIMITS, Telemetry
from uwsim.hardware.device.parent import Fault
from uwsim.site.real_arm import RealArm

PATIENCE = 3.0  # With nothing new from the arm, s.
_NEEDED = (
    *(PacketId.POSITION, PacketId.VELOCITY, PacketId.CURRENT),
    *(PacketId.MODE, PacketId.HARDWARE_STATUS, *LIMITS),
)
_EXTRAS = 4  # Asked for in one poll, which a serial link has room for.


def zero_velocities(devices: tuple[int, ...]) -> list[Packet]:
    return [Packet(device, PacketId.VELOCITY, floats(0)) for device in devices]


def connect(telemetry: Telemetry, settings: RealArm, period: float) -> None:
    needed = [(axis, id) for id in _NEEDED for axis in AXES]
    needed += [(ROUTER, PacketId.FORCE_TORQUE)] * settings.has_force_sensor
    extras = [(axis, id) for axis in AXES for id in (PacketId.SOFTWARE_VERSION, *LIMITS)]
    unanswered = (
        key for key in itertools.cycle([*extras, None]) if not key or not telemetry.get(*key)
    )
    fewest, heard = len(needed), time.monotonic()
    while missing := [key for key in needed if not telemetry.get(*key)]:
        if len(missing) < fewest:
            fewest, heard = len(missing), time.monotonic()
        if time.monotonic() > heard + PATIENCE:
            raise Fault(_why_not(missing, len(missing) == len(needed), settings, telemetry.damaged))
        telemetry.send(zero_velocities(JOINTS))
        telemetry.poll({key for key in itertools.islice(unanswered, _EXTRAS) if key})
        time.sleep(period)


def _why_not(
    missing: list[tuple[int, PacketId]], is_silent: bool, settings: RealArm, damaged: int
) -> str:
    if is_silent:
        noise = f", only {damaged} damaged frames" * bool(damaged)
        return (
            f"no reply from the arm at {settings.address}{noise}; check its power, its cable and "
            "hardware.arm.address"
        )
    device, id = missing[0]
    if device == ROUTER:
        return "the arm's force sensor does not answer; set hardware.arm.has_force_sensor to false"
    return f"{DEVICE_NAMES[device]} does not report its {id.name.lower().replace('_', ' ')}"
