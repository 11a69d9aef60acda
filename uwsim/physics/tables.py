"""Chaining a simulation's records together, so that the callback finds them from a model."""

from collections.abc import Collection

import numpy as np
from mujoco.batch import Batch

from uwsim.physics.bodies import Bodies
from uwsim.physics.model import has_dual_solver
from uwsim.physics.records import CABLE, MARK, SCENE, VEHICLE, WORLD
from uwsim.physics.tether import Cable
from uwsim.physics.vehicle import Vehicle


class Tables:
    """Gives vehicles and cables the end of `userdata`, and tells each world where its record is.

    Attributes:
        worlds: The `WORLD` records.
        is_stepping: One flag, which tells a step from a `forward`.
    """

    def __init__(
        self,
        batch: Batch,
        bodies: Bodies,
        vehicles: Collection[Vehicle],
        cables: Collection[Cable],
        load_sensors: np.ndarray,
    ) -> None:
        parts: list[Vehicle | Cable] = [*vehicles, *cables]
        start, records = batch.model.nuserdata - sum(part.state_size for part in parts), []
        for part in parts:
            records.append(part.attach(batch.bind("userdata"), start))
            start += part.state_size
        self._pointed_at = {
            "tree": bodies.trees,
            "vehicle": np.array(records[: len(vehicles)], VEHICLE),
            "cable": np.array(records[len(vehicles) :], CABLE),
            "load_sensor": load_sensors,
        }
        scene = np.zeros(1, SCENE)
        for kind, table in self._pointed_at.items():
            scene[f"{kind}s"], scene[f"{kind}_count"] = table.ctypes.data, len(table)
        scene["has_dual_solver"] = has_dual_solver(batch.model)
        scene["body_count"] = bodies.table.shape[1]
        scene["longest_chain"] = batch.model.M_rownnz.max(initial=0)
        self.is_stepping = scene["is_stepping"]  # This view also keeps the record alive.

        indices = np.arange(batch.nsim)
        self.worlds = worlds = np.zeros(batch.nsim, WORLD)
        worlds["index"], worlds["scene"] = indices, scene.ctypes.data
        worlds["bodies"] = bodies.table.ctypes.data + indices * bodies.table.strides[0]
        tags = batch.expand("body_user")[:, 0, -2:]
        tags[:, 0], tags[:, 1] = MARK, worlds.ctypes.data + indices * WORLD.itemsize
