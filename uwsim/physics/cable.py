"""A tether in one substep: lumped masses under weight, Morison's forces and the floor's friction.

Each node carries half of each segment beside it. The cable is stepped before its body, whose end is
taken to coast. What the pull will do to that end is allowed for as give in the last segment, so
that a stiff cable cannot overthrow a light body.
"""

import math
from typing import Any

from uwsim.kernels import inline, kernel
from uwsim.physics.chain import NODE, NODE_FLOATS, length_and_direction, solve_chain
from uwsim.physics.inertia import gravity_of, motion_at
from uwsim.physics.layout import lay_out
from uwsim.physics.native import address_of, array_at, floats, ints, solve_mass, stack_floats
from uwsim.physics.records import CABLE_FLOATS, CABLE_STATE
from uwsim.physics.swell import water_at
from uwsim.physics.symmetric import Symmetric, axial, times
from uwsim.physics.vectors import (
    ZERO,
    Spatial,
    Vector,
    add,
    add6,
    clip,
    cross,
    dot,
    dot6,
    rotate,
    rotation_at,
    scale,
    scale6,
    store,
    store6,
    sub,
    unrotate,
    vector_at,
)

_WATERLINE = 0.05  # m. A node dries over this much of its way up to the surface.
_CREEP = 1e-3  # m/s. Below this speed, friction on the floor is viscous.
_FLOOR_STIFFNESS = 1e6  # N/m for each kg of a node.
_STIFFEST = 3e4  # A link's stiffness against a node's inertia. Beyond it, the solver can cycle.


@kernel
def pull(
    model: Any, data: Any, world: Any, cable: Any, body: Any, flow: Spatial, is_new_step: bool
) -> None:
    """Advance a tether, and leave its wrench in its body's record."""
    count, address = cable.segments + 1, data.userdata + 8 * cable.state
    state = array_at(address, 1, CABLE_STATE)[0]
    points = floats(address + 8 * CABLE_FLOATS)
    velocities = floats(address + 8 * (CABLE_FLOATS + 3 * count))
    rotation, tie = rotation_at(floats(data.xmat), 9 * body.id), vector_at(cable.point, 0)
    end = add(vector_at(floats(data.xpos), 3 * body.id), rotate(rotation, tie))
    anchor = vector_at(floats(cable.anchors), 3 * world.index)
    if not state.is_laid:  # Until the first step, it follows what the user writes.
        lay_out(world, cable, anchor, end, rotate(rotation, (-1.0, 0.0, 0.0)), points)
    if is_new_step:
        state.is_laid = 1.0
        arm = sub(end, vector_at(floats(data.subtree_com), 3 * ints(model.body_rootid)[body.id]))
        twist = motion_at(data.cvel, body.id)
        store(points, 3 * cable.segments, end)
        store(velocities, 3 * cable.segments, add(twist[0], cross(twist[1], arm)))
        store(velocities, 0, scale(1 / model.timestep, sub(anchor, vector_at(points, 0))))
        last = length_and_direction(sub(end, vector_at(points, 3 * cable.segments - 3)))[1]
        mobility = _mobility(model, data, body, (last, cross(arm, last)))
        force = _advance(model, data.time, world, cable, flow, mobility, points, velocities)
        store(state.force, 0, force)
        state.tension = math.sqrt(dot(force, force))
    force = unrotate(rotation, vector_at(state.force, 0))
    store6(body.pull, (force, cross(tie, force)))


@inline
def _mobility(model: Any, data: Any, body: Any, unit_pull: Spatial) -> float:
    """The tie's acceleration along a pull of 1 N. The body is still dry, so it is not too low."""
    forces, response = stack_floats(model.nv), stack_floats(model.nv)
    for dof in range(model.nv):
        forces[dof] = 0.0
    dof = body.last_dof
    while dof >= 0:
        forces[dof] = dot6(motion_at(data.cdof, dof), unit_pull)
        dof = ints(model.dof_parentid)[dof]
    solve_mass(model, data, response, forces, 1)
    total = 0.0
    for dof in range(model.nv):
        total += forces[dof] * response[dof]
    return total


@inline
def _advance(
    model: Any,
    time: float,
    world: Any,
    cable: Any,
    flow: Spatial,
    mobility: float,
    points: Any,
    velocities: Any,
) -> Vector:
    """Move the points by one step, and return the force on the body."""
    last, step, piece = cable.segments, model.timestep, cable.length / cable.segments
    nodes = array_at(address_of(stack_floats(NODE_FLOATS * (last + 1))), last + 1, NODE)
    for i in range(last + 1):
        store(nodes[i].position, 0, vector_at(points, 3 * i))
        store(nodes[i].move, 0, scale(step, vector_at(velocities, 3 * i)))
    # Internal damping makes a link stiffer, and lets it keep a share of its stretch.
    kept = cable.damping_time / (cable.damping_time + step)
    give = (1 - kept) * piece / cable.stiffness
    give = max(give, step * step / (_STIFFEST * cable.mass * piece))
    for i in range(last):
        link, span = nodes[i], sub(vector_at(points, 3 * i + 3), vector_at(points, 3 * i))
        length, direction = length_and_direction(span)
        stretch = max(length - piece, 0.0)
        link.length = piece + kept * stretch
        link.stiffness = 1 / (give + step * step * mobility * (i == last - 1))
        link.tension = link.stiffness * (1 - kept) * stretch
        store(link.direction, 0, direction)

    floor = world.floor_height + cable.diameter / 2
    floor_stiffness = _FLOOR_STIFFNESS * cable.mass * piece
    on_body = ZERO
    for i in range(1, last + 1):
        point, velocity = vector_at(points, 3 * i), vector_at(velocities, 3 * i)
        tangents = (
            vector_at(nodes[i - 1].direction, 0),
            vector_at(nodes[min(i, last - 1)].direction, 0),
        )
        force, drag, mass = _per_metre(model, time, world, cable, flow, point, velocity, tangents)
        if i == last:
            on_body = scale(piece / 2 / (1 + step * mobility * piece / 2 * sum(drag[0])), force)
            continue
        rubbing = cable.friction * floor_stiffness * max(floor - point[2], 0.0)
        rubbing /= step * max(math.sqrt(velocity[0] ** 2 + velocity[1] ** 2), _CREEP)
        resistance = scale6(piece / step, add6(drag, 1 / step, mass))
        load = add(scale(piece, force), times(resistance, vector_at(nodes[i].move, 0)))
        store6(nodes[i].resistance, (add(resistance[0], (rubbing, rubbing, 0.0)), resistance[1]))
        store(nodes[i].load, 0, load)

    solve_chain(nodes, floor, floor_stiffness)
    for i in range(last + 1):
        store(points, 3 * i, add(vector_at(points, 3 * i), vector_at(nodes[i].move, 0)))
        store(velocities, 3 * i, scale(1 / step, vector_at(nodes[i].move, 0)))
    return sub(on_body, scale(nodes[last - 1].tension, vector_at(nodes[last - 1].direction, 0)))


@inline
def _per_metre(
    model: Any,
    time: float,
    world: Any,
    cable: Any,
    flow: Spatial,
    point: Vector,
    velocity: Vector,
    tangents: tuple[Vector, Vector],
) -> tuple[Vector, Symmetric, Symmetric]:
    """The force on the cable at a node, how it falls with the node's velocity, and its inertia."""
    flow, surface, _, _ = water_at(world, flow, point, time)
    wet = clip((surface - point[2]) / _WATERLINE, 0.0, 1.0) if world.density > 0 else 0.0
    gravity, passing = gravity_of(model), sub(flow[0], velocity)
    buoyancy = scale(wet * cable.displaced_mass, sub(flow[1], gravity))
    force = add(scale(cable.mass, gravity), buoyancy)
    drag, added = (ZERO, ZERO), (ZERO, ZERO)
    bluffness = wet * world.density / 2 * cable.diameter
    for tangent in tangents:
        along = abs(dot(passing, tangent))
        across = math.sqrt(max(dot(passing, passing) - along * along, 0.0))
        slopes = axial(tangent, math.pi * cable.tangential_drag * along, cable.normal_drag * across)
        drag = add6(drag, bluffness / 2, slopes)
        added = add6(added, wet * world.density * cable.area / 2, axial(tangent, 0.0, 1.0))
    force = add(force, add(times(drag, passing), times(added, flow[1])))
    if 0 < wet < 1:  # Buoyancy is a spring here, which is taken at the step's end.
        spring = cable.displaced_mass * abs(gravity[2]) / _WATERLINE
        drag = add(drag[0], (0.0, 0.0, model.timestep * spring)), drag[1]
    return force, drag, add6(added, cable.mass, ((1.0, 1.0, 1.0), ZERO))
