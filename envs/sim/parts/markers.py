"""Balls that show people a goal."""

import functools

import numpy as np

from uwsim.envs.sim.parts.part import MARKER, Look, Part
from uwsim.scene import shapes

_GREEN = (0.2, 1.0, 0.3)


class Markers(Part):
    """They touch nothing, and the policy's cameras do not see them."""

    def __init__(self, positions: np.ndarray, radius: float) -> None:
        """`positions` is a live array, (N, markers, 3)."""
        self._positions, self._radius = positions, radius

    def looks(self, world: int) -> list[Look]:
        return [self._ball] * self._positions.shape[1]

    def poses(self) -> np.ndarray:
        upright = np.broadcast_to((1, 0, 0, 0), (*self._positions.shape[:2], 4))
        return np.concatenate([self._positions, upright], axis=2)

    @functools.cached_property
    def _ball(self) -> Look:
        return Look("world", shapes.blob((0, 0, 0), (self._radius,) * 3, _GREEN), MARKER)
