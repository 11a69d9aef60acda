"""Calibrations that move a real robot."""
