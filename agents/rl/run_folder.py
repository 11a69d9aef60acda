"""The folder of one training run."""

import contextlib
import hashlib
import json
import os
import pickle
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import filelock
import torch

from uwsim.agents.rl.checkpoint import CARD, FORMAT_VERSION, read_json, write_json
from uwsim.agents.rl.spaces import first_difference
from uwsim.errors import InputError
from uwsim.io.atomic import atomic_path

CURVE, STATE, _LOCK = "curve.json", "resume.pt", ".lock"
_PYTHON_OBJECT = "python object"
_PARTIAL = re.compile(r"\.[0-9a-f]{32}\.\w+")  # What `atomic_path` leaves if it is killed.


def described(env_args: Mapping[str, Any]) -> dict[str, Any]:
    """The card's entries for these arguments: plain values, and digests of the files they name."""
    plain, digests = json.loads(json.dumps(env_args, default=_plain)), {}
    for key, value in plain.items():
        if isinstance(value, str) and (path := Path(value).expanduser()).suffix and path.is_file():
            plain[key] = str(path.resolve())
            digests[f"{key} file's digest"] = _digest(path.read_bytes())
    return {"env_args": plain, "files": digests}


def env_args_of(folder: Path, changes: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments that a run's env was made with, and then these changes."""
    arguments = {**read_json(folder / CARD).get("env_args", {}), **changes}
    for key, value in arguments.items():
        if _PYTHON_OBJECT in str(value):
            raise InputError(
                f"{folder} was trained with a Python object as {key}; give {key} again"
            )
    return arguments


def recipe_of(folder: Path, env_id: str, algorithm: str, obs_mode: str) -> dict[str, Any]:
    """That of the run in this folder, if there is one of this kind."""
    card = read_json(folder / CARD) if (folder / CARD).exists() else {}
    kind = card.get("env"), card.get("algorithm"), card.get("env_args", {}).get("obs_mode")
    return card.get("recipe", {}) if kind == (env_id, algorithm, obs_mode) else {}


@contextlib.contextmanager
def claimed(folder: Path, card: dict[str, Any]) -> Iterator[None]:
    """Hold a folder that is new, empty, or of a run with this same card."""
    if folder.is_file():
        raise InputError(f"{folder} is a file; choose a new folder")
    folder.mkdir(parents=True, exist_ok=True)
    names = {path.name for path in folder.iterdir() if not _PARTIAL.fullmatch(path.name)}
    if CARD not in names and names - {_LOCK}:
        raise InputError(f"{folder} holds something other than a run; choose a new folder")
    try:
        lock = filelock.FileLock(folder / _LOCK).acquire(timeout=0)
    except filelock.Timeout:
        raise InputError(f"another process is training in {folder}") from None
    with lock:
        if (folder / CARD).exists():
            _check_same(folder, card)
        else:
            write_json(folder / CARD, card)
        for path in folder.iterdir():
            if _PARTIAL.fullmatch(path.name):
                path.unlink()
        yield


def save_state(folder: Path, state: dict[str, Any]) -> None:
    with atomic_path(folder / STATE) as partial:
        torch.save({"version": FORMAT_VERSION} | state, partial, pickle_protocol=5)


def load_state(folder: Path) -> dict[str, Any] | None:
    """This reads a pickle, so it is for the user's own runs only."""
    path = folder / STATE
    if not path.exists():
        if (folder / CURVE).exists():
            raise InputError(f"{folder} has no {STATE} to resume from; choose a new folder")
        return None
    try:
        return torch.load(path, "cpu", weights_only=False)
    except RuntimeError, EOFError, OSError, pickle.UnpicklingError:
        raise InputError(f"{path} is damaged, so the run cannot resume") from None


def _check_same(folder: Path, card: dict[str, Any]) -> None:
    old, new = read_json(folder / CARD), json.loads(json.dumps(card))
    del old["version"]
    if difference := first_difference(_flat(old), _flat(new)):
        raise InputError(
            "{} holds a run whose {} is {}, not {}; ".format(folder, *difference)
            + "give the same settings to resume it, or choose a new folder"
        )


def _flat(card: dict[str, Any]) -> dict[str, Any]:
    groups = (value if isinstance(value, dict) else {key: value} for key, value in card.items())
    return {key: value for group in groups for key, value in group.items()}


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    text = re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value))
    return f"{_PYTHON_OBJECT} {type(value).__name__} {_digest(text.encode())}"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]
