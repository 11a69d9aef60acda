"""Memory and start-up time, each measured in a process of its own."""

import multiprocessing
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import gymnasium as gym

_FIRST_FRAME = "import gymnasium, uwsim; gymnasium.make('uwsim/ROVGrasp-v0').reset(seed=0)"
_CHECKPOINTS = 4


def memory(steps: int = 2000) -> list[dict[str, Any]]:
    """Peak resident memory after each quarter of a run with random actions."""
    rows = []
    for obs_mode, num_envs in (("state", 256), ("state", 2560), ("rgb", 16), ("rgb", 160)):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as worker:
            calls = steps if num_envs in (256, 16) else steps // 10
            rows.append(worker.submit(run_and_weigh, obs_mode, num_envs, calls).result())
    return rows


def run_and_weigh(obs_mode: str, num_envs: int, calls: int) -> dict[str, Any]:
    env = gym.make_vec("uwsim/ROVGrasp-v0", num_envs, obs_mode=obs_mode)
    env.reset(seed=0)
    row: dict[str, Any] = {"envs": f"{num_envs} {obs_mode}", "env steps": calls * num_envs}
    start = time.perf_counter()
    for quarter in range(1, _CHECKPOINTS + 1):
        for _ in range(calls // _CHECKPOINTS):
            env.step(env.action_space.sample())
        row[f"MB at {quarter}/{_CHECKPOINTS}"] = _peak_megabytes()
    return row | {"steps/s": calls * num_envs / (time.perf_counter() - start)}


def _peak_megabytes() -> float:
    """Linux only. `getrusage` would count the parent's peak too."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def start_up() -> list[dict[str, Any]]:
    """From launching Python to the env's first pictures and exit. The first run fills the cache."""
    seconds = []
    for _ in range(4):
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", _FIRST_FRAME], check=True)
        seconds.append(time.perf_counter() - start)
    return [{"seconds to first frame": sorted(seconds[1:])[1]}]
