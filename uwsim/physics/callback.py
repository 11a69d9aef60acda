"""The functions that MuJoCo calls in each substep."""

from typing import Any

import mujoco
import numpy as np
from numba import types

from uwsim.control.autopilot import fly
from uwsim.kernels import callback, inline
from uwsim.physics.cable import pull
from uwsim.physics.current import flow_at
from uwsim.physics.forces import apply_forces
from uwsim.physics.inertia import RUNGE_KUTTA
from uwsim.physics.loads import sense_loads
from uwsim.physics.midpoint import correct_to_midpoint, needs_midpoint, read_free_block
from uwsim.physics.native import (
    CONTROL_SIGNATURE,
    SENSOR_SIGNATURE,
    Hooks,
    array_at,
    call_displaced_control,
    call_displaced_sensor,
    factor_mass_matrix,
    floats,
    project_constraints,
    stack_floats,
)
from uwsim.physics.records import (
    AUTOPILOT_STATE,
    BODY,
    CABLE,
    LOAD_SENSOR,
    MARK,
    SCENE,
    THRUSTER,
    TREE,
    VEHICLE,
    WORLD,
)
from uwsim.physics.swell import water_at
from uwsim.physics.thrusters import spin_up, thrust_wrench
from uwsim.physics.vectors import ZERO, rotation_at, store6, vector_at

_ACCELERATION_STAGE = mujoco.mjtStage.mjSTAGE_ACC.value


@inline
def _is_ours(model: Any) -> bool:
    """Another thread may be stepping a model that is none of ours."""
    return model.nuser_body >= 2 and floats(model.body_user)[model.nuser_body - 2] == MARK


@inline
def _world_address(model: Any) -> int:
    return int(floats(model.body_user)[model.nuser_body - 1])


@inline
def _drive(model: Any, data: Any, world: Any, vehicle: Any, body: Any, is_new_step: bool) -> None:
    """Run a vehicle's autopilot and thrusters, and leave their wrench in its body's record."""
    count = vehicle.thruster_count
    thrusters = array_at(vehicle.thrusters, count, THRUSTER)
    state = data.userdata + 8 * vehicle.state
    commands = array_at(state, count, np.float64)
    thrusts = array_at(state + 8 * count, count, np.float64)
    rotation = rotation_at(floats(data.xmat), 9 * body.id)
    position = vector_at(floats(data.xpos), 3 * body.id)
    if is_new_step:
        if vehicle.has_autopilot:
            memory = array_at(state + 16 * count, 1, AUTOPILOT_STATE)[0]
            climb = floats(data.qvel)[body.last_dof - 3]  # The body has a free joint.
            turn = vector_at(floats(data.qvel), body.last_dof - 2)
            senses = rotation, turn, position[2], climb
            fly(vehicle.autopilot, memory, senses, model.timestep, thrusters, commands)
        gains = array_at(vehicle.gains + 8 * count * world.index, count, np.float64)
        spin_up(thrusters, commands, gains, model.timestep, thrusts)
    surface = water_at(world, (ZERO, ZERO), position, data.time)[1]
    depth = surface - position[2] if world.density > 0 else -np.inf
    store6(body.thrust, thrust_wrench(thrusters, thrusts, rotation[2], depth))


@callback(CONTROL_SIGNATURE)
def _control(model: Any, data: Any) -> None:
    """Add the water, once poses and velocities are known."""
    if not _is_ours(model):
        call_displaced_control((model, data))
        return
    world = array_at(_world_address(model), 1, WORLD)[0]
    scene = array_at(world.scene, 1, SCENE)[0]
    bodies = array_at(world.bodies, scene.body_count, BODY)

    is_new_step = scene.is_stepping and world.runge_kutta_stage == 0
    if scene.is_stepping and model.integrator == RUNGE_KUTTA:
        world.runge_kutta_stage = (world.runge_kutta_stage + 1) % 4
    for vehicle in array_at(scene.vehicles, scene.vehicle_count, VEHICLE):
        _drive(model, data, world, vehicle, bodies[vehicle.slot], is_new_step)

    flow = flow_at(world, data.time)
    for cable in array_at(scene.cables, scene.cable_count, CABLE):
        pull(model, data, world, cable, bodies[cable.slot], flow, is_new_step)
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


@callback(SENSOR_SIGNATURE)
def _sense(model: Any, data: Any, stage: int) -> None:
    """MuJoCo calls this only for a model with user sensors."""
    call_displaced_sensor((model, data, stage))
    if stage == _ACCELERATION_STAGE and _is_ours(model):
        world = array_at(_world_address(model), 1, WORLD)[0]
        scene = array_at(world.scene, 1, SCENE)[0]
        sensors = array_at(scene.load_sensors, scene.load_sensor_count, LOAD_SENSOR)
        sense_loads(model, data, sensors, array_at(world.bodies, scene.body_count, BODY))


@callback(types.float64())
def _stopped_clock() -> float:
    """MuJoCo's Python bindings time every stage, which is half the cost of a small model's step."""
    return 0.0


@callback(types.void(types.voidptr))
def _ignore_warning(message: Any) -> None:
    """MuJoCo would write it to a log file. `Simulation` reports from the counters instead."""


HOOKS = Hooks(
    mjcb_control=_control,
    mjcb_sensor=_sense,
    mjcb_time=_stopped_clock,
    mju_user_warning=_ignore_warning,
)
