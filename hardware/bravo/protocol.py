"""The numbers of the Reach protocol. The jaw's values are in mm and mm/s, the joints' in rad."""

from enum import IntEnum

UDP_PORT = 6789
BAUD_RATE = 115200
MAX_REQUESTED = 10  # Packet ids in one request.

JAW = 0x01
JOINTS = (0x07, 0x06, 0x05, 0x04, 0x03, 0x02)  # From base to wrist: the ids run the other way.
AXES = (*JOINTS, JAW)
ROUTER = 0x0D  # The force and torque sensor answers here.
COMPUTE = 0x0E
BROADCAST = 0xFF

DEVICE_NAMES = {
    0x07: "the base (axis G)",
    0x06: "the shoulder (axis F)",
    0x05: "the elbow (axis E)",
    0x04: "the forearm roll (axis D)",
    0x03: "the wrist bend (axis C)",
    0x02: "the wrist roll (axis B)",
    JAW: "the jaw (axis A)",
    ROUTER: "the router",
    COMPUTE: "the compute unit",
}


class PacketId(IntEnum):
    """A reading comes back under the id of the matching command."""

    MODE = 0x01  # One byte.
    VELOCITY = 0x02
    POSITION = 0x03  # The arm ignores one that is outside its limits.
    CURRENT = 0x05  # mA.
    POSITION_LIMITS = 0x10  # Each pair is the greatest, then the least.
    VELOCITY_LIMITS = 0x11
    CURRENT_LIMITS = 0x12
    SAVE = 0x50  # It makes settings permanent, so the driver never sends it.
    REQUEST = 0x60  # Packet ids, each of which gets a frame in reply.
    HUMIDITY = 0x65  # %.
    TEMPERATURE = 0x66  # Celsius.
    HARDWARE_STATUS = 0x68  # Four bytes of `FLAGS`, also sent unasked while any is set.
    SOFTWARE_VERSION = 0x6C  # Three bytes.
    SUPPLY = 0x90  # V.
    FORCE_TORQUE = 0xD8  # N, then N m. Six zeros tare it.


class Mode(IntEnum):
    """A command switches the mode by itself, except from DISABLE and PASSIVE."""

    STANDBY = 0x00
    DISABLE = 0x01
    POSITION = 0x02
    VELOCITY = 0x03
    CURRENT = 0x04
    JAW_CALIBRATION = 0x0D
    INDEXED_RELATIVE = 0x13
    POSITION_PRESET = 0x14
    ZERO_VELOCITY = 0x15
    CARTESIAN_POSITION = 0x17
    CARTESIAN_VELOCITY = 0x18
    CARTESIAN_TOOL_VELOCITY = 0x1A
    POSITION_VELOCITY = 0x1C
    POSITION_HOLD = 0x1D
    PASSIVE = 0x26
    TORQUE = 0x30


# The hardware status: each flag's byte and bit. The rest are reserved.
FLAGS = {
    "flash read failed": (0, 0x80),
    "humidity high": (0, 0x40),
    "temperature high": (0, 0x20),
    "serial error": (0, 0x10),
    "CRC error": (0, 0x08),
    "driver fault": (0, 0x04),
    "encoder position error": (0, 0x02),
    "encoder missing": (0, 0x01),
    "axis order conflict": (1, 0x80),
    "motor disconnected": (1, 0x40),
    "motor over-current": (1, 0x20),
    "inner encoder error": (1, 0x10),
    "duplicate device id": (1, 0x08),
    "pressure high": (1, 0x04),
    "driver over-current or under-voltage": (1, 0x02),
    "driver too hot": (1, 0x01),
    "service due": (2, 0x08),
    "encoder fault": (2, 0x02),
    "supply low": (3, 0x10),
    "joint reports missing": (3, 0x01),
}


def flag_names(status: bytes) -> list[str]:
    """Those that are set in the four bytes of a hardware status."""
    return [name for name, (byte, bit) in FLAGS.items() if status[byte] & bit]
