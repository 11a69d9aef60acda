"""Telling which worlds have diverged, and keeping a batch's threads out of forked children."""

import os
import weakref

import mujoco
import numpy as np
from mujoco.batch import Batch

from uwsim.kernels import kernel
from uwsim.physics.native import leak

_FIRST_FATAL = mujoco.mjtWarning.mjWARN_BADQPOS.value  # Those from here on are bad numbers.
_LONGEST_STRIDE = (
    20.0  # Metres or radians in one step. Drag can hold a blow-up below MuJoCo's limit.
)


class DivergenceWarning(RuntimeWarning):
    """Some worlds diverged, and were reset."""


class Monitor:
    """Finds the worlds of a batch that have diverged.

    Attributes:
        diverged: A mask, as of the last `check`.
    """

    def __init__(self, batch: Batch) -> None:
        self.diverged = np.zeros(batch.nsim, bool)
        self._batch = batch
        self._limits = np.full(batch.nstate, mujoco.mjMAXVAL)
        velocities = 1 + batch.model.nq + np.arange(batch.model.nv)  # After time and positions.
        self._limits[velocities] = _LONGEST_STRIDE / batch.model.opt.timestep

    def check(self, ids: np.ndarray) -> Warning | None:
        """Look at these worlds after a call, and word what went wrong, if anything."""
        batch = self._batch
        if not _scan(ids, batch.state, self._limits, batch.warning, batch.status, self.diverged):
            return None
        broken = np.flatnonzero(self.diverged)
        if broken.size:
            listed = np.array2string(broken, threshold=8, separator=", ")
            cause = self._cause(broken[0])
            warning: Warning = DivergenceWarning(
                f"worlds {listed} diverged and were reset: {cause}"
            )
        else:
            world = ids[batch.warning[ids, :, 1].any(axis=1)][0]
            warning = RuntimeWarning(f"world {world}: {self._cause(world)}")
        batch.warning[ids] = 0
        return warning

    def _cause(self, world: int) -> str:
        if self._batch.status[world]:
            return self._batch.error(world)
        for kind, (info, count) in reversed(list(enumerate(self._batch.warning[world]))):
            if count:
                return mujoco.mju_warningText(kind, info)
        return "The state holds a NaN or a huge value."


@kernel
def _scan(
    ids: np.ndarray,
    state: np.ndarray,
    limits: np.ndarray,
    warning: np.ndarray,
    status: np.ndarray,
    diverged: np.ndarray,
) -> bool:
    """Fill `diverged`, and tell whether any world diverged or drew a warning."""
    any_trouble = False
    for world in range(len(diverged)):
        diverged[world] = False
    for world in ids:
        is_bad = status[world] != 0
        for column in range(len(limits)):
            is_bad |= not abs(state[world, column]) <= limits[column]
        for kind in range(warning.shape[1]):
            if warning[world, kind, 1]:
                any_trouble = True
                is_bad |= kind >= _FIRST_FATAL
        diverged[world] = is_bad
        any_trouble |= is_bad
    return any_trouble


_threaded: weakref.WeakSet[Batch] = weakref.WeakSet()
orphaned: weakref.WeakSet[Batch] = weakref.WeakSet()  # Those whose threads a fork left behind.


def make_batch(model: mujoco.MjModel, num_worlds: int, threads: int) -> Batch:
    # Plugins and IPC contact keep state outside the state rows, so each world needs its own data.
    has_ipc = model.flex_ipc.any() or model.opt.enableflags & mujoco.mjtEnableBit.mjENBL_IPC.value
    batch = Batch(model, num_worlds, threads, persistent=bool(model.nplugin or has_ipc))
    if threads > 1:
        _threaded.add(batch)
    return batch


def _abandon_threads() -> None:
    """Deleting a batch joins its threads, which a forked child would wait on for ever."""
    for batch in _threaded:
        leak(batch)
        orphaned.add(batch)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_abandon_threads)
