"""A site from its layers: a task's defaults, a YAML file, and keyword arguments."""

import contextlib
import dataclasses
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from uwsim.errors import InputError
from uwsim.scene.wallpapers import WALLPAPER_NAMES
from uwsim.settings import read_yaml, updated
from uwsim.site.lab import Site, check_water_level, listed, refitted
from uwsim.vehicles.fifish import FIFISH
from uwsim.vehicles.registry import VEHICLE_NAMES, load_vehicle
from uwsim.water import Water

FORMAT_VERSION = 1


def load_site(
    site: Site | str | os.PathLike[str] | None = None,
    defaults: Mapping[str, Any] | None = None,
    /,
    **overrides: Any,
) -> Site:
    """A site from a YAML file, or the default one, with any of its fields replaced.

    `defaults` are a task's, for the keys that neither gives. A whole `Site` takes none.
    """
    if isinstance(site, Site):
        vehicle = load_vehicle(overrides.pop("vehicle", site.vehicle))
        fittings = refitted(site, site.vehicle, vehicle)
        return _changed(dataclasses.replace(site, vehicle=vehicle, **fittings), overrides)
    if not isinstance(site, str | os.PathLike | None):
        raise InputError(f"site must be a Site or a YAML file's path, not {site!r}")
    path = None if site is None else Path(site).expanduser()
    fields, defaults = {} if path is None else _read_fields(path), dict(defaults or {})
    if {"pool", "background"} & {*fields, *overrides}:  # Who describes a pool means to use it.
        defaults["place"] = "pool"
    if any(
        map(_poses_scene_camera, (fields, overrides))
    ):  # Half of each pose would aim at nothing.
        defaults.pop("cameras", None)
    # The vehicle comes first, as the other keys adjust it.
    vehicles = [each.pop("vehicle") for each in (defaults, fields, overrides) if "vehicle" in each]
    base = result = _changed(Site(vehicle=vehicles[-1] if vehicles else FIFISH), defaults)
    for changes, source in ((fields, path), (overrides, None)):
        if changes.get("randomize") is True:
            changes["randomize"] = base.randomize
        with _naming(source):
            result = _changed(result, changes)
    return result


def _poses_scene_camera(changes: Mapping[str, Any]) -> bool:
    cameras = changes.get("cameras")
    scene = cameras.get("scene") if isinstance(cameras, Mapping) else None
    return isinstance(scene, Mapping) and "position" in scene


def _changed(site: Site, changes: Any) -> Site:
    result = updated(site, changes, "site")
    if not isinstance(changes.get("water"), Water) or changes["water"] != site.water:
        check_water_level(result, changes.get("water"))
    return result


@contextlib.contextmanager
def _naming(path: Path | None) -> Iterator[None]:
    """Say which file a mistake is in."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}" if path else str(error)) from None


def _read_fields(path: Path) -> dict[str, Any]:
    fields = read_yaml(path)
    with _naming(path):
        if not isinstance(fields, dict):
            raise InputError("expected lines of `key: value`" if fields else "the file is empty")
        version = fields.pop("version", FORMAT_VERSION)
        if str(version) != str(FORMAT_VERSION):
            raise InputError(
                f"this uwsim reads site files of version {FORMAT_VERSION}, not {version}"
            )
        for key in {"background", "objects"} & fields.keys():
            fields[key] = [beside(path.parent, key, each) for each in listed(key, fields[key])]
        _locate_hardware(path.parent, fields.get("hardware"))
        if "vehicle" in fields:
            fields["vehicle"] = load_vehicle(beside(path.parent, "vehicle", fields["vehicle"]))
    return fields


def beside(folder: Path, key: str, entry: Any) -> Any:
    """Paths in a file count from its own folder."""

    if key == "objects":
        has_path = isinstance(entry, dict) and "mesh" in entry
        return entry | {"mesh": _located(folder, entry["mesh"])} if has_path else entry
    is_name = entry in (*WALLPAPER_NAMES, *VEHICLE_NAMES) or str(entry).isidentifier()
    return entry if is_name else _located(folder, entry)


def _locate_hardware(folder: Path, hardware: Any) -> None:
    rov = hardware.get("rov") if isinstance(hardware, dict) else None
    if not isinstance(rov, dict):
        return
    for key, path in rov.items():
        # A bare name such as python3.10 is a command, which the system finds.
        if isinstance(path, str) and (key == "sdk_path" or (key == "sdk_python" and "/" in path)):
            rov[key] = str(_located(folder, path).absolute())


def _located(folder: Path, path: Any) -> Path:
    return folder / Path(str(path).replace("\\", "/")).expanduser()
