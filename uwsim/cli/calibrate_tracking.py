"""`uwsim calibrate tracking`."""

import contextlib
import dataclasses
import itertools
import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

from uwsim.errors import InputError, require_extra

if TYPE_CHECKING:
    from uwsim.site.tracking import FixedCamera

_FRAMES, _FRAME_TIME = 30, 5.0  # In a snapshot, and s to wait for each.
_APART = 0.3  # m.


@dataclasses.dataclass(frozen=True)
class CalibrateTracking:
    """Find where the tracking cameras are, from the pixels of the pool's corners.

    For a camera with no `pixels` in the site file yet, it saves a snapshot to read them from.
    """

    site: Path
    """The site file."""
    json: bool = False
    """Print the result as one JSON object."""

    def run(self) -> dict[str, Any]:
        require_extra("hardware", "ruamel", "ruamel.yaml")
        from uwsim.hardware.tracking.survey import survey
        from uwsim.site import load_site
        from uwsim.site.writing import update_site_file

        path = self.site.expanduser()
        site = load_site(path)
        if not (cameras := site.hardware.tracking.cameras):
            raise InputError(f"{path} has no hardware.tracking.cameras; see docs/tracking.md")
        surveys = {name: survey(site, name) for name, each in cameras.items() if each.pixels}
        poses = {name: _pose(each.camera) for name, each in surveys.items() if not each.fault}
        snapshots = {
            name: str(_snapshot(name, camera, path.with_name(f"{name}-view.png")))
            for name, camera in cameras.items()
            if not camera.pixels
        }
        if poses:
            update_site_file(path, {"hardware": {"tracking": {"cameras": poses}}})
        return {
            "success": len(poses) == len(cameras),
            "poses": poses,
            "misses_m": {name: each.misses for name, each in surveys.items()},
            "doubts_m": {name: surveys[name].doubt for name in poses},
            "faults": {name: each.fault for name, each in surveys.items() if each.fault},
            "snapshots": snapshots,
        }

    def summary(self, result: dict[str, Any]) -> str:
        lines, poses = [], result["poses"]
        for name, misses in result["misses_m"].items():
            if name in poses:
                where = "x, y, z = {:.2f}, {:.2f}, {:.2f} m".format(*poses[name]["position"])
                doubt = 100 * result["doubts_m"][name]
                lines.append(f"{name} is at {where}. Its rays are good to about {doubt:.1f} cm.")
            else:
                lines.append(f"{name} is unchanged, as {result['faults'][name]}.")
            each = ", ".join(f"{mark} {100 * miss:.1f}" for mark, miss in misses.items())
            lines += [f"  Misses, cm: {each}"] * bool(misses)
        lines += [
            f"Note: {a} and {b} come out at one place; check the names of their corners."
            for a, b in itertools.combinations(poses, 2)
            if math.dist(poses[a]["position"], poses[b]["position"]) < _APART
        ]
        if poses:
            lines.append(f"Wrote {', '.join(poses)} to {self.site}. Check that each is there.")
        if result["snapshots"]:
            lines += [
                f"Saved {', '.join(result['snapshots'].values())}.",
                "Under each camera in the site file, give the column and row of six corners",
                "or more, as in `pixels: {rim_ne: [315, 31]}`, and run this again. Their names",
                "are rim_, water_ or floor_, then ne, nw, sw or se. East is along the pool.",
            ]
        return "\n".join(lines)


def _pose(camera: FixedCamera) -> dict[str, Any]:
    angles = {key: getattr(camera, key) for key in ("heading", "tilt", "roll")}
    degrees = {f"{key}_deg": round(math.degrees(each), 3) for key, each in angles.items()}
    return {"position": [round(each, 4) for each in camera.position or ()], **degrees}


def _snapshot(name: str, camera: FixedCamera, path: Path) -> Path:
    """The mean of some frames, so that ripples blur a point instead of moving it."""
    import numpy as np
    from PIL import Image

    from uwsim.hardware.device.parent import Fault
    from uwsim.hardware.errors import DeviceError
    from uwsim.hardware.tracking.service import as_rgb, open_camera
    from uwsim.io.atomic import atomic_path

    try:
        capture = open_camera(name, camera)
    except Fault as error:
        raise DeviceError(str(error)) from None
    with contextlib.closing(capture):
        frames = itertools.islice(iter(lambda: capture.next(_FRAME_TIME), None), _FRAMES)
        pictures = [as_rgb(name, camera, frame.value) for frame in frames]
    if not pictures:
        raise DeviceError(f"the tracking camera {name} gives no pictures")
    with atomic_path(path) as partial:
        Image.fromarray(np.mean(pictures, axis=0).round().astype(np.uint8)).save(partial, "PNG")
    return path
