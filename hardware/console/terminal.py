"""Single keys from a terminal that is shared with the user's program and shell."""

import contextlib
import os
import select
import termios
import tty
from collections.abc import Iterator
from typing import Any


class Terminal:
    """Nothing here waits for the terminal, beyond the time that `keys` is given.

    Attributes:
        is_open: It turns false, for good, when the terminal's window or connection closes.
    """

    def __init__(self, descriptor: int) -> None:
        self._descriptor, self.is_open = descriptor, os.isatty(descriptor)
        self._usual: list[Any] | None = None
        self._ours: list[Any] = []

    @property
    def is_captured(self) -> bool:
        return self._usual is not None

    def capture(self) -> None:
        """Take keys one by one, without echo, and discard those typed before."""
        with self._watched():
            self._usual = termios.tcgetattr(self._descriptor)
            mode = termios.tcgetattr(self._descriptor)
            # Ctrl-C still interrupts. Ctrl-S, Ctrl-V and Ctrl-Z become keys like any other.
            mode[tty.IFLAG] &= ~termios.IXON
            mode[tty.LFLAG] &= ~(termios.ECHO | termios.ICANON | termios.IEXTEN)
            mode[tty.CC][termios.VSUSP] = os.fpathconf(self._descriptor, "PC_VDISABLE")
            mode[tty.CC][termios.VMIN], mode[tty.CC][termios.VTIME] = 1, 0
            self._ours = self._set(mode)

    def release(self) -> None:
        usual, self._usual = self._usual, None
        with self._watched():
            # After a kill the shell may be first, and its prompt has a mode of its own.
            if usual and termios.tcgetattr(self._descriptor) == self._ours:
                self._set(usual)

    def keys(self, timeout: float) -> str:
        """Those typed while it is captured, as soon as there are any."""
        wanted = [self._descriptor] * (self.is_captured and self.is_open)
        is_ready = select.select(wanted, [], [], timeout)[0]
        with self._watched():
            termios.tcgetattr(self._descriptor)  # It fails once the terminal has closed.
            if is_ready:
                with self._without_waiting():  # The user's program may have read them first.
                    return os.read(self._descriptor, 1024).decode(errors="replace")
        return ""

    def say(self, line: str) -> None:
        with contextlib.suppress(OSError), self._without_waiting():
            os.write(self._descriptor, f"{line}\n".encode())

    def _set(self, mode: list[Any]) -> list[Any]:
        termios.tcsetattr(self._descriptor, termios.TCSANOW, mode)  # TCSAFLUSH waits for output.
        termios.tcflush(self._descriptor, termios.TCIFLUSH)
        return termios.tcgetattr(self._descriptor)

    @contextlib.contextmanager
    def _watched(self) -> Iterator[None]:
        try:
            yield
        except OSError, termios.error:
            self.is_open = False

    @contextlib.contextmanager
    def _without_waiting(self) -> Iterator[None]:
        """Only for a moment, as the user's program shares this flag."""
        was_blocking = os.get_blocking(self._descriptor)
        os.set_blocking(self._descriptor, False)
        try:
            with contextlib.suppress(BlockingIOError):
                yield
        finally:
            os.set_blocking(self._descriptor, was_blocking)


@contextlib.contextmanager
def lent_terminal() -> Iterator[int | None]:
    """The user's terminal, if any, for the console. Its mode is restored even if that is killed."""
    if (descriptor := foreground_terminal()) is None:
        yield None
        return
    mode = termios.tcgetattr(descriptor)
    try:
        yield descriptor
    finally:
        with contextlib.suppress(termios.error):
            termios.tcsetattr(descriptor, termios.TCSANOW, mode)
        os.close(descriptor)


def foreground_terminal() -> int | None:
    """A copy of standard input, if someone types there at this program."""
    with contextlib.suppress(OSError):
        if os.tcgetpgrp(0) == os.getpgrp():
            return os.dup(0)
    return None
