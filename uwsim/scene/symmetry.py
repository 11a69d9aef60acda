"""The turns that leave a shape as it was."""

import dataclasses

import numpy as np

from uwsim.scene.surface import Surface


@dataclasses.dataclass(frozen=True, eq=False)
class Symmetries:
    """In the surface's frame, m.

    Attributes:
        discrete: (n, 4, 4), without the identity.
        continuous: (k, 2, 3): a unit axis, and a point on it.
    """

    discrete: np.ndarray
    continuous: np.ndarray

    def __str__(self) -> str:
        return "none"


def find_symmetries(surface: Surface) -> Symmetries:
    return Symmetries(np.zeros((0, 4, 4)), np.zeros((0, 2, 3)))


def parse_symmetries(text: str, surface: Surface) -> Symmetries:
    raise NotImplementedError
