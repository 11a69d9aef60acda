"""What a task needs to know of a vehicle, whether it is built in or comes from a file."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import mujoco
import numpy as np

from uwsim.cameras.mount import CameraMount
from uwsim.control.autopilot import Autopilot
from uwsim.physics.hydro import Hydro
from uwsim.physics.thrusters import Thruster
from uwsim.scene.surface import Surface

BODY = "rov"


@dataclasses.dataclass(frozen=True, eq=False)
class Mount:
    """Where a tool is fixed: its frame's origin and axes in the vehicle's frame."""

    position: np.ndarray
    tool_to_body: np.ndarray

    def to_body(self, points: np.ndarray) -> np.ndarray:
        return self.position + points @ self.tool_to_body.T

    def from_body(self, points: np.ndarray) -> np.ndarray:
        return (points - self.position) @ self.tool_to_body

    def add_to(self, body: mujoco.MjsBody) -> mujoco.MjsFrame:
        quat = np.empty(4)
        mujoco.mju_mat2Quat(quat, self.tool_to_body.ravel())
        return body.add_frame(pos=self.position, quat=quat)


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class VehicleModel:
    """One rigid hull without its tools, in a forward-left-up frame. It can be pickled.

    Attributes:
        mass: kg.
        center_of_mass: (3,), m.
        inertia: (3, 3) about the centre of mass, kg·m².
        hydro: With its volume given.
        contacts: Keyword arguments of `add_geom` for each contact shape. One with "hull" is the
            convex hull of those points instead.
        bounds: (2, 3) the corners of a box around the contact shapes, m.
        look: Makes what is drawn.
        autopilot: Its own settings, which a site may change.
        cameras: "front" and "top".
        lamp_positions, lamp_directions: (lamps, 3).
        lamp_beam_angle: The full angle, rad.
        tether_point: Where a tether is tied, m.
        claw, arm: Where the claw's grasp point and the Bravo's base go, if it can carry them.
    """

    name: str
    mass: float
    center_of_mass: np.ndarray
    inertia: np.ndarray
    hydro: Hydro
    thrusters: tuple[Thruster, ...]
    contacts: Sequence[Mapping[str, Any]]
    bounds: np.ndarray
    look: Callable[[], Surface]
    autopilot: Autopilot
    cameras: Mapping[str, CameraMount]
    lamp_positions: np.ndarray
    lamp_directions: np.ndarray
    lamp_beam_angle: float
    tether_point: np.ndarray
    claw: Mount | None = None
    arm: Mount | None = None

    def add_to(self, spec: mujoco.MjSpec) -> mujoco.MjsBody:
        """Add the free body "rov" at the origin, with contact shapes only, and return it."""
        body = spec.worldbody.add_body(
            name=BODY, mass=self.mass, ipos=self.center_of_mass, explicitinertial=True
        )
        body.fullinertia = self.inertia[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]]
        body.simple = False  # MuJoCo would otherwise keep no room for added mass.
        body.add_freejoint(name=BODY)
        for index, shape in enumerate(self.contacts):
            if "hull" in shape:
                mesh = spec.add_mesh(name=f"{BODY}{index}", uservert=np.ravel(shape["hull"]))
                shape = {"type": mujoco.mjtGeom.mjGEOM_MESH, "meshname": mesh.name}
            body.add_geom(**shape)
        return body

    def __repr__(self) -> str:
        return f"{self.name}: {self.mass:.3g} kg, {len(self.thrusters)} thrusters"
