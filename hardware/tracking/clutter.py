"""Where a camera keeps seeing something that is not the ball."""

import math

import numpy as np

from uwsim.cameras.lens import Lens

_CELLS = 80  # Across the picture.
_LEARN_TIME, _FORGET_TIME = 2.0, 20.0  # s.
_LONGEST_STEP = 0.2  # s that one picture can stand for.


class Clutter:
    def __init__(self, lens: Lens) -> None:
        self._cell, self._time = lens.width / _CELLS, -math.inf
        self._heat = np.zeros((_CELLS + 3, int(lens.height / self._cell) + 3))

    def holds(self, pixels: np.ndarray) -> np.ndarray:
        return self._heat[*self._cells(pixels).T] > 0.5

    def learn(self, pixels: np.ndarray, time: float) -> None:
        step, self._time = min(time - self._time, _LONGEST_STEP), time
        is_near = np.zeros(self._heat.shape, bool)
        for i, j in self._cells(pixels):
            is_near[i - 1 : i + 2, j - 1 : j + 2] = True
        self._heat += (is_near - self._heat) * step / np.where(is_near, _LEARN_TIME, _FORGET_TIME)

    def _cells(self, pixels: np.ndarray) -> np.ndarray:
        return (pixels / self._cell + 1).astype(int).clip(1, np.subtract(self._heat.shape, 2))
