"""The same bytes, however the work is shared or interrupted."""

import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import distributed
import psutil
import pytest
from PIL import Image

from uwsim import Dataset, InputError, Lens
from uwsim.cli.main import main

FLAGS = ["--images", "200", "--height", "48", "--width", "64", "--seed", "7"]


def dataset(**changes):
    return Dataset(**{"images": 200, "image_size": (48, 64), "seed": 7} | changes)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    out = tmp_path_factory.mktemp("original")
    assert dataset().write(out, workers=1)["images"] == 200
    return out


def command(out, *more, **options):
    line = [sys.executable, "-m", "uwsim", "dataset", out, *FLAGS, *more]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(line, start_new_session=True, **pipes, **options)


def wait_for(condition):
    deadline = time.monotonic() + 200
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def scenes_in(out):
    return len(list(out.glob(".records/*.json")))


def test_many_workers(original, tmp_path, digests):
    dataset().write(tmp_path, workers=3)
    assert digests(tmp_path) == digests(original)


def test_shards_that_run_at_once(original, tmp_path, digests):
    jobs = [command(tmp_path, "--shard", f"{index}/3", "--json") for index in range(3)]
    results = [json.loads(job.communicate()[0]) for job in jobs]
    assert any(result["complete"] for result in results)
    assert digests(tmp_path) == digests(original)


def test_shards_that_are_copied_together(original, tmp_path, digests):
    for index in range(2):
        assert not dataset().write(tmp_path / str(index), shard=f"{index}/2")["complete"]
    shutil.copytree(tmp_path / "1", tmp_path / "0", dirs_exist_ok=True)
    progress = []
    dataset().write(tmp_path / "0", on_progress=lambda *counts: progress.append(counts))
    assert progress == [(20, 20)] and digests(tmp_path / "0") == digests(original)


def test_dask_with_a_worker_killed_midway(original, tmp_path, digests):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 2}
    with distributed.LocalCluster(n_workers=2, **options) as cluster:
        victim = psutil.Process(cluster.workers[0].pid)

        def kill(done, total):
            if done == 5:
                victim.kill()

        dataset().write(tmp_path, scheduler=cluster.scheduler_address, on_progress=kill)
        assert not victim.is_running()
    assert digests(tmp_path) == digests(original)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_run_that_is_killed_leaves_no_worker_and_resumes(how, original, tmp_path, digests):
    job = command(tmp_path, "--workers", "2")
    wait_for(lambda: scenes_in(tmp_path) >= 3)
    children = psutil.Process(job.pid).children()
    assert children and (tmp_path / "preview.jpg").exists()
    job.kill() if how == signal.SIGKILL else os.killpg(job.pid, how)
    errors = job.communicate()[1]  # It returns once no process holds the pipes.
    assert how == signal.SIGKILL or (job.returncode == 130 and "Traceback" not in errors)
    assert scenes_in(tmp_path) < 20 and not (tmp_path / "totals.json").exists()
    kept = {path: path.stat().st_mtime_ns for path in tmp_path.glob(".records/*")}
    assert main(["dataset", str(tmp_path), *FLAGS]) == 0
    assert digests(tmp_path) == digests(original)
    assert all(path.stat().st_mtime_ns == time for path, time in kept.items())


@pytest.mark.parametrize("victim", ["dataset.json", "000004_000003.txt", "instances_val.json"])
def test_a_full_disk_leaves_a_set_that_resumes(victim, original, tmp_path, digests, monkeypatch):
    replace = Path.replace

    def replace_until_full(source, target):
        if target.name == victim:
            raise OSError(errno.ENOSPC, "No space left on device")
        return replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace_until_full)
        with pytest.raises(OSError, match="is full; free some space and run this again"):
            dataset().write(tmp_path, workers=1)
    assert digests(tmp_path).items() <= digests(original).items()
    dataset().write(tmp_path, workers=1)
    assert digests(tmp_path) == digests(original)


def test_lost_files_are_made_again_and_an_edited_index_is_kept(original, tmp_path, digests):
    out = shutil.copytree(original, tmp_path / "copy")
    (out / "bop/train/000003/depth/000002.png").write_bytes(b"")
    (out / ".records/000009.json").write_bytes(b"")
    (out / "coco/annotations/instances_test.json").unlink()
    (out / "yolo/labels/train/000007_000001.txt").unlink()
    (out / "yolo/data.yaml").write_text("# mine")
    dataset().write(out)
    assert dict(digests(out).items() - digests(original).items()).keys() == {"yolo/data.yaml"}
    assert digests(out).keys() == digests(original).keys()


@pytest.mark.parametrize(
    ("changes", "options", "words"),
    [
        ({"seed": 8}, {}, "seed was 7, not 8"),
        ({"images": 300}, {}, "images was 200, not 300"),
        ({"objects": ["box", "cup", "jug", "duck"]}, {}, "other objects"),
        ({"symmetries": {"cup": "z"}}, {}, "other objects"),
        ({"port": "flat"}, {}, "other camera"),
        ({}, {"formats": "yolo"}, "formats was"),
    ],
)
def test_a_different_set_is_not_written_over(changes, options, words, original, digests):
    before = digests(original)
    with pytest.raises(InputError, match=f"holds a different set .*{words}"):
        dataset(**changes).write(original, **options)
    assert digests(original) == before


def test_a_photo_that_is_edited_to_the_same_size_makes_a_different_set(tmp_path):
    photo, small = tmp_path / "a.bmp", {"images": 2, "image_size": 32}
    Image.new("RGB", (200, 200), "blue").save(photo)
    Dataset(backgrounds=photo, **small).write(tmp_path / "set")
    Image.new("RGB", (200, 200), "red").save(photo)
    with pytest.raises(InputError, match=r"different set \(backgrounds was"):
        Dataset(backgrounds=photo, **small).write(tmp_path / "set")


def test_of_two_different_runs_that_start_together_one_gives_way(original, tmp_path, digests):
    with pytest.raises(InputError, match="different set"):
        dataset(seed=1).write(tmp_path, on_preview=lambda _: dataset().write(tmp_path))
    assert digests(tmp_path) == digests(original)


def test_objects_that_do_not_fit_the_pool_are_reported(tmp_path):
    (tmp_path / "tank.yaml").write_text("pool: {length: 0.6, width: 0.5, depth: 0.3}")
    data = Dataset(site=tmp_path / "tank.yaml", places="site", image_size=48)
    assert "far fewer objects" in data.write(tmp_path / "set", preview_only=True)["warnings"][0]


def test_other_files_are_not_written_among(tmp_path):
    (tmp_path / "dataset.json").write_text('{"mine": 1}')
    with pytest.raises(InputError, match="holds other files"):
        dataset().write(tmp_path)
    with pytest.raises(InputError, match="is a file"):
        dataset().write(tmp_path / "dataset.json")
    assert [path.read_text() for path in tmp_path.iterdir()] == ['{"mine": 1}']


def test_a_preview_comes_first_and_does_not_bind_the_folder(original, tmp_path, digests):
    result = dataset(seed=1, distance=(4, 5)).write(tmp_path, preview_only=True)
    assert digests(tmp_path).keys() == {"dataset.json", "preview.jpg", "summary.txt"}
    assert "pixels across" in result["warnings"][0]
    at_preview = []
    dataset().write(tmp_path, on_preview=lambda _: at_preview.extend(digests(tmp_path)))
    assert len(at_preview) == 3 and digests(tmp_path) == digests(original)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--shard 4/4", "i from 0 to n - 1"),
        ("--formats voc", "choose from: yolo"),
        ("--images 0", "images must be"),
        ("--units mm", "give --mesh too"),
        ("--mesh a.stl b.stl c.stl --units mm in", "2 values for 3 meshes"),
        ("--mesh missing.stl --units mm", "missing.stl"),
        ("--symmetry z", "NAME=VALUE"),
        ("--augment nowhere:aug", 'pip install ".[imgaug]"'),
        ("--workers 2 --scheduler tcp://127.0.0.1:1", "give only one"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(flags, words, tmp_path, capsys):
    assert main(["dataset", str(tmp_path / "out"), *flags.split()]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert words in line and not (tmp_path / "out").exists()


def test_a_calibration_that_fails_in_the_corners_is_reported(tmp_path):
    lens = Lens(64, 48, 40, 40, 31.5, 23.5, (-0.2, 0, 0, 0))
    (warning,) = Dataset(camera=lens, images=1, distance=(0.3, 0.4)).write(tmp_path)["warnings"]
    assert "will be black" in warning and warning in (tmp_path / "summary.txt").read_text()


def test_a_flag_that_is_repeated_adds_to_its_list(tmp_path, capsys):
    flags = "--objects cup --images 2 --objects=jug box --preview --formats coco --formats bop"
    assert main(["dataset", str(tmp_path), *flags.split()]) == 0
    manifest = json.loads((tmp_path / "dataset.json").read_text())
    assert [each["name"] for each in manifest["objects"]] == ["cup", "jug", "box"]
    assert manifest["formats"] == ["coco", "bop"]


def test_the_command_takes_a_cad_file(bracket, tmp_path, capsys):
    flags = ["--mesh", str(bracket), "--units", "mm", "--names", "l'équerre", "--images", "5"]
    assert main(["dataset", str(tmp_path), *flags, "--formats", "coco", "--json"]) == 0
    shown = capsys.readouterr()
    assert list(json.loads(shown.out)["objects"]) == ["l'équerre"]
    assert "l'équerre: 160 x 14" in shown.err
