"""Where a fixed camera is in an arm's base frame, from views of a board that the tool carries."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from uwsim.cameras.adjustment import Adjustment, adjust, locate_board, moved, outliers, rms
from uwsim.cameras.board import Board, View
from uwsim.cameras.findings import Findings, graded
from uwsim.cameras.lens import Lens
from uwsim.cameras.mount import camera_angles
from uwsim.control.kinematics import Pose
from uwsim.errors import InputError

FEWEST_POSES = 5
_ENOUGH_POSES = 10
_LEAST_TURN = math.radians(5)  # Standard deviation about the axis that turned second most.
_SCALE_TOLERANCE = 0.01, 0.05  # Beyond these, a note and a refusal.
_MISS_TOLERANCE = 0.002, 0.008  # m, at the board.
_POSITION_TOLERANCE, _ANGLE_TOLERANCE = (0.0025, 0.01), np.radians([0.25, 1])
_CAUSES = (
    "check that the board and the camera did not shift, that the lens was calibrated for water, "
    "and the joint zeros"
)


@dataclasses.dataclass(frozen=True, eq=False)
class HandEyeFit:
    """A camera and a board that explain the pictures.

    Attributes:
        camera: In the base frame, with OpenCV's axes.
        board: In the tool's frame.
        scale: The board's size as the arm's moves measure it, over its stated size.
        views, dropped: Those that were used, and the names of the outliers.
        errors: (views, corners, 2) pixels, NaN where hidden.
        miss: Their root mean square as a distance at the board, m.
        position_deviation, angle_deviation: The camera's expected error, m and rad.
    """

    lens: Lens
    camera: Pose
    board: Pose
    scale: float
    views: Sequence[View]
    dropped: Sequence[str]
    errors: np.ndarray
    miss: float
    position_deviation: float
    angle_deviation: float

    @property
    def pose_keys(self) -> dict[str, Any]:
        """As a site file has them."""
        heading, tilt, roll = np.degrees(camera_angles(self.camera.rotation)).round(3).tolist()
        position = self.camera.position.round(5).tolist()
        return {"position": position, "heading_deg": heading, "tilt_deg": tilt, "roll_deg": roll}

    def findings(self) -> Findings:
        count, spread = len(self.views), self.position_deviation
        checks = [
            (
                self.miss,
                _MISS_TOLERANCE,
                f"arm and pictures disagree by {1000 * self.miss:.1f} mm; {_CAUSES}",
            ),
            (
                abs(self.scale - 1),
                _SCALE_TOLERANCE,
                f"by the arm's moves the board is {self.scale:.1%} of its stated size; measure its "
                "squares, and check that the lens was calibrated for water",
            ),
            (
                max(spread / _POSITION_TOLERANCE[0], self.angle_deviation / _ANGLE_TOLERANCE[0]),
                (1, 4),
                f"the pose is uncertain by {1000 * spread:.1f} mm and "
                f"{math.degrees(self.angle_deviation):.2f} degrees; take more poses, or {_CAUSES}",
            ),
            (
                len(self.dropped) / (count + len(self.dropped)),
                (0.1, 0.25),
                f"{len(self.dropped)} poses disagree with the rest; {_CAUSES}",
            ),
            (_ENOUGH_POSES - count, (0, 0), f"{count} poses are too few; take {_ENOUGH_POSES}"),
        ]
        return graded(checks)


def fit_hand_eye(board: Board, lens: Lens, views: Sequence[View], tools: Pose) -> HandEyeFit:
    """`tools` is the tool's pose in the base frame at each view. No guess is needed.

    The board's scale is fitted too, as a printer's 1% would move the camera by a centimetre.
    """
    pixels = np.array([view.pixels for view in views]).reshape(-1, len(board.points), 2)
    boards = locate_board(lens, board.points, pixels)
    is_kept = np.isfinite(boards[:, 0])

    def in_camera(shared: np.ndarray) -> np.ndarray:
        in_tool = moved(shared[6:12], board.points * shared[12])
        in_base = in_tool @ tools.rotation[is_kept].mT + tools.position[is_kept, None]
        return (in_base - shared[3:6]) @ start @ Rotation.from_rotvec(shared[:3]).as_matrix()

    def refined(shared: np.ndarray) -> Adjustment:
        check_motion(tools.rotation[is_kept])
        own = np.empty((is_kept.sum(), 0))
        return adjust(lambda each, _: lens.project(in_camera(each)), shared, own, pixels[is_kept])

    check_motion(tools.rotation[is_kept])
    camera, held = _closed_form(Pose(*(each[is_kept] for each in tools)), boards[is_kept])
    start = camera.rotation  # Turns are counted from it, so that their deviations are angles.
    turn = Rotation.from_matrix(held.rotation).as_rotvec()
    fit = refined(np.r_[0, 0, 0, camera.position, turn, held.position, 1])
    is_wrong, is_stray = outliers(fit.errors)
    pixels[is_kept] = np.where(is_stray[..., None], np.nan, pixels[is_kept])
    is_kept[is_kept] = ~is_wrong
    fit = refined(fit.shared)
    shared, variances = fit.shared, np.abs(np.diag(fit.covariance))
    turns = Rotation.from_rotvec([shared[:3], shared[6:9]]).as_matrix()
    ranges = np.linalg.norm(in_camera(shared), axis=2, keepdims=True)
    return HandEyeFit(
        lens,
        Pose(shared[3:6], start @ turns[0]),
        Pose(shared[9:12], turns[1]),
        float(shared[12]),
        [view for view, keep in zip(views, is_kept, strict=True) if keep],
        [view.name for view, keep in zip(views, is_kept, strict=True) if not keep],
        fit.errors,
        float(rms(fit.errors * ranges)) / (lens.fx * lens.port_index),
        math.sqrt(variances[3:6].sum()),
        math.sqrt(variances[:3].sum()),
    )


def check_motion(rotations: np.ndarray) -> None:
    """Along an axis that the tool never turns away from, camera and board can slide together."""
    if len(rotations) < FEWEST_POSES:
        raise InputError(
            f"the board shows in {len(rotations)} poses, and at least {FEWEST_POSES} are needed"
        )
    turns = Rotation.from_matrix(rotations)
    _, spreads, axes = np.linalg.svd((turns * turns.mean().inv()).as_rotvec())
    most, second = spreads[:2] / math.sqrt(len(rotations))
    if most < _LEAST_TURN:
        raise InputError(
            "the tool hardly turns between poses, so the camera's position cannot be told from "
            "the board's; turn it about two axes"
        )
    if second < _LEAST_TURN:
        axis = ", ".join(f"{each + 0:g}" for each in axes[0].round(1))
        raise InputError(
            f"the tool turns only about ({axis}), so the camera's position along that axis is "
            "unknown; turn it about another too"
        )


def _closed_form(tools: Pose, boards: np.ndarray) -> tuple[Pose, Pose]:
    """Camera C and held board X from T X = C B, which is linear in their rotations' entries."""
    seen = Rotation.from_rotvec(boards[:, :3]).as_matrix()
    products = np.einsum("vij,vlk->viljk", tools.rotation, seen).reshape(-1, 9, 9)
    weights = np.ones(len(boards))
    for _ in range(10):  # A board that was found tilted the wrong way loses its weight.
        left, _, right = np.linalg.svd(np.tensordot(weights, products, 1))
        camera, held = _nearest_rotation(left[:, 0]), _nearest_rotation(right[0])
        misses = np.linalg.norm(tools.rotation @ held - camera @ seen, axis=(1, 2))
        weights = 1 / (1 + (misses / (2 * np.median(misses) + 1e-9)) ** 2)
    matrix = np.dstack([tools.rotation, np.broadcast_to(-np.eye(3), tools.rotation.shape)])
    wanted = boards[:, 3:] @ camera.T - tools.position
    rows = (matrix * weights[:, None, None]).reshape(-1, 6), (wanted * weights[:, None]).ravel()
    positions = np.linalg.lstsq(*rows)[0]
    return Pose(positions[3:], camera), Pose(positions[:3], held)


def _nearest_rotation(entries: np.ndarray) -> np.ndarray:
    left, _, right = np.linalg.svd(entries.reshape(3, 3))
    return left @ right * np.sign(np.linalg.det(left @ right))
