"""A fixed camera's pose, from the pixels of points whose positions are known."""

import dataclasses
import math
from typing import Any, NamedTuple

import cv2
import numpy as np
from scipy.optimize import OptimizeResult, least_squares
from scipy.spatial.transform import Rotation

from uwsim.cameras.lens import Lens
from uwsim.cameras.mount import camera_axes
from uwsim.errors import InputError, check_choice
from uwsim.hardware.tracking.sights import Surface, cast
from uwsim.site import Site
from uwsim.site.tracking import CORNERS, FixedCamera

_LEAST_POINTS = 4
_MAX_MISS = _MAX_DOUBT = 0.05  # m.
_PICKING_ERROR = 1 / 640  # Of the picture's width.


class Survey(NamedTuple):
    camera: FixedCamera
    misses: dict[str, float]  # From each landmark to its ray, m.
    doubt: float  # How far a ray through the pool may be out, m.
    fault: str | None  # Why it must not be used.


def landmarks(site: Site) -> dict[str, tuple[float, ...]]:
    """The pool's inside corners, and the site's own points."""
    pool = site.pool
    heights = {"rim": pool.depth + pool.freeboard, "water": pool.depth, "floor": 0.0}
    corners = {
        f"{level}_{corner}": (east * pool.length / 2, north * pool.width / 2, height)
        for level, height in heights.items()
        for corner, (east, north) in CORNERS.items()
    }
    return (corners if site.place == "pool" else {}) | site.hardware.tracking.landmarks


def survey(site: Site, name: str) -> Survey:
    camera, known = site.hardware.tracking.cameras[name], landmarks(site)
    key, lens = f"hardware.tracking.cameras.{name}", camera.lens
    if lens is None:
        raise InputError(f"{key} has no lens; run: uwsim calibrate camera {name} IMAGES")
    if len(camera.pixels) < _LEAST_POINTS:
        raise InputError(f"{key}.pixels needs at least {_LEAST_POINTS} landmarks; six are better")
    for mark, pixel in camera.pixels.items():
        check_choice("landmark", mark, known)
        is_inside = -1 <= pixel[0] <= lens.width and -1 <= pixel[1] <= lens.height
        if not (is_inside and lens.rays(pixel)[2] > 0):
            raise InputError(
                f"{key}.pixels.{mark} is outside its {lens.width} x {lens.height} view"
            )
    points = np.array([known[mark] for mark in camera.pixels])
    surface = Surface(site.surface_height, site.water.refractive_index)
    room = np.array(list(known.values())) * (0.8, 0.8, 0.5)  # Where the vehicle flies.
    result = _fit(camera, lens, points, surface, room)
    if result.fault and not _fit(camera, lens, points * (1, -1, 1), surface, room).fault:
        return result._replace(
            fault="its landmarks are mirrored: seen from above, ne, nw, sw and se run "
            "anticlockwise. Check their names, and that the camera does not mirror its picture"
        )
    return result


def _fit(
    camera: FixedCamera, lens: Lens, points: np.ndarray, surface: Surface, room: np.ndarray
) -> Survey:
    rays = lens.rays(np.array(list(camera.pixels.values())))
    is_wet = points[:, 2] < surface.height

    def misses(pose: np.ndarray) -> np.ndarray:
        turned = (Rotation.from_rotvec(pose[3:]) * rough).apply(rays)
        bent, straight = (cast(pose[:3], turned, surface, wet) for wet in (True, False))
        is_bent = is_wet & np.isfinite(bent.lead)
        return np.where(is_bent[:, None], bent.misses(points), straight.misses(points))

    def angles(pose: np.ndarray) -> np.ndarray:
        return (misses(pose) / np.linalg.norm(points - pose[:3], axis=1)[:, None]).ravel()

    try:
        flat = np.ascontiguousarray(rays[:, :2] / rays[:, 2:])
        _, turn, shift = cv2.solvePnP(points, flat, np.eye(3), None, flags=cv2.SOLVEPNP_SQPNP)
        rough = Rotation.from_rotvec(-turn[:, 0])  # As if there were no water.
        fit = least_squares(angles, np.r_[-rough.apply(shift[:, 0]), 0, 0, 0])
    except cv2.error, TypeError, ValueError:
        return Survey(camera, {}, math.inf, "its landmarks lie in a line; add others")
    position, axes = fit.x[:3], (Rotation.from_rotvec(fit.x[3:]) * rough).as_matrix()
    distances = dict(zip(camera.pixels, np.hypot(*misses(fit.x).T).tolist(), strict=True))
    error = max(_PICKING_ERROR * lens.width / lens.fx, math.sqrt(2 * fit.cost / (fit.fun.size - 6)))
    doubt = error * _sensitivity(fit, room - position)
    fault, worst = None, max(distances, key=distances.__getitem__)
    if position[2] < 0 or np.abs(position).max() > 100:
        fault = "it would be under the floor, or far away; check its landmarks"
    elif distances[worst] > _MAX_MISS:
        fault = (
            f"{worst} is {100 * distances[worst]:.0f} cm off its ray; check its pixels, "
            "the lens, and the pool's size, depth and freeboard"
        )
    elif position[2] < surface.height < points[:, 2].max():
        fault = "it would be under the water, from where it cannot survey points above it"
    elif doubt > _MAX_DOUBT:
        fault = f"its rays could be {100 * doubt:.0f} cm out; add landmarks all over its picture"
    posed = camera if fault else dataclasses.replace(camera, position=position, **_angles_of(axes))
    return Survey(posed, distances, doubt, fault)


def _sensitivity(fit: OptimizeResult, targets: np.ndarray) -> float:
    """How far the rays to these points, from the camera, move for errors of a radian; m."""
    _, strengths, modes = np.linalg.svd(fit.jac, full_matrices=False)
    shifts, turns = np.hsplit(modes / strengths.clip(1e-9)[:, None], 2)
    moves = shifts + np.cross(turns, targets[:, None])
    aside = np.cross(moves, (targets / np.linalg.norm(targets, axis=1)[:, None])[:, None])
    return math.sqrt(np.sum(aside**2) / len(targets))


def _angles_of(camera_to_world: np.ndarray) -> dict[str, Any]:
    x, y, z = camera_to_world[:, 2]
    heading, tilt = math.atan2(y, x), math.atan2(-z, math.hypot(x, y))
    right = camera_axes(heading, tilt).T @ camera_to_world[:, 0]
    return {"heading": heading, "tilt": tilt, "roll": math.atan2(right[1], right[0])}
