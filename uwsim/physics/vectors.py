"""Small vectors for kernels, as tuples, which the compiler keeps in registers.

A spatial vector is a pair (linear, angular). A rotation is a triple of rows.
"""

from typing import Any

from uwsim.kernels import inline

Vector = tuple[float, float, float]
Spatial = tuple[Vector, Vector]
Rotation = tuple[Vector, Vector, Vector]

ZERO = (0.0, 0.0, 0.0)


@inline
def clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@inline
def vector_at(numbers: Any, start: int) -> Vector:
    return numbers[start], numbers[start + 1], numbers[start + 2]


@inline
def spatial_at(numbers: Any, start: int) -> Spatial:
    return vector_at(numbers, start), vector_at(numbers, start + 3)


@inline
def rotation_at(numbers: Any, start: int) -> Rotation:
    return vector_at(numbers, start), vector_at(numbers, start + 3), vector_at(numbers, start + 6)


@inline
def store(numbers: Any, start: int, a: Vector) -> None:
    numbers[start], numbers[start + 1], numbers[start + 2] = a


@inline
def store6(numbers: Any, a: Spatial) -> None:
    store(numbers, 0, a[0])
    store(numbers, 3, a[1])


@inline
def add(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inline
def sub(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inline
def scale(factor: float, a: Vector) -> Vector:
    return factor * a[0], factor * a[1], factor * a[2]


@inline
def multiply(a: Vector, b: Vector) -> Vector:
    return a[0] * b[0], a[1] * b[1], a[2] * b[2]


@inline
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inline
def rotate(rotation: Rotation, a: Vector) -> Vector:
    return dot(rotation[0], a), dot(rotation[1], a), dot(rotation[2], a)


@inline
def unrotate(rotation: Rotation, a: Vector) -> Vector:
    return add(add(scale(a[0], rotation[0]), scale(a[1], rotation[1])), scale(a[2], rotation[2]))


@inline
def compose(first: Rotation, second: Rotation) -> Rotation:
    return unrotate(second, first[0]), unrotate(second, first[1]), unrotate(second, first[2])


@inline
def add6(a: Spatial, factor: float, b: Spatial) -> Spatial:
    """a + factor * b."""
    return add(a[0], scale(factor, b[0])), add(a[1], scale(factor, b[1]))


@inline
def scale6(factor: float, a: Spatial) -> Spatial:
    return scale(factor, a[0]), scale(factor, a[1])


@inline
def multiply6(a: Spatial, b: Spatial) -> Spatial:
    return multiply(a[0], b[0]), multiply(a[1], b[1])


@inline
def dot6(a: Spatial, b: Spatial) -> float:
    return dot(a[0], b[0]) + dot(a[1], b[1])


@inline
def times6(matrix: Any, a: Spatial) -> Spatial:
    """The product with a flat 6 x 6 matrix."""
    return _three_rows(matrix, 0, a), _three_rows(matrix, 18, a)


@inline
def _three_rows(matrix: Any, start: int, a: Spatial) -> Vector:
    return (
        dot6(spatial_at(matrix, start), a),
        dot6(spatial_at(matrix, start + 6), a),
        dot6(spatial_at(matrix, start + 12), a),
    )


@inline
def motion_in(axes: Rotation, origin: Vector, motion: Spatial) -> Spatial:
    """A twist, seen from the frame with these axes and this origin."""
    return unrotate(axes, add(motion[0], cross(motion[1], origin))), unrotate(axes, motion[1])


@inline
def wrench_from(axes: Rotation, origin: Vector, wrench: Spatial) -> Spatial:
    """A wrench given in the frame with these axes and this origin, seen from outside it."""
    force = rotate(axes, wrench[0])
    return force, add(rotate(axes, wrench[1]), cross(origin, force))


@inline
def diagonal6(matrix: Any) -> Spatial:
    return (matrix[0], matrix[7], matrix[14]), (matrix[21], matrix[28], matrix[35])


@inline
def thrice(value: float) -> Vector:
    return value, value, value
