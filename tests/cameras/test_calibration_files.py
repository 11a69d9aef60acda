import dataclasses
import gzip
import json
import pickle

import cv2
import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from uwsim.cameras.calibration_files import read_lens
from uwsim.cameras.calibration_files.syntax import MAX_TEXT_BYTES
from uwsim.cameras.lens import Lens
from uwsim.errors import InputError

K = np.array([[610.5, 0, 331.25], [0, 605.75, 236.5], [0, 0, 1]])
FLAT = K.ravel().tolist()
D = np.array([-0.28, 0.09, 1e-05, -0.0004, -0.012])
RATIONAL = np.r_[D, 0.05, -0.01, 0.002]
PRISM = np.r_[RATIONAL, 0.001, -0.0002, 0.0005, 0.0001]
FISHEYE = np.array([-0.03, 0.012, -0.004, 0.0007])
SIZE = {"image_width": 640, "image_height": 480}
DUMP = {"camera_matrix": K.tolist(), "dist_coeff": [D.tolist()]}
BOP = {"fx": 610.5, "fy": 605.75, "cx": 331.25, "cy": 236.5, "width": 640, "height": 480}
POINTS = np.random.default_rng(0).uniform((-0.5, -0.4, 1), (0.5, 0.4, 2), (50, 1, 3))

OLD_OPENCV_YAML = """%YAML:1.0
calibration_Time: "08/19/11 20:44:38 \\'x\\'"
image_Width: 640
image_Height: 480
board_Width: 9
# flags: +fix_aspectRatio
corners: [ { x:167, y:49 } ]
Camera_Matrix: !!opencv-matrix
   rows: 3
   cols: 3
   dt: d
   data: [ 6.1050000000000000e+002, 0., 3.3125000000000000e+002, 0.,
       6.0575000000000000e+002, 2.3650000000000000e+002, 0., 0., 1. ]
Distortion_Coefficients: !!opencv-matrix
   rows: 5
   cols: 1
   dt: d
   data:[ -2.8e-001, 9e-002, 1e-05, -4e-004, -1.2e-002 ]
Avg_Reprojection_Error: .Nan
"""
INTERACTIVE_XML = """<?xml version="1.0"?>
<opencv_storage>
<calibrationDate>"Fri Jan  8 12:00:00 2027"</calibrationDate>
<cameraResolution>
  640 480</cameraResolution>
<cameraMatrix type_id="opencv-matrix"><rows>3</rows><cols>3</cols><dt>d</dt>
  <data>610.5 0. 331.25 0. 605.75 236.5 0. 0. 1.</data></cameraMatrix>
<cameraMatrix_std_dev type_id="opencv-matrix"><rows>4</rows><cols>1</cols><dt>d</dt>
  <data>1. 1. 2. 2.</data></cameraMatrix_std_dev>
<dist_coeffs type_id="opencv-matrix"><rows>1</rows><cols>5</cols><dt>d</dt>
  <data>-0.28 0.09 1e-05 -0.0004 -0.012</data></dist_coeffs>
<dist_coeffs_std_dev type_id="opencv-matrix"><rows>5</rows><cols>1</cols><dt>d</dt>
  <data>0.1 0.1 0. 0. 0.1</data></dist_coeffs_std_dev>
</opencv_storage>
"""


def ros_yaml(model="plumb_bob", distortion=D):
    return f"""image_width: 640
image_height: 480
camera_name: narrow_stereo
camera_matrix:
  rows: 3
  cols: 3
  data: {FLAT}
distortion_model: {model}
distortion_coefficients:
  rows: 1
  cols: {len(distortion)}
  data: {distortion.tolist()}
projection_matrix:
  rows: 3
  cols: 4
  data: [500., 0., 320., 0., 0., 500., 240., 0., 0., 0., 1., 0.]
"""


def ost_txt(distortion=D, matrix=K):
    rows = "\n".join(" ".join(f"{x:8f}" for x in row) for row in matrix)
    return (
        "# oST version 5.0 parameters\n\n\n[image]\n\nwidth\n640\n; pixels\nheight\n480\n\n"
        f"[narrow_stereo]\n\ncamera matrix\n{rows}\n\n"
        f"distortion\n{' '.join(f'{x:8f}' for x in distortion)}\n\n"
        "rectification\n1 0 0\n0 1 0\n0 0 1\n\nprojection\n500 0 320 0\n0 500 240 0\n0 0 1 0\n"
    )


def echo(ros=2, second=0, **changes):
    arrays = {"d": D.tolist(), "k": FLAT, "r": np.eye(3).ravel().tolist(), "p": [0.0] * 12}
    message = {
        "header": {"stamp": {"sec": second}, "frame_id": "camera"},
        "height": 480,
        "width": 640,
        "distortion_model": "plumb_bob",
        **{key.upper() if ros == 1 else key: value for key, value in arrays.items()},
        "binning_x": 0,
        "binning_y": 0,
        "roi": {"x_offset": 0, "y_offset": 0, "height": 0, "width": 0, "do_rectify": False},
    }
    style = None if ros == 1 else False
    return yaml.safe_dump(message | changes, sort_keys=False, default_flow_style=style) + "---\n"


def kalibr(name="cam0", **changes):
    camera = {
        "camera_model": "pinhole",
        "distortion_coeffs": D[:4].tolist(),
        "distortion_model": "radtan",
        "intrinsics": [610.5, 605.75, 331.25, 236.5],
        "resolution": [640, 480],
        "T_cam_imu": np.eye(4).tolist(),
    }
    return yaml.safe_dump({name: camera | changes})


def file_storage(suffix, **values):
    storage = cv2.FileStorage(suffix, cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    storage.write("calibration_time", "Fri 'Jan' 8 12:00:00")
    storage.writeComment("flags: +fix_k4")
    storage.write("avg_reprojection_error", float("nan"))
    for key, value in values.items():
        storage.write(key, value)
    return storage.releaseAndGetString()


def saved(folder, content, name="camera"):
    text = json.dumps(content) if isinstance(content, dict) else content
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return folder / name


def assert_projects_like_opencv(lens, distortion=D, fisheye=False):
    project = cv2.fisheye.projectPoints if fisheye else cv2.projectPoints
    pixels, _ = project(POINTS, np.zeros(3), np.zeros(3), K, np.array(distortion, float))
    assert (lens.width, lens.height) == (640, 480)
    np.testing.assert_allclose(lens.project(POINTS), pixels.reshape(POINTS[..., :2].shape), 1e-9)


def refusal(path, size=None):
    with pytest.raises(InputError) as caught:
        read_lens(path, size)
    message = str(caught.value)
    assert message.startswith(f"{path}: ") and "\n" not in message and len(message) < 500
    return message.removeprefix(f"{path}: ")


@pytest.mark.parametrize("suffix", [".yml", ".xml", ".json"])
@pytest.mark.parametrize(
    ("distortion", "fisheye"),
    [
        (D[None], False),
        (D[:4], False),
        (RATIONAL[:, None], False),
        (np.r_[PRISM, 0, 0][None], False),
        (FISHEYE[:, None], True),
    ],
)
def test_what_file_storage_writes(tmp_path, suffix, distortion, fisheye):
    values = {"camera_matrix": K, "distortion_coefficients": distortion}
    text = file_storage(suffix, **SIZE, board_width=9, fisheye_model=fisheye, **values)
    assert_projects_like_opencv(read_lens(saved(tmp_path, text)), distortion, fisheye)


LOST = "A message was lost!!!\n\ttotal count change:1\n\ttotal count: 1---\n"
PINHOLE_MODEL = {
    "projection_model_type": "PinholePlane",
    "projection_params": [610.5, 605.75, 331.25, 236.5],
}
NAMED = dict(zip(("k1", "k2", "p1", "p2", "k3"), D, strict=True))
FILES = {
    "opencv 2": (OLD_OPENCV_YAML, D),
    "interactive": (INTERACTIVE_XML, D),
    "python json": (json.dumps(DUMP | SIZE), D),
    "python yaml": (yaml.dump(DUMP | {"image_size": (640, 480)}), D),
    "nested": (json.dumps(SIZE | {"calibration": DUMP}), D),
    "one of a pair": (file_storage(".yml", **SIZE, M1=K, D1=D, P1=np.eye(3, 4)), D),
    "twins": (file_storage(".xml", **SIZE, K1=K, D1=D, K2=K, D2=D), D),
    "plumb_bob": (ros_yaml(), D),
    "rational": (ros_yaml("rational_polynomial", RATIONAL), RATIONAL),
    "equidistant": (ros_yaml("equidistant", FISHEYE), FISHEYE, True),
    "padded equidistant": (ros_yaml("equidistant", np.r_[FISHEYE, 0]), FISHEYE, True),
    "pasted": (ros_yaml().replace(": ", ":\xa0"), D),
    "ost.txt": (ost_txt(), D),
    "ros 1 echo": (echo(1) + echo(1, second=1), D),
    "ros 2 echo": (LOST + echo(2) + echo(2, second=1), D),
    "simulated echo": (echo(distortion_model="", d=[]), [0] * 4),
    "radtan": (kalibr(), D[:4]),
    "kalibr fisheye": (
        kalibr(distortion_model="equidistant", distortion_coeffs=FISHEYE.tolist()),
        FISHEYE,
        True,
    ),
    "bop": (json.dumps(BOP | {"depth_scale": 0.1}), [0] * 4),
    "cam_model": (json.dumps({"0": {"cam_model": SIZE | PINHOLE_MODEL}}), [0] * 4),
    "named coefficients": (json.dumps(BOP | NAMED), D),
    "named fisheye": (
        json.dumps(BOP | {"fisheye": True, "p1": 0} | {f"k{i + 1}": FISHEYE[i] for i in range(4)}),
        FISHEYE,
        True,
    ),
    "grouped": (json.dumps({"intrinsics": BOP, "distortion": NAMED}), D),
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("on_windows", [False, True])
def test_each_tools_file(tmp_path, name, on_windows):
    text, *model = FILES[name]
    path = saved(tmp_path, "\ufeff" + text.replace("\n", "\r\n") if on_windows else text)
    assert_projects_like_opencv(read_lens(path, size=(100, 100)), *model)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_an_npz_is_read_without_its_pickles(tmp_path, save):
    class Tell:
        def __reduce__(self):
            return (tmp_path / "unpickled").touch, ()

    path, pickled = tmp_path / "B.npz", np.array([Tell()])
    save(path, mtx=K, dist=D[None], rvecs=pickled, newcameramtx=2 * K, roi=(3, 4, 600, 400))
    assert_projects_like_opencv(read_lens(path, (480, 640)))
    assert "cut short" in refusal(saved(tmp_path, path.read_bytes()[:-40]))
    save(path, mtx=K, dist=pickled)
    assert "dist is not a short list" in refusal(path, (480, 640))
    assert not (tmp_path / "unpickled").exists()


def test_a_size_is_asked_for_and_must_suit_the_principal_point(tmp_path):
    path = saved(tmp_path, DUMP)
    assert "give the image size" in refusal(path)
    assert_projects_like_opencv(read_lens(path, (480, 640)))
    for size in (640, 480), (720, 1280), (240, 320), (224, 224):
        assert "far from the middle" in refusal(path, size)


def test_ros_windows_and_then_bins(tmp_path):
    roi = {"x_offset": 100, "y_offset": 40, "width": 401, "height": 300}
    lens = read_lens(saved(tmp_path, echo(binning_x=2, binning_y=4, roi=roi)))
    whole, _ = cv2.projectPoints(POINTS, np.zeros(3), np.zeros(3), K, D)
    first_bins_center = 100.5, 41.5
    assert (lens.width, lens.height) == (200, 75)
    np.testing.assert_allclose(lens.project(POINTS), (whole - first_bins_center) / (2, 4))


@pytest.mark.parametrize("sensor", ["", "_cam1"])
def test_a_bop_scene_takes_its_size_from_a_picture_then_the_set_then_the_user(tmp_path, sensor):
    images = {str(i): {"cam_K": FLAT, "cam_t_w2c": [0, 0, i]} for i in range(3)}
    path = saved(tmp_path, images, f"set/test/000001/scene_camera{sensor}.json")
    assert "give the image size" in refusal(path)
    assert read_lens(path, (480, 650)).width == 650
    saved(tmp_path, BOP | {"width": 660}, f"set/camera{sensor}.json")
    assert read_lens(path, (480, 650)).width == 660
    (path.parent / f"rgb{sensor}").mkdir()
    Image.new("RGB", (640, 480)).save(path.parent / f"rgb{sensor}/000000.jpg")
    assert_projects_like_opencv(read_lens(path, (480, 650)), [0] * 4)


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(st.floats(-900, 900), st.sampled_from([0, 4, 5, 8, 12]), st.booleans(), st.floats(1, 2))
def test_our_own_lens_comes_back_exactly(tmp_path_factory, cx, count, fisheye, port_index):
    distortion = PRISM[: min(count, 4) if fisheye else count]
    lens = Lens(640, 480, 610.5, 605.75, cx, 236.5, distortion, fisheye, port_index)
    fields, folder = dataclasses.asdict(lens), tmp_path_factory.mktemp("own")
    manifest = {"format": 1, "uwsim": "0.1.0", "objects": ["🐟"], "camera": fields, "other": BOP}
    assert read_lens(saved(folder, manifest)) == lens
    assert read_lens(saved(folder, yaml.safe_dump(fields))) == lens


def aliases(inner):
    levels = (f"a{i + 1}: &a{i + 1} [{', '.join([f'*a{i}'] * 9)}]\n" for i in range(30))
    return f"a0: &a0 {inner}\n" + "".join(levels)


OTHER_K = (K * [[1.1], [1], [1]]).tolist()
REFUSED = [
    (file_storage(".yml", **SIZE, M1=K, D1=D, M2=K, D2=D / 2), "different cameras (M1; M2)"),
    (kalibr() + kalibr("cam1", resolution=[752, 480]), "different cameras (cam0"),
    (ost_txt() + ost_txt(matrix=OTHER_K), "different cameras"),
    (echo() + echo(k=OTHER_K), "different cameras"),
    ({"1": {"cam_K": FLAT}, "2": {"cam_K": OTHER_K}}, "give the set's camera.json"),
    (ros_yaml() + ros_yaml(), "must be given once"),
    (ros_yaml() + "image_width: 800\n", "image_width is given twice"),
    (echo(k=[0.0] * 9, d=[], width=0, height=0), "not calibrated"),
    (echo(roi={"x_offset": 400, "width": 400, "height": 100}), "roi reaches outside"),
    (echo(width=320, height=200), "outside an image 320 wide"),
    (echo(width=640.5), "whole number"),
    (kalibr(resolution=[480, 640]), "has the height first"),
    (kalibr(camera_model="ds", intrinsics=[0.1] * 6), "camera_model 'ds'"),
    (kalibr(distortion_model="fov"), "distortion_model 'fov'"),
    ({"cam_model": PINHOLE_MODEL | {"projection_model_type": "FISHEYE624"}}, "'FISHEYE624'"),
    (DUMP | SIZE | {"xi": 1.2}, "omnidirectional"),
    (ros_yaml("equidistant"), "a fisheye takes 4"),
    (ros_yaml(distortion=D[:3]), "3 distortion coefficients"),
    (ros_yaml(distortion=np.r_[PRISM, 0.01, 0]), "tilted"),
    (ost_txt(FISHEYE), "give ost.yaml"),
    (DUMP | SIZE | {"camera_matrix": K.T.tolist()}, "transposed"),
    (DUMP | SIZE | {"camera_matrix": (2 * K).tolist()}, "not a camera matrix"),
    (DUMP | SIZE | {"camera_matrix": np.eye(3).tolist()}, "in pixels"),
    (DUMP | SIZE | {"camera_matrix": [610.5, 4, *FLAT[2:]]}, "skew of 4"),
    (DUMP | SIZE | {"dist_coeff": [np.nan] * 5}, "finite number"),
    (DUMP | {"image_width": 640}, "image_width alone"),
    (SIZE | {"K": FLAT, "RadialDistortion": [0.1, 0.2]}, "from RadialDistortion"),
    (BOP | {"distortoin": D.tolist()}, "from distortoin"),
    (BOP | {"port": "flat"}, "port_index"),
    (yaml.safe_dump({"cameras": {"front": {"lens": BOP}}}), "--site FILE"),
    ("place: pool\n", "--camera NAME"),
    (ros_yaml().replace("  rows", "\trows"), r"line 5, '\trows: 3'"),
    ("", "empty"),
    ("hello", "no camera_matrix"),
    (b"\x89PNG\r\n\x1a\n\0\0", "not UTF-8"),
    (pickle.dumps(DUMP), "pickle"),
    (gzip.compress(b"ost", mtime=0), "give ost.yaml"),
    (b" " * (MAX_TEXT_BYTES + 1), "too large"),
    ("[" * 100_000, "nested too deeply"),
    ("<a>" * 5000 + "</a>" * 5000, "nested too deeply"),
    (aliases("[1]"), "no camera_matrix"),
    (aliases("[]") + "camera_matrix: *a30\n", "not a short list"),
    (aliases("[1]") + f"K: {FLAT}\ndistortion_model: *a30\n", "as one word"),
]


@pytest.mark.parametrize(("content", "cause"), REFUSED, ids=[cause for _, cause in REFUSED])
def test_what_could_be_misread_is_refused_with_its_cause(tmp_path, content, cause):
    assert cause in refusal(saved(tmp_path, content))


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    assert "No such file" in refusal(tmp_path / "ost.yaml")
    assert "not a file" in refusal(tmp_path)


@pytest.mark.parametrize(
    "name", ["opencv 2", "interactive", "python json", "equidistant", "ost.txt", "ros 1 echo"]
)
def test_a_file_cut_anywhere_is_refused_or_still_right(tmp_path, name):
    text = echo(1) if name == "ros 1 echo" else FILES[name][0]
    whole, refusals = read_lens(saved(tmp_path, text)), 0
    for end in range(len(text)):
        try:
            assert read_lens(saved(tmp_path, text[:end]), (480, 640)) == whole, text[:end]
        except InputError as error:
            assert "\n" not in str(error)
            refusals += 1
    assert refusals > len(text) / 3
