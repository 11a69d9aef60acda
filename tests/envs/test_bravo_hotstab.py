import gymnasium as gym
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from uwsim import InputError
from uwsim.agents import load_policy
from uwsim.agents.evaluation import evaluate
from uwsim.scene.objects import make_object
from uwsim.scene.objects.hotstab import PROBE_LENGTH
from uwsim.scene.receptacle import CAPTURE_RADIUS

WORLD = np.arange(1)


def make(count=1, **settings):
    env = gym.make_vec("uwsim/BravoHotstab-v0", count, **{"obs_mode": "state"} | settings)
    observation, _ = env.reset(seed=0)
    return env, env.task.referee, observation


def run(env, action, steps):
    for step in range(steps):
        *_, terminated, _, info = env.step(np.array([action]))
        if terminated[0]:
            return step + 1, True, info
    return steps, False, info


def with_tip_at(tip, turn=0.0):
    """An env whose receptacle is moved so that the still arm's tip is there in its frame."""
    env, referee, _ = make(control="tool", randomize=False)
    referee.arm.place(WORLD, np.radians([180, 120, 54, 180, 84, 90]), 0.019)
    referee.receptacle.place(WORLD, (1.5, 0, 1), (1, 0, 0, 0))
    assert not run(env, np.zeros(6), 5)[1]
    position, axes = (rows[0] for rows in referee.stab.tip)
    port = Rotation.from_matrix(axes) * Rotation.from_rotvec([0, 0, turn])
    referee.receptacle.place(WORLD, position - port.apply(tip), port.as_quat(scalar_first=True))
    referee.world.sim.forward()
    return env, referee, port


def move(port, velocity):
    """The tool action for a velocity in the port's frame."""
    return np.r_[port.apply(velocity) / 0.2, 0, 0, 0]


def force(referee):
    return np.linalg.norm(referee.arm.sense()["wrist_force"][0])


@pytest.mark.parametrize("control", ["joints", "tool"])
def test_the_expert_seats_the_stab_and_chance_does_not(control):
    env, _, _ = make(16, control=control)
    env.action_space.seed(0)
    expert = evaluate(load_policy("expert", env), env, first_seed=0)
    chance = evaluate(lambda _: env.action_space.sample(), env, first_seed=0)
    assert (expert.successes, chance.successes) == (16, 0)
    assert expert.returns.min() > chance.returns.max() + 5


@pytest.mark.parametrize(("short", "succeeds"), [(0.001, True), (0.003, False)])
def test_success_takes_a_second_within_two_millimetres_of_the_seat(short, succeeds):
    env, _, _ = with_tip_at((PROBE_LENGTH - short, 0, 0))
    steps, _, info = run(env, np.zeros(6), 20)
    assert (steps, info["is_success"][0]) == ((11, True) if succeeds else (20, False))


@pytest.mark.parametrize(
    ("tip", "turn"),
    [
        pytest.param((PROBE_LENGTH, 0, 0.16), 0, id="beside the panel"),
        pytest.param((PROBE_LENGTH, 0.06, 0), 0, id="through the panel"),
        pytest.param((PROBE_LENGTH, 0.03, 0), 0, id="in the wall"),
        pytest.param((PROBE_LENGTH, 0, 0), np.pi / 2, id="through the wall"),
        pytest.param((PROBE_LENGTH, 0, 0), np.pi, id="through the back"),
        pytest.param((0.16, 0, 0), np.pi, id="behind the panel"),
    ],
)
def test_the_right_depth_anywhere_but_in_the_bore_counts_for_nothing(tip, turn):
    env, referee, _ = with_tip_at(tip, turn)
    assert referee.progress()["insertion"][0] == 0
    assert not run(env, np.zeros(6), 20)[2]["is_success"][0]


@pytest.mark.parametrize("side", [(0, 1, 0), (0, -0.6, 0.8)])
@pytest.mark.parametrize("offset", [0.0, 0.003, CAPTURE_RADIUS + 0.002, 0.03])
def test_a_straight_push_gets_in_only_from_within_the_chamfer(offset, side):
    env, referee, port = with_tip_at(offset * np.array(side) - (0.01, 0, 0))
    for _ in range(100):
        speed = min(0.03, 2 * (PROBE_LENGTH - referee.fit().tip[0, 0]))
        _, terminated, info = run(env, move(port, (speed, 0, 0)), 1)
        if terminated:
            break
    assert terminated
    assert info["is_success"][0] == (offset < CAPTURE_RADIUS)
    if offset > CAPTURE_RADIUS:
        assert force(referee) > 100
        assert referee.fit().tip[0, 0] < 0.001


@pytest.mark.parametrize("offset", [0.012, 0.03, 0.08])
def test_ramming_fails_and_does_not_break_through(offset):
    env, referee, port = with_tip_at((-0.03, offset, 0))
    steps, _, info = run(env, move(port, (0.2, 0, 0)), 10)
    assert steps <= 5
    assert info["reward_failure"][0] < 0
    assert referee.fit().tip[0, 0] < (0.001 if offset < 0.04 else 0.016)


@pytest.mark.parametrize("angle", [0, np.pi / 16, 2.0])
def test_the_seated_probe_has_at_most_two_millimetres_of_play(angle):
    side, ends = np.array([0, np.cos(angle), np.sin(angle)]), []
    for sign in 1, -1:
        env, referee, port = with_tip_at((PROBE_LENGTH - 0.003, 0, 0))
        for _ in range(50):
            if force(referee) < 50:
                assert not run(env, move(port, sign * 0.004 * side), 1)[1]
        assert force(referee) >= 50
        tip, axis, *_ = referee.fit()
        ends.append((tip - [[0.015], [0.11]] * axis) @ side)  # Either end of its parallel part.
    assert 0.001 < np.ptp(ends, axis=0).max() <= 0.002


def test_the_arm_may_not_touch_the_panel():
    env, referee, _ = with_tip_at((-0.1, 0, 0))
    referee.receptacle.place(WORLD, referee.arm.tool.position - (0.2, 0, 0.13), [1, 0, 0, 0])
    assert run(env, np.zeros(6), 1)[2]["reward_failure"][0] < 0
    assert referee.receptacle.is_hit_by_arm[0]


def test_the_wrist_feels_the_stabs_weight_in_water():
    _, referee, _ = with_tip_at((-0.1, 0, 0))
    jaws = 9.81 * (0.64 - 0.16 * 0.998)  # Their published mass and volume.
    assert force(referee) == pytest.approx(jaws + make_object("hotstab").weight_in_water(), abs=0.1)


def test_starts_are_free_and_port_and_grip_vary():
    env, referee, _ = make(200)
    assert not env.step(np.zeros((200, 6)))[2].any()
    assert referee.fit().tip[:, 0].max() < -0.02
    mouth, port_axes = referee.receptacle.pose
    assert (np.ptp(mouth, axis=0) > (0.04, 0.25, 0.1)).all()
    assert (np.ptp(port_axes[:, 1:, 0], axis=0) > 0.25).all()
    tool, tool_axes = referee.arm.tool
    in_grip = np.einsum("ni,nij->nj", referee.stab.tip.position - tool, tool_axes)
    assert np.ptp(in_grip, axis=0) == pytest.approx([0.006, 0, 0.017], abs=0.002)
    assert np.abs(in_grip[:, 1]).max() < 1e-9  # It stays flat between the pads.


def test_the_camera_sees_the_port_and_nothing_gives_its_pose_away():
    _, referee, observation = make(24, obs_mode="rgbd")
    signals = {"joint_positions", "joint_velocities", "wrist_force", "wrist_torque"}
    assert set(observation) == signals | {"scene_rgb", "scene_depth", "scene_mask"}
    camera, mouths = referee.site.cameras.scene, referee.receptacle.pose.position
    seen = (mouths - referee.bench.origin - camera.position) @ camera.camera_to_body
    columns, rows = camera.lens.cropped_to(112, 112).project(seen).round().astype(int).T
    assert 15 < min(*columns, *rows) < max(*columns, *rows) < 97
    assert (observation["scene_mask"][np.arange(24), rows, columns] == 1).mean() > 0.8
    assert (observation["scene_mask"] == 1).sum(axis=(1, 2)).min() > 500


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"arm": {"base_position": (-0.45, 0, 0.05)}}, "at least 0.1 m above the table"),
        ({"pool": {"length": 1.35}}, "needs 1.15 m ahead of the arm"),
    ],
)
def test_a_site_without_room_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        make(**settings)


def test_the_first_wrist_reading_already_bears_the_weight():
    env = gym.make("uwsim/BravoHotstab-v0", obs_mode="sensors", sensors=False, randomize=False)
    first = env.reset(seed=0)[0]["wrist_force"]
    later = [env.step(np.zeros(6))[0]["wrist_force"] for _ in range(10)]
    assert first == pytest.approx(later[-1], abs=0.05)


def test_a_site_that_places_the_camera_takes_none_of_this_tasks_aim():
    cameras = {"scene": {"position": (1.33, -0.82, 0.6)}}
    own, usual = (
        gym.make(f"uwsim/Bravo{task}-v0", obs_mode="state", cameras=cameras).unwrapped.task.site
        for task in ("Hotstab", "Grasp")
    )
    assert own.cameras.scene == usual.cameras.scene
