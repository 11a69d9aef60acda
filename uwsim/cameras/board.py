"""Calibration boards, and finding their corners in a picture."""

import dataclasses
import functools
from typing import Any, NamedTuple

import cv2
import numpy as np

from uwsim.errors import InputError, check_field, check_whole

# A square is this many cells wide. A marker takes six, in the middle, and so is 2/3 of a square.
CELLS = 9
_DRAWN = 2  # Pixels to a cell, as the margin round a marker is a cell and a half.
_MOST_MARKERS = 250
_FEWEST_CORNERS = 8
_SEARCH_SIDE = 2560  # Pictures are scaled to half this many pixels, then this many, for the search.
_SUBPIXEL = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 40, 1e-3


@dataclasses.dataclass(frozen=True)
class Board:
    """Its frame is OpenCV's: from the top left, x right, y down and z into the board.

    Attributes:
        columns, rows: Of squares, which is one more than of inner corners.
        square: Its side, m.
        has_markers: ChArUco, with the dictionary DICT_4X4_250, or else a plain chessboard.
    """

    columns: int = 7
    rows: int = 5
    square: float = 0.036
    has_markers: bool = True

    def __post_init__(self) -> None:
        for name in ("columns", "rows"):
            check_whole(f"the board's {name}", getattr(self, name), 4, 40)
        check_field(self, "square", low=0.003, high=0.5)
        if self.has_markers and self.columns * self.rows > 2 * _MOST_MARKERS:
            raise InputError(f"a ChArUco board has at most {2 * _MOST_MARKERS} squares")

    @property
    def size(self) -> np.ndarray:
        """Width and height, m."""
        return self.square * np.array([self.columns, self.rows])

    @property
    def points(self) -> np.ndarray:
        """(corners, 3) the inner corners, row by row, m."""
        y, x = np.mgrid[1 : self.rows, 1 : self.columns].reshape(2, -1)
        return self.square * np.c_[x, y, 0 * x]

    @property
    def description(self) -> str:
        kind = "ChArUco board" if self.has_markers else "chessboard"
        return f"{kind} of {self.columns} x {self.rows} squares"

    def pattern(self) -> np.ndarray:
        """The smallest exact picture of it, uint8, with no margin."""
        side = CELLS * _DRAWN
        if self.has_markers:
            size = side * self.columns, side * self.rows
            return _detector(self.columns, self.rows).getBoard().generateImage(size)
        is_white = np.indices((self.rows, self.columns)).sum(axis=0) % 2
        return np.kron(is_white, np.full((side, side), 255)).astype(np.uint8)

    def find(self, picture: np.ndarray) -> np.ndarray | None:
        """(corners, 2) pixels in a grey or RGB picture, NaN where hidden; None if too few show."""
        grey = picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        search = self._find_markers if self.has_markers else self._find_squares
        best = np.full((len(self.points), 2), np.nan)
        # Far markers read better enlarged, and those in large, soft photos better reduced.
        for scale in np.array([0.5, 1]) * min(_SEARCH_SIDE / max(grey.shape), 2):
            how = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
            scaled = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=how)
            best = max(best, (search(scaled) + 0.5) / scale - 0.5, key=count_seen)
            if count_seen(best) == len(best):
                break
        seen = self.points[~np.isnan(best[:, 0]), :2]
        if len(seen) < _FEWEST_CORNERS or np.linalg.matrix_rank(seen - seen[0]) < 2:
            return None
        return self._refined(grey, best)

    def _find_markers(self, grey: np.ndarray) -> np.ndarray:
        corners, ids = _detector(self.columns, self.rows).detectBoard(grey)[:2]
        pixels = np.full((len(self.points), 2), np.nan)
        if ids is not None:
            pixels[ids.ravel()] = corners.reshape(-1, 2)
        return pixels

    def _find_squares(self, grey: np.ndarray) -> np.ndarray:
        flags = (
            cv2.CALIB_CB_ADAPTIVE_THRESH | cv2.CALIB_CB_NORMALIZE_IMAGE | cv2.CALIB_CB_FAST_CHECK
        )
        inner = self.columns - 1, self.rows - 1
        is_found, corners = cv2.findChessboardCorners(grey, inner, flags=flags)
        return corners.reshape(-1, 2) if is_found else np.full((len(self.points), 2), np.nan)

    def _refined(self, grey: np.ndarray, pixels: np.ndarray) -> np.ndarray:
        """In the whole picture, each in a window that stops short of the markers beside it."""
        seen = np.flatnonzero(~np.isnan(pixels[:, 0]))
        apart = np.linalg.norm(pixels[seen, None] - pixels[seen], axis=2)
        squares = np.linalg.norm(self.points[seen, None] - self.points[seen], axis=2) / self.square
        sides = np.where(squares > 0, apart / np.maximum(squares, 1), np.inf).min(axis=1)
        refined = pixels.astype(float)
        for index, side in zip(seen, sides, strict=True):
            half = max(round(side * (0.15 if self.has_markers else 0.3)), 2)
            start = pixels[None, None, index].astype(np.float32)
            refined[index] = cv2.cornerSubPix(
                grey, start, (half, half), (-1, -1), _SUBPIXEL
            ).ravel()
        return refined


class View(NamedTuple):
    name: str
    pixels: np.ndarray  # As `Board.find` gives them.


def count_seen(pixels: np.ndarray) -> int:
    return int(np.isfinite(pixels[..., 0]).sum())


@functools.cache
def _detector(columns: int, rows: int) -> Any:
    markers = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_250)
    board = cv2.aruco.CharucoBoard((columns, rows), CELLS, 6, markers)
    settings, finding = cv2.aruco.CharucoParameters(), cv2.aruco.DetectorParameters()
    settings.tryRefineMarkers, settings.minMarkers = True, 1
    # With these, twice as many small or murky boards are read as with OpenCV's defaults.
    finding.minMarkerPerimeterRate, finding.adaptiveThreshConstant = 0.015, 3
    finding.perspectiveRemovePixelPerCell, finding.perspectiveRemoveIgnoredMarginPerCell = 8, 0.3
    finding.polygonalApproxAccuracyRate = 0.05
    return cv2.aruco.CharucoDetector(board, settings, finding)
