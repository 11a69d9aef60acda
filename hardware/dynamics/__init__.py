"""Fitting the simulated ROV's response to a real one's."""
