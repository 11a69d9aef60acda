import gymnasium as gym
import numpy as np
import pytest
import trimesh

import uwsim
from uwsim.agents import load_policy
from uwsim.benchmarks.success import successes
from uwsim.scene.resting import at_rest


def mesh_from(shape, folder, **settings):
    shape.export(folder / "part.stl")
    return uwsim.load_mesh(folder / "part.stl", units="m", **settings)


@pytest.mark.parametrize("objects", [("rock", "seagrass", "duck"), ("pitcher", "can", "drill")])
def test_the_expert_fetches_the_object(objects):
    assert successes("expert", 40, 5000, objects=objects) >= 38


@pytest.mark.parametrize("policy", ["random", "zero"])
def test_chance_does_not(policy):
    assert successes(policy, 30, 5000) == 0


@pytest.mark.parametrize(
    "shape",
    [
        trimesh.creation.box((0.22, 0.05, 0.03)),
        trimesh.creation.cylinder(0.03, 0.1),
        trimesh.creation.box((0.012, 0.1, 0.15)),
    ],
    ids=["bar", "cylinder", "plate on edge"],
)
def test_the_expert_fetches_a_users_mesh(shape, tmp_path):
    assert successes("expert", 10, 0, objects=[mesh_from(shape, tmp_path)]) >= 9


def test_a_mesh_stays_as_modelled_if_it_can_stand_and_otherwise_lies_down(tmp_path):
    squat = at_rest(mesh_from(trimesh.creation.cylinder(0.03, 0.1), tmp_path), 998)
    slim = at_rest(mesh_from(trimesh.creation.box((0.01, 0.1, 0.15)), tmp_path), 998)
    assert squat.extents[2] == pytest.approx(0.1)
    assert slim.extents[2] == pytest.approx(0.01)
    env = gym.make("uwsim/ROVGrasp-v0", obs_mode="state", objects=[squat, slim], randomize=False)
    env.reset(seed=0)
    poses = env.unwrapped.task.referee.objects.pose
    start = poses.copy()
    for _ in range(100):
        env.step(np.zeros(6))
    assert poses[..., :2] == pytest.approx(start[..., :2], abs=1e-3)


@pytest.mark.parametrize(
    ("sides", "settings", "words"),
    [((0.1,) * 3, {"density": 500}, "float"), ((1.5, 1, 0.1), {}, "too large")],
)
def test_an_unsuitable_mesh_is_refused(sides, settings, words, tmp_path):
    with pytest.raises(uwsim.InputError, match=words):
        gym.make(
            "uwsim/ROVGrasp-v0",
            objects=[mesh_from(trimesh.creation.box(sides), tmp_path, **settings)],
        )


def test_the_expert_refuses_an_env_whose_truth_it_cannot_read():
    with pytest.raises(uwsim.InputError, match="simulator's truth"):
        load_policy("expert", gym.make("CartPole-v1"))
    with pytest.raises(uwsim.InputError, match="did you mean 'expert'"):
        load_policy("exprt", None)
