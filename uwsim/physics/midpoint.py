"""Coriolis and Munk terms of a floating tree, by the implicit midpoint rule.

Taken at the start of a step, they pump energy into a tumbling plate. So the free joint gets the
difference between their values at mid-step and at the start, as if the tree's joints were locked.
Twists here are the free joint's: linear in world axes, angular in body axes.

A rigid tree is stepped about its centre of mass. About a far origin, the error in the origin's
swing would become a speed through the water, and so a Munk moment and a faster swing.
"""

import math
from typing import Any

from uwsim.kernels import inline, kernel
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
    scale,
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
    whole, factors = stack_floats(36), stack_floats(36)
    read_free_block(model, data, dof, whole)
    read_free_block(model, data, dof, factors)
    _factor(factors)
    arm = ZERO
    if tree.is_rigid:
        center = vector_at(floats(data.subtree_com), 3 * root)
        arm = unrotate(rotation, sub(center, vector_at(floats(data.xpos), 3 * root)))

    passive = spatial_at(floats(data.qfrc_passive), dof)
    force = add6(passive, 1.0, spatial_at(floats(data.qfrc_applied), dof))
    force = add6(force, -1.0, spatial_at(floats(data.qfrc_bias), dof))
    at_start = _bias(locked, rotation, twist, ZERO)
    correction = times6(locked, (rotate(rotation, cross(angular, cross(angular, arm))), ZERO))
    acceleration = _solve(factors, add6(force, 1.0, correction))
    for _ in range(_ITERATIONS):
        halfway = add6(twist, half_step, acceleration)
        correction = add6(at_start, -1.0, _bias(locked, rotation, halfway, arm))
        previous, acceleration = acceleration, _solve(factors, add6(force, 1.0, correction))
        change = add6(acceleration, -1.0, previous)
        if dot6(change, change) <= _TOLERANCE * dot6(acceleration, acceleration):
            break
    else:
        steady = add6(force, 1.0, at_start)
        acceleration = _newton(whole, locked, rotation, twist, arm, steady, half_step)
        correction = add6(times6(whole, acceleration), -1.0, force)

    swing = _swing(add(angular, scale(model.timestep, acceleration[1])), arm, model.timestep)
    to_origin = rotate(rotation, swing), ZERO
    acceleration = add6(acceleration, -1.0, to_origin)
    correction = add6(correction, -1.0, times6(whole, to_origin))
    if tree.is_implicit:
        # MuJoCo will take the rigid part to the end of the step: cancel that. The central
        # difference of a quadratic is its exact derivative.
        ahead = _bias(rigid, rotation, add6(twist, half_step, acceleration), ZERO)
        behind = _bias(rigid, rotation, add6(twist, -half_step, acceleration), ZERO)
        correction = add6(correction, 1.0, add6(ahead, -1.0, behind))
    store(floats(data.qfrc_passive), dof, add(passive[0], correction[0]))
    store(floats(data.qfrc_passive), dof + 3, add(passive[1], correction[1]))


@kernel
def _newton(
    whole: Any,
    locked: Any,
    rotation: Rotation,
    twist: Spatial,
    arm: Vector,
    force: Spatial,
    half_step: float,
) -> Spatial:
    """The acceleration by Newton's method, for thin bodies on which plain iteration runs away."""
    acceleration, slopes, unit = (ZERO, ZERO), stack_floats(36), stack_floats(6)
    for _ in range(_ITERATIONS):
        halfway = add6(twist, half_step, acceleration)
        for column in range(6):
            for row in range(6):
                unit[row] = row == column
            axis = spatial_at(unit, 0)
            ahead = _bias(locked, rotation, add6(halfway, half_step / 2, axis), arm)
            behind = _bias(locked, rotation, add6(halfway, -half_step / 2, axis), arm)
            for row, slope in enumerate(sub(ahead[0], behind[0]) + sub(ahead[1], behind[1])):
                slopes[6 * row + column] = whole[6 * row + column] + slope
        _factor(slopes)
        needed = add6(times6(whole, acceleration), 1.0, _bias(locked, rotation, halfway, arm))
        acceleration = add6(acceleration, 1.0, _solve(slopes, add6(force, -1.0, needed)))
    return acceleration


@inline
def _swing(angular: Vector, arm: Vector, step: float) -> Vector:
    """The mean centripetal acceleration, over a step, of the point at `arm`."""
    inward = cross(angular, cross(angular, arm))
    half_angle = step / 2 * math.sqrt(dot(angular, angular)) + 1e-30
    sinc = math.sin(half_angle) / half_angle
    sideways = scale(sinc * step / 2, cross(angular, inward))
    return scale(sinc, add(scale(math.cos(half_angle), inward), sideways))


@inline
def _bias(mass: Any, rotation: Rotation, twist: Spatial, arm: Vector) -> Spatial:
    """The force that keeps the spin, and the velocity at `arm`, steady (Kirchhoff's equations)."""
    linear, angular = twist
    spin, momentum = rotate(rotation, angular), times6(mass, twist)
    torque = add(cross(angular, momentum[1]), unrotate(rotation, cross(linear, momentum[0])))
    turning = cross(spin, add(linear, rotate(rotation, cross(angular, arm))))
    return add6((cross(spin, momentum[0]), torque), -1.0, times6(mass, (turning, ZERO)))


@inline
def _factor(matrix: Any) -> None:
    """L U in place: L below the diagonal, and the inverse of U's diagonal on it."""
    for k in range(6):
        matrix[7 * k] = 1 / matrix[7 * k]
        for row in range(k + 1, 6):
            matrix[6 * row + k] *= matrix[7 * k]
            for column in range(k + 1, 6):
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
        for column in range(row + 1, 6):
            x[row] -= factors[6 * row + column] * x[column]
        x[row] *= factors[7 * row]
    return spatial_at(x, 0)
