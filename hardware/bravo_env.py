"""The Reach Bravo 7 as a Gymnasium env."""

from collections.abc import Sequence
from typing import Any

from uwsim.envs.task import Task
from uwsim.errors import InputError
from uwsim.hardware.env import RealEnv
from uwsim.hardware.referees.mirror import Mirror
from uwsim.hardware.rigs import Rig, arm_rig, arm_sensors, has_own_home


class RealBravoEnv(RealEnv):
    """It has the spaces of BravoGrasp, or of `task`. See `RealEnv` for the arguments."""

    TASK = "BravoGrasp"

    def _check_robot(self, name: str, mirror: Mirror, kind: type[Task], settings: Any) -> None:
        if mirror.hull or not mirror.arm:
            raise InputError(f"{name} is not a task for an arm on a bench; see RealROVEnv")

    def _check_sensors(self, name: str, needed: Sequence[str]) -> None:
        if missing := [each for each in needed if each not in arm_sensors(self.site)]:
            raise InputError(
                f"{name} needs {', '.join(missing)}; if your arm has the force sensor, set "
                "hardware.arm.has_force_sensor"
            )

    def _rig(self, cameras: Sequence[str]) -> Rig:
        rig = arm_rig(self.site, cameras)
        if not (has_own_home(self.site) or self.emulator):
            raise InputError("the real arm needs arm.home in its site file: a pose that is safe")
        if self.site.hardware.arm.joint_zeros is None:
            raise InputError(
                "the real arm needs hardware.arm.joint_zeros in its site file; "
                "uwsim check arm confirms them"
            )
        return rig
