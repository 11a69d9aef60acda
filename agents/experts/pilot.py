"""Flying any vehicle at a wanted velocity, from the simulator's truth."""

import numpy as np

from uwsim.control.allocation import AXES, Allocator
from uwsim.envs.interface import CONTROL_RATE
from uwsim.envs.sim.parts.hull import Hull
from uwsim.frames import rotation_matrices, turned, wrapped
from uwsim.vehicles.model import BODY

# As high as 10 Hz and the lag of link and thrusters allow, 1/s.
_VELOCITY_GAIN, _INTEGRAL_GAIN = 3.0, 2.5
_ATTITUDE_GAIN, _RATE_GAIN = 2.0, 4.0
_MOST_TRIM = 0.5  # m/s².


class Pilot:
    """It knows the vehicle's nominal mass and drag and the water's flow, and learns the rest."""

    def __init__(self, rov: Hull) -> None:
        self._rov, self._settings = rov, rov.site.rov.autopilot
        self._allocator = Allocator(rov.model.thrusters, self._settings.axes)
        self._axes = np.isin(AXES, self._settings.axes)
        self._nominal = rov.sim.vehicles[BODY].nominal
        self._trim = np.zeros((rov.sim.num_worlds, 3))  # The integral term, in world axes, m/s².
        given = self._settings.forward_thrust, self._settings.lateral_thrust
        halves = self._allocator.limits()[:2] / 2
        full = [half if own is None else own for own, half in zip(given, halves, strict=True)]
        self._full_thrust = np.array([each or np.inf for each in full])  # A dead stick stays at 0.

    def reset(self, mask: np.ndarray) -> None:
        self._trim[mask] = 0

    def fly(self, velocity: np.ndarray, heading: np.ndarray) -> np.ndarray:
        """Sticks or thruster commands, whichever the vehicle takes, for this world velocity."""
        rov = self._rov
        to_world, turn = rotation_matrices(rov.pose[:, 3:]), wrapped(heading - rov.heading)
        lag = velocity - rov.velocity[:, :3]
        self._trim += _INTEGRAL_GAIN / CONTROL_RATE * lag.clip(-0.1, 0.1)
        self._trim = self._trim.clip(-_MOST_TRIM, _MOST_TRIM)
        wanted = np.stack([_VELOCITY_GAIN * lag + self._trim, velocity - rov.flow()], axis=1)
        acceleration, through_water = (wanted @ to_world).swapaxes(0, 1)
        force = acceleration * self._nominal.mass.diagonal()[:3] + self._drag(through_water)
        if not rov.has_autopilot:
            return self._commands(force, to_world[:, 2], turn)
        level = turned((to_world * force[:, None]).sum(axis=2)[:, :2], -rov.heading)
        level /= self._full_thrust
        forward, lateral = level.T / np.maximum(np.abs(level).max(axis=1), 1)
        yaw = _ATTITUDE_GAIN * turn / self._settings.yaw_rate
        return np.column_stack([yaw, forward, velocity[:, 2] / self._settings.climb_rate, lateral])

    def _drag(self, velocity: np.ndarray) -> np.ndarray:
        linear, quadratic = self._nominal.linear_damping[:3], self._nominal.quadratic_damping[:3]
        return velocity * (linear + quadratic * np.abs(velocity))

    def _commands(self, force: np.ndarray, up: np.ndarray, turn: np.ndarray) -> np.ndarray:
        nominal = self._nominal
        error = np.cross((0, 0, 1), up) + turn.clip(-0.3, 0.3)[:, None] * up
        turning = _RATE_GAIN * (_ATTITUDE_GAIN * error - self._rov.velocity[:, 3:])
        torque = turning @ nominal.mass[3:, 3:] + np.cross(nominal.center_of_mass, force)
        wrench = np.c_[force + nominal.net_weight * up, torque]
        return self._allocator.commands(wrench * self._axes)
