"""Opens a mesh file of any format, or says what is wrong with it."""

import importlib
from pathlib import Path

from uwsim.errors import InputError, check_choice
from uwsim.scene.cad.formats.part import Model, check_triangle_count, damaged

# Readers are imported on use: trimesh alone takes longer to import than most files to read.
_READER_OF_SUFFIX = {
    ".stl": "stl",
    ".obj": "obj",
    ".ply": "ply",
    ".glb": "gltf",
    ".gltf": "gltf",
    ".dae": "dae",
    ".3mf": "threemf",
    ".step": "step",
    ".stp": "step",
}


def read_model(path: Path) -> Model:
    """The file's parts, of which at least one has triangles."""
    try:
        _check_file(path)
    except OSError as error:
        raise InputError(f"{error.strerror}; check the path".lower()) from None
    reader = importlib.import_module(f"{__package__}.{_READER_OF_SUFFIX[path.suffix.lower()]}")
    try:
        model = reader.read(path)
    except InputError, MemoryError, Warning:
        raise
    except Exception as error:  # Parsers meet bad bytes with every kind of exception.
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        raise damaged(cause[:160]) from error
    count = sum(len(part.faces) for part in model.parts)
    check_triangle_count(count)
    if not count:
        raise InputError(
            "it has no triangles; a point cloud or wireframe must be made into a surface first"
        )
    return model


def _check_file(path: Path) -> None:
    if path.is_dir():
        raise InputError("this is a folder; name a mesh file in it")
    with path.open("rb") as file:
        head = file.read(64)
    check_choice("mesh format", path.suffix.lower(), _READER_OF_SUFFIX)
    if not head:
        raise InputError("the file is empty; copy or export it again")
    if head.startswith(b"version https://git-lfs"):
        raise InputError("this is a Git LFS pointer, not the mesh; run `git lfs pull`")
