"""Readers of mesh files: one module for each format, all giving a `part.Model`."""
