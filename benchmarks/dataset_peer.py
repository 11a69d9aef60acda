"""The stack that `uwsim dataset` replaces: pyrender, imgaug, OpenCV and pycocotools.

`python -m uwsim.benchmarks.dataset_peer OUT IMAGES SEED I N` writes every Nth scene from the Ith,
and then `write_index` joins the parts. It has no preview, symmetries or way to resume.
"""

import collections
import json
import sys
import time
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import trimesh
import yaml
from pycocotools import mask as coco_masks

import uwsim
from uwsim.benchmarks.dataset_peer_camera import PeerCamera, Seen
from uwsim.datasets.dataset import Dataset
from uwsim.datasets.sample import LEAST_VISIBLE_FRACTION
from uwsim.datasets.view import View

_JPEG = [cv2.IMWRITE_JPEG_QUALITY, 95]


def write_part(out: Path, dataset: Dataset, first: int, step: int) -> None:
    camera, seconds_composing = PeerCamera(dataset.lens, dataset.settings.min_transmission), 0.0
    coco, targets = collections.defaultdict(list), collections.defaultdict(list)
    for scene in range(first, dataset.scene_count, step):
        split, tables = dataset.split_of(scene), collections.defaultdict[str, Any](dict)
        folder = out / f"bop/{split}/{scene:06d}"
        for kind in ("rgb", "depth", "mask", "mask_visib"):
            (folder / kind).mkdir(parents=True)
        for kind in ("yolo/images", "yolo/labels", "coco"):
            (out / kind / split).mkdir(parents=True, exist_ok=True)
        for number, index in enumerate(dataset.images_of(scene)):
            start, view = time.perf_counter(), dataset.view(index)
            seconds_composing += time.perf_counter() - start
            rgb, depth, seen = camera.take(view)
            picture, stem = folder / f"rgb/{number:06d}.jpg", f"{scene:06d}_{number:06d}"
            _write_pictures(picture, rgb, depth, seen)
            for kind in ("yolo/images", "coco"):
                (out / kind / split / f"{stem}.jpg").hardlink_to(picture)
            rows = _bop_rows(view, dataset.lens.matrix, seen)
            for name, row in rows.items():
                tables[name][number] = row
            found = [
                _annotation(each, info, index)
                for each, info in zip(seen, rows["scene_gt_info"], strict=True)
                if info["visib_fract"] >= LEAST_VISIBLE_FRACTION
            ]
            (out / f"yolo/labels/{split}/{stem}.txt").write_text("".join(map(_yolo_row, found)))
            image = {"id": index, "file_name": f"{stem}.jpg"}
            coco[split].append((image | {"height": len(rgb), "width": rgb.shape[1]}, found))
            for obj_id, count in collections.Counter(e["category_id"] for e in found).items():
                ids = {"scene_id": scene, "im_id": number, "obj_id": obj_id}
                targets[split].append(ids | {"inst_count": count})
        for name, table in tables.items():
            (folder / f"{name}.json").write_text(json.dumps(table))
    part = {"coco": coco, "targets": targets, "seconds_composing": seconds_composing}
    (out / f"part-{first}.json").write_text(json.dumps(part))
    if first == 0:
        _write_models(out, dataset)


def write_index(out: Path) -> float:
    """Returns the seconds that the parts spent, on average, in `Dataset.view`."""
    parts = [json.loads(path.read_bytes()) for path in sorted(out.glob("part-*.json"))]
    names = yaml.safe_load((out / "yolo/data.yaml").read_bytes())["names"]
    categories = [{"id": index + 1, "name": name} for index, name in names.items()]
    (out / "coco/annotations").mkdir()
    for split in {split for part in parts for split in part["coco"]}:
        images, found = zip(
            *(r for part in parts for r in part["coco"].get(split, ())), strict=True
        )
        annotations = [a | {"id": i} for i, a in enumerate((a for row in found for a in row), 1)]
        coco = {"categories": categories, "images": images, "annotations": annotations}
        (out / f"coco/annotations/instances_{split}.json").write_text(json.dumps(coco))
        targets = [row for part in parts for row in part["targets"].get(split, ())]
        (out / f"bop/{split}_targets_bop19.json").write_text(json.dumps(targets))
    return float(np.mean([part["seconds_composing"] for part in parts]))


def _write_pictures(picture: Path, rgb: np.ndarray, depth: np.ndarray, seen: list[Seen]) -> None:
    folder, stem = picture.parent.parent, picture.stem
    cv2.imwrite(str(picture), cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), _JPEG)
    cv2.imwrite(f"{folder}/depth/{stem}.png", (depth * 1000 + 0.5).astype(np.uint16))
    for index, each in enumerate(seen):
        for kind, mask in (("mask", each.mask), ("mask_visib", each.visible_mask)):
            cv2.imwrite(f"{folder}/{kind}/{stem}_{index:06d}.png", mask.view(np.uint8) * 255)


def _bop_rows(view: View, matrix: np.ndarray, seen: list[Seen]) -> dict[str, Any]:
    def pose(transform: np.ndarray, name: str) -> dict[str, Any]:
        rotation, shift = transform[:3, :3].ravel(), transform[:3, 3] * 1000
        return {f"cam_R_{name}": rotation.tolist(), f"cam_t_{name}": shift.tolist()}

    def info(each: Seen) -> dict[str, Any]:
        box, count = cv2.boundingRect(each.visible_mask.view(np.uint8)), np.count_nonzero
        return {
            "bbox_obj": np.subtract(each.whole_box, (0, 0, 1, 1)).tolist(),
            "bbox_visib": np.subtract(box, (0, 0, 1, 1)).tolist(),
            "px_count_all": each.whole_pixels,
            "px_count_valid": int(count(each.mask)),
            "px_count_visib": (visible := int(count(each.visible_mask))),
            "visib_fract": visible / each.whole_pixels,
        }

    camera = {"cam_K": matrix.ravel().tolist(), "depth_scale": 1.0}
    return {
        "scene_camera": camera | pose(np.linalg.inv(view.camera_to_world), "w2c"),
        "scene_gt": [{"obj_id": e.obj_id} | pose(e.cad_to_camera, "m2c") for e in seen],
        "scene_gt_info": list(map(info, seen)),
    }


def _annotation(seen: Seen, info: dict[str, Any], image_id: int) -> dict[str, Any]:
    runs = coco_masks.encode(cv2.transpose(seen.visible_mask.view(np.uint8)).T)
    return {
        "image_id": image_id,
        "category_id": seen.obj_id,
        "bbox": np.add(info["bbox_visib"], (0, 0, 1, 1)).tolist(),
        "area": info["px_count_visib"],
        "iscrowd": 0,
        "segmentation": runs | {"counts": runs["counts"].decode()},
    }


def _yolo_row(annotation: dict[str, Any]) -> str:
    corner, size = np.reshape(annotation["bbox"], (2, 2)) / annotation["segmentation"]["size"][::-1]
    numbers = " ".join(f"{number:.6f}" for number in (*(corner + size / 2), *size))
    return f"{annotation['category_id'] - 1} {numbers}\n"


def _write_models(out: Path, dataset: Dataset) -> None:
    (out / "bop/models").mkdir()
    for model in dataset.models:
        surface = model.surface_in_cad
        mesh = trimesh.Trimesh(surface.vertices * 1000, surface.faces, process=False)
        mesh.export(out / f"bop/models/obj_{model.obj_id:06d}.ply")
    camera = {
        key: getattr(dataset.lens, key) for key in ("fx", "fy", "cx", "cy", "width", "height")
    }
    (out / "bop/camera.json").write_text(json.dumps(camera))
    fields = {split: f"images/{split}" for split in dataset.splits}
    names = {model.obj_id - 1: model.name for model in dataset.models}
    (out / "yolo/data.yaml").write_text(yaml.safe_dump(fields | {"names": names}))


if __name__ == "__main__":
    images, seed, first, step = map(int, sys.argv[2:])
    cv2.setNumThreads(1 if step > 1 else -1)
    write_part(Path(sys.argv[1]), uwsim.Dataset(images=images, seed=seed), first, step)
