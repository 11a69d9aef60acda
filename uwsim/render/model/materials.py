"""MuJoCo's materials and textures, applied to the shapes of its geoms."""

import dataclasses

import mujoco
import numpy as np

from uwsim.render.model.shapes import geom_shape, is_projected
from uwsim.scene.surface import Surface

# Right, down and outward for each face of a cube map, in the order that MuJoCo stores them.
_CUBE_FRAMES = np.array(
    [
        [(0, 0, -1), (0, -1, 0), (1, 0, 0)],
        [(0, 0, 1), (0, -1, 0), (-1, 0, 0)],
        [(1, 0, 0), (0, 0, 1), (0, 1, 0)],
        [(1, 0, 0), (0, 0, -1), (0, -1, 0)],
        [(1, 0, 0), (0, -1, 0), (0, 0, 1)],
        [(-1, 0, 0), (0, -1, 0), (0, 0, -1)],
    ]
)
# A triangle takes one face of the cube, so each face's cell reaches into its neighbours.
_CELL_REACH = 1.5
_MAX_CELL = 512
MATERIAL_FIELDS = ("mat_texid", "mat_texrepeat", "mat_texuniform", "mat_specular", "mat_shininess")


class GeomSurfaces:
    """Makes the surface of each geom. Geoms that look alike share one."""

    def __init__(self, model: mujoco.MjModel) -> None:
        self._model = model
        self._surfaces: dict[bytes, Surface] = {}
        self._images: dict[int, np.ndarray] = {}

    def of(self, geoms: np.ndarray) -> list[Surface]:
        """As the model now has them. Those unchanged since the last call are the same objects."""
        model, known, self._surfaces = self._model, self._surfaces, {}
        materials = np.column_stack([getattr(model, field) for field in MATERIAL_FIELDS])
        looks = np.pad(materials, ((0, 1), (0, 0)), constant_values=-1)[model.geom_matid]
        keys = np.c_[model.geom_type, model.geom_dataid, model.geom_size, looks]
        for geom in geoms.tolist():
            key = keys[geom].tobytes()
            if key not in self._surfaces:
                self._surfaces[key] = known.get(key) or self._dressed(geom_shape(model, geom), geom)
        return [self._surfaces[key.tobytes()] for key in keys[geoms]]

    def _dressed(self, shape: Surface, geom: int) -> Surface:
        model, material = self._model, self._model.geom_matid[geom]
        if material < 0:
            return dataclasses.replace(shape, specular=0.25, shininess=0.5)
        specular, shininess = model.mat_specular[material] / 2, model.mat_shininess[material]
        shape = dataclasses.replace(shape, specular=specular, shininess=shininess)
        texture = model.mat_texid[material, mujoco.mjtTextureRole.mjTEXROLE_RGB]
        if texture < 0:
            return shape
        is_flat = model.tex_type[texture] == mujoco.mjtTexture.mjTEXTURE_2D
        if texture not in self._images:
            image = _image(model, texture)
            self._images[texture] = image if is_flat else _cube_atlas(image)
        shape = dataclasses.replace(shape, texture=self._images[texture])
        half_sides = np.maximum(np.abs(shape.vertices).max(axis=0), 1e-9)
        if not is_flat:
            return _cube_mapped(shape, 1 if model.mat_texuniform[material] else half_sides)

        uv, repeats = np.asarray(shape.uv), model.mat_texrepeat[material]
        is_plane = model.geom_type[geom] == mujoco.mjtGeom.mjGEOM_PLANE
        is_endless = is_plane & (model.geom_size[geom, :2] <= 0)
        if model.mat_texuniform[material]:
            repeats = repeats * np.where(is_endless, 1, half_sides[:2])
        # A texture that is projected from above has its middle at the origin.
        middle = 0.5 * (is_endless | is_projected(model, geom))
        return dataclasses.replace(shape, uv=(uv - middle) * repeats - middle)


def _image(model: mujoco.MjModel, texture: int) -> np.ndarray:
    shape = model.tex_height[texture], model.tex_width[texture], model.tex_nchannel[texture]
    image = model.tex_data[model.tex_adr[texture] :][: np.prod(shape)].reshape(shape)
    return np.ascontiguousarray(image[..., [0, 1, 2] if shape[2] >= 3 else [0, 0, 0]])


def _on_face(directions: np.ndarray, face: np.ndarray) -> np.ndarray:
    """Where directions pierce a face's plane; the face itself spans -1 to 1."""
    local = np.einsum("...ij,...j->...i", _CUBE_FRAMES[face], directions)
    return local[..., :2] / np.maximum(local[..., 2:], 1e-9)


def _facing(directions: np.ndarray) -> np.ndarray:
    return np.argmax(directions @ _CUBE_FRAMES[:, 2].T, axis=-1)


def _cube_atlas(image: np.ndarray) -> np.ndarray:
    """The six faces in two rows of three."""
    side = image.shape[1]
    faces = np.broadcast_to(image.reshape(-1, side, side, 3), (6, side, side, 3))
    cell = min(int(side * _CELL_REACH), _MAX_CELL)
    steps = ((np.arange(cell, dtype=np.float32) + 0.5) * 2 / cell - 1) * _CELL_REACH
    directions = (
        np.dstack([*np.meshgrid(steps, steps), np.ones((cell, cell))]) @ _CUBE_FRAMES[:, None]
    )
    face = _facing(directions)
    texel = np.clip((_on_face(directions, face) + 1) * side / 2, 0, side - 1).astype(int)
    cells = faces[face, texel[..., 1], texel[..., 0]]
    return np.vstack([np.hstack(cells[:3]), np.hstack(cells[3:])])


def _cube_mapped(shape: Surface, half_sides: np.ndarray | float) -> Surface:
    directions = (shape.vertices / half_sides)[shape.faces]
    face = _facing(directions.sum(axis=1))[:, None]
    in_cell = np.clip(_on_face(directions, face) / _CELL_REACH, -1, 1) / 2 + 0.5
    uv = (in_cell + np.dstack([face % 3, face // 3])) / (3, 2)
    corners = shape.faces.ravel()
    return dataclasses.replace(
        shape,
        vertices=shape.vertices[corners],
        faces=np.arange(len(corners)).reshape(-1, 3),
        normals=shape.normals[corners],
        colors=np.ones(3),
        uv=uv.reshape(-1, 2),
    )
