"""From a file to plain mappings and lists, whatever its syntax. Numbers may stay text.

`cv2.FileStorage` is not used: it reads only OpenCV's own dialects, and none of the other tools'.
"""

import contextlib
import io
import json
import re
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import yaml

from uwsim.errors import InputError

MAX_TEXT_BYTES = 8_000_000
TWICE = object()  # Stands for the values of a repeated key, which matter only if it is read.
_MAX_ARRAY_BYTES = 4096
_NOT_READ = {
    b"\x1f\x8b": "it is compressed; unpack it (from ROS's calibrationdata.tar.gz, give ost.yaml)",
    b"\x80": "it is a pickle, which could run code; use np.savez(FILE, mtx=mtx, dist=dist)",
    b"\x93NUMPY": "it is a single array; use np.savez(FILE, mtx=mtx, dist=dist)",
}
# What the tools write that is not YAML, and the YAML for it.
_DIALECTS = (
    (r"^%YAML.*|^[ \t]*//.*", ""),  # OpenCV's header, and its comments in JSON.
    (r"\\'", "'"),
    (r"\xa0", " "),  # Pasted from a web page.
    (r"^( *[\w.]+):(?=\S)", r"\1: "),
    (r"^A message was lost!!!\s+total count change: ?\d+\s+total count: ?\d+", ""),  # ROS 2.
)


def read_documents(path: Path) -> list[Any]:
    try:
        if path.exists() and not path.is_file():
            raise InputError("it is not a file; name the calibration file itself")
        with path.open("rb") as stream:
            content = stream.read(MAX_TEXT_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}") from None
    if content.startswith(b"PK\x03\x04"):
        return [_npz(path)]
    for start, reason in _NOT_READ.items():
        if content.startswith(start):
            raise InputError(reason)
    if len(content) > MAX_TEXT_BYTES:
        raise InputError(f"it is over {MAX_TEXT_BYTES:,} bytes, too large for a calibration")
    # OpenCV writes the date in the system's code page.
    text = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", "replace").read()
    try:
        if text.lstrip().startswith("<"):
            return [_xml(ElementTree.fromstring(text.lstrip()))]
        if re.search(r"^[ \t]*\[image\]", text, re.MULTILINE):
            return _ini(text)
        with contextlib.suppress(ValueError):  # OpenCV's JSON, with its `0.`, is only YAML.
            return [json.loads(text, object_pairs_hook=_mapping)]
        for pattern, replacement in _DIALECTS:
            text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
        return list(yaml.load_all(text, _Loader))
    except ElementTree.ParseError as error:
        raise InputError(f"its XML is broken or cut short ({error})") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        shown = "".join(text.split("\n")[line : line + 1])[:30]
        where = f"line {line + 1}, {shown!r}"
        raise InputError(f"it is broken or cut short at {where} ({error.problem})") from None
    except yaml.YAMLError:
        raise InputError("it is not UTF-8 text; give YAML, XML, JSON, INI or .npz") from None
    except RecursionError:
        raise InputError("it is nested too deeply for a calibration") from None


def _mapping(pairs: Iterable[tuple[Any, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if isinstance(key, str):
            mapping[key] = TWICE if key in mapping else value
    return mapping


class _Loader(yaml.composer.Composer, yaml.CBaseLoader):
    """Ignores tags and types. It parses in C but nests in Python, which survives any depth."""

    def __init__(self, text: str) -> None:
        yaml.CBaseLoader.__init__(self, text)
        yaml.composer.Composer.__init__(self)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        return _mapping(self.construct_pairs(node, deep))


def _xml(element: ElementTree.Element) -> Any:
    if not len(element):
        return (element.text or "").strip().strip('"')
    if element[0].tag == "_":
        return [_xml(child) for child in element]
    return _mapping((child.tag, _xml(child)) for child in element)


def _ini(text: str) -> list[Any]:
    """ROS's ost.txt: each name has a line, and its numbers follow. A stereo pair repeats it all."""
    cameras = []
    for part in re.sub(r"[#;].*", "", text).split("[image]")[1:]:
        names = r"^[ \t]*(width|height|camera matrix|distortion|rectification|projection|\[.*\])"
        pieces = re.split(names, part, flags=re.MULTILINE)
        camera = _mapping(zip(pieces[1::2], pieces[2::2], strict=True))
        if "rectification" not in camera:
            raise InputError("it is cut short before its rectification; save it again")
        if len(str(camera.get("distortion")).split()) == 4:
            raise InputError(
                "ROS writes 4 coefficients for a fisheye, but this format does not name the "
                "model; give ost.yaml, or for a pinhole add a fifth coefficient of 0"
            )
        cameras.append(camera)
    return cameras


def _npz(path: Path) -> dict[str, Any]:
    """Large arrays (maps, corners) and pickled ones (ragged lists) are named but not loaded."""
    arrays: dict[str, Any] = {}
    try:
        with zipfile.ZipFile(path) as archive:
            for member in archive.infolist():
                name = member.filename.removesuffix(".npy")
                arrays[name] = None
                if member.file_size <= _MAX_ARRAY_BYTES:
                    with archive.open(member) as stream, contextlib.suppress(ValueError):
                        arrays[name] = np.lib.format.read_array(stream, allow_pickle=False).tolist()
    except zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, MemoryError:
        raise InputError("its archive is broken or cut short; save it again") from None
    return arrays
