"""Where each ray of a tile ends."""

from typing import Any, NamedTuple

from uwsim.kernels import inline
from uwsim.render.simd.lanes import Floats, Ints, Vec, parts, vec, where
from uwsim.render.simd.maths import dot, mix, rotate, uniform
from uwsim.render.workspace import Shot

_ENDLESS = 2000.0  # m. The path of a ray that hits nothing.


class Hit(NamedTuple):
    """In world axes. A ray that meets the water's surface goes on from it, mirrored."""

    code: Ints  # Of the triangle; see `raster`.
    point: Vec
    ray: Vec  # As it arrives at the point.
    length: Floats  # Of the whole path.
    direct_length: Floats  # Up to the water's surface, if that comes first.
    pixel_angle: Floats  # rad.


@inline
def locate(
    shot: Shot, fit: Any, codes: Ints, inverse_range: Floats, ray_in_camera: Vec, surface: Vec
) -> Hit:
    """`surface` is the plane from `raster.surface_plane`."""
    ray = rotate(shot.rotation, ray_in_camera)
    length = where(codes >= 0, 1.0 / inverse_range, _ENDLESS)
    inverse_surface_range = dot(surface, ray_in_camera)
    mirrored = inverse_surface_range * length > 1.0
    x, y, z = parts(uniform(shot.position) + ray * length)
    ray_x, ray_y, ray_z = parts(ray)
    return Hit(
        codes,
        vec(x, y, where(mirrored, 2 * shot.optics.surface_height - z, z)),
        vec(ray_x, ray_y, where(mirrored, -ray_z, ray_z)),
        length,
        where(mirrored, 1.0 / inverse_surface_range, length),
        # A pinhole's pixels narrow away from its axis, and a fisheye's do not.
        mix(parts(ray_in_camera)[2], 1.0, fit.sphere) * (1 / fit.focal),
    )
