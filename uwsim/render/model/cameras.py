"""MuJoCo's cameras as lenses and poses."""

import math

import mujoco
import numpy as np

from uwsim.cameras.lens import Lens
from uwsim.errors import InputError, check_choice, check_whole

type Camera = str | int | mujoco.MjvCamera
FREE = -1
_OPENGL_TO_OPENCV = np.array([1, -1, -1], np.float32)


def camera_number(model: mujoco.MjModel, camera: Camera) -> int:
    """The id of one of the model's cameras, or `FREE`."""
    if isinstance(camera, mujoco.MjvCamera):
        is_fixed = camera.type == mujoco.mjtCamera.mjCAMERA_FIXED
        return check_whole("fixedcamid", camera.fixedcamid, 0, model.ncam - 1) if is_fixed else FREE
    if not isinstance(camera, str):
        return check_whole("camera", camera, FREE, model.ncam - 1)
    number = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_CAMERA, camera)
    if number < 0:
        check_choice("camera", camera, filter(None, (model.cam(i).name for i in range(model.ncam))))
    return int(number)


def camera_lens(model: mujoco.MjModel, number: int, width: int, height: int) -> Lens:
    projection = model.cam_projection[number] if number != FREE else model.vis.global_.orthographic
    if projection == mujoco.mjtProjection.mjPROJ_ORTHOGRAPHIC:
        raise InputError("an orthographic camera has no path through water; use a perspective one")
    fovy = model.vis.global_.fovy if number == FREE else model.cam_fovy[number]
    focal = np.full(2, height / 2 / math.tan(math.radians(fovy) / 2))
    center = (np.array([width, height]) - 1) / 2
    if number == FREE:
        return Lens(width, height, *focal, *center)
    if model.cam_sensorsize[number].all():
        pixels_per_metre = (width, height) / model.cam_sensorsize[number]
        focal = model.cam_intrinsic[number, :2] * pixels_per_metre
        center -= model.cam_intrinsic[number, 2:] * pixels_per_metre
    fisheye = bool(projection == mujoco.mjtProjection.mjPROJ_FISHEYE)
    distortion = model.cam_distortion[number, : 4 if fisheye else 8]
    return Lens(width, height, focal[0], focal[1], center[0], center[1], tuple(distortion), fisheye)


def camera_pose(
    model: mujoco.MjModel, data: mujoco.MjData, camera: Camera, number: int
) -> tuple[np.ndarray, np.ndarray]:
    """Position, and the rotation from OpenCV's camera axes to the world."""
    if number != FREE:
        return data.cam_xpos[number], data.cam_xmat[number].reshape(3, 3) * _OPENGL_TO_OPENCV
    if not isinstance(camera, mujoco.MjvCamera):
        camera = mujoco.MjvCamera()
        mujoco.mjv_defaultFreeCamera(model, camera)
    if camera.type == mujoco.mjtCamera.mjCAMERA_TRACKING:
        camera.lookat = data.subtree_com[
            check_whole("trackbodyid", camera.trackbodyid, 0, model.nbody - 1)
        ]
    position, forward, up, right = np.zeros((4, 3))
    mujoco.mjv_cameraFrame(position, forward, up, right, data, camera)
    return position, np.c_[right, -up, forward]
