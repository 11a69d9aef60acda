"""A body with thrusters, and perhaps an autopilot, in every world of a simulation."""

from collections.abc import Sequence

import mujoco
import numpy as np

from uwsim.control.allocation import Allocator
from uwsim.control.autopilot import Autopilot, Nominal, tune
from uwsim.errors import InputError
from uwsim.physics.bodies import Bodies
from uwsim.physics.hydro import twist_transform
from uwsim.physics.records import AUTOPILOT_STATE, VEHICLE
from uwsim.physics.thrusters import Thruster


class Vehicle:
    """Live arrays with a row for each world. All but `gains` are part of the world's state.

    Attributes:
        commands: Of each thruster, in [-1, 1]. They last until changed. An autopilot writes them.
        thrusts: What each thruster would give under water, after its lag, N.
        gains: Factors on each thruster's thrust, which its autopilot does not know of.
        sticks: Yaw, forward, vertical and lateral; None without an autopilot.
        allocator: Turns wrenches into commands for this layout.
        nominal: The vehicle as a controller may know it.
    """

    commands: np.ndarray
    thrusts: np.ndarray
    sticks: np.ndarray | None = None

    def __init__(
        self,
        model: mujoco.MjModel,
        bodies: Bodies,
        name: str,
        thrusters: Sequence[Thruster],
        autopilot: Autopilot | None,
    ) -> None:
        if not isinstance(autopilot, Autopilot | None):
            raise InputError(f"autopilot for {name!r} must be an Autopilot, not {autopilot!r}")
        self.allocator = Allocator(thrusters, autopilot.axes if autopilot else None)
        self.gains = np.ones((len(bodies.table), len(thrusters)))
        self.state_size = 2 * len(thrusters) + (AUTOPILOT_STATE.itemsize // 8 if autopilot else 0)
        self._pointed_at = self.gains, self.allocator.table
        self._record = record = np.zeros((), VEHICLE)
        record["slot"], record["thruster_count"] = bodies.slot_of(name), len(thrusters)
        record["thrusters"], record["gains"] = (
            self.allocator.table.ctypes.data,
            self.gains.ctypes.data,
        )
        density = (autopilot or Autopilot()).density
        self.nominal = _nominal(model, bodies, bodies.id_of(name), density)
        if autopilot:
            if model.body_dofnum[bodies.id_of(name)] != 6 or model.body(name).jntnum != 1:
                raise InputError(f"body {name!r} needs a free joint to have an autopilot")
            record["has_autopilot"] = True
            record["autopilot"] = tune(autopilot, self.nominal, self.allocator, model.opt.timestep)

    def attach(self, userdata: np.ndarray, start: int) -> np.ndarray:
        """Take `state_size` columns of the worlds' `userdata`, and return the `VEHICLE` record."""
        count = self.gains.shape[1]
        self.commands, self.thrusts, memory = np.split(userdata[:, start:], [count, 2 * count], 1)
        if self._record["has_autopilot"]:
            self.sticks, self._memory = np.split(memory[:, : AUTOPILOT_STATE.itemsize // 8], [4], 1)
        self._record["state"] = start
        return self._record

    def restart_autopilot(self) -> None:
        """Make it forget its integrals, and hold the heading and depth that it next finds."""
        self._memory[:] = 0


def _nominal(model: mujoco.MjModel, bodies: Bodies, root: int, density: float) -> Nominal:
    """The whole tree, with its joints locked as in the keyframe "home", or else as compiled."""
    data = mujoco.MjData(model)
    mujoco.mj_resetDataKeyframe(
        model, data, mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_KEY, "home")
    )
    mujoco.mj_kinematics(model, data)
    to_root, gravity = data.xmat[root].reshape(3, 3).T, float(np.linalg.norm(model.opt.gravity))
    inertia, mass_moment, volume_moment, volume = np.zeros((6, 6)), np.zeros(3), np.zeros(3), 0.0
    linear, quadratic = np.zeros((2, 6))
    is_in_tree = model.body_rootid[bodies.table[0]["id"]] == model.body_rootid[root]
    for record in bodies.table[0][is_in_tree]:
        body, hydro = record["id"], record["hydro"]
        center = to_root @ (data.xipos[body] - data.xpos[root])
        to_inertial = twist_transform(to_root @ data.ximat[body].reshape(3, 3), center)
        rigid = np.diag(np.r_[[model.body_mass[body]] * 3, model.body_inertia[body]])
        inertia += to_inertial.T @ rigid @ to_inertial
        mass_moment += model.body_mass[body] * center

        axes = to_root @ data.xmat[body].reshape(3, 3)
        origin = to_root @ (data.xpos[body] - data.xpos[root])
        to_hydro = twist_transform(
            axes @ hydro["axes"].reshape(3, 3), origin + axes @ hydro["origin"]
        )
        added, slope, curve = (
            hydro[name] * (density if hydro[f"{name}_estimated"] else 1)
            for name in ("added_mass", "linear_damping", "quadratic_damping")
        )
        inertia += to_hydro.T @ added.reshape(6, 6) @ to_hydro
        linear += (to_hydro.T @ slope.reshape(6, 6) @ to_hydro).diagonal()
        quadratic += curve @ np.abs(to_hydro) ** 3
        volume += hydro["volume"]
        volume_moment += hydro["volume"] * (origin + axes @ hydro["center_of_buoyancy"])
    mass = model.body_subtreemass[model.body_rootid[root]]
    return Nominal(
        mass=inertia,
        center_of_mass=mass_moment / mass,
        net_weight=gravity * (mass - density * volume),
        weight_moment=gravity * (mass_moment - density * volume_moment),
        linear_damping=linear,
        quadratic_damping=quadratic,
    )
