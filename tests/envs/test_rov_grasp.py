"""What the actions do, what the observations show, and what counts as success."""

import dataclasses
import math

import cv2
import mujoco
import numpy as np
import pytest

from uwsim.agents import load_policy
from uwsim.frames import heading_of, turned, wrapped

OPEN, CLOSE, IDLE = np.eye(6)[4], np.eye(6)[5], np.zeros(6)


def truth_of(env):
    return env.unwrapped.task.referee


def run(env, action, steps):
    return [env.step(action) for _ in range(steps)]


def grip(env, seed=0):
    """Let the expert fly until it has just taken hold of slot 0."""
    observation, _ = env.reset(seed=seed)
    expert = load_policy("expert", env)
    while not (truth_of(env).contacts.counts[0, 0] > 0).all():
        observation = env.step(expert(observation))[0]


@pytest.mark.parametrize("axis", range(4))
def test_each_stick_moves_its_own_axis_the_stated_way(make, axis):
    env = make(randomize=False)
    env.reset(seed=0)
    truth = truth_of(env)
    start = truth.rov.pose[0].copy()
    run(env, 0.5 * np.eye(6)[axis], 10)
    ahead, left, up = turned(truth.rov.pose[0, :3] - start[:3], -heading_of(start[3:]))
    moved = np.array(
        [wrapped(heading_of(truth.rov.pose[0, 3:]) - heading_of(start[3:])), ahead, up, left]
    )
    assert moved[axis] > 0.08
    assert np.abs(np.delete(moved, axis)).max() < 0.02


def test_the_claw_opens_closes_and_otherwise_stays(make):
    env = make()
    env.reset(seed=0)
    truth = truth_of(env)
    assert truth.claw.opening[0] == pytest.approx(0.14, abs=1e-4)
    run(env, CLOSE, 7), run(env, IDLE, 3)
    halfway = truth.claw.opening[0]
    run(env, OPEN + CLOSE, 5), run(env, 0.4 * CLOSE, 5)
    assert halfway == pytest.approx(0.075, abs=0.005)
    assert truth.claw.opening[0] == pytest.approx(halfway, abs=1e-3)
    run(env, OPEN, 10)
    assert truth.claw.opening[0] == pytest.approx(0.14, abs=1e-3)


@pytest.mark.parametrize("water", ["pool", "3C"])
def test_idle_sticks_hold_depth_and_ten_degrees_of_pitch(make, water):
    env = make(obs_mode="rgb", water=water, sensors=False)
    first, _ = env.reset(seed=1)
    last = run(env, IDLE, 50)[-1][0]
    assert set(last) == {"front_rgb", "top_rgb", "goal_rgb", "compass", "attitude", "vehicle_depth"}
    assert last["attitude"] == pytest.approx((0, math.radians(10)), abs=0.003)
    assert last["compass"] == pytest.approx(first["compass"], abs=0.003)
    assert last["vehicle_depth"] == pytest.approx(first["vehicle_depth"], abs=0.003)
    assert last["vehicle_depth"][0] == pytest.approx(1 - truth_of(env).rov.pose[0, 2], abs=1e-3)


def test_latency_delays_commands_and_readings(make):
    def depths(**latencies):
        env = make(obs_mode="rgb", randomize=False, sensors=False)
        env.reset(seed=0, options={"command_latency": 0, "sensor_latency": 0} | latencies)
        return np.array([step[0]["vehicle_depth"][0] for step in run(env, 0.5 * np.eye(6)[2], 14)])

    prompt = depths()
    assert depths(sensor_latency=0.3)[3:] == pytest.approx(prompt[:-3], abs=1e-6)
    assert depths(command_latency=0.4)[4:] == pytest.approx(prompt[:-4], abs=1e-3)
    assert depths(sensor_latency=0.05)[1:] == pytest.approx(
        (prompt[1:] + prompt[:-1]) / 2, abs=1e-6
    )


@pytest.mark.parametrize("place", ["pool", "seabed"])
def test_all_three_objects_start_in_both_cameras_view(make, place):
    objects = ["rock", "seagrass", "duck", "pitcher", "can", "drill"]
    observation, _ = make(60, obs_mode="rgbd", image_size=112, place=place, objects=objects).reset(
        seed=0
    )
    for label in (1, 2, 3):
        assert (observation["top_mask"] == label).any(axis=(1, 2)).all()
        assert (observation["front_mask"] == label).any(axis=(1, 2)).mean() > 0.9
    assert (observation["goal_mask"] == 1).mean(axis=(1, 2)).min() > 0.02


def test_the_mask_and_depth_show_the_target_where_it_is(make):
    env = make(obs_mode="rgbd", image_size=(120, 160), objects=["rock"])
    observation, _ = env.reset(seed=3)
    truth, mount = truth_of(env), truth_of(env).site.cameras.top
    to_world = np.empty(9)
    mujoco.mju_quat2Mat(to_world, truth.rov.pose[0, 3:])
    in_body = (truth.objects.pose[0, 0, :3] - truth.rov.pose[0, :3]) @ to_world.reshape(3, 3)
    point = (in_body - mount.position) @ mount.camera_to_body
    rows, columns = np.nonzero(observation["top_mask"] == 1)
    assert (columns.mean(), rows.mean()) == pytest.approx(
        mount.lens.resized(160, 120).project(point), abs=1
    )
    assert observation["top_depth"][rows, columns] == pytest.approx(point[2], abs=0.06)


def test_the_center_target_is_nearest_the_middle_of_the_top_picture(make):
    masks = make(20, obs_mode="rgbd", image_size=224, target="center").reset(seed=0)[0]["top_mask"]
    for mask in masks:
        offsets = [
            np.linalg.norm(np.argwhere(mask == label).mean(axis=0) - 111.5) for label in (1, 2, 3)
        ]
        assert offsets[0] < min(offsets[1:]) + 2


def test_episodes_differ_and_options_fix_only_what_they_name(make):
    envs = make(30, background=["tiles", "wood"])
    envs.reset(seed=0)
    truth = truth_of(envs)
    drawn, held, poses = (
        list(truth.world.conditions.values()),
        truth.objects.held.copy(),
        truth.world.sim.qpos.copy(),
    )
    for read in (lambda c: c.water.scattering, lambda c: c.daylight.sun, lambda c: c.rov.drag):
        assert len(set(map(read, drawn))) == 30
    assert {each.background.name for each in drawn} == {"tiles", "wood"}
    assert {truth.catalog.meshes[i].name for i in held[:, 0]} == {"rock", "seagrass", "duck"}

    envs.reset(seed=0, options={"water": "5C", "drag": 2})
    for before, after in zip(drawn, truth.world.conditions.values(), strict=True):
        assert (after.water.scattering, after.water.surface_height) == ((1.16, 1.21, 1.27), 1)
        assert (after.rov.drag, after.rov.added_mass) == (2, before.rov.added_mass)
    assert np.array_equal(truth.world.sim.qpos, poses)


def test_a_mapping_fixes_only_its_own_fields_of_the_water_and_light(make):
    env = make()
    env.reset(seed=3)
    drawn = truth_of(env).world.conditions[0]
    env.reset(seed=3, options={"water": {"turbidity": 1.5}, "daylight": {"sky": 0.1}})
    fixed = truth_of(env).world.conditions[0]
    assert fixed.water == dataclasses.replace(drawn.water, turbidity=1.5)
    assert fixed.daylight == dataclasses.replace(drawn.daylight, sky=0.1)


def test_many_wallpapers_from_files_do_not_pile_up(make, tmp_path):
    envs = make(2, obs_mode="rgb")
    first, _ = envs.reset(seed=0)
    library, sizes = envs.unwrapped.task.robot.cameras.library, []
    for shade in range(0, 250, 10):
        cv2.imwrite(str(tmp_path / f"{shade}.png"), np.full((64, 64, 3), (0, 0, shade), np.uint8))
        options = {"background": tmp_path / f"{shade}.png", "reset_mask": np.array([False, True])}
        for _ in range(2):
            observation, _ = envs.reset(seed=0, options=options)
            sizes.append(len(library.packed.texels))
        assert sizes[-1] <= sizes[-2]
        assert all(np.array_equal(observation[key][0], first[key][0]) for key in first)
        assert np.array_equal(observation["goal_rgb"], first["goal_rgb"])
    assert max(sizes) - sizes[0] < 12 * (sizes[2] - sizes[0])  # Under half of the 25.
    assert observation["top_rgb"][1, ..., 0].mean() > first["top_rgb"][1, ..., 0].mean() + 30


def test_conditions_reach_the_physics(make):
    def travel(action, **options):
        env = make(randomize=False)
        env.reset(seed=0, options=options)
        start = truth_of(env).rov.pose[0, :2].copy()
        run(env, action, 15)
        return np.linalg.norm(truth_of(env).rov.pose[0, :2] - start)

    nominal = travel(0.5 * np.eye(6)[1])
    for options in ({"drag": 3}, {"added_mass": 3}, {"thrust": 0.6}):
        assert travel(0.5 * np.eye(6)[1], **options) < 0.9 * nominal
    assert travel(IDLE) < 0.005
    assert travel(IDLE, water={"current": (0, 0.2, 0)}) > 0.08


def test_the_grip_is_contact_and_friction_within_the_stated_limits(make):
    env = make()
    grip(env)
    run(env, CLOSE, 5)
    sim = truth_of(env).world.sim
    model, data = sim.batch.get_model(0), sim.batch.get_data(0)
    mujoco.mj_forward(model, data)
    assert model.eq_type.tolist() == [mujoco.mjtEq.mjEQ_JOINT]  # The fingers' coupling; no weld.
    assert model.geom_friction[:, 0].max() <= 0.8
    assert data.actuator_force[0] == pytest.approx(-49)


def test_success_takes_three_seconds_and_thirty_centimetres(make):
    env = make(randomize=False)
    grip(env)
    truth, astern = truth_of(env), CLOSE - 0.6 * np.eye(6)[1]
    assert not any(step[2] for step in run(env, CLOSE, 40))  # Holding still is not enough,
    assert not any(step[2] for step in run(env, [0, -0.04, 0.05, 0, 0, 1], 40))  # nor creeping.
    start = truth.objects.pose[0, 0, :2].copy()
    while not (step := env.step(astern))[2]:
        pass
    assert step[4]["is_success"]
    assert np.linalg.norm(truth.objects.pose[0, 0, :2] - start) > 0.2

    grip(env)
    quick = [step[2] for step in run(env, astern, 29)]
    assert not any(quick)
    assert env.step(astern)[4]["is_success"]


def test_letting_go_or_going_ahead_is_no_success(make):
    env = make(randomize=False)
    for actions in (
        [CLOSE - 0.4 * np.eye(6)[1], OPEN - 0.4 * np.eye(6)[1]],
        [CLOSE + 0.3 * np.eye(6)[1]] * 2,
    ):
        grip(env)
        steps = run(env, actions[0], 24) + run(env, actions[1], 20)
        assert not any(step[2] for step in steps)


@pytest.mark.parametrize("action", [[1, 0, 0, 0, 0, 1], [1, 1, 0.2, 0, 0, 1]])
def test_swinging_the_object_round_is_no_retreat(make, action):
    env = make(randomize=False)
    for seed in range(3):
        grip(env, seed)
        assert not any(step[2] for step in run(env, action, 32))


def test_fetching_the_wrong_object_fails(make):
    env = make(objects=["rock", "can"])
    env.reset(seed=0)
    truth = truth_of(env)
    height = truth.catalog.half_heights[truth.objects.held[0, 1]]
    truth.rov.pose[0, 2] += 0.025 - truth.claw.grasp_position[0, 2]
    truth.objects.pose[0, 1, :3] = *truth.claw.grasp_position[0, :2], height
    truth.rov.pose[0, 0] -= 0.001
    steps = run(env, CLOSE, 15) + run(env, CLOSE - 0.5 * np.eye(6)[1], 31)
    _, reward, _, _, info = next(step for step in steps if step[2])
    assert not info["is_success"]
    assert reward < -4


def test_leaving_the_seabeds_clearing_fails(make):
    env = make(place="seabed")
    env.reset(seed=0)
    final = next(step for step in run(env, np.eye(6)[3], 150) if step[2])
    assert not final[4]["is_success"]
