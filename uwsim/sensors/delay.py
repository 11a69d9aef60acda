"""Latency that differs between worlds and need not be a whole number of steps."""

import math

import numpy as np

from uwsim.kernels import inline, kernel


class DelayLine:
    """The last values of a signal in each world, read back by linear interpolation.

    For a command that is held for a step, that gives the same impulse as the true delay.
    """

    def __init__(self, num_worlds: int, width: int, longest_steps: float) -> None:
        self.past = np.zeros((num_worlds, math.ceil(longest_steps) + 2, width))
        self.newest = 0

    def fill(self, worlds: np.ndarray, values: np.ndarray) -> None:
        """Make these worlds' whole past the same, as at the start of an episode."""
        self.past[worlds] = values[:, None]

    def push(self, values: np.ndarray) -> None:
        self.newest = (self.newest + 1) % self.past.shape[1]
        self.past[:, self.newest] = values

    def read(self, steps_ago: np.ndarray) -> np.ndarray:
        values = np.empty(self.past[:, 0].shape)
        _interpolate(self.past, self.newest, steps_ago, values)
        return values


@inline
def rows_around(past: np.ndarray, newest: int, ago: float) -> tuple[np.ndarray, np.ndarray, float]:
    """One world's values after and before a moment, and the share of the latter in it."""
    later = newest - int(ago)  # A negative index counts from the end of the ring.
    return past[later], past[later - 1], ago - int(ago)


@kernel
def _interpolate(past: np.ndarray, newest: int, steps_ago: np.ndarray, values: np.ndarray) -> None:
    for world, ago in enumerate(steps_ago):
        later, earlier, share = rows_around(past[world], newest, min(ago, past.shape[1] - 2))
        for column in range(len(later)):
            values[world, column] = later[column] + share * (earlier[column] - later[column])
