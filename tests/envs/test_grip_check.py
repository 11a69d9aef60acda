import dataclasses

import cv2
import gymnasium as gym
import numpy as np
import pytest

from uwsim import InputError
from uwsim.agents import load_policy
from uwsim.envs.grip_check import GripCheck
from uwsim.site import Site, load_site

WORLDS = 3


@pytest.fixture(scope="module")
def film():
    """Pictures of an empty claw under way, then of the expert's retreat, by step."""
    backgrounds = ["tiles", "pebbles", "checks"]
    env = gym.make_vec("uwsim/ROVGrasp-v0", WORLDS, image_size=(96, 128), background=backgrounds)
    env.reset(seed=3)
    task, expert = env.unwrapped.task, load_policy("expert", env)

    def step(actions):
        task.step(actions, actions.shape)
        return {name: picture.copy() for name, picture in task.robot.look().items()}

    sticks = [-0.1] * 16 + [0.1] * 10 + [-0.1] * 25
    empty = [step(np.tile((0, forward, 0, 0, 0, 1), (WORLDS, 1))) for forward in sticks][16:]
    held, has_won = [[] for _ in range(WORLDS)], np.zeros(WORLDS, bool)
    while not has_won.all():
        assert task.steps[0] < 450
        pictures = step(expert(None))
        for world in np.flatnonzero(~has_won):
            held[world].append({name: batch[world] for name, batch in pictures.items()})
            has_won[world] = task.referee.progress()["drag"][world] >= 0.3
    ends = zip(*(each[-22:] for each in held), strict=True)
    full = [{name: np.stack([one[name] for one in step]) for name in pictures} for step in ends]
    return empty[:10], empty[10:], full


def verdicts(learned, watched, site=None):
    check = GripCheck(site or Site(), watched[0]["top"].shape[1:3], len(watched[0]["top"]))
    for pictures in learned:
        check.learn_empty(pictures)
    return np.array([check.holds(pictures) for pictures in watched])


def changed(steps, change):
    return [
        {name: np.stack([change(picture) for picture in batch]) for name, batch in step.items()}
        for step in steps
    ]


@pytest.mark.parametrize("size", [(64, 64), (96, 128), (240, 320)])
def test_it_tells_a_full_claw_from_an_empty_one(film, size):
    margin = 16 if size[0] == size[1] else 0

    def resized(picture):
        cut = picture[:, margin : 128 - margin]
        return cv2.resize(cut, size[::-1], interpolation=cv2.INTER_AREA)

    learned, empty, full = (changed(steps, resized) for steps in film)
    assert not verdicts(learned, empty).any()
    assert verdicts(learned, full)[-3:].all()


def test_it_adapts_to_a_claw_of_another_look_and_place(film):
    learned, empty, full = (changed(s, lambda p: np.roll(255 - p, 7, axis=1)) for s in film)
    assert not verdicts(learned, empty).any()
    assert verdicts(learned, full)[-3:].all()


@pytest.mark.parametrize(
    "spoil",
    [
        lambda picture: picture // 3,
        lambda picture: 0 * picture,
        lambda picture: np.roll(picture, 1, axis=1),
        lambda picture: cv2.GaussianBlur(picture, (0, 0), 1.5),
        lambda picture: np.random.default_rng(picture.sum()).permutation(picture),
    ],
    ids=["dimmer", "black", "shifted", "blurred", "scrambled"],
)
def test_spoilt_pictures_of_an_empty_claw_are_no_hold(film, spoil):
    assert not verdicts(film[0], changed(film[1], spoil)).any()


def test_without_knowing_the_empty_claw_it_sees_no_hold(film):
    learned, _, full = film
    assert not verdicts([], full).any()
    assert not verdicts(learned[:2], full).any()
    assert not verdicts(changed(learned, lambda picture: 0 * picture), full).any()


def test_worlds_learn_forget_and_open_alone(film):
    learned, _, full = film
    check = GripCheck(Site(), (96, 128), WORLDS)
    for pictures in learned:
        check.learn_empty(pictures, np.array([0, 1]))
    batch = np.array([check.holds(pictures) for pictures in full])
    first = [[{name: rows[:1] for name, rows in s.items()} for s in part] for part in film]
    np.testing.assert_array_equal(batch[:, :1], verdicts(first[0], first[2]))
    assert batch[-1].tolist() == [True, True, False]
    check.forget([0])
    assert check.holds(full[-1]).tolist() == [False, True, False]
    assert not check.holds(full[-1], is_shut=np.array([True, False, True])).any()


def test_it_needs_a_claw_in_view():
    up = {"tilt": -1.5}
    with pytest.raises(InputError, match="in view"):
        GripCheck(load_site(None, cameras={"front": up, "top": up}), 112)
    with pytest.raises(InputError, match="has none"):
        GripCheck(Site(vehicle=dataclasses.replace(Site().vehicle, claw=None)), 112)
