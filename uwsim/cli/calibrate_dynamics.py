"""`uwsim calibrate dynamics`."""

import dataclasses
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from uwsim.errors import InputError, check_choice, check_whole, require_extra

if TYPE_CHECKING:
    from uwsim.site import Site

_QUESTION = (
    "Is the ROV under water near the middle of an empty pool, with its tether slack and everyone "
    "clear? It unlocks next, and moves by itself for up to two minutes."
)


@dataclasses.dataclass(frozen=True)
class CalibrateDynamics:
    """Fly the ROV through a manoeuvre, fit the simulator to it, and write the site file."""

    site: Path | None = None
    """The site file. With tracking cameras in it, level motion is fitted too."""
    recording: Path | None = None
    """Fit this earlier run of the command, with no vehicle."""
    emulate: bool = False
    """Rehearse on an emulated vehicle."""
    out: Path | None = None
    """The site file to write. By default it is --site, which a rehearsal never writes."""
    plot: Path | None = None
    """A PNG of the fit against the data. By default, dynamics.png in the recording."""
    recordings: Path = Path("recordings")
    """The folder in which the run gets its own."""
    seed: int = 0
    """Of the manoeuvre, and of an emulated vehicle."""
    json: bool = False
    """Print the result as one JSON object."""

    def run(self) -> dict[str, Any]:
        require_extra("hardware", "matplotlib", "ruamel", "ruamel.yaml")
        from uwsim.hardware.dynamics.fit import fit_response
        from uwsim.hardware.dynamics.flight import SCALING, read_run
        from uwsim.hardware.dynamics.parameters import PARAMETERS, site_changes
        from uwsim.hardware.dynamics.plot import plot_fit
        from uwsim.site import load_site
        from uwsim.site.writing import update_site_file

        self._check()
        site = load_site(self.site)
        folder = self.recording.expanduser() if self.recording else self._fly(site)
        run = read_run(folder)
        target = self._target(run.is_emulated)
        for key in () if run.is_emulated else SCALING:
            if (then := getattr(run.wire, key)) != (now := getattr(site.hardware.rov, key)):
                raise InputError(
                    f"hardware.rov.{key} was {then} in that run, and is {now} now; fly a new one"
                )
        print(f"Fitting the simulator to {folder}", file=sys.stderr)
        fit, plot = fit_response(site, run), (self.plot or folder / "dynamics.png").expanduser()
        plot_fit(plot, run, fit)
        changes = site_changes(site, fit.values)
        if target := None if fit.faults else target:
            update_site_file(target, changes)
        fitted = {
            name: {"was": fit.priors[name], "value": value, "error": fit.errors[name]}
            | {"unit": PARAMETERS[name].unit}
            for name, value in fit.values.items()
        }
        return {
            "success": not fit.faults,
            "fitted": fitted,
            "unidentified": fit.unidentified,
            "current": fit.current.tolist() if "position" in run.signals else None,
            "changes": changes,
            "written": str(target) if target else None,
            "faults": fit.faults,
            "recording": str(folder),
            "plot": str(plot),
        }

    def summary(self, result: dict[str, Any]) -> str:
        lines = [f"{'':20}{'was':>8}{'fitted':>9}"] if result["fitted"] else []
        lines += [
            "{:20}{was:8.3f}{value:9.3f} +/- {error:.3f} {unit}".format(name, **each).rstrip()
            for name, each in result["fitted"].items()
        ]
        if result["success"]:
            by_remedy: dict[str, list[str]] = {}
            for name, remedy in result["unidentified"].items():
                by_remedy.setdefault(remedy, []).append(name)
            lines += ["Not identified, and left as they were:"]
            lines += [f"  {', '.join(names)}: needs {why}." for why, names in by_remedy.items()]
        lines += [f"Refused: {fault}." for fault in result["faults"]]
        outcome = f"Wrote {result['written']}." if result["written"] else "No site was written."
        return "\n".join([*lines, f"{outcome} See {result['plot']}"])

    def _check(self) -> None:
        """Before the vehicle moves."""
        check_whole("--seed", self.seed, low=0)
        if self.emulate and self.recording:
            raise InputError("--recording needs no vehicle; leave out --emulate")
        if not (self.site or self.emulate or self.recording):
            raise InputError("give your lab's file as --site, or rehearse with --emulate")
        for path in filter(None, (self.out, self.plot)):
            if not path.expanduser().parent.is_dir():
                raise InputError(f"cannot write {path}: there is no folder {path.parent}")
        if self.plot:
            check_choice("plot suffix", self.plot.suffix.lower(), [".png"])
        self._target(self.emulate)

    def _target(self, is_emulated: bool) -> Path | None:
        site, out = (path.expanduser() if path else None for path in (self.site, self.out))
        if not is_emulated:
            return out or site
        if out and site and out.resolve() == site.resolve():
            raise InputError(f"an emulated vehicle does not belong in {site}; give another --out")
        return out

    def _fly(self, site: Site) -> Path:
        from rich.console import Console
        from rich.progress import track

        from uwsim.hardware.dynamics.flight import fly
        from uwsim.hardware.dynamics.manoeuvre import room
        from uwsim.hardware.errors import DeviceError
        from uwsim.hardware.rov_env import RealROVEnv

        is_tracked = bool(site.hardware.tracking.cameras) or self.site is None
        room(site, is_tracked)
        given: dict[str, Any] = {"obs_mode": "sensors", "recordings": self.recordings}
        if self.emulate:  # The emulated pool cannot be empty, but a rock lies below the manoeuvre.
            given |= {"emulate": {"tracking": is_tracked, "seed": self.seed}, "objects": ["rock"]}
        console = Console(stderr=True)
        with RealROVEnv(site=self.site, **given) as env:
            if not (self.emulate or env.robot.ask(_QUESTION)):
                raise InputError("the operator said no, and nothing moved")
            shown: dict[str, Any] = {"console": console, "disable": not console.is_terminal}
            try:
                fly(env, self.seed, lambda steps: track(steps, "Flying", transient=True, **shown))
            except DeviceError as error:
                raise DeviceError(f"{error}. What was flown is in {env.recording}") from None
        return env.recording
