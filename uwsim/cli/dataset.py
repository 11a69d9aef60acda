"""`uwsim dataset`."""

import dataclasses
import pkgutil
import sys
from pathlib import Path
from typing import Any

import tyro

import uwsim
from uwsim.datasets.settings import USUAL_FORMATS, SceneSettings
from uwsim.errors import InputError, require_extra
from uwsim.settings import field_names

_PASSED_TO_DATASET = ("camera", "port", "backgrounds", "site")
_PASSED_TO_WRITE = ("formats", "image_format", "workers", "shard", "scheduler")


@dataclasses.dataclass(frozen=True)
class Sources:
    out: tyro.conf.Positional[Path]
    """The folder to write. The same command goes on with an unfinished set."""
    mesh: tuple[Path, ...] = ()
    """Your objects: STL, OBJ, PLY, GLB, DAE, 3MF or STEP files."""
    units: tuple[str, ...] = ()
    """Of the mesh files: um, mm, cm, in, ft or m. One for all, or one each."""
    size: tuple[float, ...] = ()
    """Their longest sides in metres, in place of --units."""
    names: tuple[str, ...] = ()
    """One for each mesh. By default, the files' own."""
    objects: tuple[str, ...] = ()
    """Built-in objects. With no --mesh, these are box, cup, jug and hotstab."""
    symmetry: tuple[str, ...] = ()
    """NAME=none, NAME=z (any turn about that CAD axis) or NAME=x2,z4, in place of those found."""
    camera: str | None = None
    """An OpenCV, ROS or BOP calibration file; or front, top or scene, of the site."""
    port: str | None = None
    """flat, if the calibration was made in air and the camera looks through a flat port."""
    width: int | None = None
    """Of the pictures, with --height. By default the camera's, or 640."""
    height: int | None = None
    """The camera's picture is scaled, and cropped to this shape."""
    backgrounds: tuple[Path, ...] = ()
    """Your photographs, or folders of them."""
    site: Path | None = None
    """A site file, for its pool, water, objects and cameras."""
    augment: str | None = None
    """An imgaug augmenter, as module:name."""
    formats: tuple[str, ...] = USUAL_FORMATS
    """From yolo, yolo-seg, darknet, coco and bop."""
    image_format: str = "jpg"
    """jpg or png."""
    preview: bool = False
    """Stop after the preview and the summary."""
    workers: int | None = None
    """Processes. By default, one for each core."""
    shard: str = "0/1"
    """i/n writes the ith of n parts, counting from 0, for a job array."""
    scheduler: str | None = None
    """The address of a Dask scheduler to do the work."""
    json: bool = False
    """Print the result as one JSON object."""


@dataclasses.dataclass(frozen=True)
class MakeDataset(SceneSettings, Sources):
    """Write labelled underwater images of your objects, for YOLO, COCO and BOP tools."""

    def __post_init__(self) -> None:
        """The dataset checks them, where a mistake gets its one line."""

    def run(self) -> dict[str, Any]:
        from rich.console import Console
        from rich.progress import Progress

        settings = {name: getattr(self, name) for name in field_names(SceneSettings)}
        SceneSettings(**settings)  # Before the meshes, which may take a while.
        if (self.width is None) != (self.height is None):
            raise InputError("give both --width and --height, or neither")
        settings["image_size"] = None if self.width is None else (self.height, self.width)
        settings |= {name: getattr(self, name) for name in _PASSED_TO_DATASET}
        work = {name: getattr(self, name) for name in _PASSED_TO_WRITE}
        console = Console(stderr=True)
        with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
            task = progress.add_task("Preparing (the first run compiles for a minute)", total=None)

            def show(summary: str) -> None:
                print(f"{summary}Preview: {self.out / 'preview.jpg'}", file=sys.stderr)

            def advance(done: int, total: int) -> None:
                progress.update(task, description="Scenes", completed=done, total=total)

            objects = [*self._meshes(), *self.objects] or None
            extras = {"symmetries": self._symmetries(), "augment": self._augmenter()}
            return uwsim.Dataset(objects, **extras, **settings).write(
                self.out, **work, preview_only=self.preview, on_preview=show, on_progress=advance
            )

    def summary(self, result: dict[str, Any]) -> str:
        if self.preview:
            return "Run this again without --preview to write the set."
        if not result["complete"]:
            return f"Wrote shard {self.shard} to {self.out}; the last one to end indexes the set."
        counts = {
            "Images": result["images"],
            "with no object": result["empty_images"],
            "objects": sum(result["objects"].values()),
            "left out as lost in the murk": result["lost_objects"],
        }
        return f"{self.out} is complete. {'; '.join(f'{k}: {n:,}' for k, n in counts.items())}."

    def _meshes(self) -> list[Any]:
        columns = {}
        for flag, key in (("units", "units"), ("size", "size"), ("names", "name")):
            values = getattr(self, flag)
            if values and not self.mesh:
                raise InputError(f"--{flag} describes meshes; give --mesh too")
            columns[key] = values * len(self.mesh) if len(values) == 1 else values
            if len(columns[key]) not in (0, len(self.mesh)):
                raise InputError(f"--{flag} has {len(values)} values for {len(self.mesh)} meshes")
        return [
            uwsim.load_mesh(path, **{key: each[i] for key, each in columns.items() if each})
            for i, path in enumerate(self.mesh)
        ]

    def _symmetries(self) -> dict[str, str]:
        for entry in self.symmetry:
            if "=" not in entry:
                raise InputError(f"--symmetry takes NAME=VALUE, such as cup=none, not {entry!r}")
        return dict(entry.rsplit("=", 1) for entry in self.symmetry)

    def _augmenter(self) -> Any:
        if self.augment is None:
            return None
        require_extra("imgaug", "imgaug")
        sys.path.append(str(Path.cwd()))  # As `python -m` would; a console script leaves it out.
        try:
            return pkgutil.resolve_name(self.augment)
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(f"cannot load --augment {self.augment}: {error}") from None
