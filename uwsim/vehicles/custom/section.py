"""Reading a vehicle file's mappings, so that every mistake is reported with its full key."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from uwsim.errors import InputError, check_choice, check_numbers

_LARGEST = 1e9  # Keeps the sums and squares of a file's numbers finite.


@contextlib.contextmanager
def blaming(key: object) -> Iterator[None]:
    """Put `key` before the message of any mistake found within."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{key}: {error}" if key else str(error)) from None


class Section:
    """A mapping at `path`, such as "thrusters[2]", whose keys are all among `keys`."""

    def __init__(self, fields: Any, path: str, keys: Sequence[str]) -> None:
        self.path = path
        with blaming(path):
            if not isinstance(fields, Mapping):
                raise InputError(f"expected `key: value` with keys from {', '.join(keys)}")
            for key in fields:
                check_choice("key", key, keys)
        self.fields = dict(fields)

    def __contains__(self, name: str) -> bool:
        return name in self.fields

    def key(self, name: str) -> str:
        return f"{self.path}.{name}" if self.path else name

    def require(self, name: str, meaning: str) -> None:
        if name not in self:
            raise InputError(f"{self.key(name)} is missing; give {meaning}")

    def refuse_both(self, name: str, other: str) -> None:
        if name in self and other in self:
            raise InputError(f"{self.key(name)} and {self.key(other)} conflict; give only one")

    def numbers(
        self,
        name: str,
        shape: tuple[int, ...],
        default: Any = None,
        low: float = -_LARGEST,
        high: float = _LARGEST,
    ) -> np.ndarray:
        if name not in self:
            return np.array(default, float)
        value = self.fields[name]
        if any(isinstance(each, bool) for each in np.array(value, object).flat):
            raise InputError(f"{self.key(name)} must hold numbers, not {value!r}")
        return check_numbers(self.key(name), value, shape, low, high)

    def number(
        self, name: str, default: float | None = None, low: float = 0, high: float = _LARGEST
    ) -> float:
        return float(self.numbers(name, (), default, low, high))

    def matrix(self, name: str, size: int) -> np.ndarray:
        """A square matrix, given whole or by its diagonal."""
        if np.array(self.fields[name], object).ndim == 2:
            return self.numbers(name, (size, size))
        return np.diag(self.numbers(name, (size,)))

    def choice(self, name: str, choices: Sequence[str], default: str = "") -> str:
        value = self.fields.get(name, default)
        with blaming(self.key(name)):
            check_choice("value", value, choices)
        return str(value)

    def section(self, name: str, keys: Sequence[str]) -> Section:
        return Section(self.fields.get(name, {}), self.key(name), keys)

    def sections(self, name: str, keys: Sequence[str]) -> list[Section]:
        entries = self.fields[name]
        if not isinstance(entries, list):
            raise InputError(f"{self.key(name)} must be a list; start each entry with `- `")
        return [Section(each, f"{self.key(name)}[{i}]", keys) for i, each in enumerate(entries)]
