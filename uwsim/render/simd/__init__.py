"""Sixteen pixels or triangles at a time, as Numba types with ordinary operators.

LLVM does not vectorise loops that branch or look up textures, so the renderer states its vectors
outright. A function written for one pixel then runs on sixteen, on any CPU that LLVM knows.
"""
