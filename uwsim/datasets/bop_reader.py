"""Reading any BOP folder."""

import collections
import functools
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, overload

import numpy as np

from uwsim.datasets import bop_records as records
from uwsim.datasets.bop_finding import find_scenes, pictures_of
from uwsim.datasets.bop_records import BopImage, ModelInfo, Scene, Target
from uwsim.datasets.bop_samples import read_sample
from uwsim.datasets.formats.bop_models import MM
from uwsim.datasets.model import Model
from uwsim.datasets.sample import LEAST_VISIBLE_FRACTION, Sample
from uwsim.errors import InputError
from uwsim.scene.cad.formats.files import read_model
from uwsim.scene.cad.loading import load_mesh
from uwsim.scene.nearest import diameter
from uwsim.scene.resampling import resampled
from uwsim.scene.symmetry import Symmetries

_MODEL_FOLDERS = ("models", "models_cad", "models_reconst", "models_eval")  # The best first.
_MODEL_FILE = re.compile(r"obj_([0-9]{1,18})\.ply", re.IGNORECASE)


def read_bop(
    folder: str | os.PathLike[str], split: str | None = None, sensor: str | None = None
) -> BopSet:
    """Open a BOP set, one of its splits, or one of its scenes.

    Args:
        split: Its folder's name, or the start of it: "test" finds `test_primesense`. Default: all.
        sensor: Where there are several cameras, "cam1" for `scene_camera_cam1.json` and the like.

    Raises:
        InputError: Here if there are no scenes, and for a broken file when it is first needed.
    """
    path = Path(os.path.abspath(os.path.expanduser(folder)))  # noqa: PTH100, PTH111 (links stay)
    try:
        return BopSet(find_scenes(path, split, sensor))
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}; check the path") from None


class BopSet(Sequence[Sample]):
    """`Sample`s in order of split, scene and image. It can be pickled, and reads files on demand.

    Attributes:
        root: The folder with the models and the splits.
        splits: The indices of each one's samples.
    """

    def __init__(self, scenes: list[Scene]) -> None:
        above = scenes[0].folder.parents[:2]
        has_models = (each for each in above if any((each / n).is_dir() for n in _MODEL_FOLDERS))
        self.root = next(has_models, above[-1])
        self._pictures = {scene: pictures_of(scene) for scene in scenes}
        self._keys: list[tuple[Scene, int]] = []
        self.splits: dict[str, range] = {}
        for scene, pictures in self._pictures.items():
            start = self.splits.get(scene.split, range(len(self), 0)).start
            self._keys += [(scene, im_id) for im_id in pictures]
            self.splits[scene.split] = range(start, len(self))
        self._images: dict[Scene, dict[int, BopImage]] = {}
        self._models: dict[int, Model] = {}

    def __len__(self) -> int:
        return len(self._keys)

    @overload
    def __getitem__(self, index: int) -> Sample: ...
    @overload
    def __getitem__(self, index: slice) -> list[Sample]: ...
    def __getitem__(self, index: int | slice) -> Sample | list[Sample]:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        scene, im_id = self._keys[index]
        picture = scene.folder / self._pictures[scene][im_id]
        names = {obj_id: info.name for obj_id, info in self._infos.items()}
        return read_sample(scene, picture, self.image(index), names, self._model_if_any)

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if k != "targets"} | {
            "_images": {},
            "_models": {},
        }

    def image(self, index: int) -> BopImage:
        """That sample's ids, camera and poses, without opening a picture."""
        scene, im_id = self._keys[index]
        if scene not in self._images:
            self._images[scene] = records.read_images(scene, list(self._pictures[scene]), self.root)
        return self._images[scene][im_id]

    def images(self) -> Iterator[BopImage]:
        return map(self.image, range(len(self)))

    @functools.cached_property
    def targets(self) -> list[Target]:
        """Those of these pictures. A split with no targets file has all that are 10% visible."""
        targets = []
        for split, indices in self.splits.items():
            if (path := self.root / f"{split.partition('_')[0]}_targets_bop19.json").exists():
                here = {(self._keys[i][0].scene_id, self._keys[i][1]) for i in indices}
                listed = records.read_targets(path, split)
                targets += [each for each in listed if (each.scene_id, each.im_id) in here]
            else:
                targets += [each for i in indices for each in _targets_in(self.image(i))]
        return targets

    @property
    def models(self) -> tuple[Model, ...]:
        """All that have a file."""
        return tuple(map(self.model, self._model_files))

    def model(self, obj_id: int) -> Model:
        """Its CAD frame is that of its file, and its symmetries are those stated beside it."""
        if obj_id not in self._model_files:
            raise InputError(f"{self.root} has no models/obj_{obj_id:06d}.ply; add that model")
        if obj_id not in self._models:
            mesh = load_mesh(self._model_files[obj_id], units="mm")
            info = self._infos.get(obj_id, ModelInfo(f"obj_{obj_id:06d}", None, Symmetries()))
            frame = mesh.transform_cad_to_mesh, mesh.center_of_mass
            self._models[obj_id] = Model(obj_id, info.name, mesh.surface, *frame, info.symmetries)
        return self._models[obj_id]

    def diameter(self, obj_id: int) -> float:
        """As stated, or else as measured, m."""
        stated = self._infos[obj_id].diameter if obj_id in self._infos else None
        return stated or diameter(self.model(obj_id).surface.vertices)

    def eval_points(self, obj_id: int) -> np.ndarray:
        """(n, 3), m: the vertices in `models_eval`, or else the model's own, evenly resampled."""
        if (path := _model_files_in(self.root / "models_eval").get(obj_id)) is None:
            surface = self.model(obj_id).surface_in_cad
            return resampled(surface.vertices, surface.faces)[0]
        try:
            parts = read_model(path).parts
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        points = np.vstack([part.vertices for part in parts]) / MM
        # A textured part comes with a vertex for every corner.
        return points if parts[0].uv is None else np.unique(points, axis=0)

    def _model_if_any(self, obj_id: int) -> Model | None:
        return self.model(obj_id) if obj_id in self._model_files else None

    @functools.cached_property
    def _model_files(self) -> dict[int, Path]:
        folders = [_model_files_in(self.root / name) for name in _MODEL_FOLDERS]
        return dict(sorted(collections.ChainMap(*folders).items()))

    @functools.cached_property
    def _infos(self) -> dict[int, ModelInfo]:
        """The toolkit's errors go by those in `models_eval`."""
        names = _MODEL_FOLDERS[-1], *_MODEL_FOLDERS[:-1]
        paths = (self.root / name / "models_info.json" for name in names)
        return next((records.read_model_infos(path) for path in paths if path.exists()), {})


def _model_files_in(folder: Path) -> dict[int, Path]:
    matches = ((_MODEL_FILE.fullmatch(file.name), file) for file in sorted(folder.glob("*")))
    return {int(match[1]): file for match, file in matches if match}


def _targets_in(image: BopImage) -> list[Target]:
    counts = collections.Counter(
        pose.obj_id
        for pose in image.poses
        if pose.visible_fraction is None or pose.visible_fraction >= LEAST_VISIBLE_FRACTION
    )
    return [
        Target(image.split, image.scene_id, image.im_id, *each) for each in sorted(counts.items())
    ]
