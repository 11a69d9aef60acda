"""What an env shows and takes, in a form that can be stored and compared."""

from typing import Any

import gymnasium as gym
from stable_baselines3.common.vec_env import VecEnv

_SMALLEST_PICTURE = 8


def picture_keys(space: gym.Space[Any]) -> list[str]:
    parts = space.spaces if isinstance(space, gym.spaces.Dict) else {}
    return [
        key
        for key, part in parts.items()
        if sum(side >= _SMALLEST_PICTURE for side in part.shape or ()) >= 2
    ]


def vector_keys(space: gym.spaces.Dict) -> list[str]:
    return [key for key in space.spaces if key not in picture_keys(space)]


def single_spaces(env: Any) -> tuple[Any, Any]:
    """The observation and action spaces of one world, of any single or vector env."""
    if isinstance(env, gym.vector.VectorEnv):
        return env.single_observation_space, env.single_action_space
    return env.observation_space, env.action_space


def interface_of(env: Any) -> dict[str, Any]:
    """All that must agree between the env that a policy learnt in and one that it acts in."""
    observations, actions = single_spaces(env)
    metadata = env.get_attr("metadata", 0)[0] if isinstance(env, VecEnv) else env.metadata
    parts = observations.spaces if isinstance(observations, gym.spaces.Dict) else {}
    return {
        "observation": list(parts) or _described(observations),
        **{f"observation {key}": _described(part) for key, part in parts.items()},
        "action names": list(metadata.get("action_names", ())),
        "vehicle": metadata.get("thrusters_of"),
        "action": f"{_described(actions)} from {actions.low.min():g} to {actions.high.max():g}",
        "control rate": metadata.get("render_fps"),
    }


def first_difference(old: dict[str, Any], new: dict[str, Any]) -> tuple[str, Any, Any] | None:
    for key in old | new:
        if old.get(key) != new.get(key):
            return key, old.get(key), new.get(key)
    return None


def _described(space: gym.Space[Any]) -> str:
    return f"{space.dtype} {space.shape}"
