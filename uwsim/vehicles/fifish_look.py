"""What the FIFISH looks like."""

import functools
from typing import Any

import numpy as np

from uwsim.scene import shapes
from uwsim.scene.shapes import aim, blob, lathe, placed, rod, sweep
from uwsim.scene.surface import Surface
from uwsim.vehicles import claw, fifish

_YELLOW, _BLACK, _GREY = (0.98, 0.76, 0.04), (0.09, 0.09, 0.10), (0.26, 0.27, 0.29)
_STEEL, _GLASS, _LENS = (0.72, 0.74, 0.76), (0.03, 0.05, 0.08), (0.12, 0.22, 0.42)
_LAMP = (1.0, 0.98, 0.88)
_FORWARD = aim((1, 0, 0))
_GLOSS: dict[str, Any] = {"specular": 0.5, "shininess": 0.55}

# From tail to nose: x, half width and half height.
_SHELL = [
    (-0.178, 0.010, 0.010),
    (-0.150, 0.030, 0.026),
    (-0.100, 0.068, 0.046),
    (-0.030, 0.092, 0.063),
    (0.045, 0.099, 0.0715),
    (0.105, 0.094, 0.066),
    (0.143, 0.078, 0.053),
    (0.162, 0.056, 0.041),
    (0.168, 0.036, 0.033),
]


@functools.cache
def fifish_surfaces() -> dict[str, Surface]:
    """The surface of each MuJoCo body, by name, in that body's frame."""
    rail = placed(claw.rail_surface(), fifish.GRASP_POSITION, fifish.CLAW_TO_BODY)
    hull = shapes.merge([hull_surface(), rail], **_GLOSS)
    fingers = {name: claw.finger_surface(side) for name, side in claw.FINGERS.items()}
    return {fifish.BODY: hull, **fingers}


@functools.cache
def hull_surface() -> Surface:
    """Without the claw."""
    left = shapes.merge([*_thrusters(), *_lamp(), *_side_trim()])
    parts = [_shell(), _dome(), *_tail(), *_arm(), *_top_camera()]
    return shapes.merge([*parts, left, shapes.mirrored(left)], **_GLOSS)


def _shell() -> Surface:
    """A yellow teardrop with a black waistband and a black mask around the dome."""
    sections = shapes.spline(_SHELL, 17)
    sections = np.vstack([sections[0] * (1, 0, 0), sections, sections[-1] * (1, 0, 0)])
    mask_edge = 14
    sections = np.insert(sections, mask_edge, sections[mask_edge], axis=0)
    # Pairs of close angles keep the band's edges crisp.
    quarter = np.radians([7, 7.2, 20, 36, 54, 72])
    half = np.concatenate([quarter, [np.pi / 2], np.pi - quarter[::-1]])
    angle = np.concatenate([half, half + np.pi])
    circle = np.stack([np.cos(angle), np.sin(angle)], axis=1)
    loop = np.sign(circle) * np.abs(circle) ** 0.9
    x = np.broadcast_to(sections[:, None, :1], (len(sections), len(loop), 1))
    rings = np.concatenate([x, sections[:, None, 1:] * loop], axis=2)
    in_band = np.abs(circle[:, 1]) < np.sin(np.radians(7.1))
    is_black = in_band | (np.arange(len(sections)) > mask_edge)[:, None]
    return shapes.skin(rings, np.where(is_black[..., None], _BLACK, _YELLOW))


def _dome() -> Surface:
    """Dark glass in a steel ring. Its tip is just behind the front camera's viewpoint."""
    ring = [(0.037, -0.028), (0.036, -0.020), (0.032, -0.019)]
    glass = [(0.032, -0.019), (0.027, -0.011), (0.019, -0.005), (0.012, -0.002)]
    lens = [(0.012, -0.002), (0.006, -0.0005), (0, 0)]
    colors = [_STEEL] * 3 + [_GLASS] * 4 + [_LENS] * 3
    return placed(lathe(ring + glass + lens, 18, colors), (fifish.SIZE[0] / 2, 0, 0), _FORWARD)


def _lamp() -> list[Surface]:
    housing = [(0.012, -0.06), (0.020, -0.035), (0.020, -0.004), (0.017, -0.001)]
    reflector = [(0.017, -0.001), (0.013, -0.004)]
    led = [(0.013, -0.004), (0, -0.002)]
    lamp = lathe(housing + reflector + led, 12, [_BLACK] * 4 + [_STEEL] * 2 + [_LAMP] * 2)
    return [placed(lamp, fifish.LAMP_POSITIONS[0], aim(fifish.LAMP_DIRECTIONS[0]))]


def _thrusters() -> list[Surface]:
    mounts = zip(fifish.THRUSTER_POSITIONS[::2], fifish.THRUSTER_DIRECTIONS[::2], strict=True)
    thruster = _thruster()
    return [placed(thruster, position, aim(direction)) for position, direction in mounts]


def _thruster() -> Surface:
    """A duct about z, with a motor on a strut and a three-bladed propeller."""
    outside = [(0.037, -0.021), (0.041, -0.004), (0.0405, 0.013)]
    lip_and_bore = [(0.0405, 0.013), (0.037, 0.021), (0.033, 0.014), (0.034, -0.021), outside[0]]
    duct = lathe(outside + lip_and_bore, 18, [_YELLOW] * 3 + [_BLACK] * 5)
    hub = [(0, -0.024), (0.008, -0.014), (0.011, 0.012), (0, 0.020)]
    motor = lathe(hub, 8, [_STEEL, _GREY, _BLACK, _BLACK])
    strut = rod((0, -0.034, 0.010), (0, 0.034, 0.010), 0.0025, _BLACK, 4)
    span = [(radius, 0, -0.005) for radius in (0.006, 0.020, 0.028, 0.032)]
    chords = [(chord, 0.001) for chord in (0.005, 0.013, 0.011, 0.004)]
    blade = sweep(span, chords, _GREY, sides=4, across=(0, 0.85, 0.5))
    blades = [placed(blade, matrix=shapes.rotation("z", 2 * np.pi * k / 3)) for k in range(3)]
    return shapes.merge([duct, motor, strut, *blades])


def _side_trim() -> list[Surface]:
    """Fairings that blend the ducts into the shell."""
    shoulder = [(0.140, 0.066, 0), (0.122, 0.088, 0), (0.102, 0.106, 0), (0.090, 0.124, 0)]
    radii = [(0.016, 0.008), (0.019, 0.014), (0.016, 0.012), (0.008, 0.004)]
    return [
        sweep(shoulder, radii, _YELLOW, across=(0, 0, 1)),
        blob((-0.002, 0.108, 0), (0.030, 0.036, 0.014), _BLACK, 8, 3),
        blob((-0.122, 0.058, 0), (0.026, 0.046, 0.009), _BLACK, 8, 3),
    ]


def _tail() -> list[Surface]:
    """The wing that serves as a handle, and the tether's plug with a stub of cable."""
    y = np.array([-0.088, -0.080, -0.045, 0, 0.045, 0.080, 0.088])
    span = np.stack([-0.158 - 2.0 * y**2, y, 0.062 - 1.2 * y**2], axis=1)
    chord = 0.026 - 1.2 * y**2
    wing = sweep(span, np.stack([chord, 0.18 * chord], axis=1), _BLACK, across=(1, 0, 0))
    legs = [(-0.118, 0.022, 0.024), (-0.160, 0.040, 0.059)]
    leg = sweep(legs, [(0.003, 0.013), (0.003, 0.009)], _BLACK, sides=6)
    plug = rod((-0.055, 0, 0.052), (-0.075, 0, 0.074), 0.008, _STEEL, 8)
    route = [(-0.073, 0, 0.072), (-0.10, 0, 0.096), (-0.15, 0, 0.118), (-0.22, 0, 0.150)]
    cable = sweep(shapes.spline(route, 7), 0.0026, _YELLOW, sides=5)
    return [wing, leg, shapes.mirrored(leg), plug, cable]


def _arm() -> list[Surface]:
    """The claw's motor tube, clamped under the belly."""
    start, end = fifish.ARM_ENDS
    middle = start + 0.72 * (end - start)
    return [
        rod(start, middle, fifish.ARM_RADIUS, _BLACK, 12),
        rod(middle, end, 0.6 * fifish.ARM_RADIUS, _STEEL, 10),
        blob((0.075, 0, -0.074), (0.032, 0.019, 0.020), _GREY, 8, 5),
    ]


def _top_camera() -> list[Surface]:
    """An action camera on a bracket. Its lens ends just behind its viewpoint."""
    mount = fifish.CAMERAS["top"]
    case = blob((0, 0.002, -0.021), (0.029, 0.020, 0.013), _GREY, 12, 6)
    barrel = [(0.013, -0.009), (0.012, -0.002), (0.009, -0.002), (0.009, -0.002), (0, -0.001)]
    lens = lathe(barrel, 10, [_BLACK] * 3 + [_LENS] * 2)
    camera = placed(shapes.merge([case, lens]), mount.position, mount.camera_to_body)
    post = [(0.098, 0, 0.060), (0.122, 0, 0.074), (0.140, 0, 0.088)]
    return [
        camera,
        sweep(post, [(0.017, 0.007), (0.011, 0.005), (0.011, 0.005)], _BLACK, 8, squareness=4),
    ]
