"""A set on disk, which may be interrupted at any moment and written by many processes at once.

Each file appears whole. A scene counts once its record is written, which is after its files, and
the set is complete once its totals are. Whoever writes a file writes the same bytes, so no process
needs a lock.
"""

import collections
import contextlib
import errno
import importlib.metadata
import itertools
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from uwsim.datasets.formats.entry import File, Record, json_bytes
from uwsim.datasets.formats.layout import Layout
from uwsim.datasets.settings import SPLITS
from uwsim.errors import InputError
from uwsim.io.atomic import atomic_path

FORMAT_VERSION = 1
MANIFEST, PREVIEW, SUMMARY, TOTALS = "dataset.json", "preview.jpg", "summary.txt", "totals.json"
LOCK, _RECORDS, _SCRATCH = ".lock", ".records", ".partial"
_BY_SPLIT = "yolo*/images", "yolo*/labels", "darknet", "coco", "clean"
_LITTER = {LOCK, _SCRATCH, ".DS_Store", "lost+found"}


class SetFolder:
    def __init__(self, path: str | os.PathLike[str], description: dict[str, Any]) -> None:
        self.path = Path(path).expanduser().absolute()
        versions = {"format": FORMAT_VERSION, "uwsim": importlib.metadata.version("uwsim")}
        self._manifest = json.loads(json.dumps(versions | description))

    def check(self) -> None:
        """Raise unless it is free, or this set's. A preview alone does not make it another's."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file; name a folder for the set")
        inside, stored = self._inside(), self._stored_manifest()
        if inside and stored is None:
            raise InputError(f"{self.path} holds other files; name a new or an empty folder")
        if stored and stored != self._manifest and inside - {MANIFEST, PREVIEW, SUMMARY}:
            keys = [key for key in self._manifest if stored.get(key) != self._manifest[key]]
            changes = (_change(key, stored.get(key), self._manifest[key]) for key in keys)
            raise InputError(
                f"{self.path} holds a different set ({'; '.join(changes) or 'of another kind'}); "
                "name another folder, or delete this one"
            )

    def claim(self) -> None:
        self.check()
        if self._stored_manifest() != self._manifest:
            self.remove((PREVIEW, SUMMARY))
            self.store([File([MANIFEST], json_bytes(self._manifest, 2) + b"\n")])

    def store(self, files: Iterable[File]) -> list[tuple[str, bool]]:
        """Returns each path, and whether it holds anything."""
        stored = []
        with self._explaining_a_full_disk():
            for (first, *others), content in files:
                with self._whole(first) as partial, partial.open("wb") as stream:
                    stream.writelines([content] if isinstance(content, bytes) else content)
                for other in others:
                    with self._whole(other) as partial:
                        _link(self.path / first, partial)
                stored += [(path, bool(content)) for path in (first, *others)]
        return stored

    def keep(self, record: Record, files: list[tuple[str, bool]]) -> None:
        self.check()
        self.store([File([_record_path(record["scene"])], json_bytes(record | {"files": files}))])

    def begin(self, scene: int) -> None:
        """Mark a scene that no later run could make again, and so would have to clear away."""
        self.store([File([f"{_RECORDS}/{scene:06d}.begun"], b"")])

    def drop_unfinished(self) -> None:
        """The pictures of such a scene would be in no index, and BOP's tools trip on them."""
        for mark in (self.path / _RECORDS).glob("*.begun"):
            if not mark.with_suffix(".json").exists():
                for split, top in itertools.product(SPLITS, _BY_SPLIT):
                    self.remove(self.path.glob(f"{top}/{split}/{mark.stem}_??????.*"))
                for folder in self.path.glob(f"bop/*/{mark.stem}"):
                    shutil.rmtree(folder)
            mark.unlink()

    def remove(self, paths: Iterable[str | Path]) -> None:
        for path in list(paths):
            (self.path / path).unlink(missing_ok=True)

    @property
    def has_pictures(self) -> bool:
        return bool(self._inside() - {MANIFEST, PREVIEW, SUMMARY, _RECORDS})

    @property
    def has_records(self) -> bool:
        return (self.path / _RECORDS).is_dir()

    def has(self, scene: int) -> bool:
        """Whether all its files are there. After a power cut, some may be there but empty."""
        try:
            files = self._record(scene)["files"]
            return all((self.path / path).stat().st_size >= has_bytes for path, has_bytes in files)
        except FileNotFoundError, ValueError:
            return False

    def scenes(self) -> list[int]:
        """Those with a record."""
        return sorted(int(path.stem) for path in (self.path / _RECORDS).glob("[0-9]*.json"))

    def finish(self, layout: Layout, keeps_index: bool) -> dict[str, Any]:
        """Index the scenes that have records, and return the totals."""
        totals, scenes = self.count()

        def records(split: str) -> Iterator[Record]:
            return map(self._record, scenes[split])

        files = layout.index(list(totals["splits"]), records)
        try:
            self.store(f for f in files if not (keeps_index and self._holds(f.paths[0])))
            self.store([File([TOTALS], json_bytes(totals, 2) + b"\n")])
        except FileNotFoundError:  # Another shard has finished, and swept up as we wrote.
            if not self._holds(TOTALS):
                raise
        self.sweep()
        return totals

    def count(self) -> tuple[dict[str, Any], dict[str, list[int]]]:
        """The totals, and the scenes of each split."""
        counts, splits, objects = (collections.Counter[str]() for _ in range(3))
        scenes = collections.defaultdict(list)
        for record in map(self._record, self.scenes()):
            counts.update({key: record[key] for key in ("images", "empty_images", "lost_objects")})
            splits[record["split"]] += record["images"]
            objects.update(record["objects"])
            scenes[record["split"]].append(record["scene"])
        by_split = {split: splits[split] for split in SPLITS if splits[split]}
        return {**counts, "splits": by_split, "objects": dict(sorted(objects.items()))}, scenes

    def sweep(self) -> None:
        shutil.rmtree(self.path / _SCRATCH, ignore_errors=True)

    def _holds(self, path: str) -> bool:
        return (self.path / path).is_file() and (self.path / path).stat().st_size > 0

    def _inside(self) -> set[str]:
        return {each.name for each in self.path.glob("*")} - _LITTER

    def _record(self, scene: int) -> Record:
        return json.loads((self.path / _record_path(scene)).read_bytes())

    def _stored_manifest(self) -> dict[str, Any] | None:
        with contextlib.suppress(FileNotFoundError, ValueError):
            stored = json.loads((self.path / MANIFEST).read_bytes())
            if isinstance(stored, dict) and "uwsim" in stored:
                return stored
        return None

    def _whole(self, name: str) -> contextlib.AbstractContextManager[Path]:
        path, scratch = self.path / name, self.path / _SCRATCH
        for folder in (path.parent, scratch):
            if not folder.is_dir():
                folder.mkdir(parents=True, exist_ok=True)
        return atomic_path(path, scratch)

    @contextlib.contextmanager
    def _explaining_a_full_disk(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            advice = "free some space and run this again, to go on from here"
            raise OSError(f"the disk of {self.path} is full; {advice}") from None


def _record_path(scene: int) -> str:
    return f"{_RECORDS}/{scene:06d}.json"


def _link(source: Path, target: Path) -> None:
    try:
        target.hardlink_to(source)
    except OSError:  # FAT and some network disks have no links.
        shutil.copyfile(source, target)


def _change(key: str, old: Any, new: Any) -> str:
    is_short = len(f"{old}{new}") < 60
    return f"{key} was {json.dumps(old)}, not {json.dumps(new)}" if is_short else f"other {key}"
