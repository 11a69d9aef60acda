"""From a wanted wrench to thruster commands."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from uwsim.errors import InputError, check_choice, check_numbers
from uwsim.kernels import inline, kernel
from uwsim.physics.thrusters import Thruster, command_for, thruster_table
from uwsim.physics.vectors import Spatial, dot6, spatial_at

AXES = ("surge", "sway", "heave", "roll", "pitch", "yaw")
_WEAKEST = 1e-3  # Authority below this share of the strongest direction's counts as none.


class Allocator:
    """Shares a wrench among thrusters, with the least sum of squared thrusts.

    Args:
        thrusters: The layout.
        axes: The axes to control, all of which the layout must be able to. The others take
            whatever results. By default any axis that the layout can control may be commanded.
    """

    def __init__(self, thrusters: Sequence[Thruster], axes: Sequence[str] | None = None) -> None:
        self.table = thruster_table(thrusters)
        layout = self.table["wrench"].T
        for axis in axes or ():
            check_choice("axis", axis, AXES)
        chosen = np.isin(AXES, AXES if axes is None else list(axes))
        self.table["mix"][:, chosen] = np.linalg.pinv(layout[chosen], _WEAKEST)
        # Takes a wrench to the part of it that the thrusters do not produce.
        self._shortfall = np.eye(6) - chosen[:, None] * (layout @ self.table["mix"])
        if axes is not None:
            self._check_reachable(np.eye(6)[chosen])

    def commands(self, wrench: Any) -> np.ndarray:
        """Commands in [-1, 1] for a body wrench, 6 or (n, 6).

        A wrench beyond the thrusters is scaled down, so that it keeps its direction.
        """
        outer = np.array(wrench, object).shape[:-1][:1]
        wrenches = check_numbers("wrench", wrench, (*outer, 6)).reshape(-1, 6)
        self._check_reachable(wrenches)
        commands = np.zeros((len(wrenches), len(self.table)))
        _allocate(self.table, np.ascontiguousarray(wrenches), commands)
        return commands.reshape(*outer, len(self.table))

    def limits(self) -> np.ndarray:
        """The most that each axis alone can be given in both directions, N and N·m."""
        weaker = np.minimum(self.table["curve"]["forward"], self.table["curve"]["reverse"])
        load = (np.abs(self.table["mix"]) / np.maximum(weaker, 1e-9)[:, None]).max(axis=0)
        return 1 / np.where(load > 0, load, np.inf)

    def _check_reachable(self, wrenches: np.ndarray) -> None:
        missed = wrenches * (wrenches @ self._shortfall.T)  # Sums to the squared shortfall.
        failed = missed.sum(axis=1) > 1e-6 * np.square(wrenches).sum(axis=1)
        if failed.any():
            worst = missed[failed].max(axis=0)
            names = " or ".join(np.array(AXES)[worst > 1e-3 * worst.max()])
            raise InputError(
                f"these {len(self.table)} thrusters cannot control {names} independently; "
                "change the layout, or choose `axes` that it can control"
            )


@inline
def add_within_limits(thrusters: Any, wrench: Spatial, thrusts: Any) -> float:
    """Add as much of `wrench` to `thrusts` as saturates no thruster, and return that share."""
    share = 1.0
    for i in range(len(thrusters)):
        curve, more = thrusters[i].curve, dot6(spatial_at(thrusters[i].mix, 0), wrench)
        room = curve.forward - thrusts[i] if more > 0 else curve.reverse + thrusts[i]
        if abs(more) * share > room + 1e-9:
            share = max(room, 0.0) / abs(more)
    for i in range(len(thrusters)):
        thrusts[i] += share * dot6(spatial_at(thrusters[i].mix, 0), wrench)
    return share


@inline
def to_commands(thrusters: Any, thrusts: Any) -> None:
    """Replace thrusts by the commands that give them."""
    for i in range(len(thrusters)):
        thrusts[i] = command_for(thrusters[i].curve, thrusts[i])


@kernel
def _allocate(thrusters: np.ndarray, wrenches: np.ndarray, commands: np.ndarray) -> None:
    for row in range(len(wrenches)):
        add_within_limits(thrusters, spatial_at(wrenches[row], 0), commands[row])
        to_commands(thrusters, commands[row])
