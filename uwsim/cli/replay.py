"""`uwsim replay`."""

import dataclasses
from pathlib import Path
from typing import Any

import tyro

from uwsim.errors import InputError


@dataclasses.dataclass(frozen=True)
class Replay:
    """Summarise a real robot's recorded run, and make a video of it."""

    folder: tyro.conf.Positional[Path]
    """The recording."""
    out: Path = Path("replay.mp4")
    """The video to write."""
    episode: int | None = None
    """Show only this one in the video. The first is 0."""
    no_video: bool = False
    """Only print the summary."""
    json: bool = False
    """Print the result as one JSON object."""

    def run(self) -> dict[str, Any]:
        from rich.console import Console
        from rich.progress import track

        from uwsim.hardware.recording import Recording, layout
        from uwsim.hardware.recording.movie import FPS, Movie
        from uwsim.hardware.recording.summary import summarize
        from uwsim.io.video import check_video_path, write_video

        with Recording(self.folder) as recording:
            if self.no_video:
                return summarize(recording) | {"video": None}
            out, console = self.out.expanduser(), Console(stderr=True)
            check_video_path(out)
            is_in_recording = (out.parent / layout.HEADER).exists()
            if is_in_recording and out.suffix.lower() == layout.VIDEO_SUFFIX:
                raise InputError(f"{out} would pass for one of the cameras; end its name in .mp4")
            movie = Movie(recording, self.episode)
            is_quiet = not console.is_terminal
            frames = track(movie, "Drawing", console=console, transient=True, disable=is_quiet)
            write_video(out, frames, FPS)
            return summarize(recording) | {"video": str(out)}

    def summary(self, result: dict[str, Any]) -> str:
        robot = f"{'emulated' if result['is_emulated'] else 'real'} {result['robot']}"
        cause = result["ending"] or "it was killed, or is still going"
        ending = "It ended cleanly." if result["ended_cleanly"] else f"It was not closed: {cause}."
        lines = [f"{result['task']} on the {robot}, {result['seconds']:.1f} s. {ending}"]
        for number, each in enumerate(result["episodes"]):
            lines.append(
                f"Episode {number} at {each['start']:.1f} s: {each['outcome']}, "
                f"return {each['return']:.2f}; steps {each['steps']}, overruns {each['overruns']}, "
                f"manual {each['manual_steps']}, limited {each['limited_steps']}"
            )
        lines += [f"Stopped at {each['time']:.1f} s: {each['reason']}" for each in result["stops"]]
        for name, each in result["cameras"].items():
            lines.append(f"Camera {name}: frames {each['frames']}, dropped {each['dropped']}")
        return "\n".join(lines + [f"Wrote {result['video']}."] * bool(result["video"]))
