"""The rigid body that a mesh or an MJCF file describes."""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import mujoco
import numpy as np

from uwsim.scene.cad.loading import load_mesh
from uwsim.scene.shapes import placed
from uwsim.scene.surface import Surface


class Primitive(NamedTuple):
    """A contact shape that is no mesh. `points` lie on its surface."""

    kind: mujoco.mjtGeom
    size: np.ndarray
    position: np.ndarray
    rotation: np.ndarray
    points: np.ndarray


@dataclasses.dataclass(frozen=True, eq=False)
class Hull:
    """In metres, along its file's axes and from its file's origin.

    Attributes:
        mass: kg, if the file has one.
        gyration: The inertia about the centre of mass, per kg.
        up: The axis that the file's format takes for up.
        pieces: Convex, for contact. They are slow to find, so they stay in a frame of their own.
        pieces_to_file: (4, 4).
        sites: The position and z axis of each, by name.
    """

    surface: Surface
    mass: float | None
    center_of_mass: np.ndarray
    gyration: np.ndarray
    up: str
    pieces: Sequence[np.ndarray]
    pieces_to_file: np.ndarray = dataclasses.field(default_factory=lambda: np.eye(4))
    primitives: Sequence[Primitive] = ()
    sites: Mapping[str, tuple[np.ndarray, np.ndarray]] = dataclasses.field(default_factory=dict)

    def contacts(
        self, offset: np.ndarray, rotation: np.ndarray
    ) -> tuple[list[dict[str, Any]], np.ndarray]:
        """`VehicleModel`'s contacts and bounds, after turning and then moving the hull."""
        to_body = rotation @ self.pieces_to_file[:3]
        clouds = [piece @ to_body[:, :3].T + to_body[:, 3] + offset for piece in self.pieces]
        shapes: list[dict[str, Any]] = [{"hull": cloud} for cloud in clouds]
        for each in self.primitives:
            quat, position = np.empty(4), rotation @ each.position + offset
            mujoco.mju_mat2Quat(quat, (rotation @ each.rotation).ravel())
            shapes.append({"type": each.kind, "size": each.size, "pos": position, "quat": quat})
            clouds.append(each.points @ rotation.T + offset)
        points = np.vstack(clouds)
        return shapes, np.array([points.min(axis=0), points.max(axis=0)])


def hull_from_mesh(path: Path, **options: Any) -> Hull:
    """A uniform solid. `options` are `load_mesh`'s."""
    mesh = load_mesh(path, **options)
    to_file = np.linalg.inv(mesh.transform_cad_to_mesh)
    rotation, offset = to_file[:3, :3], to_file[:3, 3]
    return Hull(
        surface=placed(mesh.surface, offset, rotation),
        mass=None,
        center_of_mass=rotation @ mesh.center_of_mass + offset,
        gyration=rotation @ mesh.inertia @ rotation.T / mesh.mass,
        up="xyz"[rotation[:, 2].argmax()],
        pieces=mesh.hulls,
        pieces_to_file=to_file,
    )
