import json

import gymnasium as gym
import numpy as np
import pytest
from PIL import Image

import uwsim
from uwsim.envs.labelling import RecordLabels, RecordVectorLabels

SIZE = 96, 128


def bop(scene, name):
    return json.loads((scene / f"scene_{name}.json").read_text())


def test_the_labels_are_those_of_the_envs_own_camera(tmp_path):
    instant = {"rov": {"sensor_latency": 0}, "randomize": False}
    env = gym.make("uwsim/ROVGrasp-v0", obs_mode="rgbd", image_size=SIZE, **instant)
    with RecordLabels(env, tmp_path, camera="front", image_size=SIZE, image_format="png") as env:
        observations = [env.reset(seed=3)[0], *(env.step(np.full(6, 0.1))[0] for _ in range(3))]
    scene, count = tmp_path / "bop/train/000000", 0
    for number, seen in enumerate(observations):
        picture = np.array(Image.open(scene / f"rgb/{number:06d}.png"))
        assert np.abs(picture.astype(int) - seen["front_rgb"]).mean() < 0.1
        masks = [np.array(Image.open(f)) > 0 for f in scene.glob(f"mask_visib/{number:06d}_*")]
        assert np.array_equal(sum(masks), np.isin(seen["front_mask"], (1, 2, 3)))
        count += len(masks)
    assert count >= 4
    coco = json.loads((tmp_path / "coco/annotations/instances_train.json").read_text())
    assert [each["name"] for each in coco["categories"]] == ["rock", "seagrass", "duck"]


@pytest.mark.parametrize("task", ["BravoGrasp", "BravoHotstab", "UVMSGrasp"])
def test_it_labels_any_task_with_objects_and_leaves_its_episodes_alone(task, tmp_path):
    plain, env = (gym.make(f"uwsim/{task}-v0", obs_mode="state") for _ in range(2))
    env = RecordLabels(env, tmp_path, formats="yolo", image_size=SIZE, every=2)
    assert np.array_equal(env.reset(seed=1)[0], plain.reset(seed=1)[0])
    action = np.full(env.action_space.shape, 0.1)
    for _ in range(4):
        assert np.array_equal(env.step(action)[0], plain.step(action)[0])
    env.close()
    totals = json.loads((tmp_path / "totals.json").read_text())
    assert totals["images"] == 3 and totals["objects"]


def test_each_episode_of_a_batch_is_a_scene(tmp_path):
    envs = gym.make_vec("uwsim/BravoGrasp-v0", 3, obs_mode="state", max_episode_steps=2)
    envs = RecordVectorLabels(envs, tmp_path, image_size=SIZE)
    envs.reset(seed=0)
    for _ in range(4):
        envs.step(np.zeros(envs.action_space.shape))
    envs.close()
    scenes = sorted(tmp_path.glob("bop/*/0*"), key=lambda path: path.name)
    steps = [[each["step"] for each in bop(scene, "conditions").values()] for scene in scenes]
    assert steps == [[0, 1, 2]] * 3 + [[0, 1]] * 3
    assert {scene.parent.name for scene in scenes} == {"train", "val", "test"}


def test_a_task_with_no_objects_and_a_foreign_env_are_refused(tmp_path):
    with pytest.raises(uwsim.InputError, match="no objects"):
        RecordLabels(gym.make("uwsim/ROVHover-v0"), tmp_path)
    with pytest.raises(uwsim.InputError, match="simulated uwsim env"):
        RecordLabels(gym.make("CartPole-v1"), tmp_path)
    assert not list(tmp_path.iterdir())
