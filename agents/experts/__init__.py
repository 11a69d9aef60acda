"""Scripted policies that read the simulator's truth."""
