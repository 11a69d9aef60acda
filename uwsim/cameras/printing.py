"""A board to print, at its true size."""

from pathlib import Path

import numpy as np

from uwsim.cameras.board import Board
from uwsim.errors import InputError, check_choice, require_extra
from uwsim.io.atomic import atomic_path

_INCH = 25.4  # mm.
_PAPERS = {
    f"A{n}": size
    for n, size in enumerate([(1189, 841), (841, 594), (594, 420), (420, 297), (297, 210)])
}
_MARGIN = 10  # mm.
_DOTS_PER_INCH = 254  # Of a PNG: ten to the millimetre.


def print_board(board: Board, path: Path) -> str:
    """Write it in the middle of the smallest sheet that it fits, and return that sheet's name."""
    require_extra("hardware", "matplotlib")
    from matplotlib.figure import Figure
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path as Outline

    check_choice("board suffix", path.suffix.lower(), (".pdf", ".svg", ".png"))
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    width, height = size = 1000 * board.size
    papers = [
        name
        for name, sides in _PAPERS.items()
        if (np.sort(size)[::-1] + 2 * _MARGIN <= sides).all()
    ]
    if not papers:
        raise InputError(f"a board of {width:g} x {height:g} mm is too large for A0 paper")
    page = np.array(_PAPERS[papers[-1]][:: 1 if width >= height else -1])
    figure = Figure(figsize=tuple(page / _INCH))
    axes = figure.add_axes((0, 0, 1, 1))
    (left, top), (right, bottom) = (size - page) / 2, (size + page) / 2
    axes.set(xlim=(left, right), ylim=(bottom, top))
    axes.axis("off")
    pattern = board.pattern()
    # Each black run of each row is a rectangle of one path, so that no seams show between them.
    rows, edges = np.nonzero(np.diff(pattern == 0, prepend=False, append=False))
    x0, x1, y = edges[::2], edges[1::2], rows[::2]
    runs = np.transpose([(x0, y), (x1, y), (x1, y + 1), (x0, y + 1)], (2, 0, 1))
    outline = Outline.make_compound_path_from_polys(runs * width / pattern.shape[1])
    axes.add_patch(PathPatch(outline, facecolor="black", linewidth=0, snap=False))
    caption = (
        f"--squares {board.columns} {board.rows} --square-mm {1000 * board.square:g}"
        f"      Print at 100%. The pattern must measure {width:g} x {height:g} mm."
    )
    axes.text(0, height + 7, caption, fontsize=7, color="0.45")
    with atomic_path(path) as partial:
        figure.savefig(partial, dpi=_DOTS_PER_INCH)
    return papers[-1]
