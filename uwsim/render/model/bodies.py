"""A body's geoms as one surface."""

import dataclasses

import mujoco
import numpy as np

from uwsim.frames import rotation_matrices
from uwsim.render.model.materials import GeomSurfaces
from uwsim.scene.cad.formats.part import Part
from uwsim.scene.cad.merge import merge_parts
from uwsim.scene.normals import surface_from_triangles
from uwsim.scene.shapes import placed
from uwsim.scene.surface import Surface

_LAST_VISIBLE_GROUP = 2


def body_surface(model: mujoco.MjModel, geoms: np.ndarray) -> Surface:
    """In their body's frame: those that MuJoCo would show, or all if it would show none."""
    rgba = model.geom_rgba.copy()
    inherits = (model.geom_matid >= 0) & (rgba == mujoco.MjSpec().default.geom.rgba).all(axis=1)
    rgba[inherits] = model.mat_rgba[model.geom_matid[inherits]]
    shown = (rgba[geoms, 3] > 0) & (model.geom_group[geoms] <= _LAST_VISIBLE_GROUP)
    geoms = geoms[shown] if shown.any() else geoms
    parts = []
    for geom, shape in zip(geoms, GeomSurfaces(model).of(geoms), strict=True):
        pose = model.geom_pos[geom], rotation_matrices(model.geom_quat[geom])
        vertices = placed(shape, *pose).vertices
        parts.append(Part(vertices, shape.faces, rgba[geom, :3], _flipped(shape.uv), shape.texture))
    whole = merge_parts(parts)
    surface = surface_from_triangles(whole.vertices, whole.faces, colors=whole.colors, uv=whole.uv)
    return dataclasses.replace(surface, uv=_flipped(surface.uv), texture=whole.texture)


def _flipped(uv: np.ndarray | None) -> np.ndarray | None:
    """A `Surface` counts from a texture's top, and a `Part` from its bottom."""
    return None if uv is None else uv * (1, -1) + (0, 1)
