"""The entry point. Commands import what they need when they run, so that help is instant."""

import dataclasses
import json
import sys
import warnings
from collections.abc import Sequence
from typing import Any

import tyro

from uwsim.cli.calibrate import CalibrateBoard, CalibrateCamera
from uwsim.cli.calibrate_dynamics import CalibrateDynamics
from uwsim.cli.calibrate_hand_eye import CalibrateHandEye
from uwsim.cli.calibrate_tracking import CalibrateTracking
from uwsim.cli.check import PreDiveCheck
from uwsim.cli.dataset import MakeDataset
from uwsim.cli.demo import Demo
from uwsim.cli.emulate import Emulate
from uwsim.cli.replay import Replay
from uwsim.cli.train_rl import Evaluate, TrainRl
from uwsim.cli.view import View
from uwsim.errors import InputError

# A name of two words puts its command in a group.
COMMANDS: dict[str, Any] = {
    "demo": Demo,
    "dataset": MakeDataset,
    "train rl": TrainRl,
    "evaluate": Evaluate,
    "view": View,
    "emulate": Emulate,
    "check": PreDiveCheck,
    "replay": Replay,
    "calibrate board": CalibrateBoard,
    "calibrate camera": CalibrateCamera,
    "calibrate tracking": CalibrateTracking,
    "calibrate hand-eye": CalibrateHandEye,
    "calibrate dynamics": CalibrateDynamics,
}
FAILED, MISTAKE, INTERRUPTED = 1, 2, 130


def main(arguments: Sequence[str] | None = None) -> int:
    command = _parsed(list(sys.argv[1:] if arguments is None else arguments))
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            result = command.run()
    except (InputError, OSError) as error:
        print(f"uwsim: {error}", file=sys.stderr)
        return MISTAKE
    except KeyboardInterrupt:
        return INTERRUPTED
    print(json.dumps(result) if command.json else command.summary(result))
    return 0 if result.get("success", True) else FAILED


def _parsed(arguments: list[str]) -> Any:
    first = "".join(arguments[:1])
    group = {
        name.removeprefix(f"{first} "): command
        for name, command in COMMANDS.items()
        if name.startswith(f"{first} ")
    }
    commands, rest = (group, arguments[1:]) if group else (COMMANDS, arguments)
    return tyro.extras.subcommand_cli_from_dict(
        commands,
        prog=f"uwsim {first}" if group else "uwsim",
        description="Underwater manipulation in MuJoCo.",
        args=_with_lists_joined(rest, commands.get("".join(rest[:1]))),
        config=(tyro.conf.FlagCreatePairsOff,),
    )


def _with_lists_joined(arguments: list[str], command: Any) -> list[str]:
    """Of `--mesh a --mesh b`, tyro would keep only the last."""
    fields = dataclasses.fields(command) if command else ()
    lists = {field.name for field in fields if ", ...]" in str(field.type)}
    runs: dict[Any, list[str]] = {}
    run = runs[None] = []
    for index, word in enumerate(arguments):
        flag, _, value = word.partition("=")
        if flag.startswith("--") and (name := flag[2:].replace("-", "_")) in lists:
            run = runs.setdefault(name, [flag])
            run += [value] * bool(value)
        elif flag.startswith("--"):
            run = runs[index] = [word]
        else:
            run.append(word)
    return [word for run in runs.values() for word in run]


def _show_warning(message: Warning | str, *details: Any, **more: Any) -> None:
    print(f"uwsim: warning: {message}", file=sys.stderr)
