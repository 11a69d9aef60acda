import mujoco
import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from uwsim import InputError, load_mesh
from uwsim.agents.experts.antipodal import check_fits_jaws, rank_grasps
from uwsim.agents.experts.grasp_plans import hull_boxes, plan_grasp
from uwsim.control.kinematics import tool_pose
from uwsim.scene.objects import POSE_OBJECT_NAMES, make_object
from uwsim.vehicles import bravo
from uwsim.vehicles.bravo_settings import Arm


def loaded(shape, folder):
    shape.export(folder / "part.stl")
    return load_mesh(folder / "part.stl", units="m", density=2000)


def test_a_block_is_taken_square_on_across_a_side_that_fits(tmp_path):
    mesh = loaded(trimesh.creation.box((0.3, 0.08, 0.05)), tmp_path)
    turn = Rotation.from_rotvec([0.2, -0.1, 1.0]).as_matrix()
    grasps = rank_grasps(mesh, (0.5, 0.1, 0), turn)
    closing = np.abs(grasps.rotations[:, :, 1] @ turn)
    np.testing.assert_allclose(closing[:, 1:].max(axis=1), 1, atol=1e-6)
    assert (np.diff(grasps.costs) >= 0).all()
    assert grasps.widths[0] == pytest.approx(0.08, abs=1e-4)
    assert grasps.rotations[0, 2, 0] < -0.9
    assert np.linalg.norm(grasps.positions[0] - (0.5, 0.1, 0)) < 0.06
    assert rank_grasps(mesh, (0, 0, 0), turn, approach=(0, 0, 1)).rotations[0, 2, 0] > 0.9


def test_what_the_jaws_cannot_take_is_named(tmp_path):
    with pytest.raises(InputError, match="250 x 250 x 250 mm, has no two opposite faces"):
        check_fits_jaws(loaded(trimesh.creation.box((0.25,) * 3), tmp_path))


def plan_for(mesh, position, turn):
    arm = Arm()
    home, boxes = np.array(arm.home), arm.bench_boxes
    grasps = rank_grasps(mesh, position, turn, floor=boxes[0, 1, 2])
    rise = np.array([0, 0, 0.1])
    return plan_grasp(grasps, home, home, rise, hull_boxes(mesh, position, turn), boxes)


@pytest.mark.parametrize("name", POSE_OBJECT_NAMES)
def test_by_mujoco_a_plan_touches_nothing_until_the_jaws_close(name):
    mesh, turn = make_object(name), Rotation.from_rotvec([0, 0, 0.7]).as_matrix()
    position = np.array([0.45, 0.2, mesh.extents[2] / 2 - 0.2])
    plan = plan_for(mesh, position, turn)
    spec = mujoco.MjSpec()
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1], pos=[0, 0, -0.2])
    for index, hull in enumerate(mesh.hulls):
        spec.add_mesh(name=str(index), uservert=(hull @ turn.T + position).ravel())
        spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=str(index))
    bravo.add_bravo(spec, spec.worldbody.add_frame())
    model = spec.compile()
    data = mujoco.MjData(model)

    def contacts(angles, opening):
        data.qpos = [*angles, opening / 2, opening / 2]
        mujoco.mj_fwdPosition(model, data)
        return {model.body(body).name for body in model.geom_bodyid[data.contact.geom].ravel()}

    for angles in np.linspace([Arm().home, *plan[:2]], plan[:3], 20).reshape(-1, 6):
        assert not contacts(angles, 0.21)
    closing = [contacts(plan.grasp, opening) for opening in np.arange(0.21, 0, -0.005)]
    first = next(index for index, bodies in enumerate(closing) if bodies)
    assert closing[first + 1] == {"world", *bravo.FINGERS}
    rise = tool_pose(plan.lifted).position - tool_pose(plan.grasp).position
    np.testing.assert_allclose(rise, [0, 0, 0.1], atol=1e-5)


def test_there_is_no_plan_for_what_is_out_of_reach():
    assert plan_for(make_object("box"), np.array([1.2, 0, 0]), np.eye(3)) is None
