"""Pointing a user's site at an emulator, so that nothing in it can reach a real robot."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from uwsim.errors import InputError
from uwsim.hardware.emulators.rov_controller import ACTION_LIMIT, ACTION_PULSES
from uwsim.io.atomic import atomic_path
from uwsim.settings import read_yaml
from uwsim.site.loading import FORMAT_VERSION, _beside

HEADER = "# Written by uwsim emulate. It works only while that emulator runs.\n"

# Every address and source, and what is known only of one real robot's wiring.
_CLEARED: dict[str, dict[str, Any]] = {
    "rov": {
        "sdk_path": None,
        "top_camera": None,
        "stick_range": ACTION_PULSES,
        "output_limit": ACTION_LIMIT,
        "dead_band": 0.0,
        "flipped": [],
        "compass_offset": 0.0,
        "depth_offset": 0.0,
        "depth_hold_value": 1,
        "has_imu_stream": False,
        "has_dvl": False,
        "stops_when_cut": False,
    },
    "arm": {"address": None, "scene_camera": None, "joint_zeros": None},
    "tracking": {"cameras": []},
}


def hardware_keys(own: Mapping[str, Mapping[str, Any]]) -> dict[str, dict[str, Any]]:
    return {name: keys | dict(own.get(name, {})) for name, keys in _CLEARED.items()}


def check_writable(path: Path) -> None:
    """Only what an emulator wrote is ever replaced."""
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    if path.exists() and not (path.is_file() and path.read_bytes().startswith(HEADER.encode())):
        raise InputError(f"{path} exists and no emulator wrote it; choose another name")


def write_site(path: Path, source: Path | None, changes: Mapping[str, Any]) -> None:
    """The keys of the site file `source`, if there is one, with these changes."""
    check_writable(path)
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
        entries = [plain(_beside(source.parent, key, each)) for each in entries]
        fields[key] = entries if is_list else entries[0]
    return fields


def _merged(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    fields = {key: value for key, value in old.items() if key.removesuffix("_deg") not in new}
    for key, value in new.items():
        if value is not None:
            fields[key] = _merged(old.get(key, {}), value) if isinstance(value, Mapping) else value
    return fields
