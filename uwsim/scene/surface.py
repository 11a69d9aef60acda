"""What the renderer draws."""

import dataclasses

import numpy as np


@dataclasses.dataclass(frozen=True, eq=False)
class Surface:
    """Triangles and their look. The albedo is the product of `colors` and `texture`.

    Attributes:
        vertices: (V, 3), m.
        faces: (F, 3) vertex indices, anticlockwise seen from outside.
        normals: (V, 3) unit vectors. A sharp edge needs a vertex for each side.
        colors: (V, 3) or (3,), sRGB in 0..1.
        uv: (V, 2) texture coordinates from the image's top left; they repeat outside 0..1.
        texture: (H, W, 3) uint8 sRGB.
        specular: Strength of highlights, 0..1.
        shininess: Tightness of highlights, 0..1, as in MuJoCo.
        two_sided: Whether faces show from behind, as an open surface needs.
    """

    vertices: np.ndarray
    faces: np.ndarray
    normals: np.ndarray
    colors: np.ndarray = dataclasses.field(default_factory=lambda: np.ones(3))
    uv: np.ndarray | None = None
    texture: np.ndarray | None = None
    specular: float = 0.2
    shininess: float = 0.3
    two_sided: bool = False
