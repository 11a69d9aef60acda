"""`uwsim calibrate board` and `camera`, on photos made by warping the printed board."""

import json
import re
import shutil

import cv2
import numpy as np
import pytest
from PIL import Image

from uwsim.cameras.board import Board
from uwsim.cli.main import main
from uwsim.io.video import write_video
from uwsim.site import load_site

FOCAL, WIDTH, HEIGHT = 500, 640, 480
LAB = "# Ours\ncameras:\n  scene: {is_pose_calibrated: true}\n"
LAB += "hardware:\n  tracking:\n    cameras:\n      north: {source: 0}\n"


def photograph(board, seed, tilt=0.6):
    """Drawn at twice the size and reduced, so that edges fall between pixels."""
    random, pattern = np.random.default_rng(seed), np.kron(board.pattern(), np.ones((4, 4), "u1"))
    turn = cv2.Rodrigues(random.uniform(-1, 1, 3) * (tilt, tilt, 0.5))[0]
    center = random.uniform((-0.1, -0.07, 0.4), (0.1, 0.07, 0.5))
    step = board.size[0] / pattern.shape[1]
    origin = center - turn[:, :2] @ (board.size - step) / 2
    matrix = [(2 * FOCAL, 0, WIDTH - 0.5), (0, 2 * FOCAL, HEIGHT - 0.5), (0, 0, 1)]
    warp = matrix @ np.c_[turn[:, :2] * step, origin]
    large = cv2.warpPerspective(pattern, warp, (2 * WIDTH, 2 * HEIGHT), borderValue=255)
    return cv2.resize(large, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)


def save(folder, pictures):
    folder.mkdir(exist_ok=True)
    for index, picture in enumerate(pictures):
        Image.fromarray(picture).save(folder / f"{index}.png")
    return folder


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return save(tmp_path_factory.mktemp("photos"), [photograph(Board(), n) for n in range(10)])


@pytest.fixture
def lab(tmp_path):
    (tmp_path / "lab.yaml").write_text(LAB)
    return tmp_path / "lab.yaml"


def calibrate(lab, name, images, options="--medium water"):
    return main(["calibrate", "camera", name, str(images), "--site", str(lab), *options.split()])


def test_the_printed_board_has_its_true_size(tmp_path, capsys):
    for name in ("board.png", "board.pdf"):
        assert main(["calibrate", "board", str(tmp_path / name), "--square-mm", "50"]) == 0
    assert "A3 at 100%" in capsys.readouterr().out
    image = Image.open(tmp_path / "board.png")
    corners = Board().find(np.array(image.convert("L"))) * 25.4 / image.info["dpi"][0]
    assert corners[-1] - corners[0] == pytest.approx((250, 150), abs=0.05)
    box = re.search(rb"MediaBox \[ 0 0 (\S+) (\S+)", (tmp_path / "board.pdf").read_bytes())
    assert [float(side) * 25.4 / 72 for side in box.groups()] == pytest.approx((420, 297))


def test_photos_as_users_bring_them(photos, lab, tmp_path, capsys):
    folder = shutil.copytree(photos, tmp_path / "mes photos [1]")
    exif = Image.Exif()
    exif[0x0112] = 6  # Taken with the camera on its side.
    Image.fromarray(photograph(Board(), 20)).save(folder / "côté %d.JPG", exif=exif, quality=95)
    Image.fromarray(photograph(Board(), 21).astype("u2") * 257).save(folder / "deep.tiff")
    Image.fromarray(photograph(Board(), 22)).resize((800, 600)).save(folder / "large.png")
    Image.new("L", (WIDTH, HEIGHT)).save(folder / "dark.png")
    shutil.copy(folder / "0.png", folder / "copy.png")
    for name, content in {"empty.jpg": b"", "notes.txt": b"hi", "cut.mp4": b"\0" * 99}.items():
        (folder / name).write_bytes(content)
    assert calibrate(lab, "scene", folder, "--medium air --port flat --json") == 0
    result = json.loads(capsys.readouterr().out)
    assert result["views"] == 12
    assert result["left_out"] == {
        "unreadable": ["cut.mp4", "empty.jpg", "notes.txt"],
        "no board": ["dark.png"],
        "800 x 600 and not 640 x 480": ["large.png"],
        "like another": ["copy.png"],
    }
    mount = load_site(lab).cameras.scene
    lens = mount.lens
    assert (lens.fx, lens.cx, lens.cy) == pytest.approx((FOCAL, 319.5, 239.5), abs=1.5)
    assert (lens.port_index, mount.lens_calibration) == (1.333, "air-flat")
    assert not mount.is_pose_calibrated and lab.read_text().startswith("# Ours")
    assert Image.open(tmp_path / "scene-lens.png").width > 1000


def test_a_video_of_a_chessboard_calibrates_a_tracking_camera(lab, tmp_path, capsys):
    frames = [np.dstack([photograph(Board(8, 5, has_markers=False), n)] * 3) for n in range(10)]
    write_video(tmp_path / "clip.mp4", frames, 10)
    options = "--medium air --port none --chessboard --squares 8 5 --model pinhole"
    assert calibrate(lab, "north", tmp_path / "clip.mp4", options) == 0
    assert "Wrote the lens of north" in capsys.readouterr().out
    camera = load_site(lab).hardware.tracking.cameras["north"]
    assert (camera.source, camera.lens.port_index) == (0, 1)
    assert camera.lens.fx == pytest.approx(FOCAL, rel=0.005)


def test_an_unsafe_fit_is_not_written(lab, tmp_path, capsys):
    folder = save(tmp_path / "flat", [photograph(Board(), n, tilt=0) for n in range(8)])
    assert calibrate(lab, "front", folder) == 1
    assert "Unsafe: " in capsys.readouterr().out and lab.read_text() == LAB


@pytest.mark.parametrize(
    ("name", "images", "options", "message"),
    [
        ("scene", ".", "", "--medium water or --medium air"),
        ("scene", ".", "--medium air", "--port flat or --port dome"),
        ("scene", ".", "--medium air --port none", "has a port"),
        ("nort", ".", "--medium water", "did you mean 'north'"),
        ("top", "missing", "--medium water", "no file or folder"),
        ("top", "0.png", "--medium water", "at least 6"),
        ("top", "0.png", "--medium water --chessboard --squares 9 6", "counts squares"),
        ("top", ".", "--medium water --square-mm 0.036", "--square-mm must be between"),
    ],
)
def test_mistakes_get_one_line(photos, lab, capsys, name, images, options, message):
    assert calibrate(lab, name, photos / images, options) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line and lab.read_text() == LAB
