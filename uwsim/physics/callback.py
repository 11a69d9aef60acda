"""The function that MuJoCo calls in each substep, once poses and velocities are known."""

from typing import Any

import numpy as np
from numba import types

from uwsim.control.autopilot import fly
from uwsim.kernels import callback, inline
from uwsim.physics.current import flow_at
from uwsim.physics.forces import apply_forces
from uwsim.physics.inertia import RUNGE_KUTTA
from uwsim.physics.midpoint import correct_to_midpoint, needs_midpoint, read_free_block
from uwsim.physics.native import (
    CONTROL_SIGNATURE,
    Hooks,
    array_at,
    call_displaced_control,
    factor_mass_matrix,
    floats,
    project_constraints,
    stack_floats,
)
from uwsim.physics.records import AUTOPILOT_STATE, BODY, MARK, SCENE, THRUSTER, TREE, VEHICLE, WORLD
from uwsim.physics.thrusters import spin_up, thrust_wrench
from uwsim.physics.vectors import rotation_at, store, vector_at


@inline
def _drive(model: Any, data: Any, world: Any, vehicle: Any, body: Any, is_new_step: bool) -> None:
    """Run a vehicle's autopilot and thrusters, and leave their wrench in its body's record."""
    count = vehicle.thruster_count
    thrusters = array_at(vehicle.thrusters, count, THRUSTER)
    state = data.userdata + 8 * vehicle.state
    commands = array_at(state, count, np.float64)
    thrusts = array_at(state + 8 * count, count, np.float64)
    rotation = rotation_at(floats(data.xmat), 9 * body.id)
    height = floats(data.xpos)[3 * body.id + 2]
    if is_new_step:
        if vehicle.has_autopilot:
            memory = array_at(state + 16 * count, 1, AUTOPILOT_STATE)[0]
            climb = floats(data.qvel)[body.last_dof - 3]  # The body has a free joint.
            turn = vector_at(floats(data.qvel), body.last_dof - 2)
            senses = rotation, turn, height, climb
            fly(vehicle.autopilot, memory, senses, model.timestep, thrusters, commands)
        gains = array_at(vehicle.gains + 8 * count * world.index, count, np.float64)
        spin_up(thrusters, commands, gains, model.timestep, thrusts)
    depth = world.surface_height - height if world.density > 0 else -np.inf
    force, torque = thrust_wrench(thrusters, thrusts, rotation[2], depth)
    store(body.thrust, 0, force)
    store(body.thrust, 3, torque)


@callback(CONTROL_SIGNATURE)
def _control(model: Any, data: Any) -> None:
    # Another thread may be stepping a model that is none of ours.
    tag = model.nuser_body - 2
    if tag < 0 or floats(model.body_user)[tag] != MARK:
        call_displaced_control(model, data)
        return
    world = array_at(int(floats(model.body_user)[tag + 1]), 1, WORLD)[0]
    scene = array_at(world.scene, 1, SCENE)[0]
    bodies = array_at(world.bodies, scene.body_count, BODY)

    is_new_step = scene.is_stepping and world.runge_kutta_stage == 0
    if scene.is_stepping and model.integrator == RUNGE_KUTTA:
        world.runge_kutta_stage = (world.runge_kutta_stage + 1) % 4
    for vehicle in array_at(scene.vehicles, scene.vehicle_count, VEHICLE):
        _drive(model, data, world, vehicle, bodies[vehicle.slot], is_new_step)

    flow = flow_at(world, data.time)
    rigid, locked = stack_floats(36), stack_floats(36)
    jacobian = stack_floats(6 * scene.longest_chain)
    for tree in array_at(scene.trees, scene.tree_count, TREE):
        free_dof = tree.free_dof if world.density > 0 and needs_midpoint(model, data, tree) else -1
        if free_dof >= 0:
            read_free_block(model, data, free_dof, rigid)
            read_free_block(model, data, free_dof, locked)
        for slot in range(tree.start, tree.stop):
            apply_forces(model, data, world, bodies[slot], flow, (free_dof, locked, jacobian))
        if free_dof >= 0:
            correct_to_midpoint(model, data, bodies[tree.start].id, tree, flow[0], rigid, locked)

    if world.density > 0:
        factor_mass_matrix(model, data)
        if scene.has_dual_solver:  # It has already inverted the dry mass matrix.
            project_constraints(model, data)


@callback(types.void(types.voidptr))
def _ignore_warning(message: Any) -> None:
    """MuJoCo would write it to a log file. `Simulation` reports from the counters instead."""


HOOKS = Hooks(_control, _ignore_warning)
