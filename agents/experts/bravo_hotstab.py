"""The expert of BravoHotstab: line the probe up in front of the port, then slide it home."""

from typing import Any

import numpy as np

from uwsim.agents.experts.expert import Expert
from uwsim.control.kinematics import joint_velocities
from uwsim.envs.arm_controls import ARM_CONTROLS
from uwsim.envs.interface import CONTROL_RATE
from uwsim.frames import shortened
from uwsim.scene.objects.hotstab import PROBE_LENGTH

_STANDOFF = 0.02  # Of the tip from the mouth while lining up, m.
_LINED_UP = 0.002  # m.
_SHARE, _OWN_LAG = 0.3, 0.08  # Of an error, mended in the link's latency plus the arm's lag, s.
_SPEED, _TURN_RATE, _STAB_SPEED = 0.15, 0.25, 0.06  # m/s, rad/s and m/s.


class HotstabExpert(Expert):
    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self._motion = ARM_CONTROLS[self.task.settings.control](self.task.site.arm)
        self._gains = np.zeros((self.num_worlds, 1))  # 1/s.

    def act(self, is_new: np.ndarray) -> np.ndarray:
        referee, fit = self.referee, self.referee.fit()
        for world in np.flatnonzero(is_new).tolist():
            latency, _ = referee.bench.latencies(referee.world.conditions[world])
            self._gains[world] = _SHARE / (latency + _OWN_LAG)
        may_enter = (fit.offset < _LINED_UP) | (fit.depth > 0)
        goal = np.where(may_enter, PROBE_LENGTH - 0.0005, -_STANDOFF)
        move = self._gains * (goal[:, None] * (1, 0, 0) - fit.tip)
        move[:, 0] = np.minimum(move[:, 0], np.where(may_enter, _STAB_SPEED, _SPEED))
        turn = self._gains * np.cross(fit.axis, (1, 0, 0))
        port_axes = referee.receptacle.pose.rotation
        move, turn = (
            (port_axes * shortened(wanted, limit)[:, None]).sum(axis=2)
            for wanted, limit in ((move, _SPEED), (turn, _TURN_RATE))
        )
        # That is the tip's motion, and the arm is told the tool's.
        move += np.cross(turn, referee.arm.tool.position - referee.stab.tip.position)
        angles, speed = referee.arm.angles, self.task.site.arm.joint_speed
        velocities = joint_velocities(angles, np.c_[move, turn], 1 / CONTROL_RATE, speed)
        return self._motion.action_for(angles, velocities)
