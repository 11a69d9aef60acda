import numpy as np
import pytest

from uwsim.io.cache import cache_folder
from uwsim.io.video import write_video


def test_an_interrupted_video_leaves_the_old_file_whole(tmp_path):
    def frames():
        yield np.zeros((16, 16, 3), np.uint8)
        raise KeyboardInterrupt

    path = tmp_path / "film.mp4"
    path.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt):
        write_video(path, frames(), 30)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_a_cache_that_cannot_be_written_gives_way_to_a_temporary_one(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("UWSIM_CACHE", str(tmp_path / "file" / "cache"))
    folder = cache_folder("things")
    assert folder.is_dir()
    assert tmp_path not in folder.parents
