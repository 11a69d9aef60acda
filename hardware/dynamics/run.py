"""What a run tells of the vehicle's response."""

import dataclasses
from typing import NamedTuple

import numpy as np

from uwsim.site.real_rov import RealRov


class Series(NamedTuple):
    time: np.ndarray  # (n,) rising, s.
    values: np.ndarray  # (n, columns).

    def at(self, times: np.ndarray) -> np.ndarray:
        """(*times.shape, columns), by linear interpolation."""
        return np.stack([np.interp(times, self.time, column) for column in self.values.T], axis=-1)

    def means(self, times: np.ndarray, span: float) -> np.ndarray:
        """Over `span` from each time, where each value lasts until the next."""
        areas = np.cumsum(self.values[:-1] * np.diff(self.time)[:, None], axis=0)
        total = Series(self.time, np.r_[0 * self.values[:1], areas])
        return (total.at(times + span) - total.at(times)) / span


@dataclasses.dataclass(frozen=True)
class Run:
    """Times count from the first command.

    Attributes:
        sticks: As they were sent, after the limits. Each lasts until the next.
        signals: "heading" (unwrapped), "depth" and, with tracking, the level "position".
        wire: The `hardware.rov` settings that were in force.
        is_emulated: Whether the vehicle was.
        faults: Why it is no good, whatever the fit.
    """

    sticks: Series
    signals: dict[str, Series]
    wire: RealRov
    is_emulated: bool = False
    faults: tuple[str, ...] = ()

    def turn_for(self, compass_offset: float) -> float:
        """What that offset would have added to the heading, rad."""
        return self._compass_sign * (compass_offset - (self.wire.compass_offset or 0))

    def offset_for(self, turn: float) -> float:
        return (self.wire.compass_offset or 0) + self._compass_sign * turn

    @property
    def _compass_sign(self) -> int:
        return -1 if "compass" in self.wire.flipped else 1

    @property
    def duration(self) -> float:
        return float(self.sticks.time[-1])
