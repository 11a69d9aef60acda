"""Putting a calibration and its image size together, if they belong together."""

import dataclasses

from uwsim.cameras.calibration_files.meaning import Calibration
from uwsim.cameras.lens import Lens
from uwsim.errors import InputError

# How far a principal point may be from the middle of an image whose size is a user's word or a
# pair in doubtful order, as a share of the side. 4:3 with its sides swapped is off by 0.17.
_MOST_OFF_CENTER = 0.12
_MOST_SKEW_SHIFT = 0.5  # Pixels.
_LEAST_FOCAL = 0.05  # Of the width. A fisheye that sees all round has 0.16.


def lens_of(calibration: Calibration, size: tuple[int, int] | None) -> Lens:
    """`size`, (height, width), serves if the calibration has none."""
    fx, fy, cx, cy, skew, distortion, fisheye, port_index = calibration[:8]
    height, width = _checked_size(calibration, size)
    if min(fx, fy) < _LEAST_FOCAL * width:
        raise InputError(f"its focal lengths, {fx:g} and {fy:g}, must be positive and in pixels")
    shift = abs(skew) * max(cy, height - cy) / fy
    if shift > _MOST_SKEW_SHIFT:
        raise InputError(
            f"its skew of {skew:g} moves pixels by up to {shift:.1f}; "
            "calibrate without skew (for cv2.fisheye, with CALIB_FIX_SKEW)"
        )
    lens = Lens(width, height, fx, fy, cx, cy, distortion, fisheye, port_index)
    return _as_published(lens, calibration.window, calibration.binning)


def _checked_size(calibration: Calibration, given: tuple[int, int] | None) -> tuple[int, int]:
    cx, cy, size = calibration.cx, calibration.cy, calibration.size or given
    likely = f"about {2 * cx + 1:.0f} x {2 * cy + 1:.0f}, by its principal point"
    if size is None:
        raise InputError(
            f"it does not state its image size; give the image size that it was calibrated at, "
            f"as --width and --height ({likely})"
        )
    height, width = size
    offset, if_swapped = (max(abs(cx / w - 0.5), abs(cy / h - 0.5)) for h, w in (size, size[::-1]))
    point = f"its principal point ({cx:.0f}, {cy:.0f})"
    image = f"an image {width} wide and {height} high"
    if calibration.size is None and offset > _MOST_OFF_CENTER:
        raise InputError(
            f"{point} is far from the middle of {image}; give the image size that it was "
            f"calibrated at, height first ({likely}), or add image_width and image_height to it"
        )
    if calibration.size_key and offset > _MOST_OFF_CENTER and if_swapped < offset / 2:
        raise InputError(
            f"{point} suggests that {calibration.size_key} has the height first; "
            "replace it with image_width and image_height"
        )
    if offset > 0.5 and not calibration.is_spelled_out:
        raise InputError(
            f"{point} is outside {image}; correct the size, "
            "or for a crop give fx, fy, cx and cy in place of the matrix"
        )
    return size


def _as_published(lens: Lens, window: tuple[int, ...], binning: tuple[int, ...]) -> Lens:
    """ROS calibrates the whole sensor, but may publish a window of it, and then bin that."""
    x, y, width, height = window
    if not any(window) and binning == (1, 1):
        return lens
    width, height = width or lens.width, height or lens.height
    if x + width > lens.width or y + height > lens.height:
        raise InputError("its roi reaches outside its image; correct it, or set it to zeros")
    columns, rows = width // binning[0], height // binning[1]
    width, height = columns * binning[0], rows * binning[1]
    cut = dataclasses.replace(lens, width=width, height=height, cx=lens.cx - x, cy=lens.cy - y)
    return cut.resized(columns, rows)
