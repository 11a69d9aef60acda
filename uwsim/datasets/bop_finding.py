"""Finding the scenes and the pictures in a BOP folder, and passing over all else."""

import re
from pathlib import Path

from uwsim.datasets.bop_records import Scene, id_of, read_by_id
from uwsim.errors import InputError, check_choice

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff")
_SCENE_ENTRY = re.compile(r"scene_camera(?:_(\w+))?\.json|rgb|gray")


def find_scenes(path: Path, split: str | None, sensor: str | None) -> list[Scene]:
    """`path` is a scene, a split, a set, or the folder that `uwsim dataset` wrote."""
    path.stat()  # A missing path says so itself.
    folders = _scene_folders(path / "bop") or _scene_folders(path)
    if not folders:
        raise InputError(
            f"{path} has no BOP scenes; name a folder that holds the likes of "
            "test/000001/scene_camera.json"
        )
    folders = _of_split(folders, split)
    ending = _sensor_ending(folders[0], sensor)
    return [Scene(each, each.parent.name, id_of(each.name) or 0, ending) for each in folders]


def _scene_folders(path: Path, depth: int = 0) -> list[Path]:
    """The path itself, or those in it, or those in the folders in it."""
    if not path.is_dir():
        return []
    entries = sorted(path.iterdir(), key=lambda each: (id_of(each.name) or 0, each.name))
    may_be_scene = not depth or id_of(path.name) is not None
    if may_be_scene and any(_SCENE_ENTRY.fullmatch(each.name) for each in entries):
        return [path]
    inner = [each for each in entries if depth < 2 and not each.name.startswith((".", "_"))]
    return [scene for each in inner for scene in _scene_folders(each, depth + 1)]


def _of_split(folders: list[Path], split: str | None) -> list[Path]:
    names = sorted({folder.parent.name for folder in folders})
    if split is not None and split not in names:
        kinds = [name for name in names if name.startswith(f"{split}_")]
        if len(kinds) > 1:
            raise InputError(f"the split {split!r} is ambiguous; choose from: {', '.join(kinds)}")
        split = kinds[0] if kinds else split
        check_choice("split", split, names)
    return [folder for folder in folders if split in (None, folder.parent.name)]


def _sensor_ending(scene: Path, sensor: str | None) -> str:
    matches = (_SCENE_ENTRY.fullmatch(each.name) for each in sorted(scene.iterdir()))
    sensors = [match[1] for match in matches if match and match[1]]
    if sensor is None:
        if not sensors or (scene / "scene_camera.json").exists():
            return ""
        if len(sensors) > 1:
            raise InputError(f"{scene} has several cameras; set sensor to: {', '.join(sensors)}")
        sensor = sensors[0]
    check_choice("sensor", sensor, sensors)
    return f"_{sensor}"


def pictures_of(scene: Scene) -> dict[int, str]:
    """Paths within the scene, by image id. With no pictures at all, its poses can still be read."""
    for folder in (scene.path("rgb"), scene.path("gray")):
        files = [f for f in sorted(folder.glob("*")) if f.suffix.lower() in PICTURE_SUFFIXES]
        found = {id_of(file.stem): f"{folder.name}/{file.name}" for file in files}
        if im_ids := sorted(each for each in found if each is not None):
            return {im_id: found[im_id] for im_id in im_ids}
    im_ids = sorted(read_by_id(scene.path("scene_camera", ".json")))
    return {im_id: f"rgb{scene.sensor}/{im_id:06d}.png" for im_id in im_ids}
