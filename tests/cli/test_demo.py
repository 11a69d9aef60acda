import json

import av
import numpy as np
import pytest
import trimesh

from uwsim.cli.main import main


@pytest.fixture
def part(tmp_path):
    trimesh.creation.box((70, 40, 50)).export(tmp_path / "my part.stl")
    return str(tmp_path / "my part.stl")


def test_the_demo_films_a_users_mesh(part, tmp_path, capsys):
    out = tmp_path / "démo 1.mp4"
    assert main(["demo", "--mesh", part, "--units", "mm", "--out", str(out), "--json"]) == 0
    printed = capsys.readouterr()
    result = json.loads(printed.out)
    assert (result["success"], result["object"]) == (True, "my part")
    assert "70 x 40 x 50 mm" in printed.err
    with av.open(str(out)) as video:
        frames = [frame.to_ndarray(format="rgb24")[::8, ::8] for frame in video.decode(video=0)]
    assert len(frames) == result["frames"] > 150
    red, _, blue = np.mean(frames, axis=(0, 1, 2))
    assert blue > red + 20
    assert np.abs(frames[0] - frames[-1].astype(int)).mean() > 5
    assert sorted(path.name for path in tmp_path.iterdir()) == [out.name, "my part.stl"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--mesh", "PART"], "70 x 40 x 50 mm"),
        (["--mesh", "PART", "--units", "cm"], "140 mm claw"),
        (["--mesh", "PART", "--units", "mm", "--density", "500"], "float"),
        (["--mesh", "missing.stl", "--units", "mm"], "missing.stl"),
        (["--units", "mm"], "--mesh"),
        (["--water", "mud"], "choose from"),
        (["--seed", "-1"], "seed"),
        (["--out", "no/such/demo.mp4"], "no folder"),
        (["--out", "demo.txt"], ".mp4"),
    ],
)
def test_a_mistake_gives_one_line_and_status_2(
    arguments, words, part, capsys, monkeypatch, tmp_path
):
    monkeypatch.chdir(tmp_path)
    assert main(["demo", *(part if each == "PART" else each for each in arguments)]) == 2
    (line,) = [line for line in capsys.readouterr().err.splitlines() if line.startswith("uwsim: ")]
    assert words in line
    assert not list(tmp_path.glob("*.mp4"))
