"""Writing a whole set, or a shard of it, and going on after an interruption."""

import contextlib
import os
import re
import shutil
import warnings
from collections.abc import Callable
from typing import Any

from uwsim.datasets.dataset import Dataset
from uwsim.datasets.folder import PREVIEW, SUMMARY, SetFolder
from uwsim.datasets.formats.entry import File
from uwsim.datasets.formats.layout import Layout, encode_image
from uwsim.datasets.preview import preview
from uwsim.datasets.settings import USUAL_FORMATS
from uwsim.datasets.workers import Job, in_processes, on_dask
from uwsim.errors import InputError, check_whole
from uwsim.parallel import thread_budget

_IMAGES_WORTH_A_WORKER = 150  # It takes about as long to start.


def write_set(
    dataset: Dataset,
    out: str | os.PathLike[str],
    formats: Any = USUAL_FORMATS,
    image_format: str = "jpg",
    workers: int | None = None,
    shard: str = "0/1",
    scheduler: str | None = None,
    preview_only: bool = False,
    on_preview: Callable[[str], object] = lambda summary: None,
    on_progress: Callable[[int, int], object] = lambda done, total: None,
) -> dict[str, Any]:
    """The bytes are the same however the work is shared, and however often it is interrupted.

    Args:
        workers: Processes. By default, one for each core.
        shard: "i/n" writes every nth scene from the ith, counting from 0. The last to end indexes
            the set.
        scheduler: The address of a Dask scheduler to do the work.
        on_preview: Called with the summary, before any scene is written.
        on_progress: Called with how many of this shard's scenes are done, and how many it has.

    Returns:
        The "folder", whether the set is "complete", and if so its totals.
    """
    first, step = _parsed(shard)
    if workers is not None and scheduler is not None:
        raise InputError("workers and scheduler both say who does the work; give only one")
    workers = None if workers is None else check_whole("workers", workers, 1, 1024)
    layout = Layout(dataset.studio, dataset.models, formats, image_format)
    folder = SetFolder(out, layout.description() | dataset.description())
    folder.check()
    look = preview(dataset, layout)
    folder.claim()
    sheet = encode_image(look.sheet, ".jpg")
    files = [File([PREVIEW], sheet), File([SUMMARY], look.summary.encode())]
    folder.store(file for file in files if not (folder.path / file.paths[0]).exists())
    on_preview(look.summary)
    result = {"folder": str(folder.path), "complete": False, "warnings": look.doubts}
    if preview_only:
        return result

    folder.claim()  # Until it has pictures, another run may take it.
    own = range(dataset.scene_count)[first::step]
    scenes = [scene for scene in own if not folder.has(scene)]
    needed = look.bytes_in_all * len(scenes) / dataset.scene_count
    if needed > (free := shutil.disk_usage(folder.path).free):
        message = f"this needs about {needed / 1e6:,.0f} MB, and {free / 1e6:,.0f} MB are free"
        warnings.warn(message, stacklevel=2)
    worthwhile = 1 + len(scenes) * len(dataset.images_of(0)) // _IMAGES_WORTH_A_WORKER
    job, count = Job(dataset, layout, folder), workers or min(thread_budget(), worthwhile)
    landing = on_dask(job, scenes, scheduler) if scheduler else in_processes(job, scenes, count)
    on_progress(len(own) - len(scenes), len(own))
    with contextlib.closing(landing):
        for done, _ in enumerate(landing, len(own) - len(scenes) + 1):
            on_progress(done, len(own))

    if not all(scene in own or folder.has(scene) for scene in range(dataset.scene_count)[::-1]):
        return result
    return result | {"complete": True} | folder.finish(layout, keeps_index=True)


def _parsed(shard: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*([0-9]{1,9})\s*/\s*([0-9]{1,9})\s*", str(shard))
    if not match or int(match[1]) >= int(match[2]):
        raise InputError(f"shard must be i/n with i from 0 to n - 1, such as 0/4, not {shard!r}")
    return int(match[1]), int(match[2])
