"""Filling frozen dataclasses from mappings: keyword arguments, reset options and YAML files."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from uwsim.errors import InputError, check_choice, check_numbers

MAX_FILE_BYTES = 1_000_000


def field_names(settings: Any) -> list[str]:
    return [field.name for field in dataclasses.fields(settings)]


def updated[Settings](settings: Settings, changes: Any, name: str) -> Settings:
    """`changes` if it is of the same class, or else `settings` with a mapping's fields replaced.

    Nested mappings update nested settings. A key ending in `_deg` gives an angle in degrees.
    """
    if isinstance(changes, type(settings)):
        return changes
    valid = field_names(settings)
    if not isinstance(changes, Mapping):
        raise InputError(
            f"{name} must be a mapping with keys from {', '.join(valid)}, not {changes!r}"
        )
    values: dict[str, Any] = {}
    for key, value in changes.items():
        if str(key).endswith("_deg") and key.removesuffix("_deg") in valid:
            like = getattr(settings, key[:-4])
            is_new_row = like is None and isinstance(value, list | tuple | np.ndarray)
            degrees = check_numbers(key, value, (len(value),) if is_new_row else np.shape(like))
            key, value = key[:-4], np.radians(degrees)
        check_choice(f"{name} key", key, valid)
        if key in values:
            raise InputError(f"{name} gives {key} both in radians and in degrees")
        current = getattr(settings, key)
        if hasattr(current, "updated"):
            value = current.updated(value)
        elif dataclasses.is_dataclass(current):
            value = updated(current, value, key)
        values[key] = value
    return dataclasses.replace(settings, **values)  # type: ignore[type-var]


class _Loader(yaml.SafeLoader):
    """PyYAML would keep the last of two equal keys without a word."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(
                    None, None, f"{key.value} is given twice", key.start_mark
                )
            seen.add(str(key.value))
        # A key with nothing under it, as when its lines are commented out, keeps its default.
        # What a slip leaves, as in {depth:1} or {depth: 1,5}, stays and is refused as unknown.
        items = super().construct_mapping(node, deep).items()
        return {k: value for k, value in items if value is not None or not str(k).isidentifier()}


def read_yaml(path: Path) -> Any:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"it is over {MAX_FILE_BYTES:,} bytes, too large for settings")
        return yaml.load(path.read_bytes(), _Loader)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else "?"
        raise InputError(f"{path}, line {line}: {error.problem}") from None
    except ValueError as error:  # Also from a value that looks like a date, but is none.
        raise InputError(f"{path}: {error}") from None
    except yaml.YAMLError, RecursionError:
        raise InputError(f"{path} is not YAML text; save it as UTF-8") from None
