"""Passing a sample through an imgaug augmenter.

A map of pixel coordinates goes through beside the picture, and every label follows that one map.
"""

import copy
import dataclasses
import functools
import hashlib
import re
import threading
import types
from typing import Any

import numpy as np

from uwsim.datasets.sample import Sample
from uwsim.datasets.warping import Warp, ramps_of
from uwsim.errors import InputError, require_extra

_MOVING_MODULES = ("flip", "geometric", "pooling", "size")
_MOVING_CLASSES = ("Lambda", "Dropout2d", "TotalDropout")  # The last two can blank a picture.
_REFUSED = {
    "collections.RandAugment": "cannot move labels; use SomeOf with Affine",
    "pillike.Affine": "cannot move labels; use Affine",
    "imgcorruptlike.ElasticTransform": "cannot move labels; use ElasticTransformation",
}
_PASSING_STATE = {"name", "random_state", "samples", "index", "last_rng_idx"}
# imgaug keeps a switch in a global, and some augmenters borrow NumPy's global generator.
_ONE_AT_A_TIME = threading.Lock()


class Augmenter:
    """It works on copies, so the user's augmenter and its generator are left as they were."""

    def __init__(self, augmenter: Any) -> None:
        require_extra("imgaug", "imgaug")
        import imgaug

        if not isinstance(augmenter, imgaug.augmenters.Augmenter):
            raise InputError(
                "augment must be an imgaug augmenter, such as Sequential([...]), "
                f"not {augmenter!r:.80}"
            )
        parts: dict[int, Any] = {}
        self._augmenter, self._may_move = copy.deepcopy(augmenter, parts), False
        for part in parts.values():
            if isinstance(part, imgaug.parameters.AutoPrefetcher):
                part.last_rng_idx = None  # Or it may hand out numbers that it drew earlier.
        for step in (self._augmenter, *self._augmenter.get_all_children(flat=True)):
            module = type(step).__module__.removeprefix("imgaug.augmenters.")
            if (name := f"{module}.{type(step).__name__}") in _REFUSED:
                raise InputError(f"imgaug's {name} {_REFUSED[name]}")
            if hasattr(step, "_order_heatmaps"):  # Linear is exact on a ramp, and cubic is slow.
                step._order_heatmaps = 1
            is_foreign = module == type(step).__module__
            self._may_move |= is_foreign or module in _MOVING_MODULES
            self._may_move |= type(step).__name__ in _MOVING_CLASSES

    @functools.cached_property
    def digest(self) -> str:
        """Of its classes and parameters. Its own text holds addresses, and leaves some out."""
        return hashlib.sha256(repr(_described(self._augmenter)).encode()).hexdigest()[:16]

    def __call__(self, sample: Sample, seed: int) -> Sample:
        ramps = ramps_of(*sample.depth.shape) if self._may_move else None
        rgb, maps = self._run(sample.rgb, ramps, seed)
        if rgb.dtype != np.uint8 or rgb.shape[2:] != (3,):
            raise InputError(f"the augmenter must give uint8 RGB, not {rgb.dtype} {rgb.shape}")
        if rgb.shape[:2] != (sample.rgb if maps is None else maps).shape[:2]:
            raise InputError(
                "the augmenter resizes the picture but not imgaug's heatmaps, "
                "so the labels cannot follow; make it treat both alike"
            )
        if ramps is not None and not np.array_equal(maps.arr_0to1, ramps):
            if maps.arr_0to1.shape[:2] != rgb.shape[:2]:  # Jigsaw's may be smaller.
                maps = maps.resize(rgb.shape[:2], "linear")
            sample = Warp(maps.arr_0to1, sample.depth.shape).move(sample)
        return dataclasses.replace(sample, rgb=np.ascontiguousarray(rgb))

    def _run(self, rgb: np.ndarray, ramps: np.ndarray | None, seed: int) -> tuple[Any, Any]:
        import imgaug

        with _ONE_AT_A_TIME:
            augmenter = copy.deepcopy(self._augmenter)
            augmenter.seed_(seed)
            try:
                if ramps is None:
                    return augmenter(image=rgb), None
                return augmenter(image=rgb, heatmaps=imgaug.HeatmapsOnImage(ramps, rgb.shape))
            except Exception as error:
                cause = " ".join(str(error).split())
                message = f"the augmenter failed with {type(error).__name__}: {cause:.300}"
                raise InputError(message) from error


def _described(value: Any, within: tuple[int, ...] = ()) -> Any:
    """Plain data that is the same in every process."""
    if id(value) in within:
        return None
    inner = functools.partial(_described, within=(*within, id(value)))
    match value:
        case np.ndarray():
            return value.shape, hashlib.sha256(repr(value.tolist()).encode()).hexdigest()
        case set() | frozenset():
            return sorted(map(repr, value))
        case dict():
            return sorted((repr(key), inner(each)) for key, each in value.items())
        case functools.partial():
            return inner((value.func, value.args, value.keywords))
        case types.CodeType():
            return value.co_code, value.co_names, inner(value.co_consts)
        case types.FunctionType() if not value.__module__.startswith("imgaug."):
            named = (value.__globals__.get(name) for name in value.__code__.co_names)
            constants = [each for each in named if isinstance(each, int | float | str | tuple)]
            closure = [cell.cell_contents for cell in value.__closure__ or ()]
            return inner((value.__code__, value.__defaults__, closure, constants))
        case _ if isinstance(value, types.ModuleType) or hasattr(value, "__qualname__"):
            return value.__name__
    fields = {k: v for k, v in getattr(value, "__dict__", {}).items() if k not in _PASSING_STATE}
    if fields.get("deterministic"):  # It is never seeded anew.
        fields["state"] = value.random_state.state
    items = list(map(inner, value)) if isinstance(value, list | tuple) else None
    if hasattr(value, "__dict__") or items is not None:
        return type(value).__name__, inner(fields), items
    return re.sub(r" at 0x\w+", "", repr(value))
