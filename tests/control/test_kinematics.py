import mujoco
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from uwsim import InputError
from uwsim.control import kinematics
from uwsim.vehicles import bravo
from uwsim.vehicles.bravo_data import LINKS, LOWER_LIMITS, UPPER_LIMITS

BENT = np.array([np.pi, 2.3, 1.7, 0.3, 1.9, 0.5])


def random_angles(count, margin=0.0):
    low, high = LOWER_LIMITS.clip(-4) + margin, UPPER_LIMITS.clip(max=7) - margin
    return np.random.default_rng(0).uniform(low, high, (count, 6))


def test_frames_and_jacobian_are_mujocos():
    spec = mujoco.MjSpec()
    bravo.add_bravo(spec, spec.worldbody.add_frame())
    model = spec.compile()
    data, expected = mujoco.MjData(model), np.empty((6, model.nv))
    angles, links = random_angles(20), [model.body(name).id for name in LINKS][:-1]
    poses, jacobians = kinematics.link_poses(angles), kinematics.jacobian(angles)
    for i, data.qpos[:6] in enumerate(angles):
        mujoco.mj_fwdKinematics(model, data)
        mujoco.mj_jacSite(model, data, expected[:3], expected[3:], model.site(bravo.TOOL).id)
        np.testing.assert_allclose(jacobians[i], expected[:, :6], atol=1e-12)
        np.testing.assert_allclose(poses.position[i, :-1], data.xpos[links], atol=1e-12)
        np.testing.assert_allclose(
            poses.rotation[i, :-1].reshape(-1, 9), data.xmat[links], atol=1e-12
        )


def test_joint_velocities_move_the_tool_by_the_twist():
    twists = np.random.default_rng(1).uniform(-1, 1, (50, 6)) * np.repeat([0.04, 0.15], 3)
    start = kinematics.tool_pose(BENT)
    end = kinematics.tool_pose(BENT + 0.1 * kinematics.joint_velocities(BENT, twists, 0.1))
    turns = Rotation.from_matrix(end.rotation @ start.rotation.T).as_rotvec()
    np.testing.assert_allclose(end.position - start.position, 0.1 * twists[:, :3], atol=1e-5)
    np.testing.assert_allclose(turns, 0.1 * twists[:, 3:], atol=3e-5)


def test_too_fast_a_twist_keeps_its_direction():
    twists = np.random.default_rng(2).normal(size=(50, 6))
    velocities = kinematics.joint_velocities(BENT, twists, 0.01, max_speeds=0.5)
    np.testing.assert_allclose(np.abs(velocities).max(axis=1), 0.5)
    made = velocities @ kinematics.jacobian(BENT).T
    cosines = (made * twists).sum(1) / np.linalg.norm(made, axis=1) / np.linalg.norm(twists, axis=1)
    assert cosines.min() > 0.999


def test_joint_velocities_stay_within_the_limits_even_at_singularities():
    rng = np.random.default_rng(3)
    angles = (random_angles(2000) * 1.4 - 0.5).clip(LOWER_LIMITS, UPPER_LIMITS)
    velocities = kinematics.joint_velocities(angles, rng.normal(size=(2000, 6)), 0.1, 0.7)
    ends = angles + 0.1 * velocities
    assert np.abs(velocities).max() < 0.7 + 1e-8
    assert ((ends > LOWER_LIMITS - 1e-8) & (ends < UPPER_LIMITS + 1e-8)).all()


def test_an_outstretched_arm_still_makes_the_motions_that_it_can():
    straight = [np.pi, np.pi / 2, np.pi, 0, np.pi, 0]
    roll = kinematics.joint_velocities(straight, [0, 0, 0, 0.2, 0, 0], 0.1)
    np.testing.assert_allclose(
        kinematics.jacobian(straight) @ roll, [0, 0, 0, 0.2, 0, 0], atol=2e-3
    )


@pytest.mark.parametrize("with_rotation", [True, False])
def test_reachable_poses_are_found_from_nearby(with_rotation):
    angles = random_angles(500, margin=0.2)
    position, rotation = kinematics.tool_pose(angles)
    seeds = angles + np.random.default_rng(4).uniform(-0.4, 0.4, angles.shape)
    solved, found = kinematics.solve_pose(position, rotation if with_rotation else None, seeds)
    assert found.mean() > 0.95
    assert ((solved >= LOWER_LIMITS) & (solved <= UPPER_LIMITS)).all()
    reached = kinematics.tool_pose(solved[found])
    np.testing.assert_allclose(reached.position, position[found], atol=1e-6)
    assert np.allclose(reached.rotation, rotation[found], atol=1e-5) == with_rotation


def test_a_half_turn_is_solved_and_a_far_point_is_not():
    position, rotation = kinematics.tool_pose(BENT)
    assert kinematics.solve_pose(position, rotation * (1, -1, -1), BENT)[1]
    assert not kinematics.solve_pose([1.2, 0, 0], None, BENT)[1]


def test_a_wrong_shape_is_named():
    with pytest.raises(InputError, match=r"angles must have a shape that ends in \(6,\)"):
        kinematics.tool_pose(np.zeros(7))
