"""What a real env's step costs, beside a policy that wants all of the processor."""

import contextlib
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from uwsim.benchmarks.rehearsal import Nobody
from uwsim.hardware import RealBravoEnv, RealROVEnv
from uwsim.hardware.promptness import prompt

_THINKING = 0.08  # s of each period, for a policy that runs between steps.
_NAP = 0.01
_MATRIX = np.random.default_rng(0).random((400, 400), np.float32)


def _network() -> None:
    """Like torch, it uses every core and releases the GIL."""
    _MATRIX @ _MATRIX


def _small_network() -> None:
    """Like torch after `set_num_threads(1)`."""
    np.einsum("ij,jk", _MATRIX[:50], _MATRIX)


def _python() -> None:
    sum(range(1000))


_POLICIES = {"pure Python": _python, "matrices, one core": _small_network, "all cores": _network}


def step_overhead(steps: int = 400) -> list[dict[str, Any]]:
    """Overhead is all of a step but its wait: from the call until the command has left, and from
    the period's end until the return. The emulator shares the same cores. A bare sleep's
    lateness, under the same load, is the least that any step could have.
    """
    rows = []
    for kind in (RealROVEnv, RealBravoEnv):
        with (
            tempfile.TemporaryDirectory() as folder,
            kind(emulate=True, referee=Nobody(), recordings=folder, max_steps=10**6) as env,
        ):
            for name, work in _POLICIES.items():
                for is_beside in (False, True):
                    with _running(work) if is_beside else contextlib.nullcontext():
                        row = _measure(env, steps, None if is_beside else work)
                    where = "in a thread" if is_beside else "between steps"
                    rows.append({"env": kind.__name__, "policy": f"{name}, {where}"} | row)
    return rows


def _measure(env: Any, steps: int, work: Callable[[], None] | None) -> dict[str, Any]:
    env.enable()
    env.reset()
    action, overheads, costs, overruns = np.zeros(env.action_space.shape), [], [], 0
    for step in range(steps):
        _think(work, _THINKING)
        action[0] = 0.3 * np.cos(step / 8)
        spent, called = time.thread_time(), time.monotonic()
        info = env.step(action)[-1]
        returned = time.monotonic()
        overheads.append(env.robot.times["command"] - called + returned - env.robot.deadline)
        costs.append(time.thread_time() - spent)
        overruns += info["overrun"] > 0
    env.stop()
    median, worst = 1000 * np.percentile(overheads, (50, 99))
    return {
        "median ms": median,
        "99th percentile ms": worst,
        "of CPU": 1000 * np.percentile(costs, 99),
        "of a bare sleep": 1000 * np.percentile([_lateness(work) for _ in range(steps)], 99),
        "overruns": overruns,
    }


def _think(work: Callable[[], None] | None, seconds: float) -> None:
    until = time.monotonic() + seconds
    while work and time.monotonic() < until:
        work()


def _lateness(work: Callable[[], None] | None) -> float:
    _think(work, _NAP)
    with prompt():
        due = time.monotonic() + _NAP
        time.sleep(_NAP)
        return time.monotonic() - due


@contextlib.contextmanager
def _running(work: Callable[[], None]) -> Iterator[None]:
    def run() -> None:
        while not ending.is_set():
            work()

    ending, thread = threading.Event(), threading.Thread(target=run)
    thread.start()
    try:
        yield
    finally:
        ending.set()
        thread.join()
