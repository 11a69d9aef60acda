"""The simulated arm, as its seven motor controllers feel it."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from uwsim.envs.sim.parts.arm import Bravo
from uwsim.errors import check_numbers
from uwsim.hardware.bravo.protocol import PacketId
from uwsim.hardware.emulators.bravo_axis import Axis, Orders
from uwsim.hardware.emulators.faults import AXES
from uwsim.hardware.emulators.stage import ONLY, Stage
from uwsim.vehicles import bravo
from uwsim.vehicles import bravo_data as data

_TORQUE_PER_MILLIAMP = 0.2 * 120 / 1000  # N·m: the motors' constant, and their gears.
_JAW_FORCE = 1000.0  # N, published.
# Estimates.
_JAW_CURRENT = 3000.0  # mA for that force.
_GAIN = 20.0  # Of the position loop, 1/s.
_MOST_TURNS = 10  # That a rolling joint counts, either way.

_TRAVELS = np.c_[(data.LOWER_LIMITS, data.UPPER_LIMITS), (0, data.MAX_OPENING)]

_FLEX_SHARES = np.r_[[0.1] * 6, 1]  # Taken in at each step.
_JAMMED = 1e7  # The armature of a blocked axis.


class Body:
    """Rows of seven run from the base to the jaw, and are in the wire's units.

    Attributes:
        axes: The controllers.
    """

    def __init__(self, stage: Stage) -> None:
        self._stage, quirks, sim = stage, stage.quirks, stage.world.sim
        self.arm: Bravo = stage.part(Bravo)
        self._scales = np.array([*map(quirks.sign, data.JOINTS), 1000.0])
        self._zeros, self._gain = np.r_[quirks.joint_offsets, 0], _GAIN * quirks.servo_gain
        self._per_milliamp = np.r_[[_TORQUE_PER_MILLIAMP] * 6, _JAW_FORCE / _JAW_CURRENT]
        self._strongest = np.r_[data.MAX_TORQUES, self.arm.settings.jaw_force]
        self._flex = np.zeros(7)
        self._state: tuple[np.ndarray, ...] = ()
        wraps = np.isinf(_TRAVELS[0]) & quirks.wrapping
        travels = np.sort(
            self.to_wire(_TRAVELS.clip(-_MOST_TURNS * math.tau, _MOST_TURNS * math.tau)), 0
        )
        speeds = np.r_[[data.SPEED_AT_24_VOLTS] * 6, 1000 * data.JAW_SPEED]
        currents = np.r_[data.MAX_TORQUES, _JAW_FORCE] / self._per_milliamp
        self.axes = [Axis(*each) for each in zip(travels.T, speeds, currents, wraps, strict=True)]
        self._servos = [sim.model.actuator(name).id for name in bravo.SERVOS]
        self._forces = sim.batch.bind("actuator_force")[0]
        self._force_ranges = sim.batch.expand("actuator_forcerange")[0]
        self._armatures = sim.batch.expand("dof_armature")[0]
        self._dofs = {name: [sim.model.joint(name).dofadr[0]] for name in data.JOINTS}
        self._dofs["jaw"] = [sim.model.joint(name).dofadr[0] for name in bravo.FINGERS]

    def to_wire(self, positions: Any) -> np.ndarray:
        return self._zeros + self._scales * positions

    def from_wire(self, index: int, position: float) -> float:
        return float((position - self._zeros[index]) / self._scales[index])

    def positions(self) -> np.ndarray:
        return self.to_wire(np.r_[self.arm.angles[0], self.arm.opening])

    def measure(self) -> dict[int, list[float]]:
        """By packet id, with the sensors' errors."""
        readings = self._stage.readings
        positions = self.to_wire(np.r_[readings["joint_positions"], readings["jaw"]])
        positions[[axis.wraps for axis in self.axes]] %= math.tau
        velocities = np.r_[readings["joint_velocities"], self.arm.servos.opening_speed]
        currents = np.sign(self._scales) * self._forces[self._servos] / self._per_milliamp
        return {
            PacketId.POSITION: positions.tolist(),
            PacketId.VELOCITY: (self._scales * velocities).tolist(),
            PacketId.CURRENT: currents.tolist(),
        }

    def command(self, orders: Sequence[Orders]) -> dict[str, np.ndarray]:
        arm, shafts = self.arm, self.arm.servos.targets[0]
        links = np.r_[arm.angles[0], arm.opening]
        links += bravo.SERVO_LAG * np.r_[arm.velocities[0], arm.servos.opening_speed]
        # A loop closed on a springy link would ring under a load, so it sees that flex slowly.
        self._flex += _FLEX_SHARES * (links - shafts - self._flex)
        motors = zip(self.axes, orders, self.to_wire(shafts + self._flex).tolist(), strict=True)
        speeds = [axis.speed(own, at, self._gain) for axis, own, at in motors] / self._scales
        self._force_ranges[self._servos] = self.force_limits(orders).clip(
            -self._strongest[:, None], self._strongest[:, None]
        )
        return {"joint_velocities": speeds[None, :6], "gripper": speeds[None, 6:] / data.JAW_SPEED}

    def force_limits(self, orders: Sequence[Orders]) -> np.ndarray:
        """(7, 2) the least and the greatest that the current limits allow, N·m and N."""
        currents = np.array([each.limits[PacketId.CURRENT_LIMITS] for each in orders])
        return np.sort(currents * (np.sign(self._scales) * self._per_milliamp)[:, None])

    def place(self, angles: Any = None, opening: Any = None) -> None:
        arm = self.arm
        if angles is not None:
            angles = check_numbers("angles", angles, (6,))
            for name, angle, *travel in zip(data.JOINTS, angles, *_TRAVELS[:, :6], strict=True):
                check_numbers(f"the {name} angle", angle, (), *travel)
        if opening is not None:
            opening = check_numbers("opening", opening, (), *_TRAVELS[:, 6])
        arm.place(
            ONLY,
            arm.angles if angles is None else angles,
            arm.opening if opening is None else opening,
        )
        arm.velocities[:] = 0
        self.remember()

    def remember(self) -> None:
        """The servos' own targets too, or the arm would sag a little further at each reset."""
        arm = self.arm
        self._state = arm.angles.copy(), arm.opening, arm.servos.targets.copy()

    def put_back(self) -> None:
        """After a referee has moved it. It is switched on at home, with the task's opening."""
        if self._state:
            self.arm.place(ONLY, *self._state[:2])
            self.arm.servos.targets[:] = self._state[2]
        else:
            self.place(self.arm.settings.home)

    def block(self, names: Sequence[str]) -> None:
        sim = self._stage.world.sim
        for name in AXES:
            dofs = self._dofs[name]
            self._armatures[dofs] = _JAMMED if name in names else sim.model.dof_armature[dofs]
            if name in names:
                sim.qvel[0, dofs] = 0
