"""Added mass and drag, estimated from a shape's outline.

Added mass is potential flow's for an ellipsoid of the same proportions (Lamb), corrected for a
fuller outline. Drag interpolates between the coefficients of a sphere, a cube and a flat plate.
"""

import dataclasses

import numpy as np
from scipy.special import elliprd

_SPHERE_DRAG, _CUBE_DRAG, _PLATE_DRAG = 0.47, 1.05, 1.17
_SKIN_FRICTION = 0.005
# sqrt(viscosity x frequency / 2), m/s: the boundary layer of water under a sway of 1 rad/s.
_VISCOUS_SPEED = 7e-4
_NEXT, _LAST = [1, 2, 0], [2, 0, 1]  # The two axes across each axis.


@dataclasses.dataclass(frozen=True)
class Outline:
    """A shape's measures, in SI units, along the columns of `axes`."""

    center: np.ndarray
    axes: np.ndarray
    half_sizes: np.ndarray
    areas: np.ndarray
    volume: float
    variances: np.ndarray
    surface: float


@dataclasses.dataclass(frozen=True)
class Coefficients:
    """Six values each, per unit of water density, about `center` along the columns of `axes`."""

    center: np.ndarray
    axes: np.ndarray
    added_mass: np.ndarray
    linear_damping: np.ndarray
    quadratic_damping: np.ndarray


def estimate_coefficients(outline: Outline) -> Coefficients:
    half = outline.half_sizes
    # Along each axis: 0 for a plate that faces it, 1 for a body at least as long as it is wide.
    thickness = np.minimum(half / np.minimum(half[_NEXT], half[_LAST]), 1)
    gyration = outline.variances[_NEXT] + outline.variances[_LAST]
    linear = _VISCOUS_SPEED * outline.surface * np.r_[1, 1, 1, gyration]
    added, quadratic = _added_mass(outline, thickness, gyration), _drag(outline, thickness)
    return Coefficients(outline.center, outline.axes, added, linear, quadratic)


def _added_mass(outline: Outline, thickness: np.ndarray, gyration: np.ndarray) -> np.ndarray:
    half = outline.half_sizes
    squares, volume = half**2, 4 / 3 * np.pi * half.prod()
    alpha = 2 / 3 * half.prod() * elliprd(squares[_NEXT], squares[_LAST], squares)
    moving = volume * alpha / (alpha[_NEXT] + alpha[_LAST])

    difference, total = squares[_NEXT] - squares[_LAST], squares[_NEXT] + squares[_LAST]
    spread = alpha[_LAST] - alpha[_NEXT]
    is_round = np.abs(difference) < 1e-4 * total  # Such a section turns without moving water.
    divisor = np.where(is_round, np.inf, 2 * difference - total * spread)
    turning = volume / 5 * difference**2 * spread / divisor

    # A thin body's added mass follows its area, and a long one's its volume.
    area_ratio = outline.areas / (np.pi * half[_NEXT] * half[_LAST])
    fuller = area_ratio ** (1.5 * (1 - thickness)) * (outline.volume / volume) ** thickness
    thinner_way = np.where(half[_NEXT] < half[_LAST], fuller[_NEXT], fuller[_LAST])
    return np.r_[moving * fuller, np.maximum(turning, 0) * thinner_way * gyration / (total / 5)]


def _drag(outline: Outline, thickness: np.ndarray) -> np.ndarray:
    half = outline.half_sizes
    # An ellipsoid fills 2/3 of the prism that its silhouette sweeps out; a flat-faced body, all.
    bluntness = np.clip(3 * outline.volume / (outline.areas * 2 * half) - 2, 0, 1)
    thick = _SPHERE_DRAG + (_CUBE_DRAG - _SPHERE_DRAG) * bluntness
    coefficient = thick + (_PLATE_DRAG - thick) * (1 - thickness) ** 2
    moving = np.maximum(coefficient * outline.areas, _SKIN_FRICTION * outline.surface) / 2

    # Strips across each lever arm; a round section only stirs the water.
    strips = (moving[_NEXT] * half[_LAST] ** 3 + moving[_LAST] * half[_NEXT] ** 3) / 4
    oblong = np.abs(half[_NEXT] - half[_LAST]) / (half[_NEXT] + half[_LAST])
    corners = 0.3 * np.minimum(bluntness[_NEXT], bluntness[_LAST]) ** 2
    return np.r_[moving, strips * np.maximum(np.maximum(oblong, corners), 0.03)]
