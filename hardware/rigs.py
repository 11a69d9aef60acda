"""What differs between the two real robots, from the site file to each driver's arguments."""

import dataclasses
import itertools
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from uwsim.errors import InputError, require_extra
from uwsim.hardware.bravo.protocol import UDP_PORT
from uwsim.hardware.device.mailbox import PICTURE, Mailbox
from uwsim.site import Site
from uwsim.site.real_arm import udp_address
from uwsim.vehicles.bravo_settings import Arm


class Rig(NamedTuple):
    robot: str  # "rov" or "arm".
    name: str  # It tells this one from others.
    driver: str  # "module:name".
    settings: dict[str, Any]  # The driver's arguments.
    sources: dict[str, Any]  # By camera: an OpenCV source, or a mailbox.
    python: str | None = None  # For a driver that runs without uwsim.
    fix: Mailbox | None = None  # For the tracker, if there is one.
    is_unattended: bool = False


def rov_sensors(site: Site) -> list[str]:
    rov = site.hardware.rov
    imu, dvl = ["gyro", "accelerometer"] * rov.has_imu_stream, ["dvl", "altitude"] * rov.has_dvl
    return ["compass", "attitude", "pressure", *imu, *dvl]


def arm_sensors(site: Site) -> list[str]:
    wrist = ["wrist_force", "wrist_torque"] * site.hardware.arm.has_force_sensor
    return ["joint_positions", "joint_velocities", "jaw", *wrist]


def rov_rig(
    site: Site, cameras: Sequence[str], is_unattended: bool = False, is_checked: bool = True
) -> Rig:
    """Until `is_checked`, signs and offsets are not relied on: no pitch is set, nor a fence."""
    rov, frames, fix = site.hardware.rov, Mailbox(PICTURE), Mailbox()
    # The front camera always runs: when the link is cut, an SDK may repeat its last status.
    sources: dict[str, Any] = {"front": frames}
    if "top" in cameras:
        sources["top"] = _source(rov.top_camera, "rov.top_camera")
    has_tracking = bool(site.hardware.tracking.cameras)
    if has_tracking and is_checked and rov.compass_offset is None:
        raise InputError("tracking needs hardware.rov.compass_offset, which uwsim check measures")
    if rov.min_depth >= (max_depth := rov.max_depth or site.surface_height):
        raise InputError(f"hardware.rov.min_depth leaves no room above {max_depth:g} m of depth")
    (stern, right, _), (bow, left, _) = site.vehicle.bounds
    bow = max(bow, site.vehicle.claw.position[0]) if site.vehicle.claw else bow
    limits = {
        "fence": fence_of(site).tolist(),
        "outline": np.array(list(itertools.product((stern, bow), (right, left)))).tolist(),
        "fix": fix if is_checked else Mailbox(),
        "twist": Mailbox(),
        "is_unattended": is_unattended,
    }
    settings = {
        "settings": dataclasses.asdict(rov) | {"max_depth": max_depth},
        "frames": frames,
        "pitch": site.rov.autopilot.pitch if is_checked else None,
        "floor_depth": site.surface_height,
        "limits": limits,
    }
    driver, python = (
        "uwsim.hardware.device.qysea_driver:QyseaDriver",
        rov.sdk_python or sys.executable,
    )
    fixes = fix if has_tracking else None
    name = f"the SDK in {rov.sdk_path and Path(rov.sdk_path).resolve()}"
    return Rig("rov", name, driver, settings, sources, python, fixes, is_unattended)


def fence_of(site: Site) -> np.ndarray:
    """(2, 2) the least and greatest x and y that any part of the hull may reach."""
    rov = site.hardware.rov
    corners = np.array(rov.workspace or site.make_place().bounds)
    return corners + rov.wall_margin * np.array([[1], [-1]])


def arm_rig(site: Site, cameras: Sequence[str]) -> Rig:
    require_extra("hardware", "cobs", "serial")
    from uwsim.hardware.bravo.moves import obstacle_boxes

    arm = site.hardware.arm
    if arm.address is None:
        raise InputError(
            "the arm has no default address; set hardware.arm.address in a site file, "
            "or pass emulate=True"
        )
    sources = {name: _source(arm.scene_camera, "arm.scene_camera") for name in cameras}
    settings = {"model": site.arm, "settings": arm, "boxes": obstacle_boxes(site)}
    name = (udp := udp_address(arm.address)) and (udp[0], udp[1] or UDP_PORT)
    return Rig(
        "arm",
        str(name or Path(arm.address).resolve()),
        "uwsim.hardware.bravo.driver:BravoDriver",
        settings,
        sources,
    )


def has_own_home(site: Site) -> bool:
    """A home that someone gave is another object than the default, even if it equals it."""
    return site.arm.home is not Arm.home


def _source(source: Any, key: str) -> Any:
    if source is None:
        raise InputError(
            f"this task needs a camera: set hardware.{key} in a site file to its number or URL, "
            'or use obs_mode="sensors"'
        )
    return source
