"""Whether wrong joint zeros or a wrong focal length would explain a hand-eye fit's errors.

Half a degree in the shoulder, or 1% in the lens, moves the camera by a centimetre and leaves
errors of only a pixel.
"""

import dataclasses
import math

import numpy as np
from scipy.spatial.transform import Rotation

from uwsim.cameras.adjustment import adjust, moved
from uwsim.cameras.board import Board
from uwsim.cameras.findings import Findings, graded
from uwsim.cameras.hand_eye import HandEyeFit
from uwsim.control.kinematics import tool_pose
from uwsim.vehicles.bravo_data import JOINTS

_SHIFT_TOLERANCE = 0.003, 0.025  # Of the camera, m. Beyond these, a note and a fault.
_LEAST_OFFSET, _LEAST_STRETCH = math.radians(0.1), 0.002
_SURE = 3  # Standard deviations.


def review_arm_and_lens(board: Board, fit: HandEyeFit, angles: np.ndarray) -> Findings:
    """The zeros of the first and last joints cannot show: they only turn camera and board."""
    points = fit.board.position + fit.scale * board.points @ fit.board.rotation.T

    def project(shared: np.ndarray, _: np.ndarray) -> np.ndarray:
        camera, held, (scale, stretch), offsets = np.split(shared, [6, 12, 14])
        tools = tool_pose(angles - np.r_[0, offsets, 0])
        in_base = moved(held, points * (1 + scale)) @ tools.rotation.mT + tools.position[:, None]
        axes = fit.camera.rotation @ Rotation.from_rotvec(camera[:3]).as_matrix()
        fx, fy = np.exp(stretch.clip(-1, 1)) * np.array([fit.lens.fx, fit.lens.fy])
        lens = dataclasses.replace(fit.lens, fx=fx, fy=fy)
        return lens.project((in_base - fit.camera.position - camera[3:]) @ axes)

    pixels = np.array([view.pixels for view in fit.views]) + 0 * fit.errors  # Without the strays.
    freed = adjust(project, np.zeros(18), np.empty((len(pixels), 0)), pixels)
    values, deviations = freed.shared[13:], np.sqrt(np.abs(np.diag(freed.covariance)))[13:]
    is_off = np.abs(values) > np.maximum(_SURE * deviations, [_LEAST_STRETCH, *[_LEAST_OFFSET] * 4])
    words = [f"the focal length is {math.exp(values[0]):.1%} of the site's"] + [
        f"the {joint} joint reads {math.degrees(offset):+.2f} degrees off"
        for joint, offset in zip(JOINTS[1:5], values[1:], strict=True)
    ]
    shift = float(np.linalg.norm(freed.shared[3:6]))
    text = (
        f"the pictures fit better if {' and '.join(np.compress(is_off, words))}, which would move "
        f"the camera by {1000 * shift:.0f} mm; check the lens and hardware.arm.joint_zeros"
    )
    return graded([(shift * is_off.any(), _SHIFT_TOLERANCE, text)])
