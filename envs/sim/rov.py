"""The simulated ROV, behind the `Robot` interface."""

import functools
from collections.abc import Sequence

import numpy as np

from uwsim.envs.interface import RovCommand, RovReadings
from uwsim.envs.sim.cameras import ONBOARD, Cameras
from uwsim.envs.sim.conditions import Conditions
from uwsim.envs.sim.delay import DelayLine
from uwsim.envs.sim.layout import Layout
from uwsim.envs.sim.world import TIMESTEP, World
from uwsim.frames import heading_of, roll_and_pitch_of
from uwsim.render.batch import Frame
from uwsim.site import MAX_LATENCY, Site
from uwsim.vehicles import claw, fifish


class SimulatedRov:
    """Commands reach the vehicle late, and its pictures and readings come back late.

    Attributes:
        world: The truth.
        frames: By camera: the pictures of the last `read`, with their true depth and masks.
        diverged: Which worlds broke in the last step, and were put back.
    """

    def __init__(
        self,
        site: Site,
        num_worlds: int,
        period: float,
        image_size: tuple[int, int] | None,
        threads: int,
    ) -> None:
        self.world = World(site, num_worlds, threads)
        self.period, self.image_size, self._threads = period, image_size, threads
        self.frames: dict[str, Frame] = {}
        self.diverged = np.zeros(num_worlds, bool)
        self._substeps = round(period / TIMESTEP)
        self._screw = self.world.sim.batch.bind("act")[:, 0]
        self._command_delay, self._sensor_delay = np.zeros((2, num_worlds))
        longest = MAX_LATENCY / period
        self._commands = DelayLine(num_worlds, 5, longest)
        self._poses = DelayLine(num_worlds, self._snapshot().shape[1], longest)

    @functools.cached_property
    def cameras(self) -> Cameras:
        """Made on first use, which an env without pictures never reaches."""
        return Cameras(self.world, self._threads)

    def start(
        self,
        worlds: np.ndarray,
        conditions: Sequence[Conditions],
        objects: np.ndarray,
        layouts: Sequence[Layout],
    ) -> None:
        self.world.start(worlds, conditions, objects, layouts)
        self._command_delay[worlds] = [
            each.rov.command_latency / self.period for each in conditions
        ]
        self._sensor_delay[worlds] = [each.rov.sensor_latency / self.period for each in conditions]
        self._commands.fill(worlds, np.zeros((len(worlds), 5)))
        self._poses.fill(worlds, self._snapshot()[worlds])

    def execute(self, command: RovCommand) -> None:
        sim = self.world.sim
        self._commands.push(np.column_stack(command))
        arrived = self._commands.read(self._command_delay)
        sim.ctrl[:, 0] = arrived[:, 4]
        self._screw[:] = claw.stalled_activation(self._screw, self.world.claw_opening)
        sim.step(self._substeps, sticks={fifish.BODY: arrived[:, :4]})
        self.diverged[:] = sim.diverged
        self._poses.push(self._snapshot())
        if self.diverged.any():
            self._poses.fill(np.flatnonzero(self.diverged), self._snapshot()[self.diverged])

    def read(self) -> RovReadings:
        poses, time = self._past(self._sensor_delay)
        if self.image_size:
            self.cameras.pose(poses, time)
            self.frames = {name: self.cameras.take(name, self.image_size) for name in ONBOARD}
        height, attitude = poses[:, 0, 2], poses[:, 0, 3:]
        return RovReadings(
            time,
            {name: frame.rgb for name, frame in self.frames.items()},
            heading_of(attitude),
            *roll_and_pitch_of(attitude),
            self.world.place.surface_height - height,
        )

    def watch(self, view: str, size: tuple[int, int], seconds_ago: float = 0.0) -> Frame:
        """A picture with no latency. Going back a little fills in between control steps."""
        self.cameras.pose(*self._past(np.full(len(self.diverged), seconds_ago / self.period)))
        return self.cameras.take(view, size)

    def close(self) -> None:
        """Nothing is left moving, and all memory goes with the object."""

    def _snapshot(self) -> np.ndarray:
        sim = self.world.sim
        poses = np.concatenate([sim.xpos[:, 1:], sim.xquat[:, 1:]], axis=2)
        return np.column_stack([poses.reshape(sim.num_worlds, -1), sim.time])

    def _past(self, steps_ago: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The poses of all bodies but the world's, (N, bodies, 7), and their time."""
        snapshot = self._poses.read(steps_ago)
        return snapshot[:, :-1].reshape(len(snapshot), -1, 7), snapshot[:, -1]
