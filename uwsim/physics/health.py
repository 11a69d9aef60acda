"""Telling which worlds have diverged, and keeping a batch's threads out of forked children."""

import os
import weakref

import mujoco
import numpy as np
from mujoco.batch import Batch

from uwsim.kernels import kernel
from uwsim.physics.native import leak

_FIRST_FATAL = mujoco.mjtWarning.mjWARN_BADQPOS.value  # Those from here on are bad numbers.
_LARGEST = mujoco.mjMAXVAL


class DivergenceWarning(RuntimeWarning):
    """Some worlds diverged, and were reset."""


@kernel
def find_trouble(
    ids: np.ndarray,
    state: np.ndarray,
    warning: np.ndarray,
    status: np.ndarray,
    diverged: np.ndarray,
) -> bool:
    """Set `diverged` for these worlds, and tell whether any diverged or drew a warning."""
    any_trouble = False
    for world in range(len(diverged)):
        diverged[world] = False
    for world in ids:
        is_bad = status[world] != 0
        for column in range(state.shape[1]):
            is_bad |= not abs(state[world, column]) <= _LARGEST
        for kind in range(warning.shape[1]):
            if warning[world, kind, 1]:
                any_trouble = True
                is_bad |= kind >= _FIRST_FATAL
        diverged[world] = is_bad
        any_trouble |= is_bad
    return any_trouble


def describe_trouble(batch: Batch, world: int) -> str:
    """MuJoCo's words for what went wrong in a world's last call."""
    if batch.status[world]:
        return batch.error(world)
    for kind, (info, count) in reversed(list(enumerate(batch.warning[world]))):
        if count:
            return mujoco.mju_warningText(kind, info)
    return "Its state holds a NaN or a huge value."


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
