"""A calibration's verdict on itself."""

from collections.abc import Iterable
from typing import NamedTuple


class Findings(NamedTuple):
    faults: list[str]  # What makes it unsafe to use.
    notes: list[str]  # What only makes it worse.


def graded(checks: Iterable[tuple[float, tuple[float, float], str]]) -> Findings:
    """Each check is a measure, the values beyond which it is a note and a fault, and the words."""
    findings = Findings([], [])
    for value, (notable, faulty), text in checks:
        if not value <= faulty:
            findings.faults.append(text)
        elif value > notable:
            findings.notes.append(text)
    return findings
