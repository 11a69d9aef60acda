"""Latency that differs between worlds and need not be a whole number of steps."""

import math

import numpy as np

from uwsim.kernels import kernel


class DelayLine:
    """The last values of a signal in each world, read back by linear interpolation.

    For a command that is held for a step, that gives the same impulse as the true delay.
    """

    def __init__(self, num_worlds: int, width: int, longest_steps: float) -> None:
        self._past = np.zeros((num_worlds, math.ceil(longest_steps) + 2, width))
        self._newest = 0

    def fill(self, worlds: np.ndarray, values: np.ndarray) -> None:
        """Make these worlds' whole past the same, as at the start of an episode."""
        self._past[worlds] = values[:, None]

    def push(self, values: np.ndarray) -> None:
        self._newest = (self._newest + 1) % self._past.shape[1]
        self._past[:, self._newest] = values

    def read(self, steps_ago: np.ndarray) -> np.ndarray:
        values = np.empty(self._past[:, 0].shape)
        _interpolate(self._past, self._newest, steps_ago, values)
        return values


@kernel
def _interpolate(past: np.ndarray, newest: int, steps_ago: np.ndarray, values: np.ndarray) -> None:
    for world, ago in enumerate(steps_ago):
        later = past[world, (newest - int(ago)) % past.shape[1]]
        earlier = past[world, (newest - int(ago) - 1) % past.shape[1]]
        for column in range(len(later)):
            values[world, column] = later[column] + ago % 1 * (earlier[column] - later[column])
