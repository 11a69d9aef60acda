"""Getting a core and the GIL back soon after a wait, on a busy computer."""

import contextlib
import ctypes
import os
import platform
import struct
import sys
from collections.abc import Iterator

_SWITCH_INTERVAL = 1e-4  # s, where Python's own is 5 ms.
_SLICE = 300_000  # ns.
_SCHED_SETATTR = {"x86_64": 314, "aarch64": 274}.get(platform.machine())  # Python has no wrapper.
_KEEP_POLICY = 8
_LIBC = ctypes.PyDLL(None)


@contextlib.contextmanager
def prompt() -> Iterator[None]:
    """From Linux 6.12, a thread that asks for short slices wakes ahead of those that do not.

    That needs no privilege, and its share of the processor stays the same, so it is not undone.
    """
    if _SCHED_SETATTR:
        nice = os.getpriority(os.PRIO_PROCESS, 0)
        attributes = struct.pack("IIQiIQQQ", 48, 0, _KEEP_POLICY, nice, 0, _SLICE, 0, 0)
        _LIBC.syscall(_SCHED_SETATTR, 0, attributes, 0)
    usual = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_INTERVAL)
    try:
        yield
    finally:
        sys.setswitchinterval(usual)
