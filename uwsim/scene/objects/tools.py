"""Things from the workshop."""

import numpy as np

from uwsim.scene import shapes
from uwsim.scene.objects.design import Design, hull_around, pick
from uwsim.scene.shapes import blob, lathe, placed
from uwsim.scene.surface import Surface

_BLACK, _GREY, _STEEL = (0.10, 0.10, 0.11), (0.24, 0.24, 0.26), (0.76, 0.77, 0.80)
_DRILL_COLORS = [
    (0.96, 0.42, 0.06),
    (0.04, 0.52, 0.56),
    (0.80, 0.10, 0.10),
    (0.98, 0.76, 0.08),
    (0.56, 0.76, 0.12),
    (0.12, 0.28, 0.66),
]
_FORWARD = shapes.aim((1, 0, 0))


def drill(rng: np.random.Generator, variant: int) -> Design:
    """A compact cordless drill, flooded, standing on its battery and pointing along +x."""
    color = pick(variant, _DRILL_COLORS)
    length, width, top = rng.uniform((0.037, 0.028, 0.026), (0.042, 0.032, 0.033))
    battery = _battery(length, width, top, color)

    axis_z, radius = rng.uniform(0.116, 0.124), rng.uniform(0.021, 0.024)
    rise = np.linspace(top, axis_z - 0.012, 7)
    x = np.array([-0.009, -0.014, -0.014, -0.011, -0.008, -0.004, -0.003])
    depth = np.array([0.024, 0.016, 0.017, 0.018, 0.017, 0.016, 0.021])
    sections = shapes.spline(np.stack([x, 0 * x, rise, depth, 0.5 * depth + 0.005], axis=1), 10)
    loop = shapes.outline(16, 2.5)
    is_rubber = (loop[:, 0] < 0.3) & (np.abs(np.arange(12) - 5.5) < 4)[:, None]
    handle = _closed(sections, loop, np.where(is_rubber[..., None], _BLACK, color))
    trigger = blob((0.016, 0, axis_z - radius - 0.011), (0.009, 0.005, 0.010), _BLACK, 8, 4)

    back = -rng.uniform(0.040, 0.048)
    motor, chuck, bit = (
        placed(part, (0, 0, axis_z), _FORWARD) for part in _drive_train(back, radius, color, rng)
    )
    vents = [
        blob((back + 0.016 + 0.006 * k, 0, axis_z), (0.0016, radius + 0.0004, 0.009), _BLACK, 8, 6)
        for k in range(3)
    ]
    switch = blob((0.008, 0, axis_z + radius), (0.009, 0.006, 0.0025), _BLACK, 8, 4)
    return Design(
        solids=[(battery, 2300.0), (handle, 1250.0), (motor, 1400.0), (chuck, 2200.0)],
        hulls=[hull_around(*p) for p in ([battery], [handle], [motor], [chuck, bit])],
        trim=[trigger, bit, switch, *vents],
        scale=rng.uniform(0.92, 1.0),
    )


def _battery(length: float, width: float, top: float, color: np.ndarray) -> Surface:
    """A black pack under the coloured foot of the handle; `length` and `width` are halves."""
    z = top * np.array([0, 0, 0.1, 0.7, 0.7, 0.9, 1.05])
    inset = np.array([0.002, 0.002, 0, 0, 0.001, 0.003, 0.010])
    sections = np.stack([0.004 - inset / 2, 0 * z, z, length - inset, width - inset], axis=1)
    colors = np.array([_BLACK] * 5 + [color] * 4)
    return _closed(sections, shapes.outline(20, 7), colors[:, None])


def _closed(sections: np.ndarray, loop: np.ndarray, colors: np.ndarray) -> Surface:
    """A stack of loops with a cap at each end, which `colors` counts as a loop."""
    first, last = sections[[0, -1]] * (1, 1, 1, 0, 0)
    return shapes.skin(shapes.stack([first, *sections, last], loop), colors)


def _drive_train(
    back: float, radius: float, color: np.ndarray, rng: np.random.Generator
) -> tuple[Surface, Surface, Surface]:
    """Motor housing with its torque collar, chuck and bit, along z."""
    cap = [(0, back), (0.75 * radius, back + 0.001), (0.97 * radius, back + 0.008)]
    case = [cap[-1], (radius, back + 0.016), (radius, 0.012), (0.93 * radius, 0.026)]
    collar = [case[-1], (0.93 * radius, 0.030), (0.76 * radius, 0.042), (0, 0.042)]
    motor = lathe(cap + case + collar, 20, np.array([_BLACK] * 3 + [color] * 4 + [_GREY] * 4))
    ring = [(0, 0.042), (0.014, 0.042), (0.014, 0.046)]
    sleeve = [(0.015, 0.046), (0.015, 0.060), (0.011, 0.069)]
    jaws = [(0.011, 0.069), (0.006, 0.071), (0.003, 0.077), (0, 0.077)]
    chuck = lathe(ring + sleeve + jaws, 16, [_STEEL] * 3 + [_BLACK] * 3 + [_STEEL] * 4)
    return (
        motor,
        chuck,
        shapes.rod((0, 0, 0.076), (0, 0, rng.uniform(0.088, 0.098)), 0.002, _STEEL, 6),
    )
