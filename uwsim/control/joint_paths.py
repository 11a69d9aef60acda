"""Paths of the Bravo that are straight between joint angles: finding one, and following it."""

from collections.abc import Callable

import numpy as np

GAIN = 3.0  # Of the approach to a goal, 1/s.
_RESOLUTION = 0.01  # Between the poses that are checked, rad: under 1 cm at full reach.
_STRIDE = 0.6  # The most that a tree grows towards a random pose, rad.
_TRIES = 600

# From poses (n, 6) to how far each is from each limit (n, limits). It is negative beyond one.
Room = Callable[[np.ndarray], np.ndarray]


def velocities_towards(angles: np.ndarray, goals: np.ndarray, speed: float) -> np.ndarray:
    """(N, 6) along straight lines between joint angles, slowing down near their ends."""
    wanted = GAIN * (goals - angles)
    return wanted * speed / np.abs(wanted).max(axis=1, keepdims=True, initial=speed)


def is_clear(start: np.ndarray, end: np.ndarray, room: Room) -> bool:
    """It may start beyond a limit, if it only recedes from that until it is within."""
    count = 2 + int(np.abs(end - start).max() / _RESOLUTION)
    depths = np.minimum(room(np.linspace(start, end, count)), 0)
    return bool((np.diff(depths, axis=0) >= -1e-9).all())


def find_path(
    start: np.ndarray, goal: np.ndarray, room: Room, lower: np.ndarray, upper: np.ndarray
) -> list[np.ndarray] | None:
    """The poses after `start`, the last being `goal`. The same question has the same answer.

    If the straight way is not clear, random trees grow from both ends until they see each other.
    """
    if is_clear(start, goal, room):
        return [goal]
    # A free roll gains nothing by going more than half a turn out of its way.
    lower = np.maximum(lower, np.minimum(start, goal) - np.pi)
    upper = np.minimum(upper, np.maximum(start, goal) + np.pi)
    random, trees = np.random.default_rng(0), ([[start]], [[goal]])  # Of paths from their roots.
    for attempt in range(_TRIES):
        growing, other = trees[attempt % 2], trees[1 - attempt % 2]
        aim = random.uniform(lower, upper)
        branch = _nearest(growing, aim)
        tip = branch[-1] + (aim - branch[-1]) * min(_STRIDE / np.abs(aim - branch[-1]).max(), 1)
        if not is_clear(branch[-1], tip, room):
            continue
        growing.append([*branch, tip])
        ends = growing[-1], _nearest(other, tip)
        outward, inward = ends[::-1] if attempt % 2 else ends
        if is_clear(outward[-1], inward[-1], room):
            return _shortened(outward + inward[::-1], room)
    return None


def _nearest(tree: list[list[np.ndarray]], pose: np.ndarray) -> list[np.ndarray]:
    return tree[np.linalg.norm([branch[-1] for branch in tree] - pose, axis=1).argmin()]


def _shortened(path: list[np.ndarray], room: Room) -> list[np.ndarray]:
    kept = [0]
    while (here := kept[-1]) < len(path) - 1:
        later = range(len(path) - 1, here + 1, -1)
        kept.append(next((i for i in later if is_clear(path[here], path[i], room)), here + 1))
    return [path[i] for i in kept[1:]]
