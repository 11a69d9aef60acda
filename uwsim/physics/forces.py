"""The water's forces on one body, and its added mass in MuJoCo's mass matrix.

MuJoCo's motion axes and velocities are in world axes about the tree's centre of mass, here called
the tree frame. The body's coefficients are in the frame that its `HYDRO` record names.
"""

import math
from typing import Any

from uwsim.kernels import inline
from uwsim.physics.immersion import immersion
from uwsim.physics.inertia import (
    Work,
    add_inertia,
    body_frame,
    chain_sum,
    gravity_of,
    hydro_frame,
    motion_at,
    steadying_inertia,
)
from uwsim.physics.native import floats, ints
from uwsim.physics.swell import water_at
from uwsim.physics.vectors import (
    ZERO,
    Rotation,
    Spatial,
    Vector,
    add,
    add6,
    cross,
    diagonal6,
    dot,
    dot6,
    motion_in,
    multiply,
    multiply6,
    rotate,
    scale,
    scale6,
    spatial_at,
    store6,
    sub,
    thrice,
    times6,
    unrotate,
    vector_at,
    wrench_from,
)

_BOBBING_DAMPING_RATIO = 0.15  # Stands for the waves that a floating body makes.


@inline
def apply_forces(model: Any, data: Any, world: Any, body: Any, flow: Spatial, work: Work) -> None:
    """Add the body's wrenches and the water's to the passive forces, and the added mass to M.

    `flow` is the velocity and acceleration of the current and gusts.
    """
    rotation, origin = body_frame(model, data, body)
    applied = add6(spatial_at(body.wrench, 0), 1.0, spatial_at(body.thrust, 0))
    wrench = wrench_from(rotation, origin, add6(applied, 1.0, spatial_at(body.pull, 0)))
    mass, steadying = 0.0, (ZERO, ZERO)
    if body.hydro.is_wet and world.density > 0:
        water, mass, steadying = _water(model, data, world, body, flow, rotation, origin, work)
        wrench = add6(wrench, 1.0, water)
    if body.is_sensed:
        body.load.mass = mass
        store6(body.load.wrench, wrench)
        store6(body.load.steadying, steadying)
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
    current: Spatial,
    rotation: Rotation,
    body_origin: Vector,
    work: Work,
) -> tuple[Spatial, float, Spatial]:
    """The water's wrench in the tree frame, less the part that goes into the mass matrix.

    That part follows it: the factor on the added mass, and the steadying inertia.
    """
    hydro, density, step = body.hydro, world.density, model.timestep
    velocity = motion_at(data.cvel, body.id)
    to_center = rotate(rotation, vector_at(hydro.center_of_buoyancy, 0))
    center = add(body_origin, to_center)
    place = add(vector_at(floats(data.xpos), 3 * body.id), to_center)
    flow, surface, normal, _ = water_at(world, current, place, data.time)
    up, depth = unrotate(rotation, normal), (surface - place[2]) * normal[2]
    wet, offset, wetting = immersion(hydro, up, depth)
    if wet == 0:
        return (ZERO, ZERO), 0.0, (ZERO, ZERO)

    # The pressure that holds the water up and accelerates it acts on the body too.
    gravity = gravity_of(model)
    volume = hydro.volume * body.volume_scale
    lift = scale(density * volume * wet, sub(flow[1], gravity))
    buoyancy = lift, cross(add(center, rotate(rotation, offset)), lift)

    axes, origin = hydro_frame(hydro, rotation, body_origin)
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
    drift = motion_in(axes, origin, chain_sum(model, body.last_dof, data.cdof_dot, data.qvel))
    flow_change = unrotate(axes, sub(flow[1], cross(velocity[1], flow[0])))
    drift = sub(drift[0], flow_change), drift[1]
    resistance = add6(drag, mass, add6(coriolis, 1.0, times6(hydro.added_mass, drift)))

    # Slamming: a body on its way in shares its momentum with the water that it newly carries.
    climb = add(velocity[0], cross(velocity[1], center))[2] - (flow[0][2] - current[0][2])
    if climb < 0:
        newly_wet = wet - immersion(hydro, up, depth + step * climb)[0]
        resistance = add6(resistance, full_mass * newly_wet / step, momentum)

    steadying, calming = steadying_inertia(model, body, mass, slope, relative)
    resistance = add6(resistance, 1.0, calming)
    add_inertia(model, data, body, axes, origin, mass, steadying, work)
    return add6(buoyancy, -1.0, wrench_from(axes, origin, resistance)), mass, steadying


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
