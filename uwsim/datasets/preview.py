"""A first look at a set, in pictures and in words."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from uwsim.cameras.lens import Lens
from uwsim.datasets.dataset import Dataset
from uwsim.datasets.formats.layout import Layout, SceneFiles
from uwsim.datasets.model import Model
from uwsim.datasets.sample import Label, Sample
from uwsim.scene.units import format_extents

_COLUMNS, _ROWS, _TILE_WIDTH = 4, 3, 560
_COLORS = (255, 220, 0), (255, 90, 255), (0, 255, 160), (255, 130, 60), (120, 200, 255)
_AXIS_COLORS = (255, 40, 40), (40, 255, 40), (60, 90, 255)
_FEW = 0.4  # Of the objects that are asked for. About 0.8 usually show.
_SMALL_BOX = 12  # Pixels.


class Preview(NamedTuple):
    sheet: np.ndarray
    summary: str
    doubts: list[str]
    bytes_in_all: float


def preview(dataset: Dataset, layout: Layout) -> Preview:
    """From the first picture of each of the first scenes, put through every format."""
    tiles, sizes, targets, lost = [], [], [], 0
    for scene in range(min(dataset.scene_count, _COLUMNS * _ROWS)):
        files = SceneFiles(layout, scene, "train")
        made = files.add(dataset.view(dataset.images_of(scene)[0]))
        sizes.append(sum(len(file.content) for file in made if isinstance(file.content, bytes)))
        tiles.append(overlay(files.last, dataset.models, _TILE_WIDTH))
        targets += [max(label.box[2:]) for label in files.last.labels if label.is_target]
        lost += files.last.conditions["lost_objects"]

    doubts, size = [], float(np.mean(sizes)) * len(dataset)
    expected = len(tiles) * np.mean(dataset.settings.per_image) * (1 - dataset.settings.empty)
    if lost > len(targets):
        doubts.append("most objects are lost in the murk; choose clearer water, or less distance")
    elif len(targets) < _FEW * expected - 3:
        doubts.append(
            "far fewer objects show than were asked for; they may not fit the pool or the picture, "
            "or a heap may not fit the range of distances"
        )
    elif targets and np.median(targets) < _SMALL_BOX:
        doubts.append(
            f"the objects are only about {np.median(targets):.0f} pixels across; "
            "check their units, or choose less distance"
        )
    if blind := _share_without_rays(dataset.lens):
        doubts.append(
            f"the calibration fails in {blind:.1%} of the picture, which will be black; "
            "calibrate again with the board in the corners, or as a fisheye"
        )
    boxes = np.percentile(targets or [0], (0, 50, 100))
    found = (
        f"In the preview's {len(tiles)} pictures: {len(targets)} objects, "
        "{:.0f} to {:.0f} pixels across (median {:.0f}), ".format(*boxes[[0, 2, 1]])
        + f"and {lost} lost in the murk."
    )
    lines = [*_plan(dataset, layout, size), found, *(f"Warning: {each}." for each in doubts)]
    return Preview(_sheet(tiles), "\n".join(lines) + "\n", doubts, size)


def overlay(sample: Sample, models: Sequence[Model], width: int | None = None) -> np.ndarray:
    """The picture with each visible outline, box and name, and its CAD axes: x, y, z in RGB."""
    height, own_width = sample.depth.shape
    zoom = (width or own_width) / own_width
    size = round(own_width * zoom), max(round(height * zoom), 1)
    picture = cv2.resize(sample.rgb, size, interpolation=cv2.INTER_AREA)
    for label in sample.labels:
        color = _COLORS[label.obj_id % len(_COLORS)]
        mask = cv2.resize(label.visible_mask.view(np.uint8), size)
        outlines, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        cv2.polylines(picture, outlines, True, color)
        if label.is_target:
            box = [round(zoom * each) for each in label.box]
            cv2.rectangle(picture, box, color)
            radius = next(model.radius for model in models if model.obj_id == label.obj_id)
            _draw_axes(picture, label, sample, 0.7 * radius, zoom)
            _write(picture, label.name, (box[0], max(box[1] - 3, 10)), color)
    caption = ", ".join(
        sample.conditions[key] for key in ("place", "water") if key in sample.conditions
    )
    _write(picture, caption, (4, size[1] - 6), (255, 255, 255))
    return picture


def _draw_axes(
    picture: np.ndarray, label: Label, sample: Sample, length: float, zoom: float
) -> None:
    if label.cad_to_camera is None:
        return
    ends = label.cad_to_camera[:3, 3] + np.r_[[(0, 0, 0)], length * label.cad_to_camera[:3, :3].T]
    pixels = sample.lens.project(ends)
    pixels[:, 0] += sample.skew * (pixels[:, 1] - sample.lens.cy) / sample.lens.fy
    if (np.abs(pixels) < 1e5).all():
        origin, *tips = np.rint((pixels + 0.5) * zoom - 0.5).astype(int).tolist()
        for tip, color in zip(tips, _AXIS_COLORS, strict=True):
            cv2.line(picture, origin, tip, color, 1, cv2.LINE_AA)


def _write(picture: np.ndarray, text: str, corner: tuple[int, int], color: Sequence[int]) -> None:
    for shift, ink in ((1, (0, 0, 0)), (0, color)):
        spot = corner[0] + shift, corner[1] + shift
        cv2.putText(picture, text, spot, cv2.FONT_HERSHEY_SIMPLEX, 0.42, ink, 1, cv2.LINE_AA)


def _sheet(tiles: list[np.ndarray]) -> np.ndarray:
    height, columns = max(len(tile) for tile in tiles), min(len(tiles), _COLUMNS)
    sheet = np.zeros((-(-len(tiles) // columns), height + 2, columns, _TILE_WIDTH + 2, 3), np.uint8)
    for index, tile in enumerate(tiles):
        sheet[index // columns, 1 : 1 + len(tile), index % columns, 1:-1] = tile
    return sheet.reshape(-1, columns * (_TILE_WIDTH + 2), 3)


def _plan(dataset: Dataset, layout: Layout, size: float) -> list[str]:
    splits = ", ".join(f"{len(images):,} {name}" for name, images in dataset.splits.items())
    lines = [
        f"{len(dataset):,} images in {dataset.scene_count:,} scenes: {splits}.",
        f"Formats: {', '.join(layout.formats)}; about {max(size / 1e6, 1):,.0f} MB.",
        "Camera: {}, at {:g} to {:g} m.".format(_lens(dataset.lens), *dataset.settings.distance),
    ]
    if "val" not in dataset.splits and layout.formats.keys() - {"coco", "bop"}:
        lines.append(f"With no val split, YOLO will validate on {next(iter(dataset.splits))}.")
    if "bop" in layout.formats and not dataset.lens.is_pinhole:
        pinhole = _lens(dataset.lens.pinhole)
        lines.append(f"BOP knows only pinholes, so it gets {pinhole}, which may crop the view.")
    for model in dataset.models:
        extents = format_extents(np.ptp(model.surface_in_cad.vertices, axis=0))
        lines.append(
            f"Object {model.obj_id}, {model.name}: {extents}; symmetry: {model.symmetries}."
        )
    return lines


def _share_without_rays(lens: Lens) -> float:
    return float(np.isnan(lens.resized(160, 120).rays()).any(axis=-1).mean())


def _lens(lens: Lens) -> str:
    traits = {
        "a fisheye": lens.fisheye,
        "distorted": any(lens.distortion),
        "behind a flat port": lens.port_index != 1,
    }
    numbers = f"f = {lens.fx:.1f}, {lens.fy:.1f}, centre {lens.cx:.1f}, {lens.cy:.1f}"
    return ", ".join([f"{lens.width} x {lens.height}", numbers, *filter(traits.get, traits)])
