"""A task with parts of one's own, and what its author gets wrong."""

import pickle

import gymnasium as gym
import mujoco
import numpy as np
import pytest

from uwsim import InputError
from uwsim.envs import kit
from uwsim.envs.simulated import SimulatedVectorEnv
from uwsim.scene.objects import make_object

BOX = make_object("box")


class Post(kit.Part):
    def build(self, spec):
        spec.worldbody.add_geom(
            type=mujoco.mjtGeom.mjGEOM_BOX, pos=(0.3, -0.3, 0.9), size=(0.1,) * 3, rgba=(1, 0, 0, 1)
        )


class PressReferee(kit.SimulatedReferee):
    def build(self):
        self.bench, self.button = kit.Bench(self.site), kit.Fixture("button", BOX)
        self.arm = kit.Bravo(self.site, self.bench.mount)
        self.touches = kit.Contacts(["button"], ["left_jaw", "right_jaw"])
        self.age = self.memory(dtype=int)
        return [self.bench, self.arm, self.button, self.touches]

    def arrange(self, worlds, randoms, options):
        self.arm.place(worlds, self.site.arm.home, opening=0)
        self.world.sim.forward(worlds)
        self.button.place(worlds, self.arm.tool.position[worlds] - (0, 0, 0.12))

    def score(self):
        self.age = self.age + 1
        return kit.Score(self.touches.counts.any(axis=(1, 2)), self.arm.hits_itself)

    def state(self):
        return self.arm.state()


class Press(kit.BravoTask):
    REFEREE = PressReferee
    SITE = {"water": "II"}
    REWARD_WEIGHTS = {"success": 1.0}


def make(referee=(), task=(), obs_mode="sensors", **settings):
    own = {"REFEREE": type("Own", (PressReferee,), dict(referee)), **dict(task)}
    return SimulatedVectorEnv(type("Own", (Press,), own), 3, obs_mode=obs_mode, **settings)


def test_a_fixture_is_seen_and_touched_where_it_is_placed():
    envs = make(obs_mode="rgbd", control="tool")
    assert ((envs.reset(seed=0)[0]["scene_mask"] == 1).sum(axis=(1, 2)) > 30).all()
    down = np.tile([0, 0, -0.5, 0, 0, 0, 0, 0], (3, 1))
    touched_at = [envs.step(down)[2].all() for _ in range(15)].index(True)
    assert 0.01 * touched_at == pytest.approx(0.12 - BOX.extents[2] / 2, abs=0.015)
    assert envs.task.site.pool.depth == 2  # Its base class's.


def test_a_part_without_looks_is_drawn_from_its_geoms():
    with_post = make({"build": lambda self: [*PressReferee.build(self), Post()]}, obs_mode="rgbd")
    before, after = (envs.reset(seed=0)[0] for envs in (make(obs_mode="rgbd"), with_post))
    is_post = after["scene_depth"] < before["scene_depth"] - 0.01
    red, green, _ = after["scene_rgb"][is_post].mean(axis=0)
    assert is_post.sum() > 300
    assert red > green


def test_a_memory_is_cleared_even_if_it_was_assigned_to():
    envs = make(max_episode_steps=4)
    envs.reset(seed=0)
    for _ in range(7):
        envs.step(np.zeros((3, 8)))
    assert envs.task.referee.age.tolist() == [2] * 3


def test_a_vector_env_can_be_pickled():
    envs = gym.make_vec("uwsim/ROVHover-v0", 2, obs_mode="state", control="thrusters")
    assert np.array_equal(pickle.loads(pickle.dumps(envs)).reset(seed=1)[0], envs.reset(seed=1)[0])


GOAL = {"GOAL_SPACES": {"aim": gym.spaces.Box(-1, 1, (1,))}}
NEVER = np.zeros(3, bool)


@pytest.mark.parametrize(
    ("referee", "task", "obs_mode", "words"),
    [
        ({"progress": lambda self: {"near": self.age}}, {}, "state", "lacks .* 'near'"),
        ({}, {"REWARD_WEIGHTS": {"sucess": 1}}, "state", "did you mean 'success'"),
        (
            {"progress": lambda self: {"near": self.age * np.nan}},
            {"REWARD_WEIGHTS": {"near": 1}},
            "state",
            "reward_near is not finite",
        ),
        ({"score": lambda self: kit.Score(False, NEVER)}, {}, "state", r"success must .* \(3,\)"),
        ({"score": lambda self: kit.Score(NEVER, NEVER[:, None])}, {}, "state", "failure must"),
        ({"state": lambda self: self.age}, {}, "state", r"state\(\) must have shape \(3, 1\)"),
        ({"state": lambda self: self.arm.state() * np.nan}, {}, "state", "state is not finite"),
        ({}, GOAL, "sensors", r"keys \[\], but GOAL_SPACES \['aim'\]"),
        ({"goal": lambda self: {"aim": self.age}}, GOAL, "sensors", r"shape \(3, 1\)"),
        ({"goal": lambda self: {"aim": np.full((3, 1), 2.5)}}, GOAL, "sensors", "holds 2.5"),
        ({}, {"SIGNALS": ("joint_position",)}, "sensors", "did you mean 'joint_positions'"),
        ({}, {"SIGNALS": ("dvl",)}, "sensors", "unknown sensor 'dvl'"),
        ({}, {"CAMERAS": ("front",)}, "rgb", "choose from: scene"),
        (
            {"build": lambda self: [*PressReferee.build(self), kit.Contacts(["buton"], ["world"])]},
            {},
            "state",
            "unknown body 'buton' .did you mean 'button'",
        ),
        (
            {"build": lambda self: [*PressReferee.build(self), kit.Fixture("b", BOX, label=7)]},
            {},
            "rgb",
            "label must be a whole number from 0 to 4",
        ),
    ],
)
def test_a_mistake_is_named(referee, task, obs_mode, words):
    with pytest.raises(InputError, match=words):
        envs = make(referee, task, obs_mode)
        envs.reset(seed=0)
        envs.step(np.zeros((3, 8)))
