"""Reading the calibration files of other tools."""

from pathlib import Path

from uwsim.cameras.lens import Lens


def read_lens(path: Path, size: tuple[int, int] | None = None) -> Lens:
    """`size`, (height, width), serves for a file that does not state its own."""
    raise NotImplementedError
