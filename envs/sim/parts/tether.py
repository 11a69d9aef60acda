"""The vehicle's tether."""

import functools
from typing import Any

import numpy as np

from uwsim.envs.sim.parts.part import Look, Part
from uwsim.physics.simulation import Simulation
from uwsim.physics.tether import Tether
from uwsim.scene import shapes
from uwsim.vehicles.model import BODY

_YELLOW = (0.95, 0.80, 0.10)


class Cable(Part):
    """It is drawn as a rod for each segment."""

    def __init__(self, tether: Tether, anchor: np.ndarray) -> None:
        self._tether, self._anchor = tether, anchor

    def physics(self) -> dict[str, dict[str, Any]]:
        return {"tethers": {BODY: self._tether}}

    def attach(self, sim: Simulation) -> None:
        super().attach(sim)
        sim.tethers[BODY].anchor[:] = self._anchor

    def looks(self, world: int) -> list[Look]:
        return [self._rod] * self._tether.segments

    def poses(self) -> np.ndarray:
        """Each rod starts at its end nearer the vehicle, so a slack one never pokes into that."""
        points = self.sim.tethers[BODY].points
        along = points[:, :-1] - points[:, 1:]
        x, y, z = np.moveaxis(along, 2, 0)
        # The shortest turn from z to there. The small term settles the case of straight down.
        turn = np.stack([np.linalg.norm(along, axis=2) + z, 1e-9 - y, x, 0 * z], axis=2)
        turn /= np.linalg.norm(turn, axis=2, keepdims=True)
        return np.concatenate([points[:, 1:], turn], axis=2)

    @functools.cached_property
    def _rod(self) -> Look:
        tip = 0, 0, self._tether.length / self._tether.segments
        return Look("world", shapes.rod((0, 0, 0), tip, self._tether.diameter / 2, _YELLOW, 6))
