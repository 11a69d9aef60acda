"""Writing views as they come, from a user's own camera path or from an env."""

import collections
import os
import weakref
from collections.abc import Iterable, Sequence
from typing import Any, Self

import filelock

from uwsim.datasets.folder import LOCK, PREVIEW, SetFolder
from uwsim.datasets.formats.entry import File
from uwsim.datasets.formats.layout import Layout, SceneFiles, encode_image
from uwsim.datasets.model import Model
from uwsim.datasets.preview import overlay
from uwsim.datasets.settings import USUAL_FORMATS, checked_splits
from uwsim.datasets.splits import divide
from uwsim.datasets.studio import Studio
from uwsim.datasets.view import View
from uwsim.errors import InputError

_PREVIEW_WIDTH = 800


class Recorder:
    """Each scene is safe once it ends. Closing indexes the set, and so does the program's end.

    Args:
        studio, models: A `Dataset`'s, for its views.
        splits: Shares of the scenes for train, val and test.
        append: Go on with a set that is there, as after a crash.
    """

    def __init__(
        self,
        out: str | os.PathLike[str],
        studio: Studio,
        models: Sequence[Model],
        formats: Any = USUAL_FORMATS,
        image_format: str = "jpg",
        splits: Sequence[float] = (0.8, 0.1, 0.1),
        append: bool = False,
    ) -> None:
        self._layout, self._shares = Layout(studio, models, formats, image_format), splits
        description = self._layout.description() | {"splits": checked_splits(splits)}
        self._folder = folder = SetFolder(out, description | {"recorded": True})
        folder.check()
        lock = _locked(folder)
        try:
            if folder.has_pictures and not (append and folder.has_records):
                mend = "its .records folder is gone" if append else "or pass append=True"
                raise InputError(f"{folder.path} holds a set; name another folder ({mend})")
            folder.claim()
            folder.drop_unfinished()
        except BaseException:
            lock.release()
            raise
        self._counts = collections.Counter({k: len(v) for k, v in folder.count()[1].items()})
        self._next = max(folder.scenes(), default=-1) + 1
        self._open: dict[Any, tuple[SceneFiles, list[tuple[str, bool]]]] = {}
        self._close = weakref.finalize(
            self, _finish, folder, self._layout, self._open, lock, os.getpid()
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def add_scene(self, views: Iterable[View]) -> None:
        for view in views:
            self.add(view)
        self.end_scene()

    def add(self, view: View, track: Any = None) -> None:
        """To the open scene, which it starts if need be. Each `track` has its own."""
        if not self._close.alive:
            raise InputError("the recorder is closed")
        if track not in self._open:
            self._folder.begin(number := self._next)
            self._next += 1
            self._open[track] = SceneFiles(self._layout, number, self._next_split()), []
        scene, stored = self._open[track]
        count, files = len(scene), list[File]()
        try:
            files = scene.add(view)
            stored += self._folder.store(files)
        except BaseException:  # After Ctrl-C too, the scene keeps its earlier pictures.
            scene.keep_first(count)
            self._folder.remove(path for file in files for path in file.paths)
            raise
        if not (self._folder.path / PREVIEW).exists() and scene.last.labels:
            sheet = encode_image(overlay(scene.last, self._layout.models, _PREVIEW_WIDTH), ".jpg")
            self._folder.store([File([PREVIEW], sheet)])

    def end_scene(self, track: Any = None) -> None:
        if track in self._open:
            _end(self._folder, *self._open.pop(track))

    def close(self) -> dict[str, Any] | None:
        """Returns the totals, the first time."""
        return self._close()

    def _next_split(self) -> str:
        """The one that is furthest behind."""
        due = divide(self._counts.total() + 1, self._shares)
        split = max(due, key=lambda name: len(due[name]) - self._counts[name])
        self._counts[split] += 1
        return split


def _locked(folder: SetFolder) -> filelock.BaseFileLock:
    """It keeps other recorders out, as each would number its scenes from 0."""
    lock = filelock.FileLock(folder.path / LOCK, thread_local=False)
    try:
        lock.acquire(timeout=0)
    except filelock.Timeout:
        raise InputError(
            f"another recorder is writing to {folder.path}; give each env a folder of its own, "
            "or use RecordVectorLabels"
        ) from None
    return lock


def _end(folder: SetFolder, scene: SceneFiles, stored: list[tuple[str, bool]]) -> None:
    if len(scene):
        files, record = scene.close()
        folder.keep(record, stored + folder.store(files))


def _finish(folder: SetFolder, layout: Layout, scenes: dict[Any, Any], lock: Any, pid: int) -> Any:
    if os.getpid() != pid:  # A forked child is ending.
        return None
    try:
        while scenes:
            _end(folder, *scenes.popitem()[1])
        folder.drop_unfinished()
        return folder.finish(layout, keeps_index=False) if folder.scenes() else folder.sweep()
    finally:
        lock.release()
