"""`uwsim demo`."""

import dataclasses
import sys
from pathlib import Path
from typing import Any

import uwsim
from uwsim.errors import InputError

_MESH_OPTIONS = ("units", "size", "mass", "density", "up")
_DEFAULT_SITE = {
    "objects": ("duck", "rock", "seagrass"),  # The first is fetched.
    "daylight": {"sun_azimuth_deg": -70, "sun_elevation_deg": 55},
    "randomize": False,
}
_DEFAULT_WATER = {"preset": "pool", "turbidity": 0.25, "marine_snow": 60}


@dataclasses.dataclass(frozen=True)
class Demo:
    """Write a video of the ROV grasping an object, in simulation."""

    out: Path = Path("demo.mp4")
    """The video to write."""
    mesh: Path | None = None
    """Your own object to grasp: STL, OBJ, PLY, GLB, DAE, 3MF or STEP."""
    units: str | None = None
    """Of the mesh file: um, mm, cm, in, ft or m."""
    size: float | None = None
    """The mesh's longest side in metres, in place of --units."""
    mass: float | None = None
    """Of the mesh, kg. By default it sinks gently."""
    density: float | None = None
    """Of the mesh's material, kg/m3, in place of --mass."""
    up: str | None = None
    """The mesh file's axis that points up."""
    site: Path | None = None
    """A site file."""
    place: str | None = None
    """pool or seabed."""
    water: str | None = None
    """pool, or a Jerlov type from I to 9C."""
    background: str | None = None
    """The pool's wallpaper: a name or an image."""
    seed: int = 0
    """Of the episode."""
    json: bool = False
    """Print the result as one JSON object."""

    def run(self) -> dict[str, Any]:
        import gymnasium as gym
        from rich.console import Console
        from rich.progress import Progress

        from uwsim.agents.film import FPS, Film
        from uwsim.io.video import check_video_path, write_video

        out = self.out.expanduser()
        check_video_path(out)
        site, console = self._site(), Console(stderr=True)
        with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
            task = progress.add_task("Preparing (the first run compiles for a minute)", total=None)
            env = gym.make_vec("uwsim/ROVGrasp-v0", 1, site=site, image_size=144)
            first = site.objects[0]
            film = Film(env, self.seed, first if isinstance(first, str) else first.name)
            progress.update(task, description="Filming")
            frames = write_video(out, progress.track(film, len(film), task_id=task), FPS)
        return {
            "video": str(out),
            "frames": frames,
            "seconds": frames / FPS,
            "object": film.target,
            "success": film.success,
        }

    def summary(self, result: dict[str, Any]) -> str:
        outcome = "grasps and drags" if result["success"] else "fails to fetch"
        video = f"{result['video']} ({result['seconds']:.0f} s)"
        return f"Wrote {video}: the ROV {outcome} the {result['object']}."

    def _site(self) -> Any:
        from uwsim.site import load_site

        chosen = {key: getattr(self, key) for key in ("place", "water", "background")}
        changes = {key: value for key, value in chosen.items() if value is not None}
        if self.site is None:
            water = "II" if self.place == "seabed" else _DEFAULT_WATER
            changes = _DEFAULT_SITE | {"water": water} | changes
        site = load_site(self.site, **changes)
        options = {
            key: getattr(self, key) for key in _MESH_OPTIONS if getattr(self, key) is not None
        }
        if self.mesh is None:
            if options:
                raise InputError(f"--{next(iter(options))} describes a mesh; give --mesh too")
            return site
        mesh = uwsim.load_mesh(self.mesh, **options)
        print(mesh, file=sys.stderr)
        return load_site(site, objects=[mesh, *site.objects])
