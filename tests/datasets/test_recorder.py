import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from uwsim import Dataset, InputError, read_bop
from uwsim.datasets.recorder import Recorder

PROGRAM = """
import os, sys, uwsim
from uwsim.datasets.recorder import Recorder

data = uwsim.Dataset(image_size=(48, 64))
recorder = Recorder(sys.argv[1], data.studio, data.models)
recorder.add_scene([data.view(0), data.view(1)])
recorder.add(data.view(10))
"""


def pictures(out):
    return [len(list(out.glob(f"{each}/*.jpg"))) for each in ("yolo/*/*", "coco/*", "bop/*/*/rgb")]


def test_a_program_that_forgets_to_close_leaves_a_whole_set(tmp_path):
    subprocess.run([sys.executable, "-c", PROGRAM, tmp_path], check=True)
    assert json.loads((tmp_path / "totals.json").read_text())["splits"] == {"train": 2, "val": 1}
    assert pictures(tmp_path) == [3, 3, 3]


def test_after_a_crash_the_ended_scenes_are_kept_and_more_can_be_added(tmp_path):
    subprocess.run([sys.executable, "-c", PROGRAM + "os._exit(0)", tmp_path], check=True)
    data = Dataset(image_size=(48, 64))
    with pytest.raises(InputError, match="append=True"):
        Recorder(tmp_path, data.studio, data.models)
    assert Recorder(tmp_path, data.studio, data.models, append=True).close()["images"] == 2
    assert pictures(tmp_path) == [2, 2, 2]
    with Recorder(tmp_path, data.studio, data.models, append=True) as recorder:
        recorder.add_scene(map(data.view, range(20, 23)))
    coco = json.loads((tmp_path / "coco/annotations/instances_val.json").read_text())
    assert len(coco["images"]) == 3 and pictures(tmp_path) == [5, 5, 5]


def test_a_view_of_another_sets_objects_is_refused(tmp_path):
    data, other = Dataset("cup", image_size=48), Dataset("jug", image_size=48, empty=0)
    with Recorder(tmp_path, data.studio, data.models) as recorder:
        with pytest.raises(InputError, match="not one of this set's"):
            recorder.add(other.view(0))
        recorder.add(data.view(0))
    assert pictures(tmp_path) == [1, 1, 1]


def test_an_interrupted_picture_leaves_the_rest_of_its_scene(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    data = Dataset(image_size=48, empty=0)
    with pytest.raises(KeyboardInterrupt), Recorder(tmp_path, data.studio, data.models) as recorder:
        recorder.add(data.view(0))
        recorder.add(data.view(1))
        monkeypatch.setattr(Path, "hardlink_to", interrupt)
        recorder.add(data.view(2))
    assert pictures(tmp_path) == [2, 2, 2] and len(read_bop(tmp_path / "bop")) == 2
    assert len(list(tmp_path.glob("yolo/labels/train/*"))) == 2


def test_no_recorder_harms_what_is_there(tmp_path, digests):
    data = Dataset(image_size=48)
    with Recorder(tmp_path, data.studio, data.models) as recorder:
        with pytest.raises(InputError, match="another recorder"):
            Recorder(tmp_path, data.studio, data.models, append=True)
        recorder.add(data.view(0))
    (tmp_path / "yolo/202701_081200.pt").write_text("weights")
    before = digests(tmp_path)
    Recorder(tmp_path, data.studio, data.models, append=True).close()
    assert digests(tmp_path) == before

    shutil.rmtree(tmp_path / ".records")  # As `cp -r set/* copy` leaves it.
    for append in (False, True):
        with pytest.raises(InputError, match="holds a set"):
            Recorder(tmp_path, data.studio, data.models, append=append)
    assert pictures(tmp_path) == [1, 1, 1]
