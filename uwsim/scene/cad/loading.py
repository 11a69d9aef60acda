"""A user's mesh file as an object for the simulator."""

import os
from pathlib import Path

import numpy as np

from uwsim.errors import InputError, check_choice, check_numbers
from uwsim.scene.cad.decomposition import LazyHulls
from uwsim.scene.cad.formats.files import read_model
from uwsim.scene.cad.formats.part import Part
from uwsim.scene.cad.merge import merge_parts, share_vertices
from uwsim.scene.cad.shells import distinct_faces, reverse
from uwsim.scene.cad.solid import Solid, solid_from_triangles
from uwsim.scene.mesh import Mesh
from uwsim.scene.normals import surface_from_triangles
from uwsim.scene.surface import Surface
from uwsim.scene.topology import area_vectors, weld
from uwsim.scene.units import MAX_SIZE, METERS_PER_UNIT, MIN_SIZE, choose_scale, short_unit

# Of the displaced volume, kg/m³: about 1 N per litre in fresh water, and it sinks in the sea too.
DEFAULT_DENSITY = 1100.0
_ROTATION_OF_UP = {
    "x": ((0, 0, -1), (0, 1, 0), (1, 0, 0)),
    "y": ((1, 0, 0), (0, 0, -1), (0, 1, 0)),
    "z": ((1, 0, 0), (0, 1, 0), (0, 0, 1)),
}


def load_mesh(
    path: str | os.PathLike[str],
    units: str | None = None,
    size: float | None = None,
    mass: float | None = None,
    density: float | None = None,
    *,
    up: str | None = None,
    max_hulls: int = 20,
    name: str | None = None,
) -> Mesh:
    """Read an STL, OBJ, PLY, GLB, glTF, DAE, 3MF or STEP file as one rigid object.

    Args:
        path: The file. Its materials and textures are looked for beside it.
        units: Of the file's numbers: "um", "mm", "cm", "in", "ft" or "m". STL, OBJ and PLY need
            this or `size`; in other formats it overrides what the file states.
        size: The longest side in metres, in place of `units`.
        mass: kg. With neither this nor `density`, the object sinks gently.
        density: Of the material, kg/m³, in place of `mass`.
        up: The file's axis that becomes z. By default "y" for glTF, as stated for DAE, else "z".
        max_hulls: The most convex pieces that contact may use.
        name: For messages and labels. By default the file's stem.

    Raises:
        InputError: If the file or an argument is unusable, or the units are unknown or absurd.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path must name a mesh file, not {path!r}")
    if units is not None and size is not None:
        raise InputError("units and size both set the scale; give only one")
    if mass is not None and density is not None:
        raise InputError("mass and density both set the weight; give only one")
    if units is not None:
        units = short_unit(units)
        check_choice("units", units, METERS_PER_UNIT)
    if up is not None:
        check_choice("up axis", up, _ROTATION_OF_UP)
    size = _optional("size (the longest side in metres)", size, MIN_SIZE, MAX_SIZE)
    mass = _optional("mass (kg)", mass, 1e-9, np.inf)
    density = _optional("density (kg/m³, not g/cm³)", density, 25, 25_000)
    max_hulls = int(check_numbers("max_hulls", max_hulls, low=1, high=256))

    file = Path(os.path.expanduser(path))  # noqa: PTH111 (Path's own raises on "~typo")
    try:
        model = read_model(file)
        part, stated_scale, up = merge_parts(model.parts), model.meters_per_unit, up or model.up
        del model
        low, high = _bounds(part.vertices)
        scale = choose_scale(high - low, stated_scale, units, size)
        transform = np.eye(4)
        transform[:3, :3] = _ROTATION_OF_UP[up]
        transform[:3, 3] = -transform[:3, :3] @ (low + high) / 2
        part = part.moved(transform)
        # Shapes stay in file units to the end, so that every size shares one cached decomposition.
        part, solid = _repair(part)
    except InputError as error:
        raise InputError(f"{file}: {error}") from error.__cause__

    transform[:3, 3] *= scale
    volume, filled = solid.displaced.volume * scale**3, solid.material.volume * scale**3
    mass = mass or (density * filled if density else DEFAULT_DENSITY * volume)
    return Mesh(
        name=name or file.stem,
        surface=_surface(part, scale, solid.is_open),
        hulls=LazyHulls(solid.boundary, scale, max_hulls),
        mass=mass,
        volume=volume,
        center_of_mass=solid.material.centroid * scale,
        center_of_buoyancy=solid.displaced.centroid * scale,
        inertia=solid.material.inertia * scale**5 * mass / filled,
        transform_cad_to_mesh=transform,
        meters_per_cad_unit=scale,
        assumptions=solid.assumptions,
    )


def _optional(name: str, value: float | None, low: float, high: float) -> float | None:
    return None if value is None else float(check_numbers(name, value, low=low, high=high))


def _bounds(vertices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    low, high = vertices.min(axis=0), vertices.max(axis=0)
    if not np.isfinite([low, high]).all():
        raise InputError("some vertices are NaN or infinite; repair it or export it again")
    if (low == high).all():
        raise InputError("all its vertices are at one point; export it again")
    return low, high


def _repair(part: Part) -> tuple[Part, Solid]:
    """The part with each face once and facing outwards, and the solid within it."""
    points, point_of_vertex = weld(part.vertices)
    welded = point_of_vertex[part.faces]
    if not area_vectors(points, welded).any():
        raise InputError("none of its triangles has any area; export it again")
    keep = distinct_faces(points, welded)
    solid = solid_from_triangles(points, welded[keep])
    faces = reverse(part.faces[keep], solid.flipped)
    repaired = Part(part.vertices, faces, part.colors, part.uv, part.texture)
    return share_vertices(repaired, point_of_vertex), solid


def _surface(part: Part, scale: float, is_open: bool) -> Surface:
    return surface_from_triangles(
        part.vertices * scale,
        part.faces,
        colors=part.colors,
        uv=None if part.uv is None else part.uv * (1, -1) + (0, 1),
        texture=part.texture,
        two_sided=is_open,
    )
