"""Arm poses that show a held board to the scene camera, and ways between them that hit nothing."""

import math
from collections.abc import Sequence

import numpy as np

from uwsim.cameras.board import Board
from uwsim.control.kinematics import Pose, link_poses, tool_pose
from uwsim.errors import InputError
from uwsim.hardware.bravo.fence import Fence
from uwsim.hardware.bravo.moves import obstacle_boxes
from uwsim.scene.shapes import rotation, unit
from uwsim.site import Site
from uwsim.vehicles import bravo_data as data

RIM = 0.03  # The most by which a board's backing may stand out round its pattern, m.
MOST_OPENING = 0.03  # Of jaws that hold a board, m.
_OFF_CENTER, _OFF_PLANE = 0.04, 0.03  # How far from the middle of an edge it may be gripped, m.
_AT_POSE, _ON_WAY = 0.028, 0.02  # The room kept round arm and board, m. Links have only 0.032.
_CAMERA_ROOM = 0.2  # Round the camera and its mast, whose place is only a guess, m.
_SPACING = 0.04  # Of the points that stand for the board, m.
_STRIDE = math.radians(2)  # Between the poses at which a way is checked.
_SPREAD = np.radians([60, 60, 70, 80, 80, 175])  # Either side of home.
_LIMIT_ROOM = 0.1  # rad.
_SAMPLES, _SHORTLIST = 30_000, 400
_LEVER = 0.25  # A turn of one radian makes a pose as different as a move this long, m.
_CAPSULES = [(i, *each) for i, link in enumerate(data.LINKS.values()) for each in link.capsules]
_HAND = len(data.LINKS) - 2  # It and the jaws turn with the board.


def ideal_grip(board: Board, side: int) -> Pose:
    """The board in the tool's frame, if it faces the tool's +y (`side` 1) or -y."""
    axes = np.array([(0, 1, 0), (0, 0, -side), (-side, 0, 0)], float)
    if board.rows > board.columns:
        axes = axes @ rotation("z", math.pi / 2)
    return Pose((board.size.min() / 2, 0, 0) - axes @ (*board.size / 2, 0), axes)


class BoardPoses:
    """The board is taken to stand out of the jaws, flat between them, gripped by a long edge.

    Args:
        start: Where the arm is. Each pose can be reached from there in a straight line.
        limits: (2, 6) the lowest and highest angles.
    """

    def __init__(self, site: Site, board: Board, start: np.ndarray, limits: np.ndarray) -> None:
        self.start, self._board, self._lens = start, board, site.cameras.scene.lens
        self._surface = site.surface_height - site.arm.table_height - site.arm.base_position[2]
        camera = np.array(site.cameras.scene.position)
        mast, (low, high) = camera + _CAMERA_ROOM * np.array([[-1], [1]]), site.arm.bench_boxes[0]
        if ((camera < low) | (camera > high))[:2].any():  # One over the table hangs from above.
            mast[0, 2] = low[2] - site.arm.table_height
        self._boxes = np.concatenate([obstacle_boxes(site), [mast]])
        self._fence = Fence(site.hardware.arm, self._boxes)
        short, long = np.sort(board.size) + 2 * RIM
        half = np.array([_OFF_PLANE, long / 2 + _OFF_CENTER])
        self._bounds = np.array([(-data.FINGER_LENGTH, *-half), (short, *half)])
        spans = [np.linspace(a, b, 2 + int((b - a) / _SPACING)) for a, b in self._bounds.T]
        self._hull = np.stack(np.meshgrid(spans[0], spans[1][[0, -1]], spans[2]), -1).reshape(-1, 3)
        if self.gap(start[None])[0] < _ON_WAY:
            raise InputError(
                f"a board of {1000 * long:.0f} mm has no room where the arm is; move the jaws away "
                "from the bench, the arm and the camera, or use a smaller board"
            )
        middle = np.where(np.isinf(data.UPPER_LIMITS), start, site.arm.home)
        low = np.maximum(middle - _SPREAD, limits[0] + _LIMIT_ROOM)
        high = np.minimum(middle + _SPREAD, limits[1] - _LIMIT_ROOM)
        self._samples = low + (high - low) * np.random.default_rng(0).random((_SAMPLES, 6))
        self._tools = tool_pose(self._samples)

    def check_held(self, board: Pose) -> None:
        """Raise if the board, at this pose in the tool's frame, is not in the room kept for it."""
        corners = self._corners(board)
        beyond = np.maximum(self._bounds[0] - corners, corners - self._bounds[1]).max()
        if beyond > 0:
            raise InputError(
                f"the board stands {1000 * beyond:.0f} mm out of the room that is kept for it; "
                "grip the middle of a long edge, with the board flat between the jaws"
            )

    def choose(
        self, camera: Pose, board: Pose, count: int, taken: Sequence[np.ndarray], is_sure: bool
    ) -> list[np.ndarray]:
        """Up to `count` poses, each as unlike those before it and those `taken` as can be.

        Unless `is_sure` of camera and board, they face the camera, near the picture's middle.
        """
        shortlist = self._in_view(camera, board, *((55, 0.03) if is_sure else (35, 0.15)))
        position, axes = (each[shortlist] for each in self._tools)
        features = _features(Pose(position, axes))
        # With none taken, the nearest to the camera comes first.
        apart = 10 - np.linalg.norm(position - camera.position, axis=1)
        chosen: list[np.ndarray] = []
        for other in _features(tool_pose(np.reshape(taken, (-1, 6)))) if taken else ():
            apart = np.minimum(apart, np.linalg.norm(features - other, axis=1))
        while len(chosen) < count and apart.max(initial=0) > 0:
            best = int(apart.argmax())
            apart[best], angles = 0, self._samples[shortlist[best]]
            if self.is_clear(self.start, angles):
                chosen.append(angles)
                apart = np.minimum(apart, np.linalg.norm(features - features[best], axis=1))
        return chosen

    def way(self, here: np.ndarray, there: np.ndarray) -> list[np.ndarray]:
        """Waypoints that are joined by straight lines in the joints' angles."""
        for way in ([there], [self.start, there]):
            if all(map(self.is_clear, [here, *way], way, strict=False)):
                return way
        raise InputError("there is no clear way for the board from where the arm has been moved")

    def is_clear(self, here: np.ndarray, there: np.ndarray) -> bool:
        steps = 2 + int(np.abs(there - here).max() / _STRIDE)
        return bool(self.gap(np.linspace(here, there, steps)).min() >= _ON_WAY)

    def gap(self, angles: np.ndarray) -> np.ndarray:
        """(n,) the least room round the arm and wherever the board may be, m."""
        links = link_poses(angles)
        points = links.position[:, -1:] + self._hull @ links.rotation[:, -1].mT
        gaps = [self._fence.room(angles, MOST_OPENING).min(axis=1)]
        for low, high in self._boxes:
            gaps.append(np.linalg.norm(points - points.clip(low, high), axis=2).min(axis=1))
        return np.min([*gaps, _gap_to_links(links, points, _HAND)], axis=0)

    def _corners(self, board: Pose) -> np.ndarray:
        shares = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)])
        return board.position + shares * (*self._board.size, 0) @ board.rotation.T

    def _in_view(self, camera: Pose, board: Pose, slant: float, border: float) -> np.ndarray:
        """Samples whose board is tilted under `slant` degrees, and within a share of the edges."""
        position, axes = self._tools
        corners = position[:, None] + self._corners(board) @ axes.mT
        sight = corners.mean(axis=1) - camera.position
        facing = (unit(sight) * (axes @ board.rotation[:, 2])).sum(axis=1)
        rows = np.flatnonzero(facing > math.cos(math.radians(slant)))
        pixels = self._lens.project((corners[rows] - camera.position) @ camera.rotation)
        shares = pixels / (self._lens.width, self._lens.height)
        is_inside = (np.abs(shares - 0.5) < 0.5 - border).all(axis=(1, 2))
        rows = rows[is_inside & (corners[rows, :, 2].max(axis=1) < self._surface - _AT_POSE)]
        # The nearer half, where its markers are easiest to read.
        ranges = np.linalg.norm(sight[rows], axis=1)
        rows = np.sort(rows[ranges.argsort()[: len(rows) // 2 + 1]])[:_SHORTLIST]
        lines = np.linspace(0, 0.6, 16)[:, None] * -sight[rows, None]
        lines += (sight[rows] + camera.position)[:, None]
        angles = self._samples[rows]
        is_hidden = _gap_to_links(link_poses(angles), lines, _HAND + 1) < _AT_POSE
        return rows[~is_hidden & (self.gap(angles) > _AT_POSE)]


def _features(tools: Pose) -> np.ndarray:
    return np.c_[tools.position, tools.rotation.reshape(-1, 9) * _LEVER / math.sqrt(2)]


def _gap_to_links(links: Pose, points: np.ndarray, count: int) -> np.ndarray:
    """(n,) from (n, m, 3) points to the first `count` links."""
    gaps = []
    for link, start, end, radius in (each for each in _CAPSULES if each[0] < count):
        own = (points - links.position[:, link, None]) @ links.rotation[:, link] - start
        along = np.subtract(end, start)
        nearest = (own @ along / (along @ along)).clip(0, 1)[..., None] * along
        gaps.append(np.linalg.norm(own - nearest, axis=2).min(axis=1) - radius)
    return np.min(gaps, axis=0)
