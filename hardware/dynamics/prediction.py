"""The simulator's account of a run, with each short window of it in a world of its own."""

import dataclasses
from collections.abc import Mapping

import mujoco
import numpy as np

from uwsim.envs.sim.conditions import draw_conditions
from uwsim.envs.sim.parts.claw import Claw
from uwsim.envs.sim.parts.hull import Hull
from uwsim.envs.sim.parts.part import Part
from uwsim.envs.sim.world import TIMESTEP, World
from uwsim.errors import InputError
from uwsim.frames import heading_of, turned
from uwsim.hardware.dynamics.parameters import site_changes
from uwsim.hardware.dynamics.run import Run, Series
from uwsim.parallel import thread_count
from uwsim.site import Site, load_site

WINDOW = 6.0  # s.
_RUN_IN = 4.0  # Flown before each window, so that the speeds and the autopilot settle, s.
_STEP = 0.02  # s.
_LEAST_WINDOWS = 4
_HEADROOM = 10.0  # So that a wrong guess does not leap out of the water, m.


class NoContacts(Part):
    def build(self, spec: mujoco.MjSpec) -> None:
        spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT


class Predictor:
    """Where each window begins is unknown, and so is the current. Both are fitted in closed form.

    Attributes:
        measured: The samples that lie in a window, by signal.
        windows: The window of each.
        current: The level flow that the last prediction assumed, m/s.
    """

    def __init__(self, site: Site, run: Run) -> None:
        self._site, self._run = load_site(site, randomize=False), run
        count = int((run.duration - _RUN_IN) / WINDOW)
        if count < _LEAST_WINDOWS:
            least = _RUN_IN + _LEAST_WINDOWS * WINDOW
            raise InputError(f"the run lasts {run.duration:.0f} s, and a fit needs {least:.0f} s")
        # What is left over goes at the start, when the vehicle may still be at the surface.
        self._starts = run.duration - _RUN_IN - WINDOW * np.arange(count, 0, -1)
        self._ticks = np.arange(0, _RUN_IN + WINDOW + 0.3, _STEP)
        self.measured, self.windows, self.current = {}, {}, np.zeros(2)
        for name, (time, values) in run.signals.items():
            windows = np.floor((time - self._starts[0] - _RUN_IN) / WINDOW).astype(int)
            kept = (windows >= 0) & (windows < count)
            self.measured[name], self.windows[name] = (
                Series(time[kept], values[kept]),
                windows[kept],
            )

    def predict(self, values: Mapping[str, float]) -> dict[str, np.ndarray]:
        """Each signal, at the times of its samples."""
        flown, turn = self._fly(values), self._run.turn_for(values["compass_offset"])
        predicted = {}
        for name, (time, measured) in self.measured.items():
            windows = self.windows[name]
            delay = values["tracking_latency" if name == "position" else "latency"]
            ticks, share = np.divmod((time - delay - self._starts[windows]) / _STEP, 1)
            before, after = (flown[name][ticks.astype(int) + step, windows] for step in (0, 1))
            path = before + share[:, None] * (after - before)
            if name == "position":
                # The compass says better which way it went than a heading flown open-loop does.
                headings = self._run.signals["heading"].at(time)[:, 0] + turn
                errors = headings - flown["heading"][ticks.astype(int), windows, 0]
                path = turned(path, self._means(name, errors[:, None])[:, 0])
                # A steady flow carries the vehicle along, and changes nothing else.
                since = self.centred(name, time[:, None])
                self.current = (since * (measured - path)).sum(axis=0) / np.square(since).sum()
                path += since * self.current
            predicted[name] = path + self._means(name, measured - path)
        return predicted

    def centred(self, name: str, values: np.ndarray) -> np.ndarray:
        """A value for each sample of a signal, less the mean of its window."""
        return values - self._means(name, values)

    def _means(self, name: str, values: np.ndarray) -> np.ndarray:
        windows = self.windows[name]
        sums = np.column_stack([np.bincount(windows, column) for column in values.T])
        return sums[windows] / np.bincount(windows)[windows, None]

    def _fly(self, values: Mapping[str, float]) -> dict[str, np.ndarray]:
        """By signal, (ticks, windows, columns), with no latency."""
        site = load_site(self._site, **site_changes(self._site, values) | {"hardware": {}})
        hull, count = Hull(site), len(self._starts)
        claws = [Claw(site.vehicle)] if site.vehicle.claw else []
        world = World(site, [hull, *claws, NoContacts()], count, thread_count(None))
        conditions = draw_conditions(site, np.random.default_rng(0), {})
        calm = {"current": (0, 0, 0), "gust_speed": 0, "swell_height": 0}
        water = conditions.water.updated(calm | {"surface_height": site.surface_height + _HEADROOM})
        world.begin(np.arange(count), [dataclasses.replace(conditions, water=water)] * count)
        self._place(hull, values)
        poses = np.empty((len(self._ticks), count, 7))
        for pose, sticks in zip(poses, self._sticks(values["dead_band"]), strict=True):
            pose[:] = hull.pose
            hull.drive({"sticks": sticks})
            world.sim.step(round(_STEP / TIMESTEP))
        return {
            "heading": np.unwrap(heading_of(poses[..., 3:]), axis=0)[..., None],
            "depth": site.surface_height - poses[..., 2:3],
            "position": poses[..., :2],
        }

    def _place(self, hull: Hull, values: Mapping[str, float]) -> None:
        signals, site, count = self._run.signals, self._site, len(self._starts)
        headings, depths = (
            signals[n].at(self._starts + values["latency"]) for n in ("heading", "depth")
        )
        level = np.zeros((count, 2))
        if "position" in signals:
            around = np.linspace(-0.4, 0.4, 17)
            places = signals["position"].at(
                (self._starts + values["tracking_latency"])[:, None] + around
            )
            level = places.mean(axis=1)
            hull.velocity[:, :2] = around @ places / (around @ around)
        turn = self._run.turn_for(values["compass_offset"])
        heights = np.maximum(site.surface_height - depths, 0.2)
        hull.place(np.arange(count), np.c_[level, heights], headings[:, 0] + turn)

    def _sticks(self, dead_band: float) -> np.ndarray:
        """(ticks, windows, 4) what the vehicle made of its sticks, as the mean over each tick."""
        (time, sent), skipped = self._run.sticks, self._run.wire.dead_band
        pulses = (skipped + (1 - skipped) * np.abs(sent)) * (np.abs(sent) > 0.001)
        heeded = np.sign(sent) * np.maximum(pulses - dead_band, 0) / (1 - dead_band)
        return Series(time, heeded).means(self._ticks[:, None] + self._starts, _STEP)
