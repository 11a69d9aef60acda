"""A set of samples, each drawn when it is asked for."""

import dataclasses
import functools
import hashlib
import operator
import os
from collections.abc import Iterator, Mapping
from typing import Any

from uwsim.datasets.inputs import chosen_lens, chosen_meshes
from uwsim.datasets.model import make_models
from uwsim.datasets.photos import find_photos, fingerprint
from uwsim.datasets.sample import Sample
from uwsim.datasets.scenes.composer import Composer, Lab, Scene
from uwsim.datasets.settings import PLACES, SceneSettings, as_tuple
from uwsim.datasets.splits import divide
from uwsim.datasets.studio import Studio
from uwsim.datasets.view import View
from uwsim.errors import InputError
from uwsim.settings import updated
from uwsim.site import load_site

_IMAGES_PER_SCENE = 10
_FEWEST_SCENES = 10  # A small set has smaller scenes, so that it can still be split.
_FEWEST_PHOTOS_TO_SPLIT = 10
_SCENES_KEPT = 8


class Dataset:
    """A sequence of `Sample`s. It can be pickled, so torch's `DataLoader` takes it as it is.

    Args:
        objects: Meshes from `load_mesh`, and names of built-in objects.
        camera: A calibration file, a `Lens`, or the name of one of the site's cameras.
        port: "flat" if the calibration was made in air and the camera looks through a flat port.
        image_size: (height, width) to scale and crop the camera's pictures to.
        backgrounds: Photographs, or folders of them.
        site: A site or its file, for its place, water, objects and cameras.
        symmetries: By object's name, in place of those that are found.
        augment: An imgaug augmenter.
        settings: Fields of `SceneSettings`.

    Attributes:
        splits: The indices of the samples in "train", "val" and "test", for those that have any.
    """

    def __init__(
        self,
        objects: Any = None,
        *,
        camera: Any = None,
        port: str | None = None,
        image_size: Any = None,
        backgrounds: Any = (),
        site: Any = None,
        symmetries: Mapping[str, Any] | None = None,
        augment: Any = None,
        **settings: Any,
    ) -> None:
        self.settings = own = updated(SceneSettings(), {"images": None} | settings, "dataset")
        site = None if site is None else load_site(site)
        self.lens = chosen_lens(camera, port, image_size, site)
        self._photos = find_photos(as_tuple(backgrounds))
        self.models = make_models(chosen_meshes(objects, site), symmetries or {})
        self.studio = Studio(self.lens, own.min_transmission, own.clean, augment)
        self._lab = site and Lab(list(map(site.make_place, site.background)), site.water)
        self._composer = Composer(own, self.models, self.lens, self._places(), self._lab)

        self._per_scene = min(max(len(self) // _FEWEST_SCENES, 1), _IMAGES_PER_SCENE)
        self.scene_count = -(-len(self) // self._per_scene)
        self._scenes_of_split = divide(self.scene_count, own.splits)
        self.splits = {
            name: range(self.images_of(scenes[0]).start, self.images_of(scenes[-1]).stop)
            for name, scenes in self._scenes_of_split.items()
        }

    def __len__(self) -> int:
        return self.settings.images or 0

    def __getitem__(self, index: int) -> Sample:
        return self.take(self.view(index))

    def __iter__(self) -> Iterator[Sample]:
        return map(self.__getitem__, range(len(self)))

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_scene"}

    def view(self, index: int) -> View:
        """What that sample shows. Change it or move its camera, and `take` it."""
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"there is no sample {index} in a set of {len(self):,}")
        scene, number = divmod(operator.index(index) % len(self), self._per_scene)
        return self._composer.view(self._scene(scene), number)

    def take(self, view: View) -> Sample:
        return self.studio.take(view)

    def write(self, out: str | os.PathLike[str], **options: Any) -> dict[str, Any]:
        """Write it to a folder, or finish doing so. See `writing.write_set` for the options."""
        from uwsim.datasets.writing import write_set

        return write_set(self, out, **options)

    def images_of(self, scene: int) -> range:
        return range(len(self))[scene * self._per_scene :][: self._per_scene]

    def split_of(self, scene: int) -> str:
        return next(name for name, scenes in self._scenes_of_split.items() if scene in scenes)

    def description(self) -> dict[str, Any]:
        """What decides its samples, beside its studio and models. It names no path."""
        photos = b"".join(map(fingerprint, self._photos))
        return dataclasses.asdict(self.settings) | {
            "backgrounds": _digest(photos) if photos else None,
            "site": self._lab and _digest(self._lab.as_bytes()),
        }

    @functools.cached_property
    def _scene(self) -> Any:
        return functools.lru_cache(_SCENES_KEPT)(self._compose)

    def _compose(self, number: int) -> Scene:
        own = range(len(self._photos))
        if len(own) >= _FEWEST_PHOTOS_TO_SPLIT:
            own = divide(len(own), self.settings.splits)[self.split_of(number)]
        return self._composer.scene(number, self._photos, own)

    def _places(self) -> list[str]:
        """By default, what the user brought gets every other scene."""
        needs = {"photos": "backgrounds", "site": "a site"}
        brought = ["photos"] * bool(self._photos) + ["site"] * bool(self._lab)
        asked = self.settings.places
        for place in sorted(needs.keys() & set(asked) - set(brought)):
            raise InputError(f"the place {place!r} needs {needs[place]}")
        if self._photos and asked and "photos" not in asked:
            raise InputError("the backgrounds would go unused; add photos to the places")
        built_in = [place for place in PLACES if place not in needs]
        if asked or not brought:
            return list(asked or built_in)
        turns = range(len(built_in) * len(brought))
        return [e for i in turns for e in (brought[i % len(brought)], built_in[i % len(built_in)])]


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
