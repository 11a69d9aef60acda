"""Pointing a user's site at an emulator, so that nothing in it can reach a real robot."""

import dataclasses
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from uwsim.errors import InputError
from uwsim.io.atomic import atomic_path
from uwsim.settings import read_yaml
from uwsim.site.hardware import Hardware
from uwsim.site.loading import FORMAT_VERSION, beside

HEADER = "# Written by uwsim emulate. It works only while that emulator runs.\n"

# Every address and source, and what is known only of one real robot's wiring.
_RESET = {
    "rov": "sdk_path top_camera stick_range output_limit dead_band flipped compass_offset "
    "depth_offset depth_hold_value depth_key battery_key status_jitters inits_camera "
    "has_imu_stream has_dvl stops_when_cut",
    "arm": "address scene_camera joint_zeros flipped wrapping jaw_range has_force_sensor",
    "tracking": "cameras",
}


def hardware_keys(own: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """Those keys at their defaults, and then the emulator's `own`."""
    defaults = dataclasses.asdict(Hardware())
    sections = {
        name: {key: defaults[name][key] for key in keys.split()} | dict(own.get(name, {}))
        for name, keys in _RESET.items()
    }
    return {"is_emulated": True, **sections}


def check_writable(path: Path, source: Path | None) -> None:
    """Only what an emulator wrote is ever replaced, and not if it is the site `source`."""
    if source and path.resolve() == source.resolve():
        raise InputError(f"{path} is the site that is being emulated; choose another name")
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    if path.exists() and not (path.is_file() and path.read_bytes().startswith(HEADER.encode())):
        raise InputError(f"{path} exists and no emulator wrote it; choose another name")


def write_site(path: Path, source: Path | None, changes: Mapping[str, Any]) -> None:
    """The keys of the site file `source`, if there is one, with these changes."""
    check_writable(path, source)
    fields = {"version": FORMAT_VERSION} | (_with_full_paths(source) if source else {})
    text = yaml.safe_dump(_merged(fields, changes), sort_keys=False, default_flow_style=None)
    with atomic_path(path) as partial:
        partial.write_text(HEADER + text, "utf-8")


def _with_full_paths(source: Path) -> dict[str, Any]:
    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: plain(each) for key, each in value.items()}
        return os.fspath(value) if isinstance(value, Path) else value

    fields = dict(read_yaml(source))
    for key in {"background", "objects", "vehicle"} & fields.keys():
        is_list = isinstance(fields[key], list)
        entries = fields[key] if is_list else [fields[key]]
        entries = [plain(beside(source.parent, key, each)) for each in entries]
        fields[key] = entries if is_list else entries[0]
    return fields


def _merged(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    """None takes a key away. New cameras replace all of the old."""
    fields = {key: each for key, each in old.items() if key.removesuffix("_deg") not in new}
    for key, value in new.items():
        if isinstance(value, Mapping) and key != "cameras":
            fields[key] = _merged(old.get(key, {}), value)
        elif value is not None:
            fields[key] = value
    return fields
