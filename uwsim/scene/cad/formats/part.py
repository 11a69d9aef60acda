"""What every reader returns, and the checks that they share."""

import dataclasses

import numpy as np

from uwsim.errors import InputError

MAX_TRIANGLES = 5_000_000
PLAIN_COLOR = (0.7, 0.7, 0.7)


@dataclasses.dataclass(frozen=True, eq=False)
class Part:
    """Triangles of one material, in the file's units and axes.

    Attributes:
        vertices: (V, 3).
        faces: (F, 3).
        colors: (V, 3) or (3,), sRGB in 0..1, if the file gives any.
        uv: (V, 2) from the texture's bottom left, as most formats have it.
        texture: (H, W, 3) uint8. It is ignored without `uv`.
    """

    vertices: np.ndarray
    faces: np.ndarray
    colors: np.ndarray | None = None
    uv: np.ndarray | None = None
    texture: np.ndarray | None = None

    def moved(self, transform: np.ndarray) -> Part:
        """This part under a 4x4 transform, still facing outwards if that mirrors it."""
        linear = np.asarray(transform[:3, :3], float)
        return dataclasses.replace(
            self,
            vertices=self.vertices @ linear.T + transform[:3, 3],
            faces=self.faces[:, ::-1] if np.linalg.det(linear) < 0 else self.faces,
        )


@dataclasses.dataclass(frozen=True, eq=False)
class Model:
    """A file's parts, with its unit in metres and its up axis where it states them."""

    parts: list[Part]
    meters_per_unit: float | None = None
    up: str = "z"


def unindexed(corners: np.ndarray, **look: np.ndarray | None) -> Part:
    """A part from the three corners of each triangle in turn."""
    vertices = corners.reshape(-1, 3)
    return Part(vertices, np.arange(len(vertices)).reshape(-1, 3), **look)


def place(instances: list[tuple[Part, np.ndarray]]) -> list[Part]:
    """Parts moved by their 4x4 transforms, unless the copies come to too many triangles."""
    check_triangle_count(sum(len(part.faces) for part, _ in instances))
    return [part.moved(transform) for part, transform in instances]


def check_triangle_count(count: int) -> None:
    if count > MAX_TRIANGLES:
        raise InputError(
            f"it has {count:,} triangles, past the limit of {MAX_TRIANGLES:,}; "
            "decimate it or export it more coarsely"
        )


def check_indices(indices: np.ndarray, count: int) -> None:
    if indices.size and not 0 <= indices.min() <= indices.max() < count:
        raise damaged("a face uses a vertex that is not in the file")


def damaged(cause: str) -> InputError:
    return InputError(f"the file is truncated or damaged ({cause}); copy or export it again")


def parse_numbers(text: bytes, dtype: type = float) -> np.ndarray:
    """Numbers between spaces. Some exporters follow the locale and write decimal commas."""
    try:
        return np.fromstring(text.strip().replace(b",", b"."), dtype, sep=" ")
    except ValueError:
        raise damaged("other text where numbers belong") from None
