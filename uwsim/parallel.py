"""The thread budget that physics and rendering share."""

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from uwsim.errors import InputError, check_whole


def thread_budget() -> int:
    """`$UWSIM_THREADS`, or else the number of cores that this process may run on."""
    setting = os.environ.get("UWSIM_THREADS")
    if setting:
        if not setting.isdecimal() or int(setting) < 1:
            raise InputError(f"UWSIM_THREADS must be a whole number above 0, not {setting!r}")
        return int(setting)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def thread_count(wanted: int | None) -> int:
    """The number that a user asked for, or by default the budget."""
    return thread_budget() if wanted is None else check_whole("threads", wanted)


def run_together(work: Callable[[int], object], threads: int) -> None:
    """Call `work(i)` for each i below `threads` at once, 0 on this thread, and wait for all."""
    others = [_pool(os.getpid()).submit(work, index) for index in range(1, threads)]
    try:
        work(0)
    finally:
        for other in others:
            other.result()


@functools.cache
def _pool(pid: int) -> ThreadPoolExecutor:
    """One pool per process: a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(max(thread_budget(), 2), thread_name_prefix="uwsim")
