"""What every piece of a world provides."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import mujoco
import numpy as np

from uwsim.cameras.mount import CameraMount
from uwsim.control.kinematics import Pose
from uwsim.envs.interface import Command
from uwsim.envs.observations import MASK_ROBOT
from uwsim.envs.sim.conditions import Conditions
from uwsim.physics.simulation import Simulation
from uwsim.render.model.bodies import body_surface
from uwsim.scene.surface import Surface

MARKER = -2  # The label of what is drawn for people, and hidden from the policy's cameras.


class Look(NamedTuple):
    body: str | int  # That it moves with.
    surface: Surface
    label: int = MASK_ROBOT


class Labelled(NamedTuple):
    """An object that datasets label. Variants share a name."""

    name: str
    surface: Surface
    cad_to_surface: np.ndarray = np.eye(4)


class Part:
    """Override what applies. Its arrays are live, with a row for each world.

    Attributes:
        OPTIONS: The reset options that it heeds.
        mounts: Its cameras by name, posed in the frame of its first look.
        geoms: The ids of those that it added.
    """

    OPTIONS: ClassVar[tuple[str, ...]] = ()
    mounts: Mapping[str, CameraMount] = {}
    geoms: Sequence[int] = ()

    def build(self, spec: mujoco.MjSpec) -> None:
        """Add itself to the model, after the parts listed before it."""

    def physics(self) -> dict[str, dict[str, Any]]:
        """Its share of `Simulation`'s arguments, such as {"hydro": {body: Hydro}}."""
        return {}

    def attach(self, sim: Simulation) -> None:
        self.sim = sim

    def begin(self, worlds: np.ndarray, conditions: Sequence[Conditions]) -> None:
        """Take on these episodes' conditions. The worlds are in the model's initial state."""

    def drive(self, command: Command) -> None:
        """Apply its own channels of a command, before each control period."""

    def sense(self) -> dict[str, np.ndarray]:
        """What perfect sensors would read, (N, width) by the names of `uwsim.Sensors`."""
        return {}

    def looks(self, world: int) -> list[Look]:
        """What is drawn in that world's episode: always as many, on the same bodies.

        By default, the geoms that it added, as surroundings.
        """
        return self._geom_looks

    def labelled(self) -> list[Labelled]:
        """Every object that it may show. By default, its looks that have an object's label."""
        objects = [look for look in self.looks(0) if 0 < look.label < MASK_ROBOT]
        return [Labelled(self.sim.model.body(each.body).name, each.surface) for each in objects]

    def poses(self) -> np.ndarray:
        """(N, looks, 7) positions and quaternions."""
        bodies = self._drawn_bodies
        return np.concatenate([self.sim.xpos[:, bodies], self.sim.xquat[:, bodies]], axis=2)

    @functools.cached_property
    def _geom_looks(self) -> list[Look]:
        model, geoms = self.sim.model, np.array(self.geoms, int)
        return [
            Look(body, body_surface(model, geoms[model.geom_bodyid[geoms] == body]), label=0)
            for body in np.unique(model.geom_bodyid[geoms]).tolist()
        ]

    @functools.cached_property
    def _drawn_bodies(self) -> np.ndarray:
        return np.array([self.sim.model.body(look.body).id for look in self.looks(0)], int)


class Base(Part):
    """The first part of a world: the body of the robot. Vectors are in its first look's frame.

    Attributes:
        chase_aim: What the chase camera looks at, m.
        chase_offset: From there to that camera: ahead, left and up, m.
        lamp_positions, lamp_directions: (lamps, 3).
        lamp_beam_angle: rad.
    """

    chase_aim: np.ndarray
    chase_offset: np.ndarray
    lamp_positions = lamp_directions = np.zeros((0, 3))
    lamp_beam_angle = 0.0

    def accessories(self) -> list[Part]:
        """Parts that the site gives it in every task."""
        return []

    def latencies(self, conditions: Conditions) -> tuple[float, float]:
        """Of the link: for commands, and for pictures and readings, s."""
        raise NotImplementedError


def body_pose(sim: Simulation, body: int) -> Pose:
    """Live views."""
    return Pose(sim.xpos[:, body], sim.batch.bind("xmat")[:, body].reshape(-1, 3, 3))


def joint_columns(sim: Simulation, first: str, last: str) -> tuple[np.ndarray, np.ndarray]:
    """Live views of `qpos` and `qvel` for a run of joints."""
    model = sim.model
    start, stop = model.joint(first).id, model.joint(last).id + 1
    positions, velocities = np.r_[model.jnt_qposadr, model.nq], np.r_[model.jnt_dofadr, model.nv]
    return (
        sim.qpos[:, positions[start] : positions[stop]],
        sim.qvel[:, velocities[start] : velocities[stop]],
    )
