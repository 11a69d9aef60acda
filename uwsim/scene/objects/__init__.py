"""The built-in objects. Each has endless variants of shape, size and colour."""

import functools
import zlib

import numpy as np

from uwsim.errors import check_choice, check_whole
from uwsim.scene.mesh import Mesh
from uwsim.scene.objects import household, natural, tools, toys
from uwsim.scene.objects.design import finish

_DESIGNERS = {
    "rock": natural.rock,
    "seagrass": natural.seagrass,
    "duck": toys.duck,
    "pitcher": household.pitcher,
    "can": household.can,
    "drill": tools.drill,
}
OBJECT_NAMES = tuple(_DESIGNERS)


def make_object(name: str, variant: int = 0) -> Mesh:
    """A built-in object, upright along z. The same arguments always give the same object."""
    check_choice("object", name, OBJECT_NAMES)
    return _make(name, check_whole("an object's variant", variant, low=0))


@functools.lru_cache(maxsize=256)
def _make(name: str, variant: int) -> Mesh:
    rng = np.random.default_rng([zlib.crc32(name.encode()), variant])
    return finish(name, _DESIGNERS[name](rng, variant))
