"""Symmetric 3 x 3 matrices for kernels: the diagonal, then the entries yz, zx and xy."""

from uwsim.kernels import inline
from uwsim.physics.vectors import Spatial, Vector, add, cross, dot, multiply, scale, thrice

Symmetric = Spatial  # So the helpers for six-vectors add, scale and store them.


@inline
def axial(axis: Vector, along: float, across: float) -> Symmetric:
    """The matrix that scales by `along` on a unit axis, and by `across` square to it."""
    x, y, z = axis
    extra = along - across
    diagonal = add(thrice(across), scale(extra, multiply(axis, axis)))
    return diagonal, scale(extra, (y * z, z * x, x * y))


@inline
def rows_of(matrix: Symmetric) -> tuple[Vector, Vector, Vector]:
    (xx, yy, zz), (yz, zx, xy) = matrix
    return (xx, xy, zx), (xy, yy, yz), (zx, yz, zz)


@inline
def times(matrix: Symmetric, a: Vector) -> Vector:
    x, y, z = rows_of(matrix)
    return dot(x, a), dot(y, a), dot(z, a)


@inline
def inverse(matrix: Symmetric) -> Symmetric:
    x, y, z = rows_of(matrix)
    first, second, third = cross(y, z), cross(z, x), cross(x, y)
    factor = 1 / dot(x, first)
    diagonal, rest = (first[0], second[1], third[2]), (second[2], first[2], first[1])
    return scale(factor, diagonal), scale(factor, rest)


@inline
def sandwich(outer: Symmetric, inner: Symmetric) -> Symmetric:
    """outer @ inner @ outer."""
    x, y, z = rows_of(outer)
    a, b, c = times(inner, x), times(inner, y), times(inner, z)
    return (dot(x, a), dot(y, b), dot(z, c)), (dot(y, c), dot(z, a), dot(x, b))
