"""`uwsim calibrate board` and `camera`, and what the camera calibrations share."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from tyro.conf import Positional, arg

from uwsim.errors import InputError, check_choice, check_numbers, require_extra

if TYPE_CHECKING:
    from uwsim.cameras.board import Board
    from uwsim.cameras.lens import Lens
    from uwsim.site import Site

_MOUNTED = ("front", "top", "scene")
_NAMED = 3  # Of the pictures that were left out for one reason.


@dataclasses.dataclass(frozen=True, kw_only=True)
class BoardOptions:
    squares: Annotated[tuple[int, int], arg(metavar="COLUMNS ROWS")] = (7, 5)
    """The board's squares, across and down."""
    square_mm: float = 36
    """The side of a square."""
    json: bool = False
    """Print the result as one JSON object."""

    def board(self, has_markers: bool = True) -> Board:
        from uwsim.cameras.board import Board

        check_numbers("--square-mm", self.square_mm, low=3, high=500)
        return Board(*self.squares, self.square_mm / 1000, has_markers)


@dataclasses.dataclass(frozen=True)
class CalibrateBoard(BoardOptions):
    """Make a ChArUco board to print at its true size."""

    out: Annotated[Positional[Path], arg(metavar="OUT")]
    """A .pdf, .svg or .png file."""

    def run(self) -> dict[str, Any]:
        from uwsim.cameras.printing import print_board

        board = self.board()
        paper = print_board(board, self.out.expanduser())
        return {"path": str(self.out), "paper": paper, "size_mm": (1000 * board.size).tolist()}

    def summary(self, result: dict[str, Any]) -> str:
        width, height = result["size_mm"]
        return (
            f"Wrote {result['path']}. Print it on {result['paper']} at 100%, not to fit the page, "
            f"and fix it to something flat and stiff.\nThe pattern must measure {width:g} x "
            f"{height:g} mm. If not, give its width over {self.squares[0]} as --square-mm."
        )


@dataclasses.dataclass(frozen=True)
class CalibrateCamera(BoardOptions):
    """Fit a camera's lens to pictures of a board, and write it into the site file."""

    name: Annotated[Positional[str], arg(metavar="NAME")]
    """front, top, scene, or one of the site's tracking cameras."""
    images: Annotated[Positional[tuple[Path, ...]], arg(metavar="IMAGES")]
    """Photos, folders or videos, taken in the mode that the robot uses."""
    site: Path
    """The site file. It is made if it is missing."""
    medium: Literal["water", "air"] | None = None
    """Where camera and board were. It must be given."""
    port: Literal["flat", "dome", "none"] | None = None
    """What the camera looks into the water through; none is for a tracking camera above it. It
    must be given with --medium air."""
    model: Literal["auto", "pinhole", "fisheye"] = "auto"
    """auto takes the one that best predicts views that it was not fitted to."""
    chessboard: bool = False
    """The board is a plain one, with no markers."""
    plot: Path | None = None
    """A PNG of errors and coverage. By default, NAME-lens.png beside the site file."""

    def run(self) -> dict[str, Any]:
        require_extra("hardware", "matplotlib", "ruamel", "ruamel.yaml")
        from uwsim.cameras.adjustment import rms
        from uwsim.cameras.intrinsics import fit_lens
        from uwsim.cameras.lens_review import covered, focal_deviation, review_lens
        from uwsim.cameras.photos import find_views
        from uwsim.cameras.plots import plot_lens
        from uwsim.site import load_site
        from uwsim.site.writing import update_site_file

        path, board = self.site.expanduser(), self.board(not self.chessboard)
        plot = (self.plot or path.with_name(f"{self.name}-lens.png")).expanduser()
        site = load_site(path if path.exists() else None)
        self._check(site, path, plot)
        photos = find_views(board, self.images)
        index = site.water.refractive_index if self.port == "flat" else 1.0
        is_fisheye = None if self.model == "auto" else self.model == "fisheye"
        try:
            under_water = index if self.medium == "water" else 1.0
            fit = fit_lens(board, photos.views, photos.size, is_fisheye, under_water)
        except InputError as error:
            raise InputError("; ".join([str(error), *_left_out(photos.skipped)])) from None
        lens, (faults, notes) = dataclasses.replace(fit.lens, port_index=index), review_lens(fit)
        plot_lens(fit, plot)
        if not faults:
            update_site_file(path, self._changes(site, lens))
            notes += self._follow_ups(site)
        return {
            "success": not faults,
            "lens": dataclasses.asdict(lens),
            "model": fit.model,
            "views": len(fit.views),
            "rms_px": float(rms(fit.errors)),
            "held_out_px": fit.held_out,
            "coverage": float(covered(fit).mean()),
            "focal_deviation": focal_deviation(fit),
            "left_out": photos.skipped | ({"outlying": fit.dropped} if fit.dropped else {}),
            "faults": faults,
            "notes": notes,
            "plot": str(plot),
        }

    def summary(self, result: dict[str, Any]) -> str:
        lens = result["lens"]
        figures = (
            f"{result['views']} views of {lens['width']} x {lens['height']} fit a "
            f"{result['model']} to {result['rms_px']:.2f} px RMS, and cover "
            f"{result['coverage']:.0%} of the picture. The focal length is {lens['fx']:.1f} px "
            f"+/- {result['focal_deviation']:.2%}."
        )
        left_out = [f"{line[0].upper()}{line[1:]}." for line in _left_out(result["left_out"])]
        wrote = f"Wrote the lens of {self.name} to {self.site}."
        return "\n".join([figures, *left_out, *verdict(result, wrote)])

    def _check(self, site: Site, *outputs: Path) -> None:
        check_choice("camera", self.name, [*_MOUNTED, *site.hardware.tracking.cameras])
        if self.medium is None:
            raise InputError(
                "say where the pictures were taken: --medium water or --medium air. A lens from "
                "air, used behind a flat port unawares, makes every range a quarter short"
            )
        if self.medium == "air" and self.port is None:
            raise InputError(
                "with --medium air, say what the camera looks into the water through: --port flat "
                "or --port dome, or for a tracking camera above the water, --port none"
            )
        if self.port == "none" and (self.name in _MOUNTED or self.medium == "water"):
            raise InputError("a camera under water has a port; give --port flat or --port dome")
        if not self.images:
            raise InputError("give the photos, a folder or a video after the camera's name")
        for path in outputs:
            if not path.parent.is_dir():
                raise InputError(f"cannot write {path}: there is no folder {path.parent}")
        check_choice("plot suffix", outputs[-1].suffix.lower(), [".png"])

    def _changes(self, site: Site, lens: Lens) -> dict[str, Any]:
        if self.name not in _MOUNTED:
            return {"hardware": {"tracking": {"cameras": {self.name: {"lens": lens}}}}}
        how = "water" if self.medium == "water" else f"air-{self.port}"
        mount: dict[str, Any] = {"lens": lens, "lens_calibration": how}
        if getattr(site.cameras, self.name).is_pose_calibrated:  # With the old lens.
            mount["is_pose_calibrated"] = False
        return {"cameras": {self.name: mount}}

    def _follow_ups(self, site: Site) -> list[str]:
        notes = []
        if (self.medium, self.port) == ("air", "dome"):
            notes.append("a dome keeps the view only if the lens is at its centre; water is surer")
        if self.name not in _MOUNTED:
            if site.hardware.tracking.cameras[self.name].position:
                notes.append("its pose went with the old lens; run uwsim calibrate tracking again")
        elif getattr(site.cameras, self.name).is_pose_calibrated:
            notes.append("its pose went with the old lens; run uwsim calibrate hand-eye --refit")
        return notes


def verdict(result: dict[str, Any], wrote: str) -> list[str]:
    """The last lines of a calibration's summary."""
    return [
        *(f"Note: {note}." for note in result["notes"]),
        *(f"Unsafe: {fault}." for fault in result["faults"]),
        f"{wrote if result['success'] else 'The site file is unchanged.'} See {result['plot']}",
    ]


def _left_out(names_by_reason: dict[str, list[str]]) -> list[str]:
    return [
        f"left out {len(names)}, {reason}: {', '.join(names[:_NAMED])}"
        + " and more" * (len(names) > _NAMED)
        for reason, names in names_by_reason.items()
    ]
