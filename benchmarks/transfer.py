"""Whether a policy that works in the simulator still does through the real envs.

The same policy class meets the same seeds and step limit twice: in the simulated env, and in the
real env against emulators with their default mismatch, whose truth is the judge. Emulated episodes
run in real time, about half an hour in all, and need a quiet machine.
"""

import tempfile
from collections.abc import Mapping
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from uwsim.agents.evaluation import FIRST_EVALUATION_SEED, Evaluation, evaluate
from uwsim.benchmarks.sensor_policies import FetchYellow, Hover, Reach, SensorPolicy
from uwsim.hardware import DeviceError, RealBravoEnv, RealROVEnv
from uwsim.scene.objects import make_object

_EPISODES_PER_ROBOT = 4  # Then another is drawn.


class Case(NamedTuple):
    policy: type[SensorPolicy]
    real_env: type
    settings: Mapping[str, Any]
    quirks: Mapping[str, Any] = {}


def cases() -> dict[str, Case]:
    """By task. Ducks come in several colours, and the first is yellow."""
    in_pool = {"obs_mode": "sensors", "vehicle": "fifish", "place": "pool"}
    return {
        "ROVGrasp": Case(FetchYellow, RealROVEnv, {"objects": [make_object("duck", 0)]}),
        "BravoReach": Case(Reach, RealBravoEnv, {"obs_mode": "sensors"}),
        "ROVHover": Case(Hover, RealROVEnv, in_pool, {"dvl": True}),
    }


def simulated(task: str, episodes: int, first_seed: int) -> Evaluation:
    case = cases()[task]
    env: Any = gym.make_vec(f"uwsim/{task}-v0", episodes, **case.settings)
    return evaluate(case.policy(env.unwrapped.task.site, episodes), env, first_seed)


def emulated(
    task: str, episodes: int, first_seed: int, **site_keys: Any
) -> tuple[Evaluation, list[str]]:
    """Also the reason for each safety stop or other `DeviceError`, which fails its episode."""
    case, limit = cases()[task], gym.spec(f"uwsim/{task}-v0").max_episode_steps or 0
    succeeded, returns, lengths = (np.zeros(episodes, kind) for kind in (bool, float, int))
    stops = []
    for first in range(0, episodes, _EPISODES_PER_ROBOT):
        robot = {**case.quirks, "seed": first_seed + first}
        with (
            tempfile.TemporaryDirectory() as folder,
            case.real_env(
                task, emulate=robot, recordings=folder, **case.settings, **site_keys
            ) as env,
        ):
            policy = case.policy(env.site)
            for i in range(first, min(first + _EPISODES_PER_ROBOT, episodes)):
                policy.reset()
                try:
                    env.enable()
                    observation, _ = env.reset(seed=first_seed + i)
                    while lengths[i] < limit:
                        observation, reward, *ends, info = env.step(policy(observation))
                        succeeded[i] = info["is_success"]
                        returns[i] += reward
                        lengths[i] += 1
                        if any(ends):
                            break
                except DeviceError as stop:
                    stops.append(str(stop))
    return Evaluation(first_seed, succeeded, returns, lengths), stops


def transfer(
    grasp: int = 40,
    reach: int = 40,
    hover: int = 40,
    first_seed: int = FIRST_EVALUATION_SEED,
    **site_keys: Any,
) -> list[dict[str, Any]]:
    """Successes in so many episodes of each task, with Wilson's 95% intervals.

    `site_keys` are for the real envs, such as longer timeouts in `hardware.safety`.
    """
    rows = []
    for task, episodes in {"ROVGrasp": grasp, "BravoReach": reach, "ROVHover": hover}.items():
        if not episodes:
            continue
        before = simulated(task, episodes, first_seed)
        after, stops = emulated(task, episodes, first_seed, **site_keys)
        rows.append(
            {
                "task": task,
                "simulated": _described(before),
                "emulated": _described(after),
                "loss, points": 100 * (before.success_rate - after.success_rate),
                "mean steps": f"{before.lengths.mean():.0f}, {after.lengths.mean():.0f}",
                "stops": "; ".join([str(len(stops)), *dict.fromkeys(stops)]),
            }
        )
    return rows


def _described(result: Evaluation) -> str:
    low, high = result.interval
    return f"{result.successes}/{len(result.succeeded)} ({low:.0%} to {high:.0%})"
