"""A picture and its labels, whether it was just drawn or read from a BOP folder."""

import dataclasses
from typing import Any

import numpy as np

from uwsim.cameras.lens import Lens
from uwsim.render.silhouettes import Box

LEAST_VISIBLE_FRACTION = 0.1  # BOP's, for an object to be a target.


@dataclasses.dataclass(frozen=True, eq=False)
class Label:
    """One object in one picture.

    Attributes:
        obj_id, name: Of its model.
        instance: Tells it from the others, in every picture of one scene.
        cad_to_camera: (4, 4), from the CAD file's own frame to OpenCV's camera axes, m. None after
            an augmenter has warped the picture in a way that no camera could.
        mask, visible_mask: (H, W) bool: as if nothing hid it, and as it is seen.
        box: Of the visible mask.
        whole_box, whole_pixels: As if nothing hid it, and with what lies outside the frame.
        visible_fraction: Of those pixels.
        transmission: The share of its light that arrives unscattered, in the clearest channel.
    """

    obj_id: int
    name: str
    instance: int
    cad_to_camera: np.ndarray | None
    mask: np.ndarray
    visible_mask: np.ndarray
    box: Box
    whole_box: Box
    whole_pixels: int
    visible_fraction: float
    transmission: float

    @property
    def is_target(self) -> bool:
        """Whether enough of it shows for a detector to be asked to find it."""
        return self.visible_fraction >= LEAST_VISIBLE_FRACTION


@dataclasses.dataclass(frozen=True, eq=False)
class Sample:
    """Every object that has a visible pixel has a label.

    Attributes:
        rgb: (H, W, 3) uint8 sRGB.
        depth: (H, W) float32, metres along the optical axis; 0 where there is nothing.
        lens, skew: What projects the poses into the picture. Only an augmenter brings skew.
        camera_to_world: (4, 4).
        conditions: The place, the water and its attenuation, and how many objects were lost in it.
        clean: The same picture with no water and no noise, if it was asked for.
    """

    rgb: np.ndarray
    depth: np.ndarray
    labels: tuple[Label, ...]
    lens: Lens
    camera_to_world: np.ndarray
    conditions: dict[str, Any]
    clean: np.ndarray | None = None
    skew: float = 0.0

    @property
    def camera_matrix(self) -> np.ndarray:
        """OpenCV's. It is the whole calibration only if `lens.is_pinhole`."""
        matrix = self.lens.matrix
        matrix[0, 1] = self.skew
        return matrix
