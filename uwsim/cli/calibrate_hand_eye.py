"""`uwsim calibrate hand-eye`."""

import contextlib
import dataclasses
import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from uwsim.cli.calibrate import BoardOptions, verdict
from uwsim.errors import InputError, check_whole, require_extra

if TYPE_CHECKING:
    from uwsim.hardware.calibration.board_pictures import BoardPictures
    from uwsim.site import Site

_QUESTIONS = (
    "Is everyone clear of the arm? It unlocks next, and holds still.",
    "Take over and close the jaws on the middle of a long edge of the board. Is it gripped, with "
    "the controls handed back and the table clear? The arm moves next.",
)


@dataclasses.dataclass(frozen=True)
class CalibrateHandEye(BoardOptions):
    """Find the scene camera's pose in the arm's base frame. The arm shows it a board."""

    site: Path | None = None
    """The site file, with the camera's lens and a rough guess of its pose."""
    poses: int = 24
    """How many the arm takes."""
    recordings: Path = Path("recordings")
    """Where the run's folder goes, with its pictures and joint angles."""
    refit: Path | None = None
    """Fit the folder of an earlier run again, without the arm."""
    emulate: bool = False
    """Rehearse on an emulated arm, whose camera is not quite where the site says."""
    seed: int = 0
    """Of the emulated camera's place and the grip."""
    out: Path | None = None
    """The site file to write. By default it is --site, which a rehearsal never writes."""

    def run(self) -> dict[str, Any]:
        require_extra("hardware", "matplotlib", "ruamel", "ruamel.yaml")
        from uwsim.cameras.adjustment import rms
        from uwsim.cameras.plots import plot_hand_eye
        from uwsim.hardware.calibration.board_pictures import BoardPictures
        from uwsim.hardware.calibration.held_board import HoldBoard, displaced, pose_error
        from uwsim.site import load_site

        check_whole("--poses", self.poses, 10, 99)
        if self.refit and self.emulate:
            raise InputError("--refit needs no arm; leave out --emulate")
        pictures = BoardPictures.read(self.refit.expanduser()) if self.refit else None
        is_emulated = pictures.is_emulated if pictures else self.emulate
        out, site = self._out(is_emulated), load_site(self.site, HoldBoard.site_defaults())
        if not is_emulated:
            site.cameras.scene.check_lens("scene")
        truth = displaced(site, check_whole("--seed", self.seed, 0)) if self.emulate else None
        pictures = pictures or self._capture(site, truth)
        fit, plot = pictures.fit(site.cameras.scene.lens), pictures.folder / "fit.png"
        faults, notes = pictures.review(fit)
        plot_hand_eye(fit, plot)
        result = {
            "success": not faults,
            "pose": fit.pose_keys,
            "views": len(fit.views),
            "outlying": fit.dropped,
            "rms_px": float(rms(fit.errors)),
            "rms_mm": 1000 * fit.miss,
            "deviation_mm": 1000 * fit.position_deviation,
            "deviation_deg": math.degrees(fit.angle_deviation),
            "board_scale": fit.scale,
            "faults": faults,
            "notes": notes,
            "folder": str(pictures.folder),
            "plot": str(plot),
            "wrote": str(out) if out and not faults else None,
        }
        if truth:
            distance, angle = pose_error(fit.camera, truth.cameras.scene)
            result |= {"true_error_mm": 1000 * distance, "true_error_deg": math.degrees(angle)}
        if out and not faults:
            self._write(out, site, fit.pose_keys | {"is_pose_calibrated": True})
        return result

    def summary(self, result: dict[str, Any]) -> str:
        pose = result["pose"]
        lines = [
            "The scene camera is at ({:.4f}, {:.4f}, {:.4f}) m".format(*pose["position"])
            + f" +/- {result['deviation_mm']:.1f} mm, with heading {pose['heading_deg']:.2f}, tilt "
            f"{pose['tilt_deg']:.2f} and roll {pose['roll_deg']:.2f} +/- "
            f"{result['deviation_deg']:.2f} degrees.",
            f"{result['views']} poses fit to {result['rms_px']:.2f} px RMS, which is "
            f"{result['rms_mm']:.1f} mm at the board.",
        ]
        if result["outlying"]:
            lines.append(f"Left out as outlying: {', '.join(result['outlying'])}.")
        if "true_error_mm" in result:
            lines.append(
                f"The emulated camera is {result['true_error_mm']:.1f} mm and "
                f"{result['true_error_deg']:.2f} degrees from that."
            )
        wrote = f"Wrote {result['wrote']}." if result["wrote"] else "A rehearsal writes only --out."
        return "\n".join([*lines, *verdict(result, wrote)])

    def _out(self, is_emulated: bool) -> Path | None:
        site, out = (path and path.expanduser() for path in (self.site, self.out))
        if out and not out.parent.is_dir():
            raise InputError(f"cannot write {out}: there is no folder {out.parent}")
        if not is_emulated:
            if not site:
                raise InputError("give your lab's file as --site, or rehearse with --emulate")
            return out or site
        if out and site and out.exists() and site.exists() and out.samefile(site):
            raise InputError(f"an emulated pose does not belong in {site}; give another --out")
        return out

    def _write(self, out: Path, site: Site, scene: dict[str, Any]) -> None:
        """A pose holds only with its lens, so another file gets that too."""
        from uwsim.site.writing import update_site_file

        if self.out:
            mount = site.cameras.scene
            scene |= {"lens": mount.lens, "lens_calibration": mount.lens_calibration}
        update_site_file(out, {"cameras": {"scene": scene}})

    def _capture(self, site: Site, truth: Site | None) -> BoardPictures:
        from uwsim.hardware.bravo_env import RealBravoEnv
        from uwsim.hardware.calibration.board_pictures import BoardPictures
        from uwsim.hardware.calibration.hand_eye import Capture
        from uwsim.hardware.calibration.held_board import BoardSettings, HoldBoard
        from uwsim.hardware.emulators import Emulator

        board = self.board()
        with contextlib.ExitStack() as stack:
            settings = BoardSettings(board=board, grip=self.seed)
            emulator = truth and stack.enter_context(
                Emulator(HoldBoard, truth, settings, self.seed)
            )
            env = RealBravoEnv(
                "BravoReach", self.site, emulate=emulator or False, recordings=self.recordings
            )
            stack.callback(env.close)
            robot, folder = env.robot, env.recording / "hand-eye"
            for question in _QUESTIONS:
                if not emulator and not robot.ask(question):
                    raise InputError("stopped before the arm took its first pose")
                if not robot.is_enabled:
                    env.enable()
            folder.mkdir()
            pictures = BoardPictures(folder, board, is_emulated=self.emulate)
            _say(f"Pictures go to {folder}")
            with robot.stopping_on_error():
                capture = Capture(
                    robot, env.site, pictures, lambda: robot.picture("scene").value, _say
                )
                capture.run(self.poses)
        return pictures


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
