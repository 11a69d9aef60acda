"""From a calibration file to its one lens."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from PIL import Image

from uwsim.cameras.calibration_files.entries import Entry, find_entries
from uwsim.cameras.calibration_files.meaning import calibration_of
from uwsim.cameras.calibration_files.sizes import lens_of
from uwsim.cameras.calibration_files.syntax import read_documents
from uwsim.cameras.lens import Lens
from uwsim.errors import InputError

_SITE_KEYS = {"place", "pool", "water", "vehicle", "rov", "arm", "cameras", "objects", "hardware"}
_SITE_ADVICE = "give it as --site FILE, and name one of its cameras with --camera NAME"


def read_lens(path: Path, size: tuple[int, int] | None = None) -> Lens:
    """`size`, (height, width), serves for a file that does not state its own."""
    try:
        first, *others = _entries(path)
        calibration, is_bop = calibration_of(first), "camk" in first.keys
        for other in others:
            if calibration_of(other) != calibration:
                mend = "give the set's camera.json, or " * is_bop + "keep one in a copy of the file"
                raise InputError(f"it holds different cameras ({first.name}; {other.name}); {mend}")
        if is_bop and calibration.size is None:
            calibration = calibration._replace(size=next(_bop_sizes(path.absolute()), None))
        return lens_of(calibration, size)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _entries(path: Path) -> list[Entry]:
    documents = [each for each in read_documents(path) if each]
    if not documents:
        raise InputError("it is empty; save the calibration again")
    top = documents[0] if isinstance(documents[0], dict) else {}
    if "uwsim" in top and "camera" in top:
        documents = [top["camera"]]
    elif _has_mounted_lenses(top.get("cameras")):
        raise InputError(f"it is a site file; {_SITE_ADVICE}")
    if entries := find_entries(documents):
        return entries
    if top.keys() & _SITE_KEYS:
        raise InputError(f"it holds no camera matrix; if it is a site file, {_SITE_ADVICE}")
    raise InputError(
        "it holds no camera_matrix, K, mtx, cam_K, intrinsics, or fx, fy, cx and cy; "
        "give the file that the calibration wrote"
    )


def _has_mounted_lenses(cameras: Any) -> bool:
    mounts = cameras.values() if isinstance(cameras, dict) else ()
    return any(isinstance(mount, dict) and "lens" in mount for mount in mounts)


def _bop_sizes(path: Path) -> Iterator[tuple[int, int]]:
    """A scene's pictures come first, as the set's camera.json may be another sensor's."""
    sensor = path.stem.removeprefix("scene_camera") if path.stem.startswith("scene_camera") else ""
    for folder in (f"rgb{sensor}", f"gray{sensor}", sensor.lstrip("_") or "depth"):
        for picture in sorted((path.parent / folder).glob("[0-9]*"))[:1]:
            try:
                with Image.open(picture) as image:
                    yield image.height, image.width
            except OSError:
                continue
    for parent in path.parents[:3]:
        camera = parent / f"camera{sensor}.json"
        try:
            size = calibration_of(_entries(camera)[0]).size
        except InputError:
            continue
        if size:
            yield size
