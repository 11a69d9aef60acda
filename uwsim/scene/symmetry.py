"""The turns that leave a shape as it was."""

import dataclasses
import math
import re

import numpy as np
from scipy.spatial.transform import Rotation

from uwsim.errors import InputError
from uwsim.scene.surface import Surface
from uwsim.scene.symmetry_probe import Placement, Probe
from uwsim.scene.symmetry_search import Found, search, turns_of, turns_to_try

MAX_FOLDS = 360
_TERM = re.compile(r"([xyz])([0-9]{0,9})")
_FORMS = (
    "give none, an axis that takes any turn (z), an axis and its number of equal turns (z4), "
    "or a list of those (z,x2)"
)
_Z_ALONG = {"x": [1, 2, 0], "y": [2, 0, 1], "z": [0, 1, 2]}  # Columns of the identity.


@dataclasses.dataclass(frozen=True, eq=False)
class Symmetries:
    """In the surface's frame, m.

    Attributes:
        discrete: (n, 4, 4), without the identity.
        continuous: (k, 2, 3): a unit axis, and a point on it. A sphere has three.
    """

    discrete: np.ndarray = dataclasses.field(default_factory=lambda: np.zeros((0, 4, 4)))
    continuous: np.ndarray = dataclasses.field(default_factory=lambda: np.zeros((0, 2, 3)))

    def transforms(self, step: float = 0.01) -> np.ndarray:
        """(m, 4, 4), the identity first, as the BOP toolkit lists them.

        Between the turns about a continuous axis, no point moves more than `step` diameters.
        """
        discrete = np.concatenate([np.eye(4)[None], self.discrete])
        if not len(self.continuous):
            return discrete
        angles = np.linspace(0, 2 * np.pi, math.ceil(np.pi / step), endpoint=False)[:, None]
        spins = [
            _through(Rotation.from_rotvec(angles * axis).as_matrix(), point)
            for axis, point in self.continuous
        ]
        return (np.vstack(spins) @ discrete[:, None]).reshape(-1, 4, 4)

    def __str__(self) -> str:
        if len(self.continuous) > 1:
            return "any turn"
        if len(self.continuous):
            flip = ", and end for end" * bool(len(self.discrete))
            return f"any turn about {_axis_name(self.continuous[0, 0])}{flip}"
        if not len(self.discrete):
            return "none"
        vectors = Rotation.from_matrix(self.discrete[:, :3, :3]).as_rotvec()
        angles = np.linalg.norm(vectors, axis=1)
        axes = vectors / np.maximum(angles, 1e-300)[:, None]
        names = sorted(map(_axis_name, axes), key=lambda name: (len(name), name))
        if len(names) in (1, 3) and angles.min() > 3:
            plural = "half turns about {}, {} and {}"
            return plural.format(*names) if names[1:] else f"half turn about {names[0]}"
        main = axes[angles.argmin()]
        is_across = np.abs(axes @ main) < 0.9999
        order = len(axes) + 1 - int(is_across.sum())
        words = f"{order}-fold about {_axis_name(main)}"
        if is_across.sum() == order:
            flip = min(map(_axis_name, axes[is_across]), key=lambda name: (len(name), name))
            return f"{words}, and a half turn about {flip}"
        return f"{len(axes) + 1} turns" if is_across.any() else words


def find_symmetries(surface: Surface) -> Symmetries:
    """The turns that keep its shape and colours, within the tolerances of `symmetry_probe`."""
    probe = Probe(surface)
    return _in_surface_frame(search(probe), probe)


def parse_symmetries(text: str, surface: Surface) -> Symmetries:
    """From "none", "z" (any turn about z), "z4" (4-fold), or a list such as "z,x2".

    The turns are completed to a group, through the point about which they best fit the surface.
    """
    words = re.findall(r"[^\s,;+]+", text.lower()) if isinstance(text, str) else []
    if words == ["none"]:
        return Symmetries()
    terms = [match.groups() for word in words if (match := _TERM.fullmatch(word))]
    if not words or len(terms) < len(words):
        raise InputError(f"cannot read the symmetry {text!r}; {_FORMS}")
    folds = dict.fromkeys(sorted(axis for axis, _ in terms), 1)  # 0 stands for any turn.
    for axis, count in terms:
        folds[axis] = math.lcm(folds[axis], int(count or 0))
        if (count and int(count) < 2) or folds[axis] > MAX_FOLDS:
            raise InputError(f"in the symmetry {text!r}, an axis takes 2 to {MAX_FOLDS} turns")

    main, *others = sorted(folds, key=lambda axis: -(folds[axis] or math.inf))
    rest, axes = {folds[axis] for axis in others}, np.eye(3)[:, _Z_ALONG[main]]
    if others and "xyz".index(others[0]) != _Z_ALONG[main][0]:
        axes = axes[:, [1, 0, 2]] * (1, -1, 1)  # A group's flip is about its own x.
    # An odd number of turns about one axis, with flips about both the others, doubles.
    order = math.lcm(folds[main], len(others) or 1)
    if 0 in rest:
        group, spins, axes = turns_of("C1"), 3, np.eye(3)
    elif rest <= {2}:
        group, spins = turns_of(f"{'D' if rest else 'C'}{order or 1}"), int(not order)
    elif order == 4 and rest <= {2, 4}:
        group, spins = turns_of("O"), 0
    else:
        raise InputError(
            f"the turns of the symmetry {text!r} combine into endlessly many; beside one axis, "
            "give only half turns (z6,x2), or x4,z4 for a cube, or x,z for a sphere"
        )

    # Stated turns often overlook a feature, such as a handle, that draws the centroid aside.
    probe, turns = Probe(surface), turns_to_try(group, spins)
    middle = (surface.vertices.min(axis=0) + surface.vertices.max(axis=0)) / 2
    starts = np.zeros(3), (middle - probe.origin) / probe.width
    fits = [probe.fitted(turns, Placement(each, axes), may_turn=False, steps=20) for each in starts]
    placement = fits[fits[1][1] < 0.9 * fits[0][1]][0]
    return _in_surface_frame(Found(placement, group, spins), probe)


def _in_surface_frame(found: Found, probe: Probe) -> Symmetries:
    center, axes = probe.origin + probe.width * found.placement.center, found.placement.axes
    spins = [(_upright(axis), center) for axis in axes.T[3 - found.spins :]]
    return Symmetries(_through(axes @ found.group @ axes.T, center), np.reshape(spins, (-1, 2, 3)))


def _through(rotations: np.ndarray, point: np.ndarray) -> np.ndarray:
    transforms = np.tile(np.eye(4), (len(rotations), 1, 1))
    transforms[:, :3, :3], transforms[:, :3, 3] = rotations, point - rotations @ point
    return transforms


def _upright(axis: np.ndarray) -> np.ndarray:
    return axis * np.sign(axis[np.abs(axis).round(2).argmax()])


def _axis_name(axis: np.ndarray) -> str:
    if np.abs(axis).max() > math.cos(0.01):
        return "xyz"[np.abs(axis).argmax()]
    return "({:g}, {:g}, {:g})".format(*(_upright(axis).round(2) + 0.0))
