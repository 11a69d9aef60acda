"""A hot stab: the plug with which an ROV connects a hydraulic line."""

import numpy as np

from uwsim.scene import shapes
from uwsim.scene.objects.design import Design, welded
from uwsim.scene.surface import Surface

PROBE_RADIUS, PROBE_LENGTH = 0.0175, 0.120  # The length is from the tip to the collar.
NOSE_RADIUS, NOSE_LENGTH = 0.0135, 0.014  # Of the flat tip, and of the taper behind it.
COLLAR_RADIUS = 0.027  # Also half the width across the flats of the hexagon that it lies on.
BAR_RADIUS, BAR_LENGTH = 0.0095, 0.104  # Of the T-handle.
SIDES = 24
_DIAMETER = 0.300
_HEXAGON = 0.132, 0.184  # From the tip.
_GROOVES = 0.030, 0.056, 0.082


def hotstab() -> Design:
    """It lies along x, nose first, with its handle along y. Half a turn about x changes nothing."""
    # Modelled with the tip at the origin and the handle up z.
    arm = _arm()
    tip = shapes.circles([(NOSE_RADIUS, 0)], SIDES)[0]
    spans = arm.vertices[:, None] - tip
    bar_z = (np.sqrt(_DIAMETER**2 - (spans[..., :2] ** 2).sum(axis=2)) - spans[..., 2]).min()
    arms = [shapes.placed(arm, (0, 0, bar_z), shapes.rotation("z", a)) for a in (0, np.pi)]
    body = welded([shapes.skin(_shaft(bar_z)), *arms], (0.96, 0.76, 0.10))

    start, end = _HEXAGON
    corner = COLLAR_RADIUS / np.cos(np.pi / 6)
    probe = [(NOSE_RADIUS, 0), (PROBE_RADIUS, NOSE_LENGTH), (PROBE_RADIUS, PROBE_LENGTH)]
    collar = [(COLLAR_RADIUS, PROBE_LENGTH), (corner, start), (corner, end)]
    bar = shapes.circles([(BAR_RADIUS, -BAR_LENGTH / 2), (BAR_RADIUS, BAR_LENGTH / 2)], 8)
    hulls = [
        shapes.circles(probe, 10),
        shapes.circles(collar, 6) @ shapes.rotation("z", np.pi / 2).T,
        shapes.circles([(BAR_RADIUS, end), (BAR_RADIUS, bar_z)], 8),
        bar[..., [0, 2, 1]] + (0, 0, bar_z),
    ]
    lying, lift = shapes.rotation("y", -np.pi / 2), (0, 0, COLLAR_RADIUS)
    return Design(
        solids=[(shapes.placed(body, lift, lying), 1800.0)],
        hulls=[hull.reshape(-1, 3) @ lying.T + lift for hull in hulls],
        specular=0.45,
        shininess=0.5,
    )


def _shaft(bar_z: float) -> np.ndarray:
    """Rings from the tip to the stem's end, which is mitred to meet the two arms."""
    radius, (start, end) = PROBE_RADIUS, _HEXAGON
    groove = np.array([(0, -0.0025), (-0.002, -0.0025), (-0.002, 0.0025), (0, 0.0025)])
    probe = [(0, 0), (NOSE_RADIUS, 0), (radius, NOSE_LENGTH)]
    probe += [row for z in _GROOVES for row in np.add(groove, (radius, z))]
    collar = [(r, PROBE_LENGTH) for r in (radius, COLLAR_RADIUS)]
    collar += [(COLLAR_RADIUS, start - 0.006), (0.022, start - 0.006), (0.022, start - 0.003)]
    nut = [(COLLAR_RADIUS, z) for z in (start - 0.003, start, end, end + 0.003)]
    boss = [(0.016, end + 0.003), (0.016, end + 0.012), (BAR_RADIUS, end + 0.022)]
    rings = shapes.circles([*probe, *collar, *nut, *boss, (BAR_RADIUS, bar_z)], SIDES)
    off_flat = (np.arange(SIDES) * 2 * np.pi / SIDES + np.pi / 6) % (np.pi / 3) - np.pi / 6
    first = len(probe) + len(collar) + 1
    rings[first : first + 2, :, :2] /= np.cos(off_flat)[:, None]
    rings[-1, :, 2] -= np.abs(rings[-1, :, 1])
    return rings


def _arm() -> Surface:
    """Half of the handle's bar, from the origin along y."""
    end = BAR_LENGTH / 2
    profile = [(BAR_RADIUS, 0), (BAR_RADIUS, end - 0.002), (BAR_RADIUS - 0.002, end), (0, end)]
    rings = shapes.circles(profile, SIDES) @ shapes.rotation("x", -np.pi / 2).T
    rings[0, :, 1] = np.maximum(-rings[0, :, 2], 0)
    return shapes.skin(rings)
