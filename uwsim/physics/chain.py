"""One backward-Euler step of masses in a row, joined by springs that only pull.

Node i is joined to node i + 1 by link i, and the first and last nodes are held. The step minimises
a convex energy, by Newton's method on its block-tridiagonal equations. Tensions are unknowns of
their own: from the stretch alone, a stiff link that turns would seem to be under great tension.
"""

import math
from typing import Any

import numpy as np

from uwsim.kernels import inline
from uwsim.physics.symmetric import axial, inverse, sandwich, times
from uwsim.physics.vectors import (
    ZERO,
    Vector,
    add,
    add6,
    dot,
    scale,
    spatial_at,
    store,
    store6,
    sub,
    vector_at,
)

_ITERATIONS = 100
_REACH = 0.125  # Of a link's length: the most that one iteration may change its span by.
_TOLERANCE = 1e-3  # Of a tension's error, against the tension plus `_SLIGHT`.
_SLIGHT = 0.1  # N.

# Left alone, a node feels the force `load - resistance @ move`. Its link to the next is taut beyond
# `length`. The caller sets those, `stiffness`, and first guesses of `move` and `tension`.
NODE = np.dtype(
    [(name, float, 3) for name in ("position", "move", "load", "direction", "pull", "change")]
    + [(name, float, 6) for name in ("resistance", "slope", "pivot")]
    + [(name, float) for name in ("length", "stiffness", "tension", "stretch", "is_taut")]
)
NODE_FLOATS = NODE.itemsize // 8


@inline
def length_and_direction(span: Vector) -> tuple[float, Vector]:
    length = math.sqrt(dot(span, span))
    return length, scale(1 / length, span) if length > 1e-12 else (1.0, 0.0, 0.0)


@inline
def solve_chain(nodes: Any, floor: float, floor_stiffness: float) -> None:
    """Find each node's `move` and each link's `tension` and `direction`."""
    _linearise(nodes)
    for _ in range(_ITERATIONS):
        _eliminate(nodes, floor, floor_stiffness)
        share = _substitute(nodes)
        has_landed = _apply(nodes, share, floor)
        if _linearise(nodes) and share == 1 and not has_landed:
            break


@inline
def _linearise(nodes: Any) -> bool:
    """Each link's pull and its slope. Tells whether the tensions agree with the stretches."""
    agrees = True
    for i in range(len(nodes) - 1):
        node = nodes[i]
        length, direction = length_and_direction(sub(_moved(nodes[i + 1]), _moved(node)))
        node.stretch = length - node.length
        actual = node.stiffness * max(node.stretch, 0.0)
        agrees &= abs(actual - node.tension) <= _TOLERANCE * (abs(node.tension) + _SLIGHT)
        # A link that would have to push is let go, whatever its turning has added to its length.
        node.is_taut = node.tension > 0 or (node.tension == 0 and node.stretch > 0)
        node.tension = max(node.tension, 0.0)
        along = node.stiffness * node.is_taut
        store(node.direction, 0, direction)
        store(node.pull, 0, scale(along * node.stretch, direction))
        store6(node.slope, axial(direction, along, node.tension / max(length, node.length)))
    return agrees


@inline
def _eliminate(nodes: Any, floor: float, floor_stiffness: float) -> None:
    """Thomas's algorithm, on the way out."""
    for i in range(1, len(nodes) - 1):
        node, before = nodes[i], nodes[i - 1]
        resistance, coupling = spatial_at(node.resistance, 0), spatial_at(before.slope, 0)
        force = sub(vector_at(node.load, 0), times(resistance, vector_at(node.move, 0)))
        force = add(force, sub(vector_at(node.pull, 0), vector_at(before.pull, 0)))
        block = add6(add6(resistance, 1.0, coupling), 1.0, spatial_at(node.slope, 0))
        sunk = floor - _moved(node)[2]
        if sunk > 0:
            force = add(force, (0.0, 0.0, floor_stiffness * sunk))
            block = add(block[0], (0.0, 0.0, floor_stiffness)), block[1]
        if i > 1:
            block = add6(block, -1.0, sandwich(coupling, spatial_at(before.pivot, 0)))
            force = add(force, times(coupling, vector_at(before.change, 0)))
        pivot = inverse(block)
        store6(node.pivot, pivot)
        store(node.change, 0, times(pivot, force))


@inline
def _substitute(nodes: Any) -> float:
    """And on the way back. Returns the share of the changes over which the slopes still hold."""
    store(nodes[0].change, 0, ZERO)
    store(nodes[len(nodes) - 1].change, 0, ZERO)
    worst = _REACH**2
    for i in range(len(nodes) - 2, -1, -1):
        node, after = nodes[i], vector_at(nodes[i + 1].change, 0)
        if i > 0:
            carried = times(spatial_at(node.pivot, 0), times(spatial_at(node.slope, 0), after))
            store(node.change, 0, add(vector_at(node.change, 0), carried))
        relative = sub(after, vector_at(node.change, 0))
        worst = max(worst, dot(relative, relative) / node.length**2)
        stretch = node.stretch + dot(vector_at(node.direction, 0), relative)
        node.tension = node.stiffness * stretch if node.is_taut else 0.0
    return _REACH / math.sqrt(worst)


@inline
def _apply(nodes: Any, share: float, floor: float) -> bool:
    """Tells whether a node has met or left the floor."""
    has_landed = False
    for node in nodes:
        was_under = _moved(node)[2] < floor
        store(node.move, 0, add(vector_at(node.move, 0), scale(share, vector_at(node.change, 0))))
        has_landed |= was_under != (_moved(node)[2] < floor)
    return has_landed


@inline
def _moved(node: Any) -> Vector:
    return add(vector_at(node.position, 0), vector_at(node.move, 0))
