"""How often the drag test of a real ROV, which has only pictures, agrees with the simulator.

The test passes when the claw has been commanded shut for 3 s, in which the vehicle has gone 0.3 m
astern and `GripCheck.holds` has been true on 80% of the steps, including the last. The truth is
whether ROVGrasp's referee finds any object fetched, and a test that passes over 2 s later is wrong.
The vehicle's track is the true one.
"""

import collections
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from uwsim.agents import load_policy
from uwsim.agents.evaluation import FIRST_EVALUATION_SEED
from uwsim.envs.grip_check import HELD_SHARE, GripCheck
from uwsim.envs.interface import CONTROL_RATE
from uwsim.envs.rov_grasp import RETREAT_DISTANCE, RETREAT_STEPS
from uwsim.frames import turned
from uwsim.scene.objects import OBJECT_NAMES
from uwsim.scene.wallpapers import WALLPAPER_NAMES

_SHUT, _OPEN = (0, 1), (1, 0)
_RETREAT = (45, (0, -0.3, 0, 0, *_SHUT))
# What takes over from the expert: (steps, action) in turn. All but a slip begin near the target.
MISTAKES: dict[str, list[Any]] = {
    "early": [(12, (0, -0.05, 0, 0, *_SHUT)), _RETREAT],
    "beside": [(8, (0, 0, 0, 0.35, *_OPEN)), (14, (0, 0.15, 0, -0.1, *_SHUT)), _RETREAT],
    "rammed": [(14, (0, -0.1, 0, 0, *_SHUT)), (20, (0, 0.25, 0, 0, *_SHUT)), _RETREAT],
    "over": [(8, (0, -0.1, 0.5, 0, *_SHUT)), (22, (0, 0.35, 0, 0, *_SHUT)), _RETREAT],
    "slip": [(4, (0, -0.3, 0, 0, *_OPEN)), _RETREAT],  # The test takes the claw to be shut still.
}
_PLANS = [plan for mistake in MISTAKES for plan in ("expert", mistake)]
_FIRST_SEED = FIRST_EVALUATION_SEED + 1000  # Those before were looked at in making the test.
_WATERS = ("pool", "II", "3C", "7C")
_CLOSING_STEPS, _LEARNING_STEPS, _MOST_STEPS = 18, 10, 220
_LATEST = 2 * CONTROL_RATE  # Steps after the truth.


class Trials(NamedTuple):
    plans: np.ndarray  # "expert", or a key of `MISTAKES`.
    fetched: np.ndarray  # The truth.
    passed: np.ndarray  # The test.
    lag: np.ndarray  # From the truth to the test, where both are true, s.
    retreated: np.ndarray  # Whether a test that saw a hold in every picture would have passed.


def trials(env: Any, first_seed: int, options: dict[str, Any] | None = None) -> Trials:
    """One episode in each world of a vector env of ROVGrasp, every other one spoilt."""
    env.reset(seed=first_seed, options=options)
    task, count = env.unwrapped.task, env.num_envs
    truth, expert = task.referee, load_policy("expert", env)
    check = GripCheck(task.site, task.settings.image_size, count)
    for step in range(_CLOSING_STEPS + _LEARNING_STEPS):
        task.step(np.tile((0, 0.1 if step > 10 else -0.1, 0, 0, *_SHUT), (count, 1)), (count, 6))
        if step >= _CLOSING_STEPS:
            check.learn_empty(task.robot.look())

    plans = np.resize(_PLANS, count)
    slips, shares = plans == "slip", np.random.default_rng(first_seed).random(count)
    scripts = [[row for n, row in MISTAKES.get(plan, []) for _ in range(n)] for plan in plans]
    has_erred, is_over, fetched, passed, retreated = np.zeros((5, count), bool)
    gripped_for, shut_for, lag = np.zeros((3, count), int)
    past: collections.deque[Any] = collections.deque(maxlen=RETREAT_STEPS + 1)
    for _ in range(_MOST_STEPS):
        gap = np.linalg.norm(
            truth.objects.pose[:, 0, :2] - truth.claw.grasp_position[:, :2], axis=1
        )
        is_due = np.where(slips, gripped_for > 8 + 14 * shares, gap < 0.12 + 0.08 * shares)
        has_erred |= is_due & (plans != "expert")
        actions = expert(None)
        for world in np.flatnonzero(has_erred & ~is_over):
            actions[world] = scripts[world].pop(0)
            is_over[world] = not scripts[world]
        actions[is_over] = 0  # The task is stepped directly, so that no world starts again.
        has_ended = task.step(actions, actions.shape).terminated
        is_gripping = (truth.contacts.counts > 0).all(axis=2).any(axis=1)
        gripped_for = (gripped_for + 1) * is_gripping
        shut_for = (shut_for + 1) * ((actions[:, 5] > 0.5) | (slips & has_erred))
        holds = check.holds(task.robot.look(), shut_for > 0)

        past.append((truth.rov.pose[:, :2].copy(), truth.rov.heading, holds))
        places, headings, held = map(np.array, zip(*past, strict=True))
        astern = -turned(places[-1] - places[0], -headings[0])[:, 0]
        has_retreated = (shut_for > RETREAT_STEPS) & (astern >= RETREAT_DISTANCE) & ~is_over
        retreated |= has_retreated
        passed |= has_retreated & holds & (held.mean(axis=0) >= HELD_SHARE)
        fetched |= has_ended & is_gripping & ~is_over
        lag += fetched.astype(int) - passed
        is_over |= (fetched & passed) | (lag > _LATEST)
        if is_over.all():
            break
    return Trials(plans, fetched, passed, lag / CONTROL_RATE, retreated)


def drag_test(
    episodes: int = 400, first_seed: int = _FIRST_SEED, image_size: int = 112
) -> list[dict[str, Any]]:
    """Over every built-in object and wallpaper, and four waters."""
    count = episodes // len(_WATERS)
    scenes: dict[str, Any] = {"objects": OBJECT_NAMES, "background": WALLPAPER_NAMES}
    env = gym.make_vec("uwsim/ROVGrasp-v0", count, image_size=image_size, **scenes)
    batches = [trials(env, first_seed + i * count, {"water": w}) for i, w in enumerate(_WATERS)]
    plans, fetched, passed, lag, retreated = map(np.concatenate, zip(*batches, strict=True))
    groups = {plan: plans == plan for plan in ("expert", *MISTAKES)} | {"all": plans != ""}
    return [
        {
            "plan": plan,
            "episodes": int(chosen.sum()),
            "fetched": int(fetched[chosen].sum()),
            "empty retreats": int((retreated & ~fetched)[chosen].sum()),
            "false successes": int((passed & ~fetched)[chosen].sum()),
            "false failures": int((fetched & ~passed)[chosen].sum()),
            "agreement, %": 100 * float((fetched == passed)[chosen].mean()),
            "longest lag, s": float(lag[chosen & fetched & passed].max(initial=0)),
        }
        for plan, chosen in groups.items()
    ]
