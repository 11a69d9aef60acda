"""A simulated arm with a board in its jaws, to rehearse and to measure hand-eye calibration."""

import dataclasses
import functools
from collections.abc import Mapping
from typing import Any

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from uwsim.cameras.board import Board
from uwsim.cameras.mount import CameraMount
from uwsim.control.kinematics import Pose
from uwsim.envs.bravo_task import ArmSettings
from uwsim.envs.kit import Bench, Bravo, BravoTask, Look, Part, Score, SimulatedReferee
from uwsim.envs.sim.referee import Randoms
from uwsim.hardware.calibration.board_poses import ideal_grip
from uwsim.scene import shapes
from uwsim.scene.surface import Surface
from uwsim.site import Site
from uwsim.vehicles import bravo, parts

_THICKNESS, _RIM = 0.004, 0.02  # Of the backing, m.
_INK, _PAPER = 35, 235
_TEXELS = 4  # To a pixel of the pattern, so that its edges stay sharp from near by.


@dataclasses.dataclass(frozen=True)
class BoardSettings(ArmSettings):
    """`grip` seeds how the board sits in the jaws."""

    board: Board = dataclasses.field(default_factory=Board)
    grip: int = 0


def board_surface(board: Board) -> Surface:
    """The pattern on its backing, in the board's frame."""
    square = np.array([(0, 0), (0, 1), (1, 1), (1, 0)], float)
    ink = np.where(board.pattern(), _PAPER, _INK).astype(np.uint8)
    face = Surface(
        np.c_[square * board.size, np.zeros(4)],
        np.array([(0, 1, 2), (0, 2, 3)]),
        np.tile((0.0, 0, -1), (4, 1)),
        uv=square,
        texture=np.kron(ink[..., None], np.ones((_TEXELS, _TEXELS, 3), np.uint8)),
    )
    backing = parts.block((-_RIM, -_RIM, 2e-4), (*board.size + _RIM, _THICKNESS), np.ones(3))
    white = np.array([1.05 / board.columns, 0.05 / board.rows])  # Within the second square.
    backing = dataclasses.replace(backing, uv=np.tile(white, (len(backing.vertices), 1)))
    return shapes.merge([face, backing], specular=0.05)


class HeldBoard(Part):
    """Gripped roughly by the middle of a long edge, facing either way.

    Attributes:
        pose: In the tool's frame.
    """

    def __init__(self, board: Board, seed: int) -> None:
        self._board, random = board, np.random.default_rng(seed)
        position, axes = ideal_grip(board, int(random.choice([-1, 1])))
        skew = Rotation.from_rotvec(random.uniform(-1, 1, 3) * (0.02, 0.1, 0.02)).as_matrix()
        slip = random.uniform(-0.02, 0.005), 0, random.uniform(-0.025, 0.025)
        self.pose = Pose(skew @ (position + slip - axes[:, 2] * _THICKNESS / 2), skew @ axes)

    def build(self, spec: mujoco.MjSpec) -> None:
        turn = Rotation.from_matrix(self.pose.rotation).as_quat(scalar_first=True)
        frame = spec.site(bravo.TOOL).frame
        half = np.array([*self._board.size, _THICKNESS]) / 2
        body = frame.add_body(name="board", pos=self.pose.position, quat=turn)
        box = mujoco.mjtGeom.mjGEOM_BOX
        body.add_geom(type=box, pos=half, size=np.add(half, (_RIM, _RIM, 0)), density=1400)

    def looks(self, world: int) -> list[Look]:
        return [self._look]

    @functools.cached_property
    def _look(self) -> Look:
        return Look("board", board_surface(self._board), label=1)


class _Referee(SimulatedReferee):
    """It fails if the arm or the board touches anything."""

    def build(self) -> list[Part]:
        self.bench = Bench(self.site)
        self.arm = Bravo(self.site, self.bench.mount)
        self.board = HeldBoard(self.settings.board, self.settings.grip)
        return [self.bench, self.arm, self.board]

    def arrange(self, worlds: np.ndarray, randoms: Randoms, options: Mapping[str, Any]) -> None:
        self.arm.place(worlds, self.site.arm.home, opening=_THICKNESS)

    def score(self) -> Score:
        has_hit = self.arm.hits_itself | self.arm.hits_surroundings
        return Score(np.zeros_like(has_hit), has_hit)

    def state(self) -> np.ndarray:
        return self.arm.state()


class HoldBoard(BravoTask):
    REFEREE = _Referee
    SETTINGS = BoardSettings
    REWARD_WEIGHTS = {"failure": -1.0}


def displaced(site: Site, seed: int) -> Site:
    """With the scene camera up to 10 cm and 8 degrees from the site's, on each axis."""
    guess, shares = site.cameras.scene, np.random.default_rng(seed).uniform(-1, 1, 6)
    turns = np.radians(8) * shares[3:] + (guess.heading, guess.tilt, guess.roll)
    heading, tilt, roll = (turns + np.pi) % (2 * np.pi) - np.pi
    position = tuple((guess.position + 0.1 * shares[:3]).clip(-2, 2))
    tilt = np.clip(tilt, -np.pi / 2, np.pi / 2)
    scene = dataclasses.replace(guess, position=position, heading=heading, tilt=tilt, roll=roll)
    return dataclasses.replace(site, cameras=dataclasses.replace(site.cameras, scene=scene))


def pose_error(camera: Pose, truth: CameraMount) -> tuple[float, float]:
    """m and rad."""
    turn = Rotation.from_matrix(camera.rotation.T @ truth.camera_to_body)
    return float(np.linalg.norm(camera.position - truth.position)), float(turn.magnitude())
