"""How much better the simulator predicts an emulated ROV once it is calibrated to it.

An emulated vehicle with its seeded default mismatch flies the manoeuvre in the default currents and
gusts, through the real driver and tracker. It then flies random sticks on all axes at once, with
the written site in force: in still water, and in new currents, which no model of the vehicle can
foresee. The simulator, loaded from the site file before and after, is given those sticks. It starts
from the true state every half second and flies 3 s open-loop. The figures are the RMS errors of
position and heading over all those windows, against the emulator's truth. The floor is the error
of the simulator with the emulated vehicle's true parameters.
"""

import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from uwsim.envs.interface import CONTROL_RATE
from uwsim.envs.sim.conditions import draw_conditions
from uwsim.envs.sim.parts.claw import Claw
from uwsim.envs.sim.parts.hull import Hull
from uwsim.envs.sim.robot import PERIOD, SimulatedRobot
from uwsim.envs.sim.world import World
from uwsim.frames import heading_of, turned, wrapped
from uwsim.hardware.dynamics.fit import fit_response
from uwsim.hardware.dynamics.flight import fly, read_run
from uwsim.hardware.dynamics.parameters import site_changes
from uwsim.hardware.dynamics.prediction import NoContacts
from uwsim.hardware.dynamics.run import Series
from uwsim.hardware.emulators import Emulator
from uwsim.hardware.emulators.quirks import draw_quirks, true_site
from uwsim.hardware.recording import Recording
from uwsim.hardware.rov_env import RealROVEnv
from uwsim.site import Site, load_site
from uwsim.site.writing import update_site_file

SEEDS = range(1_000_000, 1_000_004)
WATERS = {"still": {"current": (0, 0, 0), "gust_speed": 0}, "currents": {}}
# The timeouts are long, as nothing here measures them and a busy machine would stop the run.
LAB = {
    "objects": ["rock"],
    "hardware": {"safety": {"command_life": 1, "pause_after": 2, "stop_after": 5}},
}
_TRIAL_STEPS, _WINDOW_STEPS = 45 * CONTROL_RATE, 3 * CONTROL_RATE
_RUN_IN_STEPS, _STRIDE = CONTROL_RATE, CONTROL_RATE // 2
_MIDDLE, _REACH = np.array([0, 0, 0.55]), np.array([1.2, 0.35, 0.25])  # m.


class Trial(NamedTuple):
    steps: np.ndarray  # When each command was given.
    sticks: Series  # As they were sent.
    truth: Series  # Position, unwrapped heading and level velocity.


def identification(seeds: Sequence[int] = SEEDS) -> list[dict[str, Any]]:
    rows = []
    for seed in seeds:
        with tempfile.TemporaryDirectory() as folder:
            before, after, trials = calibrated(seed, Path(folder))
        true = true_site(before, draw_quirks(before, True, [], seed, {}))
        for water, trial in trials.items():
            row: dict[str, Any] = {"seed": seed, "water": water}
            errors = (1000 * prediction_errors(site, trial) for site in (before, after, true))
            for unit, old, new, least in zip(("mm", "mrad"), *errors, strict=True):
                row |= {f"{unit} before": old, f"{unit} after": new, f"{unit} floor": least}
                row[f"{unit} cut by"] = old / new
            rows.append(row)
    return rows


def calibrated(seed: int, folder: Path) -> tuple[Site, Site, dict[str, Trial]]:
    """The site before and after, and a trial in each of the waters."""
    path = folder / "lab.yaml"
    update_site_file(path, LAB)
    before = load_site(path)
    given: dict[str, Any] = {"site": path, "obs_mode": "sensors", "recordings": folder}
    with (
        Emulator(site=before, seed=seed, tracking=True) as emulator,
        RealROVEnv(emulate=emulator, **given) as env,
    ):
        fly(env, seed)
    fit = fit_response(before, read_run(env.recording))
    if not fit.faults:
        update_site_file(path, site_changes(before, fit.values))
    after, trials = load_site(path), {}
    with Emulator(site=before, seed=seed) as emulator:  # The same vehicle.
        for key in ("dead_band", "compass_offset"):
            emulator.hardware["rov"][key] = getattr(after.hardware.rov, key)
        for index, (name, water) in enumerate(WATERS.items()):
            emulator.reset(seed + 1, {"water": water})
            emulator.place(position=_MIDDLE, pitch=0)
            with RealROVEnv(emulate=emulator, **given) as env:
                trials[name] = _trial(env, emulator, np.random.default_rng([seed, index]))
    return before, after, trials


def _trial(env: RealROVEnv, emulator: Emulator, random: np.random.Generator) -> Trial:
    """Each stick takes a new value about every 1.5 s. Near the walls, the truth turns it back."""
    env.enable()
    sticks, steps, truths = np.zeros(4), [], []
    for _ in range(_TRIAL_STEPS):
        truths.append(truth := emulator.truth())
        sticks = np.where(random.random(4) < PERIOD / 1.5, random.uniform(-1, 1, 4), sticks)
        away = truth["pose"][:3] + (1.0, 1.0, 0.4) * truth["velocity"][:3] - _MIDDLE
        ways = turned(sticks[[1, 3, 2]], truth["heading"])
        is_leaving = (np.abs(away) > _REACH) & (np.sign(away) * ways > -0.3)
        ways = np.where(is_leaving, -np.sign(away) * random.uniform(0.4, 1, 3), ways)
        sticks[[1, 3, 2]] = turned(ways, -truth["heading"]).clip(-1, 1)
        steps.append(time.monotonic())
        env.robot.execute({"sticks": sticks[None]})
    env.close()
    with Recording(env.recording) as recording:
        sent = recording.sent()
    times, poses, velocities, headings = (
        np.array([each[key] for each in truths]) for key in ("time", "pose", "velocity", "heading")
    )
    states = Series(times, np.c_[poses[:, :3], np.unwrap(headings), velocities[:, :2]])
    return Trial(np.array(steps), Series(sent["time"], sent["sticks"]), states)


def prediction_errors(site: Site, trial: Trial) -> np.ndarray:
    """RMS, of position in m and of heading in rad."""
    site, length = load_site(site, randomize=False), _RUN_IN_STEPS + _WINDOW_STEPS
    times = trial.steps[: -length - 1 : _STRIDE] + PERIOD * np.arange(length + 1)[:, None]
    worlds, hull, truth = np.arange(times.shape[1]), Hull(site), trial.truth.at(times)
    world = World(site, [hull, Claw(site.vehicle), NoContacts()], len(worlds), 1)
    conditions = draw_conditions(site, np.random.default_rng(0), {})
    world.begin(worlds, [conditions] * len(worlds))
    hull.place(worlds, (0, 0, site.surface_height / 2), truth[0, :, 3])
    robot = SimulatedRobot(world, (), (), (8, 8))
    robot.start(worlds)
    flown = []
    for step, sticks in enumerate(trial.sticks.means(times[:-1], PERIOD)):
        if step == _RUN_IN_STEPS:  # The autopilot and the link now hold what they really did.
            start, true_start = hull.pose[:, :3].copy(), truth[step]
            turn = wrapped(true_start[:, 3] - hull.heading)
            hull.velocity[:, :2] = turned(true_start[:, 4:], -turn)
        robot.execute({"sticks": sticks, "gripper": np.zeros((len(worlds), 1))})
        flown.append(hull.pose.copy())
    poses, truth = np.array(flown[_RUN_IN_STEPS:]), truth[_RUN_IN_STEPS + 1 :]
    misses = true_start[:, :3] + turned(poses[..., :3] - start, turn) - truth[..., :3]
    swings = wrapped(heading_of(poses[..., 3:]) + turn - truth[..., 3])
    return np.sqrt([np.square(misses).sum(axis=-1).mean(), np.square(swings).mean()])
