"""How much of a body is under the surface."""

from typing import Any

from uwsim.kernels import inline, kernel
from uwsim.physics.native import floats
from uwsim.physics.vectors import ZERO, Vector, add, cross, dot, scale, sub, vector_at


@inline
def immersion(hydro: Any, up: Vector, depth: float) -> tuple[float, Vector, float]:
    """The wet share of the volume, its centroid's offset, and the share's growth per metre sunk.

    `up` and the offset are in body axes; `depth` is that of the whole shape's centroid.
    """
    if depth >= hydro.radius:
        return 1.0, ZERO, 0.0
    if depth <= -hydro.radius:
        return 0.0, ZERO, 0.0
    return _clip(hydro.triangles, hydro.triangle_count, up, depth)


@kernel
def _clip(address: int, count: int, up: Vector, depth: float) -> tuple[float, Vector, float]:
    """Sum tetrahedra from a point on the surface, so that the waterplane itself adds nothing."""
    triangles, apex = floats(address), scale(depth, up)
    volume, moment, waterplane = 0.0, ZERO, 0.0
    for start in range(0, 10 * count, 10):
        a = sub(vector_at(triangles, start), apex)
        b = sub(vector_at(triangles, start + 3), apex)
        c = sub(vector_at(triangles, start + 6), apex)
        wet_a, wet_b, wet_c = dot(a, up) < 0, dot(b, up) < 0, dot(c, up) < 0
        wet_corners = wet_a + wet_b + wet_c
        if not wet_corners:
            continue
        normal = scale(triangles[start + 9], cross(sub(b, a), sub(c, a)))
        share, corner_sum = (1.0, add(add(a, b), c)) if wet_corners > 1 else (0.0, ZERO)
        if wet_corners < 3:
            # The surface cuts off the odd corner, which is added if wet and taken away if dry.
            if wet_a == wet_c:
                a, b, c = b, c, a
            elif wet_a == wet_b:
                a, b, c = c, a, b
            to_b, to_c = dot(a, up) / dot(sub(a, b), up), dot(a, up) / dot(sub(a, c), up)
            tip = to_b * to_c if wet_corners == 1 else -to_b * to_c
            tip_sum = add(scale(3 - to_b - to_c, a), add(scale(to_b, b), scale(to_c, c)))
            share, corner_sum = share + tip, add(corner_sum, scale(tip, tip_sum))
        whole = dot(normal, a) / 6
        volume += share * whole
        moment = add(moment, scale(whole / 4, corner_sum))
        waterplane -= share * dot(normal, up) / 2
    if volume < 1e-12:
        return 0.0, ZERO, 0.0
    return volume, add(apex, scale(1 / volume, moment)), max(waterplane, 0.0)
