"""Where the claw can take an object that rests on the floor, coming in level."""

import functools
from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull

from uwsim.errors import InputError
from uwsim.frames import turned
from uwsim.scene.mesh import Mesh
from uwsim.vehicles import claw

_HEADINGS = np.linspace(-np.pi, np.pi, 48, endpoint=False)
_LOWEST = claw.PAD_HALF_HEIGHT + 0.005  # Of the pads' middle above the floor, m.
_HEIGHTS = _LOWEST + np.arange(0, 0.13, 0.015)
_DEPTHS = np.array([0.0, 0.015, 0.03, 0.045, 0.06, 0.075])  # Of the fingertips past the near side.
_CLEARANCE = 0.004  # Either side of the object, m.
_MOST_WIDENING = 0.015  # m.
_SAMPLE_AREA, _SAMPLES = (
    0.004**2,
    (2500, 30_000),
)  # m² for each point, and the limits of their count.
_CLAW_TOP = 0.04  # Of the rail and gearbox above the pads' middle, m.
_HULL_SETBACK, _HULL_BOTTOM = 0.09, 0.055  # Of the hull's nose behind the pads, and above them.


class Grasps(NamedTuple):
    """The best grasp from each heading that has one, in the object's frame."""

    headings: np.ndarray
    points: np.ndarray  # (n, 3) for the claw's grasp site.
    leads: np.ndarray  # How far the claw must back off from the point to be clear, m.
    costs: np.ndarray  # 0 is ideal, and 1 is poor.


@functools.lru_cache(maxsize=256)
def grasps_of(mesh: Mesh) -> Grasps:
    points = _surface_points(mesh)
    floor = points[:, 2].min()
    found = []
    for heading in _HEADINGS:
        seen = turned(points, -heading) - (0, 0, floor)
        center = turned(mesh.center_of_mass, -heading) - (0, 0, floor)
        options = [option for height in _HEIGHTS for option in _options(seen, center, height)]
        if options:
            cost, lead, point = min(options)
            found.append((heading, turned(np.add(point, (0, 0, floor)), heading), lead, cost))
    return Grasps(*(np.array([each[column] for each in found]) for column in range(4)))


def grasps_of_middle(mesh: Mesh, rotation: np.ndarray) -> Grasps:
    """For an object that has toppled, or has no planned grasp. Headings are in the world."""
    points = (np.vstack(mesh.hulls) - mesh.center_of_mass) @ rotation.T
    leads = np.full(len(_HEADINGS), np.hypot(*points.T[:2]).max() + claw.TIP_X)
    middles = np.tile(mesh.center_of_mass, (len(_HEADINGS), 1))
    return Grasps(_HEADINGS, middles, leads, 15 * _widths_across(points))


def _widths_across(points: np.ndarray) -> np.ndarray:
    """Of points (n, 3), across each of `_HEADINGS`."""
    return np.ptp(points[:, :2] @ [-np.sin(_HEADINGS), np.cos(_HEADINGS)], axis=0)


def check_fits_claw(mesh: Mesh) -> None:
    width = _widths_across(np.vstack(mesh.hulls)).min()
    if width > claw.MAX_OPENING - 2 * _CLEARANCE and not len(grasps_of(mesh).headings):
        size = mesh.extents.max() * 0.8 * claw.MAX_OPENING / width
        raise InputError(
            f"{mesh.name} is {width * 1000:.0f} mm wide at its narrowest, and no part of it fits "
            f"the {claw.MAX_OPENING * 1000:.0f} mm claw; check its units, or try size {size:.2f}"
        )


def _options(
    points: np.ndarray, center: np.ndarray, height: float
) -> list[tuple[float, float, tuple[float, float, float]]]:
    """Cost, lead and point of each grasp at this height, for a claw that comes in along x."""
    x, y, z = points.T
    between_pads = np.abs(z - height) < claw.PAD_HALF_HEIGHT + 0.002
    gripped = np.abs(z - height) < claw.PAD_HALF_HEIGHT - 0.004
    if gripped.sum() < 8:
        return []
    near = x[between_pads].min()
    in_claws_way = (z > height - claw.PAD_HALF_HEIGHT) & (z < height + _CLAW_TOP)
    overhead = x[z > height + _HULL_BOTTOM].min(initial=np.inf)
    limit = min(x[in_claws_way].min() - claw.ROOT_X - 0.008, overhead + _HULL_SETBACK)
    options = []
    for site_x in {*(near + _DEPTHS[1:] + 0.015 - claw.TIP_X), center[0]}:
        passed = y[between_pads & (x < site_x + claw.TIP_X + 0.01)]
        held = gripped & (x < site_x + claw.TIP_X - 0.005)
        if site_x > limit or held.sum() < 8:
            continue
        room = (claw.MAX_OPENING - np.ptp(passed)) / 2
        width, middle = np.ptp(y[held]), (passed.min() + passed.max()) / 2
        if room < _CLEARANCE:
            continue
        # A shape that still widens at the fingertips is squeezed out, like a wedge.
        widening = width - np.ptp(y[held & (x < max(site_x + 0.015, x[held].min() + 0.01))])
        beyond = np.ptp(y[between_pads & (x < site_x + claw.TIP_X + 0.05)]) - width
        if min(widening, beyond) > _MOST_WIDENING:
            continue
        cost = (
            0.006 / room
            + 12 * widening
            + 3 * np.hypot(site_x - center[0], middle - center[1])
            + 4 * abs(height - center[2])
            + 0.003 / max(width, 1e-3)
        )
        options.append((cost, site_x + claw.TIP_X - near, (site_x, middle, height)))
    return options


def _surface_points(mesh: Mesh) -> np.ndarray:
    """Spread over the hulls, with their corners."""
    triangles = np.vstack([hull[ConvexHull(hull).simplices] for hull in mesh.hulls])
    edges = triangles[:, 1:] - triangles[:, :1]
    areas = np.linalg.norm(np.cross(edges[:, 0], edges[:, 1]), axis=1)
    random, count = (
        np.random.default_rng(0),
        int(np.clip(areas.sum() / 2 / _SAMPLE_AREA, *_SAMPLES)),
    )
    chosen = triangles[random.choice(len(areas), count, p=areas / areas.sum())]
    spread = np.einsum("ni,nij->nj", random.dirichlet((0.5,) * 3, count), chosen)
    return np.vstack([spread, *mesh.hulls])
