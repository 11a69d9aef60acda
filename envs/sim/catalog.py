"""The objects of a site, ready to be put on its floor."""

import functools

import numpy as np

from uwsim.errors import InputError, check_choice
from uwsim.scene.mesh import Mesh
from uwsim.scene.objects import make_object
from uwsim.scene.resting import at_rest
from uwsim.site import Site

VARIANTS = 8  # Of each built-in object.
MAX_IN_SCENE = 3


class Catalog:
    """Each entry of `site.objects` is a kind: a built-in one's variants, or one mesh.

    Attributes:
        meshes: All of them, each in the frame in which it rests.
        in_scene: How many objects an episode has.
        radii, half_heights: Of each mesh's bounding cylinder, m.
        corners: (meshes, n, 3) of each one's hulls, repeated to fill the row.
    """

    def __init__(self, site: Site, most_in_scene: int = MAX_IN_SCENE) -> None:
        kinds = [_variants(entry, site.water.density) for entry in site.objects]
        self.meshes = [mesh for kind in kinds for mesh in kind]
        self.names = [kind[0].name for kind in kinds]
        self.in_scene = min(len(kinds), most_in_scene)
        self._counts = np.array([len(kind) for kind in kinds])
        self._firsts = np.cumsum(self._counts) - self._counts
        points = [np.vstack(mesh.hulls) for mesh in self.meshes]
        self.radii = np.array([np.hypot(*each.T[:2]).max() for each in points])
        self.half_heights = np.array([-each[:, 2].min() for each in points])
        self.corners = np.array([np.resize(each, (max(map(len, points)), 3)) for each in points])
        self.extents = np.array([np.ptp(each, axis=0) for each in points])

    def check_target(self, name: str | None) -> None:
        if name is not None:
            check_choice("target", name, self.names)

    def draw(self, random: np.random.Generator, first: str | None = None) -> np.ndarray:
        """Indices of one episode's meshes, of different kinds, starting with the named kind."""
        kinds = random.permutation(len(self.names))
        if first is not None:
            kinds = np.roll(kinds, -int(np.argmax(kinds == self.names.index(first))))
        kinds = kinds[: self.in_scene]
        return self._firsts[kinds] + (random.random(self.in_scene) * self._counts[kinds]).astype(
            int
        )


@functools.lru_cache(maxsize=64)
def _variants(entry: str | Mesh, water_density: float) -> tuple[Mesh, ...]:
    if isinstance(entry, str):
        return tuple(dict.fromkeys(make_object(entry, variant) for variant in range(VARIANTS)))
    displaced = water_density * entry.volume
    if entry.mass <= 1.001 * displaced:
        raise InputError(
            f"{entry.name} would float, as its {entry.mass:.3g} kg displace {displaced:.3g} kg of "
            "water; give it a greater mass or density"
        )
    return (at_rest(entry, water_density),)
