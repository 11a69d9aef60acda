"""Putting measured values into a user's site file, which they also edit by hand."""

import copy
import dataclasses
import io
import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from yaml.reader import Reader

from uwsim.errors import InputError, require_extra
from uwsim.io.atomic import atomic_path
from uwsim.sensors.models import SensorModel, Sensors
from uwsim.settings import field_names, read_yaml
from uwsim.site.loading import FORMAT_VERSION, load_site
from uwsim.site.randomization import Randomization

_DIGITS = 7
_HEADER = re.compile(r"(?:[ \t]*(?:#.*|%.*|--- *(?:#.*)?)?\n)*")


def update_site_file(path: str | os.PathLike[str], changes: Mapping[str, Any]) -> None:
    """Merge nested `changes` into a site file, keeping its comments. A missing file is made.

    A list or a lens is replaced whole, and None takes a key away. The file stays as it was unless
    the result is a valid site.
    """
    require_extra("hardware", "ruamel", "ruamel.yaml")
    path = Path(path).expanduser()
    target, changes = path.resolve(), _plain(changes)
    fields, text = None, ""
    if path.exists():
        fields, raw = read_yaml(path), path.read_bytes()
        text = raw.decode(Reader(raw).encoding or "utf-8").removeprefix("\ufeff")
        if not isinstance(fields, dict | None):
            raise InputError(f"{path}: expected lines of `key: value`")
        if not os.access(target, os.W_OK):
            raise InputError(f"cannot write {path}: it is read-only")
    if not target.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {target.parent}")
    if fields is None:
        changes = {"version": FORMAT_VERSION} | changes
    newline = "\r\n" if "\r\n" in text else "\n"
    text = _edited(re.sub(r"\r\n?", "\n", text), changes)
    with atomic_path(target) as partial:
        partial.write_text(text, "utf-8", newline=newline)
        try:
            written = read_yaml(partial)
            _check_loads(partial, path.parent)
        except InputError as error:
            reason = str(error).replace(partial.name, path.name)
            raise InputError(f"nothing was written: {reason}") from None
        if written != _merged(fields, changes, ()):
            raise InputError(f"{path} is unchanged, as editing would alter its other values")
        if target.exists():
            shutil.copymode(target, partial)


def _check_loads(partial: Path, folder: Path) -> None:
    """Paths in a site count from the folder that the user names, which may hold only a link."""
    trial = folder / partial.name
    if trial.exists():
        load_site(trial)
        return
    trial.symlink_to(partial)
    try:
        load_site(trial)
    finally:
        trial.unlink()


def _edited(text: str, changes: Mapping[str, Any]) -> str:
    from ruamel.yaml import YAML, YAMLError

    text += "\n" * (not text.endswith("\n") and bool(text))
    header = "".join(_HEADER.findall(text)[:1])
    body = text[len(header) :]
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 4096
    yaml.version = (1, 1)  # As load_site reads it: `no` is false, and 1e-05 is text.
    indent = _indent(body, r"( +)\w", 2)
    dash = _indent(body, "( *)- ", indent)
    yaml.indent(mapping=indent, sequence=dash + 2, offset=dash)
    stream = io.StringIO()
    try:
        yaml.dump(_merged(yaml.load(body), changes, ()), stream)
    except YAMLError as error:
        raise InputError(f"cannot edit this YAML: {' '.join(str(error).split())}") from None
    return header + stream.getvalue().removeprefix("%YAML 1.1\n---").lstrip()


def _indent(text: str, start: str, default: int) -> int:
    """How far in from its key the first block that begins with `start` is."""
    found = re.search(rf"^( *)\w+:.*\n(?:\s*#.*\n)*\1{start}", text, re.M)
    return len(found[2]) if found else default


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = dataclasses.asdict(value)
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {_plain(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, float):
        return float(f"{value:.{_DIGITS}g}") + 0.0  # No -0.0.
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _merged(old: Any, new: Any, keys: tuple[Any, ...], is_whole: bool = False) -> Any:
    """What changes is copied first, as an alias elsewhere may share it."""
    from ruamel.yaml.comments import CommentedMap, CommentedSeq

    if not isinstance(new, dict | list):
        return old if old == new and isinstance(old, bool) == isinstance(new, bool) else new
    if old == new:
        return old
    node: Any
    if isinstance(new, list):
        node = CommentedSeq(old if isinstance(old, list) else [])
        if not any(isinstance(each, dict) for each in new):
            node.fa.set_flow_style()
    else:
        node = CommentedMap((old if isinstance(old, dict) else _spelt_out(old, keys)).items())
    if type(old) is type(node):
        node._yaml_comment, node._yaml_format = copy.deepcopy((old.ca, old.fa))
    following = _swap_following_comment(node, "")
    if isinstance(new, list):
        node[len(new) :] = []
        node.extend([None] * (len(new) - len(node)))
        for index, value in enumerate(new):
            node[index] = _merged(node[index], value, (*keys, index), is_whole=True)
    else:
        is_whole |= keys[-1:] == ("lens",) and new.keys() != {"port_index"}
        _merge_keys(node, new, keys, is_whole)
    _swap_following_comment(node, following)
    return node


def _merge_keys(node: Any, new: dict[str, Any], keys: tuple[Any, ...], is_whole: bool) -> None:
    for key, value in new.items():
        twin = key.removesuffix("_deg") if str(key).endswith("_deg") else f"{key}_deg"
        if twin in node and twin not in new:
            node.insert(list(node).index(twin), key, node.pop(twin))
            if twin in node.ca.items:
                node.ca.items[key] = node.ca.items.pop(twin)
        if value is None:
            node.pop(key, None)
        else:
            node[key] = _merged(node.get(key), value, (*keys, key), is_whole)
    for key in node.keys() - new.keys() if is_whole else ():
        del node[key]


def _spelt_out(shorthand: Any, keys: tuple[Any, ...]) -> dict[str, Any]:
    """The mapping that means the same as `water: pool` or `randomize: false`."""
    if keys == ("water",) and shorthand is not None:
        return {"preset": shorthand}
    if shorthand is not False:
        return {}
    if keys == ("sensors",):
        return dict.fromkeys(field_names(Sensors), False)
    if keys == ("randomize",):
        return dict(_merged(None, _plain(Randomization().updated(False)), ()))
    return dict(_merged(None, _plain(SensorModel()), ())) if keys[0] == "sensors" else {}


def _swap_following_comment(node: Any, lines: str) -> str:
    """ruamel hangs the lines that follow a block on its last value. They must stay at its end."""
    from ruamel.yaml.error import CommentMark
    from ruamel.yaml.tokens import CommentToken

    def is_block(each: Any) -> bool:
        return hasattr(each, "fa") and bool(each) and not each.fa.flow_style()

    if not is_block(node):
        return ""
    while is_block(node[last := list(node)[-1] if isinstance(node, dict) else len(node) - 1]):
        node = node[last]
    slot = 2 if isinstance(node, dict) else 0
    comments = node.ca.items.setdefault(last, [None] * 4)
    token = comments[slot] or CommentToken("\n", CommentMark(0))
    beside, _, following = token.value.partition("\n")
    token.value = f"{beside}\n{lines}"
    comments[slot] = token if beside or lines else None
    return following
