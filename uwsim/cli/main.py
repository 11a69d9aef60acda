"""The entry point. Commands import what they need when they run, so that help is instant."""

import json
import sys
import warnings
from collections.abc import Sequence
from typing import Any

import tyro

from uwsim.cli.demo import Demo
from uwsim.errors import InputError

COMMANDS = {"demo": Demo}
FAILED, MISTAKE, INTERRUPTED = 1, 2, 130


def main(arguments: Sequence[str] | None = None) -> int:
    command = tyro.extras.subcommand_cli_from_dict(
        dict(COMMANDS),
        prog="uwsim",
        description="Underwater manipulation in MuJoCo.",
        args=arguments,
        config=(tyro.conf.FlagCreatePairsOff,),
    )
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
    return 0 if result["success"] else FAILED


def _show_warning(message: Warning | str, *details: Any, **more: Any) -> None:
    print(f"uwsim: warning: {message}", file=sys.stderr)
