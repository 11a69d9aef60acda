"""`move_to` on the simulated arm."""

import gymnasium as gym
import numpy as np
import pytest

from uwsim import InputError
from uwsim.control.clearance import clearance
from uwsim.control.joint_paths import find_path, is_clear
from uwsim.hardware.bravo.fence import Fence
from uwsim.hardware.bravo.moves import move_to, obstacle_boxes
from uwsim.hardware.errors import DeviceError
from uwsim.site import Site, load_site
from uwsim.vehicles.bravo_data import LOWER_LIMITS, UPPER_LIMITS

HOME = np.array(Site().arm.home)
POST = [(0.38, 0.25, -0.2), (0.48, 0.35, 0.25)]
BEYOND = HOME - (1.4, 0, 0, 0, 0, 0)


class Watched:
    """A robot whose commands pass through `meddle`, and whose true poses are kept."""

    def __init__(self, meddle=lambda robot, command: command, **arm):
        env = gym.make_vec("uwsim/BravoGrasp-v0", 1, obs_mode="sensors", hardware={"arm": arm})
        env.reset(seed=0)
        self.site, self.arm, self.robot = env.task.site, env.task.referee.arm, env.task.robot
        self.read, self.meddle, self.poses, self.state = self.robot.read, meddle, [], {}

    def execute(self, command):
        self.robot.execute(self.meddle(self, command))
        self.poses.append(self.arm.angles[0].copy())


def test_the_boxes_are_bench_floor_walls_and_the_users():
    site = load_site(pool={"length": 3, "width": 2}, hardware={"arm": {"obstacles": [POST[::-1]]}})
    boxes = obstacle_boxes(site)
    assert boxes[-1].tolist() == np.array(POST).tolist()
    for point, is_inside in [
        *[((1.94, 0, 0), False), ((1.96, 0, 0), True), ((-1.06, 0, 0), True)],
        *[((0, 0.99, 0), False), ((0, 1.01, 0), True), ((0, -1.01, 0), True)],
        *[((0, 0, -0.69), False), ((0, 0, -0.71), True), ((0.5, 0, -0.22), True)],
    ]:
        assert ((boxes[:, 0] < point) & (point < boxes[:, 1])).all(axis=1).any() == is_inside
    assert len(obstacle_boxes(load_site(place="seabed"))) == 3


def test_it_goes_round_an_obstacle_and_then_works_the_jaws():
    robot = Watched(obstacles=[POST])
    boxes = obstacle_boxes(robot.site)
    assert clearance(np.linspace(HOME, BEYOND), 0.21, boxes).min() < 0
    move_to(robot, robot.site, BEYOND, 0.08)
    assert robot.arm.angles[0] == pytest.approx(BEYOND, abs=0.005)
    assert robot.arm.opening[0] == pytest.approx(0.08, abs=0.004)
    assert clearance(robot.poses, 0.21, boxes).min() > 0.005


@pytest.mark.parametrize(
    ("arm", "goal", "message"),
    [
        ({"obstacles": [POST]}, HOME - (0.7, 0, 0, 0, 0, 0), "obstacle limit"),
        ({"workspace": [(0, -0.2, -1), (1, 0.2, 1)]}, BEYOND, "workspace limit"),
        ({}, HOME + np.eye(6)[1], "shoulder joint"),
        ({"workspace": [(0, -0.2, -1), (1, 0.2, 1)]}, [np.nan] * 6, "finite"),
    ],
)
def test_an_impossible_move_is_refused_before_moving(arm, goal, message):
    robot = Watched(**arm)
    with pytest.raises(InputError, match=message):
        move_to(robot, robot.site, goal)
    assert robot.poses == []


def test_with_no_way_through_nothing_moves():
    robot = Watched(obstacles=[[(0.2, 0.2, -0.2), (1.5, 0.21, 1.5)]])
    with pytest.raises(InputError, match="no clear way"):
        move_to(robot, robot.site, HOME - (2.4, 0, 0, 0, 0, 0))
    assert robot.poses == []


def test_a_slow_arm_arrives_and_a_stuck_one_is_named():
    robot = Watched(lambda _, command: {name: 0.2 * rows for name, rows in command.items()})
    move_to(robot, robot.site, HOME + 0.2)
    assert robot.arm.angles[0] == pytest.approx(HOME + 0.2, abs=0.005)
    robot.meddle = lambda _, command: {name: 0 * rows for name, rows in command.items()}
    robot.state = {"limits": ["obstacle"]}
    with pytest.raises(DeviceError, match=r"no progress: .* base joint .* by: obstacle"):
        move_to(robot, robot.site, BEYOND)


@pytest.mark.parametrize("says_so", [True, False])
def test_it_plans_again_after_a_person_has_moved_the_arm(says_so):
    def meddle(robot, command):
        step = len(robot.poses)
        robot.state = {"is_manual": says_so and 3 <= step < 80}
        if 3 <= step < (15 if says_so else 8) or robot.state["is_manual"]:
            return {"joint_velocities": np.array([[-0.3 * (step < 15), 0, 0, 0, 0, 0]])}
        return command

    robot = Watched(meddle)
    move_to(robot, robot.site, HOME + 0.3)
    assert robot.arm.angles[0] == pytest.approx(HOME + 0.3, abs=0.005)


def test_paths_between_random_poses_are_clear():
    site, random = load_site(hardware={"arm": {"obstacles": [POST]}}), np.random.default_rng(0)
    fence = Fence(site.hardware.arm, obstacle_boxes(site))
    poses = HOME + random.uniform(-1, 1, (200, 6)) * (1.5, 0.4, 0.9, 1, 1, 1)
    poses, detours = poses[fence.room(poses, 0.21).min(axis=1) > 0.01][:21], 0
    for start, goal in zip(poses[:-1], poses[1:], strict=True):  # noqa: RUF007
        room = lambda angles: fence.room(angles, 0.21)  # noqa: E731
        path = [start, *find_path(start, goal, room, LOWER_LIMITS, UPPER_LIMITS)]
        assert (
            clearance(np.linspace(path[:-1], path[1:], 500), 0.21, obstacle_boxes(site)).min() > 0
        )
        detours += not is_clear(start, goal, room)
    assert detours >= 3
