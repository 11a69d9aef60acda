"""The material and texture files that a mesh file names."""

import io
import urllib.parse
import warnings
from pathlib import Path

import numpy as np
from PIL import Image

MAX_TEXTURE_SIDE = 4096


def find_companion(owner: Path, name: str) -> Path | None:
    """The file that `owner` names, even by a path or in a case that only suited its author."""
    for spelling in (name, urllib.parse.unquote(name)):
        named = owner.parent / spelling.strip().strip('"').replace("\\", "/")
        for folder in (named.parent, owner.parent, owner.parent / "textures"):
            if (folder / named.name).is_file():
                return folder / named.name
            for file in sorted(folder.glob("*")):
                if file.name.casefold() == named.name.casefold() and file.is_file():
                    return file
    return None


def warn_unusable(owner: Path, name: str) -> None:
    warnings.warn(
        f"{owner.name}: {name!r} is missing or unreadable, so a plain colour is used",
        stacklevel=1,
    )


def read_texture(owner: Path, name: str, data: bytes | None = None) -> np.ndarray | None:
    """The image that `owner` names or holds as `data`, or None with a warning."""
    source = find_companion(owner, name) if data is None else io.BytesIO(data)
    try:
        if source is not None:
            with Image.open(source) as image:
                return texture_pixels(image)
    except OSError:
        pass
    warn_unusable(owner, name)
    return None


def texture_pixels(image: Image.Image) -> np.ndarray:
    if image.mode.startswith("I"):  # Pillow clips 16-bit grey where it should scale.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    image = image.convert("RGBA").convert("RGB")  # Direct, a see-through palette draws a warning.
    image.thumbnail((MAX_TEXTURE_SIDE, MAX_TEXTURE_SIDE))
    return np.array(image)
