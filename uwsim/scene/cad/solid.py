"""The solid that exported triangles stand for, whatever their holes, overlaps and winding."""

import dataclasses

import numpy as np

from uwsim.errors import InputError
from uwsim.scene.cad.rays import Crossings, cast_rays
from uwsim.scene.cad.shells import Shells, find_shells, reverse
from uwsim.scene.mass import MassProperties, cone_volumes, from_moments, moments
from uwsim.scene.topology import area_vectors, sum_rows, unit_vectors

SHEET_THICKNESS = 0.005  # Of the longest side.
# The area of holes, as a share of their shell's:
_SHEET_OPENNESS = 0.6  # past this it encloses nothing (a hemisphere has 0.5, a plane 1);
_MOUTH_OPENNESS = 0.02  # past this, one hole is a mouth and not a flaw, and stays open to contact.


@dataclasses.dataclass(frozen=True, eq=False)
class Boundary:
    """What other objects can touch.

    Attributes:
        points: (V, 3).
        faces: (F, 3), facing outwards.
        shell_of_face: (F,) the connected part that each face belongs to.
        has_mouths: Whether some part is left open, as a cup with no thickness is.
    """

    points: np.ndarray
    faces: np.ndarray
    shell_of_face: np.ndarray
    has_mouths: bool


@dataclasses.dataclass(frozen=True, eq=False)
class Solid:
    """In the units of the triangles.

    Attributes:
        flipped: (F,) which of the given faces were inside out.
        is_open: Whether the given faces have holes.
        material: The space that is filled.
        displaced: The space that water cannot enter: the material and its sealed cavities.
        boundary: What other objects can touch.
        assumptions: What was done to find the volume, in words.
    """

    flipped: np.ndarray
    is_open: bool
    material: MassProperties
    displaced: MassProperties
    boundary: Boundary
    assumptions: tuple[str, ...]


def solid_from_triangles(points: np.ndarray, faces: np.ndarray) -> Solid:
    """The solid within welded, distinct faces that lie around the origin."""
    shells = find_shells(points, faces)
    thickness = SHEET_THICKNESS * np.ptp(points, axis=0).max()
    points, closed, shell, is_mouth, assumptions = _close(
        points, reverse(faces, shells.flipped), shells, thickness
    )
    volumes = np.bincount(shell, cone_volumes(points, closed))
    if np.abs(volumes).sum() < 1e-6 * thickness**3:
        raise InputError("its triangles enclose no volume; export it as a solid")

    crossings = cast_rays(points, closed)
    is_cavity = _cavities(crossings, shell, np.sign(volumes))
    inside_out = (volumes < 0) != is_cavity
    closed = reverse(closed, inside_out[shell])
    steps = np.where(inside_out[shell[crossings.faces]], -crossings.steps, crossings.steps)

    outer = ~is_cavity[shell]
    outer_moments = moments(points, closed[outer])
    overlap = crossings.overcount(steps * outer[crossings.faces])
    displaced = from_moments(outer_moments - overlap)
    material = from_moments(
        outer_moments + moments(points, closed[~outer]) - crossings.overcount(steps)
    )
    if overlap[3, 3] > 1e-3 * displaced.volume:
        assumptions.append("overlaps counted once")
    if is_cavity.any():
        assumptions.append("sealed cavities hold air")
    touchable = outer & ~is_mouth
    return Solid(
        flipped=shells.flipped ^ inside_out[shells.shell_of_face],
        is_open=len(shells.rim) > 0,
        material=material,
        displaced=displaced,
        boundary=Boundary(
            points, closed[touchable].astype(np.int32), shell[touchable], bool(is_mouth.any())
        ),
        assumptions=tuple(assumptions),
    )


def _close(
    points: np.ndarray, faces: np.ndarray, shells: Shells, thickness: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, list[str]]:
    """Cap holes and thicken sheets: points, faces, their shells, which cap mouths, and how."""
    _, shell, rim, hole, shell_of_edge = shells
    if not len(rim):
        return points, faces, shell, np.zeros(len(faces), bool), []
    hubs = sum_rows(hole, points[rim[:, 0]]) / np.bincount(hole)[:, None]
    caps = np.column_stack([rim[:, ::-1], len(points) + hole])
    points = np.concatenate([points, hubs])

    # Summed as vectors, the two sides of a crack cancel.
    hole_areas = np.linalg.norm(sum_rows(hole, area_vectors(points, caps)), axis=1)
    shell_areas = np.bincount(shell, np.linalg.norm(area_vectors(points, faces), axis=1))
    shell_of_hole = shell_of_edge[np.unique(hole, return_index=True)[1]]
    open_areas = np.bincount(shell_of_hole, hole_areas, len(shell_areas))
    is_sheet = open_areas > _SHEET_OPENNESS * shell_areas
    is_mouth = hole_areas > _MOUTH_OPENNESS * shell_areas[shell_of_hole]
    in_sheet, capped = is_sheet[shell], ~is_sheet[shell_of_edge]

    pieces = [(faces[~in_sheet], shell[~in_sheet]), (caps[capped], shell_of_edge[capped])]
    assumptions = ["holes capped"] if capped.any() else []
    if in_sheet.any():
        points, slabs = _thicken(points, faces[in_sheet], rim[~capped], thickness)
        owners = [np.tile(shell[in_sheet], 2), np.tile(shell_of_edge[~capped], 2)]
        pieces.append((slabs, np.concatenate(owners)))
        assumptions.append("sheets thickened")
    closed, owner = (np.concatenate(arrays) for arrays in zip(*pieces, strict=True))
    caps_mouth = np.zeros(len(closed), bool)
    caps_mouth[len(pieces[0][0]) :][: capped.sum()] = is_mouth[hole[capped]]
    return points, closed, owner, caps_mouth, assumptions


def _thicken(
    points: np.ndarray, faces: np.ndarray, rim: np.ndarray, thickness: float
) -> tuple[np.ndarray, np.ndarray]:
    """The points with more added, and slabs: fronts, backs, and two faces for each rim edge."""
    count = len(points)
    areas = np.repeat(area_vectors(points, faces), 3, axis=0)
    lift = unit_vectors(sum_rows(faces.ravel(), areas, count)) * thickness / 2
    front, back = count, 2 * count
    slabs = [
        faces + front,
        faces[:, ::-1] + back,
        rim[:, [1, 0, 0]] + (front, front, back),
        rim[:, [1, 0, 1]] + (front, back, back),
    ]
    return np.concatenate([points, points + lift, points - lift]), np.concatenate(slabs)


def _cavities(crossings: Crossings, shell_of_face: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """Which shells lie wholly within others that are wound the opposite way."""
    shell, steps = shell_of_face[crossings.faces], crossings.steps
    entering = steps == signs[shell]
    winding_of_others = np.cumsum(steps) - steps * entering
    enclosed = winding_of_others * signs[shell] < 0
    return np.bincount(shell, enclosed, len(signs)) > 0.99 * np.bincount(shell, None, len(signs))
