"""A lens, and all that is done to a picture between a view and a sample."""

import threading
from typing import Any

from uwsim.cameras.lens import Lens
from uwsim.datasets.augment import Augmenter
from uwsim.datasets.camera import LabelCamera
from uwsim.datasets.sample import Sample
from uwsim.datasets.view import View
from uwsim.render.library import Library


class Studio:
    """Any number of threads can share one, and it can be pickled."""

    def __init__(
        self, lens: Lens, min_transmission: float, clean: bool = False, augment: Any = None
    ) -> None:
        self.lens, self._min_transmission, self._clean = lens, min_transmission, clean
        self._augmenter = None if augment is None else Augmenter(augment)
        self._own = threading.local()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_own": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _own=threading.local())

    def take(self, view: View, rectified: bool = False) -> Sample:
        """`rectified` takes it through the lens's pinhole equivalent."""
        lens = self.lens.pinhole if rectified else self.lens
        if not hasattr(self._own, "cameras"):
            self._own.library, self._own.cameras = Library(), {}
        if lens not in self._own.cameras:
            self._own.cameras[lens] = LabelCamera(lens, self._min_transmission, self._own.library)
        sample = self._own.cameras[lens].take(view, self._clean)
        return self._augmenter(sample, view.seed) if self._augmenter else sample

    def description(self) -> dict[str, Any]:
        return {
            "camera": vars(self.lens),
            "min_transmission": self._min_transmission,
            "clean": self._clean,
            "augment": self._augmenter and self._augmenter.digest,
        }
