"""How well hand-eye calibration finds the scene camera, from rendered pictures.

Each run has its own water, light, encoder errors and grip on the board, and a camera that is up to
10 cm and 8 degrees on each axis from the site's guess. The arm takes the command's own poses. The
lens is distorted and off centre. Unless it is known, it is calibrated first from rendered views.
"""

import dataclasses
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from uwsim.cameras.board import Board, View
from uwsim.cameras.hand_eye import HandEyeFit
from uwsim.cameras.intrinsics import LensFit, fit_lens
from uwsim.cameras.lens import Lens
from uwsim.cameras.sensor import ACTION_CAMERA
from uwsim.envs.simulated import SimulatedEnv
from uwsim.hardware.calibration.board_pictures import BoardPictures
from uwsim.hardware.calibration.hand_eye import Capture
from uwsim.hardware.calibration.held_board import HoldBoard, board_surface, displaced, pose_error
from uwsim.render.batch import BatchRenderer
from uwsim.render.library import Library
from uwsim.render.lights import Daylight
from uwsim.render.scenes import Scenes
from uwsim.scene import shapes
from uwsim.site import Site, load_site
from uwsim.water import Water

LENS = Lens(1280, 800, 645, 644, 648.3, 391.7, (-0.055, 0.06, 4e-4, -6e-4, -0.02))
POSES, VIEWS, RUNS, FIRST_SEED = 24, 30, 10, 1_000_000
# The true port's index, and where the lens is calibrated.
CASES = {
    "dome, lens known": (1.0, None),
    "dome, lens from water": (1.0, "pool"),
    "flat port, lens from water": (1.333, "pool"),
    "flat port, lens from air": (1.333, "air"),
}


def rendered_lens(truth: Lens, medium: str, seed: int) -> LensFit:
    """From a board held by hand 0.3 to 0.6 m away, all over the picture and tilted up to 45°."""
    board, random, library = Board(), np.random.default_rng(seed), Library()
    truth = dataclasses.replace(truth, port_index=1) if medium == "air" else truth
    scenes = Scenes(1, 1)
    scenes.instances["surface"] = library.add(board_surface(board))
    scenes.instances["rotation"] = face_up = np.diag([1.0, -1, -1])
    scenes.set_water(0, Water.preset(medium), Daylight())
    renderer, views = BatchRenderer(library, truth, ACTION_CAMERA), []
    for index in range(VIEWS):
        ray = truth.rays(random.uniform(0.08, 0.92, 2) * (truth.width, truth.height))
        turn = Rotation.from_euler("xyz", random.uniform(-1, 1, 3) * (35, 35, 180), degrees=True)
        to_camera = shapes.aim(ray) @ turn.as_matrix()
        origin = ray * random.uniform(0.3, 0.6) - to_camera @ (*board.size / 2, 0)
        to_world = face_up @ to_camera.T
        scenes.seed[:], scenes.time[:] = seed + index, index
        rgb = renderer.render(scenes, -(to_world @ origin)[None], to_world[None]).rgb[0]
        if (pixels := board.find(rgb)) is not None:
            views.append(View(str(index), pixels))
    return fit_lens(board, views, (truth.width, truth.height))


def calibrate(guess: Site, truth: Site, seed: int, folder: Path, poses: int = POSES) -> HandEyeFit:
    lens = truth.cameras.scene.lens
    env = SimulatedEnv(HoldBoard, site=truth, grip=seed, image_size=(lens.height, lens.width))
    env.reset(seed=seed)
    robot, pictures = env.task.robot, BoardPictures(folder, Board(), is_emulated=True)
    return Capture(robot, guess, pictures, lambda: robot.look()["scene"][0]).run(poses)


def errors(port_index: float, medium: str | None, seed: int) -> tuple[float, ...]:
    """Of position and angle, and what the fit expects of the first: mm, degrees and mm."""
    known = lens = dataclasses.replace(LENS, port_index=port_index)
    if medium:
        lens = rendered_lens(known, medium, seed).lens
        lens = dataclasses.replace(lens, port_index=port_index) if medium == "air" else lens
    guess, site = (
        load_site(None, HoldBoard.site_defaults(), cameras={"scene": {"lens": each}})
        for each in (lens, known)
    )
    truth = displaced(site, seed)
    with tempfile.TemporaryDirectory() as folder:
        fit = calibrate(guess, truth, seed, Path(folder))
    distance, angle = pose_error(fit.camera, truth.cameras.scene)
    return 1000 * distance, np.degrees(angle), 1000 * fit.position_deviation


def hand_eye_errors() -> list[dict[str, Any]]:
    rows = []
    for name, case in CASES.items():
        runs = [errors(*case, FIRST_SEED + run) for run in range(RUNS)]
        (mm, degrees, stated), worst = np.median(runs, axis=0), np.max(runs, axis=0)
        rows.append(
            {"case": name, "runs": RUNS, "median mm": mm, "worst mm": worst[0]}
            | {"median degrees": degrees, "worst degrees": worst[1], "stated mm": stated}
        )
    return rows
