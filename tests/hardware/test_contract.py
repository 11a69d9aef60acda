"""One set of promises, kept by each simulated env and by its real twin.

The emulated robots differ from the model, so magnitudes are held within what that allows.
"""

import math

import gymnasium as gym
import numpy as np
import pytest

from uwsim.control.kinematics import tool_pose

POOL = {"vehicle": "fifish", "place": "pool", "water": "pool", "randomize": False}
CASES = {
    "ROVGrasp": {"image_size": (48, 64)},
    "ROVHover": {"obs_mode": "sensors", **POOL},
    "BravoGrasp": {"image_size": 64},
    "BravoReach": {"obs_mode": "sensors", "control": "tool"},
    "BravoHotstab": {"obs_mode": "sensors"},
}


@pytest.fixture(scope="module")
def envs(real):
    """Those of one task at a time, as an emulator runs whether it is used or not."""
    made = {}

    def get(task, side):
        if (task, side) not in made:
            for key in [key for key in made if key[0] != task]:
                made.pop(key).close()
            if side == "simulated":
                made[task, side] = gym.make(f"uwsim/{task}-v0", **CASES[task])
            else:
                made[task, side] = real(task, emulate={"scene_scale": 0.25}, **CASES[task])
                made[task, side].enable()
        return made[task, side]

    yield get
    for env in made.values():
        env.close()


def hold(env, steps, **actions):
    names = env.metadata["action_names"]
    action = np.array([actions.get(name, 0) for name in names], np.float32)
    return [env.step(action)[0] for _ in range(steps)][-1]


def heading(observation):
    return math.atan2(*observation["compass"][::-1])


def spaces_and_types(env, twin):
    assert env.observation_space == twin.observation_space
    assert env.action_space == twin.action_space
    for key in ("action_names", "render_fps"):
        assert env.metadata[key] == twin.metadata[key]
    first, info = env.reset(seed=3)
    assert info["is_success"] is False
    second, reward, terminated, truncated, info = env.step(np.zeros(env.action_space.shape))
    assert (type(reward), type(terminated), type(truncated)) == (float, bool, bool)
    for key, space in env.observation_space.items():
        assert first[key] in space
        assert second[key].dtype == space.dtype
        assert not np.shares_memory(first[key], second[key])
    twin.reset(seed=3)
    assert twin.step(np.zeros(env.action_space.shape))[-1].keys() <= info.keys()


def one_seed_gives_one_start(env, twin):
    ours, theirs = (each.reset(seed=5)[0] for each in (env, twin))
    # The compass is 8 degrees off, and forces have a bias of their own.
    tolerances = {"compass": 0.25, "accelerometer": 0.8, "dvl": 0.1, "gyro": 0.15}
    tolerances |= {"wrist_force": 6, "wrist_torque": 1}
    for key, value in ours.items():
        if key == "goal_rgb":
            assert np.array_equal(value, theirs[key])
        elif key.endswith("_rgb"):  # So the colours' order and the picture's sense agree.
            error, *others = (
                np.abs(each - theirs[key].astype(float)).mean()
                for each in (value, value[..., ::-1], value[::-1], value[:, ::-1])
            )
            assert error < min(others)
        else:
            assert value == pytest.approx(theirs[key], abs=tolerances.get(key, 0.05)), key


def yaw_turns_left_and_vertical_climbs(env, twin):
    start, _ = env.reset(seed=1)
    assert start["attitude"] == pytest.approx((0, math.radians(10)), abs=0.04)
    moving = hold(env, 10, yaw=0.5, vertical=0.4)
    end = hold(env, 6)
    assert 0.2 < math.remainder(heading(end) - heading(start), math.tau) < 0.65
    assert 0.05 < (start["vehicle_depth"] - end["vehicle_depth"])[0] < 0.16
    if "gyro" in end:
        assert 0.2 < moving["gyro"][2] < 0.6
        assert end["accelerometer"] == pytest.approx((-1.7, 0, 9.66), abs=0.6)
        assert (end["altitude"] + end["vehicle_depth"])[0] == pytest.approx(1, abs=0.06)


def forward_goes_ahead_and_lateral_left(env, twin):
    for axis, name in enumerate(("forward", "lateral")):
        start, _ = env.reset(seed=2)
        moving = hold(env, 8, **{name: 0.6})
        assert 0.1 < moving["dvl"][axis] < 0.4
        assert abs(moving["dvl"][1 - axis]) < 0.06
        assert moving["to_station"][axis] < start["to_station"][axis] - 0.02


def each_joint_turns_at_its_own_rate(env, twin):
    start, _ = env.reset(seed=1)
    rates = np.array([0.05, -0.08, 0.11, -0.14, 0.17, -0.2])  # Within the real arm's low limits.
    actions = dict(zip(env.metadata["action_names"], rates / math.radians(45), strict=False))
    moving = hold(env, 10, **actions)
    assert moving["joint_velocities"] == pytest.approx(rates, abs=0.06)
    assert hold(env, 4)["joint_positions"] - start["joint_positions"] == pytest.approx(
        rates, rel=0.3, abs=0.01
    )


def the_jaws_close_open_and_stay(env, twin):
    opened = env.reset(seed=1)[0]["jaw"][0]
    hold(env, 8, close=1)
    closed = hold(env, 4)["jaw"][0]
    assert opened == pytest.approx(0.21, abs=0.01)
    assert 0.03 < opened - closed < 0.12
    assert hold(env, 3)["jaw"][0] == pytest.approx(closed, abs=0.003)
    assert hold(env, 6, open=1)["jaw"][0] > closed + 0.015


def the_tool_moves_along_the_bases_axes(env, twin):
    start, _ = env.reset(seed=4)
    hold(env, 10, tool_x=-0.1, tool_z=0.15)
    ends = tool_pose([each["joint_positions"] for each in (start, hold(env, 4))]).position
    assert ends[1] - ends[0] == pytest.approx((-0.02, 0, 0.03), abs=0.009)


ALL = [spaces_and_types, one_seed_gives_one_start]
PROMISES = {
    "ROVGrasp": [*ALL, yaw_turns_left_and_vertical_climbs],
    "ROVHover": [*ALL, yaw_turns_left_and_vertical_climbs, forward_goes_ahead_and_lateral_left],
    "BravoGrasp": [*ALL, each_joint_turns_at_its_own_rate, the_jaws_close_open_and_stay],
    "BravoReach": [*ALL, the_tool_moves_along_the_bases_axes],
    "BravoHotstab": ALL,
}


@pytest.mark.parametrize(
    ("task", "promise", "side"),
    [
        (task, promise, side)
        for task in PROMISES
        for promise in PROMISES[task]
        for side in ("simulated", "real")
    ],
)
def test_promise(envs, task, promise, side):
    promise(envs(task, side), envs(task, "simulated"))
