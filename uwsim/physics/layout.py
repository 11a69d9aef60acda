"""A tether's first shape: an arc of its own length, bowed the way that it is pushed."""

import math
from typing import Any

from uwsim.kernels import inline
from uwsim.physics.chain import length_and_direction
from uwsim.physics.vectors import Vector, add, clip, cross, dot, scale, store, sub


@inline
def lay_out(
    world: Any, cable: Any, start: Vector, end: Vector, astern: Vector, points: Any
) -> None:
    """Write the points from `start` to `end`. With no current or weight, it trails `astern`."""
    count, current = cable.segments, (world.current[0], world.current[1], world.current[2])
    distance, along = length_and_direction(sub(end, start))
    drag = world.density / 2 * cable.diameter * cable.normal_drag * math.sqrt(dot(current, current))
    push = add(add(scale(drag, current), (0.0, 0.0, -cable.weight)), scale(1e-4, astern))
    across = cross(cross(along, push), along)
    if dot(across, across) < 1e-12:
        across = cross(along, (0.0, 0.0, 1.0) if abs(along[2]) < 0.9 else (0.0, 1.0, 0.0))
    across = length_and_direction(across)[1]

    piece = max(cable.length, distance) / count
    bend = _half_bend(count, distance / piece)
    lowest = min(world.floor_height + cable.diameter / 2, start[2], end[2])
    highest = max(world.surface_height - cable.diameter / 2, start[2], end[2])
    point = start
    for i in range(count):
        store(points, 3 * i, (point[0], point[1], clip(point[2], lowest, highest)))
        angle = (count - 1 - 2 * i) * bend
        heading = add(scale(math.cos(angle), along), scale(math.sin(angle), across))
        point = add(point, scale(piece, heading))
    store(points, 3 * count, end)


@inline
def _half_bend(count: int, span: float) -> float:
    """Half the angle between `count` unit chords of a circle whose ends are `span` apart."""
    low, high = 0.0, math.pi / count
    for _ in range(40):
        middle = (low + high) / 2
        if math.sin(count * middle) > span * math.sin(middle):
            low = middle
        else:
            high = middle
    return low
