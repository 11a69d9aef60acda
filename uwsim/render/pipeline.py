"""The order of a picture's jobs, which any number of threads can share.

Threads claim jobs from a counter, and a job waits until the stage before it is complete. A thread
that wakes late just takes fewer, and no result depends on who did what.
"""

import numpy as np

from uwsim.kernels import inline, kernel
from uwsim.render.develop import develop, meter
from uwsim.render.library import PackedSurfaces
from uwsim.render.raster import rasterise
from uwsim.render.rays import LensTables
from uwsim.render.shading import shade
from uwsim.render.shadows import cast_shadows
from uwsim.render.simd.memory import fetch_add, wait_until
from uwsim.render.snow import place_snow
from uwsim.render.triangles import set_up_triangles
from uwsim.render.waves import FRAMES
from uwsim.render.workspace import Band, Picture, Shot, Workspace

_CLAIMED, _FINISHED = 0, 1
_SET_UP_JOBS = 3


@inline
def _draw(
    shot: Shot,
    library: PackedSurfaces,
    lens: LensTables,
    work: Workspace,
    band: Band,
    picture: Picture,
    progress: np.ndarray,
) -> None:
    bands = len(work.brightness)
    shaded = _SET_UP_JOBS + bands
    jobs = shaded + 1 + bands
    job = fetch_add(progress, _CLAIMED, 1)
    while job < jobs:
        if job == 0:
            cast_shadows(shot, library, work, band.inverse_range)
        elif job < _SET_UP_JOBS:
            set_up_triangles(shot, library, lens.fit[0], work, job == 2)
            if job == 2:
                place_snow(shot, lens.fit[0], work)
        elif job < shaded:
            wait_until(progress, _FINISHED, _SET_UP_JOBS)
            rasterise(shot, lens, work, band, job - _SET_UP_JOBS)
            shade(shot, library, lens, work, band, picture, job - _SET_UP_JOBS)
        elif job == shaded:
            wait_until(progress, _FINISHED, shaded)
            meter(shot, work)
        else:
            wait_until(progress, _FINISHED, shaded + 1)
            develop(shot, lens, work, picture, job - shaded - 1)
        fetch_add(progress, _FINISHED, 1)
        job = fetch_add(progress, _CLAIMED, 1)
    wait_until(progress, _FINISHED, jobs)


@kernel
def draw_pictures(
    scenes: tuple[np.ndarray, ...],
    cameras: tuple[np.ndarray, ...],
    tables: tuple[np.ndarray, np.ndarray],
    library: PackedSurfaces,
    lens: LensTables,
    work: Workspace,
    band: Band,
    pictures: Picture,
    next_picture: np.ndarray,
    progress: np.ndarray,
) -> None:
    """Threads that share `next_picture` take whole pictures; those that share `work`, jobs."""
    instances, lamps, optics, times, seeds = scenes
    positions, rotations = cameras
    settings, waves = tables
    index = fetch_add(next_picture, 0, 1)
    while index < len(positions):
        shot = Shot(
            instances[index],
            lamps[index],
            optics[index],
            settings[0],
            positions[index],
            rotations[index],
            times[index],
            seeds[index],
            waves,
            int(times[index] * optics[index].wave_frames + 0.5) % FRAMES,
        )
        picture = Picture(pictures.rgb[index], pictures.depth[index], pictures.labels[index])
        _draw(shot, library, lens, work, band, picture, progress[index])
        index = fetch_add(next_picture, 0, 1)


@kernel
def most_blocks(instances: np.ndarray, surfaces: np.ndarray) -> int:
    """The blocks of triangles in the largest scene, or -1 if one names an unknown surface."""
    most = 0
    for scene in instances:
        blocks = 0
        for instance in scene:
            if instance.surface >= len(surfaces):
                return -1
            if instance.surface >= 0:
                blocks += surfaces[instance.surface].blocks
        most = max(most, blocks)
    return most
