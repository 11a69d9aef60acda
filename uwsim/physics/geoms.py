"""The shape of a body in a compiled MuJoCo model."""

import mujoco
import numpy as np

from uwsim.physics.shape import Piece, Shape, solid_moments, sphere_directions

_GEOM = mujoco.mjtGeom
_SMOOTH = 400  # Points on a curved primitive.


def solid_geoms(model: mujoco.MjModel, body: int) -> np.ndarray:
    """A body's collision geoms or, if it has none, its visual ones."""
    geoms = model.body_geomadr[body] + np.arange(model.body_geomnum[body])
    kinds = model.geom_type[geoms]
    geoms = geoms[(kinds != _GEOM.mjGEOM_PLANE.value) & (kinds != _GEOM.mjGEOM_HFIELD.value)]
    collides = (model.geom_contype[geoms] | model.geom_conaffinity[geoms]) != 0
    collides |= np.isin(geoms, [model.pair_geom1, model.pair_geom2])
    return geoms[collides] if collides.any() else geoms


def body_shape(model: mujoco.MjModel, body: int) -> Shape | None:
    """The union of a body's solid geoms, if it has any."""
    pieces, rotations = [], []
    for geom in solid_geoms(model, body):
        rotation, position = np.empty((3, 3)), model.geom_pos[geom]
        mujoco.mju_quat2Mat(rotation.ravel(), model.geom_quat[geom])
        if model.geom_type[geom] in (_GEOM.mjGEOM_MESH.value, _GEOM.mjGEOM_SDF.value):
            pieces.append(_mesh_piece(model, model.geom_dataid[geom], rotation, position))
        else:
            points, volume = _primitive(model.geom_type[geom], model.geom_size[geom])
            pieces.append(Piece(points @ rotation.T + position, volume, position))
        rotations.append(rotation)
    if not pieces:
        return None
    return Shape.from_pieces(pieces, rotations[np.argmax([piece.volume for piece in pieces])])


def ball_shape(volume: float, center: np.ndarray) -> Shape:
    """The stand-in for a body without geoms."""
    radius = max(np.cbrt(volume * 3 / (4 * np.pi)), 1e-5)
    points, volume = _primitive(_GEOM.mjGEOM_SPHERE.value, np.full(3, radius))
    return Shape.from_pieces([Piece(points + center, volume, center)])


def _primitive(kind: int, size: np.ndarray) -> tuple[np.ndarray, float]:
    """Points on its surface, and its exact volume."""
    ball, (radius, half_length, _) = sphere_directions(_SMOOTH), size
    if kind == _GEOM.mjGEOM_BOX.value:
        return np.sign(sphere_directions(8)[6:]) * size, 8 * size.prod()
    if kind == _GEOM.mjGEOM_ELLIPSOID.value:
        return ball * size, 4 / 3 * np.pi * size.prod()
    if kind == _GEOM.mjGEOM_SPHERE.value:
        return ball * radius, 4 / 3 * np.pi * radius**3
    angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    ring = radius * np.c_[np.cos(angles), np.sin(angles), 0 * angles]
    end = np.array([0, 0, half_length])
    tube, volume = np.r_[ring + end, ring - end], 2 * np.pi * radius**2 * half_length
    if kind == _GEOM.mjGEOM_CYLINDER.value:
        return tube, volume
    caps = ball * radius + np.sign(ball[:, 2:]) * end
    return np.r_[tube, caps], volume + 4 / 3 * np.pi * radius**3


def _mesh_piece(
    model: mujoco.MjModel, mesh: int, rotation: np.ndarray, position: np.ndarray
) -> Piece:
    """A closed mesh displaces its own volume; an open one, its hull's."""
    vertices = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
    vertices = vertices @ rotation.T + position
    triangles = vertices[model.mesh_face[model.mesh_faceadr[mesh] :][: model.mesh_facenum[mesh]]]
    piece = Piece(vertices)
    areas = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    is_closed = np.linalg.norm(areas.sum(axis=0)) < 1e-4 * np.abs(areas).sum()
    volume, centroid, _ = solid_moments(triangles)
    if is_closed and 1e-4 < abs(volume) / piece.hull_volume < 1:
        piece.volume, piece.centroid = abs(volume), centroid
    return piece
