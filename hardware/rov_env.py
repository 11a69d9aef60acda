"""The QYSEA FIFISH as a Gymnasium env."""

from collections.abc import Sequence
from typing import Any

from uwsim.envs.task import Task
from uwsim.errors import InputError
from uwsim.hardware.env import RealEnv
from uwsim.hardware.referees.mirror import Mirror
from uwsim.hardware.referees.tracked import Tracked
from uwsim.hardware.rigs import Rig, rov_rig, rov_sensors


class RealROVEnv(RealEnv):
    """It has the spaces of ROVGrasp, or of `task`. See `RealEnv` for the other arguments.

    Args:
        unattended: Whether no one watches. By default, only with `referee="tracking"`.
    """

    TASK = "ROVGrasp"
    SITE = {"vehicle": "fifish", "place": "pool", "water": "pool", "randomize": True}
    REFEREES = RealEnv.REFEREES | {"tracking": Tracked}

    def __init__(self, *arguments: Any, unattended: bool | None = None, **keywords: Any) -> None:
        if not isinstance(unattended, bool | None):
            raise InputError(f"unattended must be True or False, not {unattended!r}")
        self._is_unattended = unattended
        super().__init__(*arguments, **keywords)

    def set_lights(self, is_on: bool) -> None:
        """They start on if the site's `rov.lamps` is above zero, and change only while enabled."""
        self.robot.set_lights(is_on)

    def _check_robot(self, name: str, mirror: Mirror, kind: type[Task], settings: Any) -> None:
        if not mirror.hull or mirror.arm:
            raise InputError(f"{name} is not a task for a FIFISH; RealBravoEnv drives the arm")
        if not mirror.hull.has_autopilot:
            raise InputError('the SDK cannot command single thrusters; use control="sticks"')
        if isinstance(self._source, Tracked):
            self._source.check_task(name, mirror, kind, settings)

    def _check_sensors(self, name: str, needed: Sequence[str]) -> None:
        if missing := [each for each in needed if each not in rov_sensors(self.site)]:
            raise InputError(
                f"{name} needs {', '.join(missing)}, which this ROV does not report; if yours "
                "does, set hardware.rov.has_imu_stream and has_dvl"
            )

    def _rig(self, cameras: Sequence[str]) -> Rig:
        is_tracked, hardware = isinstance(self._source, Tracked), self.site.hardware
        is_unattended = is_tracked if self._is_unattended is None else self._is_unattended
        if (is_tracked or is_unattended) and not hardware.tracking.cameras:
            raise InputError("this run needs external cameras; see hardware.tracking in the docs")
        if is_unattended and not hardware.rov.stops_when_cut:
            raise InputError(
                "an unattended run needs uwsim check to have seen this ROV stop when its link is "
                "cut; until then, stay with it and pass unattended=False"
            )
        return rov_rig(self.site, cameras, is_unattended)
