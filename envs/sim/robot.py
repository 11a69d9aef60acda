"""A world's parts, behind the `Robot` interface."""

import functools
from collections.abc import Sequence

import numpy as np

from uwsim.envs.interface import CONTROL_RATE, Command, Readings
from uwsim.envs.sim.cameras import Cameras
from uwsim.envs.sim.world import TIMESTEP, World
from uwsim.errors import check_choice
from uwsim.render.batch import Frame
from uwsim.sensors.delay import DelayLine
from uwsim.sensors.instruments import Instruments
from uwsim.sensors.models import MAX_DELAY

PERIOD = 1 / CONTROL_RATE
_SUBSTEPS = round(PERIOD / TIMESTEP)


class SimulatedRobot:
    """Commands reach the robot late, and its pictures and readings come back late.

    Only the sensors and cameras that are asked for cost any time.

    Attributes:
        frames: By camera: the pictures of the last `look`, with their true depth and masks.
    """

    def __init__(
        self,
        world: World,
        sensors: Sequence[str],
        cameras: Sequence[str],
        image_size: tuple[int, int],
    ) -> None:
        self.world, self.camera_names, self.image_size = world, cameras, image_size
        self.frames: dict[str, Frame] = {}
        self._count = count = world.sim.num_worlds
        self._command_delay, self._sensor_delay = np.zeros((2, count))  # In control periods.
        self._commands: dict[str, DelayLine] = {}
        for name in cameras:
            check_choice("camera", name, world.mounts)
        self._poses = self._delay_line(self._snapshot()) if cameras else None
        truth = self._sense()
        for name in sensors:
            check_choice("sensor", name, truth)
        widths = {name: truth[name].shape[1] for name in sensors}
        self._instruments = (
            Instruments(world.site.sensors, widths, count, PERIOD) if sensors else None
        )

    @functools.cached_property
    def cameras(self) -> Cameras:
        """Made on first use, which an env without pictures never reaches."""
        return Cameras(self.world)

    def start(self, worlds: np.ndarray) -> None:
        """Make the present state the whole past of these worlds."""
        conditions = [self.world.conditions[world] for world in worlds.tolist()]
        commands, sensors = np.transpose(list(map(self.world.base.latencies, conditions)))
        self._command_delay[worlds] = commands / PERIOD
        self._sensor_delay[worlds] = sensors / PERIOD
        for line in self._commands.values():
            line.fill(worlds, np.zeros((len(worlds), 1)))
        if self._poses:
            self._poses.fill(worlds, self._snapshot()[worlds])
        if self._instruments:
            seeds = np.array([each.seed for each in conditions])
            self._instruments.start(worlds, seeds, self._sense(), sensors)

    def execute(self, command: Command) -> None:
        arrived = {}
        for channel, values in command.items():
            if channel not in self._commands:
                self._commands[channel] = self._delay_line(values)
            self._commands[channel].push(values)
            arrived[channel] = self._commands[channel].read(self._command_delay)
        for part in self.world.parts:
            part.drive(arrived)
        sim = self.world.sim
        sim.step(_SUBSTEPS)
        if self._poses:
            self._poses.push(self._snapshot())
        if self._instruments:
            self._instruments.push(self._sense())
        if sim.diverged.any():
            self.start(np.flatnonzero(sim.diverged))

    def read(self) -> Readings:
        return self._instruments.read() if self._instruments else {}

    def look(self) -> dict[str, np.ndarray]:
        self.pose_cameras(self._sensor_delay, shows_markers=False)
        self.frames = {name: self.cameras.take(name, self.image_size) for name in self.camera_names}
        return {name: frame.rgb for name, frame in self.frames.items()}

    def watch(self, view: str, size: tuple[int, int], seconds_ago: float = 0.0) -> Frame:
        """A picture with no latency. With cameras, going back fills in between control steps."""
        self.pose_cameras(np.full(self._count, seconds_ago / PERIOD), shows_markers=True)
        return self.cameras.take(view, size)

    def close(self) -> None:
        """Nothing is left moving, and all memory goes with the object."""

    def _delay_line(self, like: np.ndarray) -> DelayLine:
        return DelayLine(self._count, like.shape[1], MAX_DELAY / PERIOD)

    def _sense(self) -> dict[str, np.ndarray]:
        return {name: rows for part in self.world.parts for name, rows in part.sense().items()}

    def _snapshot(self) -> np.ndarray:
        return np.column_stack([self.world.poses().reshape(self._count, -1), self.world.sim.time])

    def pose_cameras(self, steps_ago: np.ndarray, shows_markers: bool) -> None:
        snapshot = self._poses.read(steps_ago) if self._poses else self._snapshot()
        poses, time = snapshot[:, :-1].reshape(self._count, -1, 7), snapshot[:, -1]
        self.cameras.pose(poses, time, shows_markers)
