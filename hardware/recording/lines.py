"""Reading a journal that may have been cut off anywhere."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

Entry = dict[str, Any]


def read_entries(path: Path, offset: int = 0) -> Iterator[tuple[int, Entry]]:
    """Each whole line from `offset` on, with its own offset. A missing file has none."""
    if not path.exists():
        return
    with path.open("rb") as file:
        file.seek(offset)
        for line in file:
            try:
                entry = json.loads(line.decode())
            except ValueError:
                entry = None
            if isinstance(entry, dict):
                yield offset, entry
            offset += len(line)


def to_columns(rows: Iterable[Mapping[str, Any]], missing: float) -> dict[str, np.ndarray]:
    """By key, an array with a row for each of `rows`. There is always a "time"."""
    found: dict[str, tuple[list[int], list[Any]]] = {"time": ([], [])}
    count = 0
    for count, row in enumerate(rows, 1):
        for key, value in row.items():
            places, values = found.setdefault(key, ([], []))
            places.append(count - 1)
            values.append(value)
    columns = {}
    for key, (places, values) in found.items():
        columns[key] = given = np.array(values)
        if len(places) < count:
            columns[key] = np.full((count, *given.shape[1:]), missing, float)
            columns[key][places] = given
    return columns
