"""Gymnasium tasks, and the robot interface that they are written over."""
