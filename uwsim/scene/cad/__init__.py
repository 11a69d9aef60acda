"""Turning a user's CAD or mesh file into a `Mesh`."""
