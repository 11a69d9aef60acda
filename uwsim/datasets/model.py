"""The objects that a set labels."""

import dataclasses
import functools
import hashlib
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from uwsim.errors import InputError, check_choice
from uwsim.scene import shapes
from uwsim.scene.detail import Detail
from uwsim.scene.mesh import Mesh
from uwsim.scene.surface import Surface
from uwsim.scene.symmetry import Symmetries, find_symmetries, parse_symmetries

MAX_MODELS = 1000
_BOP_NAME = re.compile(r"obj_([0-9]{6})")


@dataclasses.dataclass(frozen=True, eq=False)
class Model:
    """A class of object.

    Attributes:
        obj_id: Its id in BOP and COCO. YOLO numbers the names from 0, in their order.
        surface: What is drawn, m.
        cad_to_surface: (4, 4) rigid, from the CAD file's own frame, taken in metres.
        center_of_mass: In the surface's frame, m.
        stated_symmetries: In place of those that are found.
    """

    obj_id: int
    name: str
    surface: Surface = dataclasses.field(repr=False)
    cad_to_surface: np.ndarray = dataclasses.field(repr=False)
    center_of_mass: np.ndarray = dataclasses.field(repr=False, default_factory=lambda: np.zeros(3))
    stated_symmetries: Symmetries | None = dataclasses.field(repr=False, default=None)

    @functools.cached_property
    def detail(self) -> Detail:
        return Detail(self.surface)

    @functools.cached_property
    def radius(self) -> float:
        """Of a sphere about the surface's origin that holds it, m."""
        return float(np.linalg.norm(self.surface.vertices, axis=1).max())

    @property
    def surface_in_cad(self) -> Surface:
        """In the CAD file's own frame, m."""
        to_cad = np.linalg.inv(self.cad_to_surface)
        return shapes.placed(self.surface, to_cad[:3, 3], to_cad[:3, :3])

    @functools.cached_property
    def symmetries(self) -> Symmetries:
        """In the CAD file's own frame, m."""
        stated = self.stated_symmetries
        return find_symmetries(self.surface_in_cad) if stated is None else stated

    @functools.cached_property
    def digest(self) -> str:
        """Of all that was given. Rounding hides how one machine's last bit differs."""
        surface, digest = self.surface, hashlib.sha256()
        stated = [self.stated_symmetries.transforms(1.0)] if self.stated_symmetries else []
        for values in (surface.vertices, surface.colors, self.cad_to_surface, *stated):
            digest.update(np.rint(np.multiply(values, 1e6) + 0.123).astype(np.int64).tobytes())
        for array in (surface.faces, surface.texture):
            digest.update(b"" if array is None else array.tobytes())
        return digest.hexdigest()[:16]


def make_models(meshes: Sequence[Mesh], symmetries: Mapping[str, Any]) -> tuple[Model, ...]:
    """A mesh named as in BOP, such as obj_000005, keeps that id. The rest take the lowest free."""
    names = [mesh.name for mesh in meshes]
    if not 0 < len(names) <= MAX_MODELS:
        raise InputError(f"a set takes 1 to {MAX_MODELS:,} objects, not {len(names):,}")
    for name in names:
        check_name(name)
        if names.count(name) > 1:
            raise InputError(f"two objects are called {name!r}; give each a name of its own")
    for name in symmetries:
        check_choice("object in symmetries", name, names)

    kept = [int(match[1]) if (match := _BOP_NAME.fullmatch(name)) else 0 for name in names]
    free = iter(sorted(set(range(1, len(names) + 1)) - set(kept)))
    models = [
        Model(obj_id or next(free), m.name, m.surface, m.transform_cad_to_mesh, m.center_of_mass)
        for obj_id, m in zip(kept, meshes, strict=True)
    ]
    return tuple(_with_symmetries(model, symmetries.get(model.name)) for model in models)


def check_name(name: object) -> None:
    is_line = isinstance(name, str) and name.strip() and name.splitlines() == [name]
    if not is_line or any(unicodedata.category(each) in ("Cc", "Cs") for each in str(name)):
        raise InputError(f"an object's name must be one line of text, not {name!r}")


def _with_symmetries(model: Model, stated: Any) -> Model:
    if stated is not None and not isinstance(stated, Symmetries):
        stated = parse_symmetries(stated, model.surface_in_cad)
    return dataclasses.replace(model, stated_symmetries=stated)
