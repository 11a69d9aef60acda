"""Reading the calibration files of OpenCV, ROS, Kalibr and BOP."""

from uwsim.cameras.calibration_files.reading import read_lens

__all__ = ["read_lens"]
