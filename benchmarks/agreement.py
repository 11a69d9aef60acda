"""Ids and depth in air, against mujoco.Renderer's."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gymnasium
import mujoco
import numpy as np

import uwsim
from uwsim.benchmarks.scenes import scene_model
from uwsim.benchmarks.stock import three_pictures
from uwsim.scene.pool import make_pool
from uwsim.scene.seabed import make_seabed

GYMNASIUM_MODELS = sorted(Path(gymnasium.__file__).parent.glob("envs/mujoco/assets/*.xml"))


def compare(model: mujoco.MjModel, height: int = 240, width: int = 320) -> dict[str, float]:
    """The worst over the model's cameras and its free one, after it has moved a little."""
    model.vis.quality.offsamples = 0
    model.site_rgba[:, 3] = model.tendon_rgba[:, 3] = 0  # They are no geoms.
    data = mujoco.MjData(model)
    mujoco.mj_step(model, data, 20)
    mujoco.mj_forward(model, data)
    ours, same_id, near, errors = uwsim.Renderer(model, height, width, water="air"), [], [], []
    with mujoco.Renderer(model, height, width) as stock:
        for camera in range(-1, model.ncam):
            frame, (_, depth, ids) = ours.render(data, camera), three_pictures(stock, data, camera)
            agree = frame.segmentation == ids
            error = np.abs(frame.depth - depth)[agree & (ids >= 0)]
            same_id.append(agree.mean())
            if error.size:
                near.append((error < 1e-3).mean())
                errors.append(np.percentile(error, 99))
    return {
        "ids equal %": 100 * min(same_id),
        "depth within 1 mm %": 100 * min(near),
        "99th percentile mm": 1000 * float(max(errors)),
    }


def agreement() -> list[dict[str, Any]]:
    return [{"model": name} | compare(model) for name, model in _models()]


def _models() -> Iterator[tuple[str, mujoco.MjModel]]:
    yield "pool", scene_model(make_pool())
    yield "seabed", scene_model(make_seabed())
    for path in GYMNASIUM_MODELS:
        yield path.stem, mujoco.MjModel.from_xml_path(str(path))
