"""The built-in objects. Most have endless variants of shape, size and colour."""

import functools
import zlib

import numpy as np

from uwsim.errors import check_choice, check_whole
from uwsim.scene.mesh import Mesh
from uwsim.scene.objects import hotstab, household, natural, plain, tools, toys
from uwsim.scene.objects.design import finish

_DESIGNERS = {
    "rock": natural.rock,
    "seagrass": natural.seagrass,
    "duck": toys.duck,
    "pitcher": household.pitcher,
    "can": household.can,
    "drill": tools.drill,
}
# Pose estimators are trained on these, so they have no variants and their shapes must not change.
_POSE_DESIGNERS = {"box": plain.box, "cup": plain.cup, "jug": plain.jug, "hotstab": hotstab.hotstab}
VARIED_OBJECT_NAMES = tuple(_DESIGNERS)
POSE_OBJECT_NAMES = tuple(_POSE_DESIGNERS)
OBJECT_NAMES = VARIED_OBJECT_NAMES + POSE_OBJECT_NAMES


def make_object(name: str, variant: int = 0) -> Mesh:
    """A built-in object, as it rests on a floor. The same arguments always give the same object.

    Every variant of one of `POSE_OBJECT_NAMES` is the very same `Mesh`.
    """
    check_choice("object", name, OBJECT_NAMES)
    variant = check_whole("an object's variant", variant, low=0)
    return _make_fixed(name) if name in POSE_OBJECT_NAMES else _make(name, variant)


@functools.cache
def _make_fixed(name: str) -> Mesh:
    return finish(name, _POSE_DESIGNERS[name]())


@functools.lru_cache(maxsize=256)
def _make(name: str, variant: int) -> Mesh:
    rng = np.random.default_rng([zlib.crc32(name.encode()), variant])
    return finish(name, _DESIGNERS[name](rng, variant))
