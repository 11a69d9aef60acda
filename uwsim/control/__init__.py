"""Onboard control: thrust allocation and attitude and depth hold."""
