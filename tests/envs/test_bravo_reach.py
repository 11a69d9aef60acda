import gymnasium as gym
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from uwsim import InputError
from uwsim.agents import load_policy
from uwsim.agents.evaluation import evaluate
from uwsim.control.kinematics import tool_pose
from uwsim.site import Site, load_site


def make(count=1, **settings):
    env = gym.make_vec("uwsim/BravoReach-v0", count, **{"obs_mode": "state"} | settings)
    observation, _ = env.reset(seed=0)
    return env, env.task.referee, observation


def run(env, action, steps):
    for step in range(steps):
        *_, terminated, _, info = env.step(np.array([action]))
        if terminated[0]:
            return step + 1, True, info
    return steps, False, info


@pytest.mark.parametrize("control", ["joints", "tool"])
def test_the_expert_reaches_goals(control):
    env, _, _ = make(24, control=control)
    assert evaluate(load_policy("expert", env), env, first_seed=0).successes == 24


@pytest.mark.parametrize(("offset", "succeeds"), [(0.016, True), (0.024, False)])
def test_success_takes_a_second_within_two_centimetres(offset, succeeds):
    env, referee, _ = make()
    referee.point[:] = referee.arm.tool.position + np.array([0, offset, 0])
    steps, _, info = run(env, np.zeros(6), 20)
    assert (steps, info["is_success"][0]) == ((11, True) if succeeds else (20, False))


@pytest.mark.parametrize("action", [(0, -1, 0.3, 0, 0, 0), (0, 0, -1, 0, -1, 0)])
def test_hitting_the_bench_or_itself_fails(action):
    env, referee, _ = make()
    referee.arm.place(np.arange(1), referee.site.arm.home)
    _, terminated, info = run(env, action, 60)
    assert terminated
    assert info["reward_failure"][0] < 0
    assert referee.arm.hits_itself[0] == (action[1] == 0)


def test_a_full_action_turns_a_joint_at_the_sites_speed():
    env, referee, _ = make(arm={"joint_speed_deg": 20})
    run(env, [1, 0, 0, 0, 0, -0.5], 6)
    np.testing.assert_allclose(
        np.degrees(referee.arm.velocities[0]), [20, 0, 0, 0, 0, -10], atol=0.1
    )


@pytest.mark.parametrize("axis", range(6))
def test_a_tool_action_moves_the_tool_along_its_axis_alone(axis):
    env, referee, _ = make(control="tool")
    referee.arm.place(np.arange(1), np.radians([170, 140, 110, 10, 110, 90]))
    action = -0.25 * np.eye(6)[axis]
    run(env, action, 4)
    start = tool_pose(referee.arm.angles[0])
    run(env, action, 5)
    end = tool_pose(referee.arm.angles[0])
    turn = Rotation.from_matrix(end.rotation @ start.rotation.T).as_rotvec()
    made = np.r_[(end.position - start.position) / 0.2, turn / 0.8] / 0.5
    np.testing.assert_allclose(made, action, atol=0.025)


def test_starts_are_varied_and_free_and_the_camera_sees_every_goal():
    env, referee, observation = make(200, obs_mode="sensors")
    assert set(observation) == {"joint_positions", "joint_velocities", "goal_position"}
    assert observation["joint_positions"].std(axis=0).min() > 0.2
    assert not env.step(np.zeros((200, 6)))[2].any()
    camera, goals = referee.site.cameras.scene, observation["goal_position"]
    assert (np.ptp(goals, axis=0) > (0.5, 1.2, 0.7)).all()
    pixels = camera.lens.cropped_to(100, 100).project(
        (goals - camera.position) @ camera.camera_to_body
    )
    assert ((pixels > 0) & (pixels < 99)).all()


def test_the_scene_camera_sees_the_hand_where_its_pose_says():
    changes = {"scene": {"heading_deg": 150, "roll_deg": 20}}
    _, referee, observation = make(obs_mode="rgbd", image_size=200, cameras=changes)
    camera, (position, rotation) = referee.site.cameras.scene, tool_pose(referee.arm.angles[0])
    hand = (position - 0.25 * rotation[:, 0] - camera.position) @ camera.camera_to_body
    column, row = camera.lens.cropped_to(200, 200).project(hand).round().astype(int)
    assert observation["scene_mask"][0, row, column] == 4
    assert observation["scene_depth"][0, row, column] == pytest.approx(hand[2] - 0.04, abs=0.06)


def test_a_reset_can_give_the_goal():
    env, _, _ = make(obs_mode="sensors")
    observation, _ = env.reset(options={"goal": (0.5, 0.1, 0.2)})
    np.testing.assert_allclose(observation["goal_position"], [(0.5, 0.1, 0.2)], atol=1e-6)
    with pytest.raises(InputError, match="goal must be 3 numbers"):
        env.reset(options={"goal": (0.5, 0.1)})


def test_a_site_file_describes_the_arm(tmp_path):
    file = tmp_path / "lab.yaml"
    file.write_text("arm:\n  home_deg: [180, 150, 120, 0, 90, 0]\n  base_position: [-0.4, 0.1, 0]")
    assert load_site(file).arm.home[1] == pytest.approx(np.radians(150))
    _, referee, _ = make(site=file)
    np.testing.assert_allclose(referee.world.sim.xpos[0, 1], [-0.4, 0.1, 0.5])
    assert referee.site.pool.depth == 2 != Site().pool.depth


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"control": "torque"}, "choose from: joints, tool"),
        ({"arm": {"home": [3, 4, 2, 0, 2, 0]}}, "shoulder joint between 0 and 3.142"),
        ({"arm": {"home": [0] * 6}}, "at arm.home the arm hits"),
        ({"arm": {"joint_speed": 2}}, "joint_speed must be between"),
        ({"arm": {"base_position": [0, 0, -0.1]}}, "under the table"),
        ({"pool": {"depth": 0.6}}, "lower arm.table_height"),
        ({"pool": {"width": 1.0}}, "table_size must fit"),
    ],
)
def test_mistakes_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        make(**settings)
