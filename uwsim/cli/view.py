"""`uwsim view`."""

import contextlib
import dataclasses
from pathlib import Path
from typing import Annotated, Any

from tyro.conf import Positional, arg

from uwsim.cli.train_rl import Pairs, env_for_policy
from uwsim.errors import InputError


@dataclasses.dataclass(frozen=True)
class View:
    """Watch or drive a simulated task in the browser, on this computer only."""

    env: Annotated[Positional[str], arg(metavar="ENV")]
    """A task: ROVGrasp, uwsim/ROVGrasp-v0, or module:Task-v0 for your own."""
    policy: str | None = None
    """A run's folder, or expert. By default you drive, and can hand over to the expert."""
    seed: int = 0
    """Of the first episode."""
    port: int = 8080
    """On 127.0.0.1. 0 takes any that is free."""
    site: Path | None = None
    """A site file."""
    env_args: Pairs = ()
    """The env's arguments, such as water=3C place=seabed. By default, those of the policy's run."""
    json: bool = False
    """On stopping, print the result as one JSON object."""

    def run(self) -> dict[str, Any]:
        import gymnasium as gym

        from uwsim.agents import load_policy
        from uwsim.envs.viewer import preparing, view

        name, policy = self.policy or "expert", None
        env_id, arguments = env_for_policy(self.env, name, self.env_args, self.site)
        with preparing():
            env = gym.make(env_id, **arguments)
        with contextlib.closing(env):
            # A user's own task has no expert, and can still be driven.
            with contextlib.suppress(*() if self.policy else (InputError,)):
                policy = load_policy(name, env)
            return view(env, policy, seed=self.seed, port=self.port, manual=not self.policy)

    def summary(self, result: dict[str, Any]) -> str:
        return f"Stopped. {result['successes']} of {result['episodes']} episodes succeeded."
