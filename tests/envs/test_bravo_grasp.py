import gymnasium as gym
import numpy as np
import pytest
import trimesh

from uwsim import InputError, load_mesh
from uwsim.agents import load_policy
from uwsim.agents.evaluation import evaluate
from uwsim.control.kinematics import tool_pose
from uwsim.envs.sim.parts.arm import Bravo
from uwsim.envs.sim.parts.hull import Hull
from uwsim.envs.sim.world import World
from uwsim.site import load_site

IDLE, OPEN, CLOSE = np.zeros((1, 8)), np.eye(8)[None, 6], np.eye(8)[None, 7]


def make(count=1, options=None, **settings):
    env = gym.make_vec("uwsim/BravoGrasp-v0", count, **{"obs_mode": "state"} | settings)
    env.reset(seed=0, options=options)
    return env, env.task.referee


def outcome(env, action, steps):
    """How the episode ends within so many steps, if it does."""
    for _ in range(steps):
        *_, terminated, _, info = env.step(action() if callable(action) else action)
        if terminated[0]:
            return "success" if info["is_success"][0] else "failure"
    return None


def lift_to(env, height):
    expert = load_policy("expert", env)
    while env.task.referee.heights()[0, 0] < height:
        assert outcome(env, expert, 1) is None
        assert env.task.steps[0] < 150


def block(folder, sides):
    trimesh.creation.box(sides).export(folder / "block.stl")
    return load_mesh(folder / "block.stl", units="m", density=2000)


@pytest.mark.parametrize(("control", "count"), [("joints", 1), ("tool", 3)])
def test_the_expert_fetches_every_kind(control, count):
    env, referee = make(12, control=control, object_count=count)
    assert len({referee.objects.mesh(world).name for world in range(12)}) == 4
    assert evaluate(load_policy("expert", env), env, first_seed=0).successes == 12


def test_the_expert_fetches_a_users_mesh_in_a_single_env(tmp_path):
    mesh = block(tmp_path, (0.25, 0.04, 0.03))
    env = gym.make("uwsim/BravoGrasp-v0", obs_mode="state", objects=[mesh])
    observation, _ = env.reset(seed=0)
    expert, terminated, truncated = load_policy("expert", env), False, False
    while not (terminated or truncated):
        observation, _, terminated, truncated, info = env.step(expert(observation))
    assert info["is_success"]


def test_the_expert_tries_again_when_the_object_is_moved():
    env, referee = make(objects=["box"])
    expert = load_policy("expert", env)
    outcome(env, expert, 12)
    referee.objects.pose[0, 0, :2] = referee.bench.origin[:2] + np.array([0.3, -0.4])
    assert outcome(env, expert, 250) == "success"


@pytest.mark.parametrize(
    ("height", "action", "end"), [(0.07, IDLE, None), (0.1, IDLE, "success"), (0.1, OPEN, None)]
)
def test_success_takes_ten_centimetres_and_a_second_in_the_jaws(height, action, end):
    env, _ = make(objects=["box"])
    lift_to(env, height)
    assert outcome(env, action, 8) is None
    assert outcome(env, action, 30) == end


def test_an_object_carried_on_the_fingers_does_not_count(tmp_path):
    env, referee = make(objects=[block(tmp_path, (0.08, 0.08, 0.02))], randomize=False)
    level = np.radians([180, 90, 180, 0, 180, 90])
    referee.arm.place(np.arange(1), level, opening=0)
    spot = referee.bench.origin + tool_pose(level).position + (-0.06, 0, 0.025)
    referee.objects.pose[0, 0] = *spot, 1, 0, 0, 0
    assert outcome(env, CLOSE, 30) is None
    assert referee.heights()[0, 0] > 0.3
    assert referee.contacts.counts.all()


def test_fetching_the_wrong_object_fails():
    env, referee = make(objects=["box", "box"], object_count=2)
    lift_to(env, 0.1)
    referee.objects.pose[0] = referee.objects.pose[0, ::-1].copy()
    assert outcome(env, IDLE, 20) == "failure"


def test_an_object_off_the_table_is_lost():
    env, referee = make()
    referee.objects.pose[0, 0, 0] = 1.0
    assert outcome(env, IDLE, 40) == "failure"


def test_objects_start_apart_and_stay_put():
    env, referee = make(30, object_count=3)
    start = referee.objects.pose.copy()
    spots, radii = start[..., :2], referee.catalog.radii[referee.objects.held]
    gaps = np.linalg.norm(spots - np.roll(spots, 1, 1), axis=2) - radii - np.roll(radii, 1, 1)
    assert gaps.min() > 0
    assert (np.ptp(spots[:, 0], axis=0) > (0.25, 0.7)).all()
    for _ in range(50):
        env.step(np.zeros((30, 8)))
    assert np.abs(referee.objects.pose - start)[..., :3].max() < 0.002
    assert np.abs(referee.heights()).max() < 0.002


def test_the_camera_sees_the_target_and_rgb_holds_only_what_the_real_set_up_senses():
    env, referee = make(8, obs_mode="rgbd")
    observation, _ = env.reset(seed=0, options={"target": "cup"})
    assert {referee.objects.mesh(world).name for world in range(8)} == {"cup"}
    assert ((observation["scene_mask"] == 1).sum(axis=(1, 2)) > 20).all()
    keys = {"joint_positions", "joint_velocities", "jaw", "scene_rgb", "goal_rgb"}
    assert set(make(obs_mode="rgb")[0].single_observation_space) == keys


def test_mistakes_are_named(tmp_path):
    for settings, message in [
        ({"object_count": 4}, "object_count must be a whole number from 1 to 3"),
        ({"object_count": 2, "objects": ["cup"]}, "needs as many kinds"),
        ({"arm": {"base_position": (0.4, 0, 0.2)}}, "the table must reach"),
        ({"objects": [block(tmp_path, (0.8, 0.05, 0.05))]}, "the table has room for 0.50 m"),
        ({"objects": [block(tmp_path, (0.15, 0.15, 0.4))]}, "could start inside the arm"),
    ]:
        with pytest.raises(InputError, match=message):
            make(**settings)


def test_the_arm_mounts_on_a_vehicle_and_knows_when_it_hits_it():
    site = load_site(vehicle="carrier", place="seabed")
    hull = Hull(site)
    arm = Bravo(site, site.vehicle.arm, "rov")
    sim = World(site, [hull, arm], 1, 1).sim
    hull.place(np.arange(1), (0, 0, 2), [0.0])
    arm.place(np.arange(1), site.arm.home)
    sim.forward()
    mount = site.vehicle.arm
    expected = mount.position + mount.tool_to_body @ tool_pose(site.arm.home).position
    np.testing.assert_allclose(arm.tool.position[0], expected + np.array([0, 0, 2]), atol=1e-9)
    assert not arm.hits_surroundings[0]
    arm.place(np.arange(1), np.radians([5, 70, 180, 0, 180, 0]))
    sim.forward()
    assert arm.hits_surroundings[0]
