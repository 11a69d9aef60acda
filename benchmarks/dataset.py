"""`uwsim dataset` against pyrender and imgaug, from launching Python to the last file.

Both sides draw the same views, and both pay for composing them.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from uwsim.benchmarks.dataset_peer import write_index
from uwsim.parallel import thread_budget


def dataset_speed(
    images: int = 2000, trial_images: int = 100, seed: int = 1_000_000
) -> list[dict[str, Any]]:
    """The peer shares out the cores in the way that was its quickest over `trial_images`."""
    cores = thread_budget()
    ways = sorted({(1, cores), (cores, 0), (cores, 1), (cores, cores)})
    for fill_caches in (_ours(10, seed), _peer(10, seed, 1, cores)):
        _timed(fill_caches)
    best = min(ways, key=lambda way: _timed(_peer(trial_images, seed, *way))[0])

    before = _timed(_ours(images, seed))
    seconds, cpu_seconds, composing = _timed(_peer(images, seed, *best))
    after = _timed(_ours(images, seed))
    own_seconds, own_cpu_seconds = ((before[i] + after[i]) / 2 for i in range(2))
    return [
        {
            "images": images,
            "images/s": images / own_seconds,
            "CPU ms each": 1000 * own_cpu_seconds / images,
            "peer's processes, threads": "{}, {}".format(*best),
            "peer's images/s": images / seconds,
            "peer's CPU ms each": 1000 * cpu_seconds / images,
            "ratio": seconds / own_seconds,
            "if the peer's views were free": (seconds - composing) / own_seconds,
        }
    ]


def _ours(images: int, seed: int) -> Callable[[str], float]:
    def write(out: str) -> float:
        command = [sys.executable, "-m", "uwsim", "dataset", out, f"--images={images}"]
        subprocess.run([*command, f"--seed={seed}"], check=True, capture_output=True)
        return 0.0

    return write


def _peer(images: int, seed: int, processes: int, threads: int) -> Callable[[str], float]:
    """`threads` are those of Mesa's rasteriser, in each process. With 0 it uses the caller's."""

    def write(out: str) -> float:
        command = [sys.executable, "-m", "uwsim.benchmarks.dataset_peer", out]
        environment = os.environ | {"LP_NUM_THREADS": str(threads), "OPENBLAS_NUM_THREADS": "1"}
        parts = [
            subprocess.Popen([*command, *map(str, (images, seed, i, processes))], env=environment)
            for i in range(processes)
        ]
        if status := max((part.wait() for part in parts), key=abs):
            raise subprocess.CalledProcessError(status, command)
        return write_index(Path(out))

    return write


def _timed(write: Callable[[str], float]) -> tuple[float, float, float]:
    """Seconds on the clock, seconds of its processes' CPU, and what `write` returns."""

    def clocks() -> tuple[float, float]:
        return time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    with tempfile.TemporaryDirectory() as out:
        start, result, end = clocks(), write(out), clocks()
    return end[0] - start[0], end[1] - start[1], result
