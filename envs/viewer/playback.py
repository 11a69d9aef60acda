"""One episode after another, driven by a person or a policy."""

import traceback
from collections.abc import Callable, Mapping
from typing import Any

import gymnasium as gym
import numpy as np

from uwsim.envs.sim.conditions import Conditions
from uwsim.envs.simulated import SimulatedEnv
from uwsim.errors import InputError, check_numbers
from uwsim.settings import updated


class Playback:
    """What the page shows and changes. It keeps no clock.

    Attributes:
        action: What the person asks for, or what the policy last did.
        fixed: The fields of "water" and "daylight" that the person chose, as reset options.
        returns: Each reward term's sum over the episode.
        rewards: Their values in the last step.
        outcome: "" while the episode runs; then success, failure, aborted or out of time.
        outcomes: Of all the episodes that ended.
        error: Why the policy stopped, if it did.
    """

    def __init__(
        self, env: Any, policy: Callable[[Any], Any] | None, seed: int, manual: bool = False
    ) -> None:
        if not isinstance(getattr(env, "unwrapped", None), SimulatedEnv):
            raise InputError(f"the viewer needs one simulated uwsim env from gym.make, not {env}")
        if policy is not None and not callable(policy):
            raise InputError(f"policy must be callable, as load_policy's are, not {policy!r}")
        self.env: gym.Env[Any, Any] = env
        self.task, self.policy = env.unwrapped.task, policy
        self.world = self.task.robot.world
        self.is_manual, self.error = manual or policy is None, ""
        self.fixed: dict[str, dict[str, Any]] = {"water": {}, "daylight": {}}
        self.outcomes: list[str] = []
        self.reset(seed)

    @property
    def conditions(self) -> Conditions:
        return self.world.conditions[0]

    def reset(self, seed: int) -> None:
        self._observation, _ = self.env.reset(seed=seed, options=dict(self.fixed))
        self.seed, self.outcome, self.total = seed, "", 0.0
        self.returns = dict.fromkeys(self.task.REWARD_WEIGHTS, 0.0)
        self.rewards = dict(self.returns)
        self.drive(self.is_manual)

    def drive(self, manual: bool) -> None:
        """Hand over to the person or the policy, with every input neutral."""
        self.is_manual, self._is_policy_fresh = manual, True
        self.action = np.zeros(len(self.task.action_names), np.float32)
        if not manual:
            self.error = ""

    def fix(self, water: Mapping[str, Any], daylight: Mapping[str, Any]) -> None:
        """Change these fields now, and in the episodes to come."""
        now = self.conditions
        self.world.set_water(0, now.water.updated(water), updated(now.daylight, daylight, "light"))
        self.fixed["water"] |= water
        self.fixed["daylight"] |= daylight

    def step(self) -> None:
        if not self.is_manual:
            self._ask_policy()
        self._observation, reward, terminated, truncated, info = self.env.step(self.action.copy())
        self.rewards = {name: info[f"reward_{name}"] for name in self.rewards}
        self.returns = {name: total + self.rewards[name] for name, total in self.returns.items()}
        self.total += float(reward)
        if terminated:
            self.outcome = "success" if info["is_success"] else "failure"
        elif info["aborted"]:
            self.outcome = "aborted"
        elif truncated and not self.is_manual:  # A person may take their time.
            self.outcome = "out of time"
        if self.outcome:
            self.outcomes.append(self.outcome)

    def _ask_policy(self) -> None:
        policy: Any = self.policy
        try:
            if self._is_policy_fresh and hasattr(policy, "reset"):
                policy.reset()
            self._is_policy_fresh = False
            action = check_numbers("its action", policy(self._observation), self.action.shape)
            self.action[:] = action.clip(-1, 1)
        except Exception as error:
            traceback.print_exc()
            self.drive(manual=True)
            self.error = f"The policy failed. {type(error).__name__}: {error}"
