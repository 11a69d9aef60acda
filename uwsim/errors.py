"""The error for a user's mistake, and the checks that raise it."""

import difflib
import importlib.util
import math
from collections.abc import Iterable
from typing import Any

import numpy as np


class InputError(ValueError):
    """A mistake that the user can mend. The message is one line naming the cause."""


def check_choice(kind: str, name: object, choices: Iterable[str]) -> None:
    """Raise unless `name` is one of `choices`, listing them and the nearest."""
    valid = list(choices)
    if isinstance(name, str) and name in valid:
        return
    spellings = {choice.casefold(): choice for choice in valid}
    nearest = difflib.get_close_matches(str(name).casefold(), spellings, n=1)
    hint = f" (did you mean {spellings[nearest[0]]!r}?)" if nearest else ""
    raise InputError(f"unknown {kind} {name!r}{hint}; choose from: {', '.join(valid) or 'none'}")


def check_numbers(
    name: str,
    value: Any,
    shape: tuple[int, ...] = (),
    low: float = -np.inf,
    high: float = np.inf,
) -> np.ndarray:
    """Return `value` as a float array, if it has this shape and is finite and within bounds."""
    wanted = f"{' x '.join(map(str, shape))} numbers" if shape else "a number"
    try:
        array = np.array(value, dtype=float)
    except TypeError, ValueError:
        raise InputError(f"{name} must be {wanted}, not {value!r}") from None
    if array.shape != shape:
        raise InputError(f"{name} must be {wanted}, not shape {array.shape}")
    if not np.isfinite(array).all():
        raise InputError(f"{name} must be finite, but holds {array[~np.isfinite(array)][0]}")
    outside = (array < low) | (array > high)
    if outside.any():
        bounds = f"at least {low:g}" if high == np.inf else f"between {low:g} and {high:g}"
        raise InputError(f"{name} must be {bounds}, not {array[outside][0]:g}")
    return array


def check_whole(name: str, value: Any, low: int = 1, high: int = 2**63 - 1) -> int:
    """Return `value` as an int, if it is a whole number within bounds."""
    if not isinstance(value, int | np.integer) or not low <= value <= high:
        bounds = f"from {low}" + f" to {high}" * (high < 2**63 - 1)
        raise InputError(f"{name} must be a whole number {bounds}, not {value!r}")
    return int(value)


def check_field(
    settings: Any,
    name: str,
    shape: tuple[int, ...] = (),
    low: float = -np.inf,
    high: float = np.inf,
) -> None:
    """Check a numeric field of a frozen dataclass, and store it as a float or a tuple."""
    value = getattr(settings, name)
    # Every episode makes new settings, so what is already plain and valid skips NumPy.
    is_row = type(value) is tuple and shape == (len(value),)
    for item in value if is_row else (None if shape else value,):
        if not (type(item) is float and low <= item <= high and math.isfinite(item)):
            checked = check_numbers(f"{type(settings).__name__}.{name}", value, shape, low, high)
            object.__setattr__(settings, name, _frozen(checked.tolist()))
            return


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def require_extra(extra: str, *modules: str) -> None:
    """Raise, with the install command, unless these modules of an optional extra are installed."""
    for module in modules:
        if importlib.util.find_spec(module) is None:
            raise InputError(
                f'{module} is missing; in the uwsim checkout, run: pip install ".[{extra}]"'
            )
