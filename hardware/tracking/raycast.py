"""A small ray caster that looks into a pool from the air, through its ripples.

It shares no geometry with the tracker, which it is there to test.
"""

import math
from typing import NamedTuple

import numpy as np

from uwsim.kernels import inline, kernel
from uwsim.water import Triple

TILE = 8  # Pixels along a square that is drawn again, or left, as one.
_SUN = (0.55, 0.35, 0.758)  # Towards it.
_SUN_EDGE = math.cos(math.radians(1.5))
_SKY, _RIM, _DECK, _HAZE = (0.6, 0.75, 1.0), (0.8, 0.8, 0.75), (0.25, 0.24, 0.22), (0.02, 0.1, 0.14)
_RIM_WIDTH = 0.1
_STEPS = 16  # At most, towards the surface.


class Pool(NamedTuple):
    half_length: float
    half_width: float
    level: float  # Of the water.
    top: float  # Of the walls.
    refractive_index: float
    extinction: Triple  # Along a ray, 1/m.
    fading: Triple  # Of daylight with depth, 1/m.
    daylight: float
    wave_height: float
    wave_slope: float  # Height times wavenumber.
    wave_texels: float  # Per metre, as are the paper's.
    paper_texels: float


class Scene(NamedTuple):
    pool: Pool
    waves: np.ndarray  # (y, x, 3) height and slopes. They repeat, as the paper does.
    paper: np.ndarray  # (rows, columns, 3) in linear light.
    shapes: np.ndarray  # (n, 6, 3) centre, three axes over their radii, colour and glow.


@inline
def _dot(a: Triple, b: Triple) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def _sum(a: Triple, p: float, b: Triple, q: float) -> Triple:
    return a[0] * p + b[0] * q, a[1] * p + b[1] * q, a[2] * p + b[2] * q


@inline
def _unit(a: Triple) -> Triple:
    return _sum(a, 1 / math.sqrt(_dot(a, a)), a, 0.0)


@inline
def _row(rows: np.ndarray, i: int) -> Triple:
    return float(rows[i, 0]), float(rows[i, 1]), float(rows[i, 2])


@inline
def _wave(scene: Scene, point: Triple) -> Triple:
    x, y = point[0] * scene.pool.wave_texels, point[1] * scene.pool.wave_texels
    i, j, last = math.floor(x), math.floor(y), len(scene.waves) - 1
    near, far = scene.waves[j & last], scene.waves[(j + 1) & last]
    a = _sum(_row(near, i & last), 1 - (x - i), _row(near, (i + 1) & last), x - i)
    b = _sum(_row(far, i & last), 1 - (x - i), _row(far, (i + 1) & last), x - i)
    return _sum(a, 1 - (y - j), b, y - j)


@inline
def _meet_water(scene: Scene, eye: Triple, ray: Triple) -> tuple[float, Triple]:
    """The distance and the normal. The steps are short enough not to jump a crest."""
    pool = scene.pool
    distance = (pool.level + 3 * pool.wave_height - eye[2]) / ray[2]
    for _ in range(_STEPS):
        point = _sum(eye, 1.0, ray, distance)
        height, slope_x, slope_y = _wave(scene, point)
        gap = point[2] - pool.level - pool.wave_height * height
        if abs(gap) < 1e-4:
            break
        distance += gap / (pool.wave_slope - ray[2])
    return distance, _unit((-pool.wave_slope * slope_x, -pool.wave_slope * slope_y, 1.0))


@inline
def _refract(ray: Triple, normal: Triple, index: float) -> tuple[Triple, float]:
    """The ray in the water, and the share of light that is reflected instead (Fresnel)."""
    above = max(-_dot(ray, normal), 0.0)
    below = math.sqrt(1 - (1 - above**2) / index**2)
    s = (above - index * below) / (above + index * below)
    p = (index * above - below) / (index * above + below)
    return _sum(ray, 1 / index, normal, above / index - below), (s * s + p * p) / 2


@inline
def _meet_lining(scene: Scene, start: Triple, ray: Triple) -> tuple[float, Triple]:
    pool = scene.pool
    to_end = (math.copysign(pool.half_length, ray[0]) - start[0]) / ray[0]
    to_side = (math.copysign(pool.half_width, ray[1]) - start[1]) / ray[1]
    distance = min(to_end, to_side, -start[2] / ray[2])
    x, y, z = _sum(start, 1.0, ray, distance)
    u, v, light = (y, z, 0.6) if distance == to_end else (x, y, 0.9)
    u, v, light = (x, z, 0.7) if distance == to_side else (u, v, light)
    rows, columns, _ = scene.paper.shape
    line = scene.paper[math.floor(-v * pool.paper_texels) % rows]
    color = _row(line, math.floor(u * pool.paper_texels) % columns)
    return distance, _sum(color, light, color, 0.0)


@inline
def _meet_shapes(scene: Scene, start: Triple, ray: Triple, reach: float) -> tuple[float, Triple]:
    """The nearest ellipsoid. The distance stays `reach` if there is none."""
    color = (0.0, 0.0, 0.0)
    for k in range(len(scene.shapes)):
        shape = scene.shapes[k]
        a, b, c = _row(shape, 1), _row(shape, 2), _row(shape, 3)
        away = _sum(start, 1.0, _row(shape, 0), -1.0)
        o = _dot(a, away), _dot(b, away), _dot(c, away)
        d = _dot(a, ray), _dot(b, ray), _dot(c, ray)
        square = _dot(o, d) ** 2 - _dot(d, d) * (_dot(o, o) - 1)
        if square > 0 and _dot(o, d) < 0:
            distance = max((-_dot(o, d) - math.sqrt(square)) / _dot(d, d), 0.0)
            if distance < reach:
                x, y, z = _sum(o, 1.0, d, distance)
                normal = _unit(_sum(_sum(a, x, b, y), 1.0, c, z))
                light = 0.45 + 0.2 * normal[2] + 0.4 * max(_dot(normal, _SUN), 0.0)
                reach, color = distance, _sum(_row(shape, 4), light, _row(shape, 5), 1.0)
    return reach, color


@kernel
def _trace(scene: Scene, eye: Triple, ray: Triple) -> tuple[Triple, bool]:
    """The light along a ray, and whether it comes from a shape."""
    pool = scene.pool
    if ray[2] > -0.01:
        return _SKY, False
    to_rim = (pool.top - eye[2]) / ray[2]
    over = _sum(eye, 1.0, ray, to_rim)
    beyond = max(abs(over[0]) - pool.half_length, abs(over[1]) - pool.half_width)
    if beyond > 0:
        return _RIM if beyond < _RIM_WIDTH else _DECK, False
    to_water, normal = _meet_water(scene, eye, ray)
    to_wall, wall = _meet_lining(scene, eye, ray)
    distance, color = _meet_shapes(scene, eye, ray, min(to_water, to_wall))
    if distance < to_water:
        return color if distance < to_wall else wall, distance < to_wall
    entry = _sum(eye, 1.0, ray, to_water)
    bent, reflected = _refract(ray, normal, pool.refractive_index)
    to_wall, wall = _meet_lining(scene, entry, bent)
    path, color = _meet_shapes(scene, entry, bent, to_wall)
    color = color if path < to_wall else wall

    def seen(k: int) -> float:
        clear = math.exp(-pool.extinction[k] * path)
        return color[k] * math.exp(pool.fading[k] * path * bent[2]) * clear + _HAZE[k] * (1 - clear)

    is_glint = _dot(_sum(ray, 1.0, normal, -2 * _dot(ray, normal)), _SUN) > _SUN_EDGE
    sky = (100.0, 100.0, 90.0) if is_glint and pool.daylight == 1 else _SKY
    return _sum((seen(0), seen(1), seen(2)), 1 - reflected, sky, reflected), path < to_wall


@inline
def _ray(camera: np.ndarray, column: float, row: float) -> Triple:
    return _unit(
        _sum(_sum(_row(camera, 1), column, _row(camera, 2), row), 1.0, _row(camera, 3), 1.0)
    )


@inline
def _rays_along_pixel(scene: Scene, eye: Triple, ray: Triple, tile_angle: float) -> int:
    """None, unless ripples could bend a ray of this one's tile onto a shape. The first is finer."""
    pool = scene.pool
    to_water = (pool.level - eye[2]) / min(ray[2], -0.01)
    entry, bent = (
        _sum(eye, 1.0, ray, to_water),
        _refract(ray, (0.0, 0.0, 1.0), pool.refractive_index)[0],
    )
    for k in range(len(scene.shapes)):
        shape = scene.shapes[k]
        away = _sum(_row(shape, 0), 1.0, entry, -1.0)
        path = _dot(away, bent)
        reach = 1 / math.sqrt(_dot(_row(shape, 1), _row(shape, 1)))  # The first axis is longest.
        reach += tile_angle * to_water + 1.5 * pool.wave_slope * max(path, 0.0) + max(-path, 0.0)
        if _dot(away, away) - path**2 < reach**2:
            return 2 if k == 0 else 1
    return 0


@kernel
def draw(
    scene: Scene, camera: np.ndarray, noise: np.ndarray, levels: np.ndarray, picture: np.ndarray
) -> None:
    """Draw the shapes over the picture, or with no shapes, the whole of it.

    Args:
        camera: (4, 3) the eye, what a column and a row add to a ray, and the first pixel's ray.
        noise: Like the picture, in its levels.
        levels: The picture's level for each step of linear light up to 1.
    """
    eye, is_whole = _row(camera, 0), len(scene.shapes) == 0
    tile_angle = 0.75 * TILE * math.sqrt(_dot(_row(camera, 1), _row(camera, 1)))
    for j, i in np.ndindex(picture.shape[0] // TILE, picture.shape[1] // TILE):
        middle = _ray(camera, (i + 0.5) * TILE - 0.5, (j + 0.5) * TILE - 0.5)
        side = 1 if is_whole else _rays_along_pixel(scene, eye, middle, tile_angle)
        if side == 0:
            continue
        gain = scene.pool.daylight * (len(levels) - 1) / side**2
        for down, across in np.ndindex(TILE, TILE):
            row, column = j * TILE + down, i * TILE + across
            total, is_drawn = (0.0, 0.0, 0.0), is_whole
            for v, u in np.ndindex(side, side):
                ray = _ray(camera, column + (u + 0.5) / side - 0.5, row + (v + 0.5) / side - 0.5)
                light, is_shape = _trace(scene, eye, ray)
                total, is_drawn = _sum(total, 1.0, light, gain), is_drawn or is_shape
            for k in range(3 * is_drawn):
                level = levels[int(min(total[k], len(levels) - 1))] + noise[row, column, k]
                picture[row, column, k] = min(max(level, 0), 255)
