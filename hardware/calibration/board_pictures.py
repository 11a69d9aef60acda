"""The folder of a hand-eye run: pictures of the board, and the arm's angles in each."""

import dataclasses
import json
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from uwsim.cameras.board import Board, View
from uwsim.cameras.findings import Findings
from uwsim.cameras.hand_eye import HandEyeFit, fit_hand_eye
from uwsim.cameras.lens import Lens
from uwsim.cameras.photos import read_grey
from uwsim.control.kinematics import tool_pose
from uwsim.errors import InputError, check_numbers
from uwsim.hardware.calibration.suspects import review_arm_and_lens
from uwsim.io.atomic import atomic_path

FORMAT_VERSION = 1
INDEX = "poses.json"


@dataclasses.dataclass
class BoardPictures:
    """It is whole after each picture, so that a run that stops early can still be fitted.

    Attributes:
        angles: Of the joints, by the picture's file name.
    """

    folder: Path
    board: Board
    is_emulated: bool
    angles: dict[str, np.ndarray] = dataclasses.field(default_factory=dict)

    @classmethod
    def read(cls, folder: Path) -> BoardPictures:
        path = folder / INDEX
        if not path.is_file():
            raise InputError(f"{folder} is not a hand-eye run, as it has no {INDEX}")
        try:
            index = json.loads(path.read_bytes())
            if index["version"] != FORMAT_VERSION:
                raise InputError(f"its version is {index['version']}, not {FORMAT_VERSION}")
            angles = {name: check_numbers(name, row, (6,)) for name, row in index["angles"].items()}
            return cls(folder, Board(**index["board"]), index["is_emulated"], angles)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            reason = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise InputError(f"cannot read {path}: {reason}") from None

    def add(self, rgb: np.ndarray, angles: np.ndarray) -> str:
        name = f"{len(self.angles) + 1:02}.png"
        with atomic_path(self.folder / name) as partial:
            cv2.imencode(".png", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))[1].tofile(partial)
        self.angles[name] = angles
        index = {
            "version": FORMAT_VERSION,
            "board": dataclasses.asdict(self.board),
            "is_emulated": self.is_emulated,
            "angles": {name: row.tolist() for name, row in self.angles.items()},
        }
        with atomic_path(self.folder / INDEX) as partial:
            partial.write_text(json.dumps(index, indent=1), "utf-8")
        return name

    def fit(self, lens: Lens) -> HandEyeFit:
        """From the pictures that are still there and show the board."""
        views = []
        for name in self.angles:
            grey = read_grey(self.folder / name) if (self.folder / name).is_file() else None
            if grey is not None and (pixels := self.board.find(grey)) is not None:
                lens = lens_for(lens, grey)
                views.append(View(name, pixels))
        return self.fit_views(lens, views)

    def fit_views(self, lens: Lens, views: list[View]) -> HandEyeFit:
        return fit_hand_eye(self.board, lens, views, tool_pose(self._angles_in(views)))

    def review(self, fit: HandEyeFit) -> Findings:
        own = fit.findings()
        more = review_arm_and_lens(self.board, fit, self._angles_in(fit.views))
        return Findings(own.faults + more.faults, own.notes + more.notes)

    def _angles_in(self, views: Sequence[View]) -> np.ndarray:
        return np.reshape([self.angles[view.name] for view in views], (-1, 6))


def lens_for(lens: Lens, picture: np.ndarray) -> Lens:
    """A picture of another size is taken as scaled, but one of another shape has been cropped."""
    height, width = picture.shape[:2]
    if abs(width * lens.height / lens.width - height) > 1:
        raise InputError(
            f"the scene camera gives {width} x {height} pixels, but its lens is for {lens.width} x "
            f"{lens.height}; calibrate the lens in the mode that you use"
        )
    return lens.resized(width, height)
