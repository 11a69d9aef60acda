"""The water's forces on one body, and its added mass in MuJoCo's mass matrix.

MuJoCo's motion axes and velocities are in world axes about the tree's centre of mass, here called
the tree frame. The body's coefficients are in the frame that its `HYDRO` record names.
"""

import math
from typing import Any

import mujoco

from uwsim.kernels import inline
from uwsim.physics.immersion import immersion
from uwsim.physics.inertia import Work, add_inertia, motion_at, steadying_inertia
from uwsim.physics.native import floats, ints
from uwsim.physics.vectors import (
    ZERO,
    Rotation,
    Spatial,
    Vector,
    add,
    add6,
    compose,
    cross,
    diagonal6,
    dot,
    dot6,
    motion_in,
    multiply,
    multiply6,
    rotate,
    rotation_at,
    scale,
    scale6,
    spatial_at,
    sub,
    thrice,
    times6,
    unrotate,
    vector_at,
    wrench_from,
)

_NO_GRAVITY = mujoco.mjtDisableBit.mjDSBL_GRAVITY.value
_BOBBING_DAMPING_RATIO = 0.15  # Stands for the waves that a floating body makes.


@inline
def apply_forces(model: Any, data: Any, world: Any, body: Any, flow: Spatial, work: Work) -> None:
    """Add the body's wrenches and the water's to the passive forces, and the added mass to M.

    `flow` is the water's velocity and acceleration.
    """
    rotation = rotation_at(floats(data.xmat), 9 * body.id)
    position = vector_at(floats(data.xpos), 3 * body.id)
    tree_origin = vector_at(floats(data.subtree_com), 3 * ints(model.body_rootid)[body.id])
    origin = sub(position, tree_origin)
    applied = add6(spatial_at(body.wrench, 0), 1.0, spatial_at(body.thrust, 0))
    wrench = wrench_from(rotation, origin, applied)
    if body.hydro.is_wet and world.density > 0:
        depth = world.surface_height - position[2]
        water = _water(model, data, world, body, flow, rotation, origin, depth, work)
        wrench = add6(wrench, 1.0, water)
    dof = body.last_dof
    while dof >= 0:
        floats(data.qfrc_passive)[dof] += dot6(motion_at(data.cdof, dof), wrench)
        dof = ints(model.dof_parentid)[dof]


@inline
def _water(
    model: Any,
    data: Any,
    world: Any,
    body: Any,
    flow: Spatial,
    rotation: Rotation,
    body_origin: Vector,
    body_depth: float,
    work: Work,
) -> Spatial:
    """The water's wrench in the tree frame, less the part that goes into the mass matrix."""
    hydro, density, step = body.hydro, world.density, model.timestep
    velocity = motion_at(data.cvel, body.id)
    to_center = rotate(rotation, vector_at(hydro.center_of_buoyancy, 0))
    center, depth = add(body_origin, to_center), body_depth - to_center[2]
    wet, offset, wetting = immersion(hydro, rotation[2], depth)
    if wet == 0:
        return ZERO, ZERO

    # The pressure that holds the water up and accelerates it acts on the body too.
    gravity = ZERO if model.disableflags & _NO_GRAVITY else vector_at(model.gravity, 0)
    volume = hydro.volume * body.volume_scale
    lift = scale(density * volume * wet, sub(flow[1], gravity))
    buoyancy = lift, cross(add(center, rotate(rotation, offset)), lift)

    axes = compose(rotation, rotation_at(hydro.axes, 0))
    origin = add(body_origin, rotate(rotation, vector_at(hydro.origin, 0)))
    relative = motion_in(axes, origin, (sub(velocity[0], flow[0]), velocity[1]))
    drag, slope = _drag(hydro, relative, density, wet * body.damping_scale)
    if wetting > 0 and hydro.linear_damping_estimated:
        stiffness = math.sqrt(dot(gravity, gravity)) * wetting
        heave = 2 * _BOBBING_DAMPING_RATIO * density * volume * math.sqrt(stiffness * wet)
        drag, slope = _with_bobbing(drag, slope, relative, axes[2], heave, volume * wetting)

    full_mass = body.added_mass_scale * (density if hydro.added_mass_estimated else 1.0)
    mass = full_mass * wet
    momentum = times6(hydro.added_mass, relative)
    coriolis = (
        cross(relative[1], momentum[0]),
        add(cross(relative[1], momentum[1]), cross(relative[0], momentum[0])),
    )
    # The relative twist changes even when no joint accelerates.
    drift = motion_in(axes, origin, _velocity_product(model, data, body.last_dof))
    flow_change = unrotate(axes, sub(flow[1], cross(velocity[1], flow[0])))
    drift = sub(drift[0], flow_change), drift[1]
    resistance = add6(drag, mass, add6(coriolis, 1.0, times6(hydro.added_mass, drift)))

    # Slamming: a body on its way in shares its momentum with the water that it newly carries.
    climb = add(velocity[0], cross(velocity[1], center))[2]
    if climb < 0:
        newly_wet = wet - immersion(hydro, rotation[2], depth + step * climb)[0]
        resistance = add6(resistance, full_mass * newly_wet / step, momentum)

    steadying, calming = steadying_inertia(model, body, mass, slope, relative)
    resistance = add6(resistance, 1.0, calming)
    add_inertia(model, data, body, axes, origin, mass, steadying, work)
    return add6(buoyancy, -1.0, wrench_from(axes, origin, resistance))


@inline
def _velocity_product(model: Any, data: Any, dof: int) -> Spatial:
    total = ZERO, ZERO
    while dof >= 0:
        total = add6(total, floats(data.qvel)[dof], motion_at(data.cdof_dot, dof))
        dof = ints(model.dof_parentid)[dof]
    return total


@inline
def _drag(hydro: Any, twist: Spatial, density: float, share: float) -> tuple[Spatial, Spatial]:
    """The drag, and its slope along each axis."""
    linear = share * (density if hydro.linear_damping_estimated else 1.0)
    v, w = twist
    if hydro.quadratic_damping_estimated:  # By the whole speed, so that a ball has no axes.
        speed, spin = density * math.sqrt(dot(v, v)), density * math.sqrt(dot(w, w))
        speeds = thrice(speed), thrice(spin)
    else:
        speeds = (abs(v[0]), abs(v[1]), abs(v[2])), (abs(w[0]), abs(w[1]), abs(w[2]))
    quadratic = scale6(share, multiply6(spatial_at(hydro.quadratic_damping, 0), speeds))
    drag = add6(multiply6(quadratic, twist), linear, times6(hydro.linear_damping, twist))
    return drag, add6(scale6(2.0, quadratic), linear, diagonal6(hydro.linear_damping))


@inline
def _with_bobbing(
    drag: Spatial, slope: Spatial, twist: Spatial, up: Vector, heave: float, waterplane: float
) -> tuple[Spatial, Spatial]:
    """Add damping of heave, and of roll and pitch as for a square waterplane of this area."""
    tilt = heave * waterplane / 12
    v, w = twist
    extra = scale(heave * dot(v, up), up), scale(tilt, sub(w, scale(dot(w, up), up)))
    upright = multiply(up, up)
    extra_slope = scale(heave, upright), scale(tilt, sub(thrice(1.0), upright))
    return add6(drag, 1.0, extra), add6(slope, 1.0, extra_slope)
