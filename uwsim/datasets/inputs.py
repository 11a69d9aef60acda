"""Making sense of the objects and the camera that a user names."""

import dataclasses
import os
from pathlib import Path
from typing import Any

from uwsim.cameras.calibration_files import read_lens
from uwsim.cameras.lens import Lens
from uwsim.datasets.settings import as_tuple
from uwsim.errors import InputError, check_choice, check_whole
from uwsim.scene.mesh import Mesh
from uwsim.scene.objects import OBJECT_NAMES, POSE_OBJECT_NAMES, make_object
from uwsim.settings import field_names
from uwsim.site import Site
from uwsim.site.lab import Cameras
from uwsim.water import Water

PORTS = ("flat", "none")
_PAPERS_LENS = Lens(640, 480, 600, 600, 319.5, 239.5)


def chosen_meshes(objects: Any, site: Site | None) -> list[Mesh]:
    """By default the site's, if it lists its own, or else the paper's four."""
    if objects is None:
        objects = site.objects if site and site.objects != Site.objects else POSE_OBJECT_NAMES
    for entry in (objects := as_tuple(objects)):
        if not isinstance(entry, Mesh):
            check_choice("object", entry, [*OBJECT_NAMES, "a mesh from load_mesh"])
    return [each if isinstance(each, Mesh) else make_object(each) for each in objects]


def chosen_lens(camera: Any, port: str | None, image_size: Any, site: Site | None) -> Lens:
    """`camera` is a lens, a calibration file, or the name of one of the site's cameras."""
    size, camera = checked_size(image_size), "front" if site and camera is None else camera
    if camera is None or isinstance(camera, Lens):
        lens = camera or _PAPERS_LENS
    elif isinstance(camera, str) and camera in field_names(Cameras):
        lens = getattr(site.cameras if site else Cameras(), camera).lens
    elif isinstance(camera, str | os.PathLike):
        lens = read_lens(Path(camera).expanduser(), size)
    else:
        raise InputError(
            f"camera must be a Lens, a calibration file or a name, not {type(camera).__name__}"
        )
    if port is not None:
        check_choice("port", port, PORTS)
        index = Water.refractive_index if port == "flat" else 1.0
        lens = dataclasses.replace(lens, port_index=index)
    return lens if size is None else lens.cropped_to(size[1], size[0])


def checked_size(image_size: Any) -> tuple[int, int] | None:
    """(height, width), as the envs take it. One number is a square's side."""
    if image_size is None:
        return None
    sides = as_tuple(image_size)
    if len(sides) not in (1, 2):
        raise InputError(f"image_size must be a height and a width, not {image_size!r}")
    return check_whole("image_size", sides[0], 16), check_whole("image_size", sides[-1], 16)
