"""A set's masks and depth, against what pyrender draws from its BOP folder and nothing else."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import trimesh

import uwsim
from uwsim.benchmarks.dataset_opengl import OPENGL_TO_OPENCV, both_ways, camera_of, pyrender
from uwsim.cameras.lens import Lens

LENSES = {
    "centred": Lens(640, 480, 600, 600, 319.5, 239.5),
    "off-centre": Lens(640, 480, 600, 600, 283.2, 270.7),
    "unequal focal lengths": Lens(640, 480, 660, 540, 325.3, 242.0),
    "distorted": Lens(640, 480, 560, 565, 330.4, 231.8, (-0.28, 0.09, 0.001, -0.002, 0.0)),
}
_NEAR, _FAR = 50.0, 20_000.0  # mm


class Match(NamedTuple):
    """Of one object in one picture."""

    iou: float
    pixels: int
    depth_errors: np.ndarray  # mm, where it is visible. The files hold whole millimetres.
    outline_errors: np.ndarray  # Pixels; see `_outline_errors`.


def dataset_agreement(images: int = 200, seed: int = 1_000_000) -> list[dict[str, Any]]:
    rows = []
    for index, (name, lens) in enumerate(LENSES.items()):
        with tempfile.TemporaryDirectory() as folder:
            uwsim.Dataset(camera=lens, images=images, seed=seed + index).write(
                folder, formats="bop"
            )
            rows.append({"lens": name} | compare(Path(folder, "bop")))
    return rows


def compare(bop: Path) -> dict[str, Any]:
    ious, pixels, errors, outlines = zip(*_matches(bop), strict=True)
    depth_errors, outline_errors = np.concatenate(errors), np.concatenate(outlines)
    return {
        "objects": len(ious),
        "outline error px": float(np.abs(outline_errors).mean()),
        "its bias px": float(np.abs(outline_errors.mean(axis=(0, 1))).max()),
        "mean IoU %": 100 * float(np.mean(ious)),
        "worst IoU %": 100 * min(ious),
        "its pixels": pixels[np.argmin(ious)],
        "depth within 1 mm %": 100 * float(np.mean(depth_errors < 1)),
        "99th percentile mm": float(np.percentile(depth_errors, 99)),
    }


def _matches(bop: Path) -> Iterator[Match]:
    size, scene = json.loads((bop / "camera.json").read_bytes()), pyrender.Scene()
    renderer = pyrender.OffscreenRenderer(size["width"], size["height"])
    nodes = {int(path.stem[4:]): scene.add(_mesh(path)) for path in bop.glob("models/*.ply")}
    eye = scene.add(camera_of(np.eye(3), _NEAR, _FAR), pose=OPENGL_TO_OPENCV)
    try:
        for folder, number, camera, objects in _pictures(bop):
            eye.camera = camera_of(np.reshape(camera["cam_K"], (3, 3)), _NEAR, _FAR)
            depth = _read(folder / f"depth/{number:06d}.png") * camera["depth_scale"]
            for index, each in enumerate(objects):
                pose, node = np.eye(4), nodes[each["obj_id"]]
                pose[:3] = np.c_[np.reshape(each["cam_R_m2c"], (3, 3)), each["cam_t_m2c"]]
                scene.set_pose(node, pose)
                # Only this pass samples each pixel at its centre.
                drawn = renderer.render(scene, pyrender.RenderFlags.SEG, {node: 255})[1]
                name, theirs = f"{number:06d}_{index:06d}.png", drawn > 0
                mask, visible = (_read(folder / kind / name) > 0 for kind in ("mask", "mask_visib"))
                iou = np.count_nonzero(mask & theirs) / np.count_nonzero(mask | theirs)
                depth_errors = abs(drawn[visible] - depth[visible])
                outline = _outline_errors(node.mesh.primitives[0].positions, pose, camera, mask)
                yield Match(float(iou), int(mask.sum()), depth_errors, outline)
    finally:
        renderer.delete()


def _outline_errors(vertices: Any, pose: np.ndarray, camera: Any, mask: np.ndarray) -> np.ndarray:
    """The least and greatest x and y that OpenCV projects the model to, less the mask's edges.

    (1, 2, 2), or empty if the frame cuts the object.
    """
    turn, matrix = cv2.Rodrigues(pose[:3, :3])[0], np.reshape(camera["cam_K"], (3, 3)).astype(float)
    pixels = cv2.projectPoints(vertices.astype(float), turn, pose[:3, 3], matrix, None)[0][:, 0]
    extremes = np.array([pixels.min(axis=0), pixels.max(axis=0)])
    corner, size = np.reshape(cv2.boundingRect(mask.view(np.uint8)), (2, 2))
    is_whole = (extremes > 0).all() and (extremes + 1 < mask.shape[::-1]).all()
    return (extremes - [corner - 0.5, corner + size - 0.5])[None][: int(is_whole)]


def _pictures(bop: Path) -> Iterator[tuple[Path, int, Any, Any]]:
    for path in sorted(bop.glob("*/*/scene_gt.json")):
        cameras = json.loads(path.with_name("scene_camera.json").read_bytes())
        for key, objects in json.loads(path.read_bytes()).items():
            yield path.parent, int(key), cameras[key], objects


def _mesh(path: Path) -> Any:
    model = trimesh.load_mesh(path, process=False)
    return pyrender.Mesh([pyrender.Primitive(model.vertices, indices=both_ways(model.faces))])


def _read(path: Path) -> Any:
    return cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
