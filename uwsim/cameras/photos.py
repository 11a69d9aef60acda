"""Views of a board from photos, folders and videos, as users bring them."""

import collections
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np

from uwsim.cameras.board import Board, View, count_seen
from uwsim.errors import InputError

MOST_VIEWS = 60
_MOST_FRAMES = 150  # That are searched in each video.
_VIDEO_SUFFIXES = {".mp4", ".mov", ".mkv", ".avi", ".m4v", ".mts", ".ts", ".webm", ".h264", ".lrv"}
_ALIKE = 0.004  # Views whose corners move less than this share of the width are one view.


class Photos(NamedTuple):
    views: list[View]
    size: tuple[int, int]  # Width and height.
    skipped: dict[str, list[str]]  # The names of pictures, by reason.


def read_grey(path: Path) -> np.ndarray | None:
    """As the sensor saw it: turning a photo upright by its EXIF tag would turn the lens too."""
    data = np.fromfile(path, np.uint8)
    flags = cv2.IMREAD_GRAYSCALE | cv2.IMREAD_IGNORE_ORIENTATION
    return cv2.imdecode(data, flags) if data.size else None


def find_views(board: Board, paths: Sequence[Path]) -> Photos:
    """The most varied views, among pictures of the size that most often shows the board."""
    by_size: dict[tuple[int, int], list[View]] = collections.defaultdict(list)
    skipped: dict[str, list[str]] = collections.defaultdict(list)
    for name, grey in _pictures(paths):
        if grey is None:
            skipped["unreadable"].append(name)
        elif (pixels := board.find(grey)) is None:
            skipped["no board"].append(name)
        else:
            by_size[grey.shape[1], grey.shape[0]].append(View(name, pixels))
    if not by_size:
        if not skipped["no board"]:
            given = ", ".join(map(str, paths[:3]))
            raise InputError(f"no picture can be read in {given}; give JPEG, PNG, TIFF or video")
        raise InputError(
            f"none of {len(skipped['no board'])} pictures shows a {board.description}; check "
            "--squares, which counts squares and not corners, and --chessboard"
        )
    size = max(by_size, key=lambda each: len(by_size[each]))
    for other in sorted(by_size.keys() - {size}):  # Another mode may crop the sensor otherwise.
        reason = "{} x {} and not {} x {}".format(*other, *size)
        skipped[reason] = [view.name for view in by_size[other]]
    views, chosen = by_size[size], _most_varied(by_size[size], _ALIKE * size[0])
    if len(chosen) < len(views):
        skipped["like another"] = [view.name for i, view in enumerate(views) if i not in chosen]
    return Photos([views[index] for index in chosen], size, dict(skipped))


def _most_varied(views: list[View], least_move: float) -> list[int]:
    """Repeats of a view would make a fit look surer than it is."""
    pixels = np.array([view.pixels for view in views])
    chosen, apart = [int(np.argmax(list(map(count_seen, pixels))))], np.full(len(views), np.inf)
    while len(chosen) < MOST_VIEWS:
        moves = np.fmax.reduce(np.linalg.norm(pixels - pixels[chosen[-1]], axis=2), axis=1)
        apart = np.fmin(apart, moves)
        if apart.max() < least_move:
            break
        chosen.append(int(apart.argmax()))
    return sorted(chosen)


def _pictures(paths: Sequence[Path]) -> Iterator[tuple[str, np.ndarray | None]]:
    for file in _files(paths):
        name = file.name.encode(errors="replace").decode()  # It need not be valid text.
        try:
            if file.suffix.lower() in _VIDEO_SUFFIXES:
                yield from ((f"{name} frame {index}", grey) for index, grey in _frames(file))
            else:
                yield name, read_grey(file)
        except OSError, av.FFmpegError, cv2.error, IndexError:  # The last: it has only sound.
            yield name, None


def _files(paths: Sequence[Path]) -> list[Path]:
    files = []
    for path in (path.expanduser() for path in paths):
        if not path.exists():
            raise InputError(f"there is no file or folder {path}")
        inside = sorted(path.glob("[!.]*")) if path.is_dir() else [path]
        files += [file for file in inside if file.is_file()]
    return files


def _frames(path: Path) -> Iterator[tuple[int, np.ndarray]]:
    with path.open("rb") as file, av.open(file, "r") as video:
        count = sum(1 for _ in video.demux(video.streams.video[0]))  # Headers may not say.
    with path.open("rb") as file, av.open(file, "r") as video:
        for index, frame in enumerate(video.decode(video=0)):
            if index % (count // _MOST_FRAMES + 1) == 0:
                yield index, frame.to_ndarray(format="gray")
