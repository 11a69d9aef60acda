"""`uwsim train rl`, and `uwsim evaluate` for what it makes."""

import dataclasses
import json
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from tyro.conf import Positional, arg

from uwsim.errors import InputError, check_whole

Pairs = Annotated[tuple[str, ...], arg(metavar="KEY=VALUE ...", help_behavior_hint="")]


@dataclasses.dataclass(frozen=True)
class TrainRl:
    """Train a policy by reinforcement learning. The same command resumes an unfinished run."""

    env: Annotated[Positional[str], arg(metavar="ENV")]
    """A task: ROVGrasp, uwsim/ROVGrasp-v0, or module:Task-v0 for your own."""
    out: Annotated[Positional[Path], arg(metavar="OUT")]
    """The run's folder."""
    algorithm: Literal["ppo", "sac"] = "ppo"
    """Of Stable-Baselines3."""
    seed: int = 0
    """Of the weights and the episodes."""
    steps: float | None = None
    """A budget in env steps, such as 2e6. By default, the task's own."""
    minutes: float | None = None
    """A budget in time."""
    stop_at: float | None = None
    """Stop once an evaluation reaches this success rate, from 0 to 1."""
    site: Path | None = None
    """A site file."""
    env_args: Pairs = ()
    """The env's arguments, such as obs_mode=rgb water=3C. By default, obs_mode=state."""
    hyper: Pairs = ()
    """Changes to the task's hyperparameters, such as learning_rate=3e-4 num_envs=256."""
    device: str = "auto"
    """Torch's. auto takes a GPU only for pictures."""
    json: bool = False
    """Print the result as one JSON object."""

    def run(self) -> dict[str, Any]:
        from uwsim.agents.rl import train

        result = train(
            importable(self.env),
            self.out,
            algorithm=self.algorithm,
            seed=self.seed,
            steps=self.steps,
            minutes=self.minutes,
            stop_at=self.stop_at,
            env_args=_env_args(self.env_args, self.site),
            hyper=parse_pairs("--hyper", self.hyper),
            device=self.device,
        )
        if self.stop_at is None:
            return result
        return result | {"success": result["best"]["success_rate"] >= self.stop_at}

    def summary(self, result: dict[str, Any]) -> str:
        best = result["best"]
        return (
            f"Trained for {result['steps']:,} steps in {result['seconds'] / 60:.1f} min. "
            f"{result['folder']} holds the best policy, from step {best['steps']:,}, which "
            f"succeeded in {best['successes']} of {best['episodes']} episodes.\n"
            f"For a figure on unseen seeds: uwsim evaluate {self.env} {result['folder']}"
        )


@dataclasses.dataclass(frozen=True)
class Evaluate:
    """Measure how often a policy succeeds, in simulation."""

    env: Annotated[Positional[str], arg(metavar="ENV")]
    """A task: ROVGrasp, uwsim/ROVGrasp-v0, or module:Task-v0 for your own."""
    policy: Annotated[Positional[str], arg(metavar="POLICY")]
    """A run's folder, or expert."""
    episodes: int = 100
    """One for each seed."""
    seed: int = 1_000_000
    """The first. Training uses none from the default on."""
    site: Path | None = None
    """A site file."""
    env_args: Pairs = ()
    """Changes to the env's arguments, which are otherwise those of the run."""
    json: bool = False
    """Print the result as one JSON object."""

    def run(self) -> dict[str, Any]:
        import gymnasium as gym

        from uwsim.agents import load_policy
        from uwsim.agents.evaluation import evaluate

        env_id, arguments = env_for_policy(self.env, self.policy, self.env_args, self.site)
        episodes = check_whole("episodes", self.episodes)
        env = gym.make_vec(env_id, episodes, **arguments)
        result = evaluate(load_policy(self.policy, env), env, self.seed).summary()
        env.close()
        return {"env": env_id, "env_args": arguments, "first_seed": self.seed} | result

    def summary(self, result: dict[str, Any]) -> str:
        low, high = result["interval"]
        return (
            f"{result['successes']} of {result['episodes']} episodes succeed (95% interval "
            f"{low:.0%} to {high:.0%}). Mean return {result['mean_return']:.1f}, "
            f"mean length {result['mean_length']:.0f} steps."
        )


def env_for_policy(
    env: str, policy: str, pairs: tuple[str, ...], site: Path | None
) -> tuple[str, dict[str, Any]]:
    """The env's id and arguments: those of the policy's run, if it has one, and then these."""
    from uwsim.agents.policy import checkpoint_folder
    from uwsim.envs.ids import full_env_id

    env_id, arguments = full_env_id(importable(env)), _env_args(pairs, site)
    if folder := checkpoint_folder(policy):
        from uwsim.agents.rl.run_folder import env_args_of

        arguments = env_args_of(folder, arguments)
    return env_id, {"obs_mode": "state"} | arguments


def parse_pairs(option: str, pairs: tuple[str, ...]) -> dict[str, Any]:
    """KEY=VALUE words. Values are YAML, and a key such as rov.thrust makes a nested mapping."""
    values: dict[str, Any] = {}
    for pair in pairs:
        path, has_value, text = pair.partition("=")
        if not (path and has_value):
            raise InputError(f"{option} takes KEY=VALUE, not {pair!r}")
        *parents, key = path.split(".")
        level = values
        for parent in parents:
            level = level.setdefault(parent, {})
            if not isinstance(level, dict):
                raise InputError(f"{option} gives {parent} twice")
        if key in level:
            raise InputError(f"{option} gives {path} twice")
        level[key] = _parsed(option, text)
    return values


def _parsed(option: str, text: str) -> Any:
    try:
        return json.loads(text)  # YAML would take 3e-4 for a word.
    except ValueError:
        try:
            return yaml.safe_load(text)
        except yaml.YAMLError, ValueError:
            raise InputError(f"{option} cannot read the value {text!r}") from None


def _env_args(pairs: tuple[str, ...], site: Path | None) -> dict[str, Any]:
    return parse_pairs("--env-args", pairs) | ({"site": str(site)} if site else {})


def importable(env: str) -> str:
    """Let module:Task-v0 name a file in the current folder, as it would under `python -m`."""
    if ":" in env and "" not in sys.path:
        sys.path.append("")
    return env
