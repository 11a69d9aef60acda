"""ROVHover and ROVTrack."""

import gymnasium as gym
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from uwsim import InputError
from uwsim.agents import load_policy
from uwsim.agents.evaluation import evaluate
from uwsim.benchmarks.success import successes
from uwsim.control.path import advance_along, points_at
from uwsim.vehicles.registry import VEHICLE_NAMES

TASKS = ["ROVHover", "ROVTrack"]
STILL = {"obs_mode": "state", "randomize": False}


def started(task, **settings):
    env = gym.make(f"uwsim/{task}-v0", **settings).unwrapped
    env.reset(seed=0)
    return env, env.task.referee


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("control", ["sticks", "thrusters"])
@pytest.mark.parametrize("vehicle", VEHICLE_NAMES)
def test_the_expert_flies_each_vehicle(task, control, vehicle):
    assert successes("expert", 20, 5000, task, control=control, vehicle=vehicle) >= 19


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("policy", ["random", "zero"])
@pytest.mark.parametrize("settings", [{}, {"place": "pool", "randomize": False}])
def test_chance_does_not(task, policy, settings):
    assert successes(policy, 30, 5000, task, **settings) == 0


@pytest.mark.parametrize(("distance", "is_kept"), [(0.095, True), (0.105, False)])
def test_the_station_is_kept_after_ten_seconds_within_ten_centimetres(distance, is_kept):
    env, truth = started("ROVHover", **STILL)
    truth.station[0] = truth.rov.pose[0, :3] + distance * np.array([0.6, 0, 0.8])
    ends = [env.step(np.zeros(4))[2] for _ in range(101)]
    assert ends == [False] * 100 + [is_kept]


def test_leaving_the_station_starts_the_count_again():
    env, truth = started("ROVHover", **STILL)
    ends = []
    for step in range(162):
        truth.station[0] = truth.rov.pose[0, :3] + (step == 60) * 0.1
        ends.append(env.step(np.zeros(4))[2])
    assert ends.index(True) == 161


@pytest.mark.parametrize("pool", [{}, {"length": 2.0, "width": 1.35, "depth": 0.7}])
def test_the_station_is_away_from_the_start_and_from_the_walls(pool):
    envs = gym.make_vec("uwsim/ROVHover-v0", 200, obs_mode="state", pool=pool)
    envs.reset(seed=0)
    truth = envs.task.referee
    assert np.linalg.norm(truth.station - truth.rov.pose[:, :3], axis=1).min() >= 0.3 - 1e-9
    for points in (truth.station, truth.rov.pose[:, :3]):
        assert (np.abs(points[:, :2]) + truth.rov.radius + 0.1 < truth.world.place.bounds[1]).all()


def test_too_little_water_is_refused():
    with pytest.raises(InputError, match="carrier in this task, the water is not deep enough"):
        gym.make("uwsim/ROVHover-v0", vehicle="carrier", pool={"depth": 0.6})


def test_each_thruster_pushes_its_own_way():
    env, truth = started("ROVHover", control="thrusters", **STILL)
    for index, thruster in enumerate(truth.rov.model.thrusters):
        env.reset(seed=0)
        env.step(np.eye(8)[index])
        to_body = Rotation.from_quat(truth.rov.pose[0, 3:], scalar_first=True).inv()
        velocity, rates = to_body.apply(truth.rov.velocity[0, :3]), truth.rov.velocity[0, 3:]
        assert velocity @ thruster.direction > 0.01
        assert rates @ np.cross(thruster.position, thruster.direction) > 0


def test_a_short_cut_across_the_loop_fails():
    env, truth = started("ROVTrack", **STILL)
    truth.rov.pose[0, :3] = truth.path[0, -1]
    _, _, terminated, _, info = env.step(np.zeros(4))
    assert (terminated, info["is_success"]) == (True, False)


def test_the_distance_from_a_path_is_that_of_its_nearest_point():
    angle = np.linspace(0, 4, 400)
    paths = np.tile(np.c_[np.cos(angle), np.sin(angle), 0 * angle], (50, 1, 1))
    random, places = np.random.default_rng(0), np.zeros(50)
    for bearing in np.linspace(0.2, 3.8, 12):
        radius, height = random.uniform(0.85, 1.15, 50), random.uniform(-0.1, 0.1, 50)
        positions = np.c_[radius * np.cos(bearing), radius * np.sin(bearing), height]
        distances = advance_along(paths, positions, places)
        assert distances == pytest.approx(np.hypot(radius - 1, height), abs=1e-4)
        x, y, _ = points_at(paths, places[:, None])[:, 0].T
        assert np.arctan2(y, x) % (2 * np.pi) == pytest.approx(bearing, abs=2e-3)


@pytest.mark.parametrize(("task", "gain"), [("ROVHover", 1), ("ROVTrack", 2)])
def test_the_noisy_sensors_alone_are_enough(task, gain):
    def policy(observation):
        aim = observation["to_station"] if task == "ROVHover" else observation["to_path"][:, 3:6]
        lag = aim.clip(-0.2, 0.2) - observation["dvl"]
        trim[:] = (trim + 0.15 * lag).clip(-1, 1)
        ahead, left, _ = (gain * lag + trim).T
        return np.c_[0 * ahead, ahead, 3 * aim[:, 2], left]

    trim = np.zeros((20, 3))
    envs = gym.make_vec(f"uwsim/{task}-v0", 20, obs_mode="sensors")
    assert evaluate(policy, envs, 5000).successes >= 16


def test_perfect_sensors_read_the_vehicles_motion():
    settings = {"obs_mode": "sensors", "sensors": False, "randomize": False}
    env, truth = started("ROVHover", rov={"sensor_latency": 0}, **settings)
    poses = [truth.rov.pose[0].copy()]
    for _ in range(40):
        observation = env.step([0.4, 0.5, 0, 0])[0]
        poses.append(truth.rov.pose[0].copy())
    to_body = Rotation.from_quat(poses[-1][3:], scalar_first=True).inv()
    before = Rotation.from_quat(poses[-2][3:], scalar_first=True)
    first, second, third = (pose[:3] for pose in poses[-3:])
    felt = (first - 2 * second + third) / 0.01 + (0, 0, 9.81)
    assert observation["gyro"] == pytest.approx(-10 * (to_body * before).as_rotvec(), abs=0.01)
    assert observation["dvl"] == pytest.approx(to_body.apply(third - second) * 10, abs=0.01)
    assert observation["accelerometer"] == pytest.approx(to_body.apply(felt), abs=0.02)
    assert observation["altitude"] + observation["vehicle_depth"] == pytest.approx(4)
    to_station = to_body.apply(truth.station[0] - third)
    assert observation["to_station"] == pytest.approx(to_station, abs=0.02)


def test_people_see_the_path_and_the_policy_does_not():
    size = {"image_size": 96, "render_size": 96, "render_camera": "front"}
    env = gym.make("uwsim/ROVTrack-v0", obs_mode="rgbd", render_mode="depth_array", **size)
    observation, _ = env.reset(seed=0, options={"sensor_latency": 0})
    assert (env.render() < observation["front_depth"] - 0.3).sum() > 10
    assert observation["front_depth"].min() > 1
    assert load_policy("expert", env)(observation).shape == (4,)


def test_a_vehicle_that_cannot_move_sideways_keeps_station_by_heading_into_the_current():
    rov = {"autopilot": {"axes": ["surge", "heave", "roll", "pitch", "yaw"], "lateral_thrust": 0}}
    assert successes("expert", 20, 5000, "ROVHover", rov=rov) >= 16


def test_a_tether_in_a_current_drags_the_vehicle_along_and_holds_it_at_its_length():
    def drifted(steps, **settings):
        env, truth = started("ROVHover", water={"current": (0.3, 0, 0)}, **STILL, **settings)
        for _ in range(steps):
            env.step(np.zeros(4))
        return truth.rov.pose[0, :3], truth.world.sim

    position, sim = drifted(600, tether={"length": 6.5})
    assert np.linalg.norm(position - (-2, 0, 4)) == pytest.approx(6.5, abs=0.4)
    assert sim.tethers["rov"].tension[0] > 10
    assert drifted(600)[0][0] > 15
    with pytest.raises(InputError, match=r"tether\.length must reach .* 6\.00 m"):
        drifted(0, tether={"length": 3})


def test_the_tether_is_drawn_from_the_vehicle_to_its_anchor():
    _, truth = started("ROVHover", tether=True, **STILL)
    poses, looks = truth.world.poses()[0, -12:], truth.world.looks(0)[-12:]
    to_rod = Rotation.from_quat(poses[:, 3:], scalar_first=True).inv()
    ends = to_rod.apply(truth.world.sim.tethers["rov"].points[0, :-1] - poses[:, :3])
    assert ends[:, :2] == pytest.approx(0, abs=1e-6)
    assert ((ends[:, 2] > 0) & (ends[:, 2] <= looks[0].surface.vertices[:, 2].max() + 1e-3)).all()


def test_swell_rocks_a_vehicle_near_the_surface_most_and_shows_in_its_pressure():
    def spreads(depth):
        water = {"swell_height": 0.4, "swell_period": 3}
        settings = {"obs_mode": "sensors", "randomize": False, "sensors": False}
        env, truth = started("ROVHover", water=water, seabed_depth=10, **settings)
        truth.rov.pose[0, 2], rows = 10 - depth, []
        for _ in range(120):
            read = env.step(np.zeros(4))[0]
            rows.append([read["dvl"][0], (read["vehicle_depth"] + read["altitude"]).item()])
        return np.std(rows[30:], axis=0)

    assert (spreads(1) > 5 * spreads(8)).all()


@pytest.mark.parametrize("task", TASKS)
def test_the_expert_copes_with_tether_and_swell(task):
    water = {"swell_height": 0.15}
    assert successes("expert", 10, 5000, task, tether=True, water=water) >= 8


def test_dead_reckoning_holds_in_swell():
    water = {"swell_height": 0.5}
    envs = gym.make_vec("uwsim/ROVHover-v0", 10, obs_mode="sensors", water=water)
    observation, _ = envs.reset(seed=0)
    expert, truth = load_policy("expert", envs), envs.task.referee
    for _ in range(100):
        observation = envs.step(expert(observation))[0]
    errors = observation["to_station"] - truth.state()[:, :3]
    assert np.linalg.norm(errors, axis=1).mean() < 0.05


def test_in_deep_water_the_floor_stays_near():
    envs = gym.make_vec("uwsim/ROVHover-v0", 20, obs_mode="sensors", seabed_depth=50)
    assert envs.reset(seed=0)[0]["altitude"].max() < 4
