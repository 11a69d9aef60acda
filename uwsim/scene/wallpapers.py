"""What lines a pool: a built-in pattern or a user's image."""

import dataclasses
import functools
import os
import zlib
from pathlib import Path

import numpy as np

from uwsim.errors import check_choice, check_numbers
from uwsim.io.images import read_image
from uwsim.scene import wallpaper_patterns as painters

# The painter of each, and the side of one repeat in metres.
_BUILT_IN = {
    "tiles": (painters.tiles, 1.0),
    "liner": (painters.liner, 1.0),
    "mosaic": (painters.mosaic, 0.5),
    "wood": (painters.wood, 1.0),
    "brick": (painters.brick, 0.9),
    "pebbles": (painters.pebbles, 0.7),
    "sand": (painters.sand, 1.4),
    "marble": (painters.marble, 1.2),
    "checks": (painters.checks, 0.6),
    "stripes": (painters.stripes, 0.5),
    "foliage": (painters.foliage, 1.0),
    "concrete": (painters.concrete, 1.2),
}
WALLPAPER_NAMES = tuple(_BUILT_IN)
MAX_IMAGE_SIDE = 1024
_IMAGE_WIDTH = 1.0  # m.


@dataclasses.dataclass(frozen=True, eq=False)
class Wallpaper:
    """A repeating picture.

    Attributes:
        name: The built-in name or the file's path.
        texture: (H, W, 3) uint8 sRGB.
        width: Of one repeat, m.
    """

    name: str
    texture: np.ndarray
    width: float

    @property
    def tile_size(self) -> np.ndarray:
        """Width and height of one repeat, m."""
        rows, columns, _ = self.texture.shape
        return np.array([self.width, self.width * rows / columns])


def load_wallpaper(source: str | os.PathLike[str], width: float | None = None) -> Wallpaper:
    """A wallpaper by built-in name or an image's path. `width` sets the size of a repeat, m."""
    if isinstance(source, str) and source in _BUILT_IN:
        wallpaper = _paint(source)
    else:
        if not _looks_like_file(source):
            check_choice("wallpaper", source, [*WALLPAPER_NAMES, "an image's path"])
        path = Path(source).expanduser()
        wallpaper = _from_file(path, _stamp(path))
    if width is None:
        return wallpaper
    checked = check_numbers("a wallpaper's width", width, low=0.001)
    return dataclasses.replace(wallpaper, width=float(checked))


@functools.cache
def _paint(name: str) -> Wallpaper:
    painter, width = _BUILT_IN[name]
    return Wallpaper(name, painter(np.random.default_rng(zlib.crc32(name.encode()))), width)


def _stamp(path: Path) -> tuple[int, ...]:
    """What changes when a file is replaced."""
    status = path.stat() if path.is_file() else None
    return (status.st_ino, status.st_size, status.st_mtime_ns) if status else ()


@functools.lru_cache(maxsize=16)
def _from_file(path: Path, stamp: tuple[int, ...]) -> Wallpaper:
    names = f", or one of: {', '.join(WALLPAPER_NAMES)}"
    return Wallpaper(str(path), read_image(path, "wallpaper", MAX_IMAGE_SIDE, names), _IMAGE_WIDTH)


def _looks_like_file(source: object) -> bool:
    if isinstance(source, str):
        return not source.isidentifier() or Path(source).is_file()
    return isinstance(source, os.PathLike)
