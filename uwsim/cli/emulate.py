"""`uwsim emulate`."""

import contextlib
import dataclasses
import os
import select
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from tyro.conf import Positional, arg

from uwsim.cli.train_rl import Pairs, importable, parse_pairs
from uwsim.errors import InputError

if TYPE_CHECKING:
    from uwsim.hardware.emulators import Emulator

_USAGE = "Type faults such as loss=0.2 frozen=top, or clear, or reset [SEED]. Ctrl-C stops."
_ENDINGS = ("success", "failure", "aborted")
_GOAL_SIZE = (480, 640)


@dataclasses.dataclass(frozen=True)
class Emulate:
    """Run a simulated ROV or arm behind the real one's interface, on this computer only."""

    task: Annotated[Positional[str], arg(metavar="TASK")] = "ROVGrasp"
    """ROVGrasp, BravoGrasp, another task of either robot, or module:Task-v0 for your own."""
    site: Path | None = None
    """Your site file. It is never changed."""
    out: Path = Path("emulated.yaml")
    """The site file to write: yours, pointing at the emulator."""
    seed: int = 0
    """Of the quirks and the first episode."""
    quirks: Pairs = ()
    """How the robot differs from your model, such as thrust=0.8 link=serial, or mismatch=false."""
    faults: Pairs = ()
    """Those to start with, such as delay=0.1 loss=0.05. More can be typed while it runs."""
    settings: Pairs = ()
    """The task's own, such as object_count=3."""
    json: bool = False
    """On stopping, print the result as one JSON object."""

    def run(self) -> dict[str, Any]:
        from uwsim.envs.ids import full_env_id
        from uwsim.hardware.emulators import Emulator
        from uwsim.hardware.emulators.faults import Faults
        from uwsim.hardware.emulators.quirks import Quirks
        from uwsim.hardware.emulators.site_keys import check_writable
        from uwsim.settings import updated

        task, quirks = full_env_id(importable(self.task)), parse_pairs("--quirks", self.quirks)
        faults = parse_pairs("--faults", self.faults)
        settings = parse_pairs("--settings", self.settings)
        updated(Quirks(), quirks, "quirk")
        updated(Faults(), faults, "fault")
        check_writable(self.out.expanduser(), self.site and self.site.expanduser())
        endings: dict[int, str] = {}
        with Emulator(task, self.site, settings, self.seed, **quirks) as emulator:
            emulator.inject(**faults)
            emulator.write_site(self.out)
            self._write_goal(emulator)
            with contextlib.suppress(KeyboardInterrupt):
                _say(f"In Python:\n    {self._python(emulator, task, settings)}\n{_USAGE}")
                for line in _typed_lines():
                    emulator.truth()  # It raises if the emulator has failed.
                    _note_ending(emulator, endings)
                    try:
                        self._obey(emulator, shlex.split(line))
                    except ValueError as mistake:
                        _say(f"{mistake}. {_USAGE}")
        return {
            "site": str(self.out),
            "quirks": dataclasses.asdict(emulator.quirks),
            "episodes": len(endings),
            "successes": list(endings.values()).count("success"),
        }

    def summary(self, result: dict[str, Any]) -> str:
        return f"Stopped. {result['successes']} of {result['episodes']} ended episodes succeeded."

    @property
    def _goal_file(self) -> Path:
        return self.out.expanduser().with_suffix(".goal.png")

    def _python(self, emulator: Emulator, task: str, settings: dict[str, Any]) -> str:
        arguments = {"task": task, "site": str(self.out), **settings}
        if emulator.task.HAS_GOAL_PICTURE:
            arguments["goal_image"] = str(self._goal_file)
        kind = "RealBravoEnv" if emulator.site.hardware.arm.address else "RealROVEnv"
        listed = ", ".join(f"{key}={value!r}" for key, value in arguments.items())
        return f"from uwsim.hardware import {kind}; env = {kind}({listed})"

    def _obey(self, emulator: Emulator, words: list[str]) -> None:
        if words[:1] == ["reset"]:
            if len(words) > 2 or not all(word.isdecimal() for word in words[1:]):
                raise InputError("reset takes one whole number, or none")
            episode = emulator.reset(int(words[1]) if words[1:] else None)
            _say(f"Episode {episode} is set up.")
            self._write_goal(emulator)
        elif words:
            faults = {} if words == ["clear"] else parse_pairs("a fault", tuple(words))
            emulator.inject(**faults)
            _say(f"Faults in force: {' '.join(words) if faults else 'none'}")

    def _write_goal(self, emulator: Emulator) -> None:
        from PIL import Image

        from uwsim.io.atomic import atomic_path

        if emulator.task.HAS_GOAL_PICTURE:
            with atomic_path(self._goal_file) as partial:
                Image.fromarray(emulator.goal_image(_GOAL_SIZE)).save(partial)
        for name, value in emulator.goal().items():
            _say(f"The goal's {name}: {value.round(3).tolist()}")


def _note_ending(emulator: Emulator, endings: dict[int, str]) -> None:
    """Whoever plays the operator cannot see the pool."""
    verdict = letter.value if (letter := emulator.verdict.latest()) else {}
    for ending in filter(verdict.get, _ENDINGS):
        if verdict["episode"] not in endings:
            endings[verdict["episode"]] = ending
            _say(f"Episode {verdict['episode']}: {ending}.")


def _typed_lines() -> Iterator[str]:
    """An empty one five times a second while nothing is typed, also after the input has ended."""
    sources, unfinished = [0], b""
    while True:
        lines = [b""]
        if select.select(sources, [], [], 0.2)[0]:
            if not (typed := os.read(0, 4096)):
                sources, typed = [], b"\n"
            *lines, unfinished = (unfinished + typed).split(b"\n")
        yield from (line.decode(errors="replace") for line in lines)


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
