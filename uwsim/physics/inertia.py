"""What the water adds to MuJoCo's mass matrix."""

from typing import Any

import mujoco

from uwsim.kernels import inline
from uwsim.physics.native import floats, ints
from uwsim.physics.vectors import (
    ZERO,
    Rotation,
    Spatial,
    Vector,
    add,
    add6,
    compose,
    diagonal6,
    dot6,
    motion_in,
    multiply,
    multiply6,
    rotate,
    rotation_at,
    scale,
    scale6,
    spatial_at,
    store,
    sub,
    thrice,
    times6,
    vector_at,
)

RUNGE_KUTTA = mujoco.mjtIntegrator.mjINT_RK4.value
_NO_GRAVITY = mujoco.mjtDisableBit.mjDSBL_GRAVITY.value

# Working space for one tree: where its free joint starts (or -1 to leave the next part alone), the
# lower triangle of the inertia that this joint feels, and room for a body's Jacobian.
Work = tuple[int, Any, Any]


@inline
def motion_at(address: int, row: int) -> Spatial:
    """MuJoCo stores the angular part first."""
    angular, linear = spatial_at(floats(address), 6 * row)
    return linear, angular


@inline
def gravity_of(model: Any) -> Vector:
    return ZERO if model.disableflags & _NO_GRAVITY else vector_at(model.gravity, 0)


@inline
def chain_sum(model: Any, dof: int, motions: int, factors: int) -> Spatial:
    """The sum of each motion times its factor, over a degree of freedom and its ancestors."""
    total = ZERO, ZERO
    while dof >= 0:
        total = add6(total, floats(factors)[dof], motion_at(motions, dof))
        dof = ints(model.dof_parentid)[dof]
    return total


@inline
def body_frame(model: Any, data: Any, body: Any) -> tuple[Rotation, Vector]:
    """A body's axes and origin, in the tree frame."""
    tree_origin = vector_at(floats(data.subtree_com), 3 * ints(model.body_rootid)[body.id])
    origin = sub(vector_at(floats(data.xpos), 3 * body.id), tree_origin)
    return rotation_at(floats(data.xmat), 9 * body.id), origin


@inline
def hydro_frame(hydro: Any, rotation: Rotation, origin: Vector) -> tuple[Rotation, Vector]:
    """The frame of a body's coefficients, from the body's own."""
    axes = compose(rotation, rotation_at(hydro.axes, 0))
    return axes, add(origin, rotate(rotation, vector_at(hydro.origin, 0)))


@inline
def add_inertia(
    model: Any,
    data: Any,
    body: Any,
    axes: Rotation,
    origin: Vector,
    mass: float,
    steadying: Spatial,
    work: Work,
) -> None:
    """M += Jᵀ (added mass + steadying) J. A row of M has a column for each ancestor, in order."""
    free_dof, locked, jacobian = work
    row_starts, matrix = ints(model.M_rowadr), floats(data.M)
    chain = row_starts[body.last_dof]
    for row in range(ints(model.M_rownnz)[body.last_dof]):
        dof = ints(model.M_colind)[chain + row]
        axis = motion_in(axes, origin, motion_at(data.cdof, dof))
        store(jacobian, 6 * row, axis[0])
        store(jacobian, 6 * row + 3, axis[1])
        added = scale6(mass, times6(body.hydro.added_mass, axis))
        total, start = add6(added, 1.0, multiply6(steadying, axis)), row_starts[dof]
        for column in range(row + 1):
            matrix[start + column] += dot6(spatial_at(jacobian, 6 * column), total)
        if free_dof >= 0 and row < 6:
            for column in range(row + 1):
                locked[6 * row + column] += dot6(spatial_at(jacobian, 6 * column), added)


@inline
def steadying_inertia(
    model: Any, body: Any, mass: float, slope: Spatial, twist: Spatial
) -> tuple[Spatial, Spatial]:
    """Extra inertia along each axis, and a drag, which keep a step stable for the lightest body."""
    own_mass = floats(model.body_mass)[body.id]
    own_inertia = min(vector_at(floats(model.body_inertia), 3 * body.id))
    tree_mass = floats(model.body_subtreemass)[ints(model.body_rootid)[body.id]]
    added, step = scale6(mass, diagonal6(body.hydro.added_mass)), model.timestep
    masses, inertias = add(added[0], thrice(own_mass)), add(added[1], thrice(own_inertia))
    mild = 0.0 if model.integrator == RUNGE_KUTTA else 0.5
    moving = _implicit_drag(scale(step, slope[0]), masses, mild)
    turning = _implicit_drag(scale(step, slope[1]), inertias, mild)

    # Munk moments make a thin body flutter at speed. Slow that to a radian per step at most.
    m, v = add(added[0], thrice(tree_mass)), scale(step, twist[0])
    slowing = (
        max(_flutter_stiffness(m[1], m[2], v[1], v[2]) - inertias[0], 0.0),
        max(_flutter_stiffness(m[2], m[0], v[2], v[0]) - inertias[1], 0.0),
        max(_flutter_stiffness(m[0], m[1], v[0], v[1]) - inertias[2], 0.0),
    )
    # That inertia has no spin of its own at mid-step, or the flutter would turn it into speed.
    return (moving, add(turning, slowing)), (ZERO, scale(2 / step, multiply(slowing, twist[1])))


@inline
def _flutter_stiffness(mass_a: float, mass_b: float, speed_a: float, speed_b: float) -> float:
    """Against turning in the plane of two axes, of a body that moves along them (Kirchhoff)."""
    momentum_squared = (mass_a * speed_a) ** 2 + (mass_b * speed_b) ** 2
    return abs(mass_a - mass_b) * momentum_squared / (mass_a * mass_b)


@inline
def _implicit_drag(damping: Vector, inertia: Vector, mild: float) -> Vector:
    """`mild` of the damping where it is weak (a half is the trapezoid rule); all where stiff."""
    x, y, z = damping
    m = add(scale(6.0, inertia), thrice(1e-30))
    return (
        x * (mild * m[0] + x) / (m[0] + x),
        y * (mild * m[1] + y) / (m[1] + y),
        z * (mild * m[2] + z) / (m[2] + z),
    )
