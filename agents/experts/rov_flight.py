"""The experts of ROVHover and ROVTrack."""

from typing import Any

import numpy as np

from uwsim.agents.experts.expert import Expert
from uwsim.agents.experts.pilot import Pilot
from uwsim.control.path import points_at
from uwsim.frames import shortened
from uwsim.scene.shapes import unit

_RETURN_GAIN = 1.5  # 1/s.
_CRUISE = 0.2  # m/s.


class _FlightExpert(Expert):
    """It heads into the flow that it meets, where a vehicle has the least drag and most thrust."""

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self._rov, self._pilot = self.referee.rov, Pilot(self.referee.rov)

    def _fly(self, velocity: np.ndarray, is_new: np.ndarray) -> np.ndarray:
        self._pilot.reset(is_new)
        x, y, _ = (velocity - self._rov.flow()).T
        heading = np.where(np.hypot(x, y) > 0.08, np.arctan2(y, x), self._rov.heading)
        return self._pilot.fly(velocity, heading)


class HoverExpert(_FlightExpert):
    def act(self, is_new: np.ndarray) -> np.ndarray:
        offset = self.referee.station - self._rov.pose[:, :3]  # As a velocity, it closes at 1/s.
        return self._fly(shortened(offset, _CRUISE), is_new)


class TrackExpert(_FlightExpert):
    def act(self, is_new: np.ndarray) -> np.ndarray:
        path, place = self.referee.path, self.referee.place
        before = np.minimum(place, path.shape[1] - 2)
        here, start, end = points_at(path, np.c_[place, before, before + 1]).swapaxes(0, 1)
        back = here - self._rov.pose[:, :3]
        # Keeping to the path comes before getting on.
        speed = _CRUISE * np.exp(-np.square(back / 0.1).sum(axis=1, keepdims=True))
        return self._fly(speed * unit(end - start) + _RETURN_GAIN * back, is_new)
