"""The hot stab's receptacle: a port in a small panel on a post.

Its frame is at the centre of the port's face, with x into the bore and z up. A seated stab's axes
are the same, and its tip is at x = `PROBE_LENGTH`.
"""

import functools
from typing import Any

import mujoco
import numpy as np

from uwsim.scene import shapes
from uwsim.scene.objects import make_object
from uwsim.scene.objects.design import welded
from uwsim.scene.objects.hotstab import (
    COLLAR_RADIUS,
    NOSE_LENGTH,
    NOSE_RADIUS,
    PROBE_LENGTH,
    PROBE_RADIUS,
)
from uwsim.scene.surface import Surface

STAVES = 16  # The flat walls that make the bore.
BORE_RADIUS = PROBE_RADIUS + 0.0006  # To the walls; the corners between them are 0.35 mm further.
CHAMFER = 0.004
# The furthest that the tip can be off the axis and still meet the chamfer, m.
CAPTURE_RADIUS = BORE_RADIUS + CHAMFER - NOSE_RADIUS
FRICTION = 0.2  # An estimate, for wet plastic on steel.
_HOUSING_RADIUS, _BORE_DEPTH, _HOUSING_LENGTH = 0.040, PROBE_LENGTH + 0.010, PROBE_LENGTH + 0.030
_PANEL_X, _PANEL_HALF = 0.025, np.array([0.010, 0.110, 0.110])
_POST_X, _POST_RADIUS, _POST_LENGTH = 0.060, 0.024, 1.5  # Long enough to pass through the floor.
_ALONG_X = shapes.aim((1, 0, 0))
# Only the probe fits the bore, so to all else the port is solid, which saves most of the contacts.
_ORDINARY, _PROBE = 1, 2
_BOX, _CYLINDER, _MESH = (
    mujoco.mjtGeom.mjGEOM_BOX,
    mujoco.mjtGeom.mjGEOM_CYLINDER,
    mujoco.mjtGeom.mjGEOM_MESH,
)


def add_receptacle_contacts(spec: mujoco.MjSpec, body: mujoco.MjsBody) -> None:
    """Give a fixed or mocap body the receptacle's contact shapes."""

    def add(meets: int, **shape: Any) -> None:
        # Hard enough that 100 N presses in by less than 0.1 mm.
        geom = body.add_geom(contype=0, conaffinity=meets, priority=3, condim=3, **shape)
        geom.solimp[:3], geom.friction[0] = (0.99, 0.999, 0.001), FRICTION

    def add_cylinder(meets: int, start: float) -> None:
        ends = [start, 0, 0, _HOUSING_LENGTH, 0, 0]
        add(meets, type=_CYLINDER, size=[_HOUSING_RADIUS, 0, 0], fromto=ends)

    add_cylinder(_ORDINARY, 0)
    add(_ORDINARY, type=_BOX, size=_PANEL_HALF, pos=[_PANEL_X, 0, 0])
    post = [_POST_X, 0, -_HOUSING_RADIUS, _POST_X, 0, -_POST_LENGTH]
    add(_ORDINARY | _PROBE, type=_CYLINDER, size=[_POST_RADIUS, 0, 0], fromto=post)

    add_cylinder(_PROBE, _BORE_DEPTH)
    # Neighbours overlap, which leaves no seam to catch on.
    half_width = _HOUSING_RADIUS * np.tan(np.pi / STAVES)
    section = [(CHAMFER, BORE_RADIUS), (0, BORE_RADIUS + CHAMFER), (0, _HOUSING_RADIUS)]
    section += [(_HOUSING_LENGTH, _HOUSING_RADIUS), (_HOUSING_LENGTH, BORE_RADIUS)]
    corners = [(x, y, z) for x, z in section for y in (-half_width, half_width)]
    spec.add_mesh(name="stave", uservert=np.ravel(corners))
    for half_angle in np.arange(STAVES) * np.pi / STAVES:
        add(
            _PROBE,
            type=_MESH,
            meshname="stave",
            quat=[np.cos(half_angle), np.sin(half_angle), 0, 0],
        )
    # Four strips of panel, round a square hole that the housing fills.
    reach = (_PANEL_HALF[1] - 0.7 * _HOUSING_RADIUS) / 2
    for side in shapes.outline(4):
        size = [_PANEL_HALF[0], *np.where(side, reach, _PANEL_HALF[1:])]
        add(_PROBE, type=_BOX, size=size, pos=[_PANEL_X, *side * (_PANEL_HALF[1] - reach)])


def add_stab_contacts(spec: mujoco.MjSpec, body: mujoco.MjsBody) -> None:
    """Give a body, whose origin is the tip, the hot stab's weight and a probe that fits the bore.

    The object's own hulls are too coarse for that. The handle, which is for holding, has no shape.
    """
    mesh = make_object("hotstab")
    body.explicitinertial, body.mass = True, mesh.mass
    body.ipos, body.inertia = mesh.center_of_mass - stab_tip(), np.diag(mesh.inertia)
    profile = [(NOSE_RADIUS, 0), (PROBE_RADIUS, -NOSE_LENGTH), (PROBE_RADIUS, -PROBE_LENGTH)]
    spec.add_mesh(name="probe", uservert=(shapes.circles(profile, 3 * STAVES) @ _ALONG_X.T).ravel())
    body.add_geom(type=_MESH, meshname="probe", contype=_PROBE, conaffinity=_ORDINARY)
    ends = [-PROBE_LENGTH, 0, 0, mesh.hulls[1][:, 0].min() - stab_tip()[0], 0, 0]
    body.add_geom(type=_CYLINDER, size=[COLLAR_RADIUS, 0, 0], fromto=ends)


def stab_tip() -> np.ndarray:
    """In the frame of `make_object("hotstab")`."""
    return make_object("hotstab").extents * (0.5, 0, 0)


@functools.cache
def receptacle_surface() -> Surface:
    steel, dark, paint = (0.74, 0.76, 0.79), (0.16, 0.17, 0.19), (0.86, 0.30, 0.08)
    outer, length = _HOUSING_RADIUS, _HOUSING_LENGTH
    # Its rows run from the bottom of the bore, out of the mouth and back along the outside.
    bore = [(0, _BORE_DEPTH), (BORE_RADIUS, _BORE_DEPTH), (BORE_RADIUS, CHAMFER)]
    mouth = [bore[-1], (BORE_RADIUS + CHAMFER, 0), (outer - 0.001, 0), (outer, 0.001)]
    housing = [*mouth, (outer, length), (0, length)]
    front, back = _PANEL_X - _PANEL_HALF[0], _PANEL_X + _PANEL_HALF[0]
    hole = shapes.circles([(outer, front), (outer, back)], 32)
    edge = hole.copy()
    edge[..., :2] *= _PANEL_HALF[1] / np.abs(hole[..., :2]).max(axis=2, keepdims=True)
    target = [(outer, front - 0.0005), (0.060, front - 0.0005), (0.060, front)]
    bolts = [
        shapes.rod((*spot, front - 0.005), (*spot, front), 0.008, steel, 6)
        for spot in 0.127 * shapes.outline(8)[1::2]
    ]
    parts = [
        welded([shapes.lathe(bore, 32)], dark),
        welded([shapes.lathe(housing, 32)], steel),
        welded([shapes.skin(np.array([hole[0], *edge, hole[1]]))], paint),
        shapes.lathe(target, 32, (0.95, 0.95, 0.92)),
        *bolts,
    ]
    post = shapes.rod((_POST_X, 0, -_POST_LENGTH), (_POST_X, 0, -0.03), _POST_RADIUS, steel, 16)
    return shapes.merge([shapes.placed(shapes.merge(parts), matrix=_ALONG_X), post], specular=0.4)
