"""From true signals to what instruments would report, in many worlds at once."""

import dataclasses
import math
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from uwsim.errors import InputError, check_choice, check_numbers, check_whole
from uwsim.hashing import normal_pair, scramble
from uwsim.kernels import inline, kernel
from uwsim.physics.arguments import per_world, whole_seeds, world_ids
from uwsim.sensors.delay import DelayLine, rows_around
from uwsim.sensors.models import MAX_DELAY, SensorModel, Sensors
from uwsim.settings import field_names

_ANGLES = ("attitude", "compass")
_SENSOR = np.dtype(
    [(name, float) for name in field_names(SensorModel)]
    + [("start", int), ("stop", int), ("is_angle", int), ("key", np.uint64)]
)
_WORLD = np.dtype([("seed", np.uint64), ("steps", int), ("latency", float)])
# One axis of one sensor in one world. `offset` is the bias and the walk, as of sample `sample`.
_CHANNEL = np.dtype([("stream", np.uint64), ("sample", int), ("offset", float), ("gain", float)])


class Instruments:
    """Some of the `sensors`, in each of `num_worlds` worlds.

    A world's readings depend only on its seed, its latency and its truth since it started.

    Args:
        widths: How many numbers each signal has, by the name of its sensor.
        period: Between pushes, s.
    """

    def __init__(
        self, sensors: Sensors, widths: Mapping[str, int], num_worlds: int, period: float
    ) -> None:
        self._period = float(check_numbers("period", period, low=1e-4))
        self._all = np.arange(check_whole("num_worlds", num_worlds))
        self._sensors = np.zeros(len(widths), _SENSOR)
        self._columns: dict[str, slice] = {}
        width, oldest = 0, 0.0
        for index, name in enumerate(widths):
            check_choice("sensor", name, field_names(sensors))
            model, key = getattr(sensors, name), zlib.crc32(name.encode())
            start, width = width, width + check_whole(f"widths[{name!r}]", widths[name])
            self._sensors[index] = *dataclasses.astuple(model), start, width, name in _ANGLES, key
            self._columns[name] = slice(start, width)
            oldest = max(oldest, model.delay + (1 / model.rate if model.rate else 0))
        self._truth = DelayLine(num_worlds, width, (MAX_DELAY + oldest) / period)
        self._worlds = np.zeros(num_worlds, _WORLD)
        self._channels = np.zeros((num_worlds, width), _CHANNEL)
        self._readings = np.zeros((num_worlds, width))

    def start(
        self, worlds: Any, seeds: Any, truth: Mapping[str, np.ndarray], latency: Any = 0.0
    ) -> None:
        """Begin an episode in these worlds, as if the truth had always been as it is now.

        `truth` has a row for every world. `seeds` and `latency`, the link's delay in seconds on
        top of each sensor's own, are one for all of `worlds` or one for each.
        """
        ids, values = world_ids(worlds, len(self._all)), self._joined(truth)
        latency = per_world("latency", latency, len(ids))
        check_numbers("latency", latency, latency.shape, low=0, high=MAX_DELAY)
        self._worlds["seed"][ids] = whole_seeds(seeds, len(ids))
        self._worlds["steps"][ids], self._worlds["latency"][ids] = 0, latency
        self._truth.fill(ids, values[ids])
        self._measure(ids)

    def push(self, truth: Mapping[str, np.ndarray]) -> None:
        """Let one period pass in every world, at the end of which this is the truth."""
        self._truth.push(self._joined(truth))
        self._worlds["steps"] += 1
        self._measure(self._all)

    def read(self) -> dict[str, np.ndarray]:
        """The latest readings to have arrived, as new (worlds, width) arrays."""
        readings = self._readings.copy()
        return {name: readings[:, columns] for name, columns in self._columns.items()}

    def _joined(self, truth: Mapping[str, np.ndarray]) -> np.ndarray:
        values = np.empty_like(self._readings)
        for name, columns in self._columns.items():
            part = values[:, columns]
            if name not in truth or np.shape(truth[name]) != part.shape:
                found = f"not {np.shape(truth[name])}" if name in truth else "but is missing"
                raise InputError(f"truth[{name!r}] must have shape {part.shape}, {found}")
            part[...] = truth[name]
        return values

    def _measure(self, ids: np.ndarray) -> None:
        tables = self._sensors, self._worlds, self._channels
        _measure(ids, *tables, self._truth.past, self._truth.newest, self._period, self._readings)


@kernel
def _measure(
    ids: np.ndarray,
    sensors: np.ndarray,
    worlds: np.ndarray,
    channels: np.ndarray,
    past: np.ndarray,
    newest: int,
    period: float,
    readings: np.ndarray,
) -> None:
    for index in ids:
        world = worlds[index]
        for sensor in sensors:
            sample, interval, age = _latest_sample(sensor, world, period)
            later, earlier, share = rows_around(past[index], newest, age / period)
            for column in range(sensor.start, sensor.stop):
                channel = channels[index, column]
                if world.steps == 0:
                    _switch_on(channel, sensor, world.seed, column - sensor.start, sample)
                elif sample == channel.sample:
                    continue
                change = _wrapped(sensor, earlier[column] - later[column])
                true = later[column] + share * change
                readings[index, column] = _sampled(channel, sensor, true, sample, interval)


@inline
def _latest_sample(sensor: Any, world: Any, period: float) -> tuple[int, float, float]:
    """The number of the last sample to have arrived, the time between samples, and its age."""
    delay = sensor.delay + world.latency
    if sensor.rate == 0:
        return world.steps, period, delay
    now = world.steps * period
    sample = math.floor((now - delay) * sensor.rate + 1e-6)  # One that is due now has arrived.
    return sample, 1 / sensor.rate, max(now - sample / sensor.rate, 0.0)


@inline
def _switch_on(channel: Any, sensor: Any, seed: Any, axis: int, sample: int) -> None:
    key = scramble(scramble(seed) + sensor.key) + np.uint64(2 * axis)
    bias, scale = normal_pair(key)
    channel.stream, channel.sample = scramble(key + np.uint64(1)), sample
    channel.offset = sensor.bias * bias
    channel.gain = 1 + sensor.scale * scale


@inline
def _sampled(channel: Any, sensor: Any, true: float, sample: int, interval: float) -> float:
    noise = 0.0
    if sensor.noise > 0 or sensor.drift > 0:
        noise, stride = normal_pair(channel.stream + np.uint64(sample))
        channel.offset += sensor.drift * math.sqrt((sample - channel.sample) * interval) * stride
    channel.sample = sample
    reading = channel.gain * true + channel.offset + sensor.noise * noise
    if sensor.resolution > 0:
        reading = sensor.resolution * np.rint(reading / sensor.resolution)
    return _wrapped(sensor, reading)


@inline
def _wrapped(sensor: Any, value: float) -> float:
    """An angle within ±π, unchanged if it is there already."""
    if sensor.is_angle and abs(value) > math.pi:
        return value - 2 * math.pi * np.rint(value / (2 * math.pi))
    return value
