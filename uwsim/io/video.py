"""Writing video."""

from collections.abc import Iterable
from pathlib import Path

import av
import numpy as np

from uwsim.errors import InputError, check_choice
from uwsim.io.atomic import atomic_path

VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv")


def check_video_path(path: Path) -> None:
    """Find out before the work, not after it."""
    check_choice("video suffix", path.suffix.lower(), VIDEO_SUFFIXES)
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")


def write_video(path: str | Path, frames: Iterable[np.ndarray], fps: int) -> int:
    """Write uint8 RGB frames of one even size as H.264, and return how many there were."""
    check_video_path(Path(path))
    count = 0
    with (
        atomic_path(path) as partial,
        partial.open("wb") as file,
        av.open(file, "w") as container,
    ):
        stream = container.add_stream("libx264", fps, {"crf": "21", "preset": "veryfast"})
        for count, frame in enumerate(frames, 1):
            if count == 1:
                stream.codec_context.height, stream.codec_context.width = frame.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        container.mux(stream.encode())
    return count
