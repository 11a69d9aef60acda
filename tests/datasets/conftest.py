import hashlib

import pytest
import trimesh

import uwsim


@pytest.fixture(scope="session")
def bracket(tmp_path_factory):
    """An L of two bars, in millimetres, with y up and far from its file's origin."""
    bars = [trimesh.creation.box((160, 30, 40)), trimesh.creation.box((30, 110, 40))]
    bars[1].apply_translation((65, 70.5, 0))
    part = trimesh.util.concatenate(bars).apply_translation((400, -250, 90))
    path = tmp_path_factory.mktemp("cad") / "bracket.stl"
    part.export(path)
    return path


@pytest.fixture(scope="session")
def bracket_mesh(bracket):
    return uwsim.load_mesh(bracket, units="mm", up="y")


@pytest.fixture(scope="session")
def digests():
    """Of every file in a folder, hidden ones too."""

    def of(folder):
        files = (path for path in folder.rglob("*") if path.is_file())
        return {str(f.relative_to(folder)): hashlib.md5(f.read_bytes()).hexdigest() for f in files}

    return of
