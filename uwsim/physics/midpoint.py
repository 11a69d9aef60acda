"""Coriolis and Munk terms of a floating tree, by the implicit midpoint rule.

Taken at the start of a step, they pump energy into a tumbling plate. So the free joint gets the
difference between their values at mid-step and at the start, as if the tree's joints were locked.
Twists here are the free joint's: linear in world axes, angular in body axes.
"""

from typing import Any

from uwsim.kernels import inline
from uwsim.physics.inertia import RUNGE_KUTTA
from uwsim.physics.native import floats, ints, stack_floats
from uwsim.physics.vectors import (
    ZERO,
    Rotation,
    Spatial,
    Vector,
    add,
    add6,
    cross,
    dot,
    dot6,
    rotate,
    rotation_at,
    spatial_at,
    store,
    sub,
    times6,
    unrotate,
    vector_at,
)

_SLOWEST_TURN = 1e-4  # rad/s.
_ITERATIONS = 6
_TOLERANCE = 1e-8  # Of the squared change in a round, against the squared acceleration.


@inline
def needs_midpoint(model: Any, data: Any, tree: Any) -> bool:
    """Not if the tree hardly turns, or turns too fast for the iteration to converge."""
    if tree.free_dof < 0 or model.integrator == RUNGE_KUTTA:
        return False
    angular = vector_at(floats(data.qvel), tree.free_dof + 3)
    return _SLOWEST_TURN**2 < dot(angular, angular) < 1 / model.timestep**2


@inline
def read_free_block(model: Any, data: Any, dof: int, block: Any) -> None:
    """Copy a free joint's 6 x 6 block of the mass matrix."""
    for row in range(6):
        start = ints(model.M_rowadr)[dof + row]
        for column in range(row + 1):
            block[6 * row + column] = block[6 * column + row] = floats(data.M)[start + column]


@inline
def correct_to_midpoint(
    model: Any, data: Any, root: int, tree: Any, current: Vector, rigid: Any, locked: Any
) -> None:
    """`rigid` is the dry block of the mass matrix; `locked` has the wet one's lower triangle."""
    dof, half_step = tree.free_dof, model.timestep / 2
    linear, angular = spatial_at(floats(data.qvel), dof)
    twist, rotation = (sub(linear, current), angular), rotation_at(floats(data.xmat), 9 * root)
    for row in range(6):
        for column in range(row):
            locked[6 * column + row] = locked[6 * row + column]
    factors = stack_floats(36)
    read_free_block(model, data, dof, factors)
    _factor(factors)

    passive = spatial_at(floats(data.qfrc_passive), dof)
    force = add6(passive, 1.0, spatial_at(floats(data.qfrc_applied), dof))
    force = add6(force, -1.0, spatial_at(floats(data.qfrc_bias), dof))
    at_start, acceleration = _bias(locked, rotation, twist), _solve(factors, force)
    correction = ZERO, ZERO
    for _ in range(_ITERATIONS):
        halfway = add6(twist, half_step, acceleration)
        correction = add6(at_start, -1.0, _bias(locked, rotation, halfway))
        previous, acceleration = acceleration, _solve(factors, add6(force, 1.0, correction))
        change = add6(acceleration, -1.0, previous)
        if dot6(change, change) <= _TOLERANCE * dot6(acceleration, acceleration):
            break

    if tree.is_implicit:
        # MuJoCo will take the rigid part to the end of the step: cancel that. The central
        # difference of a quadratic is its exact derivative.
        ahead = _bias(rigid, rotation, add6(twist, half_step, acceleration))
        behind = _bias(rigid, rotation, add6(twist, -half_step, acceleration))
        correction = add6(correction, 1.0, add6(ahead, -1.0, behind))
    store(floats(data.qfrc_passive), dof, add(passive[0], correction[0]))
    store(floats(data.qfrc_passive), dof + 3, add(passive[1], correction[1]))


@inline
def _bias(mass: Any, rotation: Rotation, twist: Spatial) -> Spatial:
    """The force that keeps this twist from changing (Kirchhoff's equations)."""
    linear, angular = twist
    spin, momentum = rotate(rotation, angular), times6(mass, twist)
    torque = add(cross(angular, momentum[1]), unrotate(rotation, cross(linear, momentum[0])))
    return add6((cross(spin, momentum[0]), torque), -1.0, times6(mass, (cross(spin, linear), ZERO)))


@inline
def _factor(matrix: Any) -> None:
    """L D Lᵀ in place: L below the diagonal, and 1 / D on it."""
    for k in range(6):
        matrix[7 * k] = 1 / matrix[7 * k]
        for row in range(k + 1, 6):
            matrix[6 * row + k] = matrix[6 * k + row] * matrix[7 * k]
            for column in range(row, 6):
                matrix[6 * row + column] -= matrix[6 * row + k] * matrix[6 * k + column]


@inline
def _solve(factors: Any, force: Spatial) -> Spatial:
    x = stack_floats(6)
    store(x, 0, force[0])
    store(x, 3, force[1])
    for row in range(6):
        for column in range(row):
            x[row] -= factors[6 * row + column] * x[column]
    for row in range(5, -1, -1):
        x[row] *= factors[7 * row]
        for column in range(row + 1, 6):
            x[row] -= factors[6 * column + row] * x[column]
    return spatial_at(x, 0)
