"""Dividing scenes, and photographs, among train, val and test."""

import itertools
from collections.abc import Sequence

from uwsim.datasets.settings import SPLITS


def divide(count: int, shares: Sequence[float]) -> dict[str, range]:
    """Runs of `range(count)` for the splits that get any. Each with a share does, if it can."""
    wanted = [(name, share) for name, share in zip(SPLITS, shares, strict=True) if share][:count]
    sizes = {name: max(round(count * share), 1) for name, share in wanted}
    while excess := sum(sizes.values()) - count:
        largest = max(sizes, key=sizes.__getitem__)
        sizes[largest] -= min(excess, 1)
    edges = itertools.pairwise(itertools.accumulate(sizes.values(), initial=0))
    return {name: range(*edge) for name, edge in zip(sizes, edges, strict=True)}
