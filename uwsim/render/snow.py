"""Marine snow: specks that drift with the water. They show in colour only, never in the labels."""

import math
from typing import Any

from uwsim.kernels import inline, kernel
from uwsim.render.lighting import daylight_at, is_on, lamp_light
from uwsim.render.rays import BAND, project
from uwsim.render.simd.lanes import (
    LANES,
    first_lane,
    floor,
    lane,
    lane_index,
    minimum,
    parts,
    sqrt,
    true_lanes,
    vec,
)
from uwsim.render.simd.maths import clamp, dot, exp_vec, scramble, uniform, unpack, unrotate
from uwsim.render.workspace import MAX_FLAKES, Picture, Shot, Workspace

_CELL = 2.0  # m. The specks repeat in space, and those in one cube round the camera are drawn.
_SINKING = 0.008  # m/s.
_WANDER = 0.01  # m/s.
_APERTURE = 0.0015  # m. Near specks are out of focus.
_ALBEDO = 0.8


@kernel
def place_snow(shot: Shot, fit: Any, work: Workspace) -> None:
    optics, camera, count = shot.optics, uniform(shot.position), 0
    wanted = min(int(optics.snow * _CELL**3), MAX_FLAKES)
    for first in range(0, wanted if shot.position[2] < optics.surface_height else 0, LANES):
        key = scramble(lane_index() + first + shot.seed * MAX_FLAKES)
        wander, size, _ = parts(unpack(scramble(key), 10) * (1 / 1023))
        velocity = (
            uniform(optics.current) + (unpack(scramble(key + 1), 10) * (2 / 1023) - 1.0) * _WANDER
        )
        velocity -= vec(0, 0, wander * _SINKING)
        cells = (unpack(key, 10) * (_CELL / 1023) + velocity * shot.time - camera) * (1 / _CELL)
        offset = (cells - floor(cells) - 0.5) * _CELL
        point, distance = camera + offset, sqrt(dot(offset, offset))
        in_camera = unrotate(shot.rotation, offset)
        x, y, seen = project(fit, in_camera)
        seen &= (x > -8.0) & (x < fit.width + 8) & (y > -8.0) & (y < fit.height + 8)
        seen &= (parts(point)[2] < optics.surface_height) & (lane_index() + first < wanted)

        true_radius = (0.0003 + 0.0012 * size * size * size) * fit.focal / distance
        radius = clamp(true_radius + _APERTURE * fit.focal / distance, 1.2, 7.0)
        fade = clamp((0.5 * _CELL - distance) * 4.0, 0.0, 1.0)
        opacity = minimum(3.0 * true_radius * true_radius / (radius * radius), 0.8) * fade
        light = (uniform(optics.sun) + uniform(optics.sky)) * daylight_at(optics, parts(point)[2])
        for lamp in shot.lamps:
            if is_on(lamp):
                light += uniform(lamp.color) * lamp_light(lamp, point)[0]
        color = parts(light * _ALBEDO * exp_vec(uniform(optics.wide_loss) * -distance))

        lanes = true_lanes(seen & (opacity > 0.01))
        while lanes:
            i, flake = first_lane(lanes), work.flakes[count]
            flake.x, flake.y, flake.radius = lane(x, i), lane(y, i), lane(radius, i)
            flake.depth, flake.opacity = lane(parts(in_camera)[2], i), lane(opacity, i)
            for channel in range(3):
                flake.color[channel] = lane(color[channel], i)
            count += 1
            lanes &= lanes - 1
    work.state[0].flakes = count


@inline
def draw_snow(work: Workspace, picture: Picture, band: int) -> None:
    """Over the finished pixels, or ripples would smear it. Squares stand in for linear light."""
    state, width = work.state[0], picture.depth.shape[1]
    for flake in work.flakes[: state.flakes]:
        top, bottom = int(flake.y - flake.radius), int(flake.y + flake.radius)
        left, right = int(flake.x - flake.radius), int(flake.x + flake.radius)
        for y in range(max(top, band * BAND), min(bottom + 1, (band + 1) * BAND)):
            for x in range(max(left, 0), min(right + 1, width)):
                inward = 1 - ((x - flake.x) ** 2 + (y - flake.y) ** 2) / flake.radius**2
                if inward > 0 and picture.depth[y, x] > flake.depth:
                    cover = inward * inward * flake.opacity
                    for channel in range(3):
                        behind, speck = picture.rgb[y, x, channel] / 255, flake.color[channel]
                        light = (1 - cover) * behind * behind + cover * speck * state.gain
                        picture.rgb[y, x, channel] = int(255 * math.sqrt(min(light, 1.0)) + 0.5)
