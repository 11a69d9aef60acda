"""Many copies of one MuJoCo model, under water."""

import contextlib
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import mujoco
import numpy as np
from mujoco.batch import SimulationError

from uwsim.control.autopilot import Autopilot, tune
from uwsim.errors import InputError, check_choice, check_numbers, check_whole
from uwsim.parallel import thread_count
from uwsim.physics.arguments import by_body, paired, per_world, whole_seeds, world_ids
from uwsim.physics.bodies import Bodies
from uwsim.physics.callback import HOOKS
from uwsim.physics.health import Monitor, make_batch, orphaned
from uwsim.physics.hydro import Hydro
from uwsim.physics.loads import as_user_sensors, find_load_sensors
from uwsim.physics.model import prepare_model
from uwsim.physics.tables import Tables
from uwsim.physics.tether import Cable, Tether
from uwsim.physics.thrusters import Thruster
from uwsim.physics.vehicle import Vehicle
from uwsim.physics.waters import WaterSample, floor_of, sample_waters, write_waters
from uwsim.water import Water, as_water

_VELOCITY_STAGE = mujoco.mjtStage.mjSTAGE_VEL.value


def _live(field: str, doc: str) -> Any:
    """A batch field, where `sim.qpos = x` writes into the worlds as `sim.qpos[:] = x` does."""

    def write(sim: Simulation, value: Any) -> None:
        sim._fields[field][...] = value

    return property(lambda sim: sim._fields[field], write, doc=doc)


class Simulation:
    """Steps `num_worlds` copies of a model in water. Gravity and timestep are the model's.

    Arrays are live, with a row for each world. `worlds` arguments are an index, indices or a mask.

    Args:
        model: Any compiled model. It is copied, and never changed.
        water: A `Water` or a preset's name, or a list with one for each world.
        hydro: By body name. Other bodies are estimated from their geoms. None keeps a body dry.
        num_worlds: How many copies.
        thrusters: By body name.
        autopilot: By the name of a free body with thrusters.
        tethers: By body name.
        floor_height: World z of the floor that swell and tethers feel, m. By default that of the
            model's level plane, or none.
        seed: Of world 0's gusts and swell. World i has `seed + i`.
        threads: At most this many. By default, the thread budget.
        warn: Whether a diverged world raises a `DivergenceWarning`.

    Attributes:
        model: The copy that the worlds were made from. Writing to it changes none of them.
        batch: For other data fields (`bind`) and per-world model fields (`expand`, `set_const`).
            Its own `step`, `forward` and `reset` know nothing of the water.
        vehicles: By body name, for each body with thrusters.
        tethers: By body name, for each body with a tether.
        diverged: Which worlds the last `step` or `forward` found broken, and reset.
    """

    qpos = _live("qpos", "Joint positions.")
    qvel = _live("qvel", "Joint velocities.")
    ctrl = _live("ctrl", "Controls of the model's own actuators.")
    qfrc_applied = _live("qfrc_applied", "The user's joint forces, which last until changed.")
    xfrc_applied = _live("xfrc_applied", "The user's world wrenches, which last until changed.")
    time = _live("time", "Since the world's reset, s.")
    state = _live("state", "Everything that changes with time. Write a saved copy back to replay.")
    xpos = _live("xpos", "Body positions after the last call. Read-only.")
    xquat = _live("xquat", "Body orientations after the last call. Read-only.")
    sensordata = _live("sensordata", "Sensor readings after the last call. Read-only.")

    def __init__(
        self,
        model: mujoco.MjModel,
        water: Water | str | Sequence[Water | str] = "pool",
        hydro: Mapping[str, Hydro | None] | None = None,
        num_worlds: int = 1,
        *,
        thrusters: Mapping[str, Sequence[Thruster]] | None = None,
        autopilot: Mapping[str, Autopilot] | None = None,
        tethers: Mapping[str, Tether] | None = None,
        floor_height: float | None = None,
        seed: int = 0,
        threads: int | None = None,
        warn: bool = True,
    ) -> None:
        if not isinstance(model, mujoco.MjModel):
            raise InputError(f"model must be a compiled mujoco.MjModel, not {type(model).__name__}")
        self.num_worlds, self.warn = check_whole("num_worlds", num_worlds), warn
        threads = thread_count(threads)
        thrusters, autopilot = by_body("thrusters", thrusters), by_body("autopilot", autopilot)
        for name in autopilot:
            check_choice("body with thrusters", name, thrusters)
        self._bodies = Bodies(model, by_body("hydro", hydro), num_worlds)
        self.vehicles = {
            name: Vehicle(model, self._bodies, name, layout, autopilot.get(name))
            for name, layout in thrusters.items()
        }
        self.tethers = {
            name: Cable(self._bodies, name, tether)
            for name, tether in by_body("tethers", tethers).items()
        }
        vehicles, cables = self.vehicles.values(), self.tethers.values()
        userdata = sum(one.state_size for one in vehicles) + sum(one.state_size for one in cables)
        self.model = prepare_model(model, self._bodies.can_be_wet, body_user=2, userdata=userdata)
        load_sensors = find_load_sensors(model, self._bodies.table)
        with as_user_sensors(self.model, load_sensors):
            self.batch = make_batch(self.model, num_worlds, min(threads, num_worlds))
        names = [name for name, value in vars(Simulation).items() if isinstance(value, property)]
        self._fields = {name: getattr(self.batch, name) for name in names}
        self._monitor = Monitor(self.batch)
        self.diverged = self._monitor.diverged
        self._all = np.arange(num_worlds)
        self._wrenches = self._bodies.table["wrench"]
        self._tables = Tables(self.batch, self._bodies, vehicles, cables, load_sensors)
        self._worlds, self._is_stepping = self._tables.worlds, self._tables.is_stepping
        self._worlds["floor_height"] = (
            floor_of(model) if floor_height is None else check_numbers("floor_height", floor_height)
        )
        self.set_water(water)
        self.reset(seeds=check_whole("seed", seed, low=0) + self._all)
        for cable in cables:  # The reset has shown where each is tied.
            cable.anchor_overhead(self._worlds["surface_height"])
            self._restart(self._all)

    def step(
        self,
        substeps: int = 1,
        wrenches: Mapping[str, Any] | None = None,
        *,
        commands: Mapping[str, Any] | None = None,
        sticks: Mapping[str, Any] | None = None,
        worlds: Any = None,
    ) -> None:
        """Advance by this many timesteps. Inputs are by body name: one row, or one per world.

        Args:
            wrenches: Force and torque in body axes, about the body origin, for this call only.
            commands: For each thruster, in [-1, 1]. They last until changed.
            sticks: For an autopilot: yaw, forward, vertical and lateral. They last until changed.
            worlds: Those to advance. The others do not change at all.
        """
        substeps = check_whole("substeps", substeps, low=0)
        ids = None if worlds is None else np.unique(world_ids(worlds, self.num_worlds))
        pushed = self._inputs("wrenches", wrenches, self._wrench_rows)
        held = self._inputs("commands", commands, self._command_rows)
        held += self._inputs("sticks", sticks, self._stick_rows)
        for rows, value in pushed + held:
            if ids is None:
                rows[...] = value
            else:
                rows[ids] = value[ids] if value.ndim == 2 else value
        self._is_stepping[0] = True
        try:
            if substeps:
                self._run(ids, self.batch.step, substeps, _VELOCITY_STAGE)
        finally:
            self._is_stepping[0] = False
            for rows, _ in pushed:
                rows[...] = 0
        self._recover(ids)

    def forward(self, worlds: Any = None) -> None:
        """Bring poses and sensors up to date after a write to the state or the model."""
        ids = np.unique(world_ids(worlds, self.num_worlds))
        self._run(ids, self.batch.forward)
        self._recover(ids)

    def reset(self, worlds: Any = None, seeds: Any = None) -> None:
        """Return worlds to the model's initial state. Water, hydro, gains and anchors are kept.

        `seeds` gives them new gusts and swell: one whole number for all, or one for each.
        """
        ids = world_ids(worlds, self.num_worlds)
        if seeds is not None:
            self._worlds["seed"][ids] = whole_seeds(seeds, len(ids))
        self._restart(np.unique(ids))

    def get_data(self, world: int = 0) -> mujoco.MjData:
        """A copy of one world's state, with its poses, for `Renderer.render`.

        It is an `MjData` of `self.model`, without forces or contacts.
        """
        if check_whole("world", world, low=0) >= self.num_worlds:
            raise InputError(f"world must be below {self.num_worlds}, not {world}")
        model, data = self.batch.get_model(world), self.batch.get_data(world)
        mujoco.mj_fwdKinematics(model, data)
        return data

    def set_water(self, water: Water | str | Sequence[Water | str], worlds: Any = None) -> None:
        """Change the water of these worlds: one for all, or a list with one for each."""
        ids = world_ids(worlds, self.num_worlds)
        waters = [as_water(value) for value, _ in paired("water", water, ids)]
        if not ids.size:
            return
        write_waters(self._worlds, ids, waters, self.model)
        # MuJoCo's own fluid would count the drag twice, so it acts only in air.
        for field in ("density", "viscosity"):
            if own := getattr(self.model.opt, field):
                self.batch.expand(f"opt.{field}")[ids] = own * (self._worlds["density"][ids] == 0)

    def water_at(self, points: Any) -> WaterSample:
        """The water's velocity, surface and pressure now: at one point, or at one in each world."""
        points = per_world("points", points, self.num_worlds, (3,))
        return sample_waters(self._worlds, self.time, points)

    def set_hydro(
        self, body: str, hydro: Hydro | Sequence[Hydro | None] | None, worlds: Any = None
    ) -> None:
        """Change a body's hydrodynamics in these worlds. An autopilot keeps its first tuning."""
        for value, ids in paired("hydro", hydro, world_ids(worlds, self.num_worlds)):
            self._bodies.set_hydro(body, value, ids)

    def scale_hydro(
        self,
        body: str,
        worlds: Any = None,
        *,
        volume: Any = 1,
        added_mass: Any = 1,
        damping: Any = 1,
    ) -> None:
        """Set the three factors on a body's `Hydro`: each a number, or one per chosen world."""
        ids, slot = world_ids(worlds, self.num_worlds), self._bodies.slot_of(body)
        for name, value in {"volume": volume, "added_mass": added_mass, "damping": damping}.items():
            factors = per_world(name, value, len(ids))
            check_numbers(name, factors, factors.shape, low=0)
            self._bodies.table[f"{name}_scale"][ids, slot] = factors

    def set_autopilot(self, body: str, autopilot: Autopilot) -> None:
        """Change a running autopilot's settings in every world. Its axes and density stay."""
        self._stick_rows(body)
        vehicle, records = self.vehicles[body], self._tables._pointed_at["vehicle"]
        tuned = tune(autopilot, vehicle.nominal, vehicle.allocator, self.model.opt.timestep)
        records["autopilot"][list(self.vehicles).index(body)] = tuned

    def _inputs(
        self, kind: str, given: Mapping[str, Any] | None, rows_of: Callable[[str], np.ndarray]
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """Pairs of where to write and what, so that nothing is written until all is checked."""
        if given is None:
            return []
        pairs = []
        for name, value in by_body(kind, given).items():
            rows = rows_of(name)
            pairs.append((rows, per_world(f"{kind}[{name!r}]", value, len(rows), rows.shape[1:])))
        return pairs

    def _wrench_rows(self, name: str) -> np.ndarray:
        return self._wrenches[:, self._bodies.slot_of(name)]

    def _command_rows(self, name: str) -> np.ndarray:
        check_choice("body with thrusters", name, self.vehicles)
        if self.vehicles[name].sticks is not None:
            raise InputError(f"the autopilot commands the thrusters of {name!r}; give it sticks")
        return self.vehicles[name].commands

    def _stick_rows(self, name: str) -> np.ndarray:
        sticks = {key: one.sticks for key, one in self.vehicles.items() if one.sticks is not None}
        check_choice("body with an autopilot", name, sticks)
        return sticks[name]

    def _run(self, ids: np.ndarray | None, call: Callable[..., None], *args: int) -> None:
        if self.batch in orphaned:
            raise InputError("a Simulation's threads do not survive a fork; make it with threads=1")
        with HOOKS, contextlib.suppress(SimulationError):  # `_recover` reads the status.
            call(ids, *args)

    def _restart(self, ids: np.ndarray) -> None:
        self._worlds["runge_kutta_stage"][ids] = 0
        self._run(ids, self.batch.reset)

    def _recover(self, ids: np.ndarray | None) -> None:
        warning = self._monitor.check(self._all if ids is None else ids)
        if warning is not None:
            self._restart(np.flatnonzero(self.diverged))
            if self.warn or not self.diverged.any():
                warnings.warn(warning, stacklevel=3)
