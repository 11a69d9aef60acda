"""Dead reckoning from a DVL, the attitude and a compass."""

from collections.abc import Mapping

import numpy as np
from scipy.spatial.transform import Rotation


class Odometry:
    """Poses in the start frame: level, at the vehicle's first position and heading.

    A constant error of the compass therefore cancels, while the DVL's add up. Height comes from the
    DVL too, since pressure rises and falls with the waves.

    Attributes:
        position: (N, 3), m.
        body_to_start: (N, 3, 3).
    """

    def __init__(self, num_worlds: int, period: float) -> None:
        self.position, self.body_to_start = np.zeros((num_worlds, 3)), np.zeros((num_worlds, 3, 3))
        self._first_heading = np.zeros(num_worlds)
        self._period = period

    def start(self, worlds: np.ndarray, readings: Mapping[str, np.ndarray]) -> None:
        self._first_heading[worlds] = readings["compass"][worlds, 0]
        self.position[worlds], self.body_to_start[worlds] = 0, self._attitude(readings)[worlds]

    def advance(self, readings: Mapping[str, np.ndarray]) -> None:
        self.body_to_start[:] = self._attitude(readings)
        self.position += self._period * (self.body_to_start * readings["dvl"][:, None]).sum(axis=2)

    def to_body(self, points: np.ndarray) -> np.ndarray:
        """From the vehicle to points (N, points, 3) of the start frame, in body axes."""
        return (points - self.position[:, None]) @ self.body_to_start

    def _attitude(self, readings: Mapping[str, np.ndarray]) -> np.ndarray:
        heading = readings["compass"][:, 0] - self._first_heading
        return Rotation.from_euler("xyz", np.c_[readings["attitude"], heading]).as_matrix()
