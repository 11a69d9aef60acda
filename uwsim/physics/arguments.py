"""Checks on the arguments that choose worlds, or give a value for each."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from uwsim.errors import InputError, check_numbers


def world_ids(worlds: Any, num_worlds: int) -> np.ndarray:
    """Indices, in the order given, from None (all), an index, indices or a mask."""
    if worlds is None:
        return np.arange(num_worlds)
    chosen = np.atleast_1d(worlds)
    if chosen.dtype == bool and chosen.shape == (num_worlds,):
        return np.flatnonzero(chosen)
    is_indices = chosen.dtype.kind in "iu" and chosen.ndim == 1
    if chosen.size and not (is_indices and chosen.min() >= 0 and chosen.max() < num_worlds):
        raise InputError(
            f"worlds must be indices below {num_worlds} or a mask of that length, not {worlds!r}"
        )
    return chosen.astype(int)


def per_world(name: str, value: Any, count: int, shape: tuple[int, ...] = ()) -> np.ndarray:
    """Finite numbers of this shape, given once for all of `count` worlds or once for each."""
    try:
        array = np.asarray(value, float)
    except TypeError, ValueError:
        return check_numbers(name, value, shape)
    if array.shape != shape and array.shape != (count, *shape):
        raise InputError(f"{name} must have shape {shape} or {(count, *shape)}, not {array.shape}")
    # `step` comes through here, so the full check is kept for wording the error.
    return (
        array if math.isfinite(np.vdot(array, array)) else check_numbers(name, array, array.shape)
    )


def whole_seeds(seeds: Any, count: int) -> np.ndarray:
    """One whole number for all of `count` worlds, or one for each."""
    seeds = np.asarray(seeds)
    if (seeds.size and seeds.dtype.kind not in "iu") or seeds.shape not in ((), (count,)):
        raise InputError(f"seeds must be a whole number, or {count} of them")
    return seeds


def paired(name: str, values: Any, ids: np.ndarray) -> list[tuple[Any, Any]]:
    """Pairs of a value and its worlds, from one value for all or a list with one for each."""
    if isinstance(values, str) or not isinstance(values, Sequence):
        return [(values, ids)]
    if len(values) != len(ids):
        raise InputError(f"{name} must be one for all or one for each of {len(ids)} worlds")
    return list(zip(values, ids, strict=True))


def by_body(name: str, values: Any) -> Mapping[str, Any]:
    if not isinstance(values, dict | Mapping | None):
        raise InputError(f"{name} must be a dict by body name, not {type(values).__name__}")
    return values or {}
