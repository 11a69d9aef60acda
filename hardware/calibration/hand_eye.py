"""Showing a held board to the scene camera, on any `Robot`."""

import contextlib
from collections.abc import Callable
from typing import Any, cast

import numpy as np

from uwsim.cameras.board import View
from uwsim.cameras.hand_eye import HandEyeFit
from uwsim.control.kinematics import Pose
from uwsim.envs.interface import CONTROL_RATE, Command, Robot
from uwsim.errors import InputError
from uwsim.hardware.bravo.moves import move_to
from uwsim.hardware.calibration.board_pictures import BoardPictures, lens_for
from uwsim.hardware.calibration.board_poses import MOST_OPENING, BoardPoses, ideal_grip
from uwsim.hardware.errors import SafetyStop
from uwsim.sensors.models import MAX_DELAY
from uwsim.site import Site
from uwsim.vehicles.bravo_data import LOWER_LIMITS, UPPER_LIMITS

_MOST_SEARCHES = 14  # Poses in which to find the board and the camera.
_STILL = 1.5e-3  # The most that a still joint's readings spread, rad.
_STEADY = 0.5  # The most that a still board's corners usually move, pixels.
_STILL_STEPS = round(MAX_DELAY * CONTROL_RATE) + 1  # So that the latest video has caught up.
_MOST_STEPS = 15 * CONTROL_RATE
_LOOKS = 5
_AHEAD, _LEAST_GAP = 0.3, 0.01  # A command must leave this much room after this long: s and m.
_HOLD = {"joint_velocities": np.zeros((1, 6))}


class Capture:
    """The arm first feels for the camera, of which the site has only a guess, and then poses.

    Args:
        picture: Gives the scene camera's newest RGB frame, at full size.
        report: Is told of each picture.
    """

    def __init__(
        self,
        robot: Robot,
        site: Site,
        pictures: BoardPictures,
        picture: Callable[[], np.ndarray],
        report: Callable[[str], object] = lambda _: None,
    ) -> None:
        self._robot, self._site, self._pictures = robot, site, pictures
        self._picture, self._report = picture, report
        self._lens = lens_for(site.cameras.scene.lens, picture())
        if (opening := robot.read()["jaw"][0, 0]) > MOST_OPENING:
            raise InputError(f"the jaws are {1000 * opening:.0f} mm open; close them on the board")
        facts = getattr(robot, "facts", {})  # A simulated robot has only the model's limits.
        limits = facts.get("lower_limits", LOWER_LIMITS), facts.get("upper_limits", UPPER_LIMITS)
        self.poses = BoardPoses(site, pictures.board, self._angles(), np.array(limits))
        self._taken: list[np.ndarray] = []
        self._views: list[View] = []

    def run(self, count: int) -> HandEyeFit:
        """Take `count` poses, and go back to where the arm began."""
        rough = self._search(count)
        self.poses.check_held(rough.board)
        left = count - len(self._views)
        ahead = self.poses.choose(rough.camera, rough.board, left, self._taken, is_sure=True)
        while ahead:
            trips = np.abs(np.array(ahead) - self._taken[-1]).max(axis=1)
            self._visit(ahead.pop(int(trips.argmin())), count)
        self._move(self.poses.start)
        return self._pictures.fit_views(self._lens, self._views)

    def _search(self, wanted: int) -> HandEyeFit:
        """Each face is turned to the camera until one shows the pattern."""
        mount, side = self._site.cameras.scene, 1
        camera = Pose(np.array(mount.position), mount.camera_to_body)
        for _ in range(_MOST_SEARCHES):
            grip = ideal_grip(self._pictures.board, side)
            chosen = self.poses.choose(camera, grip, 1, self._taken, is_sure=False)
            if chosen:
                self._visit(chosen[0], wanted)
            side = side if self._views else -side
            with contextlib.suppress(InputError):  # Too few poses as yet, or too like each other.
                return self._pictures.fit_views(self._lens, self._views)
        if not self._taken:
            raise InputError(
                "by cameras.scene, the camera sees no pose that the board has room for; give its "
                "position, heading and tilt to within about 20 cm and 15 degrees"
            )
        self._move(self.poses.start)
        raise InputError(
            f"the {self._pictures.board.description} showed in {len(self._views)} of "
            f"{len(self._taken)} poses; see the pictures in {self._pictures.folder}, and correct "
            "cameras.scene, --squares or the light, or print larger squares"
        )

    def _visit(self, angles: np.ndarray, wanted: int) -> None:
        self._move(angles)
        self._taken.append(angles)
        rgb, pixels, measured = self._steady_picture()
        name = self._pictures.add(rgb, measured)
        if pixels is not None:
            self._views.append(View(name, pixels))
        seen = "no steady board" if pixels is None else f"view {len(self._views)} of {wanted}"
        self._report(f"{name}: {seen}")

    def _move(self, angles: np.ndarray) -> None:
        for waypoint in self.poses.way(self._angles(), angles):
            move_to(cast(Robot, _Laden(self._robot, self.poses)), self._site, waypoint)

    def _steady_picture(self) -> tuple[np.ndarray, np.ndarray | None, np.ndarray]:
        """A picture whose corners are those of one before it, with the angles meanwhile."""
        readings: list[np.ndarray] = []
        before = None
        for look in range(_LOOKS):
            self._hold_still(readings)
            rgb = self._picture()
            pixels = self._pictures.board.find(rgb)
            if pixels is not None and before is not None:
                moves = np.linalg.norm(pixels - before, axis=1)
                if 2 * (moves < _STEADY).sum() > np.isfinite(moves).sum():
                    break
            elif pixels is None and before is None and look:
                break
            before, pixels = pixels, None
        return rgb, pixels, np.mean(readings[-_STILL_STEPS:], axis=0)

    def _hold_still(self, readings: list[np.ndarray]) -> None:
        """For at least three more periods, adding to `readings`."""
        for step in range(_MOST_STEPS):
            self._robot.execute(_HOLD)
            readings.append(self._angles())
            is_due = step >= 2 and len(readings) >= _STILL_STEPS
            if is_due and np.ptp(readings[-_STILL_STEPS:], axis=0).max() < _STILL:
                return
        raise InputError(
            "the arm does not come to rest; let go of the controls, and calm the water"
        )

    def _angles(self) -> np.ndarray:
        return self._robot.read()["joint_positions"][0].copy()


class _Laden:
    """The robot, minding its board. `move_to` does not, when it plans afresh after a takeover."""

    def __init__(self, robot: Robot, poses: BoardPoses) -> None:
        self._robot, self._poses = robot, poses

    def __getattr__(self, name: str) -> Any:
        return getattr(self._robot, name)

    def execute(self, command: Command) -> None:
        angles = self._robot.read()["joint_positions"]
        now, soon = self._poses.gap(np.r_[angles, angles + _AHEAD * command["joint_velocities"]])
        if soon < min(now, _LEAST_GAP):
            self._robot.execute(_HOLD)
            raise SafetyStop("the board was about to touch something; move it clear, and run again")
        self._robot.execute(command)
