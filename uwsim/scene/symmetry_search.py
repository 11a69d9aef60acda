"""Which groups of turns to try on a surface, and where.

Moments suggest an axis. The points that rule out any turn about it then choose among its n-fold
turns, and among the larger groups that have such an axis.
"""

import functools
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from uwsim.scene import shapes
from uwsim.scene.symmetry_probe import TOLERANCE, Placement, Probe

MOST_FOLDS_FOUND = 120
_ORDERS_TRIED = 16
_HOPELESS = 2.5  # A score, in tolerances.
_ALIKE = 1.2  # The ratio of second moments below which they cannot be trusted to show an axis.
_SOLIDS = ("I", "O", "T")


class Found(NamedTuple):
    """`group` is discrete, and `spins` counts the group's axes, from z back, that take any turn."""

    placement: Placement
    group: np.ndarray = np.zeros((0, 3, 3))
    spins: int = 0


@functools.cache
def turns_of(name: str) -> np.ndarray:
    """A group by its Schoenflies symbol, about z and with any flip about x, less the identity."""
    group = Rotation.create_group(name)
    return group.as_matrix()[group.magnitude() > 1e-6]


def turns_to_try(group: np.ndarray, spins: int) -> np.ndarray:
    """A finite stand-in for a `Found`'s turns."""
    if spins > 1:
        return Rotation.random(500, rng=0).as_matrix()
    spin = turns_of("C499")
    return np.vstack([spin, *(spin @ each for each in group)]) if spins else group


def search(probe: Probe) -> Found:
    moments, principal = np.linalg.eigh(probe.spread)
    best = Found(Placement(np.zeros(3), np.eye(3)))
    is_round = moments[2] < _ALIKE**1.5 * moments[0]
    if is_round and (placement := _confirmed(probe, turns_to_try(best.group, 3), best.placement)):
        return Found(Placement(placement.center, np.eye(3)), spins=3)

    # The axis of an n-fold turn is the one whose moment stands apart.
    apart_first = [0, 2, 1] if moments[1] ** 2 > moments[0] * moments[2] else [2, 0, 1]
    pending, tried = list(principal.T[apart_first]), np.zeros((0, 3))
    if is_round:
        pending = [*np.eye(3)[::-1], *pending, *_axes_of_higher_moments(probe)]
    while pending:
        axis = pending.pop(0)
        if (np.abs(tried @ axis) > np.cos(0.005)).any():
            continue
        tried = np.vstack([tried, axis])
        found = _about(probe, Placement(np.zeros(3), _axes_along(axis)), principal, is_round)
        is_solid = len(found.group) > 2 * _count_about_z(found.group)
        if found.spins or is_solid or (len(found.group) and not is_round):
            return found
        if len(found.group) > len(best.group):
            best, pending = found, [*found.placement.axes.T[:2], *pending]
    return best


def _about(probe: Probe, placement: Placement, principal: np.ndarray, is_round: bool) -> Found:
    """The largest group that has the placement's z axis, or else a half turn across it."""
    across = placement.axes[:, :2]
    low, high = np.linalg.eigvalsh(across.T @ probe.spread @ across)
    is_even, spin = high <= _ALIKE * low, turns_of("C499")
    if is_even and _is_lathed(probe, placement):
        placement = probe.fitted(spin, placement)[0]
    witnesses = probe.witnesses(spin, placement)
    if not len(witnesses):
        flipped = _confirmed(probe, turns_to_try(turns_of("D1"), 1), placement)
        return Found(flipped, turns_of("D1"), 1) if flipped else Found(placement, spins=1)

    order, placement = _order(probe, placement, witnesses, MOST_FOLDS_FOUND if is_even else 2)
    larger = [group for name in _SOLIDS * int(is_round) for group in _stood_on(name, order)]
    for group in (*larger, turns_of(f"D{order}")) if is_even or order > 1 else ():
        if twisted := _twisted(probe, group, order, placement, witnesses, principal):
            return Found(twisted, group)
    return Found(placement, turns_of(f"C{order}"))


def _is_lathed(probe: Probe, placement: Placement) -> bool:
    """Whether most of it nearly takes any turn, which then places the axis better than moments."""
    spin = placement.axes @ turns_of("C499") @ placement.axes.T
    return probe.scores([spin], placement.center, np.flatnonzero(probe.is_even))[0] < 1.5


def _order(
    probe: Probe, placement: Placement, witnesses: np.ndarray, most: int
) -> tuple[int, Placement]:
    orders, axes = np.arange(2, most + 1), placement.axes
    groups = [axes @ turns_of(f"C{order}") @ axes.T for order in orders]
    scores = probe.scores(groups, placement.center, witnesses)
    likely = np.argsort(scores, kind="stable")[:_ORDERS_TRIED]
    likely = likely[scores[likely] < min(_HOPELESS, 2 * scores.min() + 0.2)]
    for order in sorted(orders[likely].tolist(), reverse=True):
        group = turns_of(f"C{order}")
        if confirmed := _confirmed(probe, group, placement, witnesses):
            return order, confirmed
    return 1, placement


def _twisted(
    probe: Probe,
    group: np.ndarray,
    order: int,
    placement: Placement,
    witnesses: np.ndarray,
    principal: np.ndarray,
) -> Placement | None:
    """The placement, twisted about its z axis until this larger group fits."""
    hints = np.vstack([np.eye(3), principal.T]) @ placement.axes
    hinted = np.arctan2(hints[:, 1], hints[:, 0])[np.abs(hints[:, 2]) < 0.02]
    period = np.pi / order * (1 if len(group) < 2 * order else 2)
    new = group[group[:, 2, 2] < 0.999]
    for angles in (hinted, np.arange(0, period, 2 * TOLERANCE)):
        frames = [placement.axes @ shapes.rotation("z", angle) for angle in angles]
        if frames:
            scores = probe.scores([f @ new @ f.T for f in frames], placement.center, witnesses)
            start = Placement(placement.center, frames[np.argmax(scores < scores.min() + 0.01)])
            if scores.min() < _HOPELESS and (fit := _confirmed(probe, group, start, witnesses)):
                return fit
    return None


def _confirmed(
    probe: Probe, group: np.ndarray, start: Placement, witnesses: np.ndarray | None = None
) -> Placement | None:
    center, axes = placement = probe.fitted(group, start, witnesses)[0]
    if witnesses is not None and probe.scores([axes @ group @ axes.T], center, witnesses)[0] > 1:
        return None
    return None if len(probe.witnesses(group, placement)) else placement


def _axes_along(axis: np.ndarray) -> np.ndarray:
    """With this z, and with x as near to one of the surface's own axes as may be."""
    x = np.eye(3)[np.abs(axis).round(6).argmin()]
    x = shapes.unit(x - axis * (axis @ x))
    return np.stack([x, np.cross(axis, x), axis], axis=1)


def _count_about_z(group: np.ndarray) -> int:
    return 1 + int((group[:, 2, 2] > 0.999).sum())


@functools.cache
def _stood_on(name: str, order: int) -> list[np.ndarray]:
    """A regular solid's group with an axis of just this order along z, if it has one."""
    group = turns_of(name)
    for vector in Rotation.from_matrix(group).as_rotvec():
        axes = _axes_along(shapes.unit(vector))
        if _count_about_z(stood := axes.T @ group @ axes) == order:
            return [stood]
    return []


def _axes_of_higher_moments(probe: Probe) -> list[np.ndarray]:
    """Third moments show a tetrahedron's axes, fourth a cube's, and sixth an icosahedron's."""
    points, colors = probe.points[probe.is_even], probe.colors[probe.is_even]
    radii = np.linalg.norm(points, axis=1)
    # Weights that sum to nothing leave out the round part, and most of the noise with it.
    weighings = [(radii - radii.mean(), [3, 4, 6])]
    if not probe.is_plain:
        shade = colors[:, colors.var(axis=0).argmax()]
        weighings.append((shade - shade.mean(), [1, 2, 3, 4]))
    axes, units, coarse = [], shapes.unit(points), shapes.icosphere(2)[0]
    for weights, powers in weighings:
        for power in powers:
            for sign in (1, -1)[: 2 - power % 2]:
                axis, trials = np.zeros(3), coarse
                for step in (1, 0.15, 0.05, 0.015, 0.005):
                    trials = shapes.unit(axis + step * trials)
                    cosines = np.einsum("dx,nx->dn", trials, units)
                    product = functools.reduce(np.multiply, [cosines] * power)
                    axis = trials[(sign * np.einsum("dn,n->d", product, weights)).argmax()]
                    trials = shapes.icosphere(0)[0]
                axes.append(axis)
    return axes
