"""What a BOP folder's JSON files say, in SI units and with boxes as `Label` has them."""

import contextlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from uwsim.datasets.formats.bop_models import MM
from uwsim.errors import InputError, check_numbers, check_whole
from uwsim.frames import rigid
from uwsim.render.silhouettes import Box
from uwsim.scene.symmetry import Symmetries

_ID = re.compile(r"[0-9]{1,18}")
_ROTATION_SLACK = 0.05  # Published rotations are up to 0.01 from orthonormal.


class Scene(NamedTuple):
    """`sensor` ends the names of its files and folders, in a set with several cameras."""

    folder: Path
    split: str
    scene_id: int
    sensor: str

    def path(self, name: str, suffix: str = "") -> Path:
        return self.folder / f"{name}{self.sensor}{suffix}"


class Pose(NamedTuple):
    """One object in one picture, seen or not. Its fields are `Label`'s, or None if not stated."""

    obj_id: int
    cad_to_camera: np.ndarray
    instance: int
    transmission: float = 1.0
    visible_fraction: float | None = None
    box: Box | None = None
    whole_box: Box | None = None
    whole_pixels: int | None = None


class BopImage(NamedTuple):
    """All that is known of a picture without opening it.

    Attributes:
        camera_to_world: The identity if it is not stated.
        depth_unit: Of the depth map's numbers, m.
        poses: In the order of `scene_gt.json`.
    """

    split: str
    scene_id: int
    im_id: int
    camera_matrix: np.ndarray
    camera_to_world: np.ndarray
    depth_unit: float
    poses: tuple[Pose, ...]
    conditions: dict[str, Any]


class Target(NamedTuple):
    """How many of an object an estimator is asked to find in a picture."""

    split: str
    scene_id: int
    im_id: int
    obj_id: int
    inst_count: int


class ModelInfo(NamedTuple):
    name: str
    diameter: float | None  # m.
    symmetries: Symmetries


def id_of(text: str) -> int | None:
    return int(text) if _ID.fullmatch(text) else None


def read_by_id(path: Path) -> dict[int, Any]:
    """A file's entries, or none if there is no file."""
    if not path.exists():
        return {}
    with _blaming(path):
        return {int(key): value for key, value in _read_json(path).items()}


def read_images(scene: Scene, im_ids: list[int], root: Path) -> dict[int, BopImage]:
    names = "scene_camera", "scene_gt", "scene_gt_info", "scene_conditions"
    camera_file, pose_file, detail_file, condition_file = (scene.path(n, ".json") for n in names)
    cameras, poses = read_by_id(camera_file), read_by_id(pose_file)
    details, conditions = read_by_id(detail_file), read_by_id(condition_file)
    if not camera_file.exists() and (shared := root / "camera.json").exists():
        cameras, camera_file = dict.fromkeys(im_ids, _shared_camera(shared)), shared

    images = {}
    for im_id in im_ids:
        where = f", image {im_id}"
        if im_id not in cameras:
            raise InputError(f"{camera_file}{where}: it has no camera; add its cam_K")
        with _blaming(camera_file, where):
            camera = _camera(cameras[im_id])
        with _blaming(pose_file, where):
            found = [_pose(entry, index) for index, entry in enumerate(poses.get(im_id, ()))]
        with _blaming(detail_file, where):
            if len(own := details.get(im_id, [{}] * len(found))) != len(found) and poses:
                raise InputError(f"{len(own)} objects, but {pose_file.name} has {len(found)}")
            detailed = tuple(map(_with_details, found, own, strict=False))
        with _blaming(condition_file, where):
            about = dict(conditions.get(im_id, {}))
        images[im_id] = BopImage(scene.split, scene.scene_id, im_id, *camera, detailed, about)
    return images


def read_targets(path: Path, split: str) -> list[Target]:
    with _blaming(path):
        rows = ([_whole(row, key) for key in Target._fields[1:]] for row in _read_json(path))
        return [Target(split, *row) for row in rows]


def read_model_infos(path: Path) -> dict[int, ModelInfo]:
    infos = {}
    for obj_id, entry in sorted(read_by_id(path).items()):
        with _blaming(path, f", object {obj_id}"):
            name = str(entry.get("name", f"obj_{obj_id:06d}"))
            diameter = _number(entry, "diameter", low=0) / MM if "diameter" in entry else None
            infos[obj_id] = ModelInfo(name, diameter, _symmetries(entry))
    return infos


def _symmetries(entry: dict[str, Any]) -> Symmetries:
    discrete, continuous = [], []
    for each in entry.get("symmetries_discrete") or ():
        matrix = _numbers({"a symmetry": each}, "a symmetry", 16).reshape(4, 4)
        discrete.append(rigid(_rotation(matrix[:3, :3], "a symmetry"), matrix[:3, 3] / MM))
    for each in entry.get("symmetries_continuous") or ():
        if not (axis := _numbers(each, "axis", 3)).any():
            raise InputError("a symmetry's axis has no length")
        continuous.append((axis / np.linalg.norm(axis), _numbers(each, "offset", 3) / MM))
    return Symmetries(np.reshape(discrete, (-1, 4, 4)), np.reshape(continuous, (-1, 2, 3)))


def _shared_camera(path: Path) -> dict[str, Any]:
    with _blaming(path):
        entry = _read_json(path)
        fx, fy, cx, cy = (_number(entry, key) for key in ("fx", "fy", "cx", "cy"))
        return dict(entry, cam_K=[fx, 0, cx, 0, fy, cy, 0, 0, 1])


def _camera(entry: dict[str, Any]) -> tuple[np.ndarray, np.ndarray, float]:
    matrix = _numbers(entry, "cam_K", 9).reshape(3, 3)
    if not np.allclose(np.r_[matrix[1, 0], matrix[2]], (0, 0, 0, 1)) or min(matrix.diagonal()) <= 0:
        raise InputError("cam_K must be fx, skew, cx, 0, fy, cy, 0, 0, 1, with fx and fy above 0")
    is_placed = "cam_R_w2c" in entry and "cam_t_w2c" in entry
    to_world = np.linalg.inv(_transform(entry, "w2c")) if is_placed else np.eye(4)
    return matrix, to_world, _number({"depth_scale": 1} | entry, "depth_scale", low=0) / MM


def _pose(entry: dict[str, Any], index: int) -> Pose:
    return Pose(_whole(entry, "obj_id"), _transform(entry, "m2c"), index)


def _with_details(pose: Pose, entry: dict[str, Any]) -> Pose:
    stated: dict[str, Any] = {
        field: read(entry, key) for field, key, read in _DETAILS if entry.get(key) is not None
    }
    return pose._replace(**stated)


def _box(entry: dict[str, Any], key: str) -> Box:
    """BOP measures from the first pixel's centre to the last's, and gives -1 for no box."""
    left, top, width, height = map(round, _numbers(entry, key, 4).tolist())
    return (0, 0, 0, 0) if min(width, height) < 0 else (left, top, width + 1, height + 1)


def _transform(entry: dict[str, Any], name: str) -> np.ndarray:
    rotation = _rotation(_numbers(entry, f"cam_R_{name}", 9).reshape(3, 3), f"cam_R_{name}")
    return rigid(rotation, _numbers(entry, f"cam_t_{name}", 3) / MM)


def _rotation(matrix: np.ndarray, name: str) -> np.ndarray:
    """It stays as written, so that errors measured from it are those of other tools."""
    if np.abs(matrix @ matrix.T - np.eye(3)).max() > _ROTATION_SLACK or np.linalg.det(matrix) < 0:
        raise InputError(f"{name} is not a rotation; it must not scale or mirror")
    return matrix


def _numbers(entry: dict[str, Any], key: str, count: int) -> np.ndarray:
    """Flat, as BOP has them, or nested, as NumPy's `tolist` leaves them."""
    return check_numbers(key, np.array(entry[key], object).ravel().tolist(), (count,))


def _number(entry: dict[str, Any], key: str, low: float = -np.inf) -> float:
    return float(check_numbers(key, entry[key], low=low))


def _whole(entry: dict[str, Any], key: str) -> int:
    number = _number(entry, key)  # Some writers give 5.0 or "5".
    return check_whole(key, int(number) if number.is_integer() else number, low=0)


_DETAILS = (
    ("instance", "instance", _whole),
    ("transmission", "transmission", _number),
    ("visible_fraction", "visib_fract", _number),
    ("box", "bbox_visib", _box),
    ("whole_box", "bbox_obj", _box),
    ("whole_pixels", "px_count_all", _whole),
)


def _read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"it is not whole JSON ({reason}); copy or write it again") from None


@contextlib.contextmanager
def _blaming(path: Path, where: str = "") -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}{where}: {error}") from None
    except KeyError as error:
        raise InputError(f"{path}{where}: {error} is missing; add it") from None
    except (TypeError, ValueError, AttributeError, OverflowError) as error:
        raise InputError(f"{path}{where}: it is not laid out as BOP asks ({error})") from None
