"""A vehicle file as a `VehicleModel`."""

import dataclasses
import os
from pathlib import Path
from typing import Any

import numpy as np

from uwsim.errors import InputError
from uwsim.scene.shapes import placed
from uwsim.scene.surface import Surface
from uwsim.settings import read_yaml
from uwsim.vehicles.custom import figures, fittings, flight
from uwsim.vehicles.custom.coordinates import Coordinates
from uwsim.vehicles.custom.hull import Hull, hull_from_mesh
from uwsim.vehicles.custom.mjcf import hull_from_mjcf
from uwsim.vehicles.custom.section import Section, blaming
from uwsim.vehicles.model import VehicleModel

FORMAT_VERSION = 1
_MESH_OPTIONS = ("units", "size", "max_hulls")
_KEYS = (
    *("version", "name", "mesh", "mjcf", *_MESH_OPTIONS, "forward", "up", "frame"),
    *("mass", "center_of_mass", "inertia", *figures.HYDRO_KEYS),
    *("thrusters", "thruster_defaults", "autopilot", "cameras"),
    *("lamps", "lamp_beam_angle", "lamp_beam_angle_deg", "tether_point", "claw", "arm"),
)
_MAX_HULLS = 8


@dataclasses.dataclass(frozen=True)
class _Look:
    """Unlike a closure, it can be pickled."""

    surface: Surface

    def __call__(self) -> Surface:
        return self.surface


def read_vehicle(path: Path) -> VehicleModel:
    fields = read_yaml(path)
    with blaming(path):
        if fields is None:
            raise InputError("the file is empty")
        # The version comes first, as another one may have other keys.
        version = fields.get("version") if isinstance(fields, dict) else None
        if version is not None and str(version) != str(FORMAT_VERSION):
            raise InputError(
                f"this uwsim reads vehicle files of version {FORMAT_VERSION}, not {version}"
            )
        return _vehicle(Section(fields, "", _KEYS), path)


def _vehicle(file: Section, path: Path) -> VehicleModel:
    hull = _hull(file, path.parent)
    frame = Coordinates(file, hull)
    figures.check_size(file, frame)
    thrusters = fittings.read_thrusters(file, hull, frame)
    autopilot = flight.read_autopilot(file, thrusters, frame.extents.max())
    mass = figures.read_mass(file, hull, frame, autopilot.density)
    lamp_positions, lamp_directions = fittings.read_lamps(file, frame)
    stern = np.r_[frame.box[0, 0], frame.box[:, 1].mean(), 0]
    arm = fittings.read_arm(file, frame)
    vehicle = VehicleModel(
        name=str(file.fields.get("name", path.stem)),
        mass=mass,
        center_of_mass=np.zeros(3),
        inertia=figures.read_inertia(file, hull, frame, mass),
        hydro=figures.read_hydro(file, frame, mass, autopilot.density),
        thrusters=thrusters,
        contacts=(),
        bounds=frame.box,
        look=_Look(placed(hull.surface, frame.origin, frame.hull_to_body)),
        autopilot=autopilot,
        cameras=fittings.read_cameras(file, frame, arm),
        lamp_positions=lamp_positions,
        lamp_directions=lamp_directions,
        lamp_beam_angle=fittings.read_beam_angle(file),
        tether_point=frame.position(file, "tether_point", stern),
        claw=fittings.read_claw(file, frame, autopilot.pitch),
        arm=arm,
    )
    flight.check_trim(vehicle)

    # Cutting a mesh into convex pieces can take a minute, so it waits until all else is right.
    contacts, bounds = hull.contacts(frame.origin, frame.hull_to_body)
    vehicle = dataclasses.replace(vehicle, contacts=tuple(contacts), bounds=bounds)
    vehicle = dataclasses.replace(vehicle, hydro=figures.with_estimates(vehicle))
    autopilot = flight.tuned(vehicle, given=file.fields.get("autopilot", {}))
    return dataclasses.replace(vehicle, autopilot=autopilot)


def _hull(file: Section, folder: Path) -> Hull:
    for name in ("mesh", *_MESH_OPTIONS):
        file.refuse_both(name, "mjcf")
    key = "mjcf" if "mjcf" in file else "mesh"
    file.require(key, "the path of the hull's mesh, or mjcf with that of an MJCF file")
    if not isinstance(file.fields[key], str):
        raise InputError(f"{key} must be a file's path, not {file.fields[key]!r}")
    path = folder / os.path.expanduser(file.fields[key].replace("\\", "/"))  # noqa: PTH111
    options: dict[str, Any] = {name: file.fields[name] for name in _MESH_OPTIONS if name in file}
    with blaming(key):
        if not os.path.isfile(path):  # noqa: PTH113 (Path's own raises on a name too long)
            raise InputError(f"there is no file {path}; paths count from this file's folder")
        if key == "mjcf":
            return hull_from_mjcf(path)
        return hull_from_mesh(path, **{"max_hulls": _MAX_HULLS} | options)
