"""Figures for the Reach Bravo 7 (MK2), which the simulated and the real arm share.

Joints run from base to wrist, with the angles that the arm reports. The base frame is
forward-left-up, with its origin on the mounting plane. The tool frame's origin is midway between
the fingertips; its x points out of the jaws, which open along its y.
"""

from typing import NamedTuple

import numpy as np

from uwsim.water import Triple

JOINTS = ("base", "shoulder", "elbow", "forearm_roll", "wrist_bend", "wrist_roll")  # Axes G to B.

# Published. Each row is Rz(theta + q) Tz(d) Tx(a) Rx(alpha); the first and last have no joint.
_SLANT = np.arctan2(5.2, 290.77)
DH_TABLE = np.array(
    [  # theta, d, a, alpha
        (0.0, 0.04145, 0.0675, np.pi),
        (np.pi, -0.11748, 0.046, -np.pi / 2),
        (-np.pi / 2 + _SLANT, 0.0, np.hypot(0.0052, 0.29077), 0.0),
        (-np.pi / 2 - _SLANT, 0.0, 0.0408, -np.pi / 2),
        (np.pi, -0.16026, 0.0408, -np.pi / 2),
        (0.0, 0.0, 0.0408, -np.pi / 2),
        (0.0, -0.22416, 0.0, np.pi / 2),
        (-np.pi / 2, 0.0, 0.120, 0.0),
    ]
)
TURRET = np.array([DH_TABLE[0, 2], 0, 0])  # On the base joint's axis.
SHOULDER = TURRET + np.array([DH_TABLE[1, 2], 0, DH_TABLE[0, 1] - DH_TABLE[1, 1]])  # Facing ahead.
# The forearm rolls freely, as in the maker's MK2 model; the older manual gives it 350°.
LOWER_LIMITS = np.radians([0, 0, 0, -np.inf, 0, -np.inf])
UPPER_LIMITS = np.radians([350, 180, 180, np.inf, 180, np.inf])
SPEED_AT_24_VOLTS, SPEED_AT_48_VOLTS = np.radians(45), np.radians(80)  # Of each joint, rad/s.
MAX_OPENING = 0.210  # Between the fingertips, m.

# The first and last are published. The rest are estimates that lift the published 10 kg.
MAX_TORQUES = np.array([110.0, 110.0, 80.0, 50.0, 50.0, 20.0])  # N·m.
JAW_SPEED = 0.12  # Of the opening, m/s; an estimate.


class Link(NamedTuple):
    """A link's published figures, in SI units, and our contact shape for it.

    Link i of 1 to 6 has the frame of its joint after the turn, before Tz(d). Link 0 has the frame
    after the table's first row, and the jaws the one before its last.

    Attributes:
        inertia: xx, yy, zz, xy, xz and yz about the centre of mass, kg·mm².
        capsules: The two ends and the radius of each.
    """

    mass: float
    center_of_mass: Triple
    inertia: tuple[float, ...]
    volume: float
    center_of_buoyancy: Triple
    capsules: tuple[tuple[Triple, Triple, float], ...] = ()


_ROLL_HOUSING = (((0.0408, 0, 0), (0.0408, -0.06, 0), 0.04),)
# fmt: off
LINKS = {
    "arm_mount": Link(
        1.85, (-0.015, 0.001, -0.002), (2528, 2593, 3312, 20, -23, -7),
        0.81e-3, (-0.016, 0.001, -0.001), (((-0.05, 0, 0), (0, 0, 0), 0.041),),
    ),
    "arm_turret": Link(
        1.62, (0.031, 0.010, -0.098), (3179, 4209, 2387, -233, 1024, 344),
        0.74e-3, (0.027, 0.009, -0.101), (((0, 0, -0.07), (0.046, 0, -0.1175), 0.046),),
    ),
    "arm_upper": Link(
        2.12, (0.176, 0.022, 0.004), (3420, 35166, 35981, 1868, -3150, 79),
        1.96e-3, (0.157, 0.039, 0.0),
        (((0.03, 0.04, 0), (0.24, 0.04, 0), 0.04), ((0.26, 0.02, 0), (0.2908, 0, 0), 0.044)),
    ),
    "arm_elbow": Link(
        1.33, (0.034, -0.046, -0.003), (1809, 1557, 2024, 398, -156, 197),
        0.44e-3, (0.038, -0.048, -0.006), _ROLL_HOUSING,
    ),
    "arm_forearm": Link(
        1.33, (0.028, 0.012, -0.145), (1983, 2676, 1526, -180, 641, 264),
        0.59e-3, (0.023, 0.009, -0.146), (((0, 0, -0.115), (0.0408, 0, -0.1603), 0.041),),
    ),
    "arm_wrist": Link(
        0.97, (0.031, -0.039, -0.006), (1272, 1205, 1511, 346, -116, 189),
        0.39e-3, (0.036, -0.042, -0.009), _ROLL_HOUSING,
    ),
    "arm_hand": Link(
        1.09, (0.0, 0.0, -0.127), (1977, 1986, 1035, 0, 15, -1),
        0.53e-3, (0.0, 0.0, -0.145), (((0, 0, -0.115), (0, 0, -0.16), 0.04),),
    ),
    "arm_jaws": Link(
        0.64, (0.001, 0.001, 0.0), (2237, 309, 2258, 18, 0, -1),
        0.16e-3, (0.001, -0.027, 0.0),
    ),
}
# fmt: on

# Our own parallel jaws, in the tool frame, m. The maker's fingers pivot.
FINGER_LENGTH, FINGER_THICKNESS, FINGER_WIDTH = 0.110, 0.012, 0.030
PALM_HALF_SIZE = np.array([0.020, 0.060, 0.026])
PALM_CENTER = np.array([-FINGER_LENGTH - PALM_HALF_SIZE[0], 0.0, 0.0])


def can_meet(first: int, second: int) -> bool:
    """Whether the joints' limits let two links touch. The fingers count on from the last link."""
    nearest = (2, 5, 4, 7)  # For each of the first four. The rest meet nothing beyond them.
    return first < len(nearest) and second >= nearest[first]
