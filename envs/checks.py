"""Naming the mistakes in a task of one's own, which would otherwise give wrong numbers."""

from collections.abc import Mapping
from typing import Any

import gymnasium as gym
import numpy as np

from uwsim.errors import InputError, check_choice


def check_rows(name: str, values: Any, shape: tuple[int, ...]) -> None:
    if np.shape(values) != shape:
        raise InputError(
            f"{name} must have shape {shape}, with a row for each world, not {np.shape(values)}"
        )


def check_terms(
    terms: Mapping[str, Any], weights: Mapping[str, float], own: Mapping[str, Any]
) -> None:
    """`own` are the terms that the referee gave."""
    for name in weights.keys() - terms.keys():
        check_choice("reward term", name, terms)
    for name in own.keys() - weights.keys():
        raise InputError(f"REWARD_WEIGHTS lacks the referee's term {name!r}; 0 leaves it out")


def checked_goal(
    goal: Mapping[str, np.ndarray], spaces: Mapping[str, gym.spaces.Box], is_new: np.ndarray
) -> dict[str, np.ndarray]:
    """In new arrays. A goal that leaves its space during an episode is clipped to it."""
    if goal.keys() != spaces.keys():
        raise InputError(f"the goal has the keys {list(goal)}, but GOAL_SPACES {list(spaces)}")
    result = {}
    for key, space in spaces.items():
        check_rows(f"the goal {key!r}", goal[key], (len(is_new), *space.shape))
        clipped = np.clip(goal[key], space.low, space.high)
        first = np.asarray(goal[key])[is_new]
        for value in first[np.abs(first - clipped[is_new]) > 1e-6]:
            raise InputError(f"the goal {key!r} holds {value:g}, which is outside its {space}")
        result[key] = clipped.astype(space.dtype)
    return result


def check_finite(columns: Mapping[str, np.ndarray]) -> None:
    for name, values in columns.items():
        if not np.isfinite(values).all():
            raise InputError(f"the task's {name} is not finite; check the referee's arithmetic")
