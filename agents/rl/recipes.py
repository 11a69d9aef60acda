"""Hyperparameters, and the tuned ones of each task."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from uwsim.agents.rl.aids import AIDS
from uwsim.errors import InputError, check_choice, check_field, check_whole
from uwsim.settings import updated


def check_count(name: str, value: Any, low: int = 1) -> int:
    """A whole number, which may be written like 2e6."""
    is_whole = isinstance(value, float) and value.is_integer()
    return check_whole(name, int(value) if is_whole else value, low)


@dataclasses.dataclass(frozen=True)
class Recipe:
    """A step is one control step of one world. A decision is `action_hold` steps.

    Attributes:
        steps: The budget. The learning rate falls to a tenth over this many, even in a run that
            is given another budget, so that a run cut short or extended follows the same course.
        episode_steps: The time limit in training, or 0 for the task's own.
        aids: The name of a task's features and shaping, or "none".
        gamma: The discount for each decision.
        net_arch: The widths of the hidden layers, of actor and critic alike.
        evaluate_every: In steps.
    """

    steps: int = 2_000_000
    num_envs: int = 128
    action_hold: int = 2
    episode_steps: int = 0
    aids: str = "none"
    learning_rate: float = 1e-3
    gamma: float = 0.96
    batch_size: int = 512
    net_arch: tuple[int, ...] = (128, 128)
    evaluate_every: int = 100_000
    evaluation_episodes: int = 50

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if field.type is int:
                low = {"episode_steps": 0, "batch_size": 2}.get(field.name, 1)
                object.__setattr__(self, field.name, check_count(field.name, value, low))
            elif field.type is float:
                low, high = (-5, 2) if field.name == "log_std_init" else (0, 1)
                check_field(self, field.name, low=low, high=high)
        check_choice("aids", self.aids, ["none", *AIDS])
        if not isinstance(self.net_arch, list | tuple):
            raise InputError(f"net_arch must be widths, such as [64,64], not {self.net_arch!r}")
        widths = tuple(check_whole("a width of net_arch", each, 1, 8192) for each in self.net_arch)
        object.__setattr__(self, "net_arch", widths)


@dataclasses.dataclass(frozen=True)
class PpoRecipe(Recipe):
    """These are SB3's arguments. `n_steps` is the decisions of each world between updates."""

    n_steps: int = 32
    n_epochs: int = 8
    gae_lambda: float = 0.85
    clip_range: float = 0.2
    ent_coef: float = 0.0
    log_std_init: float = -0.7

    def __post_init__(self) -> None:
        super().__post_init__()
        check_whole("n_steps", self.n_steps, 2)


@dataclasses.dataclass(frozen=True)
class SacRecipe(Recipe):
    """These are SB3's arguments, in decisions. `gradient_steps` follow each of the batch's, and
    a target sums the rewards of `n_steps`.
    """

    steps: int = 500_000
    num_envs: int = 64
    batch_size: int = 256
    evaluate_every: int = 25_000
    gradient_steps: int = 8
    n_steps: int = 3
    buffer_size: int = 300_000
    learning_starts: int = 5_000
    tau: float = 0.01


ALGORITHMS: dict[str, Recipe] = {"ppo": PpoRecipe(), "sac": SacRecipe()}

# By env id: changes for both algorithms, and under "ppo" or "sac" those for one.
TUNED: dict[str, dict[str, Any]] = {
    "uwsim/ROVGrasp-v0": {
        "action_hold": 3,
        "episode_steps": 180,
        "aids": "grasp",
        "ppo": {"steps": 1_000_000},
    },
    "uwsim/ROVHover-v0": {
        "ppo": {"steps": 500_000, "evaluate_every": 50_000},
        "sac": {"steps": 300_000},
    },
    "uwsim/ROVTrack-v0": {"ppo": {"steps": 500_000, "evaluate_every": 50_000}},
    "uwsim/BravoReach-v0": {"ppo": {"steps": 1_000_000}},
    "uwsim/BravoGrasp-v0": {"ppo": {"steps": 1_000_000}},
    # With more noise, the probe strikes the port, and the policy learns to wait outside it.
    "uwsim/BravoHotstab-v0": {
        "action_hold": 1,
        "gamma": 0.97,
        "ppo": {"steps": 1_000_000, "learning_rate": 3e-4, "log_std_init": -2.5},
    },
    "uwsim/UVMSGrasp-v0": {
        "action_hold": 3,
        "episode_steps": 200,
        "ppo": {"steps": 1_500_000, "evaluate_every": 200_000},
    },
}
# Not tuned: they keep memory to about 2 GB with three 112-pixel cameras.
_FOR_PICTURES: dict[str, Any] = {
    "num_envs": 16,
    "action_hold": 1,
    "gamma": 0.98,
    "learning_rate": 3e-4,
    "batch_size": 128,
    "evaluation_episodes": 20,
    "ppo": {"n_steps": 128, "n_epochs": 4},
    "sac": {"buffer_size": 4_000, "learning_starts": 1_000, "gradient_steps": 2},
}


def recipe_for(env_id: str, algorithm: str, obs_mode: str, changes: Mapping[str, Any]) -> Recipe:
    check_choice("algorithm", algorithm, ALGORITHMS)
    values: dict[str, Any] = {}
    for layer in TUNED.get(env_id, {}), _FOR_PICTURES if obs_mode in ("rgb", "rgbd") else {}:
        values |= {key: value for key, value in layer.items() if key not in ALGORITHMS}
        values |= layer.get(algorithm, {})
    if obs_mode != "state":
        values["aids"] = "none"
    has_one_step_targets = (
        algorithm == "sac" and obs_mode != "state"
    )  # SB3 has no other for a Dict.
    if has_one_step_targets:
        values["n_steps"] = 1
    recipe = updated(ALGORITHMS[algorithm], values | dict(changes), algorithm)
    if recipe.aids not in ("none", values.get("aids")):
        raise InputError(f"the aids {recipe.aids!r} do not fit {env_id} with obs_mode={obs_mode}")
    if has_one_step_targets and changes.get("n_steps", 1) != 1:
        raise InputError(f"SAC needs n_steps=1 with obs_mode={obs_mode}")
    return recipe
