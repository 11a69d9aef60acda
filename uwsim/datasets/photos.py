"""The user's own photographs, as backgrounds."""

import os
import warnings
import zlib
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from pathlib import Path

import cv2
import numpy as np

from uwsim.errors import InputError
from uwsim.io.images import read_image
from uwsim.srgb import to_linear

SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp")
_MOST_TRIED = 20
_SAMPLE_BYTES = 16384
_LEAST_CROP = 0.6  # Of the largest that fits, along each side.


def find_photos(sources: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """Files, and the images at any depth in folders, in an order that is the same everywhere."""
    photos = []
    for source in sources:
        path = Path(source).expanduser().absolute()
        if not path.exists():
            raise InputError(f"there is no background {str(source)!r}; give an image or a folder")
        inside = [each.relative_to(path) for each in path.rglob("*")] if path.is_dir() else []
        # Macs and thumbnailers leave hidden files that only look like images.
        shown = [each for each in inside if not any(part[0] == "." for part in each.parts)]
        found = sorted(path / each for each in shown if each.suffix.lower() in SUFFIXES)
        if path.is_dir() and not found:
            raise InputError(f"{source} holds no images that end in {', '.join(SUFFIXES)}")
        photos += found or [path]
    return photos


def fingerprint(photo: Path) -> bytes:
    """A sample of it, as reading every photo whole could take longer than the set."""
    with photo.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(size // 2 - _SAMPLE_BYTES // 2, 0))
        return b"%d %d," % (size, zlib.crc32(file.read(_SAMPLE_BYTES)))


def read_photo(photos: Sequence[Path], own: range, first: int, max_side: int) -> np.ndarray:
    """The `first` of one's `own`. One damaged file should not end a long run, so failing that the
    next that can be read, and in the end one of the others.
    """
    errors = []
    order = chain(own[first:], own[:first], range(own.start), range(own.stop, len(photos)))
    for index in islice(order, _MOST_TRIED):
        try:
            photo = read_image(photos[index], "background", max_side)
        except InputError as error:
            errors.append(error)
            continue
        for skipped in errors:
            warnings.warn(f"skipped: {skipped}", stacklevel=1)
        return photo
    raise errors[0]


def random_crop(rng: np.random.Generator, photo: np.ndarray, width: int, height: int) -> np.ndarray:
    scale = min(photo.shape[0] / height, photo.shape[1] / width) * rng.uniform(_LEAST_CROP, 1)
    rows, columns = max(round(height * scale), 1), max(round(width * scale), 1)
    top, left = rng.integers(np.subtract(photo.shape[:2], (rows, columns)) + 1)
    crop = cv2.resize(photo[top : top + rows, left : left + columns], (width, height))
    return cv2.flip(crop, 1) if rng.random() < 0.5 else crop


def mean_color(photo: np.ndarray) -> np.ndarray:
    """In linear light."""
    return to_linear(photo[::16, ::16].mean(axis=(0, 1)) / 255)


def in_front_of(photo: np.ndarray, rgb: np.ndarray, is_drawn: np.ndarray) -> np.ndarray:
    """Edges are softened on the inside only, so that no halo gives an object away."""
    if photo.shape != rgb.shape:
        raise InputError(f"the view's photo is {photo.shape}, but the picture is {rgb.shape}")
    cover = is_drawn.astype(np.float32)
    cover *= cv2.GaussianBlur(cover, (3, 3), 0.55)
    return cv2.blendLinear(rgb, photo, cover, 1 - cover)
