"""MuJoCo's geoms as triangles, cut as its own renderer cuts them, so that depths agree."""

import dataclasses
import functools

import mujoco
import numpy as np

from uwsim.scene.normals import surface_from_triangles
from uwsim.scene.shapes import circles, grid_faces, merge, placed, skin, unit
from uwsim.scene.surface import Surface

_Geom = mujoco.mjtGeom
_ENDLESS = 1000.0  # m. Half the side of a plane of size 0.
_SQUARE = np.array([(-1.0, -1.0), (1, -1), (-1, 1), (1, 1)])


def geom_shape(model: mujoco.MjModel, geom: int) -> Surface:
    """A white surface in the geom's frame, with texture coordinates that span it once."""
    size, asset = model.geom_size[geom], model.geom_dataid[geom]
    slices, stacks = model.vis.quality.numslices, model.vis.quality.numstacks
    match _Geom(model.geom_type[geom]):
        case _Geom.mjGEOM_PLANE:
            return _plane(size[:2])
        case _Geom.mjGEOM_HFIELD:
            return _height_field(model, asset)
        case _Geom.mjGEOM_SPHERE:
            return placed(_zone(-1, 1, slices, stacks), matrix=np.eye(3) * size[0])
        case _Geom.mjGEOM_ELLIPSOID:
            return placed(_zone(-1, 1, slices, stacks), matrix=np.diag(size))
        case _Geom.mjGEOM_CYLINDER:
            parts = [_tube(slices), _disc(1, slices), _disc(-1, slices)]
            return placed(_joined(parts), matrix=np.diag(size[[0, 0, 1]]))
        case _Geom.mjGEOM_CAPSULE:
            tube = placed(_tube(slices), matrix=np.diag(size[[0, 0, 1]]))
            top, bottom = (_zone(low, low + 1, slices, stacks // 2) for low in (0, -1))
            ball, end = np.eye(3) * size[0], np.array([0, 0, size[1]])
            return _joined([tube, placed(top, end, ball), placed(bottom, -end, ball)])
        case _Geom.mjGEOM_BOX:
            return placed(_cube(), matrix=np.diag(size))
        case _:
            return _mesh(model, asset)


def is_projected(model: mujoco.MjModel, geom: int) -> bool:
    """Whether it is a height field or a mesh without texture coordinates of its own."""
    asset, kind = model.geom_dataid[geom], _Geom(model.geom_type[geom])
    is_mesh = kind in (_Geom.mjGEOM_MESH, _Geom.mjGEOM_SDF)
    return kind == _Geom.mjGEOM_HFIELD or (is_mesh and bool(model.mesh_texcoordadr[asset] < 0))


def _joined(parts: list[Surface]) -> Surface:
    return merge(parts, uv=np.vstack([np.asarray(part.uv) for part in parts]))


def _from_above(surface: Surface, half_sides: np.ndarray) -> Surface:
    uv = 0.5 + surface.vertices[:, :2] / np.maximum(half_sides, 1e-9) * (0.5, -0.5)
    return dataclasses.replace(surface, uv=uv)


def _turned(profile: np.ndarray, slices: int) -> Surface:
    """The texture wraps once round, upright."""
    uv = np.meshgrid(np.linspace(0, 1, slices + 1), np.linspace(1, 0, len(profile)))
    return dataclasses.replace(skin(circles(profile, slices)), uv=np.dstack(uv).reshape(-1, 2))


@functools.cache
def _zone(low: int, high: int, slices: int, stacks: int) -> Surface:
    """The unit sphere between two latitudes, in quarter turns."""
    latitude = np.linspace(low, high, stacks + 1) * np.pi / 2
    zone = _turned(np.c_[np.cos(latitude), np.sin(latitude)], slices)
    return dataclasses.replace(zone, normals=zone.vertices)


@functools.cache
def _tube(slices: int) -> Surface:
    return _turned(np.array([(1, -1), (1, 1)]), slices)


@functools.cache
def _disc(z: int, slices: int) -> Surface:
    disc = skin(circles([(1, z), (0, z)][::z], slices))
    return dataclasses.replace(disc, uv=0.5 + 0.5 * disc.vertices[:, :2])


@functools.cache
def _square() -> Surface:
    square = Surface(np.c_[_SQUARE, np.zeros(4)], grid_faces(2, 2), np.tile([0.0, 0, 1], (4, 1)))
    return _from_above(square, np.ones(2))


def _plane(half_sides: np.ndarray) -> Surface:
    plane = placed(_square(), matrix=np.diag([*np.where(half_sides > 0, half_sides, _ENDLESS), 1]))
    return _from_above(plane, np.where(half_sides > 0, half_sides, 1))


@functools.cache
def _cube() -> Surface:
    x, y, z = np.eye(3)
    rights_and_ups = [(x, y), (x, -y), (x, z), (-x, z), (y, z), (-y, z)]
    frames = [np.c_[right, up, np.cross(right, up)] for right, up in rights_and_ups]
    return _joined([placed(_square(), frame[:, 2], frame) for frame in frames])


def _height_field(model: mujoco.MjModel, field: int) -> Surface:
    rows, columns, start = (
        a[field] for a in (model.hfield_nrow, model.hfield_ncol, model.hfield_adr)
    )
    half_x, half_y, top, base = model.hfield_size[field]
    heights = model.hfield_data[start : start + rows * columns].reshape(rows, columns) * top
    x, y = np.linspace(-half_x, half_x, columns), np.linspace(-half_y, half_y, rows)
    grid = np.dstack([*np.meshgrid(x, y), heights])
    slope_y, slope_x = np.gradient(heights, y, x)
    normals = unit(np.dstack([-slope_x, -slope_y, np.ones_like(heights)]))
    ground = Surface(grid.reshape(-1, 3), grid_faces(rows, columns), normals.reshape(-1, 3))
    rim = np.vstack([grid[0], grid[1:, -1], grid[-1, -2::-1], grid[-2::-1, 0]])
    foot = rim * (1, 1, 0) - (0, 0, base)
    sides = surface_from_triangles(np.vstack([foot, rim]), grid_faces(2, len(rim)))
    underside = placed(_square(), (0, 0, -base), np.diag([half_x, -half_y, -1]))
    return _from_above(merge([ground, sides, underside]), np.array([half_x, half_y]))


def _mesh(model: mujoco.MjModel, mesh: int) -> Surface:
    faces = slice(model.mesh_faceadr[mesh], model.mesh_faceadr[mesh] + model.mesh_facenum[mesh])
    corners = model.mesh_vert[model.mesh_vertadr[mesh] + model.mesh_face[faces]]
    normals = model.mesh_normal[model.mesh_normaladr[mesh] + model.mesh_facenormal[faces]]
    # MuJoCo smooths normals across sharp edges too, and leaves it to a renderer to refuse them.
    flat = unit(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))[:, None]
    normals = np.where(np.sum(normals * flat, axis=-1, keepdims=True) < 0.8, flat, normals)
    vertices = corners.reshape(-1, 3)
    surface = Surface(vertices, np.arange(len(vertices)).reshape(-1, 3), normals.reshape(-1, 3))
    if model.mesh_texcoordadr[mesh] < 0:
        return _from_above(surface, np.abs(vertices[:, :2]).max(axis=0))
    uv = model.mesh_texcoord[model.mesh_texcoordadr[mesh] + model.mesh_facetexcoord[faces]]
    return dataclasses.replace(surface, uv=uv.reshape(-1, 2))
